//! What a folder's checkpoint holds beside the filters' files, as `docs/log-format.md` specifies it.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;

use twox_hash::XxHash3_64;

use super::fingerprint::Fingerprint;
use crate::Name;
use crate::words::{Fields, PutWords};

const MAGIC: u64 = u64::from_le_bytes(*b"BLOOMDIR");
const VERSION: u64 = 2;

#[derive(Default)]
pub(super) struct Manifest {
    pub(super) log_id: Option<u64>,
    /// Names the folder of files that belong to this checkpoint and may not be in place yet.
    pub(super) staging_id: u64,
    /// The files of deleted filters. They may still be there for as long as the staging folder is.
    pub(super) removed: Vec<String>,
    pub(super) rows: BTreeMap<Name, Row>,
}

#[derive(Clone)]
pub(super) struct Row {
    pub(super) file: String,
    pub(super) fingerprint: Fingerprint,
    pub(super) deadline: Option<u64>,
}

impl Manifest {
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for word in [MAGIC, VERSION, self.log_id.unwrap_or(0), self.staging_id] {
            out.put(word);
        }
        out.put(self.removed.len() as u64);
        for file in &self.removed {
            out.put_bytes(file.as_bytes());
        }
        for (name, row) in &self.rows {
            out.put_bytes(name);
            out.put_bytes(row.file.as_bytes());
            out.put(row.fingerprint.hash);
            out.put(row.deadline.unwrap_or(0));
        }
        out.put(XxHash3_64::oneshot(&out));
        out
    }

    pub(super) fn decode(bytes: &[u8]) -> io::Result<Self> {
        let cause = "the list of filters is damaged, or needs a newer release of this software";
        let sealed = bytes.split_last_chunk();
        sealed
            .filter(|(body, check)| u64::from_le_bytes(**check) == XxHash3_64::oneshot(body))
            .and_then(|(body, _)| Self::read(body))
            .ok_or_else(|| io::Error::new(ErrorKind::InvalidData, cause))
    }

    pub(super) fn read(body: &[u8]) -> Option<Self> {
        let mut fields = Fields(body.as_chunks().0);
        let (MAGIC, version @ 1..=VERSION) = (fields.number()?, fields.number()?) else {
            return None;
        };
        let (log_id, staging_id) = (fields.optional()?, fields.number()?);
        let removed_count = if version > 1 { fields.number()? } else { 0 };
        let removed = (0..removed_count).map(|_| file_name(&mut fields));
        let (removed, mut rows) = (removed.collect::<Option<_>>()?, BTreeMap::new());
        while !fields.is_empty() {
            let name = fields.bytes()?.into();
            let row = Row {
                file: file_name(&mut fields)?,
                fingerprint: Fingerprint::stored(fields.number()?),
                deadline: fields.optional()?,
            };
            rows.insert(name, row);
        }
        Some(Self {
            log_id,
            staging_id,
            removed,
            rows,
        })
    }
}

/// Refuses a path, so that a manifest from elsewhere cannot have a file outside the folder removed.
fn file_name(fields: &mut Fields<'_>) -> Option<String> {
    let file = fields.text()?;
    (Path::new(file).file_name()? == file).then(|| file.into())
}
