//! A world as an Arrow batch, and a run of the flocking example recorded to Parquet.

use std::fs::File;
use std::path::Path;

use bench_harness::{Body, Contender, Digest, Ecs, Trial, Vec3, Work};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use sheaf_arrow::arrow_array::cast::AsArray;
use sheaf_arrow::arrow_array::types::{Float32Type, Float64Type, UInt64Type};
use sheaf_arrow::{Export, RecordBatch, Recorder};
use sheaf_ecs::prelude::*;
use tempfile::TempDir;

use crate::agents::flocking::experiment::{LARGE, STEPS, outcome, start};
use crate::agents::flocking::model::Sky;
use crate::worlds::{plain, soa};

pub fn contenders() -> Vec<Contender> {
    vec![
        Contender::new(Work::Export, "sheaf", |n| to_batch(filled::<plain::Sheaf>(n).0)),
        Contender::new(Work::Export, "sheaf/soa", |n| to_batch(filled::<soa::Sheaf>(n).0)),
        Contender::new(Work::Export, "floor/new", copy_to_new_memory),
        Contender::new(Work::Export, "floor/reused", copy_to_used_memory),
        Contender::new(Work::Record, "sheaf", |n| recorded(n, "Place, Heading")),
        Contender::new(Work::Record, "sheaf/all", |n| recorded(n, "Place, Heading, Habits")),
        Contender::new(Work::Record, "sheaf/unrecorded", unrecorded),
    ]
}

fn filled<W: Ecs>(n: usize) -> W {
    let mut world = W::new();
    world.spawn_batch(0..n, &mut Vec::new());
    world
}

fn to_batch(world: World) -> Trial {
    let export =
        move |batch: &mut Option<RecordBatch>| *batch = Export::world().to_batch(&world).ok();
    Trial::with_prepare(
        None,
        |batch| *batch = None,
        export,
        |batch| digest_batch(batch.as_ref().unwrap()),
    )
}

fn digest_batch(batch: &RecordBatch) -> Digest {
    let matrix = (0..16).map(|index| format!("Transform[{index}]"));
    let axes = |vector| ["x", "y", "z"].map(|axis| format!("{vector}.{axis}"));
    let names = matrix.chain(["Position", "Rotation", "Velocity"].into_iter().flat_map(axes));
    let columns: Vec<_> =
        names.map(|name| batch[name.as_str()].as_primitive::<Float32Type>()).collect();
    let mut digest = Digest::default();
    for row in 0..batch.num_rows() {
        digest.add_floats(columns.iter().map(|column| column.value(row)));
    }
    digest.add(batch["entity"].as_primitive::<UInt64Type>().values().iter().copied());
    digest
}

/// The columns of the standard entities, as a table stores them.
#[derive(Default)]
struct Columns {
    ids: Vec<u64>,
    matrices: Vec<[f32; 16]>,
    vectors: [Vec<Vec3>; 3],
}

impl Columns {
    fn new(n: usize) -> Self {
        let column =
            |vector: fn(Body) -> Vec3| (0..n).map(|index| vector(Body::at(index))).collect();
        Self {
            ids: (0..n as u64).map(|index| 1 << 32 | index).collect(),
            matrices: (0..n).map(|index| Body::at(index).matrix).collect(),
            vectors: [column(|it| it.position), column(|it| it.rotation), column(|it| it.velocity)],
        }
    }

    fn copy_to(&self, copy: &mut Self) {
        copy.ids.clone_from(&self.ids);
        copy.matrices.clone_from(&self.matrices);
        copy.vectors.iter_mut().zip(&self.vectors).for_each(|(copy, own)| copy.clone_from(own));
    }

    fn digest(&mut self) -> Digest {
        let [positions, rotations, velocities] = &self.vectors;
        let mut digest = Digest::default();
        for (row, matrix) in self.matrices.iter().enumerate() {
            digest.add_body(matrix, &positions[row], &rotations[row], &velocities[row]);
        }
        digest.add(self.ids.iter().copied());
        digest
    }
}

fn copy_to_new_memory(n: usize) -> Trial {
    let columns = Columns::new(n);
    let free = |copy: &mut Columns| *copy = Columns::default();
    Trial::with_prepare(
        Columns::default(),
        free,
        move |copy| columns.copy_to(copy),
        Columns::digest,
    )
}

fn copy_to_used_memory(n: usize) -> Trial {
    let columns = Columns::new(n);
    Trial::new(Columns::default(), move |copy| columns.copy_to(copy), Columns::digest)
}

/// The large sky's density, with this many birds.
fn flock(birds: usize) -> (World, Schedule) {
    let side = LARGE.side * (birds as f64 / LARGE.birds as f64).sqrt();
    start(Sky { birds, side, ..LARGE }, 1).unwrap()
}

fn unrecorded(n: usize) -> Trial {
    let run = |(world, schedule): &mut (World, Schedule)| {
        (0..STEPS).for_each(|_| schedule.step(world).unwrap());
    };
    Trial::with_prepare(
        flock(n),
        move |flight| *flight = flock(n),
        run,
        |(world, _)| {
            let mut digest = Digest::default();
            for bird in outcome(world) {
                digest.add(bird.iter().flat_map(|vector| vector.to_array()).map(f64::to_bits));
            }
            digest.and(world.len() as u64 * u64::from(STEPS))
        },
    )
}

/// A pass makes the recorder, and ends when its files are synced.
fn recorded(n: usize, components: &'static str) -> Trial {
    // The system's folder for temporary files may be in memory.
    let set_up = move || {
        (flock(n), TempDir::new_in(std::env::current_exe().unwrap().parent().unwrap()).unwrap())
    };
    let run = move |((world, schedule), folder): &mut ((World, Schedule), TempDir)| {
        let birds = Export::query(world.parse_query(components).unwrap());
        let builder = Recorder::builder(folder.path()).entities("birds", birds);
        let mut recorder = builder.start(world).unwrap();
        for _ in 0..STEPS {
            schedule.step(world).unwrap();
            recorder.record(world, world.time().steps()).unwrap();
        }
        recorder.finish().unwrap();
    };
    let digest = |(_, folder): &mut (_, TempDir)| digest_recording(&folder.path().join("birds"));
    Trial::with_prepare(set_up(), move |state| *state = set_up(), run, digest)
}

/// The birds of the last step as the files have them, and the number of rows.
fn digest_recording(table: &Path) -> Digest {
    let mut digest = Digest::default();
    let mut rows = 0;
    for part in table.read_dir().unwrap() {
        let file = File::open(part.unwrap().path()).unwrap();
        for batch in ParquetRecordBatchReaderBuilder::try_new(file).unwrap().build().unwrap() {
            let batch = batch.unwrap();
            let steps = batch["step"].as_primitive::<UInt64Type>();
            let columns = ["Place.x", "Place.y", "Heading.x", "Heading.y"];
            let columns = columns.map(|name| batch[name].as_primitive::<Float64Type>());
            for row in (0..batch.num_rows()).filter(|row| steps.value(*row) == u64::from(STEPS)) {
                digest.add(columns.map(|column| column.value(row).to_bits()));
            }
            rows += batch.num_rows() as u64;
        }
    }
    digest.and(rows)
}
