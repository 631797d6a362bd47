//! A client for Rust programs.

use std::io::{self, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use thrift::protocol::{
    TBinaryInputProtocol, TBinaryOutputProtocol, TInputProtocol, TMessageIdentifier, TMessageType,
    TOutputProtocol, TType, verify_expected_sequence_number,
};

use crate::Refusal;
use crate::connection::cause_of;
use crate::inbox::Inbox;
use crate::limits::MESSAGE_BYTES;
use crate::reply::{FULL, SUCCESS, UNAVAILABLE, write_list, write_only_field};

/// Long enough for an add that waits for a very slow disk.
const TIMEOUT: Duration = Duration::from_secs(300);

type Input<'a> = TBinaryInputProtocol<&'a Inbox<TcpStream>>;
type Output<'a> = TBinaryOutputProtocol<&'a mut Vec<u8>>;

/// One connection to a server, for string and binary keys.
pub struct Client {
    stream: TcpStream,
    inbox: Inbox<TcpStream>,
    outbox: Vec<u8>,
    sequence_number: i32,
}

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClientError {
    /// The filter refused. The connection is still usable.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The connection broke or the call was past a limit. Connect again to go on.
    #[error("{0}")]
    Broken(String),
}

impl From<thrift::Error> for ClientError {
    fn from(error: thrift::Error) -> Self {
        Self::Broken(cause_of(error))
    }
}

impl Client {
    /// Connects to the server at `address`.
    ///
    /// # Errors
    ///
    /// If it cannot be reached.
    pub fn connect(address: impl ToSocketAddrs) -> io::Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(TIMEOUT))?;
        stream.set_write_timeout(Some(TIMEOUT))?;
        Ok(Self {
            inbox: Inbox::new(stream.try_clone()?),
            stream,
            outbox: Vec::new(),
            sequence_number: 0,
        })
    }

    /// Adds `key` durably. Returns `true` if it was certainly not there.
    ///
    /// # Errors
    ///
    /// If the filter refuses, or the connection breaks.
    pub fn add(&mut self, key: impl AsRef<[u8]>) -> Result<bool, ClientError> {
        self.call_with_key("addBinary", key.as_ref())
    }

    /// Returns `false` if `key` is certainly absent, `true` if it is probably present.
    ///
    /// # Errors
    ///
    /// If the filter refuses, or the connection breaks.
    pub fn contains(&mut self, key: impl AsRef<[u8]>) -> Result<bool, ClientError> {
        self.call_with_key("containsBinary", key.as_ref())
    }

    /// [`add`](Self::add) for each key, in one call.
    ///
    /// # Errors
    ///
    /// If the filter refuses, or the connection breaks.
    pub fn add_many(&mut self, keys: &[impl AsRef<[u8]>]) -> Result<Vec<bool>, ClientError> {
        self.call_with_keys("addBinaries", keys)
    }

    /// [`contains`](Self::contains) for each key, in one call.
    ///
    /// # Errors
    ///
    /// If the filter refuses, or the connection breaks.
    pub fn contains_many(&mut self, keys: &[impl AsRef<[u8]>]) -> Result<Vec<bool>, ClientError> {
        self.call_with_keys("containsBinaries", keys)
    }

    fn call_with_key(&mut self, method: &str, key: &[u8]) -> Result<bool, ClientError> {
        self.send(method, TType::String, |out| out.write_bytes(key))?;
        self.receive(|input| input.read_bool())
    }

    fn call_with_keys(
        &mut self,
        method: &str,
        keys: &[impl AsRef<[u8]>],
    ) -> Result<Vec<bool>, ClientError> {
        self.send(method, TType::List, |out| {
            write_list(out, TType::String, keys, |out, key| {
                out.write_bytes(key.as_ref())
            })
        })?;
        self.receive(|input| {
            if input.read_list_begin()?.size as usize != keys.len() {
                return Err("the reply does not have one answer for each key".into());
            }
            // In the binary protocol each answer is one byte.
            let answers = |bytes: &[u8]| bytes.iter().map(|&byte| byte != 0).collect();
            Ok(input.transport.lend(keys.len(), answers)?)
        })
    }

    fn send(
        &mut self,
        method: &str,
        argument_type: TType,
        write_argument: impl FnOnce(&mut Output<'_>) -> thrift::Result<()>,
    ) -> thrift::Result<()> {
        self.sequence_number = self.sequence_number.wrapping_add(1);
        let header = TMessageIdentifier::new(method, TMessageType::Call, self.sequence_number);
        self.outbox.clear();
        let mut out = TBinaryOutputProtocol::new(&mut self.outbox, true);
        out.write_message_begin(&header)?;
        write_only_field(&mut out, 1, argument_type, write_argument)?;
        Ok(self.stream.write_all(&self.outbox)?)
    }

    fn receive<T>(
        &mut self,
        read_success: impl FnOnce(&mut Input<'_>) -> thrift::Result<T>,
    ) -> Result<T, ClientError> {
        self.inbox.allow(MESSAGE_BYTES, "the reply is too long");
        let input = &mut TBinaryInputProtocol::new(&self.inbox, true);
        let header = input.read_message_begin()?;
        if header.message_type == TMessageType::Exception {
            let error = thrift::Error::read_application_error_from_in_protocol(input)?;
            return Err(ClientError::Broken(error.message));
        }
        verify_expected_sequence_number(self.sequence_number, header.sequence_number)?;
        read_only_field(input, |input, id| match id {
            SUCCESS => Ok(Ok(read_success(input)?)),
            FULL => Ok(Err(Refusal::Full(read_reason(input)?).into())),
            UNAVAILABLE => Ok(Err(Refusal::Unavailable(read_reason(input)?).into())),
            _ => Err("the reply holds an unknown exception".into()),
        })?
    }
}

fn read_reason(input: &mut Input<'_>) -> thrift::Result<String> {
    read_only_field(input, |input, _| input.read_string())
}

/// Has `read_value` read a struct's first field, given its id, and skips any others.
fn read_only_field<T>(
    input: &mut Input<'_>,
    read_value: impl FnOnce(&mut Input<'_>, i16) -> thrift::Result<T>,
) -> thrift::Result<T> {
    let field = input.read_field_begin()?;
    if field.field_type == TType::Stop {
        return Err("the reply is empty".into());
    }
    let value = read_value(input, field.id.unwrap_or_default())?;
    // In the binary protocol the rest of a struct reads as a whole one.
    input.skip(TType::Struct)?;
    Ok(value)
}
