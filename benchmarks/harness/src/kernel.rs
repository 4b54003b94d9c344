//! The arithmetic done per entity, written once so that every contender gives the same bits.

use std::hint::black_box;

use glam::Mat4;

use crate::{Counter, Vector};

const GRAVITY: f32 = 500.0;
const TOP_SPEED: f32 = 12.0;

/// The time step, in seconds. A game learns it at run time, so the compiler is not told it here.
#[inline]
pub fn time_step() -> f32 {
    black_box(0.016)
}

/// `position += velocity * dt`.
#[inline(always)]
pub fn advance(position: &mut impl Vector, velocity: &impl Vector, dt: f32) {
    let ([x, y, z], [vx, vy, vz]) = (position.get(), velocity.get());
    position.set([x + vx * dt, y + vy * dt, z + vz * dt]);
}

/// [`advance`] over two columns.
#[inline]
pub fn advance_all(positions: &mut [impl Vector], velocities: &[impl Vector], dt: f32) {
    for (position, velocity) in positions.iter_mut().zip(velocities) {
        advance(position, velocity, dt);
    }
}

/// An inverse-square pull to the origin, a speed clamp, then [`advance`].
#[inline(always)]
pub fn orbit(position: &mut impl Vector, velocity: &mut impl Vector, dt: f32) {
    let ([x, y, z], [vx, vy, vz]) = (position.get(), velocity.get());
    // The added one keeps the pull finite at the origin.
    let distance_squared = x * x + y * y + z * z + 1.0;
    let pull = GRAVITY * dt / (distance_squared * distance_squared.sqrt());
    let [vx, vy, vz] = [vx - x * pull, vy - y * pull, vz - z * pull];
    let speed = (vx * vx + vy * vy + vz * vz).sqrt();
    let scale = if speed > TOP_SPEED { TOP_SPEED / speed } else { 1.0 };
    velocity.set([vx * scale, vy * scale, vz * scale]);
    advance(position, velocity, dt);
}

/// [`orbit`] over two columns.
#[inline]
pub fn orbit_all(positions: &mut [impl Vector], velocities: &mut [impl Vector], dt: f32) {
    for (position, velocity) in positions.iter_mut().zip(velocities) {
        orbit(position, velocity, dt);
    }
}

/// What a lookup reads from a vector. Integers sum exactly in any order, and add little latency.
#[inline(always)]
pub fn read(vector: &impl Vector) -> u64 {
    u64::from(vector.get()[0].to_bits())
}

/// What a lookup reads from a whole standard entity: one value of each component.
#[inline(always)]
pub fn read_four(
    matrix: &[f32; 16],
    position: &impl Vector,
    rotation: &impl Vector,
    velocity: &impl Vector,
) -> u64 {
    u64::from(matrix[12].to_bits()) + read(position) + read(rotation) + read(velocity)
}

/// The body of a small system. Sums commute, so systems may run in any order.
#[inline(always)]
pub fn bump(counter: &mut impl Counter, seed: u32, step: u32) {
    let count = counter.count();
    *count = count.wrapping_add(seed ^ step);
}

/// Where a node lies, given where its parent does.
#[inline(always)]
pub fn place(parent: &impl Vector, offset: &impl Vector) -> [f32; 3] {
    let ([x, y, z], [dx, dy, dz]) = (parent.get(), offset.get());
    [x + dx, y + dy, z + dz]
}

/// Stands for an agent's planning: a chain of square roots that takes about five microseconds.
#[inline(never)]
pub fn ponder(vector: &mut impl Vector, dt: f32) {
    const STEPS: usize = 800;
    let [x, y, z] = vector.get();
    let mut guess = x;
    for _ in 0..STEPS {
        guess = (guess * guess + dt).sqrt();
    }
    vector.set([guess, y, z]);
}

/// Inverts a matrix a hundred times, then transforms the position by it.
#[inline]
pub fn invert(matrix: &mut [f32; 16], position: &mut impl Vector) {
    let mut inverse = Mat4::from_cols_array(matrix);
    for _ in 0..100 {
        inverse = inverse.inverse();
    }
    *matrix = inverse.to_cols_array();
    position.set(inverse.transform_point3(position.get().into()).into());
}

/// Two colliding bodies exchange their velocities.
#[inline(always)]
pub fn collide<V: Vector>(one: &mut V, other: &mut V) {
    let first = one.get();
    one.set(other.get());
    other.set(first);
}

/// Whether a position is in the tenth of the space that a search asks for.
#[inline(always)]
pub fn is_low(position: &impl Vector) -> bool {
    position.get()[1] < 7.0
}

/// A coin that always falls the same way for one index, in no pattern that a CPU predicts.
#[inline(always)]
pub fn heads(index: usize) -> bool {
    let mixed = (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 63 == 1
}
