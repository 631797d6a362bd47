use std::collections::BTreeMap;

use bloom_strategies::AnyFilter;

use crate::{Client, encode, encode_line, serving, serving_folder};

type Chunk = (String, Vec<u8>);

/// Dumps a filter of three chunks, with an add between each two.
fn dump(client: &mut Client) -> Vec<Chunk> {
    client.converse(
        "BF.RESERVE f 0.01 8000000 NONSCALING => +OK\nBF.ADD f before => :1",
        false,
    );
    let (mut chunks, mut cursor) = (Vec::new(), String::from("0"));
    loop {
        client.send(&encode_line(&format!("BF.SCANDUMP f {cursor}")));
        assert_eq!(client.line(), "*2");
        cursor = client.line()[1..].into();
        let bytes = client.bytes();
        if cursor == "0" {
            assert_eq!((chunks.len(), bytes.len()), (3, 0));
            return chunks;
        }
        assert!(cursor.parse::<u64>().unwrap() < 1 << 53);
        client.call(&format!("BF.ADD f {cursor}"));
        chunks.push((cursor.clone(), bytes));
    }
}

fn load(client: &mut Client, chunk: &Chunk) -> String {
    load_with(client, chunk, &[])
}

fn load_with(client: &mut Client, (cursor, bytes): &Chunk, options: &[&[u8]]) -> String {
    let words: [&[u8]; 4] = [b"BF.LOADCHUNK", b"copy", cursor.as_bytes(), bytes];
    client.send(&encode(&[&words, options].concat()));
    client.reply()
}

#[test]
fn a_dump_is_a_filter_file_and_loads_into_another_server_once_it_is_whole() {
    let (folder, mut chunks) = (tempfile::tempdir().unwrap(), Vec::new());
    serving(|address| chunks = dump(&mut Client::connect(address)));
    let file = Vec::from_iter(chunks.iter().flat_map(|(_, bytes)| bytes).copied());
    assert_eq!(AnyFilter::read_from(&file[..]).unwrap().item_count(), 1);

    serving_folder(folder.path(), |address| {
        for chunk in &chunks {
            let mut client = Client::connect(address);
            assert_eq!(client.call("EXISTS copy"), ":0");
            assert_eq!(load(&mut client, chunk), "+OK");
        }
    });
    serving_folder(folder.path(), |address| {
        let mut client = Client::connect(address);
        assert_eq!(client.call("BF.MEXISTS copy before never"), "[:1 :0]");
        assert_eq!(load(&mut client, &chunks[0]), "-ERR item exists");
    });
}

#[test]
fn chunks_that_are_missing_damaged_or_foreign_make_no_filter() {
    serving(|address| {
        let mut client = Client::connect(address);
        let mut chunks = dump(&mut client);
        assert!(load(&mut client, &chunks[1]).contains("out of order"));
        assert_eq!(load(&mut client, &chunks[0]), "+OK");
        assert!(load(&mut client, &chunks[2]).contains("out of order"));
        assert!(load(&mut client, &("1".into(), vec![7; 200])).contains("bad data"));

        chunks[1].1[1000] ^= 1;
        let replies = Vec::from_iter(chunks.iter().map(|chunk| load(&mut client, chunk)));
        assert!(replies[2].contains("damaged"), "{replies:?}");
        client.converse("EXISTS copy => :0\nBF.SCANDUMP copy 0 => -ERR not found\nBF.SCANDUMP f 5 => -ERR this chunk...", false);
    });
}

#[test]
fn an_upload_replaces_a_filter_only_once_it_is_whole() {
    serving(|address| {
        let mut client = Client::connect(address);
        let chunks = dump(&mut client);
        let mut damaged = chunks.clone();
        damaged[1].1[1000] ^= 1;
        client.converse("BF.ADD copy old => :1\nEXPIRE copy 1000000 => :1", false);
        for (chunks, last_reply) in [(damaged, "damaged"), (chunks, "+OK")] {
            let replies = Vec::from_iter(chunks.iter().map(|chunk| {
                assert_eq!(client.call("BF.MEXISTS copy old before"), "[:1 :0]");
                load_with(&mut client, chunk, &[b"REPLACE"])
            }));
            assert!(replies[2].contains(last_reply), "{replies:?}");
        }
        client.converse(
            "BF.MEXISTS copy old before => [:0 :1]\nTTL copy => :-1",
            false,
        );
    });
}

#[test]
fn a_backup_has_the_names_and_deadlines_of_its_start_whatever_follows() {
    serving(|address| {
        let mut client = Client::connect(address);
        let script = "
            BF.BACKUP NEXT => -ERR this connection has no backup under way
            BF.RESERVE large 0.01 4000000 NONSCALING => +OK
            BF.ADD large large => :1
            BF.ADD moved moved => :1
            BF.ADD gone gone => :1
            PEXPIREAT gone 99999999999999 => :1
            BF.BACKUP START => :3
        ";
        client.converse(script, true);
        let script = "RENAME moved large => +OK\nDEL gone => :1\nBF.ADD late late => :1";
        Client::connect(address).converse(script, true);

        let mut files = BTreeMap::<_, Vec<u8>>::new();
        client.send(&encode_line("BF.BACKUP NEXT").repeat(6));
        for _ in 0..4 {
            assert_eq!(client.line(), "*3");
            let name = String::from_utf8(client.bytes()).unwrap();
            files
                .entry((name, client.line()))
                .or_default()
                .extend(client.bytes());
        }
        assert_eq!([client.reply(), client.reply()], ["$-1", "$-1"]);
        let listed = Vec::from_iter(
            files
                .keys()
                .map(|(name, deadline)| format!("{name} {deadline}")),
        );
        assert_eq!(listed, ["gone :99999999999999", "large $-1", "moved $-1"]);
        for ((name, _), file) in files {
            assert!(AnyFilter::read_from(&file[..]).unwrap().contains(&name));
        }
    });
}
