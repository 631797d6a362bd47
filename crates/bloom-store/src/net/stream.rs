//! One client's connection, with or without TLS.

use std::cell::RefCell;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection};
use socket2::{SockRef, TcpKeepalive};

/// How long a client may pause inside a message, or leave a reply unread. Between calls it may be
/// idle for ever.
pub const STALL: Duration = Duration::from_secs(30);

/// How long a client has to read a last reply.
const FAREWELL: Duration = Duration::from_secs(5);

/// How long a connection is idle before the system checks that the client's machine is still there.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// A server's certificate chain and private key.
#[derive(Clone, Debug)]
pub struct Tls(Arc<ServerConfig>);

impl Tls {
    /// Reads two PEM files, which may be one and the same.
    ///
    /// # Errors
    ///
    /// If a file cannot be read or lacks its part, or the key is not the certificate's.
    #[allow(deprecated, reason = "the other provider takes minutes to compile")]
    pub fn from_pem_files(certificates: &Path, key: &Path) -> io::Result<Self> {
        let bad = |path: &Path, part, error| {
            io::Error::other(format!(
                "{}: cannot read {part} in PEM: {error}",
                path.display()
            ))
        };
        let chain = CertificateDer::pem_file_iter(certificates).and_then(Iterator::collect);
        let chain = chain.map_err(|error| bad(certificates, "certificates", error))?;
        let key =
            PrivateKeyDer::from_pem_file(key).map_err(|error| bad(key, "a private key", error))?;
        let config =
            ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
                .with_safe_default_protocol_versions()
                .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
                .map_err(|error| {
                    io::Error::other(format!(
                        "{}: not a certificate for this key: {error}",
                        certificates.display()
                    ))
                })?;
        Ok(Self(config.into()))
    }
}

/// A connection, which is read and written through `&Stream`. Both time out after [`STALL`].
///
/// TLS is driven here and not by `rustls::Stream`, whose reads wait for earlier writes. A server must be
/// able to read from a client that sends a long pipeline before it reads any reply.
pub struct Stream {
    socket: Arc<TcpStream>,
    tls: Option<RefCell<ServerConnection>>,
}

impl Stream {
    pub(super) fn new(socket: Arc<TcpStream>, tls: Option<&Tls>) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(STALL))?;
        socket.set_write_timeout(Some(STALL))?;
        SockRef::from(&*socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE))?;
        let tls = tls
            .map(|tls| ServerConnection::new(Arc::clone(&tls.0)))
            .transpose();
        Ok(Self {
            socket,
            tls: tls.map_err(io::Error::other)?.map(RefCell::new),
        })
    }

    /// The socket, for its addresses and options.
    pub fn socket(&self) -> &TcpStream {
        &self.socket
    }

    /// Finishes the TLS handshake, if there is one. Reading does too, so only a server that speaks
    /// first needs this.
    ///
    /// # Errors
    ///
    /// If the client does not speak TLS, or the connection breaks.
    pub fn handshake(&self) -> io::Result<()> {
        match self.tls.as_ref().map(RefCell::borrow_mut) {
            Some(mut tls) if tls.is_handshaking() => tls.complete_io(&mut &*self.socket).map(drop),
            _ => Ok(()),
        }
    }

    /// Gives a client that is about to be refused only a short time to make its call.
    pub(super) fn hurry(&self) -> io::Result<()> {
        self.socket.set_read_timeout(Some(FAREWELL))
    }

    /// Ends the output, then discards input for a while: closing a socket with input unread resets it,
    /// and a client that is still writing would never see the last reply.
    ///
    /// # Errors
    ///
    /// If the connection breaks first.
    pub fn hang_up(mut self: &Self) -> io::Result<()> {
        if let Some(tls) = &self.tls {
            tls.borrow_mut().send_close_notify();
        }
        self.flush()?;
        self.socket.shutdown(Shutdown::Write)?;
        self.hurry()?;
        let (started, mut discarded) = (Instant::now(), vec![0; 32 << 10]);
        while (&*self.socket).read(&mut discarded)? > 0 && started.elapsed() < FAREWELL {}
        Ok(())
    }
}

impl Read for &Stream {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &self.tls else {
            return (&*self.socket).read(out);
        };
        self.handshake()?;
        let tls = &mut *tls.borrow_mut();
        loop {
            match tls.reader().read(out) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                // Most clients close without TLS's own farewell. Each protocol knows a cut message.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(0),
                read => return read,
            }
            tls.read_tls(&mut &*self.socket)?;
            let processed = tls.process_new_packets();
            processed.map_err(|error| io::Error::new(ErrorKind::InvalidData, error))?;
        }
    }
}

impl Write for &Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.flush()?;
        match &self.tls {
            Some(tls) => tls.borrow_mut().writer().write(bytes),
            None => (&*self.socket).write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(mut tls) = self.tls.as_ref().map(RefCell::borrow_mut) {
            while tls.wants_write() {
                tls.write_tls(&mut &*self.socket)?;
            }
        }
        Ok(())
    }
}
