use std::fs;

use bloom_redis::Error;
use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use redis_testbed::Cluster;
use tempfile::TempDir;

use crate::*;

/// An authority, and one key that all its certificates are for.
struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    key_pair: KeyPair,
    folder: TempDir,
}

impl Authority {
    fn new(name: &str) -> Self {
        let mut parameters = CertificateParams::default();
        parameters.distinguished_name.push(DnType::CommonName, name);
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self {
            issuer: CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap(),
            key_pair: KeyPair::generate().unwrap(),
            folder: tempfile::tempdir().unwrap(),
        }
    }

    fn file(&self, name: &str, pem: String) -> String {
        let path = self.folder.path().join(name);
        fs::write(&path, pem).unwrap();
        path.into_os_string().into_string().unwrap()
    }

    fn ca(&self) -> String {
        self.file("ca", self.issuer.pem())
    }

    fn key(&self) -> String {
        self.file("key", self.key_pair.serialize_pem())
    }

    fn sign(&self, parameters: &CertificateParams) -> Certificate {
        parameters.signed_by(&self.key_pair, &self.issuer).unwrap()
    }

    fn certificate_for(&self, host: &str) -> String {
        let parameters = CertificateParams::new([host.into()]).unwrap();
        self.file(host, self.sign(&parameters).pem())
    }

    /// The arguments of a server that shows `certificate`, and asks clients for theirs.
    fn arguments(&self, certificate: &str) -> String {
        let (key, ca) = (self.key(), self.ca());
        format!("--tls-cert-file\n{certificate}\n--tls-key-file\n{key}\n--tls-ca-cert-file\n{ca}")
    }

    fn server(&self, certificate: &str) -> Server {
        Server::start(&self.arguments(certificate).lines().collect::<Vec<_>>())
    }

    fn identity(&self) -> String {
        format!("cert={}&key={}", self.certificate_for("client"), self.key())
    }

    fn trusting(&self) -> String {
        format!("ca={}&{}", self.ca(), self.identity())
    }
}

fn secure(host: &str, server: &Server, parameters: &str) -> Address {
    let url = format!("rediss://{host}:{}?filter=f", server.tls_port().unwrap());
    format!("{url}&timeout=20&{parameters}").parse().unwrap()
}

/// Why a client with `parameters` cannot reach `server`.
#[track_caller]
fn obstacle(server: &Server, parameters: &str) -> String {
    match Shared::open(&secure("127.0.0.1", server, parameters), Xxh3::default()) {
        Err(Error::Unreachable { cause, .. }) => cause,
        other => panic!("{other:?}"),
    }
}

#[test]
#[ignore = "needs redis-server"]
fn tls_checks_both_sides() {
    let (ours, other) = (Authority::new("ours"), Authority::new("other"));
    let server = ours.server(&ours.certificate_for("127.0.0.1"));
    let local = local(three_shards(), 0..1_000);
    let filter = Shared::upload(&secure("127.0.0.1", &server, &ours.trusting()), &local).unwrap();
    assert_eq!(filter.download().unwrap(), local);
    assert_eq!(filter.insert("alice"), Ok(true));

    let identity = ours.identity();
    obstacle(&server, &identity);
    obstacle(&server, &format!("ca={}", ours.ca()));
    assert!(obstacle(&server, &format!("ca={}&{identity}", other.ca())).contains("ca=FILE"));
    let misnamed = ours.server(&ours.certificate_for("elsewhere"));
    assert!(obstacle(&misnamed, &ours.trusting()).contains("elsewhere"));
}

#[test]
#[ignore = "needs redis-server"]
fn a_certificate_that_cannot_be_used_says_what_is_needed() {
    let ours = Authority::new("ours");
    let nameless = ours.sign(&CertificateParams::default());
    // `rcgen` writes only version 3. The version is checked before the signature.
    let mut der = nameless.der().to_vec();
    let version = der.windows(5).position(|field| field == [0xa0, 3, 2, 1, 2]);
    der[version.unwrap() + 4] = 0;
    let version_1 = ours.file("v1", pem::encode(&pem::Pem::new("CERTIFICATE", der)));
    let mut authority = CertificateParams::new(["127.0.0.1".into()]).unwrap();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);

    for (certificate, advice) in [
        (ours.file("nameless", nameless.pem()), "no subjectAltName"),
        (version_1.clone(), "version 3 is needed"),
        (
            ours.file("authority", ours.sign(&authority).pem()),
            "CA:FALSE",
        ),
    ] {
        let cause = obstacle(&ours.server(&certificate), &ours.trusting());
        assert!(cause.contains(advice), "{cause}");
    }
    let server = ours.server(&ours.certificate_for("127.0.0.1"));
    let old_client = format!("ca={}&cert={version_1}&key={}", ours.ca(), ours.key());
    let cause = obstacle(&server, &old_client);
    assert!(cause.contains("version 3 is needed"), "{cause}");
}

#[test]
#[ignore = "needs redis-server"]
fn the_nodes_of_a_cluster_are_checked_against_the_names_that_they_announce() {
    let ours = Authority::new("ours");
    let arguments = ours.arguments(&ours.certificate_for("localhost"));
    let more = [
        "--tls-cluster",
        "yes",
        "--cluster-announce-hostname",
        "localhost",
    ];
    let cluster = Cluster::start_with(&arguments.lines().chain(more).collect::<Vec<_>>());
    redis_testbed::wait_until("the names have spread", || {
        cluster.nodes.iter().all(|node| {
            let known: String = node.run(("CLUSTER", "NODES"));
            known.matches("localhost").count() == 3
        })
    });
    let filter = create(
        &secure("localhost", &cluster.nodes[0], &ours.trusting()),
        small(),
    );
    filter.insert_many(&keys(0..100)).unwrap();

    // Redirections name a node by its IP address alone.
    let shard = cluster.nodes.iter().flat_map(shards).next().unwrap();
    cluster.move_slot(&shard, || assert_eq!(hits(&filter, 0..100), 100));
    assert_eq!(hits(&filter, 0..100), 100);
}
