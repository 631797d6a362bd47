//! Commands as bytes.

use redis::{Cmd, FromRedisValue, Value};

use crate::error::{Error, Result};

pub(super) const SLOTS: usize = 16_384;

/// One command, ready to send to the owner of its slot.
pub(crate) struct Request {
    pub(super) slot: u16,
    pub(super) packed: Vec<u8>,
    /// The bytes that it makes the server read, allocate or send.
    pub(super) weight: usize,
}

impl Request {
    /// `command`, which works on `key`.
    pub(crate) fn new(key: &str, command: &Cmd) -> Self {
        Self::packed(slot_of(key), command.get_packed_command())
    }

    pub(super) fn packed(slot: u16, packed: Vec<u8>) -> Self {
        Self {
            slot,
            weight: packed.len(),
            packed,
        }
    }

    /// Notes that the command has the server handle `bytes` besides its own.
    pub(crate) fn handling(mut self, bytes: u64) -> Self {
        self.weight += bytes as usize;
        self
    }
}

/// Packs the commands that are made for every key of a batch, without the second copy and the table
/// of arguments that a [`Cmd`] makes.
pub(crate) struct Packer(Request);

impl Packer {
    /// Starts `name key`, which exactly `arguments` more must follow.
    #[inline]
    pub(crate) fn new(name: &str, key: &str, slot: u16, arguments: usize) -> Self {
        let packed = Vec::with_capacity(64 + key.len() + 12 * arguments);
        let mut packer = Self(Request::packed(slot, packed));
        packer.length(b'*', arguments + 2);
        packer.text(name).text(key);
        packer
    }

    #[inline(always)]
    pub(crate) fn text(&mut self, text: &str) -> &mut Self {
        self.length(b'$', text.len());
        self.line(text);
        self
    }

    #[inline(always)]
    pub(crate) fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    pub(crate) fn finish(self) -> Request {
        Request::packed(self.0.slot, self.0.packed)
    }

    #[inline(always)]
    fn length(&mut self, kind: u8, length: usize) {
        if length < 10 {
            let digit = b'0' + length as u8;
            self.0
                .packed
                .extend_from_slice(&[kind, digit, b'\r', b'\n']);
        } else {
            self.0.packed.push(kind);
            self.line(itoa::Buffer::new().format(length));
        }
    }

    #[inline(always)]
    fn line(&mut self, text: &str) {
        self.0.packed.extend_from_slice(text.as_bytes());
        self.0.packed.extend_from_slice(b"\r\n");
    }
}

/// The cluster slot of `key`, which only its part in braces decides if it has one.
pub(crate) fn slot_of(key: &str) -> u16 {
    let tag = key.split(['{', '}']).nth(1).unwrap_or(key);
    crc16::State::<crc16::XMODEM>::calculate(tag.as_bytes()) % SLOTS as u16
}

pub(crate) fn parse<T: FromRedisValue>(reply: Value) -> Result<T> {
    T::from_redis_value(reply).map_err(|_| Error::unexpected_reply())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packs_as_the_redis_crate_does() {
        let key = "a key of some length";
        let mut packer = Packer::new("GETRANGE", key, 0, 2);
        packer.number(7).number(-1_234_567_890_i64);
        let mut command = redis::cmd("GETRANGE");
        command.arg(key).arg(7).arg(-1_234_567_890_i64);
        assert_eq!(packer.finish().packed, command.get_packed_command());
    }

    #[test]
    fn slots_follow_the_cluster_specification() {
        assert_eq!(slot_of("123456789"), 0x31c3);
        assert_eq!(slot_of("before{123456789}after"), 0x31c3);
    }
}
