//! Turns a file's bytes into text: decompresses, then follows the byte order mark.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use encoding_rs::{DecoderResult, Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use crate::binary::{GZIP, ZSTD};

pub(crate) type Stream = Box<dyn Read + Send>;

pub(crate) const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";
/// The frame that `pzstd` starts with.
const ZSTD_SKIPPABLE: &[u8] = b"\x50\x2a\x4d\x18";
/// Lets files made with `zstd --long` open.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS < 64 { 30 } else { 31 };

pub(crate) fn text(file: Stream, is_named_packed: bool) -> io::Result<Stream> {
    transcode(decompress(file, is_named_packed)?)
}

fn decompress(mut file: Stream, is_named_packed: bool) -> io::Result<Stream> {
    let start = read_start(&mut file, &[GZIP, ZSTD, ZSTD_SKIPPABLE])?;
    let file = Cursor::new(start.clone()).chain(file);
    Ok(match &start[..] {
        GZIP => Box::new(Unpacked("gzip", MultiGzDecoder::new(file))),
        ZSTD | ZSTD_SKIPPABLE => {
            let mut decoder = zstd::Decoder::new(file)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Box::new(Unpacked("zstd", decoder))
        }
        // A failed download leaves such a file, and only its name says that it is no empty list.
        _ if is_named_packed && (GZIP.starts_with(&start) || ZSTD.starts_with(&start)) => {
            let cause = "the compressed data is cut off (truncated)";
            return Err(io::Error::new(ErrorKind::UnexpectedEof, cause));
        }
        _ => Box::new(file),
    })
}

fn transcode(mut file: Stream) -> io::Result<Stream> {
    let start = read_start(&mut file, &[UTF8_BOM, b"\xff\xfe", b"\xfe\xff"])?;
    Ok(match Encoding::for_bom(&start) {
        None => Box::new(Cursor::new(start).chain(file)),
        Some((encoding, _)) if encoding == UTF_8 => file,
        Some((encoding, _)) => Box::new(Utf16 {
            file: BufReader::with_capacity(64 << 10, file),
            decoder: encoding.new_decoder_without_bom_handling(),
            state: DecoderResult::OutputFull,
            text: Cursor::default(),
        }),
    })
}

/// Reads only while the bytes may yet become one of `marks`, so a short first line is not held up.
fn read_start(file: &mut Stream, marks: &[&[u8]]) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    while marks
        .iter()
        .any(|mark| mark.len() > start.len() && mark.starts_with(&start))
    {
        if file.by_ref().take(1).read_to_end(&mut start)? == 0 {
            break;
        }
    }
    Ok(start)
}

/// Names the format in a decompressor's errors.
struct Unpacked<R>(&'static str, R);

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Self(format, decoder) = self;
        decoder.read(out).map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() => error,
            kind @ ErrorKind::UnexpectedEof => {
                io::Error::new(kind, format!("the {format} data is cut off (truncated)"))
            }
            kind => io::Error::new(kind, format!("the {format} data is damaged: {error}")),
        })
    }
}

/// UTF-16 as UTF-8. `encoding_rs_io` would turn broken text into U+FFFD, and so into other keys.
struct Utf16 {
    file: BufReader<Stream>,
    decoder: encoding_rs::Decoder,
    /// How the last step ended; `InputEmpty` only at the end of the file.
    state: DecoderResult,
    text: Cursor<String>,
}

impl Utf16 {
    fn decode_more(&mut self) -> io::Result<()> {
        let bytes = self.file.fill_buf()?;
        let last = bytes.is_empty();
        let mut text = String::with_capacity(2 * bytes.len() + 8);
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

impl Read for Utf16 {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() {
            match self.state {
                DecoderResult::OutputFull => self.decode_more()?,
                DecoderResult::InputEmpty => break,
                DecoderResult::Malformed(..) => {
                    let cause = "the UTF-16 text is cut off or damaged";
                    return Err(io::Error::new(ErrorKind::InvalidData, cause));
                }
            }
        }
        self.text.read(out)
    }
}
