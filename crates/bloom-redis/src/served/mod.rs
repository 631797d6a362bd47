//! A client of `bloom serve --dir`, which takes the same addresses as a stock Redis.

mod filter;
mod transfer;

use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use redis::{Cmd, Connection, FromRedisValue, RedisError, ServerError, Value, cmd};

pub use self::filter::ServedFilter;
pub use self::transfer::{Download, Export};
use crate::Address;
use crate::error::{Error, Result};
use crate::net::{LONGEST_PAUSE, Node, is_crowded, parse};

/// Before it replies to a step of a transfer, the server may read or write a whole filter.
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(3600);

/// A server that was started with `bloom serve --dir`. It keeps filters of every kind and size.
///
/// # Errors
///
/// Any call fails with [`Error::Unreachable`] or [`Error::Refused`] if the server is away or refuses.
#[derive(Clone)]
pub struct BloomServer {
    address: Address,
    node: Arc<Node>,
}

impl BloomServer {
    /// Asks the server at `address` what it is. `None` stands for a stock Redis, in which
    /// [`RedisFilter`](crate::RedisFilter) keeps a filter.
    ///
    /// # Errors
    ///
    /// If the server is away or refuses the password, or if the address asks ours for replicas.
    pub fn detect(address: &Address) -> Result<Option<Self>> {
        let (host, port) = address.host_and_port();
        let server = Self {
            address: address.clone(),
            node: Arc::new(Node::new(address, host, port)),
        };
        // A server that was never there is reported at once, since the address may be wrong.
        match server.node.take(false) {
            Ok(connection) => server.node.give_back(connection),
            Err(error) if is_crowded(&error) => {}
            Err(error) => return Err(error),
        }
        match server.call::<String>(cmd("INFO").arg("server"), Effect::Reads) {
            Ok(info) if info.lines().any(|line| line.starts_with("bloom_version:")) => {}
            // A stock Redis may deny INFO to a user who can still reach the filter.
            Err(Error::Refused { cause, .. }) if !cause.contains("password") => return Ok(None),
            other => return other.map(|_| None),
        }
        match address.replicas {
            0 => Ok(Some(server)),
            _ => Err(Error::Address("`bloom serve` has no replicas".into())),
        }
    }

    /// Whether a filter has the address's name.
    ///
    /// # Errors
    ///
    /// [Those of any call](Self#errors).
    pub fn exists(&self) -> Result<bool> {
        self.call(&self.about_filter("EXISTS"), Effect::Reads)
    }

    fn about_filter(&self, command: &str) -> Cmd {
        let mut command = cmd(command);
        command.arg(&self.address.name);
        command
    }

    /// Runs one command on any free connection. It is tried again for one time-out while the server
    /// is away or loading, unless it is a change that may have been made.
    fn call<T: FromRedisValue>(&self, command: &Cmd, effect: Effect) -> Result<T> {
        let deadline = Instant::now() + self.address.timeout;
        loop {
            let attempt = self.node.take(effect == Effect::Changes);
            let outcome = attempt.and_then(|mut connection| {
                let reply = self.exchange(&mut connection, command, effect)?;
                self.node.give_back(connection);
                Ok(reply)
            });
            match outcome {
                Err(Error::Unreachable { .. }) if Instant::now() < deadline => sleep(LONGEST_PAUSE),
                outcome => return outcome.and_then(parse),
            }
        }
    }

    /// A connection for commands that the server may take long over, and that belong together.
    fn connect_for_transfer(&self) -> Result<Connection> {
        // This waits for a server that is still loading.
        self.call::<u64>(&cmd("DBSIZE"), Effect::Reads)?;
        let connection = self.node.take(true)?;
        let timeout = Some(TRANSFER_TIMEOUT.max(self.address.timeout));
        let patient =
            (connection.set_read_timeout(timeout)).and(connection.set_write_timeout(timeout));
        patient.map_err(|error| self.node.failure(&error))?;
        Ok(connection)
    }

    fn exchange(
        &self,
        connection: &mut Connection,
        command: &Cmd,
        effect: Effect,
    ) -> Result<Value> {
        let sent = connection.send_packed_command(&command.get_packed_command());
        match sent.and_then(|()| connection.recv_response()) {
            Ok(Value::ServerError(error)) => Err(self.refusal(&error)),
            Ok(reply) => Ok(reply),
            Err(error) => Err(self.broken(&error, effect)),
        }
    }

    fn broken(&self, error: &RedisError, effect: Effect) -> Error {
        let failure = self.node.failure(error);
        match failure {
            _ if effect == Effect::Reads || is_crowded(&failure) => failure,
            Error::Unreachable { server, cause } => Error::ReplyLost { server, cause },
            failure => failure,
        }
    }

    fn refusal(&self, error: &ServerError) -> Error {
        let name = self.address.name.clone();
        match (error.code(), error.details().unwrap_or_default()) {
            ("ERR", "not found") => Error::NotFound(name),
            ("ERR", "item exists") => Error::Exists(name),
            ("CHANGED", _) => Error::Superseded(name),
            ("LOADING", _) => Error::Unreachable {
                server: self.node.name(),
                cause: "it is still loading its filters".into(),
            },
            _ => self.node.refusal(error),
        }
    }
}

/// What a command does, which decides whether a lost reply allows sending it again.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Reads,
    Changes,
}
