//! Nothing that only looks at a world changes its checksum, or any later result.

use super::*;
use crate::fixtures::error_of;

#[derive(Component, Data, Clone)]
#[component(tracked)]
struct Plank(u32);

#[derive(Event, Data, Clone)]
struct Creak(u32);

fn presenting(systems: Systems) -> Schedule {
    let mut screen = Schedule::presentation();
    screen.add(Phase::Update, systems);
    screen
}

fn inspect(
    changed: Query<&Plank, Changed<Plank>>,
    mut creaks: EventReader<Creak>,
    mut lost: Removed<Plank>,
    mut total: Local<usize>,
    _: Res<Time>,
) {
    *total += changed.count() + creaks.read().count() + lost.read().count();
}

/// Every way to look.
fn look(world: &mut World, screen: &mut Schedule) {
    world.tick();
    world.run(inspect).unwrap();
    world.run(|planks: Query<&Plank>| _ = planks.count()).unwrap();
    world.run(|world: &World, _: Local<u8>| _ = world.len()).unwrap();
    screen.run(world, FRAME).unwrap();
}

#[test]
fn looking_changes_neither_the_state_nor_what_follows() {
    fn tally(
        changed: Query<&Plank, Changed<Plank>>,
        mut creaks: EventReader<Creak>,
        mut score: ResMut<Score>,
    ) {
        let numbers = changed.iter().map(|plank| plank.0).chain(creaks.read().map(|one| one.0));
        score.0 = numbers.fold(score.0, |mix, number| mix.wrapping_mul(31).wrapping_add(number));
    }
    let [plain, watched] = [false, true].map(|is_watched| {
        let mut world = scored_world();
        let mut schedule = fixed!(tally.run_if(|time: Res<Time>| time.steps() % 2 == 1));
        let mut screen = presenting(inspect.into_systems());
        let mut look = |world: &mut World| is_watched.then(|| look(world, &mut screen));
        let mut states = Vec::new();
        for number in 0..6 {
            look(&mut world);
            #[cfg(feature = "save")]
            states.push(bytes(&world));
            world.send_event(Creak(number));
            let staged = world.commands().spawn(Plank(number));
            world.at_frame_end(move |world| world.despawn(staged));
            look(&mut world);
            world.spawn(Plank(100 + number));
            schedule.step(&mut world).unwrap();
            states.push(world.checksum().unwrap().to_le_bytes().to_vec());
        }
        states
    });
    assert!(plain == watched);
}

#[test]
fn looking_takes_no_events_from_the_simulation() {
    fn burst(mut out: EventWriter<Creak>, time: Res<Time>) {
        out.send_batch((0..100 * u32::from(time.steps() == 1)).map(|_| Creak(1)));
    }
    let tally = |mut creaks: EventReader<Creak>, mut score: ResMut<Score>| {
        score.0 += creaks.read().count() as u32;
    };
    let mut world = scored_world();
    world.set_event_limit(10);
    let mut schedule = fixed!((tally, burst));
    let mut screen = presenting(inspect.into_systems());
    for _ in 0..3 {
        schedule.step(&mut world).unwrap();
        (0..2).for_each(|_| look(&mut world, &mut screen));
    }
    assert_eq!(score(&world), 100);
}

#[test]
fn a_one_off_system_that_watches_remembers_and_sees_a_restore() {
    let seen = Diary::new();
    let watch = |changed: Query<&Plank, Changed<Plank>>, mut runs: Local<u32>| {
        *runs += 1;
        seen.note((*runs, changed.count()));
    };
    let mut world = World::new();
    let plank = world.spawn(Plank(0));
    world.spawn(Plank(0));
    let before = world.snapshot().unwrap();
    world.get_mut::<Plank>(plank).unwrap().0 = 1;
    world.run(watch).and(world.run(watch)).unwrap();
    world.restore(&before).unwrap();
    world.run(watch).and(world.run(watch)).unwrap();
    assert_eq!(seen.take(), [(1, 2), (2, 0), (3, 1), (4, 0)]);
}

#[test]
fn a_presentation_that_would_write_state_is_refused_by_name() {
    fn paint(_: Query<(Entity, Option<Mut<Plank>>)>) {}
    fn cheat(_: ParamSet<(Res<Score>, ResMut<Score>)>) {}
    fn shout(_: EventWriter<Creak>) {}
    fn sly(_: ResMut<Time>) -> bool {
        true
    }
    let cases = [
        (paint.into_systems(), "`paint` borrows `Plank` mutably", "#[component(transient)]"),
        (cheat.into_systems(), "`cheat` borrows the resource `Score`", "#[resource(transient)]"),
        (shout.into_systems(), "`shout` sends `Creak` events", "#[event(transient)]"),
        ((|| {}).run_if(sly), "`sly` borrows the resource `sheaf::Time`", "`&mut World`"),
    ];
    for (system, culprit, remedy) in cases {
        let message = error_of(presenting(system).run(&mut scored_world(), FRAME));
        assert!(message.contains(culprit) && message.contains(remedy), "{message}");
    }
}

#[test]
fn a_presentation_may_write_what_is_transient_or_take_the_world() {
    #[derive(Component)]
    #[component(transient)]
    struct Tint(u8);
    #[derive(Resource)]
    #[resource(transient)]
    struct Canvas;
    struct Hover;
    let mut world = scored_world();
    world.register_transient::<Hover>();
    world.insert_resource(Canvas);
    let plank = world.spawn((Plank(7), Tint(0)));
    let paint =
        |mut planks: Query<(&Plank, &mut Tint)>, _: ResMut<Canvas>, _: EventWriter<Hover>| {
            planks.for_each(|(plank, tint)| tint.0 = plank.0 as u8);
        };
    let cheat = |world: &mut World| _ = world.insert_resource(Score(9));
    presenting((paint, cheat).into_systems()).run(&mut world, FRAME).unwrap();
    assert_eq!((world.get::<Tint>(plank).unwrap().0, score(&world)), (7, 9));
}

#[test]
fn a_presentation_may_write_any_component_of_transient_entities() {
    fn warp(mut planks: Query<&mut Plank, With<Transient>>) {
        planks.for_each(|plank| plank.0 += 1);
    }
    type Either = Or<(With<Transient>, Changed<Plank>)>;
    fn either(_: Query<&mut Plank, Either>) {}
    let mut world = World::new();
    let planks = [world.spawn(Plank(0)), world.spawn((Plank(0), Transient))];
    presenting(warp.into_systems()).run(&mut world, FRAME).unwrap();
    assert_eq!(planks.map(|plank| world.get::<Plank>(plank).unwrap().0), [0, 1]);
    assert!(error_of(presenting(either.into_systems()).check()).contains("`With<Transient>`"));
}

#[test]
fn what_a_one_off_system_remembers_is_state_if_the_simulation_runs_it() {
    let mut schedule = fixed!(|world: &mut World| {
        let mut latest = 0;
        world.run(|mut runs: Local<u32>| {
            *runs += 1;
            latest = *runs;
        })?;
        world.resource_mut::<Score>().map(|score| score.0 = latest)
    });
    let mut world = scored_world();
    schedule.step(&mut world).unwrap();
    let before = world.snapshot().unwrap();
    schedule.step(&mut world).unwrap();
    world.restore(&before).unwrap();
    schedule.step(&mut world).unwrap();
    assert_eq!(score(&world), 2);
}

#[test]
fn the_simulation_cannot_read_what_is_confirmed() {
    fn cheat(_: ConfirmedEvents<Creak>, _: ResMut<Score>) {}
    assert!(error_of(fixed!(cheat).check()).contains("`cheat` is part of the simulation"));
    assert!(error_of(scored_world().run(cheat)).contains("take an `EventReader`"));
}
