//! Choosing the vector instructions that loops use.

use std::fmt;
use std::sync::LazyLock;

/// The vector instructions that `for_each` and its kin run with. Results do not depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VectorWidth {
    /// Whatever the program was compiled for.
    Baseline,
    /// The 256-bit vectors of AVX2, on x86-64.
    Avx2,
}

impl VectorWidth {
    /// The widest that this CPU has, unless the environment sets `SHEAF_SIMD=baseline`.
    ///
    /// It is chosen once per process.
    #[inline]
    pub fn current() -> Self {
        static CHOSEN: LazyLock<VectorWidth> = LazyLock::new(VectorWidth::choose);
        *CHOSEN
    }

    fn choose() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && !std::env::var("SHEAF_SIMD").is_ok_and(|name| name.eq_ignore_ascii_case("baseline"))
        {
            return Self::Avx2;
        }
        Self::Baseline
    }
}

impl fmt::Display for VectorWidth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Baseline => "baseline",
            Self::Avx2 => "AVX2 (256 bits)",
        })
    }
}
