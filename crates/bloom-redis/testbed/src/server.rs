use std::fs::{self, File};
use std::net::TcpListener;
use std::process::{Child, Command};
use std::time::Duration;
use std::{env, io};

use redis::{Client, Connection, FromRedisValue, ToRedisArgs};
use tempfile::TempDir;

use crate::wait_until;

/// A port that no other testbed takes, even while its server is down. It lies below the range that
/// the system gives to outgoing connections.
pub(crate) struct Port {
    pub(crate) number: u16,
    _lock: File,
}

impl Port {
    pub(crate) fn reserve() -> Self {
        let locks = env::temp_dir().join("bloom-redis-ports");
        fs::create_dir_all(&locks).unwrap();
        let reserve = |number: u16| -> io::Result<Self> {
            let lock = File::create(locks.join(number.to_string()))?;
            lock.try_lock()?;
            TcpListener::bind(("127.0.0.1", number))?;
            Ok(Self {
                number,
                _lock: lock,
            })
        };
        let mut free = (23_000..24_000).flat_map(reserve);
        free.next().expect("a free port")
    }
}

/// One server process, with a folder of its own. It saves only when told to.
pub struct Server {
    process: Child,
    arguments: Vec<String>,
    folder: TempDir,
    port: Port,
    second_port: Port,
    tls_port: Option<Port>,
}

impl Server {
    /// Starts a server with these arguments, in which `SECOND_PORT` stands for another free port.
    /// With `--tls-cert-file` among them, it also listens on a [TLS port](Self::tls_port).
    pub fn start(arguments: &[&str]) -> Self {
        let (port, second_port) = (Port::reserve(), Port::reserve());
        let number = port.number.to_string();
        let common = ["--bind", "127.0.0.1", "--port", &number, "--save", ""];
        let tls_port = arguments.contains(&"--tls-cert-file").then(Port::reserve);
        let mut arguments: Vec<_> = (common.iter().chain(arguments))
            .map(|argument| argument.replace("SECOND_PORT", &second_port.number.to_string()))
            .collect();
        if let Some(port) = &tls_port {
            arguments.extend(["--tls-port".into(), port.number.to_string()]);
        }
        let folder = tempfile::tempdir().unwrap();
        let mut server = Self {
            process: spawn(&arguments, &folder),
            arguments,
            folder,
            port,
            second_port,
            tls_port,
        };
        server.wait_until_ready();
        server
    }

    fn wait_until_ready(&mut self) {
        wait_until("the server is ready", || {
            let log = fs::read_to_string(self.folder.path().join("log")).unwrap();
            let status = self.process.try_wait().unwrap();
            assert!(status.is_none(), "the server stopped:\n{log}");
            log.contains("Ready to accept connections")
        });
    }

    /// The port that it listens on.
    pub fn port(&self) -> u16 {
        self.port.number
    }

    /// What `SECOND_PORT` stood for.
    pub fn second_port(&self) -> u16 {
        self.second_port.number
    }

    /// The port for TLS, if it has one.
    pub fn tls_port(&self) -> Option<u16> {
        self.tls_port.as_ref().map(|port| port.number)
    }

    /// The address of the filter `name`, which more parameters may follow.
    pub fn url(&self, name: &str) -> String {
        format!("redis://127.0.0.1:{}/0?filter={name}", self.port())
    }

    /// A new connection, as the default user.
    pub fn connect(&self) -> Connection {
        let client = Client::open(("127.0.0.1", self.port())).unwrap();
        let connection = client.get_connection().unwrap();
        let timeout = Some(Duration::from_secs(60));
        connection.set_read_timeout(timeout).unwrap();
        connection
    }

    /// Runs one command, which must succeed.
    #[track_caller]
    pub fn run<R: FromRedisValue>(&self, command: impl ToRedisArgs) -> R {
        let mut connection = self.connect();
        redis::Cmd::new()
            .arg(command)
            .query(&mut connection)
            .unwrap()
    }

    /// The names of its keys, sorted.
    pub fn keys(&self) -> Vec<String> {
        let mut keys: Vec<String> = self.run(("KEYS", "*"));
        keys.sort();
        keys
    }

    /// One field of `INFO`.
    pub fn info(&self, field: &str) -> Option<String> {
        self.run::<redis::InfoDict>(("INFO", "all")).get(field)
    }

    /// Ends the process as a crash would.
    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// Starts it again after [`kill`](Self::kill), on the same port and folder.
    pub fn restart(&mut self) {
        self.process = spawn(&self.arguments, &self.folder);
        self.wait_until_ready();
    }

    /// Crashes, and starts again from the snapshot `dump`.
    pub fn restore(&mut self, dump: &[u8]) {
        self.kill();
        fs::write(self.folder.path().join("dump.rdb"), dump).unwrap();
        self.restart();
    }

    /// Freezes the process, whose connections stay open and silent, or lets it go on.
    pub fn set_frozen(&self, frozen: bool) {
        let signal = if frozen { "STOP" } else { "CONT" };
        let command = format!("kill -{signal} {}", self.process.id());
        let status = Command::new("sh").args(["-c", &command]).status();
        assert!(status.unwrap().success());
    }
}

fn spawn(arguments: &[String], folder: &TempDir) -> Child {
    let program = env::var("BLOOM_REDIS_SERVER").unwrap_or_else(|_| "redis-server".into());
    let log = File::create(folder.path().join("log")).unwrap();
    Command::new(&program)
        .args(arguments)
        .current_dir(folder)
        .stderr(log.try_clone().unwrap())
        .stdout(log)
        .spawn()
        .unwrap_or_else(|error| panic!("cannot start {program}: {error}"))
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
