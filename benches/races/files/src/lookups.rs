//! Batches against a mapped filter beside those against a loaded one.

use bench_kit::{Table, figure, keys, rounds, seconds};
use bloom_core::MappedFilter;
use bloom_xxhash::Xxh3;

use crate::{Outcome, Plain, ROUNDS, Subject};

const LOOKUPS: usize = 2_000_000;

pub(crate) fn table(subjects: &[Subject]) -> Outcome<Table> {
    let mut table = Table::new([
        "Batch lookups, ns per key",
        "Mapped and verified",
        "Loaded, ordinary pages",
        "Ratio",
        "Loaded, huge pages",
        "Mapped, first use",
    ]);
    for Subject { path, keys, label } in subjects {
        let mut wanted = keys::integers(LOOKUPS, 1);
        wanted.iter_mut().for_each(|key| *key %= 2 * keys);
        let (mut expected, mut answers) = (vec![false; LOOKUPS], vec![false; LOOKUPS]);

        allow_huge_pages(true)?;
        let on_huge_pages = Plain::load(path, Xxh3::default())?;
        on_huge_pages.contains_many(&wanted, &mut expected);
        allow_huge_pages(false)?;
        let loaded = Plain::load(path, Xxh3::default())?;
        let open = || MappedFilter::open(path, Xxh3::default());
        let mapped = open()?;
        mapped.verify()?;

        let times = rounds(ROUNDS, 4, |contestant| {
            let fresh = open().expect("the file maps");
            let mut look_up = || match contestant {
                0 => mapped
                    .contains_many(&wanted, &mut answers)
                    .expect("the file is whole"),
                1 => loaded.contains_many(&wanted, &mut answers),
                2 => on_huge_pages.contains_many(&wanted, &mut answers),
                _ => fresh
                    .contains_many(&wanted, &mut answers)
                    .expect("the file is whole"),
            };
            // The others have pushed this one out of the caches.
            if contestant < 3 {
                look_up();
            }
            let (time, ()) = seconds(look_up);
            assert!(answers == expected);
            answers.fill(false);
            time * 1e9 / LOOKUPS as f64
        });
        let [mapped, loaded, huge, fresh] = [0, 1, 2, 3].map(|index| times[index].median());
        let figures = [mapped, loaded, mapped / loaded, huge, fresh].map(figure);
        table.row([label].into_iter().chain(&figures));
    }
    Ok(table)
}

/// Applies to the pages that are first touched from now on, mapped ones too.
#[cfg(target_os = "linux")]
fn allow_huge_pages(allow: bool) -> Outcome {
    Ok(rustix::thread::disable_transparent_huge_pages(!allow)?)
}

/// Filters ask for huge pages only on Linux.
#[cfg(not(target_os = "linux"))]
fn allow_huge_pages(_: bool) -> Outcome {
    Ok(())
}
