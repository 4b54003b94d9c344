//! A host and its guests, over UDP on the loopback interface.

use std::process::{Command, Stdio};
use std::time::Duration;

use sheaf_arena::simulation::{Hull, Player, Position};
use sheaf_arena::{Guest, Host};
use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

use crate::*;

const STEP: Duration = Duration::from_nanos(1_000_000_000 / 60);

fn party(guests: usize) -> (Host, Vec<Guest>) {
    let level = || Game::default_level().unwrap();
    let mut host = Host::new(level(), None).unwrap();
    assert!(host.address().ip().is_loopback());
    let mut guests =
        Vec::from_iter((0..guests).map(|_| Guest::new(level(), &host.invite()).unwrap()));
    run(&mut host, &mut guests, 20, |_| Buttons::default());
    (host, guests)
}

fn run(host: &mut Host, guests: &mut [Guest], steps: usize, buttons: impl Fn(&Guest) -> Buttons) {
    for _ in 0..steps {
        host.run(STEP).unwrap();
        guests.iter_mut().for_each(|guest| guest.run(buttons(guest), STEP).unwrap());
    }
}

fn ships(world: &World) -> Vec<Entity> {
    world.query::<Entity>().with::<Player>().iter().collect()
}

#[test]
fn two_guests_steer_their_own_ships_see_each_other_and_share_a_score() {
    let (mut host, mut guests) = party(2);
    let place = |world: &World, ship| world.get::<Position>(ship).unwrap().0;
    let originals = [0, 1].map(|number| {
        let guest: &Guest = &guests[number];
        guest.world.get::<Remote>(guest.ship().unwrap()).unwrap().on_server()
    });
    let start = originals.map(|ship| place(&host.world, ship));
    let first = guests[0].client.id();
    let up_and_fire = Buttons::from_iter([Button::Up, Button::FireDown]);
    run(&mut host, &mut guests, 15, |guest| {
        if guest.client.id() == first { up_and_fire } else { Buttons::default() }
    });
    run(&mut host, &mut guests, 75, |_| Buttons::default());
    let end = originals.map(|ship| place(&host.world, ship));
    assert!(end[0].y < start[0].y - 40.0 && end[1] == start[1]);
    for guest in &guests {
        assert_eq!(
            originals.map(|ship| place(&guest.world, guest.client.copy_of(ship).unwrap())),
            end
        );
        assert_eq!((ships(&guest.world).len(), guest.client.corrections()), (2, 0));
    }

    for _ in 0..20 {
        if host.world.resource::<Score>().unwrap().kills < 2 {
            run(&mut host, &mut guests, 30, Guest::bot_buttons);
        }
    }
    let score = *host.world.resource::<Score>().unwrap();
    assert!(score.kills >= 2);
    for guest in &mut guests {
        assert_eq!(*guest.world.resource::<Score>().unwrap(), score);
        guest.draw(STEP).unwrap();
    }
    run(&mut host, &mut guests, 2, Guest::bot_buttons);

    guests.pop();
    run(&mut host, &mut guests, 5, Guest::bot_buttons);
    assert_eq!((ships(&host.world).len(), ships(&guests[0].world).len()), (1, 1));
}

#[test]
fn the_battle_starts_again_when_all_ships_are_lost() {
    let (mut host, mut guests) = party(1);
    host.world.resource_mut::<Score>().unwrap().points = 70;
    host.world.despawn(ships(&host.world)[0]).unwrap();
    run(&mut host, &mut guests, 170, |_| Buttons::default());
    assert_eq!((guests[0].ship(), guests[0].world.resource::<Score>().unwrap().points), (None, 70));
    run(&mut host, &mut guests, 20, |_| Buttons::default());
    assert_eq!(*guests[0].world.resource::<Score>().unwrap(), Score::default());
    assert!(guests[0].ship().is_some() && guests[0].world.query::<&Hull>().count() == 1);
}

#[test]
fn the_program_hosts_with_a_bot_and_admits_only_a_guest_with_its_level() {
    let ticket = scratch("online.ticket");
    let other_level = scratch("other.toml");
    std::fs::write(&other_level, format!("{}\n", Game::default_level().unwrap().text())).unwrap();
    let program = |flags: &[&str]| {
        let mut program = Command::new(env!("CARGO_BIN_EXE_arena"));
        program.arg("--headless").arg("--ticket").arg(&ticket).args(flags);
        program.stdout(Stdio::piped()).stderr(Stdio::piped());
        program
    };
    let next_ticket = |used: Vec<u8>| {
        let mut tries = (0..3000).map(|_| std::thread::sleep(Duration::from_millis(10)));
        tries.find_map(|()| std::fs::read(&ticket).ok().filter(|new| *new != used)).unwrap()
    };
    let mut host = program(&["--host", "--bots", "1", "--seconds", "60"]).spawn().unwrap();
    let first = next_ticket(Vec::new());
    let refused =
        program(&["--join", "--seconds", "20", "--level"]).arg(other_level).output().unwrap();
    next_ticket(first);
    let admitted = program(&["--join", "--seconds", "2"]).output().unwrap();
    host.kill().unwrap();
    let hosted = String::from_utf8(host.wait_with_output().unwrap().stderr).unwrap();

    let said = String::from_utf8(refused.stderr).unwrap();
    assert!(!refused.status.success() && said.contains("protocol `arena, level"), "{said}");
    let said = String::from_utf8(admitted.stdout).unwrap();
    assert!(said.starts_with("score ") && said.ends_with("ships 2\n"), "{said}");
    assert!(
        hosted.contains("hosting at 127.0.0.1:") && hosted.contains("client 2 has left"),
        "{hosted}"
    );
}
