//! Which node owns which slot.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, RwLock};
use std::time::Instant;

use redis::{ConnectionLike, Value};

use super::node::Node;
use super::request::{SLOTS, parse};
use crate::address::Address;
use crate::error::{Error, Result};

pub(super) struct Topology {
    address: Address,
    map: RwLock<Arc<Map>>,
    is_doubtful: AtomicBool,
}

#[derive(Clone)]
pub(super) struct Map {
    /// The node of the address, then the others, replicas included.
    nodes: Vec<Arc<Node>>,
    /// For each slot an index into `nodes`.
    owners: Vec<u16>,
}

impl Map {
    fn of(first: Arc<Node>) -> Self {
        Self {
            nodes: vec![first],
            owners: vec![0; SLOTS],
        }
    }

    pub(super) fn owner(&self, slot: u16) -> &Arc<Node> {
        &self.nodes[usize::from(self.owners[usize::from(slot)])]
    }

    fn index_of(&mut self, node: Arc<Node>) -> u16 {
        let known = self.nodes.iter().position(|n| Arc::ptr_eq(n, &node));
        known.unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        }) as u16
    }

    fn find(&self, host: &str, port: u16) -> Option<Arc<Node>> {
        let is_it = |node: &&Arc<Node>| node.host == host && node.port == port;
        self.nodes.iter().find(is_it).cloned()
    }
}

impl Topology {
    /// Asks the node of `address`, once: a mistyped address should fail at once.
    pub(super) fn discover(address: &Address) -> Result<Self> {
        let (host, port) = address.host_and_port();
        let first = Arc::new(Node::new(address, host, port));
        let topology = Self {
            address: address.clone(),
            map: RwLock::new(Arc::new(Map::of(first.clone()))),
            is_doubtful: AtomicBool::new(false),
        };
        topology.learn_from(&first)?;
        Ok(topology)
    }

    /// Has the next call of [`map`](Self::map) ask the cluster again.
    pub(super) fn doubt(&self) {
        self.is_doubtful.store(true, Relaxed);
    }

    pub(super) fn map(&self, deadline: Instant) -> Arc<Map> {
        if self.is_doubtful.swap(false, Relaxed) {
            self.refresh(deadline);
        }
        self.known()
    }

    fn known(&self) -> Arc<Map> {
        self.map.read().unwrap().clone()
    }

    /// If no node answers, the old map stands, and the request that follows reports the cause.
    fn refresh(&self, deadline: Instant) {
        let mut nodes = self.known().nodes.clone();
        if nodes.len() == 1 {
            return;
        }
        nodes.sort_by_cached_key(|node| node.failed_at());
        for node in nodes {
            if self.learn_from(&node) == Ok(true) || Instant::now() >= deadline {
                return;
            }
        }
    }

    /// Returns whether `informant` knew of any slot. A server that is no cluster does not.
    fn learn_from(&self, informant: &Node) -> Result<bool> {
        let mut connection = informant.take(false)?;
        let reply = connection
            .req_command(redis::cmd("CLUSTER").arg("SLOTS"))
            .map_err(|error| informant.failure(&error))?;
        informant.give_back(connection);
        let ranges = match reply {
            Value::Array(ranges) if !ranges.is_empty() => ranges,
            _ => return Ok(false),
        };

        let old = self.known();
        let mut map = Map::of(old.nodes[0].clone());
        for range in ranges {
            let range: Vec<Value> = parse(range)?;
            let [Value::Int(first), Value::Int(last), servers @ ..] = &range[..] else {
                return Err(Error::unexpected_reply());
            };
            // The primary comes first, so it is the last to be made the owner.
            for server in servers.iter().rev() {
                let Some([host, port, ..]) = server.as_sequence() else {
                    return Err(Error::unexpected_reply());
                };
                let host: Option<String> = parse(host.clone())?;
                let host = host_or(host.as_deref().unwrap_or_default(), informant);
                let port = parse(port.clone())?;
                let node = map.find(host, port);
                let index = map.index_of(node.unwrap_or_else(|| self.node(&old, host, port)));
                let slots = map.owners.get_mut(*first as usize..=*last as usize);
                slots.ok_or_else(Error::unexpected_reply)?.fill(index);
            }
        }
        *self.map.write().unwrap() = Arc::new(map);
        Ok(true)
    }

    /// The node that `informant` named in a `MOVED` or `ASK` reply, whose `details` are
    /// `SLOT HOST:PORT`.
    pub(super) fn redirected(&self, informant: &Node, details: &str) -> Option<Arc<Node>> {
        let (host, port) = details.split_once(' ')?.1.rsplit_once(':')?;
        let (host, port) = (host_or(host, informant), port.parse().ok()?);
        let mut map = self.map.write().unwrap();
        let node = self.node(&map, host, port);
        Arc::make_mut(&mut map).index_of(node.clone());
        Some(node)
    }

    fn node(&self, map: &Map, host: &str, port: u16) -> Arc<Node> {
        map.find(host, port)
            .unwrap_or_else(|| Arc::new(Node::new(&self.address, host, port)))
    }
}

/// A node that does not know by which name it is reached gives none.
fn host_or<'a>(host: &'a str, informant: &'a Node) -> &'a str {
    match host {
        "" | "?" => &informant.host,
        _ => host,
    }
}
