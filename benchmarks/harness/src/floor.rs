//! The floor: the loops hand-written on plain arrays, with AVX2 chosen at run time.

use std::array;

use rayon::prelude::*;

use crate::kernel::{self, time_step};
use crate::workload::SYSTEMS_PER_COUNTER;
use crate::{Body, Contender, Digest, Trial, Vec3, Work};

pub fn contenders() -> Vec<Contender> {
    let loops = [
        Contender::new(Work::Move, "floor/structs", move_structs),
        Contender::new(Work::MoveSpellings, "floor/structs", move_structs),
        Contender::new(Work::Move, "floor/fields", |n| {
            fields(n, |Fields { positions, velocities }| {
                for (position, velocity) in positions.iter_mut().zip(velocities) {
                    advance(position.floats(), velocity.floats(), time_step());
                }
            })
        }),
        Contender::new(Work::Orbit, "floor/fields", |n| fields(n, orbit_fields)),
        Contender::new(Work::OrbitThreads, "floor/one-thread", |n| fields(n, orbit_fields)),
        Contender::new(Work::OrbitThreads, "floor/threads", |n| fields(n, orbit_on_threads)),
        Contender::new(Work::Schedule, "floor", bump_counters),
    ];
    loops
        .into_iter()
        .chain(crate::copies::contenders())
        .chain(crate::cell_list::contenders())
        .collect()
}

/// Every float of a struct gets the same treatment, so the loop runs over them as one flat array.
fn move_structs(n: usize) -> Trial {
    let positions = Column::new(3 * n, |i| Body::at(i / 3).position[i % 3]);
    let velocities = Column::new(3 * n, |i| Body::at(i / 3).velocity[i % 3]);
    Trial::new(
        (positions, velocities),
        |(positions, velocities)| advance(positions.floats(), velocities.floats(), time_step()),
        move |(positions, velocities)| {
            let positions = positions.floats().as_chunks().0;
            let velocities = velocities.floats().as_chunks().0;
            digest(n, |i| (positions[i], velocities[i]))
        },
    )
}

/// One column per axis.
struct Fields {
    positions: [Column; 3],
    velocities: [Column; 3],
}

fn fields(n: usize, pass: fn(&mut Fields)) -> Trial {
    let columns = Fields {
        positions: array::from_fn(|axis| Column::new(n, |i| Body::at(i).position[axis])),
        velocities: array::from_fn(|axis| Column::new(n, |i| Body::at(i).velocity[axis])),
    };
    Trial::new(columns, pass, move |columns| {
        let positions = columns.positions.each_mut().map(Column::floats);
        let velocities = columns.velocities.each_mut().map(Column::floats);
        digest(n, |i| {
            let row = |axes: &[&mut [f32]; 3]| array::from_fn(|axis| axes[axis][i]);
            (row(&positions), row(&velocities))
        })
    })
}

fn orbit_fields(Fields { positions, velocities }: &mut Fields) {
    let [x, y, z] = positions.each_mut().map(Column::floats);
    let [vx, vy, vz] = velocities.each_mut().map(Column::floats);
    orbit(x, y, z, vx, vy, vz, time_step());
}

/// Gives each thread an equal share of the rows.
fn orbit_on_threads(Fields { positions: [x, y, z], velocities: [vx, vy, vz] }: &mut Fields) {
    let share = x.floats().len().div_ceil(rayon::current_num_threads());
    let [x, y, z, vx, vy, vz] = [x, y, z, vx, vy, vz].map(|c| c.floats().par_chunks_mut(share));
    (x, y, z, vx, vy, vz)
        .into_par_iter()
        .for_each(|(x, y, z, u, v, w)| orbit(x, y, z, u, v, w, time_step()));
}

/// The loops of the scheduled frame, called one after another.
fn bump_counters(n: usize) -> Trial {
    let seeds = Column::new(n, |i| f32::from_bits(i as u32));
    let counters: [_; 5] = array::from_fn(|k| Column::new(n, |_| f32::from_bits(k as u32)));
    Trial::new(
        (seeds, counters),
        |(seeds, counters)| {
            for step in 0..SYSTEMS_PER_COUNTER {
                counters.iter_mut().for_each(|counts| bump(counts.words(), seeds.words(), step));
            }
        },
        move |(seeds, counters)| {
            let mut digest = Digest::default();
            for row in 0..n {
                let counts = counters.iter_mut().map(|counts| counts.words()[row]);
                digest.add([seeds.words()[row]].into_iter().chain(counts).map(u64::from));
            }
            digest
        },
    )
}

/// The floor stores only the two components that its loops touch; the rest keep their first values.
fn digest(n: usize, position_and_velocity: impl Fn(usize) -> (Vec3, Vec3)) -> Digest {
    let mut digest = Digest::default();
    for index in 0..n {
        let body = Body::at(index);
        let (position, velocity) = position_and_velocity(index);
        digest.add_body(&body.matrix, &position, &body.rotation, &velocity);
    }
    digest
}

/// Floats that start on a cache line, so that no vector load straddles two.
struct Column {
    storage: Vec<f32>,
    start: usize,
}

impl Column {
    const CACHE_LINE: usize = 64;

    fn new(len: usize, value: impl Fn(usize) -> f32) -> Self {
        let mut storage = Vec::<f32>::with_capacity(len + Self::CACHE_LINE / size_of::<f32>());
        let start = storage.as_ptr().align_offset(Self::CACHE_LINE);
        storage.resize(start, 0.0);
        storage.extend((0..len).map(value));
        Self { storage, start }
    }

    fn floats(&mut self) -> &mut [f32] {
        &mut self.storage[self.start..]
    }

    fn words(&mut self) -> &mut [u32] {
        bytemuck::cast_slice_mut(self.floats())
    }
}

/// Compiles a loop twice. Columns are separate arguments so that the compiler knows they are disjoint.
macro_rules! dispatched {
    (fn $name:ident($($column:ident: $slice:ty),*) $body:block) => {
        #[inline(never)]
        fn $name($($column: $slice),*) {
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") {
                #[target_feature(enable = "avx2")]
                fn wide($($column: $slice),*) $body

                // SAFETY: the CPU has AVX2, as checked above.
                return unsafe { wide($($column),*) };
            }
            $body
        }
    };
}

dispatched! {
    fn advance(positions: &mut [f32], velocities: &[f32], dt: f32) {
        for (position, velocity) in positions.iter_mut().zip(velocities) {
            *position += velocity * dt;
        }
    }
}

dispatched! {
    fn orbit(x: &mut [f32], y: &mut [f32], z: &mut [f32], vx: &mut [f32], vy: &mut [f32], vz: &mut [f32], dt: f32) {
        let positions = x.iter_mut().zip(y).zip(z);
        let velocities = vx.iter_mut().zip(vy).zip(vz);
        for (((x, y), z), ((vx, vy), vz)) in positions.zip(velocities) {
            let (mut position, mut velocity) = ([*x, *y, *z], [*vx, *vy, *vz]);
            kernel::orbit(&mut position, &mut velocity, dt);
            [*x, *y, *z] = position;
            [*vx, *vy, *vz] = velocity;
        }
    }
}

dispatched! {
    fn bump(counts: &mut [u32], seeds: &[u32], step: u32) {
        for (count, seed) in counts.iter_mut().zip(seeds) {
            *count = count.wrapping_add(seed ^ step);
        }
    }
}
