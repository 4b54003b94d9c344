//! A parallel loop shares even a few rows among threads, in pieces that do not depend on them.

use std::sync::Mutex;

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;
use sheaf_ecs::system::Systems;

#[derive(Component)]
struct Agent(u32);

fn agents(count: u32) -> World {
    let mut world = World::new();
    world.spawn_batch((0..count).map(Agent));
    world
}

fn run_on(threads: usize, world: &mut World, system: Systems) -> Result<()> {
    Schedule::new().set_threads(threads).add(Phase::FixedUpdate, system).step(world).map(drop)
}

#[derive(Resource, Default)]
struct Slices(Mutex<Vec<(u32, usize)>>);

/// The first agent and the length of each slice.
fn slices(count: u32, threads: usize, grain: usize) -> Result<Vec<(u32, usize)>> {
    let mut world = agents(count);
    world.insert_resource(Slices::default());
    let list = move |agents: Query<&Agent>, slices: Res<Slices>| {
        let note = |agents: &[Agent]| slices.0.lock().unwrap().push((agents[0].0, agents.len()));
        agents.grain(grain).par_for_each_chunk(note);
    };
    run_on(threads, &mut world, list.into_systems())?;
    let mut slices = world.resource::<Slices>()?.0.lock().unwrap().clone();
    slices.sort_unstable();
    Ok(slices)
}

#[test]
fn slices_cover_the_rows_alike_on_any_threads() -> Result<()> {
    for count in [0, 1, 2, 33, 1000, 70_001] {
        let alone = slices(count, 1, 0)?;
        let end = alone
            .iter()
            .try_fold(0, |end, (first, len)| (*first == end).then_some(end + *len as u32));
        assert_eq!(end, Some(count));
        assert_eq!(slices(count, 3, 0)?, alone);
    }
    Ok(())
}

#[test]
fn the_grain_is_the_length_of_a_slice() -> Result<()> {
    assert_eq!(slices(10, 2, 4)?, [(0, 4), (4, 4), (8, 2)]);
    assert_eq!(slices(10, 2, usize::MAX)?, [(0, 10)]);
    Ok(())
}

#[test]
#[cfg(feature = "parallel")]
fn two_slow_rows_get_a_thread_each_on_every_run() -> Result<()> {
    use std::sync::Condvar;
    use std::time::Duration;

    fn meet(agents: Query<&Agent>) {
        let arrived = Mutex::new(0);
        let change = Condvar::new();
        agents.par_for_each(|_| {
            std::thread::sleep(Duration::from_millis(1));
            *arrived.lock().unwrap() += 1;
            change.notify_all();
            let patience = Duration::from_secs(60);
            let wait =
                change.wait_timeout_while(arrived.lock().unwrap(), patience, |count| *count < 2);
            assert!(!wait.unwrap().1.timed_out(), "the other row is on another thread");
        });
    }
    let mut world = agents(2);
    (0..3).try_for_each(|_| run_on(2, &mut world, meet.into_systems()))
}
