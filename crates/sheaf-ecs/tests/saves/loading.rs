//! What a load brings back, what it leaves alone, and what a save refuses.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::*;

#[test]
fn a_new_world_gets_every_kind_of_state_back() {
    let mut source = fleet(700);
    let mut world = loaded(&bytes(&source));
    assert_eq!(order(&world), order(&source));
    assert_eq!(*world.get::<Course>(nth(699)).unwrap(), Course { x: 699.0, y: -0.25, lane: 187 });
    assert_eq!(world.get::<Manifest>(nth(0)).unwrap(), source.get::<Manifest>(nth(0)).unwrap());
    assert_eq!(world.get::<Aim>(nth(3)).unwrap(), &Aim(nth(0)));
    assert!(world.has::<Pirate>(nth(3)) && !world.has::<Sprite>(nth(3)));
    assert!(world.sources::<Trades>(nth(0)).eq([nth(3), nth(1), nth(2)]));
    assert!(world.targets::<Trades>(nth(1)).eq([nth(2), nth(0)]));
    assert_eq!(world.relation::<Trades>(nth(3), nth(0)).unwrap().volume, 3);
    assert!(world.children(nth(4)).eq([nth(5), nth(2)]));
    assert_eq!(world.find("flagship"), Some(nth(4)));
    assert!(world.in_state::<Harbour>() && world.has::<Paused>(nth(0)));
    assert!(world.has_resource::<Tally>());
    for world in [&mut source, &mut world] {
        let docked = world.spawn(());
        assert!(world.has::<Harbour>(docked));
        world.pop_state().unwrap();
        assert!(!world.contains(docked) && !world.has::<Paused>(nth(0)));
        world.despawn(nth(4)).unwrap();
        assert!(!world.contains(nth(5)) && world.find("flagship").is_none());
    }
    assert!((0..9).all(|_| source.spawn(()) == world.spawn(())));
    assert_same(&source, &world);
}

#[test]
fn chosen_and_retired_ids_come_back() {
    let mut source = World::new();
    let [far, last, skipped] = [7 << 32 | 4_000_000_000, u64::MAX << 32 | 1, 1 << 32 | 3]
        .map(|bits| Entity::from_bits(bits).unwrap());
    [far, last, skipped].iter().for_each(|id| source.spawn_at(*id, Aim(*id)).unwrap());
    source.despawn(last).unwrap();
    let save = bytes(&source);
    let mut world = loaded(&save);
    assert!(save.len() < 400 && bytes(&world) == save);
    assert_eq!(world.get::<Aim>(far).unwrap(), &Aim(far));
    assert_eq!([(); 3].map(|()| world.spawn(())), [nth(0), nth(2), nth(4)]);
    assert!(world.spawn_at(last, ()).is_err());
}

#[test]
fn a_load_replaces_the_state_and_keeps_the_rest() {
    let (save, calls) = (bytes(&fleet(20)), Arc::new(AtomicU32::new(0)));
    let mut world = game(900);
    world.insert_resource(Window(7));
    world.add_value_index(|plating: &Plating| plating.0).unwrap();
    assert!(world.value_index::<Plating, i32>().unwrap().len() > 800);
    let counter = || {
        let calls = calls.clone();
        move |_, _: &World, _: &mut Commands| _ = calls.fetch_add(1, Relaxed)
    };
    world.on_add::<Plating>(counter());
    world.on_remove::<Plating>(counter());
    let raft = world.define_bundle::<Plating>("Raft").register().unwrap();
    let before = world.tick();

    world.load(&*save).unwrap();
    assert!(bytes(&world) == save);
    assert_eq!(calls.load(Relaxed), 0);
    assert_eq!(world.resource::<Window>().unwrap(), &Window(7));
    assert!(!world.has_resource::<Time>() && world.query::<&Sprite>().iter().next().is_none());
    assert_eq!(world.value_index::<Plating, i32>().unwrap().get(9).count(), 18);
    assert_eq!(world.value_index::<Plating, i32>().unwrap().len(), 18);
    let changed = |world: &World, since| {
        world.query::<Entity>().filter::<Changed<Plating>>().since(since).iter().count()
    };
    assert_eq!((changed(&world, before), changed(&world, world.tick())), (18, 0));
    raft.spawn(&mut world, Plating(1));
    assert_eq!(calls.load(Relaxed), 1);
}

#[test]
fn staged_commands_stop_a_save_and_end_with_a_load() {
    let (save, mut world) = (bytes(&fleet(8)), fleet(30));
    world.commands().despawn(nth(0));
    let mut written = Vec::new();
    assert_fails(world.save(&mut written), &["staged commands", "flush"]);
    assert!(written.is_empty());
    world.commands().spawn(Pirate);
    world.load(&*save).unwrap();
    world.flush().unwrap();
    assert!(bytes(&world) == save);
}

#[test]
fn a_queued_closure_can_load() {
    let (save, mut world) = (bytes(&fleet(8)), fleet(30));
    let (copy, mut commands) = (save.clone(), world.commands());
    commands.queue(move |world| world.load(&*copy));
    commands.spawn(Pirate);
    commands.despawn(nth(1));
    world.flush().unwrap();
    assert!(bytes(&world) == save);
}

#[test]
fn a_type_without_data_is_an_error_that_names_both_remedies() {
    #[derive(Component)]
    struct Socket;
    #[derive(Resource)]
    struct Device;
    #[derive(Relation)]
    struct Wired;
    struct Ping;
    #[derive(Default)]
    struct Cache;

    let mut world = World::new();
    let entity = world.spawn(Socket);
    assert_fails(world.save(Vec::new()), &["component `Socket`", "derive `Data`", "transient"]);
    assert_fails(world.checksum(), &["component `Socket`"]);
    world.saver().without::<Socket>().save(Vec::new()).unwrap();
    world.remove::<Socket>(entity).unwrap();
    world.insert_resource(Device);
    assert_fails(world.save(Vec::new()), &["resource `Device`", "#[resource(transient)]"]);
    world.remove_resource::<Device>();
    world.relate(entity, Wired, entity).unwrap();
    assert_fails(world.save(Vec::new()), &["relation `Wired`", "derive `Data`"]);
    world.clear();
    world.send_event(Ping);
    assert_fails(world.save(Vec::new()), &["event `Ping`", "register_transient"]);
    world.register_transient::<Ping>();
    world.run(|_: Local<Cache>, _: Commands| {}).unwrap();
    assert_fails(world.save(Vec::new()), &["local `Cache`", "register_data"]);
    world.register_transient::<Cache>();
    world.save(Vec::new()).unwrap();
}

#[test]
fn namesakes_are_refused_until_one_is_chosen() {
    #[derive(Component, Data)]
    #[data(name = "Twin")]
    struct First(u8);
    #[derive(Component, Data)]
    #[data(name = "Twin")]
    struct Second(u8);

    let mut world = World::new();
    let entity = world.spawn(First(1));
    let save = bytes(&world);
    world.spawn(Second(2));
    assert_fails(world.save(Vec::new()), &["`Twin`", "name = "]);
    let mut world = World::new();
    assert_fails(world.load(&*save), &["`Twin`", "First", "Second"]);
    world.register::<Second>().unwrap();
    world.load(&*save).unwrap();
    assert_eq!(world.get::<Second>(entity).unwrap().0, 1);
}

#[test]
fn an_unknown_type_is_an_error_or_is_kept() {
    let mut source = fleet(8);
    let heat = source.define_component(Schema::record("ModHeat").field::<f32>("kelvin")).unwrap();
    source.add_ids(nth(2), &[heat]).unwrap();
    source.set_value(nth(2), heat, "kelvin", 300.0f32).unwrap();
    let (save, mut world) = (bytes(&source), fleet(9));
    let (before, known) = (bytes(&world), world.component_types().len());
    assert_fails(world.load(&*save), &["unknown component `ModHeat`", "keep_unknown"]);
    assert!(bytes(&world) == before && world.component_types().len() == known);

    assert_eq!(world.loader().keep_unknown().load(&*save).unwrap().kept(), ["ModHeat"]);
    let heat = world.component_named("ModHeat").unwrap().id();
    assert_eq!(world.get_value(nth(2), heat, "kelvin").unwrap(), Value::F32(300.0));
    assert!(bytes(&world) == save);
}

#[test]
fn a_tool_without_the_types_reads_a_save_and_writes_it_again() {
    let source = game(300);
    let save = bytes(&source);
    let mut world = tool(&save);
    assert!(world.component_info_of::<Course>().is_none());
    assert!(tool(&bytes(&fleet(8))).children(nth(4)).eq([nth(5), nth(2)]));
    assert!(bytes(&world) == save);
    assert_same(&source, &world);
    let resources: Vec<_> =
        world.kept_resources().map(|kept| (kept.name(), kept.value())).collect();
    assert_eq!(resources, [("Tally", &source.resource::<Tally>().unwrap().to_value().unwrap())]);
    let links = world.relation_values("Trades").unwrap();
    assert!(!links.is_empty() && links == source.relation_values("Trades").unwrap());

    world.despawn(links[0].0).unwrap();
    assert!(world.relation_values("Trades").unwrap().len() < links.len());
    assert_eq!(loaded(&bytes(&world)).len(), world.len());
    world.load(&*bytes(&World::new())).unwrap();
    assert_eq!(world.kept_resources().count(), 0);
}

#[test]
fn a_chain_a_million_deep_is_saved_and_loaded() {
    let mut source = World::new();
    let root = source.spawn(());
    let leaf = (1..1_000_000).fold(root, |parent, _| source.spawn_child(parent, ()).unwrap());
    assert_eq!(loaded(&bytes(&source)).ancestors(leaf).count(), 999_999);
}

#[test]
fn unusual_layouts_and_values_of_no_size_come_back() {
    /// Larger than its one byte of data.
    #[derive(Component, Data, Debug, PartialEq)]
    #[repr(align(256))]
    struct Aligned(u8);
    #[derive(Component, Data, Debug, PartialEq)]
    struct Hollow((), [u8; 0]);
    #[derive(Component, Data, Debug, PartialEq)]
    struct Skipped(#[data(skip)] String);

    let mut source = World::new();
    source.spawn_batch((0..300).map(|n| (Aligned(n as u8), Hollow((), []), Skipped("x".into()))));
    let save = bytes(&source);
    let world = loaded(&save);
    let (aligned, skipped) = world.get::<(Aligned, Skipped)>(nth(299)).unwrap();
    assert_eq!((aligned, skipped.0.as_str()), (&Aligned(43), ""));
    assert!(std::ptr::from_ref(aligned).is_aligned() && world.has::<Hollow>(nth(299)));
    assert!(bytes(&tool(&save)) == save);
}

#[test]
fn a_drop_that_panics_leaves_the_loaded_world_whole() {
    #[derive(Component)]
    struct Mine;
    impl Drop for Mine {
        fn drop(&mut self) {
            std::panic::resume_unwind(Box::new("boom"));
        }
    }

    let (save, mut world) = (bytes(&game(8)), World::new());
    world.spawn_batch([Mine, Mine]);
    let load = std::panic::AssertUnwindSafe(|| world.load(&*save));
    assert!(std::panic::catch_unwind(load).is_err());
    assert!(bytes(&world) == save);
}

#[test]
fn a_world_on_a_shared_index_keeps_its_range_and_its_guests() {
    let pair = || {
        let index = EntityIndex::new();
        [World::with_index(&index), World::with_index(&index)]
    };
    let [mut first, mut second] = pair();
    let (guest, away, own) = (first.spawn(Plating(1)), second.spawn(Pirate), second.spawn(Pirate));
    first.move_entity(guest, &mut second).and(second.move_entity(away, &mut first)).unwrap();
    second.insert(own, Aim(guest)).and(second.relate(own, ChildOf, guest)).unwrap();
    let (save, [mut other_first, mut other_second]) = (bytes(&second), pair());
    assert_fails(other_first.load(&*save), &["16777216..33554432", "merge"]);
    other_first.load(&*bytes(&first)).and(other_second.load(&*save)).unwrap();
    assert!(bytes(&tool(&save)) == save);
    for [first, second] in [[&mut first, &mut second], [&mut other_first, &mut other_second]] {
        second.despawn(guest).and(first.move_entity(away, second)).unwrap();
        let visitor = second.spawn(());
        assert_eq!(visitor.index(), own.index());
        // The dead guest's index goes home once enough others have come.
        for settler in [first.spawn(()), first.spawn(())] {
            first.move_entity(settler, second).unwrap();
        }
        assert_eq!(first.spawn(()).index(), guest.index());
    }
    assert_same(&first, &other_first);
    assert_same(&second, &other_second);
    let map = first.merge(&*save).unwrap();
    assert!(map.iter().all(|(_, new)| new.index() < 1 << 24));
}

#[test]
fn membership_of_archetypes_comes_back() {
    #[archetype]
    struct Hulk {
        plating: Plating,
    }
    #[archetype(extends(Hulk))]
    struct Galleon {
        course: Course,
    }

    let mut source = World::new();
    let ship = Galleon { plating: Plating(4), course: Course::default() }.spawn(&mut source);
    let lookalike = source.spawn((Plating(4), Course::default()));
    let world = loaded(&bytes(&tool(&bytes(&source))));
    assert_eq!(world.archetypes_of(ship).unwrap(), ["Galleon", "Hulk"]);
    assert!(world.archetypes_of(lookalike).unwrap().is_empty());
    assert_eq!(Hulk::read_all(&world, ship).unwrap().plating.0, 4);
}

#[test]
fn kept_relations_work_by_name_and_in_transactions() {
    #[derive(Relation, Data)]
    #[relation(exclusive)]
    struct Tows(u8);

    let mut source = fleet(8);
    source.relate(nth(0), Tows(1), nth(1)).unwrap();
    let (save, mut world) = (bytes(&source), tool(&bytes(&source)));
    let mut transaction = world.transaction();
    transaction.despawn(nth(0)).unwrap();
    transaction.rollback();
    assert!(bytes(&world) == save);
    for world in [&mut source, &mut world] {
        world.relate_named(nth(0), "Tows", nth(2), Tows(2).to_value().unwrap()).unwrap();
        world.set_relation_value(nth(3), "Trades", nth(0), "volume", 8).unwrap();
        assert!(world.unrelate_named(nth(1), "Trades", nth(2)).unwrap());
        assert_eq!(world.get_relation_value(nth(0), "Tows", nth(2), "0").unwrap(), Value::U8(2));
    }
    assert_same(&source, &world);
}

#[test]
fn a_state_callback_that_loads_leaves_exactly_what_was_saved() {
    #[derive(Component, Data)]
    struct Campaign;
    #[derive(Component, Data)]
    struct Defeat;
    let (mut world, mut checkpoint) = (World::new(), Vec::new());
    world.push_state::<Campaign>().unwrap();
    let hero = world.spawn(());
    world.save(&mut checkpoint).unwrap();
    let saved = world.checksum().unwrap();

    let reload = move |world: &mut World| _ = world.load(&checkpoint[..]).unwrap();
    world.define_state::<Defeat>().on_exit(reload).register().unwrap();
    world.push_state::<Defeat>().unwrap();
    world.pop_state().unwrap();
    assert!(world.in_state::<Campaign>() && world.contains(hero));
    assert_eq!(world.checksum().unwrap(), saved);
}
