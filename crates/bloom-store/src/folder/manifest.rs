//! What a folder's checkpoint holds beside the filters' files, as `docs/log-format.md` specifies it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;

use bloom_core::file::if_found;
use twox_hash::XxHash3_64;

use crate::Name;
use crate::words::{Fields, PutWords};

const MAGIC: u64 = u64::from_le_bytes(*b"BLOOMDIR");
const VERSION: u64 = 1;

/// A filter's file has its header in this many first bytes, and its last checksum in as many last.
const END_BYTES: u64 = 4096;

#[derive(Default)]
pub(super) struct Manifest {
    pub(super) log_id: Option<u64>,
    /// Names the folder of files that belong to this checkpoint and may not be in place yet.
    pub(super) staging_id: u64,
    pub(super) rows: BTreeMap<Name, Row>,
}

#[derive(Clone)]
pub(super) struct Row {
    pub(super) file: String,
    pub(super) fingerprint: u64,
    pub(super) deadline: Option<u64>,
}

impl Manifest {
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for word in [MAGIC, VERSION, self.log_id.unwrap_or(0), self.staging_id] {
            out.put(word);
        }
        for (name, row) in &self.rows {
            out.put_bytes(name);
            out.put_bytes(row.file.as_bytes());
            out.put(row.fingerprint);
            out.put(row.deadline.unwrap_or(0));
        }
        out.put(XxHash3_64::oneshot(&out));
        out
    }

    pub(super) fn decode(bytes: &[u8]) -> io::Result<Self> {
        let cause = "the list of filters is damaged, or needs a newer release of this software";
        Self::read(bytes).ok_or_else(|| io::Error::new(ErrorKind::InvalidData, cause))
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        let (body, check) = bytes.split_last_chunk()?;
        let mut fields = Fields(body.as_chunks().0);
        let start = (
            fields.number()?,
            fields.number()?,
            u64::from_le_bytes(*check),
        );
        if start != (MAGIC, VERSION, XxHash3_64::oneshot(body)) {
            return None;
        }
        let (log_id, staging_id, mut rows) =
            (fields.optional()?, fields.number()?, BTreeMap::new());
        while !fields.is_empty() {
            let name = fields.bytes()?.into();
            let row = Row {
                file: fields.text()?.into(),
                fingerprint: fields.number()?,
                deadline: fields.optional()?,
            };
            rows.insert(name, row);
        }
        Some(Self {
            log_id,
            staging_id,
            rows,
        })
    }
}

/// What tells the file at `path` from one with other contents, if there is a file. A copy has the same.
pub(super) fn fingerprint(path: &Path) -> io::Result<Option<u64>> {
    let Some(mut file) = if_found(File::open(path))? else {
        return Ok(None);
    };
    let length = file.metadata()?.len();
    let end_bytes = length.min(END_BYTES);
    let mut ends = vec![0; 2 * end_bytes as usize];
    let (first, last) = ends.split_at_mut(end_bytes as usize);
    file.read_exact(first)?;
    file.seek(SeekFrom::Start(length - end_bytes))?;
    file.read_exact(last)?;
    Ok(Some(XxHash3_64::oneshot_with_seed(length, &ends)))
}
