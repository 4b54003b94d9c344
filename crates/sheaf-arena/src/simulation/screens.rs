//! The stack of states: the battle at the bottom, and at most one screen over it.
//!
//! A state owns what is spawned while it is on top, so nothing here cleans up.

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

use super::combat::Score;
use super::pilots::Player;
use crate::{Button, Input};

/// The state in which the level runs, and the set of the systems that run only then.
#[derive(Component, Data, Clone, Debug)]
pub struct Battle;

impl SystemSet for Battle {}

/// The state of the opening menu.
#[derive(Component, Data, Clone)]
pub struct Title;

/// The state of a battle that is on hold.
#[derive(Component, Data, Clone)]
pub struct Pause;

/// The state after the player's ship is lost.
#[derive(Component, Data, Clone)]
pub struct GameOver;

/// The words of a screen.
#[derive(Component, Data, Clone)]
pub struct Caption {
    pub heading: String,
    pub body: String,
    pub prompt: String,
}

impl Caption {
    fn show(world: &mut World, heading: &str, body: &str, prompt: &str) {
        world.spawn(Self { heading: heading.into(), body: body.into(), prompt: prompt.into() });
    }
}

const KEYS: &str = "\
W A S D   move
arrows    shoot
hold R    rewind
F5  F9    save, load
Enter     pause
Esc       quit";

/// The states, with the level that `Battle` spawns.
pub struct Screens(pub Scene);

impl Module for Screens {
    fn install(self, world: &mut World, schedule: &mut Schedule) -> Result<()> {
        world.init_resource::<Input>();
        schedule.add(Phase::FixedUpdate, navigate);
        schedule.configure_set(Battle).run_if(in_state::<Battle>());
        let battle = move |world: &mut World| {
            world.insert_resource(Score::default());
            world.spawn_scene(&self.0)
        };
        let title = |world: &mut World| Caption::show(world, "ARENA", KEYS, "Enter to start");
        let pause = |world: &mut World| Caption::show(world, "PAUSED", KEYS, "Enter to go on");
        let game_over = |world: &mut World| {
            let Score { points, kills } = *world.resource()?;
            let body = format!("Score {points:>8}\nKills {kills:>8}");
            Caption::show(world, "GAME OVER", &body, "Enter to retry, R to rewind");
            Ok(())
        };
        world.define_state::<Battle>().on_enter(battle).register()?;
        world.define_state::<Title>().on_enter(title).register()?;
        world.define_state::<Pause>().on_enter(pause).register()?;
        world.define_state::<GameOver>().on_enter(game_over).register()
    }
}

fn navigate(world: &mut World) -> Result<()> {
    if !world.resource::<Input>()?.pressed(Button::Start) {
        Ok(())
    } else if world.in_state::<Battle>() {
        world.push_state::<Pause>()
    } else if world.in_state::<GameOver>() {
        world.pop_state()?;
        world.switch_state::<Battle>()
    } else {
        world.pop_state()
    }
}

/// Ends the battle a second after the player's ship, which lets its explosion play out.
pub fn notice_defeat(
    players: Query<Entity, With<Player>>,
    mut seconds_dead: Local<f32>,
    mut commands: Commands,
    time: Res<Time>,
) {
    *seconds_dead = if players.is_empty() { *seconds_dead + time.delta_secs() } else { 0.0 };
    if *seconds_dead > 1.0 {
        commands.push_state::<GameOver>();
    }
}
