//! Turns a file's bytes into UTF-8, by its byte order mark or its named encoding.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use encoding_rs::{DecoderResult, UTF_8};

use crate::decompress::{Stream, read_start};
use crate::{Cause, Encoding};

pub(crate) const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";
const UTF16_BOMS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];
const UTF32_BOMS: [&[u8]; 2] = [b"\xff\xfe\0\0", b"\0\0\xfe\xff"];

/// What is needed to print an input's rows as they came.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Origin {
    pub(crate) has_bom: bool,
    /// The encoding that rows go back to. UTF-16 is printed as UTF-8, which other tools can read.
    pub(crate) encoding: Option<&'static encoding_rs::Encoding>,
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
    let origin = Origin {
        has_bom: bom.is_some(),
        encoding: encoding.filter(|encoding| encoding.output_encoding() != UTF_8),
    };
    let file: Stream = Box::new(Cursor::new(start).chain(file));
    let Some(encoding) = encoding else {
        return Ok((file, origin));
    };
    let decoded = Decoded {
        file: BufReader::with_capacity(64 << 10, file),
        decoder: encoding.new_decoder_without_bom_handling(),
        state: DecoderResult::OutputFull,
        text: Cursor::default(),
    };
    Ok((Box::new(decoded), origin))
}

impl Origin {
    /// Puts the text that was appended to `out` from `start` back in the input's encoding.
    pub(crate) fn encode(self, out: &mut Vec<u8>, start: usize) -> Result<(), Cause> {
        let Some(encoding) = self.encoding.filter(|_| !out[start..].is_ascii()) else {
            return Ok(());
        };
        let text = out.split_off(start);
        let text = String::from_utf8_lossy(&text);
        let (bytes, _, has_unwritable) = encoding.encode(&text);
        if has_unwritable {
            return Err(Cause::Unwritable(encoding.name()));
        }
        out.extend_from_slice(&bytes);
        Ok(())
    }
}

/// Text as UTF-8. `encoding_rs_io` would turn broken text into U+FFFD, and so into other keys.
struct Decoded {
    file: BufReader<Stream>,
    decoder: encoding_rs::Decoder,
    /// How the last step ended; `InputEmpty` only at the end of the file.
    state: DecoderResult,
    text: Cursor<String>,
}

impl Decoded {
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

impl Read for Decoded {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            match self.state {
                DecoderResult::OutputFull => self.decode_more()?,
                DecoderResult::InputEmpty => break,
                DecoderResult::Malformed(..) => {
                    let name = self.decoder.encoding().name();
                    let cause = format!("the {name} text is cut off or damaged");
                    return Err(io::Error::new(ErrorKind::InvalidData, cause));
                }
            }
        }
        self.text.read(out)
    }
}
