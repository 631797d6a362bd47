use std::{fs, thread};

use bloom_core::{Config, MappedFilter, ScalableFilter};

use crate::{Outcome, PART, assert_says, bytes_of, plain, scratch, xxh3};

#[test]
fn it_answers_as_a_loaded_filter_does() -> Outcome {
    let (_folder, path) = scratch()?;
    let keys = Vec::from_iter((0..100_000u64).step_by(7));
    let check = |expected: Vec<bool>, stats| -> Outcome {
        for batch in [1, 16, 17, 1_000, keys.len()] {
            let (mapped, mut answers) =
                (MappedFilter::open(&path, xxh3())?, vec![false; keys.len()]);
            for (keys, answers) in keys.chunks(batch).zip(answers.chunks_mut(batch)) {
                mapped.contains_many(keys, answers)?;
            }
            assert!(answers == expected, "in batches of {batch}");
            assert_eq!(mapped.stats()?, stats);
        }
        Ok(())
    };
    for config in [
        Config::new(50_000, 0.01),
        Config::new(3_000_000, 1e-6),
        Config::exact(1_000_001, 3),
    ] {
        let filter = plain(config, 50_000)?;
        filter.save(&path)?;
        check(
            keys.iter().map(|key| filter.contains(key)).collect(),
            filter.stats(),
        )?;
    }
    let mut filter = ScalableFilter::new(100, 0.01, xxh3())?;
    filter.try_extend(0..60_000)?;
    filter.save(&path)?;
    check(
        keys.iter().map(|key| filter.contains(key)).collect(),
        filter.stats(),
    )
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

        let mapped = MappedFilter::open(&path, xxh3())?;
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
        let mapped = MappedFilter::open(&path, xxh3())?;
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    assert_says(mapped.contains_many(&keys, &mut [false; 5_000]), "damaged");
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
    let mapped = MappedFilter::open(&path, xxh3())?;
    plain(Config::new(1, 0.01), 0)?.save(&path)?;
    for key in 0..1_000 {
        assert!(mapped.contains(&key)?);
    }
    assert!(!MappedFilter::open(&path, xxh3())?.contains(&0)?);
    Ok(())
}
