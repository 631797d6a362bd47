//! Which node owns which slot.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, RwLock};
use std::thread::sleep;
use std::time::Instant;

use redis::{ConnectionLike, Value};

use super::node::{Node, is_crowded};
use super::request::{SLOTS, parse};
use super::router::LONGEST_PAUSE;
use crate::address::Address;
use crate::error::{Error, Result};

/// What a node announces in the place of a host that it does not know.
const UNKNOWN_HOST: &str = "?";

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
    /// The host by which we reach each endpoint that the cluster announces and redirects to.
    hosts: HashMap<(String, u16), String>,
}

impl Map {
    fn of(first: Arc<Node>) -> Self {
        Self {
            nodes: vec![first],
            owners: vec![0; SLOTS],
            hosts: HashMap::new(),
        }
    }

    pub(super) fn owner(&self, slot: u16) -> &Arc<Node> {
        &self.nodes[usize::from(self.owners[usize::from(slot)])]
    }

    pub(super) fn one_slot_of_each_owner(&self) -> impl Iterator<Item = u16> {
        let slots: HashMap<u16, u16> = self.owners.iter().copied().zip(0..).collect();
        slots.into_values()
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
    /// Asks the node of `address`. Only a crowded one is asked again, since a mistyped address
    /// should fail at once.
    pub(super) fn discover(address: &Address) -> Result<Self> {
        let (host, port) = address.host_and_port();
        let first = Arc::new(Node::new(address, host, port));
        let topology = Self {
            address: address.clone(),
            map: RwLock::new(Arc::new(Map::of(first.clone()))),
            is_doubtful: AtomicBool::new(false),
        };
        let deadline = Instant::now() + address.timeout;
        loop {
            match topology.learn_from(&first) {
                Err(error) if is_crowded(&error) && Instant::now() < deadline => {
                    sleep(LONGEST_PAUSE);
                }
                learnt => return learnt.map(|_| topology),
            }
        }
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
            for (rank, server) in servers.iter().enumerate().rev() {
                let announced = Announced::parse(server)?;
                let (host, port) = (announced.host(self.address.uses_tls()), announced.port);
                let host = match host {
                    Some(host) => host_or(host, informant),
                    None if rank > 0 => continue,
                    None => {
                        let cause = format!("it knows no address for the owner of slot {first}");
                        let server = informant.name();
                        return Err(Error::Unreachable { server, cause });
                    }
                };
                if !matches!(&*announced.endpoint, "" | UNKNOWN_HOST) {
                    map.hosts
                        .insert((announced.endpoint.clone(), port), host.into());
                }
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
    /// `SLOT HOST:PORT`, if it knows where that node is.
    pub(super) fn redirected(&self, informant: &Node, details: &str) -> Option<Arc<Node>> {
        let (host, port) = details.split_once(' ')?.1.rsplit_once(':')?;
        if host == UNKNOWN_HOST {
            return None;
        }
        let (endpoint, port) = (host_or(host, informant), port.parse().ok()?);
        let mut map = self.map.write().unwrap();
        let host = map
            .hosts
            .get(&(endpoint.into(), port))
            .map_or(endpoint, String::as_str);
        let node = self.node(&map, host, port);
        Arc::make_mut(&mut map).index_of(node.clone());
        Some(node)
    }

    fn node(&self, map: &Map, host: &str, port: u16) -> Arc<Node> {
        map.find(host, port)
            .unwrap_or_else(|| Arc::new(Node::new(&self.address, host, port)))
    }
}

/// One server in the reply to `CLUSTER SLOTS`.
struct Announced {
    /// The kind of host that the cluster prefers. It is empty for the informant's own.
    endpoint: String,
    port: u16,
    /// The other kinds, as `ip` and `hostname`.
    others: HashMap<String, String>,
}

impl Announced {
    fn parse(server: &Value) -> Result<Self> {
        let Some([endpoint, port, rest @ ..]) = server.as_sequence() else {
            return Err(Error::unexpected_reply());
        };
        let others = rest.get(1).cloned().map(parse).transpose()?;
        Ok(Self {
            endpoint: parse::<Option<_>>(endpoint.clone())?.unwrap_or_default(),
            port: parse(port.clone())?,
            others: others.unwrap_or_default(),
        })
    }

    /// With TLS a host name comes before an IP address, as that is what a certificate holds.
    fn host(&self, uses_tls: bool) -> Option<&str> {
        let other = |kind| self.others.get(kind).map(String::as_str);
        match &*self.endpoint {
            "" => Some(""),
            UNKNOWN_HOST => other("ip"),
            endpoint => other("hostname")
                .filter(|name| uses_tls && !name.is_empty())
                .or(Some(endpoint)),
        }
    }
}

/// A node that does not know by which name it is reached gives none.
fn host_or<'a>(host: &'a str, informant: &'a Node) -> &'a str {
    match host {
        "" => &informant.host,
        _ => host,
    }
}
