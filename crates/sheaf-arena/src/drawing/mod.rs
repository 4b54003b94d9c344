//! Drawing the world, in a presentation schedule, so that it cannot disturb the simulation.

mod canvas;
mod field;
mod hud;
mod sparks;

use sheaf_ecs::prelude::*;

pub use canvas::Canvas;
pub(crate) use hud::Notice;

use crate::simulation::{Mount, Velocity};

/// Gives the world a canvas, and returns the schedule that paints it, back to front.
pub(crate) fn set_up(world: &mut World) -> Schedule {
    world.insert_resource(Canvas::new(field::floor));
    world.insert_resource(Notice::default());

    let scenery = field::shapes::<(Without<Velocity>, Without<Mount>)>;
    let movers = field::shapes::<With<Velocity>>;
    let turrets = field::shapes::<With<Mount>>;
    let mut schedule = Schedule::presentation();
    schedule.add(Phase::Update, (sparks::fly, sparks::burst, Barrier));
    schedule.add(Phase::Update, (field::clear, scenery, movers, turrets));
    schedule.add(Phase::Update, (hud::status, hud::captions, hud::notice));
    schedule
}
