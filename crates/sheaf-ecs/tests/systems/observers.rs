//! Observers that take system parameters.

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

use super::Diary;

#[derive(Component, Data, Clone)]
#[component(tracked)]
struct Plating(u32);

#[derive(Component, Data, Clone)]
struct Sunk;

#[derive(Resource, Data, Clone, Default)]
struct Salvage(u32);

#[derive(Event)]
#[event(bubbles = ChildOf)]
struct Blast(u32);

fn absorb(
    mut blast: On<Blast>,
    mut plates: Query<&mut Plating>,
    mut salvage: ResMut<Salvage>,
    mut commands: Commands,
) -> sheaf_ecs::Result<Bubble> {
    let plating = plates.get_mut(blast.entity)?;
    let absorbed = plating.0.min(blast.0);
    plating.0 -= absorbed;
    blast.0 -= absorbed;
    salvage.0 += absorbed;
    if plating.0 == 0 {
        commands.insert(blast.entity, Sunk);
    }
    Ok(if blast.0 == 0 { Bubble::Stop } else { Bubble::Continue })
}

/// A ship with 10 of plating and its turret with 2, which [`absorb`] blasts.
fn ship() -> (World, [Entity; 2]) {
    let mut world = World::new();
    world.init_resource::<Salvage>();
    world.observe(absorb).unwrap();
    let ship = world.spawn(Plating(10));
    let turret = world.spawn_child(ship, Plating(2)).unwrap();
    (world, [ship, turret])
}

/// The plating of both parts, and the salvage.
fn toll(world: &World, parts: [Entity; 2]) -> [u32; 3] {
    let [ship, turret] = parts.map(|part| world.get::<Plating>(part).unwrap().0);
    [ship, turret, world.resource::<Salvage>().unwrap().0]
}

#[test]
fn it_writes_in_place_and_its_commands_apply_without_the_staged_ones() {
    let (mut world, parts @ [ship, turret]) = ship();
    world.commands().despawn(ship);
    let before = world.tick();
    world.trigger(turret, Blast(5));
    assert_eq!(toll(&world, parts), [7, 0, 5]);
    assert!(world.has::<Sunk>(turret));
    assert_eq!(world.query::<Entity>().filter::<Changed<Plating>>().since(before).count(), 2);
    world.flush().unwrap();
    assert!(world.is_empty());
}

#[test]
fn every_cause_runs_in_its_turn_among_the_plain_observers() {
    let diary = Diary::new();
    let mut world = World::new();
    macro_rules! note {
        ($($cause:ty),*) => {$(
            let own = diary.share();
            world.observe(move |_: $cause| own.note(stringify!($cause))).unwrap();
        )*};
    }
    let own = diary.share();
    world.on_add::<Plating>(move |_, _, _| own.note("plain"));
    note!(OnUnrelate<ChildOf>, OnRelate<ChildOf>, OnExit<With<Plating>>, OnEnter<With<Plating>>);
    note!(OnRemove<Plating>, OnReplace<Plating>, OnSet<Plating>, OnAdd<Plating>);

    let ship = world.spawn(());
    let turret = world.spawn_child(ship, Plating(1)).unwrap();
    world.insert(turret, Plating(2)).unwrap();
    world.despawn(turret).unwrap();
    let names = diary.take().into_iter().map(|cause| cause.split('<').next().unwrap());
    let expected = "plain OnAdd OnSet OnEnter OnRelate OnReplace OnSet OnUnrelate OnExit OnRemove";
    assert_eq!(Vec::from_iter(names).join(" "), expected);
}

#[test]
fn a_value_can_be_read_before_it_is_removed_also_in_a_commit() {
    let (mut world, [ship, _]) = ship();
    let collect =
        |lost: OnRemove<Plating>, plates: Query<&Plating>, mut salvage: ResMut<Salvage>| {
            plates.get(lost.entity).map(|plating| salvage.0 += plating.0)
        };
    world.observe(collect).unwrap();
    let mut attempt = world.transaction();
    attempt.despawn(ship).unwrap();
    attempt.commit().unwrap();
    assert_eq!(world.resource::<Salvage>().unwrap().0, 12);
}

#[test]
fn a_commit_keeps_its_writes_whenever_the_transaction_wrote_the_same_values() {
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Step {
        Hit,
        Borrow,
        Insert,
    }
    use Step::*;

    let steps = [Hit, Borrow, Insert];
    let scripts = (0..81).map(|script| [1, 3, 9, 27].map(|place| steps[script / place % 3]));
    for script in scripts {
        for (spawns, fails) in [(false, false), (false, true), (true, false), (true, true)] {
            let (mut world, parts @ [ship, _]) = ship();
            let bare = world.spawn(());
            let before = world.tick();
            let mut attempt = world.transaction();
            let part = if spawns { attempt.spawn(Plating(10)) } else { ship };
            // What the same steps give outside a transaction.
            let mut expected = [10, 0];
            for step in script {
                match step {
                    Hit => {
                        attempt.trigger(part, Blast(2));
                        expected = [expected[0] - 2, expected[1] + 2];
                    }
                    Borrow => {
                        attempt.get_mut::<Plating>(part).unwrap().0 += 1;
                        attempt.resource_mut::<Salvage>().unwrap().0 += 100;
                        expected = [expected[0] + 1, expected[1] + 100];
                    }
                    Insert => {
                        attempt.insert(part, Plating(50)).unwrap();
                        attempt.insert_resource(Salvage(1000));
                        expected = [50, 1000];
                    }
                }
            }
            if fails {
                attempt.trigger(bare, Blast(1));
                assert!(attempt.commit().is_err());
                assert_eq!(toll(&world, parts), [10, 2, 0], "{script:?}");
                let changed = world.query::<Entity>().filter::<Changed<Plating>>().since(before);
                assert!(changed.count() == 0 && !world.is_resource_changed::<Salvage>(before));
            } else {
                attempt.commit().unwrap();
                assert_eq!(toll(&world, [part, ship])[0], expected[0], "{script:?}");
                assert_eq!(toll(&world, parts)[2], expected[1], "{script:?}");
            }
        }
    }
}

#[test]
fn a_commit_keeps_its_write_to_a_new_component_beside_a_field_that_is_set_later() {
    #[derive(Component, Data, Clone, Debug, Default, PartialEq)]
    struct Crew {
        officers: u32,
        hands: u32,
    }

    let mut world = World::new();
    let hire = |added: OnAdd<Crew>, mut crews: Query<&mut Crew>| {
        crews.get_mut(added.entity).map(|crew| crew.officers += 1)
    };
    world.observe(hire).unwrap();
    let crew = world.component_id::<Crew>();
    let ship = world.spawn(());
    let mut attempt = world.transaction();
    attempt.insert(ship, Crew::default()).unwrap();
    attempt.set_value(ship, crew, "hands", 7).unwrap();
    attempt.get_mut::<Crew>(ship).unwrap().hands += 1;
    attempt.commit().unwrap();
    assert_eq!(world.get::<Crew>(ship).unwrap(), &Crew { officers: 1, hands: 8 });
}

#[test]
fn an_error_rolls_back_a_commit_with_all_that_observers_wrote() {
    let (mut world, parts @ [ship, turret]) = ship();
    let bare = world.spawn(());
    let before = world.tick();
    let mut attempt = world.transaction();
    attempt.trigger(turret, Blast(5));
    attempt.get_mut::<Plating>(ship).unwrap().0 = 50;
    attempt.resource_mut::<Salvage>().unwrap().0 = 50;
    attempt.trigger(ship, Blast(1));
    attempt.trigger(bare, Blast(1));
    assert!(matches!(attempt.commit(), Err(Error::SystemFailed { .. })));

    assert_eq!(toll(&world, parts), [10, 2, 0]);
    assert!(!world.has::<Sunk>(turret) && !world.is_resource_changed::<Salvage>(before));
    assert_eq!(world.query::<Entity>().filter::<Changed<Plating>>().since(before).count(), 0);
}

#[test]
fn a_missing_resource_fails_the_next_barrier_and_a_missing_single_does_not() {
    let (mut world, [ship, _]) = ship();
    world.observe(|_: On<Blast>, _: Single<&Sunk>| -> () { panic!("nothing has sunk") }).unwrap();
    world.trigger(ship, Blast(1));
    world.flush().unwrap();
    world.remove_resource::<Salvage>();
    world.trigger(ship, Blast(1));
    assert!(matches!(world.flush(), Err(Error::MissingParam { .. })));
}

#[test]
fn it_cannot_write_the_state_for_something_transient() {
    let (mut world, parts @ [ship, _]) = ship();
    world
        .observe(|blast: On<Blast>, mut commands: Commands| {
            _ = commands.spawn_child(blast.entity, ())
        })
        .unwrap();
    let spark = world.spawn_child(ship, (Transient, Plating(0))).unwrap();
    let before = world.checksum().unwrap();
    world.trigger(spark, Blast(1));
    assert!(matches!(world.flush(), Err(Error::WritesState { .. })));
    assert_eq!((toll(&world, parts), world.checksum().unwrap()), ([10, 2, 0], before));
    assert_eq!(world.children(ship).filter(|child| child.is_transient()).count(), 2);
}

#[test]
fn it_serves_a_fork_and_outlasts_a_restore() {
    let (mut world, parts @ [_, turret]) = ship();
    let snapshot = world.snapshot().unwrap();
    let mut fork = snapshot.fork();
    for _ in 0..2 {
        world.trigger(turret, Blast(3));
        fork.trigger(turret, Blast(3));
        assert_eq!(toll(&world, parts), [9, 0, 3]);
        world.restore(&snapshot).unwrap();
    }
    assert_eq!(toll(&fork, parts), [6, 0, 6]);
}

#[test]
fn a_panic_leaves_the_staged_commands_where_they_were() {
    let mut world = World::new();
    let ship = world.spawn(());
    world.observe(|_: On<Blast>, _: Commands| -> () { panic!("planned") }).unwrap();
    world.commands().despawn(ship);
    let blast = std::panic::AssertUnwindSafe(|| world.trigger(ship, Blast(1)));
    assert!(std::panic::catch_unwind(blast).is_err());
    world.on_add::<Sunk>(|_, _, commands| _ = commands.spawn(()));
    world.insert(ship, Sunk).unwrap();
    assert!(world.contains(ship));
    world.flush().unwrap();
    assert!(!world.contains(ship) && world.snapshot().is_ok());
}

#[test]
fn parameters_that_an_observer_cannot_have_are_refused_with_a_remedy() {
    let mut world = World::new();
    let refusals = [
        (world.observe(|_: On<Blast>, _: &mut World| {}), "`queue`"),
        (world.observe(|_: On<Blast>, _: Local<u32>| {}), "in a resource"),
        (world.observe(|_: On<Blast>, _: Query<(), Changed<Plating>>| {}), "in a system"),
        (world.observe(|_: On<Blast>, _: EventWriter<u32>| {}), "`send_event`"),
        (world.observe(|_: On<Blast>, _: Query<&Sunk>, _: Query<&mut Sunk>| {}), "`ParamSet`"),
    ];
    for (outcome, remedy) in refusals {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(remedy), "{error}");
    }
}
