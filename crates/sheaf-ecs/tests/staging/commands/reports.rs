//! Change filters and removals report the same, whether or not commands are merged.

use std::sync::mpsc::channel;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sheaf_ecs::prelude::*;

use crate::fixtures::sorted;

#[derive(Component, Clone, Default)]
#[component(tracked)]
struct Ammo;
#[derive(Component, Clone, Default)]
#[component(tracked, sparse)]
struct Shield;
#[derive(Component, Clone)]
#[component(tracked, requires(Ammo, Shield))]
struct Gun;

/// What a component's `Added`, `Changed` and `Removed` report, as positions in the list of entities.
type Reports = [Vec<usize>; 3];

/// Stages each `(verb, entity)`. With `apart`, a closure lies between every two, so none is merged.
fn play(script: &[(u8, usize)], apart: bool) -> [Reports; 3] {
    let mut world = World::new();
    let armed = world.define_prefab("armed").with(Gun).child("spare", Ammo);
    armed.register().unwrap();
    let mut all = vec![world.spawn(()), world.spawn(Gun), world.spawn(Ammo)];
    all.push(world.spawn_child(all[1], Shield).unwrap());
    let shield = world.component_id::<Shield>();
    let mut watchers = [watcher::<Ammo>(), watcher::<Shield>(), watcher::<Gun>()];
    watchers.iter_mut().for_each(|watch| _ = watch(&mut world));

    let mut commands = world.commands();
    for &(verb, who) in script {
        let entity = all[who % all.len()];
        match verb {
            0 => commands.insert(entity, Ammo),
            1 => commands.insert(entity, Shield),
            2 => commands.insert(entity, Gun),
            3 | 4 => commands.remove::<Ammo>(entity),
            5 => commands.remove::<(Gun, Shield)>(entity),
            6 => commands.remove_ids(entity, &[shield]).unwrap(),
            7 => commands.despawn(entity),
            8 => all.push(commands.spawn(Gun)),
            9 => all.push(commands.spawn_child(entity, Ammo)),
            _ => all.push(commands.spawn_prefab("armed", ()).unwrap()),
        }
        if apart {
            commands.queue(|_| {});
        }
    }
    world.flush().unwrap();
    // The children of instances get their ids at the barrier, and all count as one.
    let position = |entity| all.iter().position(|one| *one == entity).unwrap_or(usize::MAX);
    watchers.map(|mut watch| {
        let [added, changed, removed] =
            watch(&mut world).map(|list| list.into_iter().map(position));
        [sorted(added), sorted(changed), removed.collect()]
    })
}

type Watcher = Box<dyn FnMut(&mut World) -> [Vec<Entity>; 3]>;

fn watcher<C: Component>() -> Watcher
where
    Added<C>: sheaf_ecs::Filter,
    Changed<C>: sheaf_ecs::Filter,
{
    let (tell, told) = channel();
    let watch = move |added: Query<Entity, Added<C>>,
                      changed: Query<Entity, Changed<C>>,
                      mut removed: Removed<C>| {
        tell.send([added.iter().collect(), changed.iter().collect(), removed.read().collect()])
            .unwrap();
    };
    let mut schedule = Schedule::presentation();
    schedule.add(Phase::Update, watch);
    Box::new(move |world| {
        schedule.run(world, std::time::Duration::ZERO).unwrap();
        told.try_recv().unwrap()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn merged_commands_report_as_separate_ones_do(
        script in prop::collection::vec((0..11_u8, 0..8_usize), 1..24),
    ) {
        prop_assert_eq!(play(&script, false), play(&script, true));
    }
}

#[test]
fn a_removal_and_an_insert_are_both_reported() {
    let [ammo, ..] = play(&[(3, 2), (0, 2)], false);
    assert_eq!(ammo, [[2]; 3]);
}

#[test]
fn a_spawn_that_is_despawned_at_once_still_loses_its_components() {
    let reports = play(&[(8, 0), (7, 4)], false);
    assert_eq!(reports.map(|[_, _, removed]| removed), [[4]; 3]);
}
