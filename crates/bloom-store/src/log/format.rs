//! The header and the records of a log, as `docs/log-format.md` specifies them.

use twox_hash::XxHash3_64;

use super::change::{Action, Change};
use crate::LogFault;
use crate::words::{Word, digests_of};

const MAGIC: Word = *b"BLOOMWAL";
const VERSION: u64 = 2;
const HEADER_WORDS: usize = 4;
const HEAD_WORDS: usize = 3;

/// Version 1 has these in place of changes. They belong to the filter with the empty name.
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
        let length = header.len() as u64;
        (Self { id, length }, header)
    }

    /// The bytes made so far.
    pub(crate) fn length(&self) -> u64 {
        self.length
    }

    /// The head of a record whose body is these encoded changes.
    pub(crate) fn changes(&mut self, body: &[u8]) -> Vec<u8> {
        self.head(CHANGES, body)
    }

    /// A whole record, which says that the checkpoint whose log id is `next` holds all of this log.
    pub(crate) fn announcement(&mut self, next: Option<u64>) -> Vec<u8> {
        let body = Vec::from_iter(next.into_iter().flat_map(u64::to_le_bytes));
        [self.head(ANNOUNCEMENT, &body), body].concat()
    }

    fn head(&mut self, kind: u64, body: &[u8]) -> Vec<u8> {
        let (body, _) = body.as_chunks();
        let size_and_kind = ((body.len() as u64) << 8 | kind).to_le_bytes();
        let body_check = checksum(self.id, body);
        let check = checksum(
            self.id,
            &[self.length.to_le_bytes(), size_and_kind, body_check],
        );
        self.length += ((HEAD_WORDS + body.len()) * size_of::<Word>()) as u64;
        [size_and_kind, body_check, check].concat()
    }
}

/// What a log holds.
#[derive(Default)]
pub(crate) struct Log<'a> {
    pub(crate) version: u64,
    pub(crate) id: u64,
    /// Those of every intact record, in order.
    pub(crate) changes: Vec<Change<'a>>,
    /// If the last record announces a checkpoint, the id of the log that follows that.
    pub(crate) announced: Option<Option<u64>>,
    /// Where the first bad record starts that was not the last one written.
    pub(crate) damage: Option<usize>,
    /// The size of a bad last record.
    pub(crate) torn_bytes: usize,
}

impl<'a> Log<'a> {
    /// A record is written only once the one before it is synced. So a crash can tear the last, in
    /// any way at all, but a bad record with the head of another after it is damage.
    pub(crate) fn decode(bytes: &'a [u8]) -> Result<Self, LogFault> {
        let (words, _) = bytes.as_chunks();
        let Some(&[MAGIC, version, id, check]) = words.first_chunk::<HEADER_WORDS>() else {
            return Err(LogFault::NotALog);
        };
        if u64::from_le_bytes(check) != XxHash3_64::oneshot(words[..3].as_flattened()) {
            return Err(LogFault::NotALog);
        }
        let (version, id) = (u64::from_le_bytes(version), u64::from_le_bytes(id));
        if !(1..=VERSION).contains(&version) {
            return Err(LogFault::Unsupported(version));
        }

        let mut log = Self {
            version,
            id,
            ..Self::default()
        };
        let mut at = HEADER_WORDS;
        loop {
            if let Some((kind, body)) = log.record(words, at) {
                // Its checksums hold, so it is no torn write.
                if log.take(kind, body).is_none() {
                    log.damage.get_or_insert(at * size_of::<Word>());
                }
                at += HEAD_WORDS + body.len();
            } else if let Some(next) =
                (at + 1..words.len()).find(|&at| log.head(words, at).is_some())
            {
                log.damage.get_or_insert(at * size_of::<Word>());
                at = next;
            } else {
                log.torn_bytes = bytes.len() - at * size_of::<Word>();
                return Ok(log);
            }
        }
    }

    /// Takes in a record, unless it is malformed.
    fn take(&mut self, kind: u64, body: &'a [Word]) -> Option<()> {
        self.announced = None;
        match kind {
            DIGESTS if body.is_empty() => {}
            DIGESTS => self.changes.push(Change {
                name: b"",
                action: Action::Add {
                    time: 0,
                    digests: digests_of(body).into(),
                    repeats: Vec::new().into(),
                },
            }),
            CHANGES => self.changes.extend(Change::decode_all(body)?),
            ANNOUNCEMENT => self.announced = Some(body.first().copied().map(u64::from_le_bytes)),
            _ => return None,
        }
        Some(())
    }

    /// The kind and body of the record at word `at`, if it is intact.
    fn record(&self, words: &'a [Word], at: usize) -> Option<(u64, &'a [Word])> {
        let (size_and_kind, body_check) = self.head(words, at)?;
        let body = words[at + HEAD_WORDS..].get(..usize::try_from(size_and_kind >> 8).ok()?)?;
        (checksum(self.id, body) == body_check).then_some((size_and_kind & 0xff, body))
    }

    /// A head's checksum covers the log's id and its own place, so nothing else passes for one.
    fn head(&self, words: &[Word], at: usize) -> Option<(u64, Word)> {
        let &[size_and_kind, body_check, check] = words[at..].first_chunk()?;
        let offset = (at * size_of::<Word>()) as u64;
        (checksum(self.id, &[offset.to_le_bytes(), size_and_kind, body_check]) == check)
            .then_some((u64::from_le_bytes(size_and_kind), body_check))
    }
}

fn checksum(id: u64, words: &[Word]) -> Word {
    XxHash3_64::oneshot_with_seed(id, words.as_flattened()).to_le_bytes()
}
