//! What systems can be, and what they can take.

use std::marker::PhantomData;

use super::*;
use crate::fixtures::*;

#[test]
fn functions_closures_and_structs_are_systems() {
    fn repair(mut hulls: Query<&mut Hull, Without<Hostile>>) {
        hulls.for_each(|hull| hull.0 += 1);
    }
    struct Tally(u32);
    impl System for Tally {
        type Params<'w> = (Query<'w, &'w Hull>, ResMut<'w, Score>);
        type Output = ();

        fn run(&mut self, (hulls, mut score): Self::Params<'_>) {
            self.0 += 100;
            score.0 = self.0 + hulls.iter().map(|hull| hull.0).sum::<u32>();
        }
    }
    let (mut world, factor) = (scored_world(), 2);
    world.spawn(Hull(1));
    let mut schedule = Schedule::new();
    let scale = move |mut hulls: Query<&mut Hull>| hulls.for_each(|hull| hull.0 *= factor);
    schedule.add(Phase::Update, (repair, scale, Tally(0)));
    schedule.run(&mut world, FRAME).unwrap();
    assert_eq!(score(&world), 104);

    world.spawn((Hull(5), Hostile));
    schedule.run(&mut world, FRAME).unwrap();
    assert_eq!(score(&world), 220, "a table made between frames is found");
}

#[test]
fn an_optional_resource_follows_the_world() {
    fn count(score: Option<ResMut<Score>>, mut commands: Commands) {
        match score {
            Some(mut score) => score.0 += 1,
            None => commands.insert_resource(Score(10)),
        }
    }
    let mut world = World::new();
    world.run(count).unwrap();
    world.run(count).unwrap();
    assert_eq!(score(&world), 11);
}

#[test]
fn a_param_set_lends_conflicting_parameters_in_turn() {
    type Hulls<'w> =
        (Query<'w, &'w Hull>, Query<'w, &'w mut Hull>, Res<'w, Score>, ResMut<'w, Score>);
    let mut world = scored_world();
    let ships = [world.spawn(Hull(1)), world.spawn(Hull(7))];
    world
        .run(|mut set: ParamSet<Hulls>| {
            set.p3().0 = set.p0().iter().map(|hull| hull.0).sum();
            let total = set.p2().0;
            set.p1().for_each(|hull| hull.0 = total - hull.0);
        })
        .unwrap();
    assert_eq!(ships.map(|ship| world.get::<Hull>(ship).unwrap().0), [7, 1]);
}

#[derive(SystemParam)]
struct Fleet<'w, T: Component> {
    ships: Query<'w, (Entity, &'w mut Hull), With<T>>,
    harbour: Harbour<'w>,
    marker: PhantomData<T>,
}

#[derive(SystemParam)]
pub struct Harbour<'a>(Commands<'a>, Local<'a, u32>, ResMut<'a, Score>);

#[test]
fn derived_parameters_nest_and_can_be_generic() {
    fn scuttle(mut fleet: Fleet<Hostile>) {
        let Harbour(commands, sunk, score) = &mut fleet.harbour;
        for (ship, hull) in &mut fleet.ships {
            hull.0 -= 1;
            if hull.0 == 0 {
                commands.despawn(ship);
                **sunk += 1;
            }
        }
        score.0 = **sunk;
    }
    let mut world = scored_world();
    let friend = world.spawn(Hull(1));
    world.spawn_batch([(Hull(1), Hostile), (Hull(2), Hostile)]);
    let mut schedule = schedule_of(Phase::Update, scuttle.into_systems());
    for sunk in [1, 2, 2] {
        schedule.run(&mut world, FRAME).unwrap();
        assert_eq!(score(&world), sunk);
    }
    assert_eq!(world.query::<Entity>().single().unwrap(), friend);

    let error = error_of(world.run(|_: Res<Score>, _: Fleet<Hostile>| {}));
    assert!(error.contains("the field `2` of the field `harbour` of its 2nd parameter"), "{error}");
}

#[test]
fn an_exclusive_system_changes_the_world_at_once_and_keeps_its_locals() {
    fn launch(world: &mut World, mut launched: Local<u32>) {
        *launched += 1;
        world.spawn(Hull(*launched));
    }
    fn total(hulls: Query<&Hull>, mut score: ResMut<Score>) {
        score.0 = hulls.iter().map(|hull| hull.0).sum();
    }
    on_either_path(|mut schedule| {
        let (mut world, diary) = (scored_world(), Diary::new());
        let seen = diary.share();
        schedule.add(Phase::Update, (launch, total, move |world: &World| seen.note(score(world))));
        (0..3).for_each(|_| schedule.run(&mut world, FRAME).unwrap());
        assert_eq!(diary.take(), [1, 3, 6]);
    });
}

#[test]
fn a_system_can_run_other_systems_and_itself() {
    fn descend(world: &mut World) -> sheaf_ecs::Result<()> {
        world.run(|mut score: ResMut<Score>| score.0 += 1)?;
        if score(world) < 3 { world.run(descend).map(drop) } else { Ok(()) }
    }
    let mut world = scored_world();
    world.run(descend).unwrap();
    assert_eq!(score(&world), 3);
}

#[test]
fn running_one_system_ends_with_a_barrier_and_its_report() {
    let mut world = World::new();
    let (ship, mut spawned) = (world.spawn(Hull(1)), None);
    let report = world.run(|mut commands: Commands, time: Res<Time>| {
        assert_eq!(time.delta(), Duration::ZERO);
        commands.despawn(ship);
        commands.insert(ship, Hostile);
        spawned = Some(commands.spawn(Hull(2)));
    });
    assert_eq!(report.unwrap().skipped()[0].entity(), Some(ship));
    assert_eq!(world.query::<Entity>().single().ok(), spawned);
}
