//! A case: a kind of work, its sizes, how it is measured, and what Sheaf must reach.

use bench_harness::Work;

use crate::target::Target;

pub struct Case {
    pub name: &'static str,
    /// What a pass does, in words for users.
    pub about: &'static str,
    pub work: Work,
    pub sizes: &'static [usize],
    pub meter: Meter,
    pub rounds: usize,
    pub targets: Vec<Target>,
    pub turn: Turn,
}

/// When a case runs without being named.
#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    Always,
    WithSlow,
    Never,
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
    /// The time of the first pass on a new world, in a process that has dropped such worlds before.
    Anew,
    /// Like `Fresh`, but for the whole pass.
    Seconds,
    /// What the first pass in a new process measures itself, in this unit.
    Gauge(&'static str),
    /// The instructions of a warm pass, counted by callgrind.
    Instructions,
    /// The heap that a pass leaves in use, less the components themselves.
    Bytes,
    /// The heap that a pass leaves in use.
    Kept(Weight),
    /// The most heap that a pass has in use at once.
    Peak(Weight),
    /// The allocations of a warm pass.
    Allocations,
}

/// The unit of an amount of memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    Megabytes,
    /// The case's size is that of a file, in bytes.
    TimesTheFile,
}

impl Case {
    pub fn new(name: &'static str, work: Work, sizes: &'static [usize], meter: Meter) -> Self {
        let rounds = match meter {
            Meter::Loop(_) | Meter::Pass | Meter::Frames(_) => 15,
            Meter::Fresh => 9,
            Meter::Anew | Meter::Gauge(_) => 5,
            _ => 1,
        };
        Self {
            name,
            about: "",
            work,
            sizes,
            meter,
            rounds,
            targets: Vec::new(),
            turn: Turn::Always,
        }
    }

    pub fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    pub fn slow(self) -> Self {
        Self { turn: Turn::WithSlow, ..self }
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
}

impl Meter {
    pub fn unit(self) -> &'static str {
        match self {
            Self::Loop(_) | Self::Pass | Self::Fresh | Self::Anew => "ns per entity",
            Self::Frames(_) => "µs per frame",
            Self::Seconds => "seconds",
            Self::Instructions => "instructions per entity",
            Self::Bytes => "extra bytes per entity",
            Self::Allocations => "allocations",
            Self::Gauge(unit) => unit,
            Self::Kept(Weight::Megabytes) => "MB kept",
            Self::Kept(Weight::TimesTheFile) => "× the file, kept",
            Self::Peak(Weight::Megabytes) => "MB at the peak",
            Self::Peak(Weight::TimesTheFile) => "× the file, at the peak",
        }
    }

    /// Whether the meter times a whole pass, so that instructions can be counted in its place.
    pub fn is_timed(self) -> bool {
        self.repeats() || matches!(self, Self::Fresh | Self::Anew | Self::Seconds)
    }

    /// Whether one trial gives many samples.
    pub fn repeats(self) -> bool {
        matches!(self, Self::Loop(_) | Self::Pass | Self::Frames(_))
    }

    /// Whether a sample is of a whole pass, and not divided by the entities.
    pub fn is_per_pass(self) -> bool {
        matches!(self, Self::Frames(_) | Self::Seconds)
    }

    pub fn weighs_heap(self) -> bool {
        matches!(self, Self::Bytes | Self::Kept(_) | Self::Peak(_) | Self::Allocations)
    }
}

impl Weight {
    pub fn of(self, bytes: isize, size: usize) -> f64 {
        match self {
            Self::Megabytes => bytes as f64 / 1e6,
            Self::TimesTheFile => bytes as f64 / size as f64,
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
