//! hecs: rollback written by hand, which clones and hashes every column.
//!
//! It reuses its buffers, hashes raw bytes, and restores in place while the entities are the same.

use bench_harness::kernel::advance;
use bench_harness::workload::{FRAMES, History};
use hecs::{Archetype, Component, Entity};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Hecs, Position, Rotation, Transform, Velocity, move_columns};

#[derive(Clone, Default)]
pub(super) struct Saved {
    ids: Vec<u32>,
    transforms: Vec<Transform>,
    positions: Vec<Position>,
    rotations: Vec<Rotation>,
    velocities: Vec<Velocity>,
}

impl Hecs {
    fn table(&self) -> &Archetype {
        self.0.archetypes().find(|table| table.has::<Position>()).unwrap()
    }
}

impl History for Hecs {
    type Ring = Vec<Saved>;

    fn ring(&mut self) -> Vec<Saved> {
        vec![Saved::default(); FRAMES]
    }

    fn advance_all(&mut self, dt: f32) {
        move_columns(self, dt);
    }

    fn advance(&mut self, id: Entity, dt: f32) {
        let (p, v) = self.0.query_one_mut::<(&mut Position, &Velocity)>(id).unwrap();
        advance(p, v, dt);
    }

    fn snapshot(&mut self, ring: &mut Vec<Saved>, frame: usize) {
        fn keep<T: Component + Clone>(table: &Archetype, saved: &mut Vec<T>) {
            table.get::<&T>().unwrap()[..].clone_into(saved);
        }
        let (table, saved) = (self.table(), &mut ring[frame % FRAMES]);
        table.ids().clone_into(&mut saved.ids);
        keep(table, &mut saved.transforms);
        keep(table, &mut saved.positions);
        keep(table, &mut saved.rotations);
        keep(table, &mut saved.velocities);
    }

    fn restore(&mut self, ring: &mut Vec<Saved>, frame: usize) {
        fn put<T: Component + Copy>(table: &Archetype, saved: &[T]) {
            table.get::<&mut T>().unwrap().copy_from_slice(saved);
        }
        let (table, saved) = (self.table(), &ring[frame % FRAMES]);
        assert!(table.ids() == saved.ids);
        put(table, &saved.transforms);
        put(table, &saved.positions);
        put(table, &saved.rotations);
        put(table, &saved.velocities);
    }
}

pub(super) fn checksum(world: &Hecs) -> u64 {
    /// # Safety
    /// `T` has no padding.
    unsafe fn hash<T>(values: &[T], seed: u64) -> u64 {
        // SAFETY: the caller's promise, so every byte is initialised.
        let bytes =
            unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) };
        xxh3_64_with_seed(bytes, seed)
    }
    let table = world.table();
    // SAFETY: these types are made of 4-byte numbers only.
    unsafe {
        let sum = hash(table.ids(), 0);
        let sum = hash(&table.get::<&Transform>().unwrap(), sum);
        let sum = hash(&table.get::<&Position>().unwrap(), sum);
        let sum = hash(&table.get::<&Rotation>().unwrap(), sum);
        hash(&table.get::<&Velocity>().unwrap(), sum)
    }
}
