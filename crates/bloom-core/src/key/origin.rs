//! Catching a digest that is given to the wrong filter.

/// A fingerprint of the strategy and key rules that made a digest. It is empty in release builds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin(#[cfg(debug_assertions)] Option<u32>);

#[cfg(debug_assertions)]
impl Origin {
    pub(crate) const UNKNOWN: Self = Self(None);

    pub(crate) fn new(fingerprint: impl FnOnce() -> u32) -> Self {
        Self(Some(fingerprint()))
    }

    #[inline]
    pub(crate) fn assert_is(self, ours: Self) {
        assert!(
            self.0.is_none() || self.0 == ours.0,
            "this digest was made with another strategy, seed or key rules"
        );
    }
}

#[cfg(not(debug_assertions))]
impl Origin {
    pub(crate) const UNKNOWN: Self = Self();

    pub(crate) fn new(_: impl FnOnce() -> u32) -> Self {
        Self()
    }

    #[inline(always)]
    pub(crate) fn assert_is(self, _: Self) {}
}
