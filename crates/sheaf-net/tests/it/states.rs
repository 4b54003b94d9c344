//! States on clients: restarts, the client's own states, and what their callbacks do.

use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::messages::{read, send};
use crate::rig::*;

#[derive(Component, Data, Clone)]
struct Lobby;

/// It lies within `Battle`.
#[derive(Component, Data, Clone)]
struct Duel;

/// An overlay.
#[derive(Component, Data, Clone)]
struct Scoreboard;

/// It is not listed.
#[derive(Component, Data, Clone)]
struct Menu;

/// The callbacks that have run, less those that a correction has undone.
#[derive(Resource, Data, Clone, Default)]
struct Calls(Vec<String>);

fn logged<S: Tag + Data>(world: &mut World) -> sheaf_ecs::StateBuilder<'_> {
    let note = |moment: &'static str| {
        move |world: &mut World| {
            let call = format!("{moment} {}", S::schema().name());
            world.resource_mut::<Calls>().map(|calls| calls.0.push(call))
        }
    };
    let state = world.define_state::<S>().on_enter(note("enter")).on_exit(note("exit"));
    state.on_blur(note("blur")).on_focus(note("focus"))
}

fn playing(rules: fn() -> Schedule) -> Rig {
    let mut protocol = protocol();
    protocol.state::<Lobby>();
    protocol.state::<Duel>();
    protocol.state::<Scoreboard>();
    let mut rig = Rig::with_set_up(protocol, 1, |world| {
        world.init_resource::<Calls>();
        logged::<Lobby>(world).register().unwrap();
        logged::<Battle>(world).register().unwrap();
        logged::<Pause>(world).register().unwrap();
        logged::<Duel>(world).within::<Battle>().register().unwrap();
        logged::<Scoreboard>(world).overlay().register().unwrap();
    });
    rig.rules = rules();
    rig.network.set_conditions(delay(3));
    rig.join(ANN, Some(rules()));
    rig.join(BOB, None);
    rig.run(30);
    rig
}

fn stack(world: &World) -> Vec<&str> {
    world.states().map(|state| state.name()).collect()
}

#[track_caller]
fn assert_same_calls(rig: &Rig) {
    for player in &rig.players {
        assert_eq!(stack(&player.world), stack(&rig.world));
        let [own, theirs] = [&player.world, &rig.world].map(|one| one.resource::<Calls>().unwrap());
        assert_eq!(own.0, theirs.0);
    }
}

#[test]
fn each_change_of_state_calls_the_same_callbacks_at_both_ends() {
    let mut rig = playing(rules);
    let changes: [fn(&mut World) -> sheaf_ecs::Result<()>; 11] = [
        World::push_state::<Lobby>,
        World::push_state::<Scoreboard>,
        World::switch_state::<Battle>,
        World::switch_state::<Battle>,
        World::push_state::<Duel>,
        World::switch_state::<Duel>,
        World::switch_state::<Lobby>,
        World::push_state::<Pause>,
        World::switch_state::<Battle>,
        World::end_state::<Lobby>,
        World::pop_state,
    ];
    for change in changes {
        change(&mut rig.world).unwrap();
        rig.run(8);
        assert_same_calls(&rig);
    }
}

#[test]
fn a_restart_that_the_client_predicts_happens_once() {
    let mut rig = playing(|| {
        let mut rules = Schedule::new();
        rules.add(Phase::FixedUpdate, |time: Res<Time>, mut commands: Commands| {
            if [50, 70].contains(&time.steps()) {
                commands.switch_state::<Battle>();
            }
        });
        rules
    });
    rig.run(60);
    assert_eq!(rig.world.resource::<Calls>().unwrap().0.len(), 3);
    assert_same_calls(&rig);
}

#[test]
fn a_clients_own_state_stays_on_top_of_the_servers() {
    let mut rig = playing(rules);
    rig.world.push_state::<Lobby>().unwrap();
    rig.run(8);
    rig.players.iter_mut().for_each(|player| player.client.edit(World::push_state::<Menu>));
    rig.run(20);
    rig.world.switch_state::<Battle>().unwrap();
    rig.world.push_state::<Duel>().unwrap();
    rig.run(8);
    for player in &rig.players {
        assert_eq!(stack(&player.world), ["Battle", "Duel", "Menu"]);
    }
}

#[test]
fn both_ends_spawn_a_scene_with_keys_when_a_state_begins_and_clients_report_it() {
    const LEVEL: &str = r#"
        [entity.boss]
        key = "boss"
        "net::Replicated" = {}
        Hull = 9

        [entity.banner]
        Unlisted = 1
    "#;
    let mut rig = Rig::with_set_up(protocol(), 1, |world| {
        let load = |world: &mut World| {
            if world.has_resource::<LocalClient>() {
                send(world, Chat("loaded".into()));
            }
            world.spawn_scene(&LEVEL.parse()?)
        };
        world.define_state::<Battle>().on_enter(load).register().unwrap();
        let find_boss = |world: &mut World| assert!(world.find("boss").is_some());
        world.define_state::<Pause>().on_enter(find_boss).register().unwrap();
    });
    rig.network.set_conditions(delay(3));
    rig.join(ANN, Some(rules()));
    rig.run(30);
    for round in 0..3 {
        rig.world.switch_state::<Battle>().unwrap();
        if round == 1 {
            rig.join(BOB, None);
            rig.join(ClientId(3), Some(rules()));
        }
        rig.run(40);
        let boss = rig.world.find("boss").unwrap();
        for player in &rig.players {
            assert_eq!(
                (player.world.find("boss"), player.world.len()),
                (Some(player.copy(boss)), 2)
            );
        }
        assert_eq!(read::<Chat>(&mut rig.world).len(), rig.players.len());
    }
    rig.world.push_state::<Pause>().unwrap();
    rig.run(8);
    assert!(rig.players.iter().all(|player| player.world.in_state::<Pause>()));
}

#[test]
fn a_scene_that_leaves_out_the_prefix_of_a_component_is_told_its_name() {
    let scene: Scene = "[entity.rock]\nReplicated = {}".parse().unwrap();
    let error = World::new().spawn_scene(&scene).unwrap_err().to_string();
    assert!(error.contains(r#"did you mean `"net::Replicated"`?"#), "{error}");
}
