//! An entity that is moved or merged into a world fits into that world's states.

use sheaf_ecs::prelude::*;

use crate::fixtures::names_of;

#[derive(Component, Data)]
struct Level;
#[derive(Component, Data)]
struct Menu;
#[derive(Component, Data)]
#[component(requires(Lit))]
struct Dock;
#[derive(Component, Data, Default)]
struct Lit;

/// Brings every entity of the first world into the second, and gives their ids there.
type Way = fn(&mut World, &mut World, [Entity; 3]) -> [Entity; 3];

const WAYS: &[Way] = &[
    |from, to, all| {
        all.iter().for_each(|entity| from.move_entity(entity, to).unwrap());
        all
    },
    #[cfg(feature = "save")]
    |from, to, all| {
        let mut save = Vec::new();
        from.save(&mut save).unwrap();
        let map = to.merge(&*save).unwrap();
        all.map(|entity| map.get(entity).unwrap())
    },
];

/// Carries three entities out of a paused level: a plain one, one that the user paused, and one
/// that opted out. `check` gets their new world, and their ids in it.
fn arrive(prepare: fn(&mut World), check: fn(&mut World, [Entity; 3])) {
    for way in WAYS {
        let index = EntityIndex::new();
        let [mut from, mut to] = [(); 2].map(|()| World::with_index(&index));
        from.define_state::<Level>().while_covered(WhileCovered::Pause).register().unwrap();
        from.push_state::<Level>().unwrap();
        let all = [from.spawn(()), from.spawn(Paused), from.spawn(Stateless)];
        from.push_state::<Menu>().unwrap();
        prepare(&mut to);
        let all = way(&mut from, &mut to, all);
        check(&mut to, all);
    }
}

fn tags(world: &World, all: [Entity; 3]) -> [String; 3] {
    all.map(|entity| names_of(world, entity).join(" ").replace("sheaf::", ""))
}

#[test]
fn a_world_without_states_gets_no_tag_of_one_and_no_pause() {
    arrive(|_| {}, |world, all| assert_eq!(tags(world, all), ["", "Paused", "Stateless"]));
}

#[test]
fn it_joins_the_top_state_if_its_own_is_not_on_the_stack() {
    let prepare = |world: &mut World| {
        world.push_state::<Dock>().unwrap();
        world.on_add::<Level>(|_, _, _| panic!("the tag is gone before observers run"));
        world.on_add::<Dock>(|entity, _, commands| commands.set_key(entity, entity.to_string()));
    };
    arrive(prepare, |world, all| {
        assert_eq!(tags(world, all), ["Dock Lit", "Dock Lit Paused", "Stateless"]);
        assert_eq!(world.keys().len(), 2);
        world.pop_state().unwrap();
        assert_eq!(world.len(), 1);
    });
}

#[test]
fn it_stays_in_its_state_and_runs_if_that_is_on_top() {
    arrive(
        |world| world.push_state::<Level>().unwrap(),
        |world, all| assert_eq!(tags(world, all), ["Level", "Level Paused", "Stateless"]),
    );
}

#[test]
fn it_is_covered_with_its_state_and_resumes_with_it() {
    fn cover(world: &mut World, how: WhileCovered) {
        world.define_state::<Level>().while_covered(how).register().unwrap();
        world.push_state::<Level>().unwrap();
        world.push_state::<Dock>().unwrap();
    }
    fn resume(world: &mut World, all: [Entity; 3]) {
        world.pop_state().unwrap();
        assert_eq!(tags(world, all), ["Level", "Level Paused", "Stateless"]);
    }
    arrive(
        |world| cover(world, WhileCovered::Pause),
        |world, all| {
            assert_eq!(tags(world, all), ["Level Paused", "Level Paused", "Stateless"]);
            resume(world, all);
        },
    );
    arrive(
        |world| cover(world, WhileCovered::Disable),
        |world, all| {
            assert_eq!(tags(world, all), ["Level Disabled", "Level Disabled Paused", "Stateless"]);
            resume(world, all);
        },
    );
}

#[cfg(feature = "save")]
#[test]
fn the_descendants_of_a_stateless_entity_join_no_state() {
    let (mut from, mut to, mut save) = (World::new(), World::new(), Vec::new());
    let camera = from.spawn(Stateless);
    let lens = from.spawn_child(camera, ()).unwrap();
    from.spawn_child(lens, ()).unwrap();
    from.save(&mut save).unwrap();
    to.push_state::<Menu>().unwrap();
    to.merge(&*save).unwrap();
    to.pop_state().unwrap();
    assert_eq!(to.len(), 3);
}
