//! The yardstick: Apache's own server, with a handler that does nothing.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use thrift::protocol::{
    TBinaryInputProtocolFactory, TBinaryOutputProtocolFactory, TFieldIdentifier, TInputProtocol,
    TListIdentifier, TMessageType, TOutputProtocol, TType,
};
use thrift::server::{TProcessor, TServer};
use thrift::transport::{TBufferedReadTransportFactory, TBufferedWriteTransportFactory};

/// Reads a lookup's keys as generated code does, and says that all are absent.
struct Nothing;

impl TProcessor for Nothing {
    fn process(
        &self,
        input: &mut dyn TInputProtocol,
        output: &mut dyn TOutputProtocol,
    ) -> thrift::Result<()> {
        let mut header = input.read_message_begin()?;
        let is_batch = input.read_field_begin()?.field_type == TType::List;
        let count = if is_batch {
            input.read_list_begin()?.size
        } else {
            1
        };
        (0..count).try_for_each(|_| input.read_bytes().map(drop))?;
        input.read_field_begin()?;

        header.message_type = TMessageType::Reply;
        output.write_message_begin(&header)?;
        let answer_type = if is_batch { TType::List } else { TType::Bool };
        output.write_field_begin(&TFieldIdentifier::new("", answer_type, 0))?;
        if is_batch {
            output.write_list_begin(&TListIdentifier::new(TType::Bool, count))?;
        }
        (0..count).try_for_each(|_| output.write_bool(false))?;
        output.write_field_stop()?;
        output.flush()
    }
}

/// Starts the server on loopback. It cannot be stopped, and ends with the program.
pub(crate) fn start() -> Result<SocketAddr> {
    // It cannot say which port it was given, so a free one is found first.
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    thread::spawn(move || {
        let mut server = TServer::new(
            TBufferedReadTransportFactory::new(),
            TBinaryInputProtocolFactory::new(),
            TBufferedWriteTransportFactory::new(),
            TBinaryOutputProtocolFactory::new(),
            Nothing,
            4,
        );
        server.listen(address).expect("the port is free");
    });
    let is_up = |_| {
        thread::sleep(Duration::from_millis(10));
        TcpStream::connect(address).is_ok()
    };
    ensure!((0..500).any(is_up), "Apache's server did not start");
    Ok(address)
}
