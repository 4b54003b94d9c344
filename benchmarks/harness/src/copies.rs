//! The floor of snapshots and saves: plain copies of plain arrays.

use std::hint::black_box;
use std::ops::Range;

use bytemuck::{cast_slice, pod_collect_to_vec};

use crate::kernel::{advance, advance_all};
use crate::workload::{COMPONENT_BYTES, FRAMES, History, save, unwritten_history, written_history};
use crate::{Body, Contender, Digest, Ecs, Vec3, Work};

pub(crate) fn contenders() -> Vec<Contender> {
    let mut all = Vec::from(written_history::<Columns<false>>("floor/positions"));
    all.extend(unwritten_history::<Columns<true>>("floor/full-copy"));
    all.push(Contender::new(Work::Save, "floor/copy", |n| save(n, write_bytes, read_bytes)));
    all
}

/// Appends the columns as they lie in memory, with no ids and no checksum.
fn write_bytes(columns: &Columns<true>, bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(cast_slice(&columns.matrices));
    for column in [&columns.positions, &columns.rotations, &columns.velocities] {
        bytes.extend_from_slice(cast_slice(column));
    }
}

fn read_bytes(columns: &mut Columns<true>, bytes: &[u8]) {
    let rows = bytes.len() / COMPONENT_BYTES;
    let (matrices, vectors) = bytes.split_at(rows * size_of::<[f32; 16]>());
    columns.matrices = pod_collect_to_vec(matrices);
    let Columns { positions, rotations, velocities, .. } = columns;
    let vectors = vectors.chunks(rows * size_of::<Vec3>());
    for (column, bytes) in [positions, rotations, velocities].into_iter().zip(vectors) {
        *column = pod_collect_to_vec(bytes);
    }
}

/// A snapshot copies the positions, and the other columns too if `FULL`.
#[derive(Clone, Default)]
struct Columns<const FULL: bool> {
    matrices: Vec<[f32; 16]>,
    positions: Vec<Vec3>,
    rotations: Vec<Vec3>,
    velocities: Vec<Vec3>,
}

impl<const FULL: bool> Columns<FULL> {
    fn copy_from(&mut self, other: &Self) {
        self.positions.clone_from(&other.positions);
        if FULL {
            self.matrices.clone_from(&other.matrices);
            self.rotations.clone_from(&other.rotations);
            self.velocities.clone_from(&other.velocities);
        }
        black_box(self);
    }
}

impl<const FULL: bool> Ecs for Columns<FULL> {
    type Id = usize;

    fn new() -> Self {
        Self::default()
    }

    fn spawn_batch(&mut self, indexes: Range<usize>, ids: &mut Vec<usize>) {
        for body in indexes.map(Body::at) {
            ids.push(self.positions.len());
            self.matrices.push(body.matrix);
            self.positions.push(body.position);
            self.rotations.push(body.rotation);
            self.velocities.push(body.velocity);
        }
    }

    fn despawn(&mut self, _: usize) {
        unreachable!("the snapshot cases despawn nothing");
    }

    fn tag(&mut self, _: usize, _: usize) {
        unreachable!("the snapshot cases add no tags");
    }

    fn digest(&mut self) -> Digest {
        let mut digest = Digest::default();
        for (row, matrix) in self.matrices.iter().enumerate() {
            digest.add_body(
                matrix,
                &self.positions[row],
                &self.rotations[row],
                &self.velocities[row],
            );
        }
        digest
    }
}

impl<const FULL: bool> History for Columns<FULL> {
    type Ring = Vec<Self>;

    /// Where nothing is written all full copies are equal, so they share one warm buffer.
    fn ring(&mut self) -> Vec<Self> {
        vec![Self::default(); if FULL { 1 } else { FRAMES }]
    }

    fn advance_all(&mut self, dt: f32) {
        advance_all(&mut self.positions, &self.velocities, dt);
    }

    fn advance(&mut self, row: usize, dt: f32) {
        advance(&mut self.positions[row], &self.velocities[row], dt);
    }

    fn snapshot(&mut self, ring: &mut Vec<Self>, frame: usize) {
        let place = frame % ring.len();
        ring[place].copy_from(self);
    }

    fn restore(&mut self, ring: &mut Vec<Self>, frame: usize) {
        self.copy_from(&ring[frame % ring.len()]);
    }
}
