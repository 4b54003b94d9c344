//! Deltas keep a replica's data equal to its source's.

mod bookmarks;
mod choosing;
mod observers;
mod refusals;
#[cfg(feature = "serde")]
mod shared_writes;
mod states;

use sheaf_ecs::checksum::Aspect;
use sheaf_ecs::delta::{Feed, Replica};

use super::churn::Churn;
use super::*;

/// A replica has its own order, free ids, systems and ticks.
#[track_caller]
pub fn assert_same_data(source: &World, copy: &World) {
    use Aspect::*;
    let diff = source.diff(copy).unwrap();
    let is_data =
        |aspect| matches!(aspect, Entity | Component | Relation | Key | Resource | States);
    let first = diff.iter().find(|one| is_data(one.aspect()));
    assert_eq!(first.map(ToString::to_string), None);
}

struct Pair {
    source: World,
    feed: Feed,
    copy: World,
    replica: Replica,
}

impl Pair {
    fn of(source: World) -> Self {
        let mut pair =
            Self { source, feed: Feed::new(), copy: World::new(), replica: Replica::new() };
        pair.sync();
        pair
    }

    /// Returns the size of the delta.
    #[track_caller]
    fn sync(&mut self) -> usize {
        let delta = self.feed.delta(&self.source).unwrap();
        self.replica.apply(&mut self.copy, &delta).unwrap();
        assert_same_data(&self.source, &self.copy);
        delta.len()
    }
}

#[test]
fn the_order_in_which_types_were_registered_changes_no_byte() {
    use sheaf_ecs::runtime::Definition;

    let history = |order: [&str; 3]| {
        let mut world = World::new();
        let schema =
            |kind: &str, name: &str| Schema::record(&[kind, name].concat()).field::<u8>("n");
        for name in order {
            world.define_component(schema("Dense", name)).unwrap();
            let sparse = world.define_component(Definition::new(schema("Sparse", name)).sparse());
            // A sparse set is made at its first use, which may be outside the state.
            let spark = world.spawn(Transient);
            world.add_ids(spark, &[sparse.unwrap()]).unwrap();
            world.define_relation(schema("Link", name)).unwrap();
            world.define_resource(schema("Stock", name)).unwrap();
            world.remove_resource_named(&format!("Stock{name}")).unwrap();
        }
        let ship = world.spawn(());
        let mut feed = Feed::new();
        let mut all = Vec::new();
        // Some types are new in each of the first two deltas, and none in the last.
        for (names, n) in
            [&["A", "C"][..], &["A", "B", "C"], &["A", "B", "C"]].into_iter().zip(1_u8..)
        {
            let value = || Value::record([("n", n.into())]);
            for name in names {
                for kind in ["Dense", "Sparse"] {
                    let id = world.component_named(&[kind, name].concat()).unwrap().id();
                    world.insert_value(ship, id, value()).unwrap();
                }
                world.relate_named(ship, &format!("Link{name}"), ship, value()).unwrap();
                world.insert_resource_value(&format!("Stock{name}"), value()).unwrap();
            }
            all.push(feed.delta(&world).unwrap());
        }
        all.extend([feed.catch_up().unwrap(), feed.bookmark(&world).unwrap()]);
        // Each feed has a random id, which lies before the 13th byte and is in the final checksum.
        Vec::from_iter(all.iter().map(|bytes| bytes[13..bytes.len() - 4].to_vec()))
    };
    assert_eq!(history(["A", "B", "C"]), history(["C", "B", "A"]));
}

#[test]
fn replicas_follow_any_changes_whenever_and_however_they_join() {
    for seed in 0..12 {
        let (mut churn, mut pair) = (Churn::new(seed), Pair::of(game(40)));
        let mut joiners: Vec<(World, Replica)> = Vec::new();
        for round in 0..60 {
            churn.stir(&mut pair.source, 12);
            let delta = pair.feed.delta(&pair.source).unwrap();
            pair.replica.apply(&mut pair.copy, &delta).unwrap();
            assert_same_data(&pair.source, &pair.copy);
            joiners.iter_mut().for_each(|(world, replica)| replica.apply(world, &delta).unwrap());
            let (mut world, first) = match round {
                20 => (World::new(), pair.feed.catch_up().unwrap()),
                40 => (loaded(&bytes(&pair.source)), pair.feed.bookmark(&pair.source).unwrap()),
                _ => continue,
            };
            let mut replica = Replica::new();
            replica.apply(&mut world, &first).unwrap();
            assert_same_data(&pair.source, &world);
            joiners.push((world, replica));
        }
        joiners.iter().for_each(|(world, _)| assert_same_data(&pair.source, world));
    }
}

#[test]
fn a_delta_holds_only_what_differs() {
    let mut source = World::new();
    let (parent, ship) = (source.spawn(()), (Course::default(), Plating(1)));
    let ships: Vec<_> = source.spawn_batch(vec![ship; 3000]).collect();
    ships.iter().for_each(|ship| source.relate(*ship, ChildOf, parent).unwrap());
    let mut pair = Pair::of(source);
    let empty = pair.sync();
    assert_eq!(empty, 40);

    pair.source.query_mut::<&mut Course>().for_each(|course| course.x *= 2.0);
    pair.source.insert(ships[7], Plating(1)).unwrap();
    assert_eq!(pair.sync(), empty, "every chunk is stamped, but no value differs");

    ships.iter().step_by(100).for_each(|ship| pair.source.get_mut::<Plating>(*ship).unwrap().0 = 2);
    assert!(pair.sync() <= empty + 30 * 10);

    pair.source.despawn(ships[1]).unwrap();
    assert!(pair.sync() <= empty + 16, "the last row moved, and so did every later sibling");
    pair.source.remove::<Plating>(ships[2]).unwrap();
    assert!(pair.sync() <= empty + 5, "its other values moved to another table");
    pair.source.move_child(ships[2999], 0).unwrap();
    assert!(pair.sync() <= empty + 24);
}

#[test]
fn only_chosen_types_travel_and_the_others_need_not_be_data() {
    #[derive(Component)]
    struct Secret;

    let mut source = fleet(8);
    source.insert(nth(0), Secret).unwrap();
    assert_fails(Feed::new().delta(&source), &["`Secret`", "derive `Data`", "transient"]);
    let mut feed = Feed::builder().only::<Plating>().only_type("Trades").build();
    let (mut copy, mut replica) = (World::new(), Replica::new());
    replica.apply(&mut copy, &feed.delta(&source).unwrap()).unwrap();
    assert_eq!((copy.len(), copy.query::<&Plating>().iter().count()), (6, 6));
    assert_eq!(copy.query::<&Course>().iter().count(), 0);
    assert!(copy.is_related::<Trades>(nth(3), nth(0)) && copy.parent(nth(5)).is_none());
    assert!(copy.resource::<Tally>().is_err() && copy.state().is_none());

    source.get_mut::<Course>(nth(1)).unwrap().x = 9.0;
    source.remove::<Secret>(nth(0)).unwrap();
    assert_eq!(feed.delta(&source).unwrap().len(), 40);
}

#[test]
fn a_failed_delta_loses_nothing() {
    #[derive(Component)]
    struct Opaque;

    let mut pair = Pair::of(fleet(8));
    pair.source.get_mut::<Plating>(nth(0)).unwrap().0 = 1;
    pair.source.insert(nth(1), (Opaque, churn::Husk::default())).unwrap();
    assert_fails(pair.feed.delta(&pair.source), &["`Opaque`"]);
    assert_fails(pair.feed.delta(&fleet(8)), &["another world"]);
    pair.source.remove::<Opaque>(nth(1)).unwrap();
    assert_fails(pair.feed.bookmark(&pair.source), &["changed since"]);
    pair.sync();
    assert_eq!((pair.feed.point(), pair.replica.point()), (2, 2));
}

#[test]
fn indexes_change_detection_and_observers_see_a_delta() {
    let mut pair = Pair::of(fleet(8));
    pair.copy.add_value_index(|plating: &Plating| plating.0).unwrap();
    assert_eq!(pair.copy.value_index::<Plating, i32>().unwrap().get(9).count(), 6);
    pair.copy.on_add::<Plating>(|ship, _, commands| commands.insert(ship, Sprite(7)));
    pair.copy.insert(nth(0), Sprite(3)).unwrap();
    let before = pair.copy.tick();

    pair.source.get_mut::<Plating>(nth(0)).unwrap().0 = 4;
    pair.source.despawn(nth(1)).unwrap();
    let new = pair.source.spawn(Plating(4));
    pair.sync();
    let index = pair.copy.value_index::<Plating, i32>().unwrap();
    assert_eq!((index.get(9).count(), index.get(4).count()), (4, 2));
    let changed = pair.copy.query::<Entity>().filter::<Changed<Plating>>().since(before);
    let mut changed: Vec<_> = changed.iter().collect();
    changed.sort_by_key(|entity| entity.index());
    assert_eq!(changed, [nth(0), new]);
    assert_eq!([nth(0), new].map(|ship| pair.copy.get::<Sprite>(ship).unwrap().0), [3, 7]);
}

#[test]
fn a_replica_in_another_range_of_ids_can_spawn_its_own() {
    let index = EntityIndex::new();
    let (source, copy) = (World::with_index(&index), World::with_index(&index));
    let mut pair = Pair { source, feed: Feed::new(), copy, replica: Replica::new() };
    pair.copy.on_remove::<Plating>(|_, _, commands| _ = commands.spawn(Pirate));
    for _ in 0..3 {
        pair.source.clear();
        pair.source.spawn_batch([Plating(1); 5]);
        let delta = pair.feed.delta(&pair.source).unwrap();
        pair.replica.apply(&mut pair.copy, &delta).unwrap();
    }
    assert_eq!((pair.copy.query::<&Plating>().iter().count(), pair.copy.len()), (5, 15));
}

#[test]
fn a_replicas_own_children_go_with_a_parent_that_the_source_despawns() {
    let index = EntityIndex::new();
    let mut source = World::with_index(&index);
    let mut copy = World::with_index(&index);
    let mut feed = Feed::new();
    let mut replica = Replica::new();
    let ship = source.spawn(());
    let boat = source.spawn_child(ship, ()).unwrap();
    replica.apply(&mut copy, &feed.delta(&source).unwrap()).unwrap();
    let smoke = copy.spawn_child(ship, ()).unwrap();
    let spark = copy.spawn_child(smoke, Sprite(1)).unwrap();
    let wake = copy.spawn_child(boat, ()).unwrap();

    source.unrelate::<ChildOf>(boat, ship).unwrap();
    source.despawn(ship).unwrap();
    replica.apply(&mut copy, &feed.delta(&source).unwrap()).unwrap();
    let alive = [ship, smoke, spark, boat, wake].map(|entity| copy.contains(entity));
    assert_eq!(alive, [false, false, false, true, true]);
}

#[test]
fn a_replica_supplies_the_transient_requirements_and_no_others() {
    #[derive(Component, Data)]
    #[component(requires(Pirate, Sprite = Sprite(4)))]
    struct Figurehead(u8);

    let mut pair = Pair::of(fleet(8));
    let new = pair.source.spawn(Figurehead(0));
    pair.source.remove::<Pirate>(new).unwrap();
    pair.source.insert(nth(0), Figurehead(0)).unwrap();
    pair.sync();
    assert_eq!([new, nth(0)].map(|ship| pair.copy.get::<Sprite>(ship).unwrap().0), [4, 4]);
    pair.copy.insert(new, Sprite(5)).unwrap();
    pair.source.get_mut::<Figurehead>(new).unwrap().0 = 1;
    pair.sync();
    assert_eq!(pair.copy.get::<Sprite>(new).unwrap().0, 5);
}

#[test]
fn a_replica_with_newer_types_evolves_the_values() {
    #[derive(Component, Data)]
    #[component(sparse)]
    #[data(alias = "Plating")]
    struct Sheathing(i64);

    let (mut feed, mut replica, mut copy) = (Feed::new(), Replica::new(), World::new());
    copy.register::<Sheathing>().unwrap();
    replica.apply(&mut copy, &feed.delta(&fleet(8)).unwrap()).unwrap();
    assert_eq!(copy.get::<Sheathing>(nth(0)).unwrap().0, 9);
}

/// The deltas of `fleet(8)` and of one change of each kind, and the world after them.
fn two_deltas() -> ([Vec<u8>; 2], World) {
    let (mut world, mut feed) = (fleet(8), Feed::new());
    let first = feed.delta(&world).unwrap();
    world.pop_state().unwrap();
    world.despawn(nth(3)).unwrap();
    let new = world.spawn((Plating(2), Aim(nth(0))));
    world.remove::<Manifest>(nth(0)).unwrap();
    world.relate(new, ChildOf, nth(4)).unwrap();
    world.move_child(new, 0).unwrap();
    world.unrelate::<Trades>(nth(1), nth(2)).unwrap();
    world.remove_key(nth(0)).unwrap();
    world.set_key(new, "trader").unwrap();
    world.resource_mut::<Tally>().unwrap().sunk = 1;
    ([first, feed.delta(&world).unwrap()], world)
}

/// The fixtures are `two_deltas`. Later versions must go on reading them.
#[test]
fn the_fixtures_of_each_format_are_read_and_the_latest_are_written_alike() {
    let (written, world) = two_deltas();
    let first: [&[u8]; 2] =
        [include_bytes!("format-1-1.delta"), include_bytes!("format-1-2.delta")];
    let latest: [&[u8]; 2] =
        [include_bytes!("format-2-1.delta"), include_bytes!("format-2-2.delta")];
    for fixtures in [first, latest] {
        let mut copy = World::new();
        let mut replica = Replica::new();
        fixtures.iter().for_each(|fixture| replica.apply(&mut copy, fixture).unwrap());
        assert_same_data(&world, &copy);
    }
    for (fixture, written) in latest.into_iter().zip(written) {
        // The feed's id, and so the checksum, differ from run to run.
        assert!(written[13..written.len() - 4] == fixture[13..fixture.len() - 4]);
    }
}
