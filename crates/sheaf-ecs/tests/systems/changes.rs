//! Change detection inside systems.

use super::*;
use crate::fixtures::*;

#[derive(Component, Clone, Copy, PartialEq)]
#[component(tracked)]
struct Plain(u32);

#[derive(Component, Clone, Copy, PartialEq)]
#[component(tracked, soa)]
struct Fields(u32);

#[derive(Component, Clone, Copy, PartialEq)]
#[component(tracked, sparse)]
struct Scattered(u32);

/// A system that notes which entities pass `F`.
fn watch<F: sheaf_ecs::Filter>(diary: &Diary<Vec<Entity>>) -> Systems {
    let diary = diary.share();
    (move |changed: Query<Entity, F>| diary.note(sorted(changed))).into_systems()
}

macro_rules! in_each_storage_kind {
    ($($test:ident $T:ident,)*) => {$(
        #[test]
        fn $test() {
            on_either_path(|mut schedule| {
                let [early, late, added] = [(); 3].map(|()| Diary::new());
                let write = |mut values: Query<Mut<$T>>| {
                    values.for_each(|mut value| _ = value.set_if_different($T(value.0.min(5))));
                };
                schedule.add(Phase::Update, (watch::<Changed<$T>>(&early), write));
                schedule.add(Phase::Update, (watch::<Changed<$T>>(&late), watch::<Added<$T>>(&added)));
                let mut world = World::new();
                let [a, b] = [world.spawn($T(1)), world.spawn($T(9))];
                let mut frame = |world: &mut World| {
                    schedule.run(world, FRAME).unwrap();
                    [&early, &late, &added].map(|diary| diary.take().concat())
                };
                assert_eq!(frame(&mut world), [[a, b]; 3]);
                assert_eq!(frame(&mut world), [vec![b], vec![], vec![]]);
                assert_eq!(frame(&mut world), [[]; 3]);

                world.get_mut::<$T>(a).unwrap().0 = 2;
                world.insert(a, Hostile).unwrap();
                let c = world.spawn($T(0));
                assert_eq!(frame(&mut world), [vec![a, c], vec![a, c], vec![c]]);
                assert_eq!(frame(&mut world), [[]; 3]);
            });
        }
    )*};
}

in_each_storage_kind! {
    each_system_sees_each_change_in_a_table_once Plain,
    each_system_sees_each_change_in_split_fields_once Fields,
    each_system_sees_each_change_in_a_sparse_set_once Scattered,
}

#[test]
fn a_system_does_not_see_its_own_writes_but_sees_its_commands() {
    fn bump(mut values: Query<(Entity, &mut Plain), Changed<Plain>>, mut commands: Commands) {
        values.for_each(|(entity, value)| {
            value.0 += 1;
            if value.0 == 1 {
                commands.insert(entity, Plain(10));
            }
        });
    }
    let (mut world, mut schedule) = (World::new(), schedule_of(Phase::Last, bump.into_systems()));
    let entity = world.spawn(Plain(0));
    (0..4).for_each(|_| schedule.run(&mut world, FRAME).unwrap());
    assert_eq!(world.get::<Plain>(entity).unwrap().0, 11);
}

#[test]
fn a_system_that_did_not_run_catches_up() {
    let (mut world, diary) = (World::new(), Diary::new());
    let gated = watch::<Changed<Plain>>(&diary).run_if(resource_exists::<Score>());
    let mut schedule = schedule_of(Phase::Update, gated);
    schedule.add(
        Phase::Update,
        |changed: Query<Entity, Changed<Plain>>, mut score: ResMut<Score>| {
            score.0 += changed.count() as u32;
        },
    );
    let entities = [(); 3].map(|()| {
        let entity = world.spawn(Plain(0));
        schedule.run(&mut world, FRAME).unwrap_err();
        entity
    });
    world.insert_resource(Score(0));
    schedule.run(&mut world, FRAME).unwrap();
    assert_eq!((diary.take(), score(&world)), (vec![entities.to_vec()], 3));
}

#[test]
fn ticks_from_the_world_and_from_systems_agree() {
    fn changed(values: Query<Entity, Changed<Plain>>, mut score: ResMut<Score>) {
        score.0 = values.count() as u32;
    }
    let mut world = scored_world();
    let entity = world.spawn(Plain(0));
    world.run(changed).unwrap();
    let before = world.tick();
    world.run(|mut values: Query<&mut Plain>| values.for_each(|value| value.0 = 1)).unwrap();
    let after = world.tick();
    let since =
        |tick| world.query::<Entity>().filter::<Changed<Plain>>().since(tick).contains(entity);
    assert_eq!((since(before), since(after)), (true, false));
    for expected in [1, 0] {
        world.run(changed).unwrap();
        assert_eq!(score(&world), expected);
    }
}
