use std::fs;

use bloom_redis::Error;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::proxy::{Fault, Proxy};
use crate::*;

fn address_as(server: &Server, credentials: &str) -> Address {
    let url = server.url("f").replace("//", &format!("//{credentials}"));
    url.parse().unwrap()
}

#[test]
#[ignore = "needs redis-server"]
fn passwords_work_and_never_show() {
    let server = Server::start(&["--requirepass", "hunter2/#"]);
    let filter = create(&address_as(&server, ":hunter2%2F%23@"), small());
    assert!(!format!("{filter:?}").contains("hunter2"));
    open(&address(&server).with_password("hunter2/#"));

    // A server that does not know a command quotes its arguments.
    let quoting = Server::start(&["--rename-command", "AUTH", ""]);
    for address in [
        address(&server),
        address_as(&server, ":hunter2@"),
        address_as(&server, "nobody:hunter2@"),
        address_as(&quoting, ":hunter2@"),
    ] {
        let error = Shared::open(&address, Xxh3::default()).unwrap_err();
        let message = format!("{error} {error:?}");
        assert!(message.contains("password"), "{message}");
        assert!(!message.contains("hunter2"), "{message}");
    }
}

/// With the rules that the manual gives.
fn server_with_users() -> Server {
    let server = Server::start(&[]);
    for rules in [
        "reader on >pw ~bloom:* +@read +@connection +cluster|slots",
        "writer on >pw ~bloom:* +@read +@write +@connection +cluster|slots +eval +time +wait",
    ] {
        server.run::<()>(("ACL", "SETUSER", rules.split(' ').collect::<Vec<_>>()));
    }
    server
}

#[test]
#[ignore = "needs redis-server"]
fn users_need_only_the_documented_rights() {
    let server = server_with_users();
    let writer = address_as(&server, "writer:pw@");
    create(&writer, small())
        .insert_many(&keys(0..10_000))
        .unwrap();
    open(&writer).insert_many(&keys(10_000..10_100)).unwrap();
    let reader = open(&address_as(&server, "reader:pw@"));
    assert_eq!(reader.stats().unwrap().item_count, 10_100);
    assert_fails!(reader.insert("alice"), Error::Refused { .. });
    Shared::replace(&writer, &local(small(), 0..5)).unwrap();
    assert_eq!(hits(&reader, 0..100), 5);
}

#[test]
#[ignore = "needs redis-server"]
fn the_leftovers_of_an_upload_do_not_stop_a_reader() {
    let server = server_with_users();
    Shared::upload(&address(&server), &local(small(), 0..100)).unwrap();
    // The second upload takes over from the first, and dies as it clears up.
    for last_words in ["PERSIST\r\n", "UNLINK"] {
        let proxy = Proxy::to(&server);
        proxy.on(last_words, Fault::Die);
        Shared::replace(&proxy.address(1), &local(small(), 0..1)).unwrap_err();
    }
    assert_eq!(hits(&open(&address_as(&server, "reader:pw@")), 0..100), 100);

    Shared::replace(&address(&server), &local(small(), 0..1)).unwrap();
    assert_eq!(server.keys().len(), 2);
    let fields: Vec<String> = server.run(("HKEYS", "bloom:f"));
    assert!(!fields.concat().contains(':'), "{fields:?}");
}

#[test]
#[ignore = "needs redis-server"]
fn a_reader_is_told_of_a_replacement_that_it_cannot_finish() {
    let server = server_with_users();
    let (proxy, reader) = (Proxy::to(&server), address_as(&server, "reader:pw@"));
    create(&address(&server), small());
    proxy.on("UNLINK", Fault::Die);
    Shared::replace(&proxy.address(2), &local(small(), 0..100)).unwrap_err();
    assert_fails!(
        Shared::open(&reader, Xxh3::default()),
        Error::Unfinished { .. }
    );

    open(&address_as(&server, "writer:pw@"));
    assert_eq!(hits(&open(&reader), 0..100), 100);
}

fn authority(name: &str) -> CertifiedIssuer<'static, KeyPair> {
    let mut parameters = CertificateParams::default();
    parameters.distinguished_name.push(DnType::CommonName, name);
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap()
}

#[test]
#[ignore = "needs redis-server"]
fn tls_checks_both_sides() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, pem: String| {
        let path = folder.path().join(name);
        fs::write(&path, pem).unwrap();
        path.into_os_string().into_string().unwrap()
    };
    let (issuer, key_pair) = (authority("ours"), KeyPair::generate().unwrap());
    let (ca, other_ca) = (
        file("ca", issuer.pem()),
        file("other", authority("other").pem()),
    );
    let key = file("key", key_pair.serialize_pem());
    let certificate_for = |host: &str| {
        let parameters = CertificateParams::new([host.into()]).unwrap();
        file(
            host,
            parameters.signed_by(&key_pair, &issuer).unwrap().pem(),
        )
    };
    let (cert, misnamed_cert) = (certificate_for("127.0.0.1"), certificate_for("elsewhere"));
    let start = |cert: &str| {
        let files = ["--tls-cert-file", cert, "--tls-key-file", &key];
        let rest = ["--tls-ca-cert-file", &ca, "--tls-port", "SECOND_PORT"];
        Server::start(&[files, rest].concat())
    };
    let address = |server: &Server, parameters: &str| -> Address {
        let url = format!("rediss://127.0.0.1:{}?filter=f", server.second_port());
        format!("{url}&timeout=60&{parameters}").parse().unwrap()
    };

    let (server, identity) = (start(&cert), format!("cert={cert}&key={key}"));
    let (trusting, local) = (
        format!("ca={ca}&{identity}"),
        local(three_shards(), 0..1_000),
    );
    let filter = Shared::upload(&address(&server, &trusting), &local).unwrap();
    assert_eq!(filter.download().unwrap(), local);
    assert_eq!(filter.insert("alice"), Ok(true));

    let misnamed = start(&misnamed_cert);
    for address in [
        address(&server, &identity),
        address(&server, &format!("ca={other_ca}&{identity}")),
        address(&server, &format!("ca={ca}")),
        address(&misnamed, &trusting),
    ] {
        assert_fails!(
            Shared::open(&address, Xxh3::default()),
            Error::Unreachable { .. }
        );
    }
}
