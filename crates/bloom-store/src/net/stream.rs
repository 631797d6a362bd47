//! One client's connection, for a protocol that has a thread for each.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::time::Instant;

use super::listener::{FAREWELL, STALL};
use super::tls::Transport;

/// A connection, which is read and written through `&Stream`. Both time out after [`STALL`].
pub struct Stream {
    socket: Arc<TcpStream>,
    transport: RefCell<Transport>,
}

impl Stream {
    pub(super) fn new(socket: Arc<TcpStream>, transport: Transport) -> io::Result<Self> {
        socket.set_read_timeout(Some(STALL))?;
        socket.set_write_timeout(Some(STALL))?;
        Ok(Self {
            socket,
            transport: transport.into(),
        })
    }

    /// Gives a client that is about to be refused only a short time to make its call.
    pub(super) fn hurry(&self) -> io::Result<()> {
        self.socket.set_read_timeout(Some(FAREWELL))
    }

    /// Ends the output, then discards input for up to [`FAREWELL`].
    ///
    /// # Errors
    ///
    /// If the connection breaks first.
    pub fn hang_up(&self) -> io::Result<()> {
        self.transport.borrow_mut().finish(&*self.socket)?;
        self.socket.shutdown(Shutdown::Write)?;
        self.hurry()?;
        let (started, mut discarded) = (Instant::now(), vec![0; 32 << 10]);
        while (&*self.socket).read(&mut discarded)? > 0 && started.elapsed() < FAREWELL {}
        Ok(())
    }
}

impl Read for &Stream {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.transport.borrow_mut().read(&*self.socket, out)
    }
}

impl Write for &Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.transport.borrow_mut().write(&*self.socket, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.transport.borrow_mut().flush(&*self.socket)
    }
}
