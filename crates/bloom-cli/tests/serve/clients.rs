//! Redis's own clients, on their default settings. `.ci/checks/resp.sh` installs them and runs these.

use crate::process::{BLOOM, Folder, Served, client_file, run_manuals_program, succeed};

fn serve_securely(folder: &Folder) -> Served {
    let mut bloom = folder.command(BLOOM);
    bloom.envs([
        ("BLOOM_PASSWORD", "hunter2"),
        ("BLOOM_READ_PASSWORD", "gatherer"),
    ]);
    Served::start(bloom, &format!("--dir secure {}", folder.certify()))
}

/// Runs a client with the ports of an open server and of one with TLS and a password.
fn exercise(program: &str, script: &str) {
    let folder = Folder::new();
    let (open, secure) = (
        folder.serve("--dir open --max-connections 20"),
        serve_securely(&folder),
    );
    succeed(
        folder
            .command(program)
            .arg(client_file(script))
            .args([open.port(), secure.port()]),
    );
    assert!(!secure.stop("TERM", 0).contains("hunter2"));
    assert_eq!(
        folder.bloom("check secure/secrets.bloom -k alice"),
        "alice\n"
    );
}

#[test]
#[ignore = "needs redis-py and OpenSSL"]
fn redis_py_works() {
    exercise("python3", "redis_client.py");
}

#[test]
#[ignore = "needs node-redis and OpenSSL"]
fn node_redis_works() {
    exercise("node", "redis_client.js");
}

#[test]
#[ignore = "needs redis-py"]
fn the_manuals_redis_client_prints_what_the_manual_says() {
    let folder = Folder::new();
    run_manuals_program(&folder, "python3", "import redis", &folder.serve("--dir d"));
}

#[test]
#[ignore = "needs redis-cli and OpenSSL"]
fn redis_cli_works() {
    let folder = Folder::new();
    let server = serve_securely(&folder);
    let cli = |words: &str| {
        let mut command = folder.command("redis-cli");
        command.env("REDISCLI_AUTH", "hunter2").args([
            "--tls",
            "--cacert",
            "cert.pem",
            "-p",
            &server.port(),
        ]);
        command.args(words.split(' '));
        command
    };
    assert_eq!(succeed(&mut cli("BF.MADD users alice alice")), "1\n0\n");
    assert_eq!(succeed(&mut cli("-3 BF.EXISTS users alice")), "(true)\n");
    assert_eq!(succeed(&mut cli("--scan")), "users\n");

    let adds = String::from_iter((0..10_000).map(|key| format!("BF.ADD users {key}\r\n")));
    std::fs::write(folder.path("adds"), adds).unwrap();
    let report = succeed(cli("--pipe").stdin(std::fs::File::open(folder.path("adds")).unwrap()));
    assert!(report.contains("errors: 0, replies: 10000"), "{report}");
}
