//! The inspector on the world of a game's server, and on that of one of its clients.

use serde_json::json;
use sheaf_ecs::prelude::*;
use sheaf_net::prelude::{ClientId, Connection, MemoryNetwork, Protocol, Replicated, Server};

use crate::client::Client;
use crate::pairs::{set_component, verb};

#[derive(Component, Data, Clone)]
struct Hull {
    armour: u32,
}

/// A server and one player, each with an inspector.
struct Game {
    host: Client,
    guest: Client,
    server: Server,
    player: sheaf_net::Client,
    rules: Schedule,
    predicts: bool,
}

impl Game {
    fn new(predicts: bool) -> (Self, Entity) {
        let mut protocol = Protocol::new("inspected");
        protocol.component::<Hull>();
        let network = MemoryNetwork::new(1);
        let [mut host, mut guest] = [(); 2].map(|()| Client::new(World::new()));
        let server = Server::new(&mut host.world, &protocol, network.server()).unwrap();
        let transport = network.connect(ClientId(1));
        let player = sheaf_net::Client::new(&mut guest.world, &protocol, transport).unwrap();
        let ship = host.world.spawn((Replicated, Hull { armour: 1 }));
        let mut game = Self { host, guest, server, player, rules: Schedule::new(), predicts };
        game.play().unwrap();
        (game, ship)
    }

    fn play(&mut self) -> sheaf_net::Result {
        let step = self.host.world.time().step();
        for _ in 0..10 {
            if self.host.inspector.poll(&mut self.host.world) {
                self.server.run(&mut self.host.world, &mut self.rules, step)?;
            } else {
                // This shows the clients the paused world, with its edits.
                self.server.receive(&mut self.host.world, step)?;
                self.server.send(&mut self.host.world)?;
            }
            if self.predicts {
                self.player.run(&mut self.guest.world, &mut self.rules, step)?;
            } else {
                self.player.run_without_prediction(&mut self.guest.world, step)?;
            }
        }
        Ok(())
    }

    /// Plays on, and returns the armour of each ship that the player then has.
    fn armours(&mut self) -> Vec<u32> {
        self.play().unwrap();
        self.guest.world.query::<&Hull>().iter().map(|hull| hull.armour).collect()
    }
}

#[test]
fn a_player_sees_edits_undo_and_the_timeline_of_the_server() {
    let (mut game, ship) = Game::new(true);
    game.host.run("pause");
    game.host.run("step");
    game.host.edit(set_component(ship, "Hull", &["armour"], "5")).unwrap();
    game.host.edit(verb("duplicate", ship)).unwrap();
    assert_eq!(game.armours(), [5, 5]);
    game.host.edit(verb("despawn", ship)).unwrap();
    assert_eq!(game.armours(), [5]);
    game.host.run("undo");
    assert_eq!(game.armours(), [5, 5]);
    game.host.ask(json!({ "do": "scrub", "frame": 0 })).unwrap();
    assert_eq!(game.armours(), [1]);

    game.host.run("resume");
    for kind in ["duplicate", "despawn"] {
        let connection = game.host.world.query::<Entity>().with::<Connection>().single().unwrap();
        game.host.edit(verb(kind, connection)).unwrap();
        assert_eq!((game.armours(), game.host.world.len()), (vec![1], 2));
    }
}

#[test]
fn an_edit_to_a_players_world_is_undone_and_reported_if_it_predicts() {
    for predicts in [false, true] {
        let (mut game, ship) = Game::new(predicts);
        let copy = game.player.copy_of(ship).unwrap();
        game.guest
            .ask(json!({ "do": "details", "entities": [copy.to_string()], "items": 9 }))
            .unwrap();
        game.guest.ask(json!({ "do": "resources", "items": 9 })).unwrap();
        assert_eq!(game.armours(), [1]);
        for edit in [set_component(copy, "Hull", &["armour"], "5"), verb("duplicate", copy)] {
            game.guest.edit(edit).unwrap();
            let is_reported = matches!(game.play(), Err(sheaf_net::Error::ChangedOutsideStep));
            assert_eq!((is_reported, game.armours()), (predicts, vec![1]));
        }
    }
}
