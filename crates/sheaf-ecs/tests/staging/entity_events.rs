//! Events that are aimed at an entity.

use std::sync::{Arc, Mutex};

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

#[derive(Event)]
#[event(bubbles = ChildOf)]
struct Damage(u32);

/// It has no derive, and so does not bubble.
struct Poke;

#[derive(Event)]
#[event(transient)]
struct Hover;

#[derive(Component, Data, Clone)]
struct Armour(u32);

#[derive(Component, Data, Clone)]
struct Dented(u32);

/// A ship, its deck and that deck's turret, with armour of 4, 2 and 1.
fn ship() -> (World, [Entity; 3]) {
    let mut world = World::new();
    let ship = world.spawn(Armour(4));
    let deck = world.spawn_child(ship, Armour(2)).unwrap();
    let turret = world.spawn_child(deck, Armour(1)).unwrap();
    (world, [ship, deck, turret])
}

/// Each part is dented by what reaches it, and takes its armour off that.
fn absorb(part: Entity, damage: &mut Damage, world: &World, commands: &mut Commands) -> Bubble {
    commands.insert(part, Dented(damage.0));
    damage.0 = damage.0.saturating_sub(world.get::<Armour>(part).unwrap().0);
    if damage.0 == 0 { Bubble::Stop } else { Bubble::Continue }
}

fn dents(world: &World, parts: [Entity; 3]) -> [Option<u32>; 3] {
    parts.map(|part| world.get::<Dented>(part).ok().map(|dent| dent.0))
}

#[test]
fn an_event_bubbles_until_it_is_stopped_and_may_change_on_its_way() {
    let (mut world, parts @ [.., turret]) = ship();
    world.on_event::<Damage>(absorb);
    assert!(world.trigger(turret, Damage(3)));
    assert_eq!(dents(&world, parts), [None, Some(2), Some(3)]);
    world.trigger(turret, Damage(9));
    assert_eq!(dents(&world, parts), [Some(6), Some(8), Some(9)]);
}

#[test]
fn the_observers_of_one_entity_all_run_oldest_first() {
    let (mut world, [_, deck, turret]) = ship();
    let heard = Arc::new(Mutex::new(Vec::new()));
    let ids = [0, 1, 2].map(|number| {
        let heard = heard.clone();
        world.on_event::<Damage>(move |part, _, _, _| {
            heard.lock().unwrap().push((part, number));
            if (part, number) == (deck, 0) { Bubble::Stop } else { Bubble::Continue }
        })
    });
    assert!(world.unobserve(ids[1]));
    world.trigger(turret, Damage(1));
    assert_eq!(*heard.lock().unwrap(), [(turret, 0), (turret, 2), (deck, 0), (deck, 2)]);
}

#[test]
fn a_plain_event_reaches_only_its_entity_and_none_reaches_a_dead_one() {
    let (mut world, parts @ [.., turret]) = ship();
    world.on_event::<Poke>(|part, _, _, commands| commands.insert(part, Dented(0)));
    world.trigger(turret, Poke);
    assert_eq!(dents(&world, parts), [None, None, Some(0)]);

    world.despawn(turret).unwrap();
    assert!(!world.trigger(turret, Poke));
    world.commands().trigger(turret, Poke);
    assert_eq!(world.flush().unwrap().skipped()[0].entity(), Some(turret));
}

#[test]
fn a_staged_event_sees_the_commands_before_it() {
    let (mut world, parts @ [.., turret]) = ship();
    world.on_event::<Damage>(absorb);
    let strike = move |mut parts: Query<Entity, With<Armour>>, mut commands: Commands| {
        parts.par_for_each_with(&mut commands, |part, commands| {
            if part == turret {
                commands.insert(part, Armour(5));
                commands.trigger(part, Damage(5));
                commands.insert(part, Armour(0));
            }
        });
    };
    world.run(strike).unwrap();
    assert_eq!(dents(&world, parts), [None, None, Some(5)]);
}

#[test]
fn a_commit_delivers_an_event_in_the_world_as_it_was_and_a_rollback_drops_it() {
    let (mut world, parts @ [ship, _, turret]) = ship();
    world.on_event::<Damage>(absorb);
    for commits in [false, true] {
        assert_eq!(dents(&world, parts), [None; 3]);
        let mut attempt = world.transaction();
        assert!(attempt.trigger(turret, Damage(2)));
        attempt.relate(turret, ChildOf, ship).unwrap();
        assert_eq!(dents(&attempt, parts), [None; 3]);
        if commits {
            attempt.commit().unwrap();
        }
    }
    assert_eq!(dents(&world, parts), [None, Some(1), Some(2)]);
}

#[test]
fn events_that_trigger_each_other_for_ever_are_stopped_and_named() {
    let (mut world, [ship, ..]) = ship();
    world.on_event::<Poke>(|part, _, _, commands| commands.trigger(part, Poke));
    world.trigger(ship, Poke);
    assert!(world.flush().unwrap_err().to_string().contains("on_event::<Poke>"));
    let mut attempt = world.transaction();
    attempt.trigger(ship, Poke);
    assert!(matches!(attempt.commit(), Err(Error::EndlessCommands { .. })));
}

#[test]
fn no_event_of_the_presentation_changes_the_state() {
    let (mut world, [ship, ..]) = ship();
    world.on_event::<Damage>(|_, _, world, commands| {
        let first = world.query::<Entity>().with::<Armour>().into_iter().next();
        commands.insert(first.unwrap(), Dented(1));
    });
    world.on_event::<Hover>(|part, _, _, commands| _ = commands.spawn_child(part, ()));
    let spark = world.spawn_child(ship, Transient).unwrap();
    let before = world.checksum().unwrap();

    world.trigger(spark, Damage(1));
    assert!(matches!(world.flush(), Err(Error::WritesState { .. })));
    world.trigger(ship, Hover);
    assert!(world.children(ship).last().is_some_and(|glow| glow != spark && glow.is_transient()));
    let mut drawing = Schedule::presentation();
    drawing.add(Phase::Update, move |mut commands: Commands| commands.trigger(ship, Damage(1)));
    assert!(drawing.run(&mut world, std::time::Duration::ZERO).is_err());
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn a_fork_shares_the_observers_of_events() {
    let (mut world, parts @ [.., turret]) = ship();
    world.on_event::<Damage>(absorb);
    let mut fork = world.snapshot().unwrap().fork();
    fork.trigger(turret, Damage(2));
    assert_eq!(dents(&fork, parts), [None, Some(1), Some(2)]);
    assert_eq!(dents(&world, parts), [None; 3]);
}
