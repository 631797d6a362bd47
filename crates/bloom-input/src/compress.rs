//! Writes gzip, zstd, xz and bzip2 in parts, which any threads can compress at the same time.

use std::io::{self, Write};
use std::path::Path;

use bzip2::write::BzEncoder;
use flate2::{Compress, Crc, FlushCompress};

/// No name, no time and an unknown system, so that the same rows always give the same file.
const GZIP_HEADER: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0\0\xff";
/// An empty block of deflate data that is marked as the last.
const LAST_DEFLATE_BLOCK: &[u8] = b"\x03\0";
/// The highest level whose dictionary is no larger than a part.
const XZ_LEVEL: u32 = 4;

/// A format of compressed files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// `.gz`
    Gzip,
    /// `.zst` or `.zstd`
    Zstd,
    /// `.xz`
    Xz,
    /// `.bz2`
    Bzip2,
}

/// One part of a file, for a [`Joiner`] to write.
#[derive(Debug)]
pub struct Compressed {
    bytes: Vec<u8>,
    /// Of the text, for gzip.
    checksum: Crc,
}

impl Compression {
    /// The format that a file's extension names.
    pub fn of_name(name: &Path) -> Option<Self> {
        match name.extension()?.to_ascii_lowercase().to_str()? {
            "gz" => Some(Self::Gzip),
            "zst" | "zstd" => Some(Self::Zstd),
            "xz" => Some(Self::Xz),
            "bz2" => Some(Self::Bzip2),
            _ => None,
        }
    }

    /// How much text a part should have. Each starts afresh, so smaller ones compress worse.
    pub fn part_bytes(self) -> usize {
        match self {
            Self::Gzip => 512 << 10,
            Self::Bzip2 => 890_000,
            Self::Zstd => 2 << 20,
            Self::Xz => 4 << 20,
        }
    }

    /// Compresses one part of a file.
    ///
    /// # Errors
    ///
    /// If the compressor is refused its memory.
    pub fn compress(self, text: &[u8]) -> io::Result<Compressed> {
        let mut checksum = Crc::new();
        let bytes = match self {
            // The parts make up one member, since some programs silently stop after the first.
            Self::Gzip => {
                checksum.update(text);
                // This is more than deflate can need, so one call does all the work.
                let mut bytes = Vec::with_capacity(text.len() + text.len() / 4 + 1024);
                let mut encoder = Compress::new(flate2::Compression::default(), false);
                encoder.compress_vec(text, &mut bytes, FlushCompress::Sync)?;
                assert!(bytes.len() < bytes.capacity(), "deflate had room to finish");
                bytes
            }
            Self::Zstd => {
                let mut encoder = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                encoder.compress(text)?
            }
            Self::Xz => liblzma::encode_all(text, XZ_LEVEL)?,
            Self::Bzip2 => {
                let mut encoder = BzEncoder::new(Vec::new(), bzip2::Compression::best());
                encoder.write_all(text)?;
                encoder.finish()?
            }
        };
        Ok(Compressed { bytes, checksum })
    }
}

/// Makes one file of its parts, of which there must be at least one.
#[derive(Debug)]
pub struct Joiner {
    compression: Compression,
    /// Of the parts so far, once there is one.
    checksum: Option<Crc>,
}

impl Joiner {
    /// For a file in this format.
    pub fn new(compression: Compression) -> Self {
        Self {
            compression,
            checksum: None,
        }
    }

    /// Writes the next part.
    ///
    /// # Errors
    ///
    /// Those of `file`.
    pub fn write(&mut self, part: &Compressed, mut file: impl Write) -> io::Result<()> {
        if self.compression == Compression::Gzip && self.checksum.is_none() {
            file.write_all(GZIP_HEADER)?;
        }
        (self.checksum.get_or_insert_default()).combine(&part.checksum);
        file.write_all(&part.bytes)
    }

    /// Writes what follows the last part.
    ///
    /// # Errors
    ///
    /// Those of `file`.
    pub fn finish(self, mut file: impl Write) -> io::Result<()> {
        let (Compression::Gzip, Some(checksum)) = (self.compression, self.checksum) else {
            return Ok(());
        };
        let [sum, length] = [checksum.sum(), checksum.amount()].map(u32::to_le_bytes);
        file.write_all(&[LAST_DEFLATE_BLOCK, &sum, &length].concat())
    }
}
