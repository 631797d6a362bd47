//! A client that sends any Thrift value, in any dialect.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use thrift::ApplicationError;
use thrift::protocol::*;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Encoding {
    Binary,
    UnversionedBinary,
    Compact,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub(crate) encoding: Encoding,
    pub(crate) is_framed: bool,
}

pub(crate) fn dialects() -> impl Iterator<Item = Dialect> {
    use Encoding::*;
    [Binary, UnversionedBinary, Compact]
        .into_iter()
        .flat_map(|encoding| {
            [false, true].map(|is_framed| Dialect {
                encoding,
                is_framed,
            })
        })
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Bool(bool),
    I32(i32),
    I64(i64),
    Double(f64),
    Bytes(Vec<u8>),
    List(TType, Vec<Value>),
    /// The start of a list whose items never come.
    ListHeader(TType, i32),
    Struct(Vec<(i16, Value)>),
}

pub(crate) fn text(text: &str) -> Value {
    Value::Bytes(text.into())
}

pub(crate) fn list(items: impl IntoIterator<Item = Value>) -> Value {
    let items = Vec::from_iter(items);
    Value::List(items[0].kind(), items)
}

/// The result of a call that returned `value`.
pub(crate) fn returned(value: Value) -> Result<Value, ApplicationError> {
    Ok(Value::Struct(vec![(0, value)]))
}

impl Value {
    fn kind(&self) -> TType {
        match self {
            Self::Bool(_) => TType::Bool,
            Self::I32(_) => TType::I32,
            Self::I64(_) => TType::I64,
            Self::Double(_) => TType::Double,
            Self::Bytes(_) => TType::String,
            Self::List(..) | Self::ListHeader(..) => TType::List,
            Self::Struct(_) => TType::Struct,
        }
    }

    fn write(&self, out: &mut dyn TOutputProtocol) -> thrift::Result<()> {
        match self {
            Self::Bool(value) => out.write_bool(*value),
            Self::I32(value) => out.write_i32(*value),
            Self::I64(value) => out.write_i64(*value),
            Self::Double(value) => out.write_double(*value),
            Self::Bytes(value) => out.write_bytes(value),
            Self::ListHeader(kind, size) => {
                out.write_list_begin(&TListIdentifier::new(*kind, *size))
            }
            Self::List(kind, items) => {
                Self::ListHeader(*kind, items.len() as i32).write(out)?;
                items.iter().try_for_each(|item| item.write(out))
            }
            Self::Struct(fields) => {
                out.write_struct_begin(&TStructIdentifier::new(""))?;
                for (id, value) in fields {
                    out.write_field_begin(&TFieldIdentifier::new("", value.kind(), *id))?;
                    value.write(out)?;
                }
                out.write_field_stop()?;
                out.write_struct_end()
            }
        }
    }

    fn read(input: &mut dyn TInputProtocol, kind: TType) -> thrift::Result<Self> {
        Ok(match kind {
            TType::Bool => Self::Bool(input.read_bool()?),
            TType::I32 => Self::I32(input.read_i32()?),
            TType::I64 => Self::I64(input.read_i64()?),
            TType::Double => Self::Double(input.read_double()?),
            TType::String => Self::Bytes(input.read_bytes()?),
            TType::List => {
                let list = input.read_list_begin()?;
                let items = (0..list.size).map(|_| Self::read(input, list.element_type));
                Self::List(list.element_type, items.collect::<Result<_, _>>()?)
            }
            TType::Struct => {
                let mut fields = Vec::new();
                input.read_struct_begin()?;
                while let TFieldIdentifier {
                    id: Some(id),
                    field_type,
                    ..
                } = input.read_field_begin()?
                    && field_type != TType::Stop
                {
                    fields.push((id, Self::read(input, field_type)?));
                }
                input.read_struct_end()?;
                Self::Struct(fields)
            }
            other => panic!("no reply holds a {other}"),
        })
    }
}

impl Dialect {
    pub(crate) fn encode(self, method: &str, kind: TMessageType, arguments: Value) -> Vec<u8> {
        let mut message = Vec::new();
        let mut out: Box<dyn TOutputProtocol> = match self.encoding {
            Encoding::Binary => Box::new(TBinaryOutputProtocol::new(&mut message, true)),
            Encoding::UnversionedBinary => {
                Box::new(TBinaryOutputProtocol::new(&mut message, false))
            }
            Encoding::Compact => Box::new(TCompactOutputProtocol::new(&mut message)),
        };
        out.write_message_begin(&TMessageIdentifier::new(method, kind, 7))
            .unwrap();
        arguments.write(&mut out).unwrap();
        drop(out);
        if self.is_framed {
            message.splice(..0, (message.len() as u32).to_be_bytes());
        }
        message
    }

    pub(crate) fn encode_call(self, method: &str, argument: Value) -> Vec<u8> {
        self.encode(
            method,
            TMessageType::Call,
            Value::Struct(vec![(1, argument)]),
        )
    }

    pub(crate) fn connect(self, address: SocketAddr) -> Wire {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(20)))
            .unwrap();
        Wire {
            stream,
            dialect: self,
        }
    }
}

pub(crate) struct Wire {
    pub(crate) stream: TcpStream,
    dialect: Dialect,
}

impl Wire {
    pub(crate) fn call(
        &mut self,
        method: &str,
        argument: Value,
    ) -> Result<Value, ApplicationError> {
        self.send(&self.dialect.encode_call(method, argument));
        self.receive()
    }

    pub(crate) fn send(&mut self, bytes: &[u8]) {
        self.stream.write_all(bytes).unwrap();
    }

    pub(crate) fn receive(&mut self) -> Result<Value, ApplicationError> {
        let mut length = [0xff; 4];
        if self.dialect.is_framed {
            self.stream.read_exact(&mut length).unwrap();
        }
        let mut frame = (&self.stream).take(u32::from_be_bytes(length).into());
        let mut input: Box<dyn TInputProtocol> = match self.dialect.encoding {
            Encoding::Compact => Box::new(TCompactInputProtocol::new(&mut frame)),
            _ => Box::new(TBinaryInputProtocol::new(&mut frame, true)),
        };
        let header = input.read_message_begin().unwrap();
        assert_eq!(header.sequence_number, 7);
        let reply = match header.message_type {
            TMessageType::Reply => Ok(Value::read(&mut input, TType::Struct).unwrap()),
            _ => Err(thrift::Error::read_application_error_from_in_protocol(&mut input).unwrap()),
        };
        drop(input);
        assert!(!self.dialect.is_framed || frame.limit() == 0);
        reply
    }
}
