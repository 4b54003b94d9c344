//! Networking beside rollback, saves, transactions, states and presentation.

use sheaf_ecs::prelude::*;
use sheaf_net::Error;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::rig::*;

fn playing() -> Rig {
    let mut rig = Rig::new(protocol());
    rig.rules = rules();
    rig.network.set_conditions(delay(3));
    rig.join(ANN, Some(rules()));
    rig.run(40);
    rig
}

#[test]
fn clients_follow_a_server_that_restores_or_loads() {
    for by_save in [false, true] {
        let mut rig = playing();
        let [kept, lost] = [1, 2].map(|armour| rig.world.spawn((Replicated, Hull(armour))));
        rig.run(10);
        let snapshot = rig.world.snapshot().unwrap();
        let mut save = Vec::new();
        rig.world.save(&mut save).unwrap();

        rig.world.despawn(lost).unwrap();
        rig.world.insert(kept, Hull(9)).unwrap();
        rig.world.spawn((Replicated, Hull(3)));
        rig.players.clear();
        rig.join(BOB, Some(rules()));
        rig.run(50);
        if by_save {
            rig.world.load(&*save).unwrap();
        } else {
            rig.world.restore(&snapshot).unwrap();
        }
        rig.run(10);
        let bob = &rig.players[0];
        assert_eq!([kept, lost].map(|one| bob.value(one)), [Some(Hull(1)), Some(Hull(2))]);
        assert_eq!(bob.world.len(), 2);
        let lead = bob.client.predicted_tick() - rig.server.tick();
        assert_eq!(bob.world.time().steps(), rig.world.time().steps() + lead);
        assert_eq!(rig.world.query::<&Connection>().single().unwrap().0, BOB);
        crate::messages::send(&mut rig.world, Chat("again".into()));
        rig.run(10);
        assert_eq!(crate::messages::read::<Chat>(&mut rig.players[0].world).len(), 1);
    }
}

#[test]
fn only_what_a_transaction_commits_is_sent() {
    let mut rig = playing();
    let ship = rig.world.spawn((Replicated, Hull(1)));
    for (armour, commits) in [(2, true), (3, false)] {
        let mut transaction = rig.world.transaction();
        transaction.insert(ship, Hull(armour)).unwrap();
        transaction.spawn(Replicated);
        if commits {
            transaction.commit().unwrap();
        } else {
            transaction.rollback();
        }
        rig.run(10);
        assert_eq!((rig.players[0].value(ship), rig.players[0].world.len()), (Some(Hull(2)), 2));
    }
}

#[test]
fn listed_states_follow_the_servers_and_run_the_clients_own_callbacks() {
    let define = |world: &mut World| {
        let level = |world: &mut World| _ = world.spawn((Replicated, Hull(5)));
        let battle = world.define_state::<Battle>().on_enter(level);
        battle.while_covered(WhileCovered::Pause).register().unwrap();
        let caption = |world: &mut World| _ = world.spawn(Unlisted(0));
        world.define_state::<Pause>().on_enter(caption).register().unwrap();
    };
    let mut rig = Rig::new(protocol());
    rig.network.set_conditions(delay(2));
    define(&mut rig.world);
    define(&mut rig.join(ANN, Some(rules())).world);
    define(&mut rig.join(BOB, None).world);
    let changes: [fn(&mut World) -> sheaf_ecs::Result<()>; 4] = [
        World::push_state::<Battle>,
        World::push_state::<Pause>,
        World::pop_state,
        World::pop_state,
    ];
    let summary = |world: &World| {
        let states = Vec::from_iter(world.states().map(|state| state.name().to_owned()));
        let hulls = Vec::from_iter(world.query::<Has<Paused>>().with::<Hull>());
        (states, hulls, world.query::<&Unlisted>().count())
    };
    for change in changes {
        change(&mut rig.world).unwrap();
        rig.run(30);
        rig.players
            .iter()
            .for_each(|player| assert_eq!(summary(&player.world), summary(&rig.world)));
    }
}

#[derive(Event, Data, Clone)]
struct Bang;

#[derive(Component)]
#[component(transient)]
struct Sprite;

#[derive(Resource, Default)]
#[resource(transient)]
struct Screen {
    bangs: usize,
    confirmed_bangs: usize,
    sprites_made: usize,
}

fn draw(
    bare: Query<Entity, (With<Hull>, Without<Sprite>)>,
    mut bangs: EventReader<Bang>,
    mut confirmed: ConfirmedEvents<Bang>,
    mut screen: ResMut<Screen>,
    mut commands: Commands,
) {
    screen.bangs += bangs.read().count();
    screen.confirmed_bangs += confirmed.read().count();
    for entity in bare {
        screen.sprites_made += 1;
        commands.insert(entity, Sprite);
        commands.spawn_child(entity, Unlisted(0));
    }
}

#[test]
fn a_presentation_hears_a_predicted_event_once_and_keeps_its_sprites() {
    let mut rig = playing();
    let rock = rig.world.spawn((Replicated, Hull(1)));
    rig.world.spawn((Transient, Replicated, Hull(2)));
    let ann = &mut rig.players[0];
    ann.world.init_resource::<Screen>();
    ann.rules.as_mut().unwrap().add(
        Phase::FixedUpdate,
        |time: Res<Time>, mut bangs: EventWriter<Bang>| {
            if time.steps() == 70 {
                bangs.send(Bang);
            }
        },
    );
    let mut presentation = Schedule::presentation();
    presentation.add(Phase::Update, draw);
    for _ in 0..60 {
        rig.run(1);
        presentation.run(&mut rig.players[0].world, STEP).unwrap();
    }
    let screen = rig.players[0].world.resource::<Screen>().unwrap();
    assert_eq!((screen.bangs, screen.confirmed_bangs, screen.sprites_made), (1, 1, 1));
    assert_eq!(rig.players[0].world.query::<&Unlisted>().count(), 1);
    rig.world.despawn(rock).unwrap();
    rig.run(10);
    assert_eq!(rig.players[0].world.query::<&Unlisted>().count(), 0);
}

#[test]
fn a_predicting_client_changes_its_own_state_by_edits_and_is_told_of_any_other_way() {
    let mut rig = playing();
    let ann = &mut rig.players[0];
    ann.world.spawn(Unlisted(1));
    assert!(matches!(ann.frame(STEP), Err(Error::ChangedOutsideStep)));
    ann.client.edit(|world| Ok(_ = world.spawn(Unlisted(2))));
    rig.run(1);
    for _ in 0..30 {
        rig.run(1);
        assert_eq!(rig.players[0].world.query::<&Unlisted>().single().unwrap().0, 2);
    }
}

#[test]
fn a_system_that_no_step_would_run_is_refused_and_authority_is_the_servers() {
    let mut rig = playing();
    let spawn = |mut commands: Commands| _ = commands.spawn(Unlisted(0));
    rig.rules.add(Phase::FixedUpdate, spawn.run_if(has_authority));
    rig.players[0].rules.as_mut().unwrap().add(Phase::FixedUpdate, spawn.run_if(has_authority));
    rig.run(3);
    let count = |world: &World| world.query::<&Unlisted>().count();
    assert_eq!((count(&rig.world), count(&rig.players[0].world)), (3, 0));

    rig.rules.add(Phase::Update, draw);
    let error = rig.server.run(&mut rig.world, &mut rig.rules, STEP).unwrap_err();
    assert!(matches!(&error, Error::UnfixedSystem { system, .. } if system.contains("draw")));
}

#[test]
fn a_restore_or_a_load_does_not_bring_back_the_input_of_a_client_that_has_left() {
    for by_save in [false, true] {
        let mut rig = playing();
        let ship = rig.world.spawn(ship(ANN));
        let forward = Steering { x: 1.0, ..Steering::default() };
        rig.players[0].client.set_input(&forward).unwrap();
        rig.run(20);
        assert_eq!(value(&rig.world, ship), Some(forward));
        let snapshot = rig.world.snapshot().unwrap();
        let mut save = Vec::new();
        rig.world.save(&mut save).unwrap();
        rig.players.clear();
        rig.run(5);
        if by_save {
            rig.world.load(&*save).unwrap();
        } else {
            rig.world.restore(&snapshot).unwrap();
        }
        rig.run(1);
        assert_eq!(value(&rig.world, ship), Some(Steering::default()));
    }
}

#[test]
fn both_ends_can_run_a_set_up_that_gives_keys_and_begins_a_state() {
    let rules = || {
        let mut rules = rules();
        rules.add(Phase::Startup, |world: &mut World| -> sheaf_ecs::Result<()> {
            let boss = world.spawn((Replicated, Hull(9)));
            world.set_key(boss, "boss")?;
            world.push_state::<Battle>()
        });
        rules
    };
    let mut rig = Rig::new(protocol());
    rig.rules = rules();
    rig.network.set_conditions(delay(3));
    rig.join(ANN, Some(rules()));
    rig.run(40);
    let ann = &rig.players[0];
    let boss = ann.copy(rig.world.find("boss").unwrap());
    assert_eq!((ann.world.find("boss"), ann.world.len()), (Some(boss), 1));
    assert!(ann.world.has_state::<Battle>());
}

#[test]
fn what_an_observer_spawns_at_both_ends_never_doubles() {
    let observe = |world: &mut World| {
        world.on_add::<Hull>(|ship, _, commands| {
            commands.spawn_child(ship, (Replicated, Burning));
        });
    };
    let mut rig = Rig::new(protocol());
    observe(&mut rig.world);
    observe(&mut rig.join(ANN, Some(rules())).world);
    observe(&mut rig.join(BOB, None).world);
    rig.run(40);
    rig.world.spawn((Owner(ANN), Hull(1)));
    for _ in 0..5 {
        rig.run(1);
        for player in &rig.players {
            assert_eq!(player.world.query::<Entity>().with::<Burning>().count(), 1);
        }
    }
}

#[test]
fn a_presentation_goes_on_hearing_events_after_the_server_has_gone_back_or_been_replaced() {
    let mut rig = playing();
    let snapshot = rig.world.snapshot().unwrap();
    let ann = &mut rig.players[0];
    ann.world.init_resource::<Screen>();
    let bang = |mut bangs: EventWriter<Bang>| bangs.send(Bang);
    ann.rules.as_mut().unwrap().add(Phase::FixedUpdate, bang);
    let mut presentation = Schedule::presentation();
    presentation.add(Phase::Update, draw);
    let mut hear = |rig: &mut Rig, ticks| {
        for _ in 0..ticks {
            rig.run(1);
            presentation.run(&mut rig.players[0].world, STEP).unwrap();
        }
        let screen = std::mem::take(rig.players[0].world.resource_mut::<Screen>().unwrap());
        (screen.bangs, screen.confirmed_bangs)
    };
    hear(&mut rig, 40);
    rig.world.restore(&snapshot).unwrap();
    hear(&mut rig, 15);
    assert_eq!(hear(&mut rig, 40), (40, 40));

    let mut ann = rig.players.pop().unwrap();
    let mut rig = Rig::new(protocol());
    ann.client.reconnect(rig.network.connect(ANN));
    rig.players.push(ann);
    hear(&mut rig, 30);
    assert_eq!(hear(&mut rig, 20), (20, 20));
}
