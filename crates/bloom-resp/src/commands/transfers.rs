//! `BF.SCANDUMP`, `BF.LOADCHUNK` and `BF.BACKUP`, whose chunks are the pieces of ordinary filter files.
//!
//! A filter is copied to a scratch file before its first chunk, so a slow client holds up no add. A load
//! gathers in one, and becomes a filter only when it is whole.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use bloom_core::file::Reader;
use bloom_store::{Denial, FolderStore, LiveFilter, Name, Placement};

use super::words::{Words, is, new_name, number};
use crate::client::Client;
use crate::limits::CHUNK_BYTES;
use crate::reply::{Result, SYNTAX};
use crate::transfers::{Backup, Load, Remainder, Transfer};

/// A cursor is a transfer's id above the number of chunks so far. It stays exact as a JavaScript number.
const CHUNK_BITS: u32 = 22;
const CURSOR_BITS: u32 = 53;

const OUT_OF_ORDER: &str =
    "ERR this chunk is out of order, or its transfer was interrupted; start again";

/// The transfer's id and the number of chunks.
fn cursor(word: &[u8]) -> Result<(u64, u64)> {
    let cursor: u64 = number(word).ok_or("ERR Second argument must be numeric")?;
    Ok((cursor >> CHUNK_BITS, cursor % (1 << CHUNK_BITS)))
}

fn copy_to_scratch(store: &FolderStore, filter: &Arc<LiveFilter>) -> Result<File> {
    let mut file = store.scratch_file()?;
    let mut writer = BufWriter::new(&file);
    filter.write_to(&mut writer)?;
    writer.into_inner().map_err(|error| error.into_error())?;
    file.rewind()?;
    Ok(file)
}

fn next_chunk(file: &File) -> Result<Vec<u8>> {
    let mut chunk = Vec::new();
    file.take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    Ok(chunk)
}

pub(super) fn scandump(client: &mut Client<'_>, words: Words<'_>) -> Result {
    let (store, dumps) = (client.service.store()?, &client.service.dumps);
    let (id, chunks) = cursor(words[1])?;
    let mut dump = if (id, chunks) == (0, 0) {
        let named = store.catalog().get(words[0]).ok_or(Denial::NotFound)?;
        Transfer {
            name: words[0].into(),
            id: dumps.new_id() % (1 << (CURSOR_BITS - CHUNK_BITS)),
            _seat: dumps.seat()?,
            state: copy_to_scratch(store, &named.filter)?,
        }
    } else {
        dumps.take(words[0], id).ok_or(OUT_OF_ORDER)?
    };

    dump.state.seek(SeekFrom::Start(chunks * CHUNK_BYTES))?;
    let chunk = next_chunk(&dump.state)?;
    client.replies.array(2);
    if chunk.is_empty() {
        client.replies.integer(0);
    } else {
        client.replies.integer(dump.id << CHUNK_BITS | (chunks + 1));
        dumps.keep(dump);
    }
    client.replies.bulk(chunk);
    Ok(())
}

pub(super) fn loadchunk(client: &mut Client<'_>, words: Words<'_>) -> Result {
    let (store, loads) = (client.service.store()?, &client.service.loads);
    let (name, (id, chunks), chunk) = (new_name(words[0])?, cursor(words[1])?, words[2]);
    let replace = match words[3..] {
        [] => false,
        [option] if is(option, "replace") => true,
        _ => return Err(SYNTAX.into()),
    };
    let mut transfer = match loads.take(&name, id) {
        _ if chunks == 1 && !replace && store.catalog().get(&name).is_some() => {
            return Err(Denial::Exists.into());
        }
        _ if chunks == 1 => {
            let file_bytes = length_if_it_fits(store, chunk)?;
            Transfer {
                name,
                id,
                _seat: loads.seat()?,
                state: Load {
                    upload: store.upload()?,
                    received_bytes: 0,
                    file_bytes,
                },
            }
        }
        earlier => earlier.ok_or(OUT_OF_ORDER)?,
    };

    let load = &mut transfer.state;
    if load.received_bytes + CHUNK_BYTES != chunks * CHUNK_BYTES {
        return Err(OUT_OF_ORDER.into());
    }
    load.upload.write_all(chunk)?;
    load.received_bytes += chunk.len() as u64;
    if load.received_bytes >= load.file_bytes {
        let deadline = None;
        store.publish(
            transfer.name,
            transfer.state.upload,
            Placement { replace, deadline },
        )?;
    } else if chunk.len() as u64 == CHUNK_BYTES {
        loads.keep(transfer);
    } else {
        return Err("ERR received bad data: the chunk is not of the size that was dumped".into());
    }
    client.replies.ok();
    Ok(())
}

/// The length of the file that starts with `chunk`. One that cannot fit is refused before it is sent.
fn length_if_it_fits(store: &FolderStore, chunk: &[u8]) -> Result<u64> {
    let reader = Reader::new(chunk).map_err(|error| format!("ERR received bad data: {error}"))?;
    let (wanted, memory) = (reader.header().file_bytes(), store.catalog().memory());
    let limit = memory.limit();
    match wanted <= limit.saturating_sub(memory.used()) {
        true => Ok(wanted),
        false => Err(Denial::Memory { wanted, limit }.into()),
    }
}

pub(super) fn backup(client: &mut Client<'_>, words: Words<'_>) -> Result {
    let (store, replies) = (client.service.store()?, &mut client.replies);
    client.backup = match (words[0], std::mem::take(&mut client.backup)) {
        (verb, _) if is(verb, "start") => {
            let (_seat, listing) = (client.service.dumps.seat()?, store.listing()?);
            replies.integer(listing.len());
            Backup::Running(Box::new(Remainder {
                current: None,
                waiting: listing.into_iter(),
                _seat,
            }))
        }
        (verb, _) if !is(verb, "next") => return Err(SYNTAX.into()),
        (_, Backup::None) => return Err("ERR this connection has no backup under way".into()),
        (_, Backup::Whole) => {
            replies.null();
            Backup::Whole
        }
        (_, Backup::Running(mut remainder)) => match next_piece(&mut remainder, store)? {
            Some((name, deadline, chunk)) => {
                replies.array(3);
                replies.bulk(name);
                replies.integer_or_null(deadline);
                replies.bulk(chunk);
                Backup::Running(remainder)
            }
            None => {
                replies.null();
                Backup::Whole
            }
        },
    };
    Ok(())
}

/// A filter's name and deadline, and a chunk of its file.
type Piece = (Name, Option<u64>, Vec<u8>);

fn next_piece(remainder: &mut Remainder, store: &FolderStore) -> Result<Option<Piece>> {
    loop {
        if let Some((name, deadline, file)) = remainder.current.take() {
            let chunk = next_chunk(&file)?;
            if !chunk.is_empty() {
                remainder.current = Some((name.clone(), deadline, file));
                return Ok(Some((name, deadline, chunk)));
            }
        }
        let Some(listed) = remainder.waiting.next() else {
            return Ok(None);
        };
        let file = copy_to_scratch(store, &listed.filter)?;
        remainder.current = Some((listed.name, listed.deadline, file));
    }
}
