//! What no snapshot holds but an entity requires, and what snapshots hold but no checksum does.

use sheaf_ecs::SyncTest;

use super::*;
use crate::fixtures::error_of;

#[derive(Component, Default, Debug, PartialEq)]
#[component(transient)]
struct Texture(u8);
#[derive(Component, Data, Clone, Default)]
#[component(requires(Texture))]
struct Sprite;
#[derive(Component, Data, Clone)]
#[component(requires(Sprite, Texture = Texture(7)))]
struct Ensign;
#[derive(Component, Data, Clone)]
#[component(sparse, requires(Sprite))]
struct Flare;

fn textures<const N: usize>(world: &World, all: [Entity; N]) -> [Option<u8>; N] {
    all.map(|entity| world.get::<Texture>(entity).ok().map(|texture| texture.0))
}

/// A sprite, an ensign, and a flare that has lost its sprite.
fn sprites() -> (World, [Entity; 3]) {
    let mut world = World::new();
    let all = [world.spawn(Sprite), world.spawn(Ensign), world.spawn(Flare)];
    world.remove::<Sprite>(all[2]).unwrap();
    (world, all)
}

#[test]
fn an_undone_despawn_and_a_fork_get_their_transient_requirements() {
    let (mut world, all) = sprites();
    world.on_add::<Texture>(|_, _, _| panic!("a restore runs no observer"));
    let snapshot = world.snapshot().unwrap();
    world.clear();
    world.restore(&snapshot).unwrap();
    assert_eq!(textures(&world, all), [Some(0), Some(7), Some(0)]);
    assert_eq!(textures(&snapshot.fork(), all), [Some(0), Some(7), Some(0)]);
    assert_same(&world, snapshot.world());

    let mut tx = world.transaction();
    tx.despawn(all[1]).unwrap();
    drop(tx);
    assert_eq!(textures(&world, all), [Some(0), Some(7), Some(0)]);
}

#[test]
fn a_restore_supplies_only_entities_that_regain_the_requirer() {
    let mut world = World::new();
    let all @ [stripped, unloaded, painted] = [(); 3].map(|()| world.spawn(Sprite));
    let snapshot = world.snapshot().unwrap();
    world.remove::<(Sprite, Texture)>(stripped).unwrap();
    world.remove::<Texture>(unloaded).unwrap();
    world.insert(painted, Texture(3)).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(textures(&world, all), [Some(0), None, Some(3)]);
}

#[cfg(feature = "save")]
#[test]
fn a_load_a_merge_and_a_delta_supply_transient_requirements() {
    use sheaf_ecs::delta::{Feed, Replica};

    let (world, all) = sprites();
    let mut save = Vec::new();
    world.save(&mut save).unwrap();
    let [mut loaded, mut merged, mut replica] = [(); 3].map(|()| World::new());
    loaded.load(&*save).unwrap();
    merged.on_add::<Sprite>(|entity, world, _| assert!(world.has::<Texture>(entity)));
    merged.merge(&*save).unwrap();
    Replica::new().apply(&mut replica, &Feed::new().delta(&world).unwrap()).unwrap();
    for copy in [&loaded, &merged, &replica] {
        assert_eq!(textures(copy, all), [Some(0), Some(7), Some(0)]);
    }
    assert_same(&world, &loaded);
}

/// The types of a physics engine, which are not `Data`.
#[derive(Component, Clone)]
#[component(no_checksum, tracked)]
struct Body(std::num::Wrapping<u32>);
#[derive(Component, Data, Clone)]
#[component(no_checksum, sparse)]
struct Contacts(u32);
#[derive(Resource, Clone)]
#[resource(no_checksum)]
struct Solver(Vec<std::num::Wrapping<u32>>);
#[derive(Relation, Clone)]
#[relation(no_checksum)]
struct Joint(std::num::Wrapping<u32>);

fn physics(seed: u32) -> (World, Entity) {
    let number = std::num::Wrapping(seed);
    let mut world = World::new();
    let ship = world.spawn((Armour(1), Body(number), Contacts(seed)));
    world.relate(ship, Joint(number), ship).unwrap();
    world.insert_resource(Solver(vec![number]));
    (world, ship)
}

#[test]
fn a_type_can_be_rolled_back_and_left_out_of_checksums() {
    let (mut world, ship) = physics(1);
    assert_same(&world, &physics(2).0);
    let before = world.snapshot().unwrap();
    world.despawn(ship).unwrap();
    world.remove_resource::<Solver>();
    world.restore(&before).unwrap();
    assert_eq!(world.get::<Body>(ship).unwrap().0.0, 1);
    assert_eq!(world.relation::<Joint>(ship, ship).unwrap().0.0, 1);
    assert_eq!(world.resource::<Solver>().unwrap().0.len(), 1);

    let mut schedule = Schedule::new();
    let solve = |mut bodies: Query<(&mut Body, &mut Armour)>, mut lost: Removed<Body>| {
        lost.read().for_each(drop);
        bodies.for_each(|(body, armour)| {
            body.0 += 1;
            armour.0 += body.0.0;
        });
    };
    schedule.add(Phase::FixedUpdate, solve);
    let mut test = SyncTest::new(3);
    for _ in 0..6 {
        test.step(&mut world, |world, _| schedule.step(world)).unwrap();
    }
}

#[cfg(feature = "save")]
#[test]
fn a_save_drops_such_a_type_only_when_told_to() {
    let (world, ship) = physics(5);
    let mut save = Vec::new();
    let message = error_of(world.save(&mut save));
    assert!(
        message.contains("`Body` is not `Data`") && message.contains("without it"),
        "{message}"
    );
    save.clear();
    let saver = world.saver().without::<Body>().without_relation::<Joint>();
    saver.without_resource::<Solver>().save(&mut save).unwrap();
    let mut loaded = World::new();
    loaded.load(&*save).unwrap();
    assert_eq!(loaded.get::<Contacts>(ship).unwrap().0, 5);
}
