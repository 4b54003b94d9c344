//! Two peers play over a slow link. Each predicts the other's input, rolls back when it guessed
//! wrong, and ends in the same state.

use std::collections::VecDeque;

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

const FRAMES: u64 = 300;
/// How many frames each player's inputs take to reach the other.
const DELAYS: [u64; 2] = [3, 7];

#[derive(Component, Data, Clone, Copy)]
struct Ship {
    player: usize,
    hits: u32,
}

#[derive(Component, Data, Clone, Copy)]
struct Position(i32);

#[derive(Component, Data, Clone, Copy)]
struct Shell {
    speed: i32,
}

#[derive(Data, Clone, Copy, Default, PartialEq)]
struct Input {
    steer: i32,
    fire: bool,
}

#[derive(Resource, Data, Clone, Copy)]
struct Inputs([Input; 2]);

fn sail(mut ships: Query<(&Ship, &mut Position)>, inputs: Res<Inputs>, mut commands: Commands) {
    for (ship, position) in ships.iter_mut() {
        let input = inputs.0[ship.player];
        position.0 += input.steer;
        if input.fire {
            let speed = [3, -3][ship.player];
            commands.spawn((Shell { speed }, Position(position.0 + speed)));
        }
    }
}

fn fly(
    mut shells: Query<(Entity, &Shell, &mut Position), Without<Ship>>,
    mut ships: Query<(&mut Ship, &Position)>,
    mut commands: Commands,
) {
    for (id, shell, position) in shells.iter_mut() {
        position.0 += shell.speed;
        if let Some((ship, _)) = ships.iter_mut().find(|(_, at)| at.0.abs_diff(position.0) <= 2) {
            ship.hits += 1;
            commands.despawn(id);
        }
    }
}

struct Peer {
    world: World,
    schedule: Schedule,
    /// The state before each of the latest frames.
    ring: SnapshotRing,
    /// Each player's inputs, as far as they are known here.
    known: [Vec<Input>; 2],
    /// The next frame to simulate.
    frame: u64,
    rollbacks: u32,
}

impl Peer {
    fn new() -> Self {
        let (mut world, mut schedule) = (World::new(), Schedule::new());
        for (player, start) in [-60, 60].into_iter().enumerate() {
            world.spawn((Ship { player, hits: 0 }, Position(start)));
        }
        schedule.add(Phase::FixedUpdate, (sail, fly));
        let ring = SnapshotRing::new(8);
        Self { world, schedule, ring, known: Default::default(), frame: 0, rollbacks: 0 }
    }

    /// The real input if it has arrived, and otherwise the guess that the last one is still held.
    fn input(&self, player: usize, frame: u64) -> Input {
        let known = &self.known[player];
        known.get(frame as usize).or(known.last()).copied().unwrap_or_default()
    }

    /// Learns a player's next input, and goes back to its frame if that was played on a wrong guess.
    fn receive(&mut self, player: usize, input: Input) -> Result<()> {
        let frame = self.known[player].len() as u64;
        if frame < self.frame && input != self.input(player, frame) {
            self.ring.restore(&mut self.world, frame)?;
            (self.frame, self.rollbacks) = (frame, self.rollbacks + 1);
        }
        self.known[player].push(input);
        Ok(())
    }

    fn play_until(&mut self, end: u64) -> Result<()> {
        while self.frame < end {
            self.ring.record(&mut self.world, self.frame)?;
            self.world.insert_resource(Inputs([0, 1].map(|player| self.input(player, self.frame))));
            self.schedule.step(&mut self.world)?;
            self.frame += 1;
        }
        Ok(())
    }
}

/// Stands in for a gamepad.
fn pressed(player: usize, frame: u64) -> Input {
    let beat = frame / (9 + 4 * player as u64);
    Input { steer: (beat % 3) as i32 - 1, fire: frame % 17 == 5 * player as u64 }
}

fn main() -> Result<()> {
    let mut peers = [Peer::new(), Peer::new()];
    // What each player has sent, with the frame on which it arrives.
    let mut links = [VecDeque::new(), VecDeque::new()];
    for now in 0..FRAMES + DELAYS[0].max(DELAYS[1]) {
        for (player, other) in [(0, 1), (1, 0)] {
            if now < FRAMES {
                let input = pressed(player, now);
                peers[player].receive(player, input)?;
                links[player].push_back((now + DELAYS[player], input));
            }
            while let Some((_, input)) = links[other].pop_front_if(|sent| sent.0 <= now) {
                peers[player].receive(other, input)?;
            }
            peers[player].play_until(FRAMES.min(now + 1))?;
        }
    }

    for (player, Peer { world, rollbacks, .. }) in peers.iter().enumerate() {
        let hits: Vec<_> = world.query::<&Ship>().iter().map(|ship| ship.hits).collect();
        let checksum = world.checksum()?;
        println!("peer {player}: {rollbacks} rollbacks, hits {hits:?}, checksum {checksum:016x}");
    }
    assert_eq!(peers[0].world.checksum()?, peers[1].world.checksum()?);
    Ok(())
}

#[test]
fn the_peers_end_with_equal_checksums() -> Result<()> {
    main()
}
