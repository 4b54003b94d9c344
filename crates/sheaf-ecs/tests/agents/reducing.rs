//! Parallel sums, and the slices of parallel loops, depend on the state alone.

use std::sync::Mutex;

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

#[derive(Component, Data, Clone)]
struct Mass(f32);
#[derive(Component, Data, Clone)]
#[component(sparse)]
struct Charge(u32);
#[derive(Component)]
#[component(transient)]
struct Sprite(#[expect(dead_code, reason = "it only takes room")] [u8; 500]);

fn mass(n: u32) -> Mass {
    Mass(1.0 / (n % 1000 + 1) as f32)
}

fn add(a: f32, b: f32) -> f32 {
    a + b
}

/// Runs `work` in the simulation, on that many threads.
fn on_threads<T: Send + 'static>(
    threads: usize,
    world: &mut World,
    work: fn(&World) -> T,
) -> Result<T> {
    let (sender, receiver) = std::sync::mpsc::channel();
    let system = move |world: &World| sender.send(work(world)).unwrap();
    Schedule::new().set_threads(threads).add(Phase::FixedUpdate, system).step(world)?;
    Ok(receiver.recv().unwrap())
}

/// The bits were computed apart from the library, and hold without the `parallel` feature too.
#[test]
fn a_sum_of_floats_has_the_same_bits_on_any_threads() -> Result<()> {
    let total = |world: &World| world.query::<&Mass>().par_reduce(|| 0.0, |mass| mass.0, add);
    for (count, bits) in [(0, 0), (5, 0x4012_2223), (1000, 0x40EF_88F9), (100_000, 0x443B_230A)] {
        let mut world = World::new();
        world.spawn_batch((0..count).map(mass));
        for threads in [1, 2, 3, 7] {
            assert_eq!(on_threads(threads, &mut world, total)?.to_bits(), bits, "{count} rows");
        }
    }
    Ok(())
}

#[test]
fn values_are_combined_in_query_order() {
    #[derive(Component)]
    struct Other;

    for every in [1, 3, 100] {
        let mut world = World::new();
        let charge = |n: u32| (n / 4).is_multiple_of(every).then_some(Charge(n));
        world.spawn_batch((0..5000).map(|n| (mass(n), charge(n), (n % 3 == 0).then_some(Other))));
        let charged = world.query::<Entity>().with::<Charge>().grain(7);
        let listed = charged.par_reduce(Vec::new, |id| vec![id], |a, b| [a, b].concat());
        assert_eq!(listed, Vec::from_iter(&charged));
    }
}

#[test]
fn a_reduction_can_write() {
    let mut world = World::new();
    world.spawn_batch((0..100).map(Charge));
    let drain = |charge: &mut Charge| std::mem::take(&mut charge.0);
    assert_eq!(world.query_mut::<&mut Charge>().par_reduce(|| 0, drain, |a, b| a + b), 4950);
    assert_eq!(world.query::<&Charge>().par_reduce(|| 0, |charge| charge.0, u32::max), 0);
}

/// Sums, and the first entity and the length of each slice, of typed and run-time loops.
fn divisions(world: &World) -> (Vec<u32>, Vec<(usize, Entity, usize)>) {
    let slices = Mutex::new(Vec::new());
    let note = |site, ids: &[Entity]| slices.lock().unwrap().push((site, ids[0], ids.len()));
    let all = world.query::<(Entity, &Mass)>();
    let charged = all.clone().with::<Charge>();
    all.par_for_each_chunk(|(ids, _)| note(0, ids));
    charged.par_for_each_chunk(|(ids, _)| note(1, ids));
    for (site, text) in [(2, "Mass"), (3, "Mass, Charge")] {
        let mut matches = world.select(&world.parse_query(text).unwrap()).unwrap();
        matches
            .par_for_each_chunk(sheaf_ecs::runtime::EntityColumn, |ids| note(site, ids))
            .unwrap();
    }
    let mut slices = slices.into_inner().unwrap();
    slices.sort_unstable();
    let sums = [
        all.par_reduce(|| 0.0, |(_, mass)| mass.0, add),
        charged.par_reduce(|| 0.0, |(_, mass)| mass.0, add),
    ];
    (sums.map(f32::to_bits).into(), slices)
}

#[test]
fn what_is_no_state_moves_no_boundary() -> Result<()> {
    for every in [2, 40] {
        let charged = |n: &u32| (n / 10).is_multiple_of(every);
        let mut plain = World::new();
        let ids: Vec<_> = plain.spawn_batch((0..20_000).map(mass)).collect();
        for n in (0..20_000).filter(charged) {
            plain.insert(ids[n as usize], Charge(n))?;
        }
        // This world has another order in its sparse set, and things to draw.
        let mut drawn = World::new();
        drawn.spawn_batch((0..20_000).map(|n| (mass(n), Sprite([0; 500]))));
        for n in (0..20_000).rev().filter(charged) {
            drawn.insert(ids[n as usize], Charge(n))?;
        }
        drawn.spawn_batch((0..5000).map(|n| (Transient, mass(n), Charge(n))));
        assert_eq!(drawn.checksum()?, plain.checksum()?);
        let expected = on_threads(1, &mut plain, divisions)?;
        assert!(on_threads(3, &mut drawn, divisions)? == expected, "one in {every} is charged");
    }
    Ok(())
}
