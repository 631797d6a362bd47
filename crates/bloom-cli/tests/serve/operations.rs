//! Running a server: its passwords, certificates, metrics and start.

use std::fs::{self, File};

use redis::cmd;

use crate::process::{BLOOM, Folder, manuals_block, succeed};

#[test]
fn a_password_that_only_reads_needs_another_that_writes() {
    let folder = Folder::new();
    for writing in [None, Some(("BLOOM_PASSWORD", "same"))] {
        let mut bloom = folder.command(BLOOM);
        bloom.env("BLOOM_READ_PASSWORD", "same").envs(writing);
        // The certificate is missing, so not even a broken guard would go on to serve.
        let words = "serve --dir d --listen 127.0.0.1:0 --tls-cert no --tls-key no";
        let error = bloom.args(words.split(' ')).output().unwrap().stderr;
        assert!(String::from_utf8_lossy(&error).contains("needs another password"));
    }
}

#[test]
fn metrics_count_errors_by_kind_and_show_the_storage_and_each_filter() {
    let folder = Folder::new();
    let server = folder.serve("--dir d --metrics 127.0.0.1:0 --max-memory 1MB");
    let mut client = server.redis();
    for line in [
        "BF.RESERVE grown 1e-6 2",
        "BF.MADD grown a b c",
        "BF.INSERT full ERROR 1e-6 CAPACITY 1 NONSCALING ITEMS a b",
        "BF.RESERVE large 0.01 100000000",
        "BF.INFO none",
        "RENAME none other",
        "SAVE",
    ] {
        let mut words = line.split(' ');
        let _ = cmd(words.next().unwrap())
            .arg(Vec::from_iter(words))
            .exec(&mut client);
    }
    let page = server.get("/metrics");
    let value = |series: &str| {
        let line = page.lines().find_map(|line| line.strip_prefix(series));
        line.expect(series).trim().parse::<f64>().unwrap()
    };
    for (kind, count) in [
        ("full", 1.0),
        ("memory", 1.0),
        ("missing", 2.0),
        ("storage", 0.0),
    ] {
        assert_eq!(
            value(&format!("bloom_errors_total{{kind=\"{kind}\"}}")),
            count,
            "{kind}"
        );
    }
    assert_eq!(value("bloom_filter_stages{filter=\"grown\"}"), 2.0);
    assert_eq!(
        value("bloom_filter_reserved_capacity{filter=\"grown\"}"),
        2.0
    );
    assert!(value("bloom_syncs_total") >= 3.0 && value("bloom_checkpoints_total") >= 1.0);
    assert!((1.7e9..1e10).contains(&value("bloom_last_save_timestamp_seconds")));
    assert!(value("bloom_log_bytes") < 4096.0);
}

#[test]
#[ignore = "needs promtool"]
fn prometheus_accepts_the_page_and_the_manuals_alerts_which_name_only_its_metrics() {
    let folder = Folder::new();
    let server = folder.serve("--dir d --metrics 127.0.0.1:0");
    cmd("BF.ADD")
        .arg(("f", "a"))
        .exec(&mut server.redis())
        .unwrap();
    cmd("SAVE").exec(&mut server.redis()).unwrap();
    let (response, rules) = (server.get("/metrics"), manuals_block("yaml", "alert"));
    let (_, page) = response.split_once("\r\n\r\n").unwrap();
    fs::write(folder.path("page"), page).unwrap();
    fs::write(folder.path("rules.yml"), &rules).unwrap();
    let page_file = File::open(folder.path("page")).unwrap();
    succeed(
        folder
            .command("promtool")
            .args(["check", "metrics"])
            .stdin(page_file),
    );
    succeed(
        folder
            .command("promtool")
            .args(["check", "rules", "rules.yml"]),
    );

    let words = rules.split(|letter: char| !(letter.is_alphanumeric() || letter == '_'));
    let metrics = Vec::from_iter(words.filter(|word| word.starts_with("bloom_")));
    assert!(!metrics.is_empty());
    for metric in metrics {
        assert!(page.contains(&format!("# TYPE {metric} ")), "{metric}");
    }
}

#[test]
#[ignore = "needs redis-cli and OpenSSL"]
fn a_renewed_certificate_is_served_at_once_and_half_a_renewal_is_not() {
    let (folder, renewed) = (Folder::new(), Folder::new());
    let server = folder.serve(&format!("--dir d {}", folder.certify()));
    renewed.certify();
    fs::copy(folder.path("cert.pem"), folder.path("old.pem")).unwrap();
    let trusted = || {
        [folder.path("old.pem"), renewed.path("cert.pem")].map(|authority| {
            let mut cli = folder.command("redis-cli");
            cli.args(["--tls", "-p", &server.port(), "--cacert"])
                .arg(authority);
            cli.arg("PING").output().unwrap().stdout == b"PONG\n"
        })
    };
    for (file, expected) in [("cert.pem", [true, false]), ("key.pem", [false, true])] {
        fs::copy(renewed.path(file), folder.path(file)).unwrap();
        assert_eq!(trusted(), expected, "{file}");
    }
    assert_eq!(
        server
            .stop("TERM", 0)
            .matches("still serving the earlier")
            .count(),
        1
    );
}

#[test]
#[ignore = "needs OpenSSL"]
fn a_certificate_that_cannot_be_served_is_refused_with_the_real_cause() {
    let folder = Folder::new();
    folder.certify();
    for words in [
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-521 -nodes -subj /CN=a -out p521 -keyout p521.key",
        "req -x509 -newkey ed25519 -nodes -subj /CN=a -out other -keyout other.key",
    ] {
        succeed(folder.command("openssl").args(words.split(' ')));
    }
    fs::write(folder.path("v1"), include_str!("version1.pem")).unwrap();
    for (files, cause) in [
        ("p521 --tls-key p521.key", "kind of key is not supported"),
        ("v1 --tls-key key.pem", "X.509 version 3"),
        ("other --tls-key key.pem", "not a certificate for the key"),
        ("key.pem --tls-key key.pem", "has no certificate"),
    ] {
        let error = folder.bloom_error(&format!(
            "serve --dir d --listen 127.0.0.1:0 --tls-cert {files}"
        ));
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
#[ignore = "needs strace"]
fn a_signal_while_the_filters_load_is_a_clean_stop() {
    let folder = Folder::new();
    fs::create_dir(folder.path("d")).unwrap();
    folder.bloom("build d/f.bloom --capacity 10");
    folder.bloom("add d/f.bloom -k alice");
    let mut strace = folder.command("strace");
    strace.args("-f -o trace -e inject=read:signal=TERM:delay_exit=200ms:when=1 -P".split(' '));
    strace.arg(folder.path("d/f.bloom")).arg(BLOOM);
    succeed(strace.args("serve --dir d --listen 127.0.0.1:0".split(' ')));
    assert_eq!(folder.bloom("check d/f.bloom -k alice"), "alice\n");
}
