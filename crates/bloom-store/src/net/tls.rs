//! The server's certificate, and the encryption of one connection.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ServerConfig, ServerConnection};

/// A server's certificate chain and private key, which follow their files.
///
/// Each new connection gets what the files hold at that moment. While they hold no usable pair, as in
/// the middle of a renewal, it gets the last pair that was usable.
pub struct Tls {
    paths: [PathBuf; 2],
    /// The files as they were last read, usable or not, so that each fault is reported once.
    last_read: Result<[Vec<u8>; 2], String>,
    config: Arc<ServerConfig>,
}

impl Tls {
    /// Reads two PEM files, which may be one and the same.
    ///
    /// # Errors
    ///
    /// If a file cannot be read or lacks its part, the key or the certificate is of a kind that is not
    /// supported, or the key is not the certificate's.
    pub fn from_pem_files(certificates: &Path, key: &Path) -> io::Result<Self> {
        let paths = [certificates, key].map(PathBuf::from);
        let last_read = read(&paths);
        let config = configure(&paths, &last_read).map_err(io::Error::other)?;
        Ok(Self {
            paths,
            last_read,
            config,
        })
    }

    pub(super) fn transport(&mut self) -> io::Result<Transport> {
        self.follow_files();
        let tls = ServerConnection::new(Arc::clone(&self.config)).map_err(io::Error::other)?;
        Ok(Transport(Some(Box::new(tls))))
    }

    /// Reloads the certificate if its files have changed. Comparing their contents costs a hundredth
    /// of a handshake, and also notices a renewal that keeps the files' dates or swaps a link.
    fn follow_files(&mut self) {
        // A pipe can be read only once.
        if !self.paths.iter().all(|path| path.is_file()) {
            return;
        }
        let contents = read(&self.paths);
        if contents != self.last_read {
            match configure(&self.paths, &contents) {
                Ok(config) => {
                    log::info!("{}: now serving this certificate", self.paths[0].display());
                    self.config = config;
                }
                Err(cause) => log::warn!("{cause}; still serving the earlier certificate"),
            }
            self.last_read = contents;
        }
    }
}

fn read([certificates, key]: &[PathBuf; 2]) -> Result<[Vec<u8>; 2], String> {
    let read = |path: &Path| fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
    Ok([read(certificates)?, read(key)?])
}

#[allow(deprecated, reason = "the other provider takes minutes to compile")]
fn configure(
    paths: &[PathBuf; 2],
    contents: &Result<[Vec<u8>; 2], String>,
) -> Result<Arc<ServerConfig>, String> {
    let [chain_path, key_path] = paths.each_ref().map(|path| path.display());
    let [chain, key] = contents.as_ref()?;
    let chain = Result::from_iter(CertificateDer::pem_slice_iter(chain))
        .map_err(|error| format!("{chain_path}: cannot read certificates in PEM: {error}"))?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|error| {
        format!("{key_path}: cannot read an unencrypted private key in PEM: {error}")
    })?;

    let provider = rustls::crypto::ring::default_provider();
    let key = provider.key_provider.load_private_key(key).map_err(|_| {
        format!(
            "{key_path}: this kind of key is not supported; use RSA of 2048 to 4096 bits, ECDSA on \
             P-256 or P-384, or Ed25519"
        )
    })?;
    let pair = CertifiedKey::new(chain, key);
    pair.keys_match().map_err(|error| match error {
        rustls::Error::InconsistentKeys(_) => {
            format!("{chain_path}: not a certificate for the key in {key_path}")
        }
        rustls::Error::NoCertificatesPresented => format!("{chain_path}: has no certificate in PEM"),
        error => format!(
            "{chain_path}: not a well-formed certificate of X.509 version 3, which OpenSSL makes when \
             it is given an extension such as subjectAltName ({error})"
        ),
    })?;
    let builder = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("the provider supports the default versions");
    let resolver = Arc::new(SingleCertAndKey::from(pair));
    Ok(builder
        .with_no_client_auth()
        .with_cert_resolver(resolver)
        .into())
}

/// Carries one connection's bytes over its socket, with or without TLS. The socket may block or not.
///
/// TLS is driven here and not by `rustls::Stream`, whose reads wait for earlier writes. A server must be
/// able to read from a client that sends a long pipeline before it reads any reply.
#[derive(Default)]
pub struct Transport(Option<Box<ServerConnection>>);

impl Transport {
    /// Whether the connection uses TLS.
    pub fn is_encrypted(&self) -> bool {
        self.0.is_some()
    }

    /// Whether the TLS handshake is unfinished. Reading finishes it, and output waits until then.
    pub fn is_handshaking(&self) -> bool {
        self.0.as_ref().is_some_and(|tls| tls.is_handshaking())
    }

    /// Like [`Read::read`].
    ///
    /// # Errors
    ///
    /// Those of the socket, and if the client breaks the rules of TLS.
    pub fn read(&mut self, mut socket: impl Read + Write, out: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.0 else {
            return socket.read(out);
        };
        while tls.is_handshaking() {
            if tls.complete_io(&mut socket)? == (0, 0) {
                return Ok(0);
            }
        }
        loop {
            match tls.reader().read(out) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                // Most clients close without TLS's `close_notify`. That is safe to accept, since each
                // protocol notices a truncated message by itself.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(0),
                read => return read,
            }
            tls.read_tls(&mut socket)?;
            let processed = tls.process_new_packets();
            processed.map_err(|error| io::Error::new(ErrorKind::InvalidData, error))?;
        }
    }

    /// Like [`Write::write`].
    ///
    /// # Errors
    ///
    /// Those of the socket.
    pub fn write(&mut self, mut socket: impl Write, bytes: &[u8]) -> io::Result<usize> {
        self.flush(&mut socket)?;
        match &mut self.0 {
            Some(tls) => tls.writer().write(bytes),
            None => socket.write(bytes),
        }
    }

    /// Like [`Write::flush`].
    ///
    /// # Errors
    ///
    /// Those of the socket.
    pub fn flush(&mut self, mut socket: impl Write) -> io::Result<()> {
        if let Some(tls) = &mut self.0 {
            while tls.wants_write() {
                tls.write_tls(&mut socket)?;
            }
        }
        Ok(())
    }

    /// Flushes, with TLS's notice that no more will be written.
    ///
    /// # Errors
    ///
    /// Those of the socket.
    pub fn finish(&mut self, socket: impl Write) -> io::Result<()> {
        if let Some(tls) = &mut self.0 {
            tls.send_close_notify();
        }
        self.flush(socket)
    }
}
