//! Giving arbitrary bytes to a server and to a client. The fuzz targets call these functions too.
//!
//! A script is a series of entries: a byte that says what to do, a length in two bytes, and that
//! many bytes to send.

use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;
use sheaf_net::transport::{Channel, Transport};

use crate::game::*;
use crate::rig::*;

const RELIABLE: u8 = 1;
const THEN_STEP: u8 = 2;

fn entries(mut script: &[u8]) -> impl Iterator<Item = (Channel, &[u8], bool)> {
    let next = move || {
        let ([what, low, high], rest) = script.split_first_chunk()?;
        let (bytes, rest) = rest.split_at(rest.len().min(u16::from_le_bytes([*low, *high]).into()));
        script = rest;
        let channel = if what & RELIABLE == 0 { Channel::Unreliable } else { Channel::Reliable };
        Some((channel, bytes, what & THEN_STEP != 0))
    };
    std::iter::from_fn(next).take(64)
}

/// `reliable` says what to do with the reliable bytes.
fn script(log: &Log, reliable: u8) -> Vec<u8> {
    let mut script = Vec::new();
    for (_, channel, bytes) in log.lock().unwrap().iter() {
        script.push(if *channel == Channel::Reliable { reliable } else { THEN_STEP });
        script.extend((bytes.len() as u16).to_le_bytes());
        script.extend(bytes);
    }
    script
}

fn populated() -> Rig {
    let mut rig = Rig::new(protocol());
    rig.rules = rules();
    rig.server.set_budget(200).unwrap();
    let world = &mut rig.world;
    let ship = world.spawn(ship(ANN));
    let turrets =
        [1, 2].map(|n| world.spawn_child(ship, (Replicated, Hull(n), Aim(ship))).unwrap());
    world.spawn((Replicated, Cargo(vec![7; 250]), Grudges(turrets.into())));
    world.relate(ship, Allied(1), turrets[0]).unwrap();
    world.set_key(ship, "flagship").unwrap();
    world.insert_resource(Leader(ship));
    world.push_state::<Battle>().unwrap();
    rig
}

/// What a right client and a right server send in a short game.
pub fn specimens() -> [Vec<u8>; 2] {
    let mut rig = populated();
    rig.join(ANN, Some(rules()));
    for turn in 0..14 {
        let ann = &mut rig.players[0];
        ann.client.set_input(&Steering { x: 0.05 * turn as f32, y: 1.0, fire: true }).unwrap();
        if turn == 5 {
            ann.world.resource_mut::<Outbox<Chat>>().unwrap().send(Chat("hello".into()));
            ann.world.resource_mut::<Outbox<Order>>().unwrap().send(Order(Entity::DANGLING));
            rig.world.resource_mut::<Outbox<Chat>>().unwrap().send(Chat("welcome".into()));
        }
        rig.run(1);
    }
    [script(&rig.players[0].sent, RELIABLE | THEN_STEP), script(&rig.sent, RELIABLE)]
}

/// Whatever a client sends, the server goes on, and keeps its world within the game's rules.
/// Returns the reason if the client was dismissed.
pub fn survive_client(script: &[u8]) -> Option<Reason> {
    let mut rig = populated();
    let mut hostile = rig.network.connect(ANN);
    rig.run(1);
    for (channel, bytes, then_step) in entries(script) {
        hostile.send(ANN, channel, bytes);
        rig.run(then_step.into());
        for steering in rig.world.query::<&Steering>() {
            assert!(steering.x.abs() <= 1.0 && steering.y.is_finite());
        }
    }
    rig.run(2);
    rig.server.departures().next().map(|(_, reason)| reason)
}

/// Whatever a server sends, the client does not panic. Returns its first error.
pub fn survive_server(script: &[u8]) -> Option<sheaf_net::Error> {
    let network = MemoryNetwork::new(0);
    let mut hostile = network.server();
    let mut world = World::new();
    let mut client = Client::new(&mut world, &protocol(), network.connect(ANN)).unwrap();
    // The game's own systems trust the server's values, so they stay out of this.
    let mut rules = Schedule::new();
    let mut first_error = None;
    for (channel, bytes, then_step) in entries(script) {
        hostile.send(ANN, channel, bytes);
        if then_step {
            first_error = first_error.or(client.run(&mut world, &mut rules, STEP).err());
        }
    }
    first_error
}
