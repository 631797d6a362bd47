//! The header and the records of a log, as `docs/log-format.md` specifies them.

use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};

use bloom_core::KeyTypes;
use twox_hash::XxHash3_64;

use super::change::{Action, Change};
use crate::LogFault;
use crate::words::{Word, digests_of};

const MAGIC: Word = *b"BLOOMWAL";
const VERSION: u64 = 3;
const WORD_BYTES: u64 = size_of::<Word>() as u64;
const HEADER_BYTES: u64 = 4 * WORD_BYTES;
const HEAD_BYTES: u64 = 3 * WORD_BYTES;

// The kinds of record. Only version 1 has `DIGESTS`, which are added to the filter with the empty name.
const DIGESTS: u64 = 1;
const ANNOUNCEMENT: u64 = 2;
const CHANGES: u64 = 3;

/// Makes the successive bytes of one log.
pub(crate) struct Encoder {
    id: u64,
    length: u64,
}

impl Encoder {
    /// Starts the log `id`, and returns its header.
    pub(crate) fn start(id: u64) -> (Self, Vec<u8>) {
        let mut header = [MAGIC, VERSION.to_le_bytes(), id.to_le_bytes()].concat();
        header.extend(XxHash3_64::oneshot(&header).to_le_bytes());
        let length = HEADER_BYTES;
        (Self { id, length }, header)
    }

    /// The bytes made so far.
    pub(crate) fn length(&self) -> u64 {
        self.length
    }

    /// The record of these encoded changes.
    pub(crate) fn changes(&mut self, body: &[u8]) -> Vec<u8> {
        self.record(CHANGES, body)
    }

    /// A record which says that the checkpoint whose log id is `next` holds all of this log.
    pub(crate) fn announcement(&mut self, next: Option<u64>) -> Vec<u8> {
        let body = Vec::from_iter(next.into_iter().flat_map(u64::to_le_bytes));
        self.record(ANNOUNCEMENT, &body)
    }

    fn record(&mut self, kind: u64, body: &[u8]) -> Vec<u8> {
        let size_and_kind = ((body.len() as u64 / WORD_BYTES) << 8 | kind).to_le_bytes();
        let body_check = checksum(self.id, body);
        let check = head_check(self.id, self.length, size_and_kind, body_check);
        self.length += HEAD_BYTES + body.len() as u64;
        [&size_and_kind, &body_check, &check, body].concat()
    }
}

/// What a log says of itself, as far as it has been read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outline {
    pub(crate) version: u64,
    pub(crate) id: u64,
    /// The length of the file.
    pub(crate) length: u64,
    pub(crate) has_changes: bool,
    /// If the last record announces a checkpoint, the id of the log that follows the checkpoint.
    pub(crate) announced: Option<Option<u64>>,
    /// The offset of the first bad record that was not the last one written.
    pub(crate) damage: Option<u64>,
    /// Whether the last record is bad.
    pub(crate) is_torn: bool,
}

/// Reads a log, holding one record at a time.
pub(crate) struct Decoder<R> {
    source: BufReader<R>,
    /// Where the next record should start.
    offset: u64,
    body: Vec<Word>,
    pub(crate) outline: Outline,
}

impl<R: Read + Seek> Decoder<R> {
    /// Reads the header.
    pub(crate) fn new(mut source: BufReader<R>) -> Result<Self, LogFault> {
        let length = source.seek(SeekFrom::End(0))?;
        source.rewind()?;
        let mut header = [Word::default(); 4];
        match source.read_exact(header.as_flattened_mut()) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                return Err(LogFault::NotALog);
            }
            read => read?,
        }
        let [_, version, id, check] = header.map(u64::from_le_bytes);
        if header[0] != MAGIC || check != XxHash3_64::oneshot(header[..3].as_flattened()) {
            return Err(LogFault::NotALog);
        }
        if !(1..=VERSION).contains(&version) {
            return Err(LogFault::Unsupported(version));
        }
        Ok(Self {
            source,
            offset: HEADER_BYTES,
            body: Vec::new(),
            outline: Outline {
                version,
                id,
                length,
                ..Outline::default()
            },
        })
    }

    /// The changes of the next intact record, which may be none, or `None` at the end of the log.
    pub(crate) fn next_record(&mut self) -> io::Result<Option<Vec<Change<'_>>>> {
        let Some((offset, kind)) = self.read_intact_record()? else {
            return Ok(None);
        };
        let (body, outline) = (&self.body[..], &mut self.outline);
        outline.announced =
            (kind == ANNOUNCEMENT).then(|| body.first().copied().map(u64::from_le_bytes));
        let changes = match kind {
            CHANGES => Change::decode_all(body),
            DIGESTS if !body.is_empty() => Some(vec![Change {
                name: b"",
                action: Action::Add {
                    time: 0,
                    types: KeyTypes::UNKNOWN,
                    digests: digests_of(body).into(),
                    repeats: Vec::new().into(),
                },
            }]),
            DIGESTS | ANNOUNCEMENT => Some(Vec::new()),
            _ => None,
        };
        let changes = changes.unwrap_or_else(|| {
            // The record is malformed, but its checksums hold, so it is not a torn write.
            outline.damage.get_or_insert(offset);
            Vec::new()
        });
        outline.has_changes |= !changes.is_empty();
        Ok(Some(changes))
    }

    /// Reads the next intact record into `body`, and returns its offset and kind.
    ///
    /// A record is written only once the one before it is synced. So a crash can tear the last record
    /// in any way at all, but bad bytes that the head of another record follows are damage.
    fn read_intact_record(&mut self) -> io::Result<Option<(u64, u64)>> {
        let (id, expected, mut is_padding) = (self.outline.id, self.offset, true);
        while self.offset + HEAD_BYTES <= self.outline.length {
            let (offset, mut head) = (self.offset, [Word::default(); 3]);
            self.source.read_exact(head.as_flattened_mut())?;
            let [size_and_kind, body_check, check] = head;
            let is_blank = head == [Word::default(); 3];
            let mut read_bytes = HEAD_BYTES;
            if !is_blank && check == head_check(id, offset, size_and_kind, body_check) {
                if offset != expected {
                    self.outline.damage.get_or_insert(expected);
                }
                let size_and_kind = u64::from_le_bytes(size_and_kind);
                let body_bytes = (size_and_kind >> 8) * WORD_BYTES;
                if body_bytes <= self.outline.length - offset - HEAD_BYTES {
                    self.body = vec![Word::default(); (body_bytes / WORD_BYTES) as usize];
                    self.source.read_exact(self.body.as_flattened_mut())?;
                    read_bytes += body_bytes;
                    if checksum(id, self.body.as_flattened()) == body_check {
                        self.offset += read_bytes;
                        return Ok(Some((offset, size_and_kind & 0xff)));
                    }
                }
            }
            is_padding &= is_blank;
            self.source
                .seek_relative(WORD_BYTES as i64 - read_bytes as i64)?;
            self.offset += WORD_BYTES;
        }
        let mut rest = Vec::new();
        (&mut self.source).take(HEAD_BYTES).read_to_end(&mut rest)?;
        self.outline.is_torn |= !is_padding || rest.iter().any(|&byte| byte != 0);
        Ok(None)
    }
}

/// A head's checksum covers the log's id and the head's offset, so stale blocks never pass for one.
fn head_check(id: u64, offset: u64, size_and_kind: Word, body_check: Word) -> Word {
    let words = [offset.to_le_bytes(), size_and_kind, body_check];
    checksum(id, words.as_flattened())
}

fn checksum(id: u64, bytes: &[u8]) -> Word {
    XxHash3_64::oneshot_with_seed(id, bytes).to_le_bytes()
}
