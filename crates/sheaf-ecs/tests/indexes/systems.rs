//! Keys and value indexes as system parameters.

use std::time::Duration;

use sheaf_ecs::Error;

use super::*;

#[derive(Resource, Default)]
struct Seen(Vec<u32>);

fn indexed_world() -> World {
    let mut world = World::new();
    world.add_value_index(|team: &Team| team.0).unwrap();
    world.insert_resource(Seen::default());
    world.spawn(Team(0));
    world
}

fn note(index: ValueIndex<Team, u32>, mut seen: ResMut<Seen>) {
    seen.0.extend(index.iter().map(|(team, _)| *team));
}

fn promote(mut teams: Query<&mut Team>) {
    teams.for_each(|team| team.0 += 1);
}

#[test]
fn an_index_sees_what_was_written_between_two_readers_of_one_phase() {
    for threads in [1, 2] {
        let (mut world, mut schedule) = (indexed_world(), Schedule::new());
        schedule.set_threads(threads);
        schedule.add(Phase::Update, note);
        schedule.add(Phase::Update, promote);
        schedule.add(Phase::Update, |index: ValueIndex<Team, u32>, seen: ResMut<Seen>| {
            note(index, seen);
        });
        (0..3).for_each(|_| schedule.run(&mut world, Duration::ZERO).unwrap());
        assert_eq!(world.resource::<Seen>().unwrap().0, [0, 1, 1, 2, 2, 3]);
    }
}

#[test]
fn an_index_in_a_set_sees_the_writes_of_the_other_member() {
    fn alternate(mut set: ParamSet<(ValueIndex<Team, u32>, Query<&mut Team>)>) {
        for team in 0..3 {
            assert!(set.p0().first(team).is_some());
            promote(set.p1());
        }
    }
    let mut world = indexed_world();
    world.run(alternate).unwrap();
    assert!(world.value_index::<Team, u32>().unwrap().first(3).is_some());
}

#[test]
fn an_index_cannot_stand_beside_a_write_to_its_component() {
    let clash = |_: ValueIndex<Team, u32>, _: Query<&mut Team, With<Disabled>>| {};
    let error = indexed_world().run(clash).unwrap_err();
    assert!(matches!(error, Error::ConflictingParams { .. }), "{error}");
}

#[test]
fn a_system_fails_without_its_index() {
    let error = World::new().run(|_: ValueIndex<Team, u32>| {}).unwrap_err();
    assert!(error.to_string().contains("no index of `Team` by `u32`"), "{error}");
}

#[test]
fn a_system_finds_keys_and_links_while_it_writes_components() {
    fn inherit(keys: Keys, tree: Relations<ChildOf>, mut teams: Query<&mut Team>) {
        let flagship = keys.find("flagship").unwrap();
        teams.get_mut(flagship).unwrap().0 = tree.descendants(flagship).count() as u32;
        teams.propagate::<ChildOf>(|team, parent| team.0 = parent.map_or(team.0, |above| above.0));
        teams.reborrow().related_to::<ChildOf>(flagship).for_each(|team| team.0 += 10);
    }
    let mut world = World::new();
    let flagship = world.spawn(Team(0));
    let boat = world.spawn_child(flagship, Team(0)).unwrap();
    let oar = world.spawn_child(boat, Team(0)).unwrap();
    world.set_key(flagship, "flagship").unwrap();
    world.run(inherit).unwrap();
    assert_eq!([flagship, boat, oar].map(|e| world.get::<Team>(e).unwrap().0), [2, 12, 2]);
}
