//! Running the binary in a folder of its own.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, Output, Stdio};

use bloom_thrift::Client;
use tempfile::TempDir;

pub(crate) const BLOOM: &str = env!("CARGO_BIN_EXE_bloom");

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(&self.0)
            .stdin(Stdio::null())
            .env_remove("BLOOM_PASSWORD")
            .env_remove("BLOOM_READ_PASSWORD");
        command
    }

    /// Runs `bloom` with these words, and expects success.
    #[track_caller]
    pub(crate) fn bloom(&self, words: &str) -> String {
        succeed(self.command(BLOOM).args(words.split(' ')))
    }

    /// Runs `bloom` with these words, and returns its error.
    #[track_caller]
    pub(crate) fn bloom_error(&self, words: &str) -> String {
        let output = self.command(BLOOM).args(words.split(' ')).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{words}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Makes `cert.pem` and `key.pem` for 127.0.0.1, and returns the options that use them.
    pub(crate) fn certify(&self) -> &'static str {
        let words = "req -x509 -newkey ed25519 -nodes -subj /CN=test -out cert.pem -keyout key.pem \
            -addext subjectAltName=IP:127.0.0.1";
        succeed(self.command("openssl").args(words.split(' ')));
        "--tls-cert cert.pem --tls-key key.pem"
    }

    pub(crate) fn serve(&self, words: &str) -> Served {
        Served::start(self.command(BLOOM), words)
    }
}

/// Returns the command's standard output.
#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    assert!(
        status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&stderr)
    );
    String::from_utf8(stdout).unwrap()
}

/// A running server. Dropping it is `kill -9`.
pub(crate) struct Served {
    child: Child,
    stderr: BufReader<ChildStderr>,
    diagnostics: String,
    pub(crate) address: SocketAddr,
}

impl Served {
    /// `bloom` is the binary, or a command that becomes it.
    pub(crate) fn start(mut bloom: Command, words: &str) -> Self {
        // If the tests run under `nohup`, a server would ignore SIGHUP too, and never stop at it.
        signal_hook::flag::register(signal_hook::consts::SIGHUP, Default::default()).unwrap();
        bloom
            .args(["serve", "--listen", "127.0.0.1:0"])
            .args(words.split(' '));
        let mut child = bloom
            .env("BLOOM_LOG", "debug")
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut served = Self {
            stderr: BufReader::new(child.stderr.take().unwrap()),
            child,
            diagnostics: String::new(),
            address: ([127, 0, 0, 1], 0).into(),
        };
        while served.stderr.read_line(&mut served.diagnostics).unwrap() > 0 {
            if let Some((_, address)) = served.diagnostics.split_once("listening on ") {
                served.address = address.trim().parse().unwrap();
                return served;
            }
        }
        panic!("the server did not start: {}", served.diagnostics);
    }

    pub(crate) fn client(&self) -> Client {
        Client::connect(self.address).unwrap()
    }

    pub(crate) fn redis(&self) -> redis::Connection {
        redis::Client::open(format!("redis://{}", self.address))
            .unwrap()
            .get_connection()
            .unwrap()
    }

    /// The status line, headers and body of a page at the `--metrics` address.
    pub(crate) fn get(&self, path: &str) -> String {
        let (_, url) = self.diagnostics.split_once("http://").unwrap();
        let mut stream = TcpStream::connect(url.split('/').next().unwrap()).unwrap();
        write!(stream, "GET {path} HTTP/1.1\r\nHost: test\r\n\r\n").unwrap();
        std::io::read_to_string(stream).unwrap()
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    #[track_caller]
    pub(crate) fn signal(&self, signal: &str) {
        succeed(Command::new("sh").args([
            "-c",
            r#"kill -s "$0" "$1""#,
            signal,
            &self.pid().to_string(),
        ]));
    }

    pub(crate) fn port(&self) -> String {
        self.address.port().to_string()
    }

    /// Sends `signal`, checks the exit code, and returns all that the server said.
    #[track_caller]
    pub(crate) fn stop(mut self, signal: &str, code: i32) -> String {
        self.signal(signal);
        self.stderr.read_to_string(&mut self.diagnostics).unwrap();
        assert_eq!(
            self.child.wait().unwrap().code(),
            Some(code),
            "{}",
            self.diagnostics
        );
        std::mem::take(&mut self.diagnostics)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

pub(crate) fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

pub(crate) fn client_file(name: &str) -> PathBuf {
    in_workspace("crates/bloom-cli/tests/serve/clients").join(name)
}

/// The manual's first block in `language` that has `word` in it.
pub(crate) fn manuals_block(language: &str, word: &str) -> String {
    let manual = fs::read_to_string(in_workspace("docs/service.md")).unwrap();
    let fence = format!("```{language}\n");
    let mut blocks = manual
        .split(&fence)
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0);
    blocks.find(|block| block.contains(word)).unwrap().into()
}

/// Runs the manual's Python program that has `word` in it, and checks what its comments say it prints.
pub(crate) fn run_manuals_program(folder: &Folder, python: &str, word: &str, server: &Served) {
    let program = manuals_block("python", word);
    let prints = program.lines().filter(|line| line.starts_with("print("));
    let promised = Vec::from_iter(prints.map(|line| line.split_once("# ").unwrap().1));

    let program = program.replace("6379", "PORT").replace("9090", "PORT");
    assert!(program.contains("PORT") && !promised.is_empty());
    fs::write(
        folder.path("client.py"),
        program.replace("PORT", &server.port()),
    )
    .unwrap();
    let printed = succeed(folder.command(python).arg("client.py"));
    assert_eq!(Vec::from_iter(printed.lines()), promised);
}
