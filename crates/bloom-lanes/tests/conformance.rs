//! Every way of computing the hash against its definition.

use bloom_core::testing::{check_seeded, check_values, sample_key};
use bloom_core::{HashStrategy, Simd, mix};
use bloom_lanes::Lanes;

/// The definition in the crate's documentation, word for word.
fn by_definition(seed: u64, key: &[u8]) -> u64 {
    let secret =
        |i: u64| mix(mix(seed).wrapping_add((i + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15))) | 1;
    let mut padded = key.to_vec();
    padded.resize(key.len().max(1).next_multiple_of(128), 0);
    let mut state = secret(16).wrapping_add(secret(0).wrapping_mul(key.len() as u64));
    for block in padded.chunks(128) {
        for (i, &word) in (0..).zip(block.as_chunks().0) {
            let word = u64::from_le_bytes(word);
            let t = (word ^ (word >> 29)).wrapping_mul(secret(17));
            state = state.wrapping_add(if i == 0 {
                word
            } else {
                secret(i).wrapping_mul(t ^ (t >> 32))
            });
        }
        state = mix(state);
    }
    state
}

fn assert_as_defined(seed: u64, keys: &[&[u8]]) {
    let expected: Vec<_> = keys.iter().map(|key| by_definition(seed, key)).collect();
    for simd in Simd::available() {
        let lanes = Lanes::with_seed(seed).with_simd(simd);
        let mut hashes: Vec<_> = keys.iter().map(|key| lanes.hash(key)).collect();
        assert_eq!(hashes, expected, "one at a time with {simd}");
        assert!(
            keys.iter()
                .map(|key| lanes.hash_varied(key))
                .eq(hashes.clone())
        );
        hashes.fill(0);
        lanes.hash_many(simd, keys, &mut hashes);
        assert_eq!(hashes, expected, "together with {simd}");
    }
}

#[test]
fn conforms() {
    check_seeded(Lanes::with_seed);
}

/// The values come from a Python version of the definition.
#[test]
fn values_are_pinned() {
    let counting = |length: usize| (1..=length).map(|byte| byte as u8).collect::<Vec<_>>();
    check_values(
        &Lanes::default(),
        "lanes",
        &[
            (&counting(0), 0xe3e7_1579_6f82_2069),
            (&counting(3), 0x8f82_ade4_4c1b_086c),
            (&counting(8), 0x10be_0ba6_1d62_0fcd),
            (&counting(13), 0xc50e_cd77_ced0_6221),
            (&counting(16), 0x093f_4bb5_6889_fc56),
            (&counting(17), 0xa8ec_809d_1ea7_ca81),
            (&counting(64), 0x1b7b_608d_a871_1ede),
            (&counting(128), 0x4abb_f710_b87e_403e),
            (&counting(129), 0x06fc_0b91_d4f3_77d6),
            (&counting(1000), 0x15ab_f8b7_b078_fb8f),
        ],
    );
    check_values(
        &Lanes::with_seed(7),
        "lanes",
        &[
            (&counting(0), 0xa6a0_bca5_14ac_761f),
            (&counting(8), 0xae47_76b0_5c13_aece),
            (&counting(100), 0x7af2_05c4_c43a_ee17),
        ],
    );
}

#[test]
fn every_length_is_as_defined_among_short_keys_and_among_long_ones() {
    for length in 0..=520 {
        let key = sample_key(length);
        for neighbour in [sample_key(5), sample_key(50)] {
            let mut keys = vec![&neighbour[..]; 83];
            keys[length % 83] = &key;
            assert_as_defined(length as u64, &keys);
        }
    }
}

#[test]
#[cfg(unix)]
#[allow(unsafe_code)]
fn no_byte_outside_a_key_is_read() {
    /// A multiple of every page size.
    const PAGE: usize = 1 << 16;
    let mut memory = memmap2::MmapMut::map_anon(3 * PAGE).unwrap();
    memory[PAGE..2 * PAGE].copy_from_slice(&sample_key(PAGE));
    for guard in [0, 2 * PAGE] {
        let start = memory.as_mut_ptr().wrapping_add(guard).cast();
        // SAFETY: the pages are ours, and only the ones between them are used from here on.
        assert_eq!(unsafe { libc::mprotect(start, PAGE, libc::PROT_NONE) }, 0);
    }
    let page = &memory[PAGE..2 * PAGE];
    for length in 0..=300 {
        let at_the_edges = [&page[..length], &page[PAGE - length..]].repeat(9);
        assert_as_defined(0, &at_the_edges);
        // A batch that starts with short keys fetches all of them as if they were short.
        assert_as_defined(0, &[&[&page[..5]; 8], &at_the_edges[..]].concat());
    }
}

/// An empty slice may point at no memory at all.
#[test]
fn an_empty_key_among_others_is_not_read() {
    let mut keys: Vec<&[u8]> = vec![b"neighbour"; 100];
    keys[37] = &[];
    assert_as_defined(0, &keys);
}
