//! Where a filter lives, and how to talk to it.

use std::{env, fmt, fs, str::FromStr, time::Duration};

use redis::io::tcp::TcpSettings;
use redis::{
    Client, ClientTlsConfig, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, TlsCertificates,
};
use url::Url;

use crate::error::{Error, Result};

const PASSWORD_VARIABLE: &str = "BLOOM_REDIS_PASSWORD";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_NAME_BYTES: usize = 200;

/// A filter's server and name, parsed from `redis://[USER:PASSWORD@]HOST[:PORT][/DB]?filter=NAME`.
///
/// The scheme `rediss` uses TLS. For a cluster, name any one node. An address without a password
/// takes it from the environment variable `BLOOM_REDIS_PASSWORD`, if that is set. Neither `Display`
/// nor `Debug` shows it.
///
/// | Parameter | Default | Meaning |
/// |---|---|---|
/// | `filter` | | The filter's name: up to 200 bytes, without spaces or braces. |
/// | `timeout` | 5 | Seconds to wait for a server, and to keep trying one that is away. |
/// | `replicas` | 0 | Replicas that must confirm each write, within half the time-out. |
/// | `expire` | never | Seconds until a filter made through this address expires. |
/// | `ca` | the system's | A PEM file of the authorities to trust. |
/// | `cert`, `key` | none | PEM files that identify this client to the server. |
///
/// ```
/// let address: bloom_redis::Address = "redis://:secret@cache/2?filter=seen&replicas=1".parse()?;
/// assert_eq!(address.to_string(), "redis://cache:6379/2?filter=seen");
/// # Ok::<(), bloom_redis::Error>(())
/// ```
#[derive(Clone)]
pub struct Address {
    server: ConnectionInfo,
    pub(crate) name: String,
    pub(crate) timeout: Duration,
    pub(crate) replicas: u32,
    pub(crate) expiry: Option<Duration>,
}

impl Address {
    /// Whether `text` starts as an address does, and so is not meant as a path.
    pub fn has_scheme(text: &str) -> bool {
        text.split_once("://").is_some_and(|(scheme, _)| {
            scheme.eq_ignore_ascii_case("redis") || scheme.eq_ignore_ascii_case("rediss")
        })
    }

    /// The filter's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Uses this password, which needs no escaping.
    #[must_use]
    pub fn with_password(mut self, password: &str) -> Self {
        let settings = self.server.redis_settings().clone().set_password(password);
        self.server = self.server.set_redis_settings(settings);
        self
    }

    /// The silence after which other clients take this one for dead.
    pub(crate) fn lease_milliseconds(&self) -> u64 {
        3 * self.timeout.as_millis() as u64
    }

    pub(crate) fn host_and_port(&self) -> (&str, u16) {
        match self.server.addr() {
            ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } => {
                (host, *port)
            }
            _ => unreachable!("both schemes use TCP"),
        }
    }

    /// The same credentials and TLS settings, for any node of the cluster.
    pub(crate) fn node(&self, node_host: &str, node_port: u16) -> ConnectionInfo {
        let mut addr = self.server.addr().clone();
        if let ConnectionAddr::Tcp(host, port) | ConnectionAddr::TcpTls { host, port, .. } =
            &mut addr
        {
            (*host, *port) = (node_host.into(), node_port);
        }
        self.server.clone().set_addr(addr)
    }

    pub(crate) fn uses_tls(&self) -> bool {
        matches!(self.server.addr(), ConnectionAddr::TcpTls { .. })
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let address = Self::of_server(text)?;
        match address.name.is_empty() {
            true => Err(bad("it names no filter: add ?filter=NAME")),
            false => Ok(address),
        }
    }
}

impl Address {
    /// Parses an address that need not name a filter, for work on a whole server.
    ///
    /// # Errors
    ///
    /// If the address is malformed. No message quotes it: with one character unescaped, any part of
    /// it may be the password.
    pub fn of_server(text: &str) -> Result<Self> {
        const ESCAPE: &str = "in a password, write / as %2F, ? as %3F and # as %23";
        if !Self::has_scheme(text) {
            return Err(bad("it must start with redis:// or rediss://"));
        }
        let url = Url::parse(text).map_err(|error| bad(format!("{error} ({ESCAPE})")))?;
        if url.fragment().is_some() {
            return Err(bad(format!("it holds a # ({ESCAPE})")));
        }
        let server = server_of(&url).ok_or_else(|| {
            bad(format!(
                "expected redis://HOST:PORT/DB?filter=NAME, where DB is a number ({ESCAPE})"
            ))
        })?;

        let mut address = Self {
            server,
            name: String::new(),
            timeout: DEFAULT_TIMEOUT,
            replicas: 0,
            expiry: None,
        };
        let (mut ca, mut cert, mut key) = (None, None, None);
        let mut seen = Vec::new();
        for (parameter, value) in url.query_pairs() {
            match &*parameter {
                _ if seen.contains(&parameter) => {
                    return Err(bad(format!("`{parameter}` is given twice")));
                }
                "filter" => address.name = checked_name(&value)?,
                "timeout" => address.timeout = seconds(&parameter, &value)?,
                "expire" => address.expiry = Some(seconds(&parameter, &value)?),
                "replicas" => {
                    address.replicas = value
                        .parse()
                        .map_err(|_| bad("`replicas` must be a whole number"))?;
                }
                "ca" => ca = Some(pem(&parameter, &value)?),
                "cert" => cert = Some(pem(&parameter, &value)?),
                "key" => key = Some(pem(&parameter, &value)?),
                _ => {
                    return Err(bad("it has a parameter other than \
                         filter, timeout, replicas, expire, ca, cert and key"));
                }
            }
            seen.push(parameter);
        }

        if address.uses_tls() {
            address.server = with_certificates(address.server, ca, cert, key)?;
        } else if ca.or(cert).or(key).is_some() {
            return Err(bad("certificates need rediss://"));
        }
        Ok(match env::var(PASSWORD_VARIABLE) {
            Ok(password) if !password.is_empty() && url.password().is_none() => {
                address.with_password(&password)
            }
            _ => address,
        })
    }
}

fn server_of(url: &Url) -> Option<ConnectionInfo> {
    let mut url = url.clone();
    url.set_query(None);
    let server = url.into_connection_info().ok()?;
    let settings = server.redis_settings().clone().set_skip_set_lib_name();
    Some(
        server
            .set_redis_settings(settings)
            .set_tcp_settings(TcpSettings::default().set_nodelay(true)),
    )
}

fn with_certificates(
    server: ConnectionInfo,
    root_cert: Option<Vec<u8>>,
    cert: Option<Vec<u8>>,
    key: Option<Vec<u8>>,
) -> Result<ConnectionInfo> {
    // rustls panics if a program links two providers and picks neither. An earlier pick stands.
    #[allow(deprecated, reason = "the other provider takes minutes to compile")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client_tls = match (cert, key) {
        (Some(client_cert), Some(client_key)) => Some(ClientTlsConfig {
            client_cert,
            client_key,
        }),
        (None, None) => None,
        _ => return Err(bad("`cert` and `key` go together")),
    };
    let certificates = TlsCertificates {
        client_tls,
        root_cert,
    };
    let client = Client::build_with_tls(server, certificates)
        .map_err(|error| bad(format!("its certificates cannot be used: {error}")))?;
    Ok(client.get_connection_info().clone())
}

/// Braces would move the filter's keys to one slot, and let one name's keys be another's.
fn checked_name(name: &str) -> Result<String> {
    let is_odd = |c: char| c.is_whitespace() || c.is_control() || "{}\u{fffd}".contains(c);
    if name.len() > MAX_NAME_BYTES || name.contains(is_odd) {
        return Err(bad(format!(
            "a filter's name is up to {MAX_NAME_BYTES} bytes of UTF-8, without spaces or braces"
        )));
    }
    Ok(name.into())
}

fn seconds(parameter: &str, value: &str) -> Result<Duration> {
    match value.parse() {
        Ok(seconds) if (0.01..=1e9).contains(&seconds) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(bad(format!(
            "`{parameter}` must be a number of seconds from 0.01 to 1e9"
        ))),
    }
}

fn pem(parameter: &str, path: &str) -> Result<Vec<u8>> {
    fs::read(path).map_err(|error| bad(format!("cannot read the `{parameter}` file: {error}")))
}

fn bad(cause: impl Into<String>) -> Error {
    Error::Address(cause.into())
}

/// The server and name alone.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.uses_tls() { "rediss" } else { "redis" };
        let (host, port) = self.host_and_port();
        let (server, db) = (server_name(host, port), self.server.redis_settings().db());
        write!(f, "{scheme}://{server}/{db}")?;
        match self.name.as_str() {
            "" => Ok(()),
            name => write!(f, "?filter={name}"),
        }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Address({self})")
    }
}

pub(crate) fn server_name(host: &str, port: u16) -> String {
    if host.contains(':') {
        format!("[{host}]:{port}")
    } else {
        format!("{host}:{port}")
    }
}
