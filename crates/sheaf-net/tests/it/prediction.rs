//! Inputs, prediction, correction, interpolation and hit tests.

use std::time::Duration;

use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::rig::*;

const RIGHT: Steering = Steering { x: 1.0, y: 0.0, fire: false };
const FIRE: Steering = Steering { x: 0.0, y: 0.0, fire: true };

/// Ann predicts, and has a ship.
fn playing(conditions: NetworkConditions) -> (Rig, Entity) {
    let mut rig = Rig::new(protocol());
    rig.rules = rules();
    rig.network.set_conditions(conditions);
    rig.join(ANN, Some(rules()));
    let ship = rig.world.spawn(ship(ANN));
    rig.run(80);
    (rig, ship)
}

#[test]
fn an_input_shows_at_once_and_the_server_applies_it_at_the_same_tick() {
    for conditions in [delay(0), delay(6), stormy(0.05)] {
        let (mut rig, ship) = playing(conditions);
        let mut predicted = Vec::new();
        let mut real = Vec::new();
        for turn in 0..120 {
            let ann = &mut rig.players[0];
            let x = (turn as f32 * 0.37).sin();
            ann.client.set_input(&Steering { x, y: 0.5, fire: false }).unwrap();
            rig.run(1);
            let ann = &rig.players[0];
            assert_eq!(ann.world.time().steps(), ann.client.predicted_tick());
            predicted.push((ann.client.predicted_tick(), ann.value::<Position>(ship)));
            real.push((rig.server.tick(), value::<Position>(&rig.world, ship)));
        }
        assert!(predicted[1].1.unwrap().y > 0.0);
        predicted.retain(|(tick, _)| *tick <= rig.server.tick());
        assert!(predicted.len() > 100 && predicted.iter().all(|one| real.contains(one)));
        assert_eq!(rig.players[0].client.corrections(), 0);
    }
}

#[test]
fn the_clock_follows_a_change_of_delay_and_frames_of_any_length() {
    let (mut rig, _) = playing(delay(2));
    for (ticks, frame) in [(12, STEP), (1, STEP / 3), (5, STEP * 3)] {
        rig.network.set_conditions(delay(ticks));
        let mut owed = Duration::ZERO;
        for _ in 0..240 {
            rig.server.run(&mut rig.world, &mut rig.rules, STEP).unwrap();
            owed += STEP;
            while let Some(rest) = owed.checked_sub(frame) {
                owed = rest;
                rig.players[0].frame(frame).unwrap();
            }
        }
        let client = &rig.players[0].client;
        let lead = client.predicted_tick() - rig.server.tick();
        assert!((ticks + 1..=ticks + 7).contains(&(lead as u32)), "{ticks}: {lead}");
        assert!(client.round_trip().abs_diff(2 * ticks * STEP) < 3 * STEP);
    }
}

#[test]
fn a_wrong_prediction_is_corrected_once_and_later_inputs_are_replayed() {
    let (mut rig, ship) = playing(delay(5));
    rig.players[0].client.set_input(&RIGHT).unwrap();
    rig.run(20);
    rig.world.get_mut::<Position>(ship).unwrap().y = 50.0;
    rig.run(6);
    let ann = &rig.players[0];
    let predicted = ann.value::<Position>(ship).unwrap();
    assert_eq!((predicted.y, ann.client.corrections()), (50.0, 1));
    rig.run((ann.client.predicted_tick() - rig.server.tick()) as usize);
    assert_eq!(value(&rig.world, ship), Some(predicted));
    assert_eq!(rig.players[0].client.corrections(), 1);
}

#[test]
fn an_input_reaches_only_what_its_client_possesses_and_stops_with_that() {
    let (mut rig, own) = playing(delay(1));
    let others = [rig.world.spawn(ship(BOB)), rig.world.spawn((Replicated, Steering::default()))];
    let crate_without_engine = rig.world.spawn(Owner(ANN));
    rig.players[0].client.set_input(&RIGHT).unwrap();
    rig.run(10);
    assert_eq!(value(&rig.world, own), Some(RIGHT));
    assert_eq!(others.map(|one| value(&rig.world, one)), [Some(Steering::default()); 2]);
    assert!(!rig.world.has::<Steering>(crate_without_engine));

    rig.world.insert(others[0], Owner(ANN)).unwrap();
    rig.world.remove::<Owner>(own).unwrap();
    rig.run(1);
    assert_eq!(value(&rig.world, own), Some(Steering::default()));
    assert_eq!(value(&rig.world, others[0]), Some(RIGHT));

    let silent = rig.players.pop();
    rig.run(30);
    assert_eq!(value(&rig.world, others[0]), Some(Steering::default()));
    let mut client = silent.unwrap().client;
    assert!(client.set_input(&Steering { x: 2.0, ..RIGHT }).is_err());
    assert!(client.set_input(&Steering { y: f32::NAN, ..RIGHT }).is_err());
    assert!(client.set_input(&Hull(1)).is_err());
}

fn shells(world: &World) -> Vec<(u32, i32)> {
    let all = world.query::<(&Shell, &Position)>();
    let mut shells = Vec::from_iter(all.iter().map(|(shell, at)| (shell.steps_left, at.y as i32)));
    shells.sort();
    shells
}

#[test]
fn predicted_spawns_neither_double_nor_flicker() {
    for conditions in [delay(5), stormy(0.05)] {
        let (mut rig, _) = playing(conditions);
        rig.players[0].client.set_input(&FIRE).unwrap();
        let mut predicted = Vec::new();
        let mut real = Vec::new();
        for _ in 0..100 {
            rig.run(1);
            let ann = &rig.players[0];
            predicted.push((ann.client.predicted_tick(), shells(&ann.world)));
            real.push((rig.server.tick(), shells(&rig.world)));
        }
        assert_eq!(predicted[1].1.len(), 2);
        predicted.retain(|(tick, _)| *tick <= rig.server.tick());
        assert!(predicted.iter().all(|one| real.contains(one)));
        assert_eq!(rig.players[0].client.corrections(), 0);
    }
}

#[test]
fn a_confirmed_spawn_is_the_predicted_entity_and_a_refuted_one_goes() {
    let (mut rig, ship) = playing(delay(5));
    let fire_once = |rig: &mut Rig| {
        rig.players[0].client.set_input(&FIRE).unwrap();
        rig.run(2);
        rig.players[0].client.set_input(&Steering::default()).unwrap();
        let shells = rig.players[0].world.query::<Entity>().with::<Shell>().without::<Remote>();
        Vec::from_iter(shells)
    };
    let predicted = fire_once(&mut rig);
    assert_eq!(predicted.len(), 2);
    rig.run(20);
    let ann = &rig.players[0];
    for local in predicted {
        let original = ann.world.get::<Remote>(local).unwrap().on_server();
        assert_eq!(
            value::<Position>(&rig.world, original).unwrap().y,
            value::<Position>(&ann.world, local).unwrap().y
        );
    }

    rig.run(40);
    rig.world.remove::<Steering>(ship).unwrap();
    assert_eq!(fire_once(&mut rig).len(), 2);
    rig.run(20);
    assert_eq!(shells(&rig.players[0].world), []);
}

#[test]
fn an_entity_that_was_wrongly_despawned_comes_back_and_a_spawn_for_nobody_never_shows() {
    let (mut rig, ship) = playing(delay(3));
    let rock = rig.world.spawn((Replicated, Hull(1)));
    rig.world.insert(ship, Aim(rock)).unwrap();
    rig.run(10);
    let copy = rig.players[0].copy(rock);
    rig.players[0].client.edit(move |world| {
        world.spawn((Replicated, Hull(2)));
        world.despawn(copy)
    });
    rig.run(2);
    assert_eq!(rig.players[0].world.query::<&Hull>().count(), 0);
    rig.run(20);
    let ann = &rig.players[0];
    assert_eq!((ann.value(rock), ann.value(ship)), (Some(Hull(1)), Some(Aim(ann.copy(rock)))));
}

/// Adds an entity that the server moves by 0.25 in each step.
fn add_runner(rig: &mut Rig) -> Entity {
    let run = |runners: Query<&mut Position, With<Burning>>| {
        runners.into_iter().for_each(|mut position| position.x += 0.25);
    };
    rig.rules.add(Phase::FixedUpdate, run);
    rig.players[0].rules.as_mut().unwrap().add(Phase::FixedUpdate, run);
    rig.world.spawn((Replicated, Burning, at(rig.server.tick() as f32 * 0.25, 0.0)))
}

#[test]
fn other_entities_move_smoothly_in_the_past_unless_they_are_marked_as_predicted() {
    let (mut rig, _) = playing(stormy(0.05));
    let runner = add_runner(&mut rig);
    rig.run(30);
    let mut last = rig.players[0].value::<Position>(runner).unwrap().x;
    let mut smooth = 0;
    for _ in 0..120 {
        rig.server.run(&mut rig.world, &mut rig.rules, STEP / 2).unwrap();
        let ann = &mut rig.players[0];
        ann.frame(STEP / 2).unwrap();
        let x = ann.value::<Position>(runner).unwrap().x;
        assert!((x - ann.client.shown_tick() as f32 * 0.25).abs() < 0.001 && x >= last);
        smooth += usize::from((0.11..0.14).contains(&(x - last)));
        last = x;
    }
    assert!(smooth >= 115, "{smooth}");

    rig.world.insert(runner, Predicted).unwrap();
    rig.run(20);
    let ann = &rig.players[0];
    assert_eq!(ann.value::<Position>(runner).unwrap().x, ann.client.predicted_tick() as f32 * 0.25);
}

#[test]
fn an_entity_that_stood_still_starts_to_move_when_it_did_and_by_the_games_own_blend() {
    #[derive(Component, Data, Clone, Debug, PartialEq)]
    struct Heading(f32);
    let mut protocol = protocol();
    protocol.component::<Heading>().interpolated_with(|from, to, fraction| {
        Heading((from.0 + ((to.0 - from.0 + 540.0) % 360.0 - 180.0) * fraction).rem_euclid(360.0))
    });
    let mut rig = Rig::new(protocol);
    rig.join(ANN, None).client.set_interpolation_delay(4);
    let turret = rig.world.spawn((Replicated, Heading(350.0)));
    rig.run(60);
    rig.world.insert(turret, Heading(10.0)).unwrap();
    let turned = (rig.server.tick() + 1) as f64;
    for _ in 0..40 {
        rig.server.run(&mut rig.world, &mut rig.rules, STEP / 4).unwrap();
        let ann = &mut rig.players[0];
        ann.frame(STEP / 4).unwrap();
        let fraction = (ann.client.shown_tick() - (turned - 1.0)).clamp(0.0, 1.0) as f32;
        let shown = ann.value::<Heading>(turret).unwrap().0;
        assert!((shown - (350.0 + 20.0 * fraction) % 360.0).abs() < 0.01, "{shown} at {fraction}");
    }
    assert_eq!(rig.players[0].value(turret), Some(Heading(10.0)));
}

#[derive(Resource, Default)]
#[resource(transient)]
struct Sightings(Vec<f32>);

fn sight(
    ships: Query<(&Steering, &Owner)>,
    runners: Query<Entity, With<Burning>>,
    past: Res<Past<Position>>,
    mut sightings: ResMut<Sightings>,
) {
    for (_, owner) in ships.iter().filter(|(steering, _)| steering.y == 1.0) {
        let view = past.seen_by(owner.0);
        sightings
            .0
            .extend(view.iter().filter(|(one, _)| runners.contains(*one)).map(|(_, at)| at.x));
    }
}

#[test]
fn a_hit_test_sees_what_the_client_saw_but_no_further_back_than_the_limit() {
    for limit in [Duration::from_millis(500), 3 * STEP] {
        let (mut rig, _) = playing(stormy(0.0));
        rig.server.limits_mut().rewind = limit;
        let runner = add_runner(&mut rig);
        rig.world.init_resource::<Sightings>();
        rig.rules.add(Phase::FixedUpdate, sight);
        let ann = &mut rig.players[0];
        ann.world.init_resource::<Sightings>();
        ann.rules.as_mut().unwrap().add(Phase::FixedUpdate, sight);
        rig.run(40);

        let ann = &mut rig.players[0];
        let on_screen = ann.value::<Position>(runner).unwrap().x;
        let tick = ann.client.predicted_tick() + 1;
        ann.client.set_input(&Steering { x: 0.0, y: 1.0, fire: false }).unwrap();
        rig.run(20);
        let first = |world: &World| world.resource::<Sightings>().unwrap().0[0];
        assert!((first(&rig.players[0].world) - on_screen).abs() < 0.002);
        let expected = if limit == 3 * STEP { (tick - 4) as f32 * 0.25 } else { on_screen };
        assert!((first(&rig.world) - expected).abs() < 0.002, "{} {expected}", first(&rig.world));
        assert!(tick as f32 * 0.25 - on_screen > 2.0);
    }
}

/// The server then sends some ticks without what the client predicts, or in packets that are lost.
#[test]
fn predictions_stand_while_the_budget_is_short_or_a_large_resource_is_on_its_way() {
    for (budget, crowd, terrain, loss) in [(2400, 450, 0, 0.15), (100, 60, 20_000, 0.05)] {
        let mut rig = Rig::new(protocol());
        rig.rules = rules();
        rig.rules.add(Phase::FixedUpdate, crate::budget::shake);
        rig.network.set_conditions(stormy(loss));
        rig.server.set_budget(budget).unwrap();
        rig.join(ANN, Some(rules()));
        rig.world.spawn(ship(ANN));
        (0..crowd).for_each(|number| _ = rig.world.spawn((Replicated, Hull(number))));
        rig.run(50);
        rig.world.insert_resource(Terrain(Vec::from_iter(0..terrain)));
        rig.players[0].client.set_input(&FIRE).unwrap();
        let mut predicted = Vec::new();
        let mut real = Vec::new();
        for _ in 0..90 {
            rig.run(1);
            let ann = &rig.players[0];
            predicted.push((ann.client.predicted_tick(), shells(&ann.world)));
            real.push((rig.server.tick(), shells(&rig.world)));
        }
        predicted.retain(|one| one.0 <= rig.server.tick() && !real.contains(one));
        assert_eq!(predicted, [], "with {budget} bytes");
    }
}
