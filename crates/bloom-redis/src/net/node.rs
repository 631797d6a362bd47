//! One server, and the connections to it that are not in use.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use redis::{Client, Connection, ConnectionInfo, ErrorKind, RedisError, RedisResult, ServerError};

use crate::address::{Address, server_name};
use crate::error::{Error, Result};

/// The shortest time after which a server can be set to close an idle connection.
const TRUSTED_IDLE_TIME: Duration = Duration::from_secs(1);

pub(super) struct Node {
    pub(super) host: String,
    pub(super) port: u16,
    server: ConnectionInfo,
    timeout: Duration,
    idle: Mutex<Vec<(Connection, Instant)>>,
    failed_at: Mutex<Option<Instant>>,
}

impl Node {
    pub(super) fn new(address: &Address, host: &str, port: u16) -> Self {
        Self {
            host: host.into(),
            port,
            server: address.node(host, port),
            timeout: address.timeout,
            idle: Mutex::default(),
            failed_at: Mutex::default(),
        }
    }

    pub(super) fn name(&self) -> String {
        server_name(&self.host, self.port)
    }

    /// A connection for the caller alone. With `must_be_alive`, one that the server may have closed
    /// is tried first, as a write that fails on it could not be told from one whose reply was lost.
    pub(super) fn take(&self, must_be_alive: bool) -> Result<Connection> {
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
    pub(super) fn give_back(&self, connection: Connection) {
        self.idle.lock().unwrap().push((connection, Instant::now()));
    }

    fn connect(&self) -> RedisResult<Connection> {
        let connection =
            Client::open(self.server.clone())?.get_connection_with_timeout(self.timeout)?;
        connection.set_read_timeout(Some(self.timeout))?;
        connection.set_write_timeout(Some(self.timeout))?;
        Ok(connection)
    }

    pub(super) fn failed_at(&self) -> Option<Instant> {
        *self.failed_at.lock().unwrap()
    }

    /// Drops the idle connections, which have probably shared the fate of one that failed.
    pub(super) fn disconnect(&self) {
        self.idle.lock().unwrap().clear();
        *self.failed_at.lock().unwrap() = Some(Instant::now());
    }

    /// Notes that a connection failed, and says why.
    pub(super) fn failure(&self, error: &RedisError) -> Error {
        self.disconnect();
        let server = self.name();
        if error.kind() == ErrorKind::AuthenticationFailed {
            // The server's own words may quote the password.
            let cause = "the user name or password was not accepted".into();
            return Error::Refused { server, cause };
        }
        let cause = if error.is_timeout() {
            format!("no answer within {:?}", self.timeout)
        } else {
            error.to_string()
        };
        match error.code() {
            Some(_) => Error::Refused { server, cause },
            None => Error::Unreachable { server, cause },
        }
    }

    pub(super) fn refusal(&self, error: &ServerError) -> Error {
        let cause = match error.code() {
            "NOAUTH" => "it needs a password, in the address or in BLOOM_REDIS_PASSWORD".into(),
            code => format!("{code} {}", error.details().unwrap_or_default()),
        };
        let server = self.name();
        Error::Refused { server, cause }
    }
}
