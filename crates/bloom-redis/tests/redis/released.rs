//! Filters that the first release stored, which every later one must go on with.
//!
//! `layout-1.rdb` is a snapshot by Redis 7.0. That release's `bloom build` uploaded `key-0` to
//! `key-99` to each filter, and its `bloom add` inserted `key-100` to `key-199`. Never rewrite it.

use bloom_core::Layout;

use crate::*;

fn names(range: Range<u32>) -> Vec<String> {
    range.map(|number| format!("key-{number}")).collect()
}

#[test]
#[ignore = "needs redis-server"]
fn released_filters_open_take_keys_merge_and_save() {
    let mut server = Server::start(&[]);
    server.restore(include_bytes!("../golden/layout-1.rdb"));
    let folder = tempfile::tempdir().unwrap();
    for (name, config, layout, shards) in [
        ("lines", Config::new(10_000, 0.01), Layout::Lines, 1),
        ("classic", Config::new(10_000, 0.2), Layout::Classic, 1),
        (
            "rules",
            Config::new(1_000, 1e-6).ignore_case(),
            Layout::Lines,
            1,
        ),
        ("shards", Config::new(7_000_000, 0.01), Layout::Lines, 2),
    ] {
        let address = server.url(&format!("{name}&timeout=60")).parse().unwrap();
        let shared = open(&address);
        let shape = shared.shape();
        assert_eq!((shape.layout(), shape.region_count()), (layout, shards));
        let like = |range| {
            let mut filter = Local::with_config(Config::like(&shared), Xxh3::default()).unwrap();
            filter.insert_many(&names(range));
            filter
        };
        assert!(shared.download().unwrap().bits() == like(0..200).bits());
        assert_eq!(shared.item_count(), Ok(200));

        // The settings that made the filter still open it. The command trims keys.
        let created = create(&address, config.trim());
        assert_eq!(created.insert("key-0"), Ok(false));
        created.insert_many(&names(200..500)).unwrap();
        let mut merged = shared.download().unwrap();
        merged.merge(&like(500..600)).unwrap();
        let path = folder.path().join(name);
        merged.save(&path).unwrap();

        Shared::replace(&address, &Local::load(&path, Xxh3::default()).unwrap()).unwrap();
        let mut answers = [false; 600];
        shared.contains_many(&names(0..600), &mut answers).unwrap();
        assert_eq!(answers, [true; 600]);
        assert!(shared.download().unwrap().bits() == like(0..600).bits());
    }
}
