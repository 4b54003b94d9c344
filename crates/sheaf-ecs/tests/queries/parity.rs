//! A run-time query follows every rule that a typed one does.

use std::sync::mpsc::channel;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::{Definition, DynamicQuery, EntityColumn, Optional};
use sheaf_ecs::{Filter, Result};

const MS: Duration = Duration::from_millis(1);

#[derive(Component, Data, Clone, Default)]
#[component(tracked)]
struct Hull {
    armour: u32,
}

#[derive(Component, Data, Clone, Copy, Default)]
#[component(soa, tracked)]
struct Spot {
    x: f32,
    y: f32,
}

#[derive(Component, Data, Clone, Default)]
#[component(sparse, tracked)]
struct Burn(u32);

#[derive(Component, Data, Clone, Default)]
#[component(sparse)]
struct Picked;

#[derive(Component, Data, Clone, Default)]
struct Docked;

fn world_of(ships: u32) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let ships = world.spawn_batch((0..ships).map(|armour| Hull { armour })).collect();
    world.component_id::<Spot>();
    world.component_id::<Burn>();
    world.component_id::<Picked>();
    world.component_id::<Docked>();
    (world, ships)
}

/// The entities that pass `F`, which must be those that `text` selects, in the same order.
#[track_caller]
fn both<F: Filter>(world: &World, text: &str, since: Tick) -> Vec<Entity> {
    let typed: Vec<_> = world.query::<Entity>().filter::<F>().since(since).iter().collect();
    let matches = world.select(&world.parse_query(text).unwrap().since(since)).unwrap();
    assert_eq!(matches.entities().collect::<Vec<_>>(), typed, "{text}");
    assert_eq!(matches.len(), typed.len(), "{text}");
    typed
}

fn compare_queries(world: &World, since: Tick) {
    macro_rules! compare {
        ($($text:literal => $filter:ty;)*) => { $(both::<$filter>(world, $text, since);)* };
    }
    compare! {
        "" => ();
        "Hull, Spot, !Docked" => (With<(Hull, Spot)>, Without<Docked>);
        "Hull, Disabled" => With<(Hull, Disabled)>;
        "Hull, ?Disabled" => With<(Hull, Option<Disabled>)>;
        "Burn, Picked" => With<(Burn, Picked)>;
        "Spot, !Burn, !Picked" => (With<Spot>, Without<Burn>, Without<Picked>);
        "Docked | Burn | Picked" => Or<(With<Docked>, With<Burn>, With<Picked>)>;
        "Spot | Disabled, Burn | Docked" =>
            (Or<(With<Spot>, With<Disabled>)>, Or<(With<Burn>, With<Docked>)>);
        "added(Spot)" => Added<Spot>;
        "changed(Hull)" => Changed<Hull>;
        "changed(Hull), changed(Spot)" => (Changed<Hull>, Changed<Spot>);
        "changed(Hull), !Picked" => (Changed<Hull>, Without<Picked>);
        "changed(Hull), Picked" => (Changed<Hull>, With<Picked>);
        "added(Burn), ?Disabled" => (Added<Burn>, With<Option<Disabled>>);
        "changed(Burn), changed(Hull)" => (Changed<Burn>, Changed<Hull>);
    }

    let query = world.query::<(Entity, &Hull, Option<&Burn>)>().without::<Picked>();
    let mut typed = Vec::new();
    query.for_each(|(ship, hull, burn)| typed.push((ship, hull.armour, burn.map(|burn| burn.0))));
    let id = |name| world.component_named(name).unwrap().id();
    let hulls = world.column::<Hull>(id("Hull"), "").unwrap();
    let burns = world.column::<Burn>(id("Burn"), "").unwrap();
    let mut found = Vec::new();
    let mut matches = world.select(&world.parse_query("Hull, ?Burn, !Picked").unwrap()).unwrap();
    let selection = (EntityColumn, Optional(burns), hulls);
    let looped = matches.for_each_chunk(selection, |(ships, burns, hulls)| {
        let row = |at: usize| (ships[at], hulls[at].armour, burns.map(|burns| burns[at].0));
        found.extend((0..ships.len()).map(row));
    });
    looped.unwrap();
    assert_eq!(found, typed);
}

/// Does `verb` to `count` ships, one in every `step` from `first` on.
#[derive(Clone, Debug)]
struct Edit {
    verb: u8,
    first: usize,
    step: usize,
    count: usize,
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let step = prop_oneof![Just(1), 1..100_usize];
    let count = prop_oneof![1..10_usize, 1..700_usize];
    let edit = (0..10_u8, 0..3000_usize, step, count);
    let edit = edit.prop_map(|(verb, first, step, count)| Edit { verb, first, step, count });
    prop::collection::vec(edit, 0..10)
}

fn apply(world: &mut World, ships: &[Entity], edits: &[Edit]) {
    for edit in edits {
        for &ship in ships.iter().skip(edit.first).step_by(edit.step).take(edit.count) {
            if !world.has::<Hull>(ship) {
                continue;
            }
            let done = match edit.verb {
                0 | 1 => world.get_mut::<Hull>(ship).map(|hull| hull.armour += 1),
                2 => world.insert(ship, Spot::default()),
                3 | 4 => world.insert(ship, Burn(ship.index())),
                5 => world.insert(ship, Picked),
                6 => world.insert(ship, Docked),
                7 => world.insert(ship, Disabled),
                8 => world.remove::<(Burn, Spot)>(ship).map(drop),
                _ => world.despawn(ship).map(drop),
            };
            done.unwrap();
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// The ships fill more than a chunk, and the edits touch from a few of them to many.
    #[test]
    fn both_kinds_of_query_give_the_same_rows_in_the_same_order(early in edits(), late in edits()) {
        let (mut world, ships) = world_of(3000);
        let mut screen = Schedule::presentation();
        screen.add(Phase::Update, |world: &mut World, mut last: Local<Tick>| {
            compare_queries(world, *last);
            *last = world.tick();
        });
        apply(&mut world, &ships, &early);
        let snapshot = world.snapshot().unwrap();
        screen.run(&mut world, MS).unwrap();
        apply(&mut world, &ships, &late);
        screen.run(&mut world, MS).unwrap();
        world.restore(&snapshot).unwrap();
        screen.run(&mut world, MS).unwrap();
    }
}

#[test]
fn a_run_time_query_sees_a_restore_as_a_typed_one_does() -> Result<()> {
    let mut world = World::new();
    let mut screen = Schedule::presentation();
    let (tell, told) = channel();
    let ship = world.spawn(Hull { armour: 1 });
    let hull = world.component_id::<Hull>();
    let before = world.snapshot()?;
    world.get_mut::<Hull>(ship)?.armour = 5;
    screen.add(Phase::Update, move |world: &mut World, mut last: Local<Tick>| {
        let typed = world.query::<Entity>().filter::<Changed<Hull>>().since(*last).count();
        let by_id = DynamicQuery::new().changed(hull).since(*last);
        tell.send((typed, world.select(&by_id).unwrap().len())).unwrap();
        *last = world.tick();
    });
    (0..2).try_for_each(|_| screen.run(&mut world, MS))?;
    world.restore(&before)?;
    screen.run(&mut world, MS)?;
    assert_eq!(told.try_iter().last(), Some((1, 1)));
    Ok(())
}

#[test]
fn only_presentation_sees_what_a_restore_did_to_a_run_time_component() -> Result<()> {
    let tracked = || Definition::new(Schema::record("Heat").field::<f32>("kelvin")).tracked();
    for definition in [tracked(), tracked().sparse()] {
        let (mut world, ships) = world_of(3);
        let heat = world.define_component(definition)?;
        ships.iter().try_for_each(|ship| world.add_ids(ship, &[heat]))?;
        let before = world.snapshot()?;
        world.set_value(ships[1], heat, "kelvin", 5.0_f32)?;
        world.remove_ids(ships[2], &[heat])?;

        let seen = move |world: &World, since| {
            [DynamicQuery::new().added(heat), DynamicQuery::new().changed(heat)]
                .map(|query| Vec::from_iter(world.select(&query.since(since)).unwrap().entities()))
        };
        let (tell, told) = channel();
        let mut screen = Schedule::presentation();
        screen.add(Phase::Update, move |world: &mut World, mut last: Local<Tick>| {
            tell.send(seen(world, *last)).unwrap();
            *last = world.tick();
        });
        screen.run(&mut world, MS)?;
        let tick = world.tick();
        world.restore(&before)?;
        assert_eq!(seen(&world, tick), [[], []]);
        screen.run(&mut world, MS)?;
        assert_eq!(told.try_iter().last().unwrap(), [&ships[2..], &ships[1..]]);
        screen.run(&mut world, MS)?;
        assert_eq!(told.try_iter().last().unwrap(), [[], []]);
    }
    Ok(())
}

#[test]
fn a_written_slice_marks_its_rows_even_if_the_values_have_no_size() -> Result<()> {
    #[derive(Component, Clone, Copy)]
    #[component(soa, tracked)]
    struct Signal {
        payload: (),
    }

    let (mut world, ships) = world_of(3);
    ships.iter().try_for_each(|ship| world.insert(ship, Signal { payload: () }))?;
    world.insert(ships[1], Picked)?;
    let signals = world.soa_columns::<Signal>();
    let tick = world.tick();
    let picked = world.parse_query("Signal, Picked")?;
    world.select_mut(&picked)?.for_each_chunk(signals.write(), |_| {})?;
    assert_eq!(both::<Changed<Signal>>(&world, "changed(Signal)", tick), [ships[1]]);
    Ok(())
}

#[cfg(feature = "parallel")]
mod threads {
    use std::collections::HashSet;
    use std::sync::Mutex;
    use std::thread::{self, Thread};

    use super::*;

    /// For a typed and then a run-time parallel loop in a system, the thread of each run of rows.
    fn threads_of_runs(ships: u32, threads: usize) -> [Vec<Thread>; 2] {
        let (mut world, _) = world_of(ships);
        let hull = world.component_id::<Hull>();
        let (tell, told) = channel();
        let mut schedule = Schedule::new();
        schedule.set_threads(threads);
        schedule.add(Phase::Update, move |world: &mut World| {
            let seen = [Mutex::new(Vec::new()), Mutex::new(Vec::new())];
            let note = |kind: usize| {
                seen[kind].lock().unwrap().push(thread::current());
                // The pause lets every thread that may join in wake up.
                thread::sleep(MS);
            };
            world.query_mut::<&Hull>().par_for_each_chunk(|_| note(0));
            let mut matches = world.select(&DynamicQuery::new().all([hull])).unwrap();
            matches.par_for_each_chunk(EntityColumn, |_| note(1)).unwrap();
            tell.send(seen.map(|seen| seen.into_inner().unwrap())).unwrap();
        });
        schedule.run(&mut world, MS).unwrap();
        told.recv().unwrap()
    }

    fn is_caller(thread: &Thread) -> bool {
        thread.id() == thread::current().id()
    }

    #[test]
    fn a_schedule_with_one_thread_keeps_both_kinds_of_loop_on_it() {
        for threads in threads_of_runs(50_000, 1) {
            assert!(!threads.is_empty() && threads.iter().all(is_caller), "{threads:?}");
        }
    }

    #[test]
    fn both_kinds_of_loop_are_cut_alike_and_keep_to_the_threads_of_the_schedule() {
        let [typed, run_time] = threads_of_runs(50_000, 3);
        assert!(typed.len() > 3);
        assert_eq!(run_time.len(), typed.len());
        for threads in [typed, run_time] {
            let in_pool = |one: &Thread| one.name().is_some_and(|name| name.starts_with("sheaf-"));
            assert!(threads.iter().all(|one| is_caller(one) || in_pool(one)), "{threads:?}");
            assert!(threads.iter().map(Thread::id).collect::<HashSet<_>>().len() <= 3);
        }
    }

    #[test]
    fn a_small_loop_of_either_kind_is_cut_alike_too() {
        let [typed, run_time] = threads_of_runs(1000, 3);
        assert!(typed.len() > 3);
        assert_eq!(run_time.len(), typed.len());
    }
}
