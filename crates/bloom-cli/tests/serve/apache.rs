//! Clients made by Apache's compiler. `.ci/checks/thrift.sh` installs Debian's and runs these.

use bloom_core::Key;
use bloom_strategies::AnyFilter;

use crate::process::{Folder, client_file, in_workspace, run_manuals_program, succeed};

const PYTHON: &str = "/usr/bin/python3";
const CLASS_PATH: &str = "classes:/usr/share/java/thrift.jar:/usr/share/java/slf4j-api.jar:\
    /usr/share/java/slf4j-nop.jar:/usr/share/java/commons-lang3.jar";

#[derive(Key)]
struct Person<'a> {
    first_name: &'a str,
    last_name: &'a str,
    age: i32,
    email: &'a str,
}

/// A folder with the code for the present interface in `bloom`, and for the original in `original`.
fn generate(language: &str) -> Folder {
    let folder = Folder::new();
    let interfaces = [
        in_workspace("crates/bloom-thrift/bloom.thrift"),
        client_file("original.thrift"),
    ];
    for interface in interfaces {
        succeed(
            folder
                .command("thrift")
                .args(["--gen", language, "-out", "."])
                .arg(interface),
        );
    }
    folder
}

/// Runs a client against a roomy filter and a tiny one, then looks for its keys with the library.
fn exercise(folder: &Folder, run_client: impl FnOnce([String; 2])) {
    folder.bloom("build roomy --capacity 100000 --rate 1e-9");
    folder.bloom("add roomy -k from-the-shell");
    folder.bloom("build tiny --capacity 10");
    let (roomy, tiny) = (folder.serve("roomy"), folder.serve("tiny"));
    run_client([roomy.port(), tiny.port()]);
    roomy.stop("TERM", 0);

    let filter = AnyFilter::load(folder.path("roomy")).unwrap();
    let dialects = [
        "binary-buffered",
        "binary-framed",
        "compact-buffered",
        "compact-framed",
    ];
    for (number, dialect) in (1..).zip(dialects) {
        let person = |first_name, last_name, age| Person {
            first_name,
            last_name,
            age,
            email: dialect,
        };
        assert!(filter.contains(&person("Zoë", "Ng", 41)) && filter.contains(&person("", "", 0)));
        assert!(filter.contains(&format!("{dialect} ß")) && filter.contains(&-number));
        assert!(filter.contains(&[0xff, number as u8, 0]));
    }
}

#[test]
#[ignore = "needs Apache Thrift and Python"]
fn python_clients_of_both_interfaces_work_in_every_dialect() {
    let folder = generate("py");
    exercise(&folder, |ports| {
        let mut python = folder.command(PYTHON);
        succeed(
            python
                .env("PYTHONPATH", ".")
                .arg(client_file("exercise.py"))
                .args(ports),
        );
    });
}

#[test]
#[ignore = "needs Apache Thrift and Java"]
fn java_clients_of_both_interfaces_work_in_every_dialect() {
    let folder = generate("java:generated_annotations=suppress");
    let options = [
        "-encoding",
        "UTF-8",
        "-cp",
        CLASS_PATH,
        "-sourcepath",
        ".",
        "-d",
        "classes",
    ];
    succeed(
        folder
            .command("javac")
            .args(options)
            .arg(client_file("Exercise.java")),
    );
    exercise(&folder, |ports| {
        succeed(
            folder
                .command("java")
                .args(["-cp", CLASS_PATH, "Exercise"])
                .args(ports),
        );
    });
}

#[test]
#[ignore = "needs Apache Thrift and Python"]
fn the_manuals_python_client_prints_what_the_manual_says() {
    let folder = generate("py");
    run_manuals_program(
        &folder,
        PYTHON,
        "thrift",
        &folder.serve("seen.bloom --create"),
    );
}

/// Apache's Node library misreads `list<bool>` in the compact protocol, so the manual says to use this one.
#[test]
#[ignore = "needs Apache Thrift, Node and OpenSSL"]
fn a_node_client_works_in_the_binary_protocol_over_tls() {
    // Node's generator has no packages, so the two interfaces cannot share a folder.
    let folder = Folder::new();
    let interface = in_workspace("crates/bloom-thrift/bloom.thrift");
    succeed(
        folder
            .command("thrift")
            .args(["--gen", "js:node,es6", "-out", "."])
            .arg(interface),
    );
    let server = folder.serve(&format!("f --create {}", folder.certify()));
    succeed(
        folder
            .command("node")
            .arg(client_file("thrift_client.js"))
            .arg(server.port()),
    );
    server.stop("TERM", 0);
    assert_eq!(folder.bloom("check f -k alice -k carol"), "alice\n");
}
