//! Boost.Bloom, through `boost.cpp`.
#![allow(unsafe_code)]

use std::{
    any::TypeId,
    ffi::{CStr, c_char, c_int, c_void},
    marker::PhantomData,
    slice,
};

use super::{Entry, Filter};
use crate::{
    heat::{Calls, Course, Rate, Side},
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
}

impl Layout {
    /// The fastest at each rate, and at the low one the fastest within 15% of our size. `block`,
    /// `multiblock`, overlapping blocks and two blocks per key gained nothing on these.
    fn best_for(rate: Rate) -> &'static [(Self, &'static str)] {
        match rate {
            Rate::Usual => &[(Self::Words32x8, "8x32"), (Self::Words64x4, "4x64")],
            Rate::Low => &[
                (Self::Words32x8, "8x32"),
                (Self::Words64x8, "8x64"),
                (Self::Words32x16, "16x32"),
            ],
        }
    }
}

unsafe extern "C" {
    safe fn boost_new(
        input: Input,
        layout: Layout,
        capacity: usize,
        rate: f64,
        huge_pages: bool,
    ) -> *mut c_void;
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
    safe fn boost_compiler() -> *const c_char;
}

pub(crate) fn version() -> Option<String> {
    let (major, minor) = (boost_version() / 100_000, boost_version() / 100 % 1_000);
    // SAFETY: it points to a string literal.
    let compiler = unsafe { CStr::from_ptr(boost_compiler()) }.to_string_lossy();
    Some(format!("Boost.Bloom {major}.{minor} built by {compiler}"))
}

pub(crate) fn entries<K: RaceKey>(course: Course) -> Vec<Entry<K>> {
    let input = if is::<K, u64>() {
        Input::Integers
    } else {
        Input::Text
    };
    let mut entries = Vec::new();
    for &(layout, shape) in Layout::best_for(course.rate) {
        let both = &[Calls::Single, Calls::Batch];
        let plain = move || Boost::new(input, layout, course, false);
        entries.push(Entry::new(
            format!("Boost {shape}"),
            Side::Peer,
            both,
            plain,
        ));
        if input == Input::Text {
            let name = format!("Boost {shape} + foldhash");
            let build = move || Prehashed(Boost::new(Input::Hashes, layout, course, false));
            entries.push(Entry::new(name, Side::Peer, &[Calls::Batch], build));
        }
        if course.keys.is_huge() {
            let name = format!("Boost {shape} on huge pages");
            let build = move || Boost::new(input, layout, course, true);
            entries.push(Entry::new(name, Side::AidedPeer, both, build));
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
    fn new(input: Input, layout: Layout, course: Course, huge_pages: bool) -> Self {
        assert!(match input {
            Input::Integers | Input::Hashes => is::<K, u64>(),
            Input::Text => is::<K, &str>(),
        });
        let sample = "text";
        // SAFETY: a `&str` is two initialised words. Their order is not promised, hence the check.
        let words: [usize; 2] = unsafe { std::mem::transmute(sample) };
        assert_eq!(words, [sample.as_ptr().addr(), sample.len()]);

        let filter = boost_new(input, layout, course.count, course.rate.value(), huge_pages);
        Self(filter, PhantomData)
    }
}

impl<K> Filter<K> for Boost<K> {
    fn insert(&mut self, key: &K) {
        self.insert_all(Calls::Single, slice::from_ref(key));
    }

    fn contains(&self, key: &K) -> bool {
        let mut answer = [false];
        self.contains_all(Calls::Single, slice::from_ref(key), &mut answer);
        answer[0]
    }

    fn clear(&mut self) {
        // SAFETY: the filter lives as long as `self`.
        unsafe { boost_clear(self.0) }
    }

    fn bytes(&self) -> usize {
        // SAFETY: the filter lives as long as `self`.
        unsafe { boost_bytes(self.0) }
    }

    fn insert_all(&mut self, calls: Calls, keys: &[K]) {
        // SAFETY: `new` checked that the filter reads keys as `K` lays them out.
        unsafe {
            boost_insert(
                self.0,
                calls == Calls::Batch,
                keys.as_ptr().cast(),
                keys.len(),
            );
        }
    }

    fn contains_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
        let (bulk, answers) = (calls == Calls::Batch, answers[..keys.len()].as_mut_ptr());
        // SAFETY: as in `insert_all`, and the slicing checked that every answer has room.
        unsafe { boost_contains(self.0, bulk, keys.as_ptr().cast(), keys.len(), answers) }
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
    fn insert(&mut self, key: &K) {
        self.0.insert(&key.foldhash());
    }

    fn contains(&self, key: &K) -> bool {
        self.0.contains(&key.foldhash())
    }

    fn clear(&mut self) {
        self.0.clear();
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }

    fn insert_all(&mut self, calls: Calls, keys: &[K]) {
        let mut hashes = [0; HASHES_PER_CALL];
        for keys in keys.chunks(HASHES_PER_CALL) {
            self.0.insert_all(calls, hash_all(keys, &mut hashes));
        }
    }

    fn contains_all(&self, calls: Calls, keys: &[K], answers: &mut [bool]) {
        let mut hashes = [0; HASHES_PER_CALL];
        for (keys, answers) in keys
            .chunks(HASHES_PER_CALL)
            .zip(answers.chunks_mut(HASHES_PER_CALL))
        {
            self.0
                .contains_all(calls, hash_all(keys, &mut hashes), answers);
        }
    }
}

fn hash_all<'a>(keys: &[impl RaceKey], hashes: &'a mut [u64]) -> &'a [u64] {
    for (hash, key) in hashes.iter_mut().zip(keys) {
        *hash = key.foldhash();
    }
    &hashes[..keys.len()]
}
