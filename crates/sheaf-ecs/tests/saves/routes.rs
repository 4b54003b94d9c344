//! Hooks, events, indexes and the like hold on every route by which an entity enters or leaves a world.

use std::time::Duration;

use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::Rows;

use super::{assert_fails, bytes};
use crate::disk::Disk;

/// Its hooks keep [`Charted`] up to date.
#[derive(Component, Data, Clone)]
#[component(name = "RouteBuoy", on_add = |_, _, commands| commands.queue(chart(1)))]
#[component(on_remove = |_, _, commands| commands.queue(chart(-1)))]
struct Buoy([i32; 2]);

#[derive(Resource, Default)]
#[resource(transient)]
struct Charted(i32);

fn chart(change: i32) -> impl FnOnce(&mut World) {
    move |world| world.resource_mut::<Charted>().unwrap().0 += change
}

#[derive(Component, Data, Clone)]
#[component(name = "RouteSea")]
struct Sea;

#[derive(Component, Data, Clone)]
#[component(name = "RouteMenu")]
struct Menu;

#[derive(Resource, Data, Clone, Default)]
#[data(name = "RouteTide")]
struct Tide(u32);

fn with_indexes(mut world: World) -> World {
    world.init_resource::<Charted>();
    world.add_grid([8, 8], |buoy: &Buoy| buoy.0).unwrap();
    world.add_spatial_index(|buoy: &Buoy| buoy.0.map(|side| side as f32)).unwrap();
    world.define_state::<Sea>().while_covered(WhileCovered::Disable).register().unwrap();
    world
}

/// Both indexes find buoys at just these places along the first axis, and the hooks have counted them.
#[track_caller]
fn assert_buoys(world: &World, places: &[i32]) {
    let grid = world.grid::<Buoy, 2>().unwrap();
    let in_cells = (0..8).flat_map(|x| grid.at([x, 0]).iter().map(move |_| x));
    assert_eq!(Vec::from_iter(in_cells), places);
    let space = world.spatial_index::<Buoy, [f32; 2]>().unwrap();
    let outward = space.nearest_first([0.0; 2]).map(|near| near.offset[0] as i32);
    assert_eq!(Vec::from_iter(outward), places);
    assert_eq!(world.resource::<Charted>().unwrap().0, places.len() as i32);
}

fn scene(text: &str) -> Scene {
    text.parse().unwrap()
}

fn open(disk: &Disk, world: &mut World) -> Store {
    Store::options().open_backend(disk.clone(), world).unwrap()
}

#[test]
fn hooks_and_indexes_follow_a_scene_a_merge_and_a_state() {
    let mut world = with_indexes(World::new());
    world.push_state::<Sea>().unwrap();
    let first = scene("[entity.a]\nRouteBuoy = [1, 0]\n[entity.b]\nRouteBuoy = [2, 0]");
    let mut level = world.spawn_scene(&first).unwrap();
    assert_buoys(&world, &[1, 2]);
    let second = scene("[entity.a]\nRouteBuoy = [3, 0]\n[entity.c]\nRouteBuoy = [4, 0]");
    world.reload_scene(&mut level, &second).unwrap();
    assert_buoys(&world, &[3, 4]);

    world.push_state::<Menu>().unwrap();
    world.spawn(Buoy([5, 0]));
    world.merge(&*bytes(&world)).unwrap();
    assert_buoys(&world, &[3, 3, 4, 4, 5, 5]);
    world.pop_state().unwrap();
    assert_buoys(&world, &[3, 3, 4, 4]);
    world.despawn_scene(level).unwrap();
    assert_buoys(&world, &[3, 4]);
    world.pop_state().unwrap();
    assert_buoys(&world, &[]);
}

#[test]
fn hooks_and_indexes_follow_a_clone_a_column_and_a_move_between_worlds() {
    let index = EntityIndex::new();
    let [mut home, mut abroad] = [(); 2].map(|()| with_indexes(World::with_index(&index)));
    let buoy = home.component_id::<Buoy>();
    let ids = home.spawn_rows(Rows::new(3).column(buoy, "0[0]", &[1, 2, 3])).unwrap();
    let ids = Vec::from_iter(ids);
    home.clone_entity(ids[0]).unwrap();
    assert_buoys(&home, &[1, 1, 2, 3]);

    home.move_entity(ids[1], &mut abroad).unwrap();
    abroad.grid_mut::<Buoy, 2>().unwrap().set(ids[1], Buoy([6, 0])).unwrap();
    let taken = home.take_entities([ids[2]]).unwrap();
    abroad.put_back_entities(taken, |other| other);
    assert_buoys(&home, &[1, 1]);
    assert_buoys(&abroad, &[3, 6]);
}

#[test]
fn a_store_keeps_what_an_event_does_at_the_commit_and_no_copy_hears_the_event_again() {
    struct Surge;

    let watched = || {
        let mut world = with_indexes(World::new());
        world.init_resource::<Tide>();
        world.observe(|_: On<Surge>, mut tide: ResMut<Tide>| tide.0 += 1).unwrap();
        world
    };
    let mut world = watched();
    let disk = Disk::default();
    let mut store = open(&disk, &mut world);
    let mut transaction = store.transaction(&mut world);
    let buoy = transaction.spawn(Buoy([1, 0]));
    transaction.trigger(buoy, Surge);
    transaction.commit().unwrap();
    assert_buoys(&world, &[1]);
    store.close().unwrap();

    let [mut recovered, mut loaded, mut copy] = [(); 3].map(|()| watched());
    open(&disk, &mut recovered);
    loaded.load(&*bytes(&world)).unwrap();
    Replica::new().apply(&mut copy, &Feed::new().delta(&world).unwrap()).unwrap();
    // A store is opened as a save is loaded, so only the delta runs hooks.
    for (mut world, hooks) in [(recovered, 0), (loaded, 0), (copy, 1)] {
        assert_eq!(world.resource::<Charted>().unwrap().0, hooks);
        assert_eq!(world.grid::<Buoy, 2>().unwrap().at([1, 0]), [buoy]);
        assert!(world.trigger(buoy, Surge));
        assert_eq!(world.resource::<Tide>().unwrap().0, 2);
    }
}

#[test]
fn a_resource_has_changed_if_a_scene_or_a_verb_by_name_wrote_it() {
    let mut world = World::new();
    let has_changed = |world: &mut World| world.call(|tide: Res<Tide>| tide.is_changed()).unwrap();
    let mut level = world.spawn_scene(&scene("[resource]\nRouteTide = 1")).unwrap();
    assert!(has_changed(&mut world));
    world.reload_scene(&mut level, &scene("[resource]\nRouteTide = 1\n[entity.a]")).unwrap();
    world.merge(&*bytes(&world)).unwrap();
    world.push_state::<Menu>().unwrap();
    assert!(!has_changed(&mut world));
    world.reload_scene(&mut level, &scene("[resource]\nRouteTide = 2")).unwrap();
    assert!(has_changed(&mut world));
    world.set_resource_value("RouteTide", "0", 3).unwrap();
    assert!(has_changed(&mut world));
}

#[test]
fn timers_and_streams_go_on_alike_in_a_scene_a_clone_and_a_transaction() {
    #[derive(Component, Data, Clone)]
    #[component(name = "RouteFuse")]
    struct Fuse {
        timer: Timer,
        dice: RandomStream,
    }

    let burn = |fuse: &mut Fuse| {
        let step = Duration::from_secs(1) / 60;
        Vec::from_iter((0..70).map(|_| (fuse.timer.tick(step), fuse.dice.random::<u64>())))
    };
    let mut fuse =
        Fuse { timer: Timer::repeating(Duration::from_secs(1)), dice: RandomStream::new(u64::MAX) };
    burn(&mut fuse);
    let mut world = World::new();
    let original = world.spawn(fuse.clone());
    burn(world.transaction().get_mut::<Fuse>(original).unwrap());
    world.clone_entity(original).unwrap();
    world.spawn_scene(&scene(world.to_scene().unwrap().text())).unwrap();
    let futures = Vec::from_iter(world.query_mut::<&mut Fuse>().into_iter().map(burn));
    assert_eq!(futures, vec![burn(&mut fuse); 4]);
}

#[test]
fn a_module_starts_up_once_whether_it_is_installed_before_or_after_a_store_is_opened() {
    struct Harbour;

    impl Module for Harbour {
        fn install(self, world: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
            world.init_resource::<Tide>();
            world.on_add::<Buoy>(|_, _, commands| commands.insert_resource(Tide(7)));
            let set_up = |world: &mut World| {
                world.push_state::<Sea>()?;
                world.spawn_scene(&scene("[entity.a]\nRouteBuoy = [1, 0]")).map(drop)
            };
            schedule.add(Phase::Startup, set_up.named("set up"));
            Ok(())
        }
    }

    let disk = Disk::default();
    for is_installed_first in [true, false, true] {
        let mut world = with_indexes(World::new());
        let mut schedule = Schedule::new();
        if is_installed_first {
            schedule.install(&mut world, Harbour).unwrap();
        }
        let mut store = open(&disk, &mut world);
        schedule.install(&mut world, Harbour).unwrap();
        schedule.start_up(&mut world).unwrap();
        assert_eq!(world.query::<&Buoy>().with::<Sea>().count(), 1);
        assert_eq!(world.resource::<Tide>().unwrap().0, 7);
        assert!(!world.to_scene().unwrap().text().contains("set up"));
        store.persist(&mut world).unwrap();
        store.close().unwrap();
    }
}

#[test]
fn a_presentation_can_search_and_draw_streams_but_neither_move_nor_use_up_numbers() {
    let mut world = with_indexes(World::new());
    world.insert_resource(Random::new(1));
    world.define_resource(Schema::record("RouteWind").field::<u8>("knots")).unwrap();
    let buoy = world.spawn(Buoy([1, 0]));
    let checksum = world.checksum().unwrap();
    let mut present = |systems: Systems| {
        Schedule::presentation().add(Phase::Update, systems).run(&mut world, Duration::ZERO)
    };
    let look = move |buoys: Query<&Buoy>, grid: Grid<Buoy>, random: Res<Random>| {
        assert_eq!(buoys.shuffled_ids(&mut random.numbered_stream(0)), grid.at([1, 0]));
    };
    present(look.named("look")).unwrap();

    assert_fails(present((|_: GridMut<Buoy>| {}).named("grid")), &["grid", "RouteBuoy"]);
    let space = |_: SpatialIndexMut<Buoy, [f32; 2]>| {};
    assert_fails(present(space.named("space")), &["space", "RouteBuoy"]);
    assert_fails(present((|_: ResMut<Random>| {}).named("dice")), &["dice", "Random"]);
    let clone = move |mut commands: Commands| assert!(commands.clone_entity(buoy).is_transient());
    present(clone.named("clone")).unwrap();
    let blow = |mut commands: Commands| commands.set_resource_value("RouteWind", "knots", 1);
    assert_fails(present(blow.named("blow")), &["RouteWind"]);
    assert_eq!((world.checksum().unwrap(), world.len()), (checksum, 2));
}

#[test]
fn the_simulation_cannot_move_a_transient_entity_through_an_index() {
    let mut world = with_indexes(World::new());
    world.spawn(Buoy([1, 0]));
    let spark = world.spawn((Transient, Buoy([2, 0])));
    let push = move |mut grid: GridMut<Buoy>| {
        assert!(!grid.contains(spark) && !grid.hide(spark));
        assert!(grid.set(spark, Buoy([3, 0])).is_err());
    };
    Schedule::new().add(Phase::FixedUpdate, push).step(&mut world).unwrap();
    assert_eq!(world.grid::<Buoy, 2>().unwrap().at([2, 0]), [spark]);
}
