//! Clients that break the rules lose their connections, and cost the others nothing.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use sheaf_net::prelude::*;
use sheaf_net::transport::{Channel, MemoryTransport, Transport, TransportEvent};

use crate::game::*;
use crate::messages::send;
use crate::rig::*;
use crate::survive::*;

/// What Ann's client sends while it plays a few ticks: its greeting first, and a report last.
fn honest_bytes(play: impl FnOnce(&mut Player)) -> Vec<(Channel, Vec<u8>)> {
    let mut rig = Rig::new(protocol());
    rig.join(ANN, None);
    rig.run(5);
    play(&mut rig.players[0]);
    rig.run(2);
    let sent = rig.players[0].sent.lock().unwrap();
    sent.iter().map(|(_, channel, bytes)| (*channel, bytes.clone())).collect()
}

/// Lets Ann join and misbehave beside Bob, and returns why she was dismissed.
fn verdict(ticks_before: usize, misbehave: impl FnOnce(&mut MemoryTransport)) -> Option<Reason> {
    let mut rig = Rig::new(protocol());
    rig.join(BOB, None);
    let mut ann = rig.network.connect(ANN);
    ann.send(ANN, Channel::Reliable, &honest_bytes(|_| {})[0].1);
    rig.run(ticks_before);
    misbehave(&mut ann);
    let rock = rig.world.spawn((Replicated, Hull(1)));
    rig.run(4);
    assert_eq!(rig.players[0].value(rock), Some(Hull(1)));
    let reason = rig.server.departures().next().map(|(_, reason)| reason);
    assert_eq!(rig.server.clients().any(|client| client == ANN), reason.is_none());
    reason
}

fn is_malformed(reason: Option<Reason>, words: &str) -> bool {
    matches!(reason, Some(Reason::Malformed(text)) if text.contains(words))
}

#[test]
fn oversized_packets_and_messages_are_refused() {
    let too_large = |channel, len| verdict(9, |ann| ann.send(ANN, channel, &vec![0; len]));
    let reason = Reason::TooLarge { bytes: 1151, limit: 1150 };
    assert_eq!(too_large(Channel::Unreliable, 1151), Some(reason));
    let reason = Reason::TooLarge { bytes: 70_000, limit: 65_552 };
    assert_eq!(too_large(Channel::Reliable, 70_000), Some(reason));
}

#[test]
fn floods_are_refused_and_bursts_are_not() {
    let sent = honest_bytes(|ann| send(&mut ann.world, Chat("hi".into())));
    let report = sent.last().unwrap();
    let chat = sent.iter().rfind(|(channel, _)| *channel == Channel::Reliable).unwrap();
    let flood = |(channel, bytes): &(Channel, Vec<u8>), times| {
        verdict(9, |ann| (0..times).for_each(|_| ann.send(ANN, *channel, bytes)))
    };
    assert_eq!((flood(report, 250), flood(report, 270)), (None, Some(Reason::TooFrequent)));
    assert_eq!((flood(chat, 4000), flood(chat, 4200)), (None, Some(Reason::TooFrequent)));
}

#[test]
fn unread_messages_do_not_pile_up() {
    let mut rig = Rig::new(protocol());
    rig.server.limits_mut().unread_bytes = 1000;
    rig.join(ANN, None);
    let mut ann = rig.players.pop().unwrap();
    let ended = (0..40).find_map(|_| {
        send(&mut ann.world, Chat("anyone?".into()));
        rig.run(1);
        ann.frame(STEP).err()
    });
    assert!(ended.unwrap().to_string().contains("unread"));
    assert_eq!(crate::messages::read::<Chat>(&mut rig.world).len(), 1000 / 64);
}

#[test]
fn what_no_right_client_sends_is_refused() {
    let sent = honest_bytes(|_| {});
    let hello = &sent[0].1;
    let report = &sent.last().unwrap().1;
    let of = |ticks, channel, bytes: &[u8]| verdict(ticks, |ann| ann.send(ANN, channel, bytes));
    assert_eq!(of(9, Channel::Unreliable, report), None);
    assert!(is_malformed(of(1, Channel::Unreliable, report), "never sent"));
    assert!(is_malformed(of(9, Channel::Unreliable, &report[..6]), "cut short"));
    assert!(is_malformed(of(9, Channel::Reliable, hello), "only once"));
    // The messages are numbered by name: `Chat`, `Launched` and `Order`.
    let launched = [[1, 1, 0, 8].as_slice(), &[255; 8]].concat();
    assert!(is_malformed(of(9, Channel::Reliable, &launched), "may not send"));
    assert!(is_malformed(of(9, Channel::Reliable, &[1, 0, 0, 2, 1, 0xff]), "UTF-8"));
}

#[test]
fn an_input_outside_its_range_is_refused() {
    mod cheat {
        #[derive(sheaf_ecs::Component, sheaf_ecs::Data, Default)]
        pub struct Steering {
            pub x: f32,
            pub y: f32,
            pub fire: bool,
        }
    }
    let mut honest = Protocol::new("race");
    honest.input::<Steering>();
    let mut rig = Rig::new(honest);
    rig.protocol = Protocol::new("race");
    rig.protocol.input::<cheat::Steering>();
    let ship = rig.world.spawn(ship(ANN));
    rig.join(ANN, None).client.set_input(&cheat::Steering { x: 9.0, y: 0.0, fire: false }).unwrap();
    let mut ann = rig.players.pop().unwrap();
    let ended = (0..20).find_map(|_| {
        rig.run(1);
        assert_eq!(value(&rig.world, ship), Some(Steering::default()));
        ann.frame(STEP).err()
    });
    let reason = ended.unwrap().to_string();
    assert!(reason.contains("Steering"), "{reason}");
}

/// The specimens pin the wire format, and seed the fuzzer. `UPDATE_SPECIMENS=1` rewrites them.
#[test]
fn the_specimens_are_what_a_game_sends() {
    let [from_client, from_server] = specimens();
    for (name, script) in [("from_client", &from_client), ("from_server", &from_server)] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/{name}.script"));
        if std::env::var_os("UPDATE_SPECIMENS").is_some() {
            std::fs::write(&path, script).unwrap();
        }
        assert!(std::fs::read(&path).unwrap() == *script, "{name} has changed");
    }
    assert_eq!(survive_client(&from_client), None);
    assert!(survive_server(&from_server).is_none());
}

#[test]
fn damaged_scripts_are_survived() {
    let specimens = specimens();
    let mut refused = [0; 2];
    for seed in seeds(80) {
        let dice = &mut Dice(seed);
        let [from_client, from_server] = specimens.clone().map(|mut script| {
            for _ in 0..=dice.below(4) {
                // The later half holds more than the greeting.
                let place = script.len() - 1 - dice.below(script.len() / (1 + seed as usize % 2));
                script[place] ^= 1 << dice.below(8);
            }
            script
        });
        refused[0] += usize::from(survive_client(&from_client).is_some());
        refused[1] += usize::from(survive_server(&from_server).is_some());
    }
    assert!(refused.iter().all(|count| *count > 15), "{refused:?}");
}

/// A client's transport that holds the reliable channel back for as long as its flag is set.
struct Dam {
    transport: MemoryTransport,
    is_shut: Arc<AtomicBool>,
    held: Vec<TransportEvent>,
}

impl Transport for Dam {
    fn poll(&mut self, elapsed: Duration, events: &mut Vec<TransportEvent>) -> io::Result<()> {
        events.append(&mut self.held);
        self.transport.poll(elapsed, events)?;
        let is_shut = self.is_shut.load(Relaxed);
        let is_reliable = |event: &TransportEvent| {
            matches!(event, TransportEvent::Received(_, Channel::Reliable, _))
        };
        self.held.extend(events.extract_if(.., |event| is_shut && is_reliable(event)));
        Ok(())
    }

    fn send(&mut self, client: ClientId, channel: Channel, bytes: &[u8]) {
        self.transport.send(client, channel, bytes);
    }

    fn flush(&mut self) {}

    fn close(&mut self, client: ClientId) {
        self.transport.close(client);
    }
}

/// The server keeps each large update until it is confirmed, also after its entity has died.
#[test]
fn large_updates_do_not_pile_up_for_a_client_that_confirms_none() {
    let mut rig = Rig::new(protocol());
    let is_shut = Arc::new(AtomicBool::new(false));
    rig.join(ANN, None);
    let transport = rig.network.connect(ANN);
    rig.players[0].client.reconnect(Dam { transport, is_shut: is_shut.clone(), held: Vec::new() });
    rig.run(10);
    is_shut.store(true, Relaxed);
    let dice = &mut Dice(1);
    let mut churn = |rig: &mut Rig| {
        for _ in 0..30 {
            let chunk = rig.world.spawn((Replicated, Cargo(dice.bytes(2_000))));
            rig.run(5);
            rig.world.despawn(chunk).unwrap();
        }
        rig.take_bytes()
    };
    assert!(churn(&mut rig) > 40_000);
    assert!(churn(&mut rig) < 4_000);

    let last = rig.world.spawn((Replicated, Cargo(dice.bytes(2_000))));
    is_shut.store(false, Relaxed);
    rig.run(10);
    assert_eq!(rig.players[0].value::<Cargo>(last), value(&rig.world, last));
    assert_eq!(rig.players[0].world.len(), 1);
}
