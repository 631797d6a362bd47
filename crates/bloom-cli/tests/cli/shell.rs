//! A scratch folder in which to run `bloom`.

use std::fs;
use std::io::{BufRead, BufReader, Seek, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub(crate) struct Shell(TempDir);

impl Shell {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn file_count(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }

    /// `arguments` are separated by spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bloom"));
        command
            .args(arguments.split(' '))
            .current_dir(self.0.path());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub(crate) fn run(&self, arguments: &str, stdin: &str) -> Output {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(stdin.as_bytes()).unwrap();
        file.rewind().unwrap();
        self.command(arguments).stdin(file).output().unwrap()
    }

    /// The exit status and output of a command that has nothing to complain of.
    #[track_caller]
    pub(crate) fn answer(&self, arguments: &str, stdin: &str) -> (i32, String) {
        let output = self.run(arguments, stdin);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{arguments}");
        (
            output.status.code().unwrap(),
            String::from_utf8(output.stdout).unwrap(),
        )
    }

    #[track_caller]
    pub(crate) fn ok(&self, arguments: &str, stdin: &str) -> String {
        let (code, stdout) = self.answer(arguments, stdin);
        assert_eq!(code, 0, "{arguments}");
        stdout
    }

    /// Returns the whole message.
    #[track_caller]
    pub(crate) fn fails(&self, arguments: &str, stdin: &str, message: &str) -> String {
        assert_failed(&self.run(arguments, stdin), message)
    }

    /// The output and the message of a command that succeeds.
    #[track_caller]
    pub(crate) fn noted(&self, arguments: &str, stdin: &str) -> [String; 2] {
        let output = self.run(arguments, stdin);
        assert!(output.status.success(), "{output:?}");
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    }

    /// Runs a line of `sh`, in which `$bloom` is the command.
    #[cfg(unix)]
    pub(crate) fn script(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        command
            .args(["-c", line])
            .env("bloom", env!("CARGO_BIN_EXE_bloom"))
            .current_dir(self.0.path());
        command
    }

    pub(crate) fn info(&self, filter: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("info {filter} --json"), "")).unwrap()
    }

    /// Runs a command whose output has no reader.
    pub(crate) fn run_into_closed_pipe(&self, arguments: &str) -> Output {
        let mut child = self.command(arguments).spawn().unwrap();
        drop(child.stdout.take());
        child.wait_with_output().unwrap()
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn run_into_full_disk(&self, arguments: &str) -> Output {
        let full = fs::File::options().write(true).open("/dev/full").unwrap();
        self.command(arguments).stdout(full).output().unwrap()
    }
}

#[track_caller]
pub(crate) fn assert_failed(output: &Output, message: &str) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{stderr}");
    assert!(stderr.contains(message), "{stderr}");
    stderr.into()
}

/// Sends `lines` to a running command, and closes its input.
pub(crate) fn send_last(child: &mut Child, lines: &str) {
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(lines.as_bytes()).unwrap();
}

/// Sends `lines` to a running command, and waits for one line in return.
pub(crate) fn exchange(child: &mut Child, lines: &str) -> String {
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(lines.as_bytes())
        .unwrap();
    let mut answer = String::new();
    BufReader::new(child.stdout.as_mut().unwrap())
        .read_line(&mut answer)
        .unwrap();
    answer
}

#[cfg(unix)]
pub(crate) fn signal(child: &Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
}

/// Waits for something that another process is to do.
#[track_caller]
pub(crate) fn wait_until(is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        thread::sleep(Duration::from_millis(10));
    }
}

pub(crate) fn users(numbers: Range<u32>) -> String {
    numbers.map(|number| format!("user_{number}\n")).collect()
}

/// The capacity that the message about a full filter asks for.
pub(crate) fn needed_capacity(message: &str) -> u64 {
    let (_, advice) = message.split_once("--capacity ").unwrap();
    advice.split(' ').next().unwrap().parse().unwrap()
}
