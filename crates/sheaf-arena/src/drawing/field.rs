//! The floor, and everything on it.

use glam::{Vec2, Vec3};
use sheaf_ecs::prelude::*;

use super::canvas::{Canvas, light, rgb};
use crate::simulation::{
    FLOOR_MAX, FLOOR_MIN, Facing, Lifetime, Look, Mount, Position, Shape, Velocity,
};

/// The colour of the empty arena at a point: a grid, lit in the middle, inside a glowing wall.
pub fn floor(point: Vec2) -> Vec3 {
    let offset = (point - FLOOR_MIN.midpoint(FLOOR_MAX)).abs();
    let past_wall = (offset - (FLOOR_MAX - FLOOR_MIN) / 2.0).max_element();
    let ground = match (past_wall < 0.0, (offset % 40.0).max_element() > 39.0) {
        (true, true) => rgb(0x16204A),
        (true, false) => rgb(0x0D1330),
        (false, _) => rgb(0x070914),
    };
    ground * (1.15 - offset.length() / 900.0) + rgb(0x3F5FB0) * light(past_wall)
}

#[derive(Term)]
pub struct Thing<'a> {
    look: &'a Look,
    position: &'a Position,
    facing: &'a Facing,
    lifetime: Option<&'a Lifetime>,
    /// Turrets are drawn over what moves, and that over the scenery.
    layer: (Has<Mount>, Has<Velocity>),
}

pub fn shapes(things: Query<Thing>, mut canvas: ResMut<Canvas>) {
    canvas.clear();
    for thing in things.sorted_by_key(|thing| thing.layer) {
        let Look { colour, shape, flash } = thing.look;
        let brightness = thing.lifetime.map_or(1.0, |seconds| (seconds.0 * 4.0).min(1.0));
        let colour = rgb(*colour).lerp(Vec3::ONE, *flash) * brightness;
        let facing = thing.facing.0;
        canvas.neon(thing.position.0, radius(shape), colour, |offset| {
            distance(shape, Vec2::new(facing.dot(offset), facing.perp_dot(offset)))
        });
    }
}

fn radius(shape: &Shape) -> f32 {
    match shape {
        Shape::Invisible => 0.0,
        Shape::Circle(size) | Shape::Streak(size) => *size,
        Shape::Outline(corners) => corners.iter().map(|corner| corner.length()).fold(0.0, f32::max),
    }
}

/// How far `point` is outside the shape, or inside if negative.
fn distance(shape: &Shape, point: Vec2) -> f32 {
    match shape {
        Shape::Invisible => f32::INFINITY,
        Shape::Circle(radius) => point.length() - radius,
        Shape::Streak(length) => distance_to_line(point, Vec2::ZERO, Vec2::NEG_X * length),
        Shape::Outline(corners) => {
            let (mut nearest, mut is_inside) = (f32::INFINITY, false);
            for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                nearest = nearest.min(distance_to_line(point, from, to));
                // A ray from a point inside crosses an odd number of edges.
                let spans = (from.y > point.y) != (to.y > point.y);
                is_inside ^= spans && ((to - from).perp_dot(point - from) > 0.0) == (to.y > from.y);
            }
            if is_inside { -nearest } else { nearest }
        }
    }
}

fn distance_to_line(point: Vec2, from: Vec2, to: Vec2) -> f32 {
    let along = (point - from).dot(to - from) / from.distance_squared(to).max(f32::EPSILON);
    point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
}
