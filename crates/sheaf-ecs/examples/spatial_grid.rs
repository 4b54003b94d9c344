//! Finds the boats near a point by indexing positions by grid cell.

use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Copy)]
struct Position {
    x: f32,
    y: f32,
}

/// Cells sort by row first, so the cells of one row are a range.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cell {
    row: i32,
    column: i32,
}

const CELL_SIZE: f32 = 10.0;

fn cell_at(x: f32, y: f32) -> Cell {
    Cell { row: (y / CELL_SIZE).floor() as i32, column: (x / CELL_SIZE).floor() as i32 }
}

fn within(
    world: &World,
    radius: f32,
    Position { x, y }: Position,
) -> sheaf_ecs::Result<Vec<Entity>> {
    let grid = world.value_index::<Position, Cell>()?;
    let (low, high) = (cell_at(x - radius, y - radius), cell_at(x + radius, y + radius));
    let mut found = Vec::new();
    for row in low.row..=high.row {
        for boat in grid.range(Cell { row, ..low }..=Cell { row, ..high }) {
            let at = world.get::<Position>(boat)?;
            if (at.x - x).hypot(at.y - y) <= radius {
                found.push(boat);
            }
        }
    }
    Ok(found)
}

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    world.add_value_index(|at: &Position| cell_at(at.x, at.y))?;
    world.spawn_batch(
        (0..10_000).map(|n| Position { x: (n % 100 * 7) as f32, y: (n / 100 * 7) as f32 }),
    );

    let buoy = Position { x: 350.0, y: 350.0 };
    for hour in 0..3 {
        println!("hour {hour}: near the buoy are {:?}", within(&world, 8.0, buoy)?);
        world.query_mut::<&mut Position>().par_for_each(|at| at.x += 3.0);
    }
    Ok(())
}
