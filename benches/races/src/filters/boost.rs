//! Boost.Bloom, through `boost.cpp`.
#![allow(unsafe_code)]

use std::{
    any::TypeId,
    ffi::{c_int, c_void},
    marker::PhantomData,
};

use super::{
    heat::{Calls, Entry, Filter, Size},
    keys::RaceKey,
};

/// Many times Boost's own pipeline of 64 keys, and small enough to stay in the first cache.
const HASHES_PER_CALL: usize = 2_048;

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
enum Input {
    Integers,
    Text,
    Hashes,
}

/// The width and number of words in a `fast_multiblock` subfilter.
#[derive(Clone, Copy)]
#[repr(C)]
enum Layout {
    Words32x8,
    Words32x16,
    Words64x4,
    Words64x8,
    Twice32x8,
}

/// The fastest shapes at 1%. `block`, `multiblock` and overlapping blocks gained nothing on them.
const FOR_USUAL_RATES: &[(Layout, &str)] =
    &[(Layout::Words32x8, "8x32"), (Layout::Words64x4, "4x64")];
/// The fastest at 1e-4, and the fastest of those that are about as small as our filter.
const FOR_LOW_RATES: &[(Layout, &str)] = &[
    (Layout::Words64x8, "8x64"),
    (Layout::Words32x16, "16x32"),
    (Layout::Twice32x8, "8x32 twice"),
];

unsafe extern "C" {
    safe fn boost_new(input: Input, layout: Layout, capacity: usize, rate: f64) -> *mut c_void;
    fn boost_insert(filter: *mut c_void, bulk: bool, keys: *const c_void, count: usize);
    fn boost_contains(
        filter: *const c_void,
        bulk: bool,
        keys: *const c_void,
        count: usize,
        answers: *mut bool,
    );
    fn boost_clear(filter: *mut c_void);
    fn boost_bytes(filter: *const c_void) -> usize;
    fn boost_delete(filter: *mut c_void);
    safe fn boost_version() -> c_int;
}

pub(super) fn version() -> Option<String> {
    let (major, minor) = (boost_version() / 100_000, boost_version() / 100 % 1_000);
    Some(format!("Boost.Bloom {major}.{minor}"))
}

pub(super) fn entries<K: RaceKey>(size: Size) -> Vec<Entry<K>> {
    let input = if is::<K, u64>() {
        Input::Integers
    } else {
        Input::Text
    };
    let shapes = if size.rate < 0.01 {
        FOR_LOW_RATES
    } else {
        FOR_USUAL_RATES
    };
    let mut entries = Vec::new();
    for &(layout, shape) in shapes {
        let name = format!("Boost {shape}");
        let build = move || Ok(Boost::new(input, layout, size));
        entries.push(Entry::peer(&name, &[Calls::Batch, Calls::Single], build));
        if input == Input::Text {
            let build = move || Ok(Prehashed(Boost::new(Input::Hashes, layout, size)));
            entries.push(Entry::peer(&(name + " + foldhash"), &[Calls::Batch], build));
        }
    }
    entries
}

fn is<A: 'static, B: 'static>() -> bool {
    TypeId::of::<A>() == TypeId::of::<B>()
}

/// Owns a C++ filter whose keys are laid out as `K` is.
struct Boost<K>(*mut c_void, PhantomData<K>);

impl<K: RaceKey> Boost<K> {
    fn new(input: Input, layout: Layout, size: Size) -> Self {
        assert!(match input {
            Input::Integers | Input::Hashes => is::<K, u64>(),
            Input::Text => is::<K, &str>(),
        });
        let sample = "text";
        // SAFETY: a `&str` is two initialised words. Their order is not promised, hence the check.
        let words: [usize; 2] = unsafe { std::mem::transmute(sample) };
        assert_eq!(words, [sample.as_ptr().addr(), sample.len()]);

        Self(boost_new(input, layout, size.count, size.rate), PhantomData)
    }
}

impl<K> Filter<K> for Boost<K> {
    fn insert_all(&mut self, calls: Calls, keys: &[K]) {
        let bulk = calls == Calls::Batch;
        // SAFETY: `new` checked that the filter reads keys as `K` lays them out.
        unsafe { boost_insert(self.0, bulk, keys.as_ptr().cast(), keys.len()) }
    }

    fn look_up_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
        let (bulk, answers) = (calls == Calls::Batch, answers[..keys.len()].as_mut_ptr());
        // SAFETY: as in `insert_all`, and the slicing checked that every answer has room.
        unsafe { boost_contains(self.0, bulk, keys.as_ptr().cast(), keys.len(), answers) }
    }

    fn reset(&mut self) {
        // SAFETY: the filter lives as long as `self`.
        unsafe { boost_clear(self.0) }
    }

    fn bytes(&self) -> Option<usize> {
        // SAFETY: the filter lives as long as `self`.
        Some(unsafe { boost_bytes(self.0) })
    }
}

impl<K> Drop for Boost<K> {
    fn drop(&mut self) {
        // SAFETY: `self` is the filter's only owner.
        unsafe { boost_delete(self.0) }
    }
}

/// Boost's bulk calls on hashes from foldhash, which is faster on text than `boost::hash`.
struct Prehashed(Boost<u64>);

impl<K: RaceKey> Filter<K> for Prehashed {
    fn insert_all(&mut self, calls: Calls, keys: &[K]) {
        let mut hashes = [0; HASHES_PER_CALL];
        for keys in keys.chunks(HASHES_PER_CALL) {
            self.0.insert_all(calls, hash_all(keys, &mut hashes));
        }
    }

    fn look_up_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
        let mut hashes = [0; HASHES_PER_CALL];
        for (keys, answers) in keys
            .chunks(HASHES_PER_CALL)
            .zip(answers.chunks_mut(HASHES_PER_CALL))
        {
            self.0
                .look_up_all(calls, hash_all(keys, &mut hashes), answers);
        }
    }

    fn reset(&mut self) {
        self.0.reset();
    }

    fn bytes(&self) -> Option<usize> {
        self.0.bytes()
    }
}

fn hash_all<'a>(keys: &[impl RaceKey], hashes: &'a mut [u64]) -> &'a [u64] {
    for (hash, key) in hashes.iter_mut().zip(keys) {
        *hash = key.foldhash();
    }
    &hashes[..keys.len()]
}
