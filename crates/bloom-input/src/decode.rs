//! Turns a file's bytes into UTF-8, by its byte order mark or its named encoding.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::iter;
use std::ops::Range;

use encoding_rs::{DecoderResult, UTF_8, UTF_16BE, UTF_16LE};
use memchr::{memchr3_iter, memmem};

use crate::decompress::{Stream, read_start};
use crate::{Cause, Encoding};

pub(crate) const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";
const UTF16_BOMS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];
const UTF32_BOMS: [&[u8]; 2] = [b"\xff\xfe\0\0", b"\0\0\xfe\xff"];

/// What is needed to print an input's rows as they came.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    pub(crate) has_bom: bool,
    /// The encoding of the stream that [`open`] gives. UTF-16 has become UTF-8 by then, since its
    /// line endings are not single bytes. It is printed as UTF-8 too, which other tools can read.
    encoding: Option<&'static encoding_rs::Encoding>,
}

/// The text of `file`, without its byte order mark.
pub(crate) fn open(mut file: Stream, named: Option<Encoding>) -> Result<(Stream, Origin), Cause> {
    let marks = [&[UTF8_BOM][..], &UTF16_BOMS, &UTF32_BOMS].concat();
    let mut start = read_start(&mut file, &marks)?;
    if UTF32_BOMS.contains(&&start[..]) {
        return Err(Cause::OtherFormat("UTF-32 text"));
    }
    let bom = encoding_rs::Encoding::for_bom(&start);
    let encoding = match (bom, named) {
        (Some((encoding, length)), _) => {
            start.drain(..length);
            (encoding != UTF_8).then_some(encoding)
        }
        (None, Some(Encoding::Text(encoding))) => Some(encoding),
        (None, _) => None,
    };
    let is_utf16 = |encoding: &&_| [UTF_16LE, UTF_16BE].contains(encoding);
    let origin = Origin {
        has_bom: bom.is_some(),
        encoding: encoding.filter(|encoding| !is_utf16(encoding)),
    };
    let file: Stream = Box::new(Cursor::new(start).chain(file));
    let Some(encoding) = encoding.filter(is_utf16) else {
        return Ok((file, origin));
    };
    let decoded = FromUtf16 {
        file: BufReader::with_capacity(64 << 10, file),
        decoder: encoding.new_decoder_without_bom_handling(),
        state: DecoderResult::OutputFull,
        text: Cursor::default(),
    };
    Ok((Box::new(decoded), origin))
}

impl Origin {
    /// Decodes whole lines.
    pub(crate) fn decode(self, lines: &[u8]) -> Result<Decoded, Cause> {
        let Some(encoding) = self.encoding else {
            let (text, original) = (lines.into(), None);
            return Ok(Decoded { text, original });
        };
        let (text, is_damaged) = encoding.decode_without_bom_handling(lines);
        let text = text.into_owned().into_bytes();
        let starts = [line_starts(&text), line_starts(lines)];
        if starts[0].len() != starts[1].len() {
            return Err(Cause::Undecodable(encoding.name()));
        }
        let original = Some(Box::new(Original {
            encoding,
            bytes: lines.into(),
            starts,
            is_damaged,
        }));
        Ok(Decoded { text, original })
    }
}

/// Every offset at which a row can start. No encoding uses these bytes inside another character.
fn line_starts(text: &[u8]) -> Vec<usize> {
    let ends = memchr3_iter(b'\n', b'\r', 0, text).map(|at| at + 1);
    iter::once(0).chain(ends).collect()
}

/// Whole lines as UTF-8, or as bytes if no encoding was named.
pub(crate) struct Decoded {
    pub(crate) text: Vec<u8>,
    original: Option<Box<Original>>,
}

/// The lines as they came. Encoding them again could give other bytes, since some encodings have
/// two codes for one character.
struct Original {
    encoding: &'static encoding_rs::Encoding,
    bytes: Vec<u8>,
    /// The [`line_starts`] of the decoded text, and of `bytes`.
    starts: [Vec<usize>; 2],
    is_damaged: bool,
}

impl Decoded {
    pub(crate) fn byte_count(&self) -> usize {
        self.text.len() + self.original.as_ref().map_or(0, |came| came.bytes.len())
    }

    /// The bytes from which the whole rows at `place` were decoded.
    #[inline]
    pub(crate) fn as_it_came(&self, place: Range<usize>) -> &[u8] {
        let Some(original) = &self.original else {
            return &self.text[place];
        };
        let [decoded, came] = &original.starts;
        let offset = |at| came[decoded.partition_point(|&start| start < at)];
        &original.bytes[offset(place.start)..offset(place.end)]
    }

    /// The offsets of what could not be decoded.
    pub(crate) fn flaws(&self) -> Vec<(usize, Cause)> {
        let Some(original) = self.original.as_ref().filter(|came| came.is_damaged) else {
            return Vec::new();
        };
        let flaw = |offset| (offset, Cause::Undecodable(original.encoding.name()));
        memmem::find_iter(&self.text, "\u{fffd}")
            .map(flaw)
            .collect()
    }

    /// Puts `row`, which replaces the one at `place`, in the encoding of the others. What stands
    /// before and after the change keeps the bytes that it came with.
    pub(crate) fn encode(&self, place: Range<usize>, row: Vec<u8>) -> Result<Vec<u8>, Cause> {
        let Some(encoding) = self.original.as_ref().map(|came| came.encoding) else {
            return Ok(row);
        };
        let [old, new] = [&self.text[place.clone()], &row].map(String::from_utf8_lossy);
        let (encoded, _, false) = encoding.encode(&new) else {
            return Err(Cause::Unwritable(encoding.name()));
        };
        let start = common_length(old.chars(), new.chars());
        let end = new.len() - common_length(old[start..].chars().rev(), new[start..].chars().rev());
        let [before, after] =
            [&new[..start], &new[end..]].map(|text| encoding.encode(text).0.len());
        let came = self.as_it_came(place);
        let splice = || {
            let changed = encoded.get(before..encoded.len().checked_sub(after)?)?;
            let rest = came.get(came.len().checked_sub(after)?..)?;
            Some([came.get(..before)?, changed, rest].concat())
        };
        // The parts do not fit if a character's two codes differ in length, or depend on earlier ones.
        let spliced = splice().filter(|row| encoding.decode_without_bom_handling(row).0 == new);
        Ok(spliced.unwrap_or_else(|| encoded.into()))
    }
}

/// The length in UTF-8 of the characters that both sequences start with.
fn common_length(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    let common = one.zip(other).take_while(|(one, other)| one == other);
    common.map(|(character, _)| character.len_utf8()).sum()
}

/// Text as UTF-8. `encoding_rs_io` would turn broken text into U+FFFD, and so into other keys.
struct FromUtf16 {
    file: BufReader<Stream>,
    decoder: encoding_rs::Decoder,
    /// How the last step ended; `InputEmpty` only at the end of the file.
    state: DecoderResult,
    text: Cursor<String>,
}

impl FromUtf16 {
    fn decode_more(&mut self) -> io::Result<()> {
        let bytes = self.file.fill_buf()?;
        let last = bytes.is_empty();
        let mut text = String::with_capacity(2 * bytes.len() + 16);
        let (state, used) = self
            .decoder
            .decode_to_string_without_replacement(bytes, &mut text, last);
        if last || state != DecoderResult::InputEmpty {
            self.state = state;
        }
        self.file.consume(used);
        self.text = Cursor::new(text);
        Ok(())
    }
}

impl Read for FromUtf16 {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            match self.state {
                DecoderResult::OutputFull => self.decode_more()?,
                DecoderResult::InputEmpty => break,
                DecoderResult::Malformed(..) => {
                    let cause = Cause::Undecodable(self.decoder.encoding().name());
                    return Err(io::Error::new(ErrorKind::InvalidData, cause));
                }
            }
        }
        self.text.read(out)
    }
}
