use crate::{Server, wait_until};

const SLOTS: usize = 16_384;

/// Three primaries with a third of the slots each, and any replicas added later.
pub struct Cluster {
    /// The primaries, then the replicas.
    pub nodes: Vec<Server>,
}

impl Cluster {
    /// Starts the cluster and waits until it serves every slot.
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Like [`start`](Self::start), with more arguments for each primary.
    pub fn start_with(arguments: &[&str]) -> Self {
        let mut cluster = Self { nodes: Vec::new() };
        for third in 0..3 {
            let node = start_node(arguments);
            let slots = (third * SLOTS / 3, (third + 1) * SLOTS / 3 - 1);
            node.run::<()>(("CLUSTER", "SET-CONFIG-EPOCH", third + 1));
            node.run::<()>(("CLUSTER", "ADDSLOTSRANGE", slots));
            cluster.join(node);
        }
        cluster.wait_until_whole();
        cluster
    }

    fn join(&mut self, node: Server) {
        for other in &self.nodes {
            let ports = (peer_port(other), other.second_port());
            node.run::<()>(("CLUSTER", "MEET", "127.0.0.1", ports));
        }
        self.nodes.push(node);
    }

    /// Waits until every node knows all the others and serves requests.
    pub fn wait_until_whole(&self) {
        let ids: Vec<_> = self.nodes.iter().map(id).collect();
        wait_until("the cluster is whole", || {
            self.nodes.iter().all(|node| {
                let info: String = node.run(("CLUSTER", "INFO"));
                let known: String = node.run(("CLUSTER", "NODES"));
                info.contains("cluster_state:ok") && ids.iter().all(|id| known.contains(id))
            })
        });
    }

    /// Adds a replica of `nodes[primary]`, and waits until it is in step and known as such.
    pub fn add_replica(&mut self, primary: usize) {
        self.join(start_node(&[]));
        self.wait_until_whole();
        let (primary, replica) = (id(&self.nodes[primary]), self.nodes.last().unwrap());
        replica.run::<()>(("CLUSTER", "REPLICATE", &primary));
        wait_until("the replica is in step", || {
            let knows = |node: &Server| {
                let replicas: Vec<String> = node.run(("CLUSTER", "REPLICAS", &primary));
                !replicas.is_empty()
            };
            replica.info("master_link_status").as_deref() == Some("up")
                && self.nodes.iter().all(knows)
        });
    }

    /// The index of the primary that holds `key`.
    pub fn holder(&self, key: &str) -> usize {
        let holds = |node: &Server| node.keys().iter().any(|held| held == key);
        self.nodes.iter().position(holds).expect("the key exists")
    }

    /// Announces that the slot of `key` moves to the next primary, and returns that slot.
    pub fn announce_move(&self, key: &str) -> u16 {
        let holder = self.holder(key);
        let [from, to] = [0, 1].map(|step| &self.nodes[(holder + step) % 3]);
        let slot = from.run(("CLUSTER", "KEYSLOT", key));
        to.run::<()>(("CLUSTER", "SETSLOT", slot, "IMPORTING", id(from)));
        from.run::<()>(("CLUSTER", "SETSLOT", slot, "MIGRATING", id(to)));
        slot
    }

    /// Moves the slot of `key` to the next primary. `midway` runs when the move has been announced,
    /// and again when the keys have moved but the slot has not.
    pub fn move_slot(&self, key: &str, mut midway: impl FnMut()) {
        let holder = self.holder(key);
        let [from, to, third] = [0, 1, 2].map(|step| &self.nodes[(holder + step) % 3]);
        // As the highest, its claim to the slot wins over gossip that is still on its way.
        wait_until("the nodes agree on the epoch", || {
            let epochs = [from, to, third].map(|node| {
                let info: redis::InfoDict = node.run(("CLUSTER", "INFO"));
                info.get::<u64>("cluster_current_epoch")
            });
            epochs.iter().all(|&epoch| epoch == epochs[0])
        });
        let slot = self.announce_move(key);
        midway();
        let keys: Vec<String> = from.run(("CLUSTER", "GETKEYSINSLOT", slot, 100));
        from.run::<()>((
            "MIGRATE",
            "127.0.0.1",
            peer_port(to),
            "",
            0,
            60_000,
            "KEYS",
            keys,
        ));
        midway();
        for node in [to, from, third] {
            node.run::<()>(("CLUSTER", "SETSLOT", slot, "NODE", id(to)));
        }
    }
}

/// The port by which other nodes reach `node`.
fn peer_port(node: &Server) -> u16 {
    node.tls_port().unwrap_or(node.port())
}

fn start_node(more: &[&str]) -> Server {
    let arguments = "--cluster-enabled yes --cluster-port SECOND_PORT \
        --cluster-node-timeout 3000 --repl-diskless-sync-delay 0";
    Server::start(
        &arguments
            .split(' ')
            .chain(more.iter().copied())
            .collect::<Vec<_>>(),
    )
}

fn id(node: &Server) -> String {
    node.run(("CLUSTER", "MYID"))
}
