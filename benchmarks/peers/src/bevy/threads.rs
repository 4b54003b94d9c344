//! bevy_ecs: slow work on few entities, which threads should share.

use bench_harness::kernel::{ponder, time_step};
use bench_harness::workload::looping;
use bench_harness::{Contender, Trial, Vector, Work};
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::MultiThreadedExecutor;
use bevy_tasks::{ComputeTaskPool, TaskPool};

use super::{Bevy, Position, Rotation, standard};

pub fn contenders() -> [Contender; 2] {
    [
        Contender::new(Work::SlowLoop, "bevy", |n| looping(n, slow_loop)),
        Contender::new(Work::SystemsWithCommands, "bevy", systems_with_commands),
    ]
}

fn slow_loop(Bevy(world): &mut Bevy) -> impl FnMut(&mut Bevy, f32) + use<> {
    ComputeTaskPool::get_or_init(TaskPool::new);
    let mut query = world.query::<&mut Position>();
    move |Bevy(world), dt| {
        query.par_iter_mut(world).for_each(|mut p| ponder(p.bypass_change_detection(), dt));
    }
}

fn systems_with_commands(n: usize) -> Trial {
    ComputeTaskPool::get_or_init(TaskPool::new);
    let mut schedule = Schedule::default();
    schedule.set_executor(MultiThreadedExecutor::new());
    schedule.add_systems((plan::<Position>, plan::<Rotation>));
    looping(n, |_| move |Bevy(world): &mut Bevy, _| schedule.run(world))
}

fn plan<T: Vector + Component<Mutability = Mutable>>(
    mut agents: Query<&mut T>,
    mut commands: Commands,
) {
    let dt = time_step();
    agents.iter_mut().for_each(|mut agent| ponder(agent.bypass_change_detection(), dt));
    commands.spawn(standard(0));
}
