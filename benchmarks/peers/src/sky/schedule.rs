//! sky_ecs: the scheduled frame, and two slow systems with commands.

use bench_harness::kernel::{bump, ponder, time_step};
use bench_harness::workload::{SYSTEMS_PER_COUNTER, looping};
use bench_harness::{Contender, Digest, Trial, Work, counter_components};
use sky_ecs::{Commands, Update, View, World};

use super::{Position, Rotation, Sky, standard};

/// As the least number of systems that go to threads together, this keeps all on the calling thread.
pub const SERIAL: usize = usize::MAX;
/// The least that the setting allows.
pub const THREADS: usize = 2;

counter_components!();

pub fn contenders() -> [Contender; 2] {
    [
        Contender::new(Work::Schedule, "sky", frame),
        Contender::new(Work::SystemsWithCommands, "sky", systems_with_commands),
    ]
}

pub fn run_frame(world: &mut World) {
    world.tick_with_delta(time_step()).unwrap();
}

macro_rules! add_bumps {
    ($stage:ident, $step:ident, $($counter:ty),*) => {$(
        $stage.add(move |view: View<(&mut $counter, &Seed)>| {
            view.for_each(|counter, seed| bump(counter, seed.0, $step));
        });
    )*};
}

/// Systems this small are quicker on the calling thread than handed to the pool.
fn frame(n: usize) -> Trial {
    let mut world = World::new();
    world.spawn_batch((0..n).map(counters));
    let mut stage = world.stage(Update);
    stage.parallel_wave_min_systems(SERIAL).unwrap();
    for step in 0..SYSTEMS_PER_COUNTER {
        add_bumps!(stage, step, A, B, C, D, E);
    }
    Trial::new(world, run_frame, |world| {
        let mut digest = Digest::default();
        world.query::<(&Seed, &A, &B, &C, &D, &E)>().for_each(|seed, a, b, c, d, e| {
            digest.add([seed.0, a.0, b.0, c.0, d.0, e.0].map(u64::from));
        });
        digest
    })
}

macro_rules! plan {
    ($component:ty) => {
        |agents: View<&mut $component>, mut commands: Commands| {
            let dt = time_step();
            agents.for_each(|agent| ponder(agent, dt));
            commands.spawn(standard(0));
        }
    };
}

fn systems_with_commands(n: usize) -> Trial {
    looping(n, |Sky(world)| {
        let mut stage = world.stage(Update);
        stage.parallel_wave_min_systems(THREADS).unwrap();
        stage.add(plan!(Position)).add(plan!(Rotation));
        |Sky(world): &mut Sky, _| run_frame(world)
    })
}
