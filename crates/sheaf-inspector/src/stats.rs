//! The systems' timings and the tables' memory.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::Serialize;
use sheaf_ecs::{Schedule, World};

use crate::names::{is_internal, short_name};

const SAMPLES: usize = 240;
/// A system is left out once it has not been recorded for this long while others have.
const FORGET_AFTER: Duration = Duration::from_secs(10);
const MAX_TABLES: usize = 200;

#[derive(Default)]
pub(crate) struct Timings(Vec<Series>);

#[derive(Clone, Serialize)]
pub(crate) struct Series {
    name: String,
    phase: String,
    /// Oldest first.
    micros: VecDeque<f32>,
    #[serde(skip)]
    recorded: Instant,
}

impl Timings {
    pub(crate) fn record(&mut self, schedule: &Schedule) {
        let (recorded, mut next) = (Instant::now(), 0);
        for timing in schedule.timings() {
            // The order seldom changes, so the search starts after the last match.
            let mut order = (next..self.0.len()).chain(0..next);
            let at = order.find(|at| self.0[*at].name == timing.name()).unwrap_or_else(|| {
                let (name, phase) = (timing.name().to_owned(), timing.phase().to_string());
                self.0.push(Series { name, phase, micros: VecDeque::new(), recorded });
                self.0.len() - 1
            });
            let series = &mut self.0[at];
            if series.micros.len() == SAMPLES {
                series.micros.pop_front();
            }
            series.micros.push_back(timing.duration().as_secs_f32() * 1e6);
            (series.recorded, next) = (recorded, at + 1);
        }
        self.0.retain(|series| recorded - series.recorded < FORGET_AFTER);
    }

    pub(crate) fn series(&self) -> Vec<Series> {
        self.0.clone()
    }
}

#[derive(Serialize)]
pub(crate) struct Memory {
    bytes: usize,
    count: usize,
    /// The largest, largest first.
    tables: Vec<Table>,
}

#[derive(Serialize)]
struct Table {
    components: Vec<String>,
    /// Whether it holds the values of one sparse component.
    sparse: bool,
    rows: usize,
    bytes: usize,
}

pub(crate) fn memory(world: &World) -> Memory {
    let dense = world.tables().map(|table| (table, false));
    let sparse = world.sparse_tables().map(|table| (table, true));
    let mut all: Vec<_> = dense.chain(sparse).filter(|(table, _)| table.bytes() > 0).collect();
    all.sort_by_cached_key(|(table, _)| std::cmp::Reverse(table.bytes()));
    let tables = all.iter().take(MAX_TABLES).map(|&(table, sparse)| {
        let names = table.components().into_iter().map(|info| info.name());
        let shown = names.filter(|name| !is_internal(name)).map(short_name);
        let components = shown.map(str::to_owned).collect();
        Table { components, sparse, rows: table.rows(), bytes: table.bytes() }
    });
    let bytes = all.iter().map(|(table, _)| table.bytes()).sum();
    Memory { bytes, count: all.len(), tables: tables.collect() }
}
