//! Slow work on few entities, which threads should share.

use bench_harness::kernel::ponder;
use bench_harness::workload::looping;
use bench_harness::{Contender, Trial, Work};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{FRAME, Position, Rotation, Sheaf, standard};

pub fn contenders() -> [Contender; 2] {
    [
        Contender::new(Work::SlowLoop, "sheaf", |n| looping(n, |_| slow_loop)),
        Contender::new(Work::SystemsWithCommands, "sheaf", systems_with_commands),
    ]
}

fn slow_loop(Sheaf(world): &mut Sheaf, dt: f32) {
    world.query_mut::<&mut Position>().par_for_each(|position| ponder(position, dt));
}

macro_rules! plan {
    ($component:ty) => {
        |mut agents: Query<&mut $component>, mut commands: Commands, time: Res<Time>| {
            let dt = time.delta_secs();
            agents.for_each(|agent| ponder(agent, dt));
            commands.spawn(standard(0));
        }
    };
}

fn systems_with_commands(n: usize) -> Trial {
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, (plan!(Position), plan!(Rotation)));
    looping(n, |_| move |Sheaf(world): &mut Sheaf, _| schedule.run(world, FRAME).unwrap())
}
