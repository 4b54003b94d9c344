//! The verbs for many entities treat states as those for one entity do.

use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::Rows;

#[derive(Component, Data, Clone)]
#[component(name = "ListedCargo")]
struct Cargo(u32);

#[derive(Component, Data, Clone, Default)]
#[component(name = "ListedLevel")]
struct Level;

#[derive(Component, Data, Clone, Default)]
#[component(name = "ListedMenu")]
struct Menu;

#[derive(Component, Data, Clone, Default)]
#[component(name = "ListedPlain")]
struct Plain;

type Everyone = (With<Cargo>, With<Option<Disabled>>);
type Verb = fn(&mut World, &[Entity]);

/// A level with three entities, under a menu with three more if it is `covered`.
fn game(covered: Option<WhileCovered>) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let level = world.define_state::<Level>().while_covered(covered.unwrap_or(WhileCovered::Run));
    level.register().unwrap();
    world.push_state::<Level>().unwrap();
    let mut ids = Vec::from_iter(world.spawn_batch((0..3).map(Cargo)));
    if covered.is_some() {
        world.push_state::<Menu>().unwrap();
        ids.extend(world.spawn_batch((3..6).map(Cargo)));
    }
    (world, ids)
}

/// The components of each entity. Query order may differ between the verbs.
fn contents(world: &World) -> Vec<(Entity, Vec<&str>)> {
    let names = |entity| world.components_of(entity).unwrap().iter().map(|it| it.name()).collect();
    let ids = world.query::<()>().filter::<Everyone>().ids();
    ids.into_iter().map(|entity| (entity, names(entity))).collect()
}

/// Each verb for many, with the loop that it stands for.
fn verbs<T: Component + Clone + Default>() -> [(Verb, Verb); 7] {
    let insert: Verb = |world, ids| ids.iter().for_each(|id| _ = world.insert(id, T::default()));
    let remove: Verb = |world, ids| ids.iter().for_each(|id| _ = world.remove::<T>(id));
    let despawn: Verb = |world, ids| ids.iter().for_each(|id| _ = world.despawn(id));
    [
        (
            |world, _| {
                let [cargo, tag] = [world.component_id::<Cargo>(), world.component_id::<T>()];
                let numbers = [7_u32, 8, 9];
                world.spawn_rows(Rows::new(3).column(cargo, "0", &numbers).component(tag)).unwrap();
            },
            |world, _| (7..10).for_each(|number| _ = world.spawn((Cargo(number), T::default()))),
        ),
        (
            |world, ids| {
                let tag = world.component_id::<T>();
                _ = world.insert_rows(ids, Rows::new(ids.len()).component(tag));
            },
            insert,
        ),
        (|world, _| _ = world.insert_all::<Everyone>(T::default()), insert),
        (
            |world, ids| {
                let tag = world.component_id::<T>();
                _ = world.remove_ids_batch(ids, &[tag]);
            },
            remove,
        ),
        (|world, _| _ = world.remove_all::<Everyone, T>(), remove),
        (|world, ids| world.despawn_batch(ids).unwrap(), despawn),
        (|world, _| _ = world.despawn_all::<Everyone>(), despawn),
    ]
}

#[test]
fn each_verb_equals_its_loop_under_any_cover_and_after_each_pop() {
    use WhileCovered::*;
    let tags = [
        verbs::<Plain>(),
        verbs::<Level>(),
        verbs::<Menu>(),
        verbs::<Paused>(),
        verbs::<Disabled>(),
        verbs::<Stateless>(),
        verbs::<Transient>(),
    ];
    for covered in [None, Some(Run), Some(Pause), Some(Disable)] {
        for (number, &(at_once, singly)) in tags.as_flattened().iter().enumerate() {
            let mut worlds = [at_once, singly].map(|verb| {
                let (mut world, ids) = game(covered);
                verb(&mut world, &ids);
                world
            });
            loop {
                let case = format!("tag {}, verb {}, {covered:?}", number / 7, number % 7);
                assert_eq!(contents(&worlds[0]), contents(&worlds[1]), "{case}");
                if worlds.each_mut().map(|world| world.pop_state().is_err()) == [true; 2] {
                    break;
                }
            }
        }
    }
}
