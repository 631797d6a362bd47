//! The bytes of a log, as `docs/service.md` specifies them.

use bloom_core::Digest;
use twox_hash::XxHash3_64;

use super::LogFault;

/// Everything in a log is a little-endian 64-bit word.
type Word = [u8; 8];

const MAGIC: Word = *b"BLOOMWAL";
const VERSION: u64 = 1;
const HEADER_WORDS: usize = 4;
const HEAD_WORDS: usize = 3;

const DIGESTS: u64 = 1;
const FOLD: u64 = 2;

/// Makes the successive bytes of one log.
pub(super) struct Encoder {
    id: u64,
    length: u64,
}

impl Encoder {
    /// Starts the log `id`, and returns its header.
    pub(super) fn start(id: u64) -> (Self, Vec<u8>) {
        let mut header = [MAGIC, VERSION.to_le_bytes(), id.to_le_bytes()].concat();
        header.extend(XxHash3_64::oneshot(&header).to_le_bytes());
        let length = header.len() as u64;
        (Self { id, length }, header)
    }

    /// The bytes made so far.
    pub(super) fn length(&self) -> u64 {
        self.length
    }

    pub(super) fn digests(&mut self, digests: &[Digest]) -> Vec<u8> {
        self.record(DIGESTS, digests.iter().map(|digest| digest.to_bits()))
    }

    /// Says that the next file saved, whose log id is `next`, holds all of this log's keys.
    pub(super) fn fold(&mut self, next: Option<u64>) -> Vec<u8> {
        self.record(FOLD, next.into_iter())
    }

    fn record(&mut self, kind: u64, body: impl Iterator<Item = u64>) -> Vec<u8> {
        let mut words = vec![Word::default(); HEAD_WORDS];
        words.extend(body.map(u64::to_le_bytes));
        let (head, body) = words.split_at_mut(HEAD_WORDS);
        head[0] = ((body.len() as u64) << 8 | kind).to_le_bytes();
        head[1] = checksum(self.id, body);
        head[2] = checksum(self.id, &[self.length.to_le_bytes(), head[0], head[1]]);
        self.length += size_of_val(&*words) as u64;
        words.into_flattened()
    }
}

/// What a log holds.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Log {
    pub(super) id: u64,
    /// Those of every intact record, in order.
    pub(super) digests: Vec<Digest>,
    /// If the last record announces a fold, the log id of the file that it saves.
    pub(super) folded_into: Option<Option<u64>>,
    /// Where the first bad record starts that was not the last one written.
    pub(super) damage: Option<usize>,
    /// The size of a bad last record.
    pub(super) torn_bytes: usize,
}

impl Log {
    /// A record is written only once the one before it is synced. So a crash can tear the last, in
    /// any way at all, but a bad record with the head of another after it is damage.
    pub(super) fn decode(bytes: &[u8]) -> Result<Self, LogFault> {
        let (words, _) = bytes.as_chunks();
        let Some(&[MAGIC, version, id, check]) = words.first_chunk::<HEADER_WORDS>() else {
            return Err(LogFault::NotALog);
        };
        if u64::from_le_bytes(check) != XxHash3_64::oneshot(words[..3].as_flattened()) {
            return Err(LogFault::NotALog);
        }
        let (version, id) = (u64::from_le_bytes(version), u64::from_le_bytes(id));
        if version != VERSION {
            return Err(LogFault::Unsupported(version));
        }

        let mut log = Self {
            id,
            ..Self::default()
        };
        let mut at = HEADER_WORDS;
        loop {
            if let Some(length) = log.read_record(words, at) {
                at += length;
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

    /// Takes in the record at word `at` if it is intact, and returns its length in words.
    fn read_record(&mut self, words: &[Word], at: usize) -> Option<usize> {
        let (size_and_kind, body_check) = self.head(words, at)?;
        let body = words[at + HEAD_WORDS..].get(..usize::try_from(size_and_kind >> 8).ok()?)?;
        if checksum(self.id, body) != body_check {
            return None;
        }
        let mut values = body.iter().copied().map(u64::from_le_bytes);
        self.folded_into = match size_and_kind & 0xff {
            DIGESTS => {
                self.digests.extend(values.map(Digest::from_bits));
                None
            }
            FOLD => Some(values.next()),
            _ => return None,
        };
        Some(HEAD_WORDS + body.len())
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
