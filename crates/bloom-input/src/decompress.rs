//! Reads gzip, zstd, xz and bzip2, which are known by their first bytes.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use liblzma::bufread::XzDecoder;

use crate::Compression;

pub(crate) type Stream = Box<dyn Read + Send>;

pub(crate) const GZIP: &[u8] = b"\x1f\x8b\x08";
pub(crate) const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";
pub(crate) const XZ: &[u8] = b"\xfd7zXZ";
/// The mark of a block. The `BZh` that a file starts with could be a key.
pub(crate) const BZIP2_BLOCK: &[u8] = b"1AY&SY";
const BZIP2_END: &[u8] = b"\x17\x72\x45\x38\x50\x90";

/// Lets files made with `zstd --long` open.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS < 64 { 30 } else { 31 };
const BUFFER_BYTES: usize = 64 << 10;

fn signatures() -> Vec<(Vec<u8>, Compression)> {
    let mut signatures = vec![
        (GZIP.into(), Compression::Gzip),
        (ZSTD.into(), Compression::Zstd),
        (XZ.into(), Compression::Xz),
    ];
    let skippable_frame = |first| (vec![first, 0x2a, 0x4d, 0x18], Compression::Zstd);
    signatures.extend((0x50..=0x5f).map(skippable_frame));
    for level in b'1'..=b'9' {
        let bzip2 = |mark| ([&b"BZh"[..], &[level], mark].concat(), Compression::Bzip2);
        signatures.extend([BZIP2_BLOCK, BZIP2_END].map(bzip2));
    }
    signatures
}

/// The bytes of `file`, decompressed if need be.
pub(crate) fn open(mut file: Stream, name: &str) -> io::Result<Stream> {
    let signatures = signatures();
    let marks: Vec<_> = signatures.iter().map(|(mark, _)| &mark[..]).collect();
    let start = read_start(&mut file, &marks)?;
    let file: Stream = Box::new(Cursor::new(start.clone()).chain(file));
    let Some((_, format)) = signatures.iter().find(|(mark, _)| *mark == start) else {
        // A failed download leaves such a file, and only its name says that it is no empty list.
        if Compression::of_name(name.as_ref()).is_some()
            && marks.iter().any(|mark| mark.starts_with(&start))
        {
            return Err(cut_off("compressed"));
        }
        return Ok(file);
    };
    let file = BufReader::with_capacity(BUFFER_BYTES, file);
    Ok(match format {
        Compression::Gzip => Box::new(Named("gzip", Members(Some(GzDecoder::new(file))))),
        Compression::Xz => Box::new(Named("xz", XzDecoder::new_multi_decoder(file))),
        Compression::Bzip2 => Box::new(Named("bzip2", Members(Some(BzDecoder::new(file))))),
        Compression::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(file)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Box::new(Named("zstd", decoder))
        }
    })
}

/// Reads only while the bytes may yet become one of `marks`, so a short first line is not held up.
pub(crate) fn read_start(file: &mut Stream, marks: &[&[u8]]) -> io::Result<Vec<u8>> {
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

fn cut_off(format: &str) -> io::Error {
    let cause = format!("the {format} data is cut off (truncated)");
    io::Error::new(ErrorKind::UnexpectedEof, cause)
}

/// Names the format in a decompressor's errors.
struct Named<R>(&'static str, R);

impl<R: Read> Read for Named<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let Self(format, decoder) = self;
        decoder.read(out).map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() => error,
            ErrorKind::UnexpectedEof => cut_off(format),
            kind => io::Error::new(kind, format!("the {format} data is damaged: {error}")),
        })
    }
}

/// A decoder of one of the compressed streams that a file may have in a row.
trait Member: Read {
    fn new(file: BufReader<Stream>) -> Self;
    fn into_file(self) -> BufReader<Stream>;
}

impl Member for GzDecoder<BufReader<Stream>> {
    fn new(file: BufReader<Stream>) -> Self {
        Self::new(file)
    }

    fn into_file(self) -> BufReader<Stream> {
        self.into_inner()
    }
}

impl Member for BzDecoder<BufReader<Stream>> {
    fn new(file: BufReader<Stream>) -> Self {
        Self::new(file)
    }

    fn into_file(self) -> BufReader<Stream> {
        self.into_inner()
    }
}

/// All the members of a file. The libraries' own decoders refuse the zeros that `tar` and `dd` pad
/// a file with.
struct Members<M>(Option<M>);

impl<M: Member> Read for Members<M> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(out)?;
            if length > 0 || out.is_empty() {
                return Ok(length);
            }
            if let Some(mut file) = self.0.take().map(M::into_file)
                && skip_zeros(&mut file)?
            {
                self.0 = Some(M::new(file));
            }
        }
        Ok(0)
    }
}

/// Returns whether anything follows the zeros.
fn skip_zeros(file: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = file.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => file.consume(zeros),
        }
    }
}
