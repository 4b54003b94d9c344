//! Finding what touches what, through an index of positions by grid cell.

use glam::Vec2;
use sheaf_ecs::prelude::*;

use super::motion::{Position, Velocity};

const MAX_RADIUS: f32 = 32.0;
/// The acceleration for each pixel by which two bodies overlap.
const STIFFNESS: f32 = 900.0;

/// A solid circle. Without an `Engine`, it stays where it is.
#[derive(Component, Data, Clone)]
#[component(requires(Position))]
pub struct Body {
    #[data(range = 1.0..=MAX_RADIUS, default = 10.0)]
    pub radius: f32,
}

/// A square of the grid. Cells sort by row, so neighbours in a row are one range of the index.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    row: i16,
    column: i16,
}

impl Cell {
    pub fn of(position: &Position) -> Self {
        let cell = (position.0 / (2.0 * MAX_RADIUS)).floor();
        Self { row: cell.y as i16, column: cell.x as i16 }
    }
}

/// A system parameter that searches the bodies by place.
#[derive(SystemParam)]
pub struct Space<'w> {
    grid: ValueIndex<'w, Position, Cell>,
    bodies: Query<'w, (&'w Position, &'w Body)>,
}

impl Space<'_> {
    /// Each body that the circle overlaps, with the shortest move that would free the circle of it.
    pub fn touching(&self, centre: Vec2, radius: f32) -> impl Iterator<Item = (Entity, Vec2)> {
        let reach = radius + MAX_RADIUS;
        let [first, last] = [centre - reach, centre + reach].map(|at| Cell::of(&Position(at)));
        let nearby = (first.row..=last.row)
            .flat_map(move |row| self.grid.range(Cell { row, ..first }..=Cell { row, ..last }));
        nearby.filter_map(move |entity| {
            let (position, body) = self.bodies.get(entity).ok()?;
            let (away, distance) = (centre - position.0).normalize_and_length();
            let overlap = radius + body.radius - distance;
            (overlap > 0.0).then_some((entity, away * overlap))
        })
    }
}

/// Pushes overlapping bodies apart. Each writes only its own velocity, so order does not matter.
pub fn collide(
    mut movers: Query<(Entity, &Position, &Body, &mut Velocity)>,
    space: Space,
    time: Res<Time>,
) {
    let dt = time.delta_secs();
    movers.par_for_each(|(mover, position, body, velocity)| {
        for (other, way_out) in space.touching(position.0, body.radius) {
            if other != mover {
                velocity.0 += way_out * STIFFNESS * dt;
            }
        }
    });
}
