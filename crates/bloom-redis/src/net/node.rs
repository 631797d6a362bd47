//! One server, and the connections to it that are not in use.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use redis::{Client, Connection, ConnectionInfo, ErrorKind, RedisError, RedisResult, ServerError};

use super::tls;
use crate::address::{Address, server_name};
use crate::error::{Error, Result};

/// The shortest time after which a server can be set to close an idle connection.
const TRUSTED_IDLE_TIME: Duration = Duration::from_secs(1);

/// How a server at its `maxclients` greets a connection, which it then closes.
const CROWDED: &str = "max number of clients";

/// Whether the server turned a connection away because it has too many.
pub(crate) fn is_crowded(error: &Error) -> bool {
    matches!(error, Error::Unreachable { cause, .. } if cause.contains(CROWDED))
}

pub(crate) struct Node {
    pub(super) host: String,
    pub(super) port: u16,
    server: ConnectionInfo,
    timeout: Duration,
    idle: Mutex<Vec<(Connection, Instant)>>,
    failed_at: Mutex<Option<Instant>>,
}

impl Node {
    pub(crate) fn new(address: &Address, host: &str, port: u16) -> Self {
        Self {
            host: host.into(),
            port,
            server: address.node(host, port),
            timeout: address.timeout,
            idle: Mutex::default(),
            failed_at: Mutex::default(),
        }
    }

    pub(crate) fn name(&self) -> String {
        server_name(&self.host, self.port)
    }

    /// A connection for the caller alone. With `must_be_alive`, one that the server may have closed
    /// is tried first, as a write that fails on it could not be told from one whose reply was lost.
    pub(crate) fn take(&self, must_be_alive: bool) -> Result<Connection> {
        let Some((mut connection, since)) = self.idle.lock().unwrap().pop() else {
            return self.connect().map_err(|error| self.failure(&error));
        };
        if must_be_alive && since.elapsed() >= TRUSTED_IDLE_TIME {
            let pong = redis::cmd("PING").exec(&mut connection);
            if let Some(error) = pong.err().filter(|error| error.code().is_none()) {
                return Err(self.failure(&error));
            }
        }
        Ok(connection)
    }

    /// Takes back a connection on which every reply has been read.
    pub(crate) fn give_back(&self, connection: Connection) {
        self.idle.lock().unwrap().push((connection, Instant::now()));
    }

    fn connect(&self) -> RedisResult<Connection> {
        let mut connection =
            Client::open(self.server.clone())?.get_connection_with_timeout(self.timeout)?;
        connection.set_read_timeout(Some(self.timeout))?;
        connection.set_write_timeout(Some(self.timeout))?;
        // Otherwise a crowded server's greeting would pass for the reply to the first command.
        match redis::cmd("PING").exec(&mut connection) {
            Err(error) if error.code().is_none() || error.to_string().contains(CROWDED) => {
                Err(error)
            }
            _ => Ok(connection),
        }
    }

    pub(crate) fn failed_at(&self) -> Option<Instant> {
        *self.failed_at.lock().unwrap()
    }

    /// Drops the idle connections, which have probably shared the fate of one that failed.
    pub(crate) fn disconnect(&self) {
        self.idle.lock().unwrap().clear();
        *self.failed_at.lock().unwrap() = Some(Instant::now());
    }

    /// Notes that a connection failed, and says why.
    pub(crate) fn failure(&self, error: &RedisError) -> Error {
        let (server, text) = (self.name(), error.to_string());
        if text.contains(CROWDED) {
            // The connections that it has accepted are good, and the next attempt may get one.
            let cause = format!("it has reached its {CROWDED} (maxclients)");
            return Error::Unreachable { server, cause };
        }
        self.disconnect();
        if error.kind() == ErrorKind::AuthenticationFailed && error.code() != Some("DENIED") {
            // The server's own words may quote the password.
            let cause = "the user name or password was not accepted".into();
            return Error::Refused { server, cause };
        }
        let cause = if error.is_timeout() {
            format!("no answer within {:?}", self.timeout)
        } else {
            tls::advice(&text).map_or(text, String::from)
        };
        match error.code() {
            Some(_) => Error::Refused { server, cause },
            None => Error::Unreachable { server, cause },
        }
    }

    pub(crate) fn refusal(&self, error: &ServerError) -> Error {
        let cause = match error.code() {
            "NOAUTH" => "it needs a password, in the address or in BLOOM_REDIS_PASSWORD".into(),
            code => format!("{code} {}", error.details().unwrap_or_default()),
        };
        let server = self.name();
        Error::Refused { server, cause }
    }
}
