use std::{fs, thread};

use bloom_core::file::{FileError, Save};
use bloom_core::{
    Config, Contains, CountingFilter, FileFilter, FilterView, ScalableFilter, Stats, WindowFilter,
};

use crate::{FUTURE, HOUR, Outcome, PART, Plain, assert_says, bytes_of, plain, scratch, xxh3};

fn assert_read_in_place(filter: &(impl Contains + Save), stats: Stats) -> Outcome {
    fn assert_answers(
        filter: &impl Contains,
        batch: usize,
        keys: &[u64],
        expected: &[bool],
    ) -> Outcome {
        for (keys, expected) in keys.chunks(batch).zip(expected.chunks(batch)) {
            assert!(
                filter.contains_each(keys)? == expected,
                "in batches of {batch}"
            );
            assert_eq!(filter.contains(&keys[0])?, expected[0]);
        }
        Ok(())
    }

    let (_folder, path) = scratch()?;
    let keys = Vec::from_iter((0..100_000u64).step_by(7));
    let (bytes, expected) = (bytes_of(filter)?, filter.contains_each(&keys)?);
    fs::write(&path, &bytes)?;
    assert_eq!(bloom_core::file::Reader::open(&path)?.stats()?, stats);
    for batch in [1, 16, 17, 1_000, keys.len()] {
        let shifted = [&vec![0; batch % 64][..], &bytes].concat();
        let view = FilterView::new(&shifted[batch % 64..], xxh3())?;
        let (mapped, file) = (crate::map(&path)?, FileFilter::open(&path, xxh3())?);
        assert_answers(&view, batch, &keys, &expected)?;
        assert_answers(&mapped, batch, &keys, &expected)?;
        assert_answers(&file, batch, &keys, &expected)?;
        assert_eq!([view.stats(), mapped.stats()?, file.stats()?], [stats; 3]);
    }
    let owned = FileFilter::from_bytes(bytes, xxh3())?;
    assert_answers(&owned, 1_000, &keys, &expected)?;
    assert_eq!(owned.reader()?.verify()?, *owned.header());
    Ok(())
}

#[test]
fn every_kind_answers_from_a_slice_a_map_and_a_file_as_it_does_loaded() -> Outcome {
    for config in [
        Config::new(50_000, 0.01),
        Config::new(3_000_000, 1e-6),
        Config::exact(1_000_001, 3),
    ] {
        let filter = plain(config, 50_000)?;
        assert_read_in_place(&filter, filter.stats())?;
    }
    let mut scalable = ScalableFilter::new(100, 0.01, xxh3())?;
    scalable.try_extend(0..60_000)?;
    assert_read_in_place(&scalable, scalable.stats())?;

    let mut counting = CountingFilter::new(100_000, 1e-4, xxh3())?;
    counting.extend((0..50_000).chain([7; 20]));
    assert_read_in_place(&counting, counting.stats())?;

    let mut window = WindowFilter::new(100_000, 0.01, HOUR, xxh3())?;
    for period in 0..4 {
        window.set_time(FUTURE + HOUR / 2 * period)?;
        window.extend((period * 20_000..).take(20_000));
    }
    window.set_time(FUTURE + 2 * HOUR)?;
    assert_read_in_place(&window, window.stats())
}

#[test]
fn bare_bits_answer_at_any_alignment_and_must_be_as_many_as_the_shape_has() -> Outcome {
    let (filter, keys) = (
        plain(Config::new(100, 0.01), 100)?,
        Vec::from_iter(0..1_000),
    );
    let view = |bits| FilterView::from_bits(bits, filter.shape(), filter.digester().clone());
    let shifted = [&[0; 3], filter.bits()].concat();
    assert_eq!(
        view(&shifted[3..])?.contains_each(&keys),
        filter.contains_each(&keys)
    );
    assert!(view(&shifted).is_err() && view(&shifted[4..]).is_err());
    Ok(())
}

#[test]
fn a_file_that_is_overwritten_or_cut_gives_the_old_answers_or_an_error() -> Outcome {
    let (_folder, path) = scratch()?;
    let config = Config::new(2_000_000, 0.01);
    let (old, other) = (plain(config, 20_000)?, bytes_of(&plain(config, 0)?)?);
    for replacement in [&other[..], &[]] {
        old.save(&path)?;
        let file = FileFilter::open(&path, xxh3())?;
        assert!(file.contains(&0)?);
        fs::write(&path, replacement)?;
        let outcomes: Vec<Result<bool, FileError>> =
            (0..200).map(|key| file.contains(&key)).collect();
        assert!(outcomes[0].is_ok() && outcomes.iter().any(Result::is_err));
        assert!(outcomes.into_iter().flatten().all(|present| present));
        assert_says(
            file.reader()?.load::<Plain>(xxh3()),
            "seen.bloom: the filter is damaged",
        );
    }
    Ok(())
}

#[test]
fn just_the_lookups_that_need_a_damaged_part_fail() -> Outcome {
    let (_folder, path) = scratch()?;
    for config in [
        Config::new(500_000, 0.01),
        Config::new(200_000, 1e-6),
        Config::classic(500_000, 0.1),
    ] {
        let filter = plain(config, 2_000)?;
        let mut bytes = bytes_of(&filter)?;
        bytes[128 + 3 * PART..][..PART].fill(0);
        fs::write(&path, bytes)?;

        let mapped = FileFilter::open(&path, xxh3())?;
        let (harmed, spared): (Vec<u64>, Vec<u64>) = (0..2_000).partition(|key| {
            let (shape, digest) = (filter.shape(), filter.digester().digest(key));
            shape
                .bits_of(digest)
                .any(|bit| bit as usize / 8 / PART == 3)
        });
        assert!(harmed.len() > 100 && spared.len() > 100);
        for key in &harmed {
            assert_says(
                mapped.contains(key),
                "seen.bloom: the filter is damaged: part 3",
            );
        }
        let mut answers = vec![false; spared.len()];
        mapped.contains_many(&spared, &mut answers)?;
        assert!(answers.iter().all(|&present| present));
        for place in [0, 64, spared.len() - 1] {
            let mut keys = spared.clone();
            keys[place] = harmed[0];
            assert_says(mapped.contains_many(&keys, &mut answers), "part 3");
        }
        assert_says(mapped.stats(), "part 3");
        assert_says(crate::map(&path)?.contains(&harmed[0]), "part 3");
        assert!(crate::map(&path)?.contains_each(&spared)? == vec![true; spared.len()]);
    }
    Ok(())
}

#[test]
fn damage_in_any_stage_is_found_by_every_thread() -> Outcome {
    let (_folder, path) = scratch()?;
    let mut filter = ScalableFilter::new(1_000, 0.01, xxh3())?;
    filter.try_extend(0..70_000)?;
    let (bytes, keys) = (bytes_of(&filter)?, Vec::from_iter(0..5_000));
    for offset in (1_000..bytes.len() - 1_000).step_by(20_000) {
        let mut damaged = bytes.clone();
        damaged[offset] ^= 1;
        fs::write(&path, damaged)?;
        let (mapped, file) = (crate::map(&path)?, FileFilter::open(&path, xxh3())?);
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    assert_says(mapped.contains_many(&keys, &mut [false; 5_000]), "damaged");
                    assert_says(file.contains_each(&keys), "damaged");
                });
            }
        });
    }
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_save_leaves_a_map_on_the_old_filter() -> Outcome {
    let (_folder, path) = scratch()?;
    plain(Config::new(500_000, 0.01), 1_000)?.save(&path)?;
    let mapped = crate::map(&path)?;
    plain(Config::new(1, 0.01), 0)?.save(&path)?;
    for key in 0..1_000 {
        assert!(mapped.contains(&key)?);
    }
    assert!(!crate::map(&path)?.contains(&0)?);
    let loaded: Plain = FileFilter::from(mapped).reader()?.load(xxh3())?;
    assert_eq!(loaded, plain(Config::new(500_000, 0.01), 1_000)?);
    Ok(())
}
