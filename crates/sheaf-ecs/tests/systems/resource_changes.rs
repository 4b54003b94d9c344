//! Change detection for resources, and for the row of a `Mut`.

use sheaf_ecs::prelude::*;

use super::FRAME;

#[derive(Resource, Data, Clone, PartialEq)]
struct Wind(u32);

#[derive(Resource, Data, Clone, Default)]
struct Gusts(u32);

fn windy() -> World {
    let mut world = World::new();
    world.insert_resource(Wind(0));
    world.insert_resource(Gusts(0));
    world
}

/// Whether the wind was added and whether it has changed, since this was last called.
fn news(world: &mut World) -> [bool; 2] {
    world.call(|wind: Res<Wind>| [wind.is_added(), wind.is_changed()]).unwrap()
}

fn count_gusts(wind: Res<Wind>, mut gusts: ResMut<Gusts>) {
    gusts.0 += u32::from(wind.is_changed());
}

/// Runs a frame that counts changes of the wind, and gives the count.
fn gusts_after_frame(world: &mut World) -> u32 {
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, count_gusts).run(world, FRAME).unwrap();
    world.resource::<Gusts>().unwrap().0
}

#[test]
fn an_insert_and_a_write_count_and_a_mere_borrow_does_not() {
    let mut world = windy();
    assert_eq!([news(&mut world), news(&mut world)], [[true, true], [false, false]]);

    let before = world.tick();
    world.run(|mut wind: ResMut<Wind>| assert!(!wind.set_if_different(Wind(0)))).unwrap();
    assert_eq!(news(&mut world), [false, false]);
    assert!(!world.is_resource_changed::<Wind>(before));

    let writes: [fn(&mut World); 6] = [
        |world| _ = world.run(|mut wind: ResMut<Wind>| wind.0 += 1).unwrap(),
        |world| _ = world.run(|wind: ResMut<Wind>| wind.into_inner().0 += 1).unwrap(),
        |world| world.resource_mut::<Wind>().unwrap().0 += 1,
        |world| _ = world.insert_resource(Wind(9)),
        |world| world.resource_scope(|_, wind: &mut Wind| wind.0 += 1).unwrap(),
        |world| world.set_resource_value("Wind", "0", 3_u32).unwrap(),
    ];
    for write in writes {
        let before = world.tick();
        write(&mut world);
        assert!(world.is_resource_changed::<Wind>(before));
        assert_eq!(news(&mut world), [false, true]);
    }
    world.remove_resource::<Wind>();
    world.insert_resource(Wind(0));
    assert_eq!(news(&mut world), [true, true]);
}

#[test]
fn a_system_does_not_see_its_own_writes_in_its_next_run() {
    let mut world = windy();
    let blow = |mut wind: ResMut<Wind>| {
        let was_changed = wind.is_changed();
        wind.0 += 1;
        [was_changed, wind.is_changed()]
    };
    assert_eq!(world.call(blow).unwrap(), [true, true]);
    assert_eq!(world.call(blow).unwrap(), [false, true]);
}

#[test]
fn a_transaction_leaves_a_change_only_if_it_commits() {
    let mut world = windy();
    news(&mut world);
    for commits in [false, true] {
        let mut attempt = world.transaction();
        attempt.resource_mut::<Wind>().unwrap().0 += 1;
        attempt.remove_resource::<Wind>();
        attempt.insert_resource(Wind(5));
        if commits {
            attempt.commit().unwrap()
        } else {
            attempt.rollback()
        }
        assert_eq!(news(&mut world), [commits; 2]);
    }
}

#[test]
fn an_unseen_change_is_part_of_the_state() {
    let [mut calm, mut stirred] = [windy(), windy()];
    assert_eq!([gusts_after_frame(&mut calm), gusts_after_frame(&mut stirred)], [1, 1]);
    let seen = stirred.snapshot().unwrap();
    stirred.resource_mut::<Wind>().unwrap();
    let unseen = stirred.snapshot().unwrap();
    assert_ne!(calm.checksum().unwrap(), stirred.checksum().unwrap());
    assert!(format!("{:?}", calm.diff(&stirred)).contains("count_gusts"));

    for (snapshot, gusts) in [(&seen, 1), (&unseen, 2), (&seen, 1)] {
        stirred.restore(snapshot).unwrap();
        assert_eq!(gusts_after_frame(&mut stirred), gusts);
        assert_eq!(gusts_after_frame(&mut snapshot.fork()), gusts);
    }
}

#[test]
fn a_restore_to_before_a_system_first_asked_has_it_find_everything_new_again() {
    let mut world = windy();
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, |wind: Res<Wind>, time: Res<Time>, mut gusts: ResMut<Gusts>| {
        gusts.0 += u32::from(time.elapsed() > FRAME && wind.is_changed());
    });
    schedule.run(&mut world, FRAME).unwrap();
    let before = world.snapshot().unwrap();
    for _ in 0..2 {
        (0..3).for_each(|_| schedule.run(&mut world, FRAME).unwrap());
        assert_eq!(world.resource::<Gusts>().unwrap().0, 1);
        world.restore(&before).unwrap();
    }
}

#[test]
fn a_system_that_never_asks_adds_nothing_to_the_state() {
    let mut world = windy();
    world.run(|_: Res<Wind>, _: ResMut<Gusts>| {}).unwrap();
    assert_eq!(world.checksum().unwrap(), windy().checksum().unwrap());
}

#[test]
fn a_watcher_sees_what_a_restore_has_changed() {
    let mut world = windy();
    let calm = world.snapshot().unwrap();
    world.resource_mut::<Wind>().unwrap().0 = 7;
    news(&mut world);
    world.restore(&calm).unwrap();
    assert_eq!([news(&mut world), news(&mut world)], [[false, true], [false, false]]);
}

#[test]
fn a_reading_system_that_the_simulation_calls_is_rolled_back_with_it() {
    fn relay(world: &mut World) {
        world.resource_mut::<Gusts>().unwrap().0 += u32::from(news(world)[1]);
    }
    let mut world = windy();
    world.run(relay).unwrap();
    world.insert_resource(Wind(1));
    let unseen = world.snapshot().unwrap();
    for _ in 0..2 {
        world.run(relay).unwrap();
        assert_eq!(world.resource::<Gusts>().unwrap().0, 2);
        world.restore(&unseen).unwrap();
    }
}

#[cfg(feature = "save")]
#[test]
fn a_save_keeps_what_was_seen_also_in_a_program_without_the_types() {
    for is_stirred in [false, true] {
        let mut world = windy();
        gusts_after_frame(&mut world);
        if is_stirred {
            world.insert_resource(Wind(0));
        }
        let mut save = Vec::new();
        world.save(&mut save).unwrap();
        let mut tool = World::new();
        tool.loader().registered_only().keep_unknown().load(&*save).unwrap();
        save.clear();
        tool.save(&mut save).unwrap();

        let mut loaded = World::new();
        loaded.load(&*save).unwrap();
        assert_eq!(loaded.checksum().unwrap(), world.checksum().unwrap());
        assert_eq!(gusts_after_frame(&mut loaded), 1 + u32::from(is_stirred));
    }
}

#[cfg(feature = "store")]
#[test]
fn a_store_keeps_what_was_seen() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wind.store");
    for (round, expected) in [1, 1, 2, 2].into_iter().enumerate() {
        let mut world = windy();
        let mut store = Store::open(&path, &mut world).unwrap();
        assert_eq!(gusts_after_frame(&mut world), expected);
        if round == 1 {
            world.insert_resource(Wind(0));
        }
        store.persist(&mut world).unwrap();
    }
}

#[test]
fn a_mut_says_whether_its_row_has_changed() {
    #[derive(Component)]
    #[component(tracked)]
    struct Hull(u32);

    let survey = |mut hulls: Query<Mut<Hull>>| {
        let mut lent = Vec::new();
        hulls.for_each(|hull| lent.push([hull.is_added(), hull.is_changed()]));
        assert!(hulls.iter_mut().map(|hull| [hull.is_added(), hull.is_changed()]).eq(lent.clone()));
        lent
    };
    let mut world = World::new();
    let [_, damaged] = [1, 2].map(|points| world.spawn(Hull(points)));
    world.call(survey).unwrap();
    world.get_mut::<Hull>(damaged).unwrap().0 = 0;
    world.spawn(Hull(3));
    assert_eq!(world.call(survey).unwrap(), [[false, false], [false, true], [true, true]]);

    let before = world.tick();
    let mut hulls = world.query_mut::<Mut<Hull>>().since(before);
    let mut hull = hulls.get_mut(damaged).unwrap();
    assert!(!hull.is_changed());
    hull.0 = 1;
    assert!(hull.is_changed());
}

#[test]
fn a_lookup_gives_a_mut_the_same_answers_for_every_kind_of_entity() {
    #[derive(Component)]
    #[component(tracked)]
    struct Hull(u32);

    let mut world = World::new();
    let near = world.spawn(Hull(1));
    let transient = world.spawn((Hull(2), Transient));
    let before = world.tick();
    let mut hulls = world.query_mut::<(Entity, Option<Mut<Hull>>)>().since(before);
    let answers = |(_, hull): (Entity, Option<Mut<Hull>>)| {
        hull.map(|hull| (hull.0, hull.is_added(), hull.is_changed()))
    };
    let expected = [Some((1, false, false)), Some((2, false, false))];
    assert_eq!([near, transient].map(|one| answers(hulls.get_mut(one).unwrap())), expected);
    assert_eq!(hulls.get_many_mut([near, transient]).unwrap().map(answers), expected);
}
