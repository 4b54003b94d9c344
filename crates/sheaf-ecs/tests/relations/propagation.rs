//! Visiting parents before children.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// The sums of the numbers from the top down, in each storage kind.
#[derive(Component, Clone, Copy, Default)]
#[component(tracked)]
struct Plain(u32);

#[derive(Component, Clone, Copy, Default)]
#[component(soa)]
struct Split(u32, u8);

#[derive(Component, Clone, Copy, Default)]
#[component(sparse)]
struct Sparse(u32);

type Sums = (Plain, Split, Sparse);

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_match_is_visited_once_after_its_parent(
        kinds in prop::collection::vec(0..8_u8, 1..60),
        links in prop::collection::vec((0..60_usize, 0..60_usize), 0..90),
    ) {
        let mut world = World::new();
        let mut all = Vec::new();
        for (n, kind) in kinds.into_iter().enumerate() {
            let (sums, marked) = ((kind != 0).then(Sums::default), (kind < 4).then_some(Marked));
            let bundle = (Number(n as u32 + 1), sums, marked, (kind == 1).then_some(Disabled));
            all.push(match kind {
                7 => world.spawn_at(far(n as u64), bundle).map(|()| far(n as u64)).unwrap(),
                _ => world.spawn(bundle),
            });
        }
        for (child, parent) in links {
            world.relate(all[child % all.len()], ChildOf, all[parent % all.len()]).ok();
        }
        let mut visited = Vec::new();
        let mut query = world.query_mut::<(Entity, &Number, &mut Sums)>();
        query.propagate::<ChildOf>(|(entity, number, (plain, split, sparse)), parent| {
            let above = parent.map_or([0; 3], |(_, _, (a, b, c))| [a.0, b.0, c.0]);
            [plain.0, split.0, sparse.0] = above.map(|sum| sum + number.0);
            visited.push(entity);
        });

        let matches = world.query::<Entity>().with::<Sums>();
        for entity in &matches {
            // A disabled ancestor is read, and its sums are still 0.
            let line = [entity].into_iter().chain(world.ancestors(entity));
            let line = line.take_while(|entity| matches.contains(entity));
            let sum: u32 = line.map(|entity| world.get::<Number>(entity).unwrap().0).sum();
            let (plain, split, sparse) = world.get::<Sums>(entity).unwrap();
            prop_assert_eq!([plain.0, split.0, sparse.0], [sum; 3]);
        }
        let mut expected = list(matches);
        expected.sort();
        visited.sort();
        prop_assert_eq!(visited, expected);
    }
}

#[test]
fn without_links_every_entity_is_a_root() {
    let (mut world, all) = world_of::<3>();
    let mut roots = Vec::new();
    world.query_mut::<Entity>().propagate::<ChildOf>(|entity, parent| {
        roots.extend(parent.is_none().then_some(entity));
    });
    assert_eq!(roots, all);
}

#[test]
fn propagation_is_seen_by_change_filters_and_indexes() {
    let mut world = World::new();
    let [child, parent, untouched] = [0, 7, 0].map(|value| world.spawn(Plain(value)));
    world.relate(child, ChildOf, parent).unwrap();
    world.add_value_index(|plain: &Plain| plain.0).unwrap();
    assert_eq!(list(world.value_index::<Plain, u32>().unwrap().get(0)), [child, untouched]);
    let tick = world.tick();
    world.query_mut::<Mut<Plain>>().propagate::<ChildOf>(|mut plain, parent| {
        if let Some(parent) = parent {
            plain.0 = parent.0;
        }
    });
    assert_eq!(list(world.query::<Entity>().filter::<Changed<Plain>>().since(tick)), [child]);
    assert_eq!(list(world.value_index::<Plain, u32>().unwrap().get(7)), [child, parent]);
}

#[test]
fn long_runs_of_siblings_read_their_own_parent() {
    for root_comes_first in [true, false] {
        let mut world = World::new();
        let node = |n| (Number(n), Sums::default());
        let roots = list(world.spawn_batch((1..40).map(node)));
        for &root in &roots[..3] {
            (0..100).for_each(|n| _ = world.spawn_child(root, node(n)).unwrap());
        }
        if !root_comes_first {
            let late = world.spawn(node(1000));
            world.relate(roots[1], ChildOf, late).unwrap();
        }
        let mut query = world.query_mut::<(&Number, &mut Plain, &mut Split)>();
        query.propagate::<ChildOf>(|(number, plain, split), parent| {
            let (whole, field) = parent.map_or((0, 0), |(_, plain, split)| (plain.0, split.0));
            plain.0 += whole + number.0;
            split.0 += field + number.0;
        });
        for (entity, plain, split) in world.query::<(Entity, &Plain, &Split)>() {
            let line = [entity].into_iter().chain(world.ancestors(entity));
            let sum: u32 = line.map(|entity| world.get::<Number>(entity).unwrap().0).sum();
            assert_eq!((plain.0, split.0), (sum, sum));
        }
    }
}

/// A ship at 100, and its gun at 105, whose offset has just become 7. The gun is stored first, and its
/// muzzle before that.
fn armed_ship() -> (World, [Entity; 3]) {
    let mut world = World::new();
    let [muzzle, gun, ship] = [(1, 106), (7, 105), (100, 100)]
        .map(|(offset, at)| world.spawn((Number(offset), Plain(at))));
    world.relate(muzzle, ChildOf, gun).unwrap();
    world.relate(gun, ChildOf, ship).unwrap();
    (world, [ship, gun, muzzle])
}

fn place<F: sheaf_ecs::Filter>(mut parts: Query<(&Number, &mut Plain), F>) {
    parts.propagate::<ChildOf>(|(offset, at), parent| {
        at.0 = offset.0 + parent.map_or(0, |(_, above)| above.0);
    });
}

#[test]
fn a_parent_that_is_disabled_or_filtered_out_is_read_but_not_visited() {
    let ways: [fn(&mut World, Entity); 4] = [
        |world, ship| {
            world.insert(ship, Disabled).unwrap();
            place(world.query_mut());
        },
        |world, ship| {
            world.insert(ship, Disabled).unwrap();
            world.run(place::<()>).unwrap();
        },
        |world, ship| {
            world.insert(ship, Marked).unwrap();
            place(world.query_mut().without::<Marked>());
        },
        |world, _| _ = world.run(place::<Related<ChildOf>>).unwrap(),
    ];
    for way in ways {
        let (mut world, all @ [ship, ..]) = armed_ship();
        world.insert(ship, Number(0)).unwrap();
        way(&mut world, ship);
        assert_eq!(all.map(|part| world.get::<Plain>(part).unwrap().0), [100, 107, 108]);
    }
}

#[test]
fn a_changed_child_reads_its_unchanged_parent() {
    let (mut world, all @ [_, gun, _]) = armed_ship();
    let tick = world.tick();
    world.get_mut::<Plain>(gun).unwrap().0 = 0;
    place(world.query_mut().filter::<Changed<Plain>>().since(tick));
    assert_eq!(all.map(|part| world.get::<Plain>(part).unwrap().0), [100, 107, 106]);
}

#[test]
fn a_system_passes_over_the_children_of_a_parent_that_others_may_write() {
    let (mut world, all @ [ship, ..]) = armed_ship();
    world.insert(ship, Marked).unwrap();
    let both = |free: Query<(&Number, &mut Plain), Without<Marked>>,
                mut marked: Query<&mut Plain, With<Marked>>| {
        let held = marked.single_mut().unwrap();
        place(free);
        held.0 = 200;
    };
    world.run(both).unwrap();
    assert_eq!(all.map(|part| world.get::<Plain>(part).unwrap().0), [200, 105, 106]);
}
