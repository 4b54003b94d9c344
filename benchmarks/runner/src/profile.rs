//! The ways to build the benchmarks. Each has its own cases and its own published results.

use std::env;

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Release,
    Lto,
    Debug,
    /// The whole program is compiled for wide vectors, as `v3.sh` does.
    Wide,
}

impl Profile {
    /// The profile that this program was built with.
    pub fn current() -> Self {
        if cfg!(debug_assertions) {
            return Self::Debug;
        }
        if cfg!(target_feature = "avx2") {
            return Self::Wide;
        }
        // Cargo does not tell a program its profile, but names the program's folder after it.
        let program = env::current_exe().unwrap_or_default();
        let in_lto_folder = program.parent().is_some_and(|folder| folder.ends_with("lto"));
        if in_lto_folder { Self::Lto } else { Self::Release }
    }

    /// Names the profile's files, and its section of the results page.
    pub fn name(self) -> &'static str {
        match self {
            Self::Release => "release",
            Self::Lto => "lto",
            Self::Debug => "debug",
            Self::Wide => "v3",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Release => "default release profile",
            Self::Lto => "one codegen unit with fat LTO",
            Self::Debug => "debug profile",
            Self::Wide => "default release profile for x86-64-v3",
        }
    }
}
