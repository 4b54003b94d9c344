//! The rules of the game.
//!
//! They use only `+`, `-`, `*`, `/`, `floor` and `sqrt` on floats, which give the same bits on every
//! platform. So a direction is a unit vector and never an angle.

mod combat;
mod effects;
mod enemies;
mod level;
mod motion;
mod player;
mod screens;
mod space;

use sheaf_ecs::prelude::*;

pub(crate) use combat::{Destroyed, Hit};
pub use combat::{Hull, Score};
pub(crate) use effects::{Lifetime, Look, Shape};
pub(crate) use motion::{FLOOR_MAX, FLOOR_MIN};
pub use motion::{Facing, Mount, Position, Velocity};
pub use player::Player;
pub(crate) use screens::Caption;
pub use screens::{Battle, GameOver, Pause, Title};

use crate::{Input, Result};

/// Fills a new world, and returns the schedule that runs it.
pub(crate) fn set_up(world: &mut World, level: Scene) -> Result<Schedule> {
    world.register_all()?;
    world.insert_resource(Input::default());
    world.add_value_index(space::Cell::of)?;
    screens::define(world, level)?;

    world.push_state::<Battle>()?;
    level::check(world)?;
    world.push_state::<Title>()?;

    // Systems that share data run in the order listed. The others may run in parallel.
    let battle = (
        (player::steer, player::aim, enemies::launch, enemies::hunt, enemies::track, combat::fire),
        (motion::thrust, space::collide, motion::advance, motion::confine),
        (combat::strike, combat::damage, combat::tally),
        (effects::fade, effects::expire),
        screens::notice_defeat,
    );
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, (screens::navigate, battle.run_if(in_state::<Battle>())));
    // The barrier spawns this step's ships, so that their turrets are in place for drawing too.
    schedule.add(Phase::FixedUpdate, (Barrier, motion::carry));
    Ok(schedule)
}
