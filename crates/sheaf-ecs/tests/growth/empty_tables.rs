//! Worlds whose entities have left many tables behind.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use sheaf_ecs::runtime::DynamicQuery;

use super::*;

macro_rules! tags {
    ($($tag:ident)*) => {
        $(
            #[derive(Component, Data, Clone, Copy)]
            struct $tag;
        )*

        const TOGGLES: &[fn(&mut World, Entity)] = &[$(
            |world, id| match world.has::<$tag>(id) {
                true => world.remove::<$tag>(id).unwrap(),
                false => world.insert(id, $tag).unwrap(),
            }
        ),*];
    };
}

tags!(A B C D E F G H I J K L M N O P);

/// What the system of [`schedule`] saw in the last frame.
#[derive(Resource, Default)]
#[resource(transient)]
struct Visited(Vec<Entity>);

fn schedule() -> Schedule {
    fn visit(all: Query<Entity, With<Number>>, mut visited: ResMut<Visited>) {
        visited.0 = all.iter().collect();
    }
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, visit);
    schedule
}

fn churn(world: &mut World, ids: &[Entity], toggles: usize, dice: &mut Dice) {
    for _ in 0..toggles {
        TOGGLES[dice.below(TOGGLES.len())](world, ids[dice.below(ids.len())]);
    }
}

/// 200 entities, which have made thousands of tables.
fn churned() -> (World, Vec<Entity>) {
    let (mut world, ids) = numbered(200);
    churn(&mut world, &ids, 6000, &mut Dice(1));
    assert!(world.tables().len() > 4000);
    (world, ids)
}

/// A world in the same state that has no past.
fn anew(world: &mut World) -> World {
    let mut copy = world.snapshot().unwrap().fork();
    copy.shrink_to_fit();
    assert!(copy.tables().len() <= world.len() + 1);
    assert_same(world, &copy);
    copy
}

fn query_order(world: &World) -> Vec<Entity> {
    world.tables().flat_map(|table| table.entities()).copied().collect()
}

#[test]
fn queries_snapshots_and_checksums_pass_over_empty_tables() {
    let costs = |world: &mut World| {
        let first_query = bytes_allocated_by(|| _ = world.query::<&Number>().iter().count());
        world.checksum().unwrap();
        let checksum = bytes_allocated_by(|| _ = world.checksum().unwrap());
        let _earlier = world.snapshot().unwrap();
        let snapshot = bytes_allocated_by(|| _ = world.snapshot().unwrap());
        let fork = bytes_allocated_by(|| _ = world.snapshot().unwrap().fork());
        [first_query, checksum, snapshot, fork]
    };
    let (mut world, _) = churned();
    let fresh = costs(&mut anew(&mut world));
    let worn = costs(&mut world);
    assert!(worn.iter().zip(fresh).all(|(worn, fresh)| *worn <= 2 * fresh), "{worn:?} {fresh:?}");
}

#[test]
fn tables_that_a_mass_despawn_empties_fall_asleep_within_frames() {
    let (mut world, ids) = numbered(1000);
    churn(&mut world, &ids, 8000, &mut Dice(2));
    ids[10..].iter().for_each(|id| world.despawn(id).unwrap());
    let mut schedule = Schedule::new();
    (0..64).for_each(|_| schedule.run(&mut world, Duration::ZERO).unwrap());
    let list = bytes_allocated_by(|| assert_eq!(world.query::<&Number>().iter().count(), 10));
    assert!(list < 1000, "{list}");
}

#[test]
fn tables_that_fill_and_empty_in_turns_stay_awake() {
    let (mut world, ids) = numbered(300);
    churn(&mut world, &ids, 3000, &mut Dice(3));
    let turn = |world: &mut World| {
        ids.iter().for_each(|id| TOGGLES[0](world, *id));
        assert_eq!(world.query::<&Number>().iter().count(), ids.len());
    };
    (0..8).for_each(|_| turn(&mut world));
    assert_eq!(bytes_allocated_by(|| (0..8).for_each(|_| turn(&mut world))), 0);
}

#[test]
fn shrinking_gives_the_memory_of_empty_tables_back() {
    let mut kept = Vec::new();
    let worn = bytes_kept_by(|| {
        let (mut world, _) = churned();
        world.snapshot().unwrap();
        world.checksum().unwrap();
        world.shrink_to_fit();
        kept.push(world);
    });
    let snapshot = churned().0.snapshot().unwrap();
    let fresh = bytes_kept_by(|| {
        let mut world = snapshot.fork();
        world.shrink_to_fit();
        kept.push(world);
    });
    assert_eq!(kept[0].tables().len(), kept[1].tables().len());
    assert!(worn < fresh * 3 / 2, "{worn} {fresh}");
    assert_same(&kept[0], &kept[1]);
}

#[test]
fn a_sleeping_table_keeps_the_room_that_was_reserved_in_it() {
    let (mut world, ids) = numbered(200);
    world.reserve::<(A, B)>(5000);
    let first = world.spawn((A, B));
    world.despawn(first).unwrap();
    churn(&mut world, &ids, 3000, &mut Dice(4));
    let room = |world: &World| world.tables().map(|table| table.bytes()).max();
    let before = room(&world);
    world.spawn_batch((0..5000).map(|_| (A, B)));
    assert_eq!(room(&world), before);
    assert_eq!(world.query::<Entity>().filter::<Without<Number>>().count(), 5000);
}

#[test]
fn every_cache_follows_as_tables_sleep_wake_and_go() {
    let (mut world, ids) = numbered(100);
    world.insert_resource(Visited::default());
    world.add_value_index(|number: &Number| number.0).unwrap();
    let mut schedule = schedule();
    let dynamic = DynamicQuery::new().all([world.component_id::<Number>()]);
    let mut fork = world.snapshot().unwrap().fork();
    let mut past = Vec::new();
    let mut dice = Dice(5);
    for round in 0..60 {
        churn(&mut world, &ids, dice.below(300), &mut dice);
        world.get_mut::<Number>(ids[dice.below(ids.len())]).unwrap().0 = round;
        match dice.below(6) {
            0 => {
                let before = (query_order(&world), world.checksum().unwrap());
                world.shrink_to_fit();
                assert_eq!((query_order(&world), world.checksum().unwrap()), before);
            }
            1 | 2 if !past.is_empty() => {
                let (snapshot, order, checksum) = &past[dice.below(past.len())];
                world.restore(snapshot).unwrap();
                assert_eq!((&query_order(&world), world.checksum().unwrap()), (order, *checksum));
            }
            3 => {
                churn(&mut fork, &ids, 200, &mut dice);
                world.restore(&fork.snapshot().unwrap()).unwrap();
                assert_same(&world, &fork);
            }
            _ => {}
        }

        let order = query_order(&world);
        schedule.run(&mut world, Duration::ZERO).unwrap();
        assert_eq!(world.resource::<Visited>().unwrap().0, order);
        assert_eq!(world.query::<Entity>().iter().collect::<Vec<_>>(), order);
        assert_eq!(world.select(&dynamic).unwrap().entities().collect::<Vec<_>>(), order);
        let number = |id: Entity| world.get::<Number>(id).unwrap().0;
        let mut entries: Vec<_> = order.iter().map(|id| (number(*id), *id)).collect();
        entries.sort();
        let index = world.value_index::<Number, u32>().unwrap();
        assert!(index.range(..).eq(entries.iter().map(|entry| entry.1)));
        drop(index);

        let snapshot = world.snapshot().unwrap();
        assert!(
            entries.iter().all(|(number, id)| snapshot.get::<Number>(id).unwrap().0 == *number)
        );
        fork.restore(&snapshot).unwrap();
        assert_same(&world, &fork);
        past.push((snapshot, order, world.checksum().unwrap()));
    }
}

#[cfg(feature = "store")]
#[test]
fn feeds_stores_and_loads_follow_as_tables_sleep_wake_and_go() {
    use sheaf_ecs::delta::{Feed, Replica};

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.store");
    let (mut world, ids) = numbered(100);
    let mut store = Store::open(&path, &mut world).unwrap();
    let mut feed = Feed::new();
    let mut replica = Replica::new();
    let mut client = World::new();
    let (mut reader, _) = churned();
    let mut dice = Dice(6);
    for round in 0..24 {
        churn(&mut world, &ids, dice.below(400), &mut dice);
        if round % 3 == 0 {
            world.shrink_to_fit();
            churn(&mut world, &ids, dice.below(40), &mut dice);
        }
        replica.apply(&mut client, &feed.delta(&world).unwrap()).unwrap();
        let differences = client.diff(&world).unwrap();
        assert!(differences.iter().all(|one| one.entity().is_none()), "{differences}");
        store.persist(&mut world).unwrap();

        let mut save = Vec::new();
        world.save(&mut save).unwrap();
        reader.load(&*save).unwrap();
        assert_same(&world, &reader);
        assert_eq!(reader.query::<Entity>().iter().collect::<Vec<_>>(), query_order(&world));
    }

    let unchanged = feed.delta(&world).unwrap().len();
    world.shrink_to_fit();
    assert_eq!(feed.delta(&world).unwrap().len(), unchanged);
    store.close().unwrap();
    let mut recovered = World::new();
    Store::open(&path, &mut recovered).unwrap();
    assert_same(&world, &recovered);
}

#[test]
fn a_drop_that_panics_while_tables_are_removed_leaves_the_world_whole() {
    static ARMED: AtomicBool = AtomicBool::new(false);

    #[derive(Component, Clone)]
    struct Mine(#[allow(dead_code)] u8);

    impl Drop for Mine {
        fn drop(&mut self) {
            assert!(!ARMED.swap(false, Relaxed), "boom");
        }
    }

    let (mut world, ids) = churned();
    // Once the prefab is replaced, only the plan of its spawn holds the value.
    world.define_prefab("mine").with(Mine(0)).register().unwrap();
    let mine = world.spawn_prefab("mine", ()).unwrap();
    world.despawn(mine).unwrap();
    world.define_prefab("mine").with(A).replace().unwrap();
    let before = world.snapshot().unwrap();
    let order = query_order(&world);

    ARMED.store(true, Relaxed);
    assert!(catch_unwind(AssertUnwindSafe(|| world.shrink_to_fit())).is_err());
    assert_eq!(query_order(&world), order);
    assert!(ids.iter().all(|id| world.get::<Number>(*id).is_ok()));
    churn(&mut world, &ids, 100, &mut Dice(2));
    world.restore(&before).unwrap();
    assert_eq!(query_order(&world), order);
}
