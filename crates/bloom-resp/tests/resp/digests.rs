//! The commands for a client that hashes keys itself.

use bloom_core::file::Header;
use bloom_core::{BloomFilter, Config, Digester, Key, KeySource, KeyTypes};
use bloom_resp::Service;
use bloom_store::net::Metrics;
use bloom_strategies::{AnyFilter, AnyStrategy};

use crate::{Client, converse, encode, encode_line, open, run, serving, serving_folder};

struct Hasher {
    client: Client,
    digester: Digester<AnyStrategy>,
    tag: Vec<u8>,
}

impl Hasher {
    /// Learns how the filter `f` hashes.
    fn new(mut client: Client) -> Self {
        client.send(&encode_line("BF.HEADER f"));
        assert_eq!(client.line(), "*2");
        let (header, tag) = (Header::from_bytes(&client.bytes()).unwrap(), client.bytes());
        let strategy = AnyStrategy::new(&header.identity().name, header.identity().seed).unwrap();
        let digester = Digester::new(strategy, header.config().rules());
        Self {
            client,
            digester,
            tag,
        }
    }

    fn call(&mut self, start: &[&[u8]], keys: &[impl Key]) -> String {
        let digests = keys
            .iter()
            .flat_map(|key| self.digester.digest(key).to_bits().to_le_bytes());
        self.client
            .send(&encode(&[start, &[&Vec::from_iter(digests)]].concat()));
        self.client.reply().replace('\0', "0").replace('\u{1}', "1")
    }

    fn add(&mut self, keys: &[impl Key]) -> String {
        let (tag, types) = (self.tag.clone(), KeyTypes::of(keys).to_bits().to_string());
        self.call(&[b"BF.DADD", b"f", &tag, types.as_bytes()], keys)
    }

    fn exists(&mut self, keys: &[impl Key]) -> String {
        self.call(&[b"BF.DEXISTS", b"f", &self.tag.clone()], keys)
    }
}

#[test]
fn a_missing_name_is_an_error_and_stays_missing() {
    converse(
        "
        BF.HEADER f => -ERR not found
        BF.STATS f => -ERR not found
        BF.DEXISTS f tag 12345678 => -ERR not found
        BF.DADD f tag 1 12345678 => -ERR not found
        BF.DADD f tag 1 1234567 => -ERR expected at most 1048576 digests...
        BF.SOURCE f x => -ERR bad key source
        EXISTS f => :0
        BF.ADD f a => :1
        BF.STATS f => ['bit_count' '...
    ",
    );
}

#[test]
fn digests_are_the_same_keys_as_text_and_are_added_all_or_not_at_all() {
    serving(|address| {
        let mut client = Client::connect(address);
        client.converse(
            "BF.RESERVE f 1e-6 100 NONSCALING => +OK\nBF.ADD f 42 => :1",
            true,
        );
        let mut hasher = Hasher::new(Client::connect(address));
        assert_eq!(hasher.add(&[42, 7, 7]), "'010'");
        assert_eq!(hasher.add(&[("a", 1)]), "'1'");
        assert_eq!(hasher.exists(&[("a", "1"), ("a", "2")]), "'10'");
        assert!(
            hasher
                .add(&Vec::from_iter(100..10_000))
                .starts_with("-FULL")
        );
        assert_eq!(client.call("BF.MEXISTS f 7 100"), "[:1 :0]");
    });
}

#[test]
fn digests_are_refused_once_the_name_stands_for_a_filter_that_hashes_differently() {
    let folder = tempfile::tempdir().unwrap();
    let plain = || Config::new(100, 1e-6);
    for (name, config, seed) in [
        ("f", plain(), 0),
        ("larger", Config::new(1000, 1e-6), 0),
        ("seeded", plain(), 1),
        ("folding", plain().ignore_case(), 0),
        ("integers", plain(), 0),
    ] {
        let mut filter =
            BloomFilter::with_config(config, AnyStrategy::new("xxh3", seed).unwrap()).unwrap();
        match name {
            "integers" => filter.insert(&1),
            _ => filter.insert("1"),
        };
        filter
            .save(folder.path().join(format!("{name}.bloom")))
            .unwrap();
    }
    serving_folder(folder.path(), |address| {
        let mut hasher = Hasher::new(Client::connect(address));
        hasher.client.call("RENAME larger f");
        assert_eq!([hasher.exists(&["1"]), hasher.add(&["2"])], ["'1'", "'1'"]);
        for other in ["seeded", "folding", "integers"] {
            hasher.client.call(&format!("RENAME {other} f"));
            for reply in [hasher.exists(&["1"]), hasher.add(&["2"])] {
                assert!(reply.starts_with("-CHANGED"), "{other}: {reply}");
            }
        }
        assert_eq!(hasher.client.call("BF.MEXISTS f 1 2"), "[:1 :0]");
    });
}

#[test]
fn a_filter_of_records_refuses_single_values_and_takes_digests() {
    let folder = tempfile::tempdir().unwrap();
    let config = Config::new(100, 1e-9).canonical();
    let mut pairs = BloomFilter::with_config(config, AnyStrategy::default()).unwrap();
    pairs.set_source(KeySource::records(2));
    pairs.save(folder.path().join("f.bloom")).unwrap();
    serving_folder(folder.path(), |address| {
        let script = "
            BF.EXISTS f a => -ERR the filter's keys are records of 2 fields...
            BF.EXISTS f b => -ERR the filter's keys are records of 2 fields...
            BF.MEXISTS f a b => -ERR the filter's keys are records of 2 fields...
            BF.ADD f a => -ERR the filter's keys are records of 2 fields...
            BF.ADD f b => -ERR the filter's keys are records of 2 fields...
            BF.MADD f a b => -ERR the filter's keys are records of 2 fields...
            BF.CARD f => :0
        ";
        let mut hasher = Hasher::new(Client::connect(address));
        hasher.client.converse(script, true);
        assert_eq!(hasher.add(&[("a", "b")]), "'1'");
        assert_eq!(hasher.exists(&[("a", "b")]), "'1'");
    });
}

#[test]
fn a_stored_filter_of_integers_takes_their_canonical_text() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut ids) = (
        folder.path().join("f.bloom"),
        BloomFilter::new(100, 1e-9, AnyStrategy::default()).unwrap(),
    );
    ids.insert(&42);
    ids.save(&path).unwrap();
    let store = open(folder.path());
    run(&Service::new(&store, &Metrics::default()), |address| {
        let script = "
            BF.EXISTS f 42 => :1
            BF.MEXISTS f 42 042 7 => [:1 :0 :0]
            BF.ADD f 42 => :0
            BF.MADD f -7 => [:1]
        ";
        Client::connect(address).converse(script, false);
    });
    store.close().unwrap();
    assert!(AnyFilter::load(&path).unwrap().contains(&-7));
}
