//! Typed terms and filters give what a plain search gives, in query order and in every loop.

use std::collections::BTreeMap;
use std::sync::Mutex;

use sheaf_ecs::Filter;

use super::*;

type Set = BTreeSet<Entity>;

/// A filter whose meaning is spelled out with no query.
trait Plain: Filter {
    fn passing(sample: &Sample) -> Set;
}

impl Sample {
    fn those(&self, test: impl Fn(Entity) -> bool) -> Set {
        self.entities().into_iter().filter(|entity| test(*entity)).collect()
    }

    fn above<R: Relation>(&self, entity: Entity) -> Vec<Entity> {
        closure(entity, |one| self.world.targets::<R>(one).collect())
    }

    fn serial(&self, entity: Entity) -> u32 {
        self.world.get::<Serial>(entity).unwrap().0
    }
}

macro_rules! plain {
    ($([$($generics:tt)*] $filter:ty = |$sample:ident $(, $set:ident: $part:ty)*| $test:expr;)*) => {$(
        impl<$($generics)*> Plain for $filter {
            fn passing($sample: &Sample) -> Set {
                $(let $set = <$part>::passing($sample);)*
                $sample.those($test)
            }
        }
    )*};
}

plain! {
    [] () = |s| |_| true;
    [B: Bundle] With<B> = |s| |e| s.world.has::<B>(e);
    [B: Bundle] Without<B> = |s| |e| !s.world.has::<B>(e);
    [] Changed<Heat> = |s| |e| s.heated.contains(&e);
    [R: Relation] Related<R> = |s| |e| s.world.target::<R>(e).is_some();
    [F: Plain] Not<F> = |s, f: F| |e| !f.contains(&e);
    [F: Plain, G: Plain] (F, G) = |s, f: F, g: G| |e| f.contains(&e) && g.contains(&e);
    [F: Plain, G: Plain] Or<(F, G)> = |s, f: F, g: G| |e| f.contains(&e) || g.contains(&e);
    [R: Relation, F: Plain] AnyTarget<R, F> =
        |s, f: F| |e| s.world.targets::<R>(e).any(|one| f.contains(&one));
    [R: Relation, F: Plain] AnySource<R, F> =
        |s, f: F| |e| s.world.sources::<R>(e).any(|one| f.contains(&one));
    [R: Relation, F: Plain] AnyAncestor<R, F> =
        |s, f: F| |e| s.above::<R>(e).iter().any(|one| f.contains(one));
}

fn check_filter<F: Plain>(sample: &Sample) {
    let name = std::any::type_name::<F>();
    let passing = F::passing(sample);
    let mut expected = sample.entities();
    expected.retain(|entity| passing.contains(entity) && sample.is_enabled(*entity));
    let query = sample.world.query::<Entity>().filter::<F>();
    // What it found out about an earlier tick must not outlast `since`.
    query.count();
    let query = query.since(sample.since);
    assert_eq!(Vec::from_iter(&query), expected, "{name}");
    let lookups = sample.world.query::<Entity>().filter::<F>().since(sample.since);
    let found = sample.entities().into_iter().filter(|entity| lookups.contains(*entity));
    assert_eq!(Vec::from_iter(found), expected, "{name}");
}

/// Runs every loop on the term `$term`, whose items `$read` turns into what `$expected` gives.
macro_rules! check_term {
    ($sample:ident, $term:ty, |$item:ident| $read:expr, $expected:expr $(, $chunks:ident)?) => {{
        let name = stringify!($term);
        let enabled = $sample.entities().into_iter().filter(|one| $sample.is_enabled(*one));
        let expected = Vec::from_iter(enabled.filter_map(|one| Some((one, $expected(one)?))));
        let by_entity = BTreeMap::from_iter(expected.clone());
        let query = $sample.world.query::<(Entity, $term)>();

        let mut found = Vec::new();
        for (entity, $item) in &query {
            found.push((entity, $read));
        }
        assert_eq!(found, expected, "{name}");
        found.clear();
        query.for_each(|(entity, $item)| found.push((entity, $read)));
        assert_eq!(found, expected, "{name}");
        $(
            found.clear();
            query.$chunks(|(run, $item)| found.extend(run.iter().map(|entity| (*entity, $read))));
            assert_eq!(found, expected, "{name}");
        )?
        for grain in [7, 150] {
            let found = Mutex::new(BTreeMap::new());
            query.clone().grain(grain).par_for_each(|(entity, $item)| {
                assert!(found.lock().unwrap().insert(entity, $read).is_none());
            });
            assert_eq!(found.into_inner().unwrap(), by_entity, "{name}");
        }
        for entity in $sample.entities() {
            let found = query.get(entity).ok().map(|(_, $item)| $read);
            assert_eq!(found.as_ref(), by_entity.get(&entity), "{name}");
        }
    }};
}

fn check_filters(sample: &Sample) {
    check_filter::<AnyTarget<Follows, With<Red>>>(sample);
    check_filter::<AnyTarget<ChildOf, (Without<Red>, With<Rare>)>>(sample);
    check_filter::<AnyTarget<Likes, With<Rare>>>(sample);
    check_filter::<AnySource<ChildOf, With<Disabled>>>(sample);
    check_filter::<AnySource<Likes>>(sample);
    check_filter::<AnyAncestor<ChildOf, With<Rare>>>(sample);
    check_filter::<AnyAncestor<Follows, Changed<Heat>>>(sample);
    check_filter::<AnyAncestor<Likes, (With<Red>, With<Rare>)>>(sample);
    check_filter::<AnyAncestor<Knows, AnySource<Dances, With<Rare>>>>(sample);
    check_filter::<Not<AnyTarget<ChildOf, With<Red>>>>(sample);
    check_filter::<Not<Or<(Changed<Heat>, Not<With<Rare>>)>>>(sample);
    check_filter::<Not<AnyTarget<Follows, Not<Changed<Heat>>>>>(sample);
    check_filter::<Or<(With<Red>, AnyTarget<Follows, Not<Related<Likes>>>)>>(sample);
    check_filter::<(Changed<Heat>, AnyTarget<ChildOf, AnySource<ChildOf, With<Red>>>)>(sample);
    check_filter::<AnySource<Follows, AnyAncestor<Likes, AnyTarget<ChildOf, Changed<Heat>>>>>(
        sample,
    );
}

#[derive(Term)]
struct Partner<'a> {
    red: Option<Ancestor<Dances, &'a Serial, With<Red>>>,
}

fn check_terms(sample: &Sample) {
    let world = &sample.world;
    let serial = |entity| sample.serial(entity);
    let is_red = |entity: &Entity| world.has::<Red>(*entity);
    let followed = |entity| world.target::<Follows>(entity);
    check_term!(
        sample,
        Target<Follows, &Serial, With<Red>>,
        |item| item.0,
        |entity| followed(entity).filter(is_red).map(serial),
        for_each_chunk
    );
    check_term!(
        sample,
        Option<Target<ChildOf, (Entity, &Rare)>>,
        |item| item.map(|(parent, rare)| (parent, rare.0)),
        |entity| Some(
            world.parent(entity).and_then(|up| Some((up, world.get::<Rare>(up).ok()?.0)))
        ),
        for_each_chunk
    );
    check_term!(
        sample,
        Ancestor<Follows, (&Serial, &Heat), With<Red>>,
        |item| (item.0.0, item.1.level),
        |entity| {
            let mut red = sample.above::<Follows>(entity).into_iter().filter(is_red);
            red.find_map(|one| Some((serial(one), world.get::<Heat>(one).ok()?.level)))
        },
        for_each_chunk
    );
    check_term!(
        sample,
        (Target<Follows, Ancestor<ChildOf, &Serial, With<Rare>>>, Target<ChildOf, Entity>),
        |item| (item.0.0, item.1),
        |entity| {
            let rare = world.ancestors(followed(entity)?).find(|one| world.has::<Rare>(*one))?;
            Some((serial(rare), world.parent(entity)?))
        },
        for_each_chunk
    );
    check_term!(
        sample,
        Partner,
        |item| item.red.map(|serial| serial.0),
        |entity| Some(sample.above::<Dances>(entity).into_iter().find(is_red).map(serial)),
        for_each_chunk
    );
    check_term!(
        sample,
        Sources<Likes, &Serial, With<Red>>,
        |item| Vec::from_iter(item.map(|serial| serial.0)),
        |entity| Some(Vec::from_iter(world.sources::<Likes>(entity).filter(is_red).map(serial)))
    );
    check_term!(
        sample,
        Targets<Likes, Target<Follows, Entity>>,
        |item| Vec::from_iter(item),
        |entity| Some(Vec::from_iter(world.targets::<Likes>(entity).filter_map(followed)))
    );
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn links_lead_where_a_plain_search_finds(dice in dice(), size in prop_oneof![1..30_usize, 400..500_usize]) {
        let sample = Sample::new(dice, size);
        check_filters(&sample);
        check_terms(&sample);
    }

    #[test]
    fn loops_notice_each_change_since_the_last(dice in dice()) {
        let mut sample = Sample::new(dice, 900);
        for _ in 0..12 {
            sample.disturb();
            check_filter::<AnyTarget<Follows, With<Red>>>(&sample);
            let found = sample.world.query::<(Entity, Option<Target<Follows, Entity>>)>();
            assert!(found.iter().all(|(one, target)| sample.world.target::<Follows>(one) == target));
        }
    }
}

#[test]
fn a_relation_that_the_world_does_not_know_has_no_links() {
    let mut world = World::new();
    let entity = world.spawn(Red);
    assert!(world.query::<Target<Follows, &Red>>().is_empty());
    assert!(world.query::<()>().filter::<Not<AnyAncestor<Likes>>>().contains(entity));
    assert_eq!(world.query::<Sources<Likes, Entity>>().single().unwrap().count(), 0);
    let mut runs = 0;
    world.query::<Option<Ancestor<Follows, &Red>>>().for_each_chunk(|found| {
        runs += usize::from(found.is_none());
    });
    assert_eq!(runs, 1);
}

#[test]
fn long_runs_and_targets_in_many_tables_are_followed() {
    for tables in [3, 70] {
        let mut world = World::new();
        let tags = (0..tables).map(|n| Schema::record(&format!("Tag{n}")));
        let leaders =
            Vec::from_iter(world.define_components(tags).unwrap().into_iter().map(|tag| {
                let leader = world.spawn(());
                world.add_ids(leader, &[tag]).unwrap();
                leader
            }));
        for (number, leader) in leaders.iter().enumerate() {
            for _ in 0..[1, 300, 65, 64][number % 4] {
                let follower = world.spawn(Heat { level: 0 });
                world.relate(follower, Follows, *leader).unwrap();
            }
        }
        // Each round moves another leader, whose followers then match too.
        for (serial, leader) in (1..).zip(leaders.iter().rev().take(12)) {
            world.insert(*leader, Serial(serial)).unwrap();
            let led = |one| Some((one, world.get::<Serial>(world.target::<Follows>(one)?).ok()?.0));
            let expected = Vec::from_iter(world.query::<Entity>().into_iter().filter_map(led));
            let mut found = Vec::new();
            let query = world.query::<(Entity, Target<Follows, &Serial>)>();
            query.for_each(|(one, serial)| found.push((one, serial.0)));
            assert_eq!(found, expected);
        }
    }
}

#[test]
fn a_join_inside_an_observer_does_not_hide_the_rest_of_the_change() {
    fn check(world: &World) {
        let mut found = world.query::<(Entity, Option<Target<Follows, Entity>>)>();
        Query::for_each(&mut found, |(one, target)| {
            assert_eq!(world.target::<Follows>(one), target)
        });
    }
    let mut world = World::new();
    let leaders = Vec::from_iter((0..12).map(|serial| world.spawn((Serial(serial), Red))));
    let followers = Vec::from_iter((0..200).map(|serial| world.spawn(Serial(serial))));
    for (follower, leader) in followers.iter().zip(leaders.iter().cycle()) {
        world.relate(*follower, Follows, *leader).unwrap();
    }
    world.relate(leaders[3], ChildOf, followers[3]).unwrap();
    world.on_add::<Serial>(|_, world, _| check(world));
    world.on_remove::<Serial>(|_, world, _| check(world));
    world.on_remove::<Red>(|_, world, _| check(world));
    world.on_relate::<Follows>(|_, _, world, _| check(world));
    world.on_unrelate::<Follows>(|_, _, world, _| check(world));
    let changes: [&dyn Fn(&mut World); 8] = [
        &|world| world.relate(followers[0], Follows, leaders[5]).unwrap(),
        &|world| _ = world.unrelate_all::<Follows>(followers[1]),
        &|world| _ = world.remove::<Red>(leaders[0]),
        &|world| _ = world.despawn(leaders[2]),
        &|world| _ = world.despawn(followers[3]),
        &|world| _ = world.spawn_batch((0..3).map(Serial)),
        &|world| _ = world.remove_all::<(), Red>(),
        &|world| {
            let mut attempt = world.transaction();
            attempt.despawn(leaders[6]).unwrap();
            attempt.relate(followers[7], Follows, leaders[9]).unwrap();
            attempt.commit().unwrap();
        },
    ];
    for change in changes {
        // A write that no observer sees gives these rows the stamp that the change starts with.
        for entity in [followers[20], leaders[11]] {
            world.insert(entity, Heat { level: 0 }).unwrap();
            world.remove::<Heat>(entity).unwrap();
        }
        change(&mut world);
        check(&world);
    }
}

#[test]
fn pairs_and_propagation_read_through_links() {
    let mut world = World::new();
    let leaders = [10, 20].map(|serial| world.spawn(Serial(serial)));
    let parent = world.spawn(Heat { level: 0 });
    let child = world.spawn_child(parent, Heat { level: 0 }).unwrap();
    world.relate(parent, Follows, leaders[0]).unwrap();
    world.relate(child, Follows, leaders[1]).unwrap();

    let mut query = world.query_mut::<(&mut Heat, Target<Follows, &Serial>)>();
    query.propagate::<ChildOf>(|(heat, leader), above| {
        heat.level = (leader.0 + above.map_or(0, |(_, leader)| leader.0)) as u8;
    });
    query.for_each_pair(|(heat, _), (_, leader)| heat.level += leader.0 as u8 / 10);
    let levels = query.pairs().map(|((a, _), (b, leader))| (a.level, b.level, leader.0));
    assert_eq!(Vec::from_iter(levels), [(12, 30, 20)]);
}

#[test]
fn the_simulation_finds_no_transient_source() {
    let mut world = World::new();
    let ship = world.spawn(Serial(0));
    world.spawn_child(ship, (Transient, Red)).unwrap();
    type Lit<'w> = Query<'w, Entity, AnySource<ChildOf, With<Red>>>;
    assert_eq!(world.query::<Entity>().filter::<AnySource<ChildOf, With<Red>>>().count(), 1);

    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, |lit: Lit, parts: Query<Sources<ChildOf, Entity>>| {
        assert!(lit.is_empty());
        assert_eq!(parts.single().unwrap().count(), 0);
    });
    schedule.run(&mut world, std::time::Duration::ZERO).unwrap();
}
