//! Which vector instructions this CPU has, and running code compiled for them.
#![allow(unsafe_code)]

use core::fmt;

/// A set of vector instructions. The choice changes speed, never a bit of a filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Plain integer code, for any CPU.
    Portable,
    /// 128-bit vectors on AArch64.
    Neon,
    /// 256-bit vectors on x86-64, with BMI1, BMI2 and POPCNT.
    Avx2,
    /// 512-bit vectors on x86-64: all of `Avx2`, and AVX-512 F, BW, DQ and VL.
    Avx512,
}

/// Without `std` there is no detection, so the build's own target features decide.
#[cfg(target_arch = "x86_64")]
macro_rules! cpu_has {
    ($($feature:tt),*) => {{
        #[cfg(feature = "std")]
        let present = $(std::is_x86_feature_detected!($feature))&&*;
        #[cfg(not(feature = "std"))]
        let present = cfg!(all($(target_feature = $feature),*));
        present
    }};
}

impl Level {
    const FASTEST_FIRST: [Self; 4] = [Self::Avx512, Self::Avx2, Self::Neon, Self::Portable];

    #[inline]
    fn is_supported(self) -> bool {
        match self {
            Self::Portable => true,
            #[cfg(all(
                target_arch = "aarch64",
                target_feature = "neon",
                target_endian = "little"
            ))]
            Self::Neon => true,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => cpu_has!("avx2", "bmi1", "bmi2", "popcnt"),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => {
                Self::Avx2.is_supported() && cpu_has!("avx512f", "avx512bw", "avx512dq", "avx512vl")
            }
            _ => false,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Neon => "neon",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }
}

/// A [`Level`] that this CPU can run. Only detection makes one, so holding it is the proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd(Level);

impl Simd {
    pub(crate) const PORTABLE: Self = Self(Level::Portable);

    /// Every level that this CPU can run, fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let levels = Level::FASTEST_FIRST.into_iter();
        levels.filter(|level| level.is_supported()).map(Self)
    }

    /// The level that new filters use: the fastest one, unless the environment variable
    /// `BLOOM_SIMD` names another available one (`portable`, `neon`, `avx2` or `avx512`).
    pub fn detect() -> Self {
        #[cfg(feature = "std")]
        {
            static DETECTED: std::sync::OnceLock<Simd> = std::sync::OnceLock::new();
            *DETECTED.get_or_init(|| {
                let wanted = std::env::var("BLOOM_SIMD").unwrap_or_default();
                let named = Self::available().find(|simd| simd.0.name() == wanted);
                named.unwrap_or_else(Self::fastest)
            })
        }
        #[cfg(not(feature = "std"))]
        Self::fastest()
    }

    #[inline]
    fn fastest() -> Self {
        Self::available().next().unwrap_or(Self::PORTABLE)
    }

    /// The level that this value vouches for.
    #[inline]
    pub fn level(self) -> Level {
        self.0
    }

    /// Runs `work` compiled for this level. Only code inlined into it gains, so mark the closure
    /// and what it calls `#[inline(always)]`.
    #[inline(always)]
    pub fn vectorize<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = self.avx512() {
            return avx512.enable(work);
        } else if let Some(avx2) = self.avx2() {
            return avx2.enable(work);
        }
        work()
    }

    /// Whether the CPU has AVX2, and multiplies 64-bit numbers faster in its vectors than one by one.
    #[inline]
    pub(crate) fn multiplies_in_vectors(self) -> bool {
        match self.0 {
            Level::Avx512 => true,
            #[cfg(all(target_arch = "x86_64", feature = "std"))]
            Level::Avx2 => {
                static IS_ZEN_1: std::sync::LazyLock<bool> = std::sync::LazyLock::new(is_zen_1);
                !*IS_ZEN_1
            }
            level => level == Level::Avx2,
        }
    }

    /// [`vectorize`](Self::vectorize) with vectors of at most 256 bits, which compiles `work` one
    /// time fewer. `work` is given the level that it was compiled for, as a constant.
    #[inline(always)]
    pub(crate) fn vectorize_narrow<R>(self, work: impl FnOnce(Self) -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.avx2() {
            return avx2.enable(
                #[inline(always)]
                || work(avx2.simd()),
            );
        }
        work(Self::PORTABLE)
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(crate) fn avx2(self) -> Option<Avx2> {
        matches!(self.0, Level::Avx2 | Level::Avx512).then_some(Avx2(()))
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(crate) fn avx512(self) -> Option<Avx512> {
        (self.0 == Level::Avx512).then_some(Avx512(()))
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.name())
    }
}

/// AMD's CPUs up to Zen+ run each 256-bit instruction as two halves, on a single multiplier.
#[cfg(all(target_arch = "x86_64", feature = "std"))]
fn is_zen_1() -> bool {
    // SAFETY: every x86-64 CPU has this leaf of CPUID.
    #[allow(unused_unsafe, reason = "Rust 1.89 needs it")]
    let signature = unsafe { core::arch::x86_64::__cpuid(1) }.eax;
    let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    let model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
    matches!((family, model), (0x15 | 0x18, _) | (0x17, ..0x30))
}

/// Proof that the CPU has [`Level::Avx2`].
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

#[cfg(target_arch = "x86_64")]
impl Avx2 {
    #[inline(always)]
    pub(crate) fn simd(self) -> Simd {
        Simd(Level::Avx2)
    }

    /// Runs `work` compiled with the level's features.
    #[inline(always)]
    pub(crate) fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        #[inline]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` exists only if the CPU has these features.
        unsafe { enabled(work) }
    }
}

/// Proof that the CPU has [`Level::Avx512`].
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub(crate) struct Avx512(());

#[cfg(target_arch = "x86_64")]
impl Avx512 {
    #[inline(always)]
    pub(crate) fn simd(self) -> Simd {
        Simd(Level::Avx512)
    }

    #[inline(always)]
    pub(crate) fn avx2(self) -> Avx2 {
        Avx2(())
    }

    /// Runs `work` compiled with the level's features.
    #[inline(always)]
    pub(crate) fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl")]
        #[inline]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` exists only if the CPU has these features.
        unsafe { enabled(work) }
    }
}
