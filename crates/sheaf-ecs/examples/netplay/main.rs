//! Rollback netcode with the `ggrs` crate. Two peers duel over a link that loses a tenth of its
//! packets. Each draws sparks and plays sounds at a rate of its own, and they never fall out of step.

mod game;
mod link;

use std::collections::BTreeMap;
use std::time::Duration;

use ggrs::{DesyncDetection, GgrsEvent, GgrsRequest, P2PSession, PlayerType, SessionBuilder};
use sheaf_ecs::prelude::*;

use self::game::{Buttons, Effects, Tally};
use self::link::Link;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const STEPS: i32 = 900;
/// The players let go for the last steps, so that every shot is confirmed by the end.
const QUIET_STEPS: i32 = 90;

struct Config;

impl ggrs::Config for Config {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Snapshot;
    type Address = usize;
}

struct Game {
    world: World,
    rules: Schedule,
    screen: Schedule,
    /// The latest checksum of the state before each step.
    checksums: BTreeMap<i32, u64>,
    rollbacks: u32,
}

impl Game {
    fn new() -> Result<Self> {
        let mut world = World::new();
        let rules = game::rules(&mut world)?;
        let screen = game::presentation(&mut world)?;
        Ok(Self { world, rules, screen, checksums: BTreeMap::new(), rollbacks: 0 })
    }

    /// This is all that ggrs needs of a game.
    fn obey(&mut self, requests: Vec<GgrsRequest<Config>>) -> Result {
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let checksum = self.world.checksum()?;
                    cell.save(frame, Some(self.world.snapshot()?), Some(checksum.into()));
                    self.checksums.insert(frame, checksum);
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    self.world.restore(&cell.load().ok_or("ggrs has no such state")?)?;
                    self.rollbacks += 1;
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.world.insert_resource(Buttons([inputs[0].0, inputs[1].0]));
                    self.rules.step(&mut self.world)?;
                }
            }
        }
        Ok(())
    }

    fn draw(&mut self) -> Result {
        Ok(self.screen.run(&mut self.world, Duration::from_millis(16))?)
    }
}

/// Stands in for a gamepad.
fn pressed(player: usize, step: i32) -> u8 {
    if step >= STEPS - QUIET_STEPS {
        return 0;
    }
    let step = step as usize;
    let beat = step / (7 + 4 * player);
    let steer = [game::LEFT, 0, game::RIGHT][beat % 3];
    if (step + 9 * player) % 29 < 3 { steer | game::FIRE } else { steer }
}

struct Peer {
    player: usize,
    game: Game,
    session: P2PSession<Config>,
}

impl Peer {
    fn new(player: usize, link: &Link) -> Result<Self> {
        let other = 1 - player;
        let session = SessionBuilder::new()
            .with_desync_detection_mode(DesyncDetection::On { interval: 1 })
            // Both peers are in this process, so a silence only means that the machine is busy.
            .with_disconnect_timeout(Duration::from_secs(3600))
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(other), other)?
            .start_p2p_session(link.socket(player))?;
        Ok(Self { player, game: Game::new()?, session })
    }

    /// Says whether it took a step.
    fn play(&mut self) -> Result<bool> {
        let Self { player, game, session } = self;
        session.poll_remote_clients();
        for event in session.events() {
            if let GgrsEvent::DesyncDetected { frame, .. } = event {
                return Err(format!("the peers differ before step {frame}").into());
            }
        }
        if session.current_state() != ggrs::SessionState::Running {
            return Ok(false);
        }
        let step = session.current_frame();
        session.add_local_input(*player, pressed(*player, step))?;
        game.obey(session.advance_frame()?)?;
        // ggrs counts its frames from 0, and may have inputs for frames that have yet to be played.
        let confirmed = session.current_frame().min(session.confirmed_frame() + 1);
        game.world.confirm_steps(confirmed as u64);
        // One peer has a screen that is three times as fast as the other's.
        (0..1 + 2 * *player).try_for_each(|_| game.draw())?;
        Ok(session.current_frame() > step)
    }
}

fn main() -> Result {
    let link = Link::default();
    let mut peers = [Peer::new(0, &link)?, Peer::new(1, &link)?];
    while peers.iter().any(|peer| peer.session.confirmed_frame() < STEPS) {
        if !(peers[0].play()? | peers[1].play()?) {
            // ggrs goes by the clock when it sends a lost packet again.
            std::thread::sleep(Duration::from_millis(1));
        }
        link.end_frame();
    }

    let (lost, sent) = link.losses();
    println!("{lost} of {sent} packets were lost");
    for Peer { player, game, .. } in &peers {
        let Tally { levels, shots, hits } = *game.world.resource()?;
        let effects: &Effects = game.world.resource()?;
        println!(
            "peer {player}: {} rollbacks, {levels} levels, {} sounds for {shots} shots, {} sparks",
            game.rollbacks, effects.shots_heard, effects.sparks
        );
        assert!(game.rollbacks > 0 && levels > 2 && effects.sparks >= 5 * hits);
        assert_eq!((effects.shots_confirmed, effects.hits_announced), (shots, hits));
        assert!((shots..=shots + shots / 10).contains(&effects.shots_heard));
    }
    let [first, second] = peers.each_ref().map(|peer| peer.game.checksums.range(..=STEPS));
    assert!(first.eq(second), "the peers differ");
    println!("the checksums agree on all {STEPS} steps");
    Ok(())
}

#[test]
fn two_peers_stay_in_step_over_a_lossy_link() -> Result {
    main()
}

#[test]
fn the_sync_test_of_ggrs_passes_and_its_replays_are_silent() -> Result {
    let mut session =
        SessionBuilder::<Config>::new().with_check_distance(7).start_synctest_session()?;
    let mut game = Game::new()?;
    for step in 0..STEPS {
        (0..2).try_for_each(|player| session.add_local_input(player, pressed(player, step)))?;
        game.obey(session.advance_frame()?)?;
        game.draw()?;
    }
    let Tally { levels, shots, hits } = *game.world.resource()?;
    let effects: &Effects = game.world.resource()?;
    assert!(game.rollbacks > 800 && levels > 2);
    assert_eq!((effects.shots_heard, effects.sparks), (shots, 5 * hits));
    Ok(())
}
