use std::fs;

use bloom_core::file::{self, Cause, Header, Reader};
use bloom_core::{Config, ScalableFilter, WindowFilter};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::forged::{exercise, reseal};
use crate::{HOUR, Outcome, PART, Plain, assert_says, bytes_of, plain, samples, scratch, xxh3};

/// A small plain filter with `patch` at `offset`, and right checksums.
fn patched(offset: usize, patch: &[u8]) -> Outcome<Vec<u8>> {
    let mut bytes = bytes_of(&plain(Config::exact(100, 3), 20)?)?;
    bytes[offset..][..patch.len()].copy_from_slice(patch);
    Ok(reseal(&bytes).ok_or("no header")?)
}

#[test]
fn any_changed_byte_truncation_or_addition_is_an_error() -> Outcome {
    let (_folder, path) = scratch()?;
    for bytes in samples()? {
        assert!(exercise(&bytes, &path));
        assert!(!exercise(&[&bytes[..], &[0]].concat(), &path));
        for index in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[index] ^= 1 << (index % 8);
            for damaged in [&changed, &bytes[..index]] {
                assert!(!exercise(damaged, &path), "at {index}");
                assert!(Reader::new(damaged).and_then(Reader::verify).is_err());
            }
        }
    }
    Ok(())
}

#[test]
fn zeroed_swapped_and_stale_parts_fail() -> Outcome {
    let (_folder, path) = scratch()?;
    let config = Config::new(200_000, 0.01);
    let (bytes, older) = (
        bytes_of(&plain(config, 9_000)?)?,
        bytes_of(&plain(config, 8_000)?)?,
    );
    let part = |index: usize| 128 + index * PART..128 + (index + 1) * PART;
    let list = 128 + config.shape()?.byte_count() as usize;
    let checksum = |index: usize| list + index * 8..list + (index + 1) * 8;

    let mut damaged = [(); 5].map(|()| bytes.clone());
    let [zeroed, all_zeroed, swapped, stale, stale_header] = &mut damaged;
    zeroed[part(1)][..4096].fill(0);
    all_zeroed[128..].fill(0);
    for range in [&part as &dyn Fn(_) -> _, &checksum] {
        swapped[range(0)].copy_from_slice(&bytes[range(1)]);
        swapped[range(1)].copy_from_slice(&bytes[range(0)]);
        stale[range(2)].copy_from_slice(&older[range(2)]);
    }
    stale_header[..128].copy_from_slice(&older[..128]);

    for bytes in damaged {
        fs::write(&path, bytes)?;
        assert_says(Plain::load(&path, xxh3()), "damaged");
        assert_says(file::verify(&path), "damaged");
        let mapped = crate::map(&path);
        assert_says(mapped.and_then(|mapped| mapped.verify()), "damaged");
    }
    Ok(())
}

/// Trusting either size would end in an error about memory.
#[test]
fn a_header_is_not_trusted_for_an_allocation() -> Outcome {
    let (_folder, path) = scratch()?;
    for (bits, complaint) in [(1u64 << 60, "bit count"), (1 << 55, "cut short")] {
        let words = [bits / 8, 1 | 3 << 32, bits].map(u64::to_le_bytes);
        let bytes = patched(80, words.as_flattened())?;
        fs::write(&path, &bytes)?;
        assert_says(Plain::read_from(&bytes[..], xxh3()), complaint);
        assert_says(Reader::new(&bytes[..]).and_then(Reader::verify), complaint);
        assert_says(Plain::load(&path, xxh3()), complaint);
        assert_says(Header::read(&path), complaint);
    }
    Ok(())
}

#[test]
fn what_a_newer_release_writes_is_refused_by_name() -> Outcome {
    for (offset, value, needs) in [
        (8, 4, "format version 4"),
        (12, 4, "flags 4"),
        (20, 9, "filter kind 9"),
        (21, 16, "key rules 16"),
        (88, 3, "layout 3"),
    ] {
        let error = Plain::read_from(&patched(offset, &[value])?[..], xxh3()).unwrap_err();
        assert!(matches!(error.cause(), Cause::Unsupported(_)), "{error}");
        assert!(error.to_string().contains(needs), "{error}");
    }
    Ok(())
}

#[test]
fn impossible_contents_are_refused_despite_their_checksums() -> Outcome {
    let (nan, last_line) = (f64::NAN.to_le_bytes(), 128);
    let patches: [(usize, &[u8]); 10] = [
        (22, &[16]),
        (24, &[1]),
        (56, &nan),
        (72, &[0]),
        (74, &[2]),
        (78, &[1]),
        (80, &[0]),
        (92, &[0]),
        (96, &[0]),
        (last_line + 12, &[0x10]),
    ];
    for (offset, patch) in patches {
        assert_says(
            Plain::read_from(&patched(offset, patch)?[..], xxh3()),
            "damaged",
        );
    }
    Plain::read_from(&patched(last_line + 12, &[0x0f])?[..], xxh3())?;
    Ok(())
}

#[test]
fn other_files_are_not_filters() -> Outcome {
    let (_folder, path) = scratch()?;
    assert!(Plain::load(&path, xxh3()).unwrap_err().is_not_found());
    for text in ["", "alice\n", &"bob\n".repeat(100)] {
        fs::write(&path, text)?;
        assert_says(Plain::load(&path, xxh3()), "seen.bloom: not a Bloom filter");
    }
    Ok(())
}

#[test]
fn forged_headers_give_an_error_or_a_working_filter() -> Outcome {
    let (_folder, path) = scratch()?;
    let (mut random, mut loaded) = (Xoshiro256PlusPlus::seed_from_u64(5), 0);
    for sample in samples()? {
        assert_eq!(reseal(&sample).as_ref(), Some(&sample));
        for _ in 0..600 {
            let mut bytes = sample.clone();
            let length = [1, 1, 2, 8][random.random_range(0..4)];
            let offset =
                (random.random_range(20..216.min(bytes.len() - 8)) / length * length).max(20);
            let value = [0, 1, 0xff, random.random()][random.random_range(0..4)];
            bytes[offset..][..length].fill(value);
            loaded += u32::from(exercise(&reseal(&bytes).ok_or("no header")?, &path));
        }
    }
    assert!((300..2_700).contains(&loaded), "{loaded} of 3,000 loaded");
    Ok(())
}

#[test]
fn a_capacity_that_the_stages_are_too_small_for_is_refused() -> Outcome {
    let mut bytes = bytes_of(&ScalableFilter::new(100, 0.01, xxh3())?)?;
    for offset in [48, 104] {
        bytes[offset..][..8].copy_from_slice(&1_000_000_000u64.to_le_bytes());
    }
    let bytes = reseal(&bytes).ok_or("no header")?;
    assert_says(
        ScalableFilter::read_from(&bytes[..], xxh3()),
        "no possible filter",
    );
    Ok(())
}

#[test]
fn verifying_refuses_the_times_that_loading_does() -> Outcome {
    let window = WindowFilter::new(100, 0.01, HOUR, xxh3())?;
    // No window, a time past the last, a period past the time, and an unknown clock.
    for (offset, value) in [(176, 0), (184, u64::MAX), (192, 1), (200, 2)] {
        let mut bytes = bytes_of(&window)?;
        bytes[offset..][..8].copy_from_slice(&value.to_le_bytes());
        let bytes = reseal(&bytes).ok_or("no header")?;
        assert_says(
            Reader::new(&bytes[..]).and_then(Reader::verify),
            "no possible filter",
        );
    }
    Ok(())
}
