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
        let head = client.line();
        let bytes = client.bulk(&head);
        if cursor == "0" {
            assert_eq!((chunks.len(), bytes.len()), (3, 0));
            return chunks;
        }
        assert!(cursor.parse::<u64>().unwrap() < 1 << 53);
        client.call(&format!("BF.ADD f {cursor}"));
        chunks.push((cursor.clone(), bytes));
    }
}

fn load(client: &mut Client, (cursor, bytes): &Chunk) -> String {
    client.send(&encode(&[
        b"BF.LOADCHUNK",
        b"copy",
        cursor.as_bytes(),
        bytes,
    ]));
    client.reply()
}

#[test]
fn a_dump_is_a_filter_file_and_loads_into_another_server_once_it_is_whole() {
    let (folder, mut chunks) = (tempfile::tempdir().unwrap(), Vec::new());
    serving(|address| chunks = dump(&mut Client::connect(address)));
    let file = Vec::from_iter(chunks.iter().flat_map(|(_, bytes)| bytes).copied());
    assert_eq!(AnyFilter::read_from(&file[..]).unwrap().item_count(), 1);

    serving_folder(folder.path(), None, |address| {
        for chunk in &chunks {
            let mut client = Client::connect(address);
            assert_eq!(client.call("EXISTS copy"), ":0");
            assert_eq!(load(&mut client, chunk), "+OK");
        }
    });
    serving_folder(folder.path(), None, |address| {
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
