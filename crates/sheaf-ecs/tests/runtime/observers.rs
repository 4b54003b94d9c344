//! Hearing of entities that enter or leave a run-time query, and of removals by id.

use sheaf_ecs::Error;
use sheaf_ecs::runtime::DynamicQuery;

use super::*;

#[test]
fn entering_and_leaving_a_run_time_query_are_observed() {
    for definition in every_storage() {
        let mut world = World::new();
        let heat = world.define_component(definition).unwrap();
        world.register::<(Mass, Spot, Opaque)>().unwrap();
        let query = world.parse_query("Heat, Mass | Spot, !Opaque").unwrap();
        let (entered, heard) = std::sync::mpsc::channel();
        let left = entered.clone();
        world.on_enter_dynamic(&query, move |_, _, _| entered.send("in").unwrap()).unwrap();
        let exit = world.on_exit_dynamic(&query, move |_, _, _| left.send("out").unwrap()).unwrap();
        let hear = |expected: &[&str]| assert_eq!(Vec::from_iter(heard.try_iter()), expected);

        let stove = world.spawn(Mass(1.0));
        hear(&[]);
        world.add_ids(stove, &[heat]).unwrap();
        hear(&["in"]);
        world.insert(stove, Spot::default()).unwrap();
        world.remove::<Mass>(stove).unwrap();
        hear(&[]);
        world.insert(stove, Opaque).unwrap();
        world.remove::<Opaque>(stove).unwrap();
        world.remove_ids(stove, &[heat]).unwrap();
        hear(&["out", "in", "out"]);
        assert!(world.unobserve(exit));
        world.add_ids(stove, &[heat]).unwrap();
        world.despawn(stove).unwrap();
        hear(&["in"]);
    }
}

#[test]
fn a_query_that_only_excludes_hears_of_every_other_spawn() {
    let mut world = World::new();
    let query = DynamicQuery::new().not([world.component_id::<Opaque>()]);
    world.on_enter_dynamic(&query, |one, _, commands| commands.insert(one, Mass(1.0))).unwrap();
    let spawned = [None, Some(Opaque)].map(|part| world.spawn(part));
    assert_eq!(spawned.map(|one| world.has::<Mass>(one)), [true, false]);
}

#[test]
fn an_observers_query_is_checked() {
    let mut world = World::new();
    let mut other = World::new();
    let changed = DynamicQuery::new().changed(world.component_id::<Spot>());
    let refused = world.on_enter_dynamic(&changed, |_, _, _| {}).unwrap_err().to_string();
    assert!(refused.contains("`Spot`") && refused.contains("on_set_id"), "{refused}");
    let foreign = other.component_id::<Mass>();
    let refused = world.on_exit_dynamic(&DynamicQuery::new().not([foreign]), |_, _, _| {});
    assert!(matches!(refused, Err(Error::ForeignComponent { .. })));
    assert!(matches!(world.removed_id(foreign, "mod"), Err(Error::ForeignComponent { .. })));
}

fn lost(world: &mut World, reader: &str) -> Vec<Entity> {
    let heat = world.component_named("Heat").unwrap().id();
    world.removed_id(heat, reader).unwrap().read().collect()
}

#[test]
fn each_reader_hears_once_of_the_removals_since_its_first_call() {
    let mut world = World::new();
    let heat = world.define_component(heat()).unwrap();
    let [a, b, c] = [(); 3].map(|()| world.spawn_values([(heat, kelvin(1.0))]).unwrap());
    assert_eq!(lost(&mut world, "early"), []);
    world.remove_ids(a, &[heat]).unwrap();
    assert_eq!(lost(&mut world, "late"), []);
    world.despawn(b).unwrap();
    assert_eq!(lost(&mut world, "early"), [a, b]);

    let snapshot = world.snapshot().unwrap();
    world.despawn(c).unwrap();
    assert_eq!([lost(&mut world, "early"), lost(&mut world, "late")], [vec![c], vec![b, c]]);
    world.restore(&snapshot).unwrap();
    #[cfg(feature = "save")]
    {
        let mut save = Vec::new();
        let mut loaded = World::new();
        world.save(&mut save).unwrap();
        loaded.define_component(super::heat()).unwrap();
        loaded.load(&*save).unwrap();
        loaded.despawn(c).unwrap();
        assert_eq!([lost(&mut loaded, "early"), lost(&mut loaded, "late")], [vec![c], vec![b, c]]);
    }
    assert_eq!([lost(&mut world, "early"), lost(&mut world, "late")], [vec![], vec![b]]);
}

#[test]
fn a_reader_that_keeps_up_misses_nothing_past_the_limit() {
    let mut world = World::new();
    let heat = world.define_component(heat()).unwrap();
    world.set_event_limit(4);
    let _ = [lost(&mut world, "keen"), lost(&mut world, "idle")];
    for _ in 0..10 {
        let stoves = [(); 6].map(|()| world.spawn_values([(heat, kelvin(1.0))]).unwrap());
        stoves.iter().for_each(|stove| world.despawn(stove).unwrap());
        assert_eq!(lost(&mut world, "keen"), stoves);
    }
    let idle = world.removed_id(heat, "idle").unwrap();
    assert_eq!((idle.missed(), idle.len()), (56, 4));
}
