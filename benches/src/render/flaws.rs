//! A flaw in words.

use bench_kit::thousands;

use super::text::round_percent;
use crate::flaw::{CollisionCount, Flaw, Half};
use crate::record::{BlindSpot, Change, Twins};

/// A clause whose subject is the strategy.
pub(super) fn describe(seed: u64, flaw: &Flaw) -> String {
    let clause = match *flaw {
        Flaw::BlindSpot(spot) => blind_spot(spot),
        Flaw::Twins(found) => twins(found),
        Flaw::DeadSeed(dead) => format!(
            "has a dead seed: {} gets the same value under seeds 0 and {}",
            a_key(dead.length),
            seed_text(dead.seed),
        ),
        Flaw::WeakHalf(half, count) => weak_half(half, count),
        Flaw::Collisions(count) => too_many(count),
        Flaw::Avalanche(found, half) => format!(
            "has {} an avalanche bias of {} on {}-byte keys, where chance allows {}",
            half.map_or("too little mixing:".into(), |half| format!(
                "a weak half: its {} have",
                half_text(half)
            )),
            round_percent(found.worst_bias()),
            found.length,
            round_percent(found.tolerance()),
        ),
    };
    match seed {
        0 => clause,
        _ => format!("{clause} (under seed {})", seed_text(seed)),
    }
}

fn blind_spot(spot: &BlindSpot) -> String {
    let [first, last] = spot.span.map(number);
    let place = match spot.span[1] - spot.span[0] + 1 {
        1 => format!("byte {first}"),
        span if span == spot.bytes => format!("bytes {first} to {last}"),
        _ => format!("at least {} of bytes {first} to {last}", number(spot.bytes)),
    };
    let bits = match spot.mask {
        u8::MAX => String::new(),
        mask => format!("the bits {mask:#04x} of "),
    };
    format!(
        "has a blind spot: it ignores {bits}{place} in {}, counting from 0. The shortest such key found has {}",
        a_key(spot.length),
        byte_count(spot.shortest),
    )
}

fn twins(found: &Twins) -> String {
    let blocks = |width, [a, b]: [usize; 2]| {
        format!(
            "{width}-byte blocks at bytes {} and {}",
            number(a),
            number(b)
        )
    };
    let (fault, change) = match found.change {
        Change::FlipBit(bit) => ("has a blind spot", format!("bit {bit} is flipped")),
        Change::FlipTwoBits([a, b]) => (
            "lets two changes cancel",
            format!("bits {} and {} are both flipped", number(a), number(b)),
        ),
        Change::FlipBesideZeros { width, byte } => (
            "lets zeros hide other bytes",
            format!(
                "byte {} changes, if it has {} of zeros from byte {width}",
                number(byte),
                byte_count(width)
            ),
        ),
        Change::AppendZeros(count) => (
            "loses trailing zeros",
            format!("{count} zeros are appended"),
        ),
        Change::PrependZero => ("loses leading zeros", "a zero is put in front".into()),
        Change::AppendByte(byte) => (
            "ignores the length",
            format!("a trailing {byte:#04x} is added"),
        ),
        Change::LengthenRun => (
            "ignores the length",
            "it is one byte over and over, and grows by one more".into(),
        ),
        Change::SwapBlocks { width, at } => (
            "lets blocks commute",
            format!("its {} change places", blocks(width, at)),
        ),
        Change::ReplaceEqualBlocks { width, at } => (
            "lets equal blocks cancel",
            format!("its equal {} change alike", blocks(width, at)),
        ),
    };
    format!(
        "{fault}: {} keeps its value when {change}",
        a_key(found.length)
    )
}

fn weak_half(half: Half, count: CollisionCount) -> String {
    let (bits, keys) = (half_text(half), count.found.keys);
    match count.observed + 1 == keys {
        true => format!(
            "has a weak half: its {bits} never change. A narrow hash must declare its `hash_bits`, \
             and must not claim `is_well_mixed`"
        ),
        false => format!("has a weak half: its {bits} have {}", collisions(count)),
    }
}

fn too_many(count: CollisionCount) -> String {
    let (keys, observed) = (count.found.keys as f64, count.observed as f64);
    // The birthday estimate holds while few keys collide. Past that, the distinct values tell more.
    let values = match observed < keys / 2.0 {
        true => keys * keys / 2.0 / observed,
        false => keys - observed,
    };
    format!(
        "collides like a hash of about {:.1} bits: it has {}",
        values.log2(),
        collisions(count),
    )
}

fn collisions(count: CollisionCount) -> String {
    format!(
        "{} collision{} among {} {} keys, where chance gives {}",
        thousands(count.observed),
        if count.observed == 1 { "" } else { "s" },
        thousands(count.found.keys),
        count.found.family,
        thousands(count.expected.round() as u64),
    )
}

fn half_text(half: Half) -> &'static str {
    match half {
        Half::Bottom => "bottom 32 bits",
        Half::Top => "top 32 bits",
    }
}

fn seed_text(seed: u64) -> String {
    match seed {
        ..10 => seed.to_string(),
        _ => format!("{seed:#x}"),
    }
}

fn a_key(length: usize) -> String {
    format!("a key of {}", byte_count(length))
}

fn byte_count(count: usize) -> String {
    format!(
        "{} byte{}",
        number(count),
        if count == 1 { "" } else { "s" }
    )
}

fn number(count: usize) -> String {
    thousands(count as u64)
}
