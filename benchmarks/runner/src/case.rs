//! A case: a kind of work, its sizes, how it is measured, and what Sheaf must reach.

use bench_harness::Work;

use crate::target::Target;

pub struct Case {
    pub name: &'static str,
    pub work: Work,
    pub sizes: &'static [usize],
    pub meter: Meter,
    pub rounds: usize,
    pub targets: Vec<Target>,
}

/// What a sample is. Less is always better.
#[derive(Clone, Copy, PartialEq)]
pub enum Meter {
    /// The time of passes that follow each other directly, about this many entities in all.
    Loop(usize),
    /// The time of one pass, after a warm-up pass.
    Pass,
    /// Like `Loop`, with this many passes, but reported per pass rather than per entity.
    Frames(usize),
    /// The time of the first pass in a new process.
    Fresh,
    /// The time of one long pass, with no warm-up.
    Seconds,
    /// The instructions of a warm pass, counted by callgrind.
    Instructions,
    /// The heap that a pass leaves in use, less the components themselves.
    Bytes,
    /// The allocations of a warm pass.
    Allocations,
}

impl Case {
    pub fn new(name: &'static str, work: Work, sizes: &'static [usize], meter: Meter) -> Self {
        let rounds = match meter {
            Meter::Loop(_) | Meter::Pass | Meter::Frames(_) | Meter::Fresh => 15,
            Meter::Seconds | Meter::Instructions | Meter::Bytes | Meter::Allocations => 1,
        };
        Self { name, work, sizes, meter, rounds, targets: Vec::new() }
    }

    pub fn rounds(self, rounds: usize) -> Self {
        Self { rounds, ..self }
    }

    pub fn target(mut self, target: Target) -> Self {
        self.targets.push(target);
        self
    }

    pub fn matches(&self, pattern: &str) -> bool {
        match pattern.strip_suffix('*') {
            Some(prefix) => self.name.starts_with(prefix),
            None => self.name == pattern,
        }
    }

    pub fn is_slow(&self) -> bool {
        self.meter == Meter::Seconds
    }
}

impl Meter {
    pub fn unit(self) -> &'static str {
        match self {
            Self::Loop(_) | Self::Pass | Self::Fresh => "ns per entity",
            Self::Frames(_) => "µs per frame",
            Self::Seconds => "seconds",
            Self::Instructions => "instructions per entity",
            Self::Bytes => "extra bytes per entity",
            Self::Allocations => "allocations",
        }
    }
}

/// The part of a contender's name before its variant.
pub fn library(name: &str) -> &str {
    name.split_once('/').map_or(name, |(library, _)| library)
}

pub fn is_peer(name: &str) -> bool {
    !matches!(library(name), "sheaf" | "floor")
}

/// Whether `given` is the contender's whole name or its library's.
pub fn answers_to(name: &str, given: &str) -> bool {
    name == given || library(name) == given
}
