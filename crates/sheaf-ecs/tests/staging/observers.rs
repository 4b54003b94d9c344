//! Observers hear of changes in order, and their commands apply before the call returns.

use std::sync::{Arc, Mutex};

use sheaf_ecs::prelude::*;

use crate::fixtures::*;

#[derive(Component)]
#[component(requires(Hull = Hull(7), Burning = Burning(8)))]
struct Wreck;

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    /// An observer that notes `label`, with the entity's hull if it has one.
    fn note(
        &self,
        label: &'static str,
    ) -> impl FnMut(Entity, &World, &mut Commands) + Send + use<> {
        let log = self.clone();
        move |entity, world, _| {
            let hull =
                world.get::<Hull>(entity).map_or(String::new(), |hull| format!(" {}", hull.0));
            log.0.lock().unwrap().push(format!("{label}{hull}"));
        }
    }

    fn of<C: Component>(world: &mut World) -> Self {
        let log = Self::default();
        world.on_set::<C>(log.note("set"));
        world.on_remove::<C>(log.note("remove"));
        world.on_replace::<C>(log.note("replace"));
        world.on_add::<C>(log.note("add"));
        log
    }

    fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join(", ")
    }
}

#[test]
fn a_value_is_added_set_replaced_and_removed() {
    let mut world = World::new();
    let log = Log::of::<Hull>(&mut world);
    let ship = world.spawn((Hull(0), Hull(1)));
    assert_eq!(log.take(), "add 1, set 1");
    world.insert(ship, Hull(2)).unwrap();
    assert_eq!(log.take(), "replace 1, set 2");
    world.get_mut::<Hull>(ship).unwrap().0 = 3;
    world.insert(ship, (Hostile, None::<Hull>)).unwrap();
    world.try_add(ship, Hull(4)).unwrap_err();
    world.take::<(Hull, Name)>(ship).unwrap_err();
    assert_eq!(log.take(), "");
    assert_eq!(world.take::<Hull>(ship).unwrap(), Hull(3));
    world.remove::<Hull>(ship).unwrap();
    assert_eq!(log.take(), "remove 3");
    world.spawn_batch([Hull(5), Hull(6)]);
    assert_eq!(log.take(), "add 5, set 5, add 6, set 6");
    world.clear();
    assert_eq!(log.take(), "remove 5, remove 6");
}

#[test]
fn sparse_and_required_components_are_observed_too() {
    let mut world = World::new();
    let log = Log::of::<Burning>(&mut world);
    let ship = world.spawn(Wreck);
    assert_eq!(log.take(), "add 7, set 7");
    world.insert(ship, Wreck).unwrap();
    assert_eq!(log.take(), "");
    world.insert(ship, Burning(1)).unwrap();
    world.remove::<Burning>(ship).unwrap();
    world.remove::<Burning>(ship).unwrap();
    assert_eq!(log.take(), "replace 7, set 7, remove 7");
}

#[test]
fn observers_run_oldest_first_until_they_are_removed() {
    let (mut world, log) = (World::new(), Log::default());
    world.on_set::<Hostile>(log.note("set"));
    let first = world.on_add::<Position>(log.note("first"));
    world.on_add::<Hostile>(log.note("second"));
    world.on_add::<Position>(log.note("third"));
    world.spawn((Hostile, at(1.0)));
    assert_eq!(log.take(), "first, second, third, set");

    assert!(!World::new().unobserve(first));
    assert!(world.unobserve(first) && !world.unobserve(first));
    world.spawn(at(1.0));
    assert_eq!(log.take(), "third");
}

#[test]
fn remove_observers_see_a_whole_cascade_intact() {
    let (mut world, log) = (World::new(), Log::default());
    let [ship, turret] = [1, 2].map(|n| world.spawn((Hull(n), Burning(n))));
    world.relate(turret, ChildOf, ship).unwrap();
    world.set_key(turret, "turret").unwrap();
    world.on_remove::<Burning>(log.note("remove"));
    world.on_remove::<Hull>(move |_, world, _| {
        assert!(world.has::<(Hull, Burning)>(ship) && world.has::<(Hull, Burning)>(turret));
        assert_eq!(world.sources::<ChildOf>(ship).next(), world.find("turret"));
    });
    world.despawn(ship).unwrap();
    assert_eq!((log.take().as_str(), world.len()), ("remove 1, remove 2", 0));
}

#[test]
fn patterns_are_entered_and_exited() {
    type Raider = (With<Hull>, Without<Burning>);
    let (mut world, log) = (World::new(), Log::default());
    world.on_enter::<Raider>(log.note("enter"));
    world.on_exit::<Raider>(log.note("exit"));
    let ship = world.spawn((Hull(1), Burning(1)));
    world.insert(ship, Hostile).unwrap();
    assert_eq!(log.take(), "");
    world.remove::<Burning>(ship).unwrap();
    world.insert(ship, Hull(2)).unwrap();
    world.insert(ship, (Hull(3), Burning(1))).unwrap();
    assert_eq!(log.take(), "enter 1, exit 3");
    world.remove::<Burning>(ship).unwrap();
    world.remove::<Hull>(ship).unwrap();
    world.insert(ship, Hull(4)).unwrap();
    world.despawn(ship).unwrap();
    assert_eq!(log.take(), "enter 3, exit 3, enter 4, exit 4");
}

#[test]
fn a_pattern_of_only_without_sees_every_spawn_and_despawn() {
    let (mut world, log) = (World::new(), Log::default());
    world.on_enter::<Or<(Without<Hostile>, With<Name>)>>(log.note("enter"));
    world.on_exit::<Without<Hostile>>(log.note("exit"));
    let ships = [world.spawn(()), world.spawn(Hostile), world.spawn((Hostile, Name::default()))];
    ships.into_iter().for_each(|ship| world.despawn(ship).unwrap());
    assert_eq!(log.take(), "enter, enter, exit");
}

#[test]
fn staged_edits_notify_their_net_effect() {
    let mut world = World::new();
    let [replaced, untouched] = [world.spawn(Hull(1)), world.spawn(())];
    let log = Log::of::<Hull>(&mut world);
    let mut commands = world.commands();
    let new = commands.spawn(Hull(2));
    commands.insert(new, Hull(3));
    commands.remove::<Hull>(replaced);
    commands.insert(replaced, Hull(4));
    commands.insert(untouched, Hull(5));
    commands.remove::<Hull>(untouched);
    let never = commands.spawn(Hull(6));
    commands.despawn(never);
    world.flush().unwrap();
    assert_eq!(log.take(), "add 3, set 3, replace 1, set 4");
}

#[test]
fn an_observers_commands_apply_before_the_call_returns_and_others_stay_staged() {
    #[derive(Component)]
    struct NeverSeen;
    let mut world = World::new();
    world.on_add::<Hull>(|ship, world, commands| {
        assert!(!world.has::<NeverSeen>(ship));
        commands.insert(ship, NeverSeen);
    });
    let staged = world.commands().spawn(Hull(1));
    let ship = world.spawn(Hull(2));
    assert!(world.has::<NeverSeen>(ship) && !world.contains(staged));
    world.flush().unwrap();
    assert!(world.has::<NeverSeen>(staged));
}

#[test]
fn an_observer_can_despawn_what_is_spawned_and_spawn_during_a_despawn() {
    let mut world = World::new();
    world.on_add::<Hull>(|ship, _, commands| commands.despawn(ship));
    world.on_remove::<Hull>(|ship, world, commands| {
        commands.spawn(Burning(world.get::<Hull>(ship).unwrap().0));
        commands.insert(ship, Hostile);
    });
    let ship = world.spawn(Hull(3));
    assert!(!world.contains(ship));
    assert_eq!(world.query::<&Burning>().single().unwrap(), &Burning(3));
    assert_eq!(world.flush().unwrap().skipped()[0].entity(), Some(ship));
}

#[test]
fn observers_that_trigger_each_other_for_ever_are_named_at_the_next_barrier() {
    fn ping(ship: Entity, _: &World, commands: &mut Commands) {
        commands.insert(ship, Burning(1));
    }
    fn pong(ship: Entity, _: &World, commands: &mut Commands) {
        commands.insert(ship, Hull(1));
        commands.spawn(());
    }
    let mut world = World::new();
    world.on_set::<Hull>(ping);
    world.on_set::<Burning>(pong);
    world.on_add::<Hull>(|_, _, _| {});
    world.spawn(Hull(0));
    let message = error_of(world.flush());
    for part in ["after 64 waves", "`on_set::<Hull>`", "::ping", "`on_set::<Burning>`", "::pong"] {
        assert!(message.contains(part), "{message}");
    }
    assert!(!message.contains("on_add"));
    assert!(world.flush().unwrap().is_empty());
}

#[test]
fn a_long_chain_of_reactions_that_ends_is_no_error() {
    let mut world = World::new();
    world.on_set::<Hull>(|ship, world, commands| {
        if let hull @ ..64 = world.get::<Hull>(ship).unwrap().0 {
            commands.insert(ship, Hull(hull + 1));
        }
    });
    let ship = world.spawn(Hull(0));
    assert_eq!(world.get::<Hull>(ship).unwrap(), &Hull(64));
    assert!(world.flush().unwrap().is_empty());
}

#[test]
fn skipped_reactions_are_bounded_between_barriers() {
    let mut world = World::new();
    world.on_add::<Hull>(|_, _, commands| commands.despawn(Entity::DANGLING));
    (0..5000).for_each(|n| _ = world.spawn(Hull(n)));
    let report = world.flush().unwrap();
    assert_eq!((report.skipped().len(), report.unlisted()), (4096, 904));

    (0..5000).for_each(|n| _ = world.spawn(Hull(n)));
    let mut schedule = Schedule::new();
    schedule.run(&mut world, std::time::Duration::ZERO).unwrap();
    let frame = schedule.last_frame();
    assert_eq!((frame.skipped().count(), frame.unlisted()), (4096, 904));
}

#[test]
fn an_observer_that_panics_leaves_the_change_whole_or_undone() {
    let (mut world, census) = (World::new(), Census::default());
    let adding = world.on_add::<Token>(|_, _, _| panic!("add"));
    let removing = world.on_remove::<Token>(|_, _, _| panic!("remove"));
    assert_eq!(panic_of(|| world.spawn((census.token(), Hull(1)))), "add");
    let ship = world.query::<Entity>().with::<(Token, Hull)>().single().unwrap();
    assert_eq!(panic_of(|| world.take::<Token>(ship)), "remove");
    assert_eq!(panic_of(|| world.despawn(ship)), "remove");
    assert_eq!((world.has::<Token>(ship), census.alive()), (true, 1));

    assert!(world.unobserve(adding) && world.unobserve(removing));
    world.despawn(ship).unwrap();
    assert_eq!(census.alive(), 0);
}
