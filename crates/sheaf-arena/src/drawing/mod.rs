//! Drawing the world, in a presentation schedule, so that it cannot disturb the simulation.

mod canvas;
mod field;
mod hud;
mod sparks;

use sheaf_ecs::prelude::*;

pub use canvas::Canvas;
pub(crate) use hud::Notice;

use crate::simulation::{advance, expire, fade};

/// Gives the world a canvas, and paints it back to front.
pub(crate) struct Drawing;

impl Module for Drawing {
    fn install(self, world: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
        world.insert_resource(Canvas::new(field::floor));
        world.init_resource::<Notice>();
        type Spark = With<Transient>;
        let fly = (advance::<Spark>, fade::<Spark>, expire::<Spark>);
        schedule.add(Phase::Update, (fly, sparks::burst, Barrier, field::shapes));
        schedule.add(Phase::Update, (hud::status, hud::captions, hud::notice));
        Ok(())
    }
}
