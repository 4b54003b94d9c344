//! The arithmetic done per entity, written once so that every contender gives the same bits.

use crate::{Counter, Vector};

/// The time step, in seconds.
pub const DT: f32 = 0.016;
const GRAVITY: f32 = 500.0;
const TOP_SPEED: f32 = 12.0;

/// `position += velocity * DT`.
#[inline(always)]
pub fn advance(position: &mut impl Vector, velocity: &impl Vector) {
    let ([x, y, z], [vx, vy, vz]) = (position.get(), velocity.get());
    position.set([x + vx * DT, y + vy * DT, z + vz * DT]);
}

/// [`advance`] over two columns.
#[inline]
pub fn advance_all(positions: &mut [impl Vector], velocities: &[impl Vector]) {
    for (position, velocity) in positions.iter_mut().zip(velocities) {
        advance(position, velocity);
    }
}

/// An inverse-square pull to the origin, a speed clamp, then [`advance`].
#[inline(always)]
pub fn orbit(position: &mut impl Vector, velocity: &mut impl Vector) {
    let ([x, y, z], [vx, vy, vz]) = (position.get(), velocity.get());
    // The added one keeps the pull finite at the origin.
    let distance_squared = x * x + y * y + z * z + 1.0;
    let pull = GRAVITY * DT / (distance_squared * distance_squared.sqrt());
    let [vx, vy, vz] = [vx - x * pull, vy - y * pull, vz - z * pull];
    let speed = (vx * vx + vy * vy + vz * vz).sqrt();
    let scale = if speed > TOP_SPEED { TOP_SPEED / speed } else { 1.0 };
    velocity.set([vx * scale, vy * scale, vz * scale]);
    advance(position, velocity);
}

/// [`orbit`] over two columns.
#[inline]
pub fn orbit_all(positions: &mut [impl Vector], velocities: &mut [impl Vector]) {
    for (position, velocity) in positions.iter_mut().zip(velocities) {
        orbit(position, velocity);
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
