//! Indexes as parameters: beside queries, on threads, and with transient entities.

use std::time::Duration;

use sheaf_ecs::prelude::*;

use crate::{Cell, Dice, Position, list, world_of_points};

type Points<'w> = SpatialIndex<'w, Position, [f32; 2]>;
type MovingPoints<'w> = SpatialIndexMut<'w, Position, [f32; 2]>;

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
struct Pull([f32; 2]);

#[derive(Resource, Default, Debug, PartialEq)]
#[resource(transient)]
struct Seen(Vec<Vec<Entity>>);

#[test]
fn results_are_joined_with_terms_and_filters() {
    let mut world = world_of_points();
    let at = |x| Position([x, 0.0]);
    world.spawn(at(1.0));
    world.spawn((at(2.0), Pull([2.0; 2]), Disabled));
    world.spawn((at(3.0), Pull([3.0; 2]), Cell([0, 0])));
    let far = world.spawn((at(5.0), Pull([5.0; 2])));
    let close = world.spawn((at(4.0), Pull([4.0; 2])));
    let space = world.spatial_index::<Position, [f32; 2]>().unwrap();
    let free = world.query::<&Pull>().without::<Cell>();
    let found = space.within([0.0, 0.0], 9.0).matching(&free);
    assert!(found.map(|(near, pull)| (near.entity, pull.0[0])).eq([(far, 5.0), (close, 4.0)]));
    assert_eq!(space.nearest_first([0.0, 0.0]).matching(&free).next().unwrap().0.entity, close);
    assert_eq!(
        space.ray(Ray::new([9.0, 0.0], [-1.0, 0.0])).matching(&free).next().unwrap().0.entity,
        far
    );
}

#[test]
fn a_flock_ends_the_same_on_any_threads_and_after_a_rollback() {
    fn attract(mut birds: Query<(&Position, &mut Pull)>, space: Points) {
        birds.reborrow().grain(16).par_for_each(|(position, pull)| {
            let add = |sum: [f32; 2], near: Near<[f32; 2]>| {
                [0, 1].map(|axis| sum[axis] + near.offset[axis])
            };
            pull.0 = space.within(position.0, 6.0).fold([0.0; 2], add);
        });
    }

    fn fly(birds: Query<(Entity, &Pull)>, mut space: MovingPoints) -> sheaf_ecs::Result<()> {
        for (bird, pull) in birds {
            let from = space.get(bird)?.0;
            let crowding = space.within(from, 2.0).len() as f32;
            space.set(
                bird,
                Position([0, 1].map(|axis| from[axis] + 0.1 * pull.0[axis] / crowding)),
            )?;
        }
        Ok(())
    }

    let ends = [1, 2].map(|threads| {
        let dice = &mut Dice(1);
        let mut world = world_of_points();
        let mut place = || Position([(); 2].map(|()| dice.between(0.0, 50.0) as f32));
        world.spawn_batch((0..300).map(|_| (place(), Pull([0.0; 2]))));
        let mut schedule = Schedule::new();
        schedule.add(Phase::Update, (attract, fly)).set_threads(threads).set_always_parallel(true);
        for _ in 0..6 {
            if threads > 1 {
                let before = world.snapshot().unwrap();
                (0..2).for_each(|_| schedule.run(&mut world, Duration::ZERO).unwrap());
                world.restore(&before).unwrap();
            }
            schedule.run(&mut world, Duration::ZERO).unwrap();
        }
        Vec::from_iter(world.query::<&Position>().iter().copied())
    });
    assert_eq!(ends[0], ends[1]);
}

#[test]
fn the_simulation_sees_no_transient_entity_and_the_presentation_sees_all() {
    fn look(space: Points, grid: Grid<Position>, mut seen: ResMut<Seen>) {
        seen.0.push(list(space.within([0.0, 0.0], 9.0)));
        seen.0.push(list(grid.within([0, 0], 9)));
    }

    let mut world = world_of_points();
    world.add_grid([4, 4], |position: &Position| position.0.map(|it| it as i32)).unwrap();
    world.insert_resource(Seen::default());
    let ship = world.spawn(Position([1.0, 0.0]));
    let spark = world.spawn((Position([2.0, 0.0]), Transient));
    let mut simulation = Schedule::new();
    let mut presentation = Schedule::presentation();
    simulation.add(Phase::Update, look);
    presentation.add(Phase::Update, look);
    for _ in 0..2 {
        simulation.run(&mut world, Duration::ZERO).unwrap();
        presentation.run(&mut world, Duration::ZERO).unwrap();
        let seen = std::mem::take(&mut world.resource_mut::<Seen>().unwrap().0);
        assert_eq!(seen, [vec![ship], vec![ship], vec![ship, spark], vec![ship, spark]]);
    }
}

#[test]
fn a_move_is_a_write_that_filters_other_indexes_and_snapshots_notice() {
    #[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
    #[component(tracked)]
    struct Square(i32);

    let mut world = World::new();
    world.add_grid([9, 1], |square: &Square| [square.0, 0]).unwrap();
    world.add_value_index(|square: &Square| square.0).unwrap();
    let [a, _] = [1, 2].map(|x| world.spawn(Square(x)));
    for target in [5, 6] {
        assert_eq!(world.value_index::<Square, i32>().unwrap().first(target), None);
        let before = world.snapshot().unwrap();
        let tick = world.tick();
        world.run(move |mut grid: GridMut<Square>| grid.set(a, Square(target))).unwrap();
        assert!(world.query::<Entity>().filter::<Changed<Square>>().since(tick).iter().eq([a]));
        assert_eq!(world.value_index::<Square, i32>().unwrap().first(target), Some(a));
        world.restore(&before).unwrap();
        assert_eq!(world.grid::<Square, 2>().unwrap().at([1, 0]), [a]);
    }
}

#[test]
fn a_system_cannot_write_what_its_index_reads() {
    #[derive(Component)]
    struct Body(f32);

    let mut world = world_of_points();
    let index = world.define_spatial_index(|position: &Position| position.0);
    index.radius(|body: &Body| body.0).register().unwrap();
    assert!(world.run(|_: Points, _: Query<&Position>, _: Query<&mut Body>| {}).is_ok());
    assert!(world.run(|_: MovingPoints, _: Query<&mut Pull, With<Position>>| {}).is_ok());
    assert!(world.run(|_: Points, _: Query<&mut Position>| {}).is_err());
    assert!(world.run(|_: MovingPoints, _: Query<&Position>| {}).is_err());
    assert!(world.run(|_: MovingPoints, _: Points| {}).is_err());
    assert!(
        world.run(|_: SpatialIndex<Position, [f32; 2], Body>, _: Query<&mut Body>| {}).is_err()
    );
    assert!(
        world.run(|_: SpatialIndexMut<Position, [f32; 2], Body>, _: Query<&mut Body>| {}).is_err()
    );
    assert!(world.run(|_: Grid<Cell>| {}).is_err());
    let mut presentation = Schedule::presentation();
    assert!(
        presentation
            .add(Phase::Update, |_: MovingPoints| {})
            .run(&mut world, Duration::ZERO)
            .is_err()
    );
}
