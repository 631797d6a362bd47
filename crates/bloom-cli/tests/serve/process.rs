//! Running the binary in a folder of its own.

use std::io::{BufRead, BufReader, Read};
use std::net::SocketAddr;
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
        command.current_dir(&self.0).stdin(Stdio::null());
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

    pub(crate) fn port(&self) -> String {
        self.address.port().to_string()
    }

    /// Sends `signal`, checks the exit code, and returns all that the server said.
    #[track_caller]
    pub(crate) fn stop(mut self, signal: &str, code: i32) -> String {
        let pid = self.child.id().to_string();
        succeed(Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, signal, &pid]));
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
