//! A server in a process of its own, under load from `redis-benchmark`.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use bench_kit::seconds;
use redis::Connection;

use crate::process;

/// Linux reports CPU time in hundredths of a second.
const TICKS_A_SECOND: f64 = 100.0;

pub(super) struct Server {
    child: Child,
    port: u16,
}

pub(super) struct Servers {
    pub(super) ours: Server,
    pub(super) redis: Server,
    pub(super) kvrocks: Option<Server>,
}

/// What each of `clients` sends over and over, `pipelined` commands at a time.
#[derive(Clone, Copy)]
pub(super) struct Load {
    pub(super) items: usize,
    /// Items are numbers of twelve digits, drawn at random below this.
    pub(super) item_range: u64,
    pub(super) clients: u64,
    pub(super) pipelined: u64,
    pub(super) least_seconds: f64,
}

/// Nanoseconds an item.
pub(super) struct Cost {
    pub(super) server_cpu: f64,
    pub(super) elapsed: f64,
}

impl Servers {
    pub(super) fn start(folder: &Path, is_quick: bool) -> Result<Self> {
        let start = |program: &Path, options: &str, prefix| {
            Server::start(
                Command::new(program)
                    .current_dir(folder)
                    .args(options.split(' ')),
                prefix,
            )
        };
        let redis = "--bind 127.0.0.1 --appendonly yes --appendfsync always --auto-aof-rewrite-percentage 0 --port";
        let kvrocks =
            "--bind 127.0.0.1 --dir kvrocks --workers 2 --rocksdb.write_options.sync yes --port";
        Ok(Self {
            ours: start(
                &process::ours("bloom")?,
                "serve --dir ours --listen",
                "127.0.0.1:",
            )?,
            redis: start("redis-server".as_ref(), redis, "")?,
            kvrocks: (!is_quick)
                .then(|| start(&process::peer("KVROCKS")?, kvrocks, ""))
                .transpose()?,
        })
    }
}

impl Server {
    /// Starts `command`, whose last argument is to be `address_prefix` and a free port on loopback.
    fn start(command: &mut Command, address_prefix: &str) -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        command
            .arg(format!("{address_prefix}{port}"))
            .env_remove("BLOOM_PASSWORD")
            .env_remove("BLOOM_READ_PASSWORD");
        let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut server = Self {
            child: child.with_context(|| format!("cannot run {command:?}"))?,
            port,
        };
        while server.child.try_wait()?.is_none() {
            thread::sleep(Duration::from_millis(50));
            // A server that is still loading takes connections, but refuses this.
            let ping = |mut connection| Ok(redis::cmd("PING").exec(&mut connection)?);
            if server.connect().and_then(ping).is_ok() {
                return Ok(server);
            }
        }
        bail!("{command:?} did not start")
    }

    pub(super) fn connect(&self) -> Result<Connection> {
        Ok(redis::Client::open(("127.0.0.1", self.port))?.get_connection()?)
    }

    /// Gives turns of `command` on `key`. Each has as many requests as proved to take long enough.
    pub(super) fn turns<'a>(
        &'a self,
        command: &'a str,
        key: &'a str,
        load: Load,
    ) -> impl FnMut() -> Result<Cost> + 'a {
        let mut rounds = 1;
        move || loop {
            let requests = rounds * load.clients * load.pipelined;
            let mut benchmark = Command::new("redis-benchmark");
            let options = [
                ("-p", self.port.into()),
                ("-n", requests),
                ("-c", load.clients),
                ("-P", load.pipelined),
                ("-r", load.item_range),
            ];
            for (option, value) in options {
                benchmark.args([option, &value.to_string()]);
            }
            benchmark
                .args(["-h", "127.0.0.1", "-q", command, key])
                .args(vec!["__rand_int__"; load.items]);

            let before = self.cpu_seconds()?;
            let (elapsed, output) = seconds(|| benchmark.output());
            let (cpu, output) = (self.cpu_seconds()? - before, output?);
            // It fails at the first error reply.
            ensure!(
                output.status.success(),
                "{}",
                String::from_utf8_lossy(&output.stderr)
            );
            if elapsed >= load.least_seconds {
                let per_item = 1e9 / (requests * load.items as u64) as f64;
                return Ok(Cost {
                    server_cpu: cpu * per_item,
                    elapsed: elapsed * per_item,
                });
            }
            rounds *= (1.5 * load.least_seconds / elapsed).ceil() as u64;
        }
    }

    /// The user and system time of all the server's threads.
    fn cpu_seconds(&self) -> Result<f64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id()))?;
        let (_, fields) = stat
            .rsplit_once(") ")
            .context("no name in /proc/PID/stat")?;
        let ticks = fields.split(' ').skip(11).take(2).map(str::parse::<f64>);
        Ok(ticks.sum::<Result<f64, _>>()? / TICKS_A_SECOND)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
