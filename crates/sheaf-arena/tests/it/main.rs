//! The game, played without a window.

mod files;
mod online;
mod replay;
mod rules;

use std::path::{Path, PathBuf};

use sheaf_arena::simulation::Score;
use sheaf_arena::{Button, Buttons, Game};

/// A battle that was recorded in the window, with `--record`.
const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/battle.input");

fn new_game() -> Game {
    Game::new(Game::default_level().unwrap()).unwrap()
}

fn play(game: &mut Game, steps: &[Buttons]) {
    steps.iter().for_each(|buttons| game.step(*buttons).unwrap());
}

fn hold(game: &mut Game, steps: usize, buttons: &[Button]) {
    play(game, &vec![buttons.iter().copied().collect(); steps]);
}

fn checksum(game: &Game) -> u64 {
    game.world.checksum().unwrap()
}

fn score(game: &Game) -> Score {
    *game.world.resource().unwrap()
}

/// A path with nothing at it.
fn scratch(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("arena-{name}"));
    _ = std::fs::remove_file(&path);
    path
}
