//! The rules of the game.
//!
//! They use only `+`, `-`, `*`, `/`, `floor` and `sqrt` on floats, which give the same bits on every
//! platform. So a direction is a unit vector and never an angle.

mod combat;
mod effects;
mod level;
mod motion;
mod online;
mod pilots;
mod screens;
mod space;

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

pub(crate) use combat::Blast;
pub use combat::{Hull, Score};
pub(crate) use effects::{Lifetime, Look, Shape, expire, fade};
pub(crate) use level::{start, start_battle};
pub(crate) use motion::{FLOOR_MAX, FLOOR_MIN, advance};
pub use motion::{Facing, Mount, Position, Velocity};
pub(crate) use online::{Crew, Online, protocol};
pub use pilots::Player;
pub(crate) use screens::Caption;
pub use screens::{Battle, GameOver, Pause, Title};

/// The whole simulation, with the level that each battle starts from.
pub(crate) struct Arena(pub Scene);

impl Module for Arena {
    fn install(self, world: &mut World, schedule: &mut Schedule) -> Result<()> {
        world.register_all()?;
        // Systems that share data run in the order added. The others may run in parallel.
        schedule.install(world, screens::Screens(self.0))?;
        schedule.install(world, pilots::Pilots)?;
        schedule.install(world, combat::Combat)?;
        // The barrier spawns this step's ships, so that their turrets are in place for drawing too.
        let last = (screens::notice_defeat.in_set(Battle), Barrier, motion::carry);
        schedule.add(Phase::FixedUpdate, last);
        Ok(())
    }
}
