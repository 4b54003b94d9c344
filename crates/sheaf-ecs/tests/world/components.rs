//! Components of every form and storage kind, resources, and what a world reports about them.

use sheaf_ecs::StorageKind;
use sheaf_ecs::prelude::*;

use crate::fixtures::*;

#[derive(Component)]
struct Script(Box<dyn Fn(u32) -> u32 + Send + Sync>);

#[derive(Component, Debug, PartialEq)]
enum Order {
    Hold,
    Patrol(Vec<u8>),
}

#[derive(Component, Debug, PartialEq)]
struct Stock<T>(T);

#[derive(Component)]
#[component(name = "Shield", transient)]
struct Barrier<T>(T);

#[derive(Resource, Debug, PartialEq)]
struct Score(u32);

#[test]
fn values_that_own_heap_memory_survive_moves_and_growth() {
    let mut world = World::new();
    let ship = world.spawn((Name("kestrel".into()), Order::Patrol(vec![1, 2])));
    world.insert(ship, Script(Box::new(|n| n * 2))).unwrap();
    world
        .spawn_batch((0..500).map(|n| (Name(n.to_string()), Order::Hold, Script(Box::new(|n| n)))));
    world.insert(ship, Hostile).unwrap();
    let (name, order, script) = world.get::<(Name, Order, Script)>(ship).unwrap();
    assert_eq!((&*name.0, order, script.0(4)), ("kestrel", &Order::Patrol(vec![1, 2]), 8));
}

#[test]
fn a_stable_name_is_the_identifier_or_the_option_with_any_arguments() {
    let mut world = World::new();
    let entity = world.spawn((Stock(1_u8), Stock((Hull(1), vec![Hostile])), Barrier(Hull(0))));
    assert_eq!(
        names_of(&world, entity),
        ["Shield<Hull>", "Stock<(Hull, Vec<Hostile>)>", "Stock<u8>"]
    );
    assert_eq!(error_of(world.get::<Stock<u16>>(entity)), "entity 0v1 has no `Stock<u16>`");
}

#[test]
fn a_type_registers_on_first_use_or_explicitly() {
    let mut world = World::new();
    assert!(world.component_info_of::<Hull>().is_none());
    world.spawn(Hull(1));
    world.register::<(Position, Burning, Barrier<u8>)>().unwrap();
    assert_eq!(world.component_info_of::<Hull>().unwrap().storage(), StorageKind::Table);
    assert_eq!(world.component_info_of::<Position>().unwrap().storage(), StorageKind::Soa);
    assert_eq!(world.component_info_of::<Burning>().unwrap().storage(), StorageKind::Sparse);
    let barrier = world.component_info_of::<Barrier<u8>>().unwrap();
    assert!(barrier.is_transient() && barrier.storage() == StorageKind::Sparse);
}

#[test]
fn component_ids_of_different_worlds_differ() {
    let ids = [World::new(), World::new()].map(|mut world| {
        world.register::<Hull>().unwrap();
        world.component_info_of::<Hull>().unwrap().id()
    });
    assert_ne!(ids[0], ids[1]);
}

#[test]
fn a_sparse_component_comes_and_goes_without_moving_the_others() {
    let mut world = World::new();
    let ship = world.spawn(Hull(1));
    let address = std::ptr::from_ref(world.get::<Hull>(ship).unwrap());
    let tables = world.tables().len();
    world.insert(ship, Burning(3)).unwrap();
    assert!(std::ptr::eq(address, world.get::<Hull>(ship).unwrap()));
    assert_eq!(world.take::<Burning>(ship).unwrap(), Burning(3));
    assert_eq!(world.tables().len(), tables);
}

#[test]
fn an_soa_guard_writes_back_when_it_is_dropped() {
    let mut world = World::new();
    let ships: Vec<_> = world.spawn_batch([at(1.0), at(2.0)]).collect();
    world.get_mut::<Position>(ships[1]).unwrap().y = 7.0;
    assert_eq!(*world.get::<Position>(ships[0]).unwrap(), at(1.0));
    assert_eq!(*world.get::<Position>(ships[1]).unwrap(), Position { x: 2.0, y: 7.0 });
}

#[cfg(feature = "glam")]
#[test]
fn glams_vectors_and_quaternions_split_into_coordinates() {
    use glam::{Quat, Vec3, Vec3A};

    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    #[component(soa)]
    struct Pose {
        at: Vec3,
        turn: Quat,
        scale: Vec3A,
    }

    let pose = |n: f32| Pose {
        at: Vec3::new(n, n + 0.25, n + 0.5),
        turn: Quat::from_xyzw(1.0, 2.0, 3.0, n),
        scale: Vec3A::new(4.0, 5.0, -n),
    };
    let mut world = World::new();
    let first = world.spawn(pose(1.0));
    let second = world.spawn_dynamic(&mut DynamicBundle::new().with(pose(2.0)));
    world.query_mut::<&mut Pose>().for_each_chunk(|poses| {
        assert_eq!(
            [&*poses.at.y, poses.turn.w, poses.scale.z],
            [[1.25, 2.25], [1.0, 2.0], [-1.0, -2.0]]
        );
        poses.turn.x[0] = 9.0;
    });
    assert_eq!(world.get::<Pose>(first).unwrap().turn, Quat::from_xyzw(9.0, 2.0, 3.0, 1.0));
    assert_eq!(world.take::<Pose>(second).unwrap(), pose(2.0));
}

#[test]
fn a_resource_is_inserted_replaced_and_removed() {
    let mut world = World::new();
    assert!(error_of(world.resource::<Score>()).contains("no resource `Score`"));
    assert_eq!(world.insert_resource(Score(1)), None);
    world.resource_mut::<Score>().unwrap().0 += 1;
    world.clear();
    assert_eq!(world.insert_resource(Score(5)), Some(Score(2)));
    assert_eq!(world.remove_resource::<Score>(), Some(Score(5)));
    assert!(!world.has_resource::<Score>() && world.resource_mut::<Score>().is_err());
}

#[test]
fn a_resource_is_lent_alongside_the_world_and_comes_back_after_a_panic() {
    let mut world = World::new();
    assert!(world.resource_scope(|_, _: &mut Score| ()).is_err());
    world.insert_resource(Score(0));
    world.spawn_batch((1..=3).map(Hull));
    panic_of(|| {
        world.resource_scope(|world, score: &mut Score| {
            world.query_mut::<&mut Hull>().for_each(|hull| score.0 += hull.0);
            world.remove_resource::<Score>().expect("it is on loan")
        })
    });
    assert_eq!(world.resource::<Score>().unwrap(), &Score(6));
}

#[test]
fn threads_share_a_world_and_fill_its_query_cache_together() {
    let mut world = World::new();
    world.spawn_batch((0..100).map(|n| (Hull(n), (n % 2 == 0).then_some(Hostile))));
    let world = std::thread::spawn(move || world).join().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(world.query::<&Hull>().count(), 100));
            scope.spawn(|| assert_eq!(world.query::<&Hull>().with::<Hostile>().count(), 50));
        }
    });
}

#[test]
fn a_table_reports_its_rows_chunks_and_bytes() {
    let mut world = World::new();
    let ids: Vec<_> = world.spawn_batch((0..1000).map(|_| Stock([0_u8; 100]))).collect();
    world.spawn_batch((0..1000).map(|_| (Stock([0_u8; 100]), Hostile)));
    world.shrink_to_fit();
    let table = table_of(&world, &["Stock<[u8; 100]>"]).unwrap();
    assert_eq!((table.rows(), table.rows_per_chunk(), table.entities()), (1000, 128, &*ids));
    assert!((108_000..112_000).contains(&table.bytes()), "{table:?}");
    let tagged = table_of(&world, &["Hostile", "Stock<[u8; 100]>"]).unwrap();
    assert_eq!(tagged.bytes(), table.bytes(), "a tag takes no memory");
}

#[test]
fn shrinking_frees_emptied_tables_and_leaves_them_usable() {
    let mut world = World::new();
    let kept = world.spawn((Hull(7), Name("kept".into()), Burning(1)));
    for entity in world.spawn_batch((0..5000).map(|n| (Hull(n), Burning(n)))) {
        world.despawn(entity).unwrap();
    }
    assert!(table_of(&world, &["Hull"]).unwrap().bytes() >= 5000 * 12);
    world.shrink_to_fit();
    assert_eq!(table_of(&world, &["Hull"]).unwrap().bytes(), 0);
    world.remove::<Name>(kept).unwrap();
    assert_eq!(world.get::<(Hull, Burning)>(kept).unwrap(), (&Hull(7), &Burning(1)));
}
