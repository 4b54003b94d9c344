//! The window, the keyboard and the clock.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use minifb::{Key, KeyRepeat, Window, WindowOptions};
use sheaf_arena::{Button, Buttons, Canvas, Game, Input, Result};
use sheaf_inspector::Inspector;

use crate::party::Party;

const BINDINGS: [(Key, Button); 9] = [
    (Key::W, Button::Up),
    (Key::S, Button::Down),
    (Key::A, Button::Left),
    (Key::D, Button::Right),
    (Key::Up, Button::FireUp),
    (Key::Down, Button::FireDown),
    (Key::Left, Button::FireLeft),
    (Key::Right, Button::FireRight),
    (Key::Enter, Button::Start),
];

/// After a longer stall than this many steps, the game does not try to catch up.
const MAX_LAG: u32 = 6;

/// Plays until the player quits. The buttons come from `replay` for as long as it lasts.
pub fn play(
    game: &mut Game,
    replay: &Input,
    save_file: &Path,
    mut inspector: Option<Inspector>,
) -> Result {
    let mut window = open()?;
    let step = game.world.time().step();
    let (mut next_step, mut last_frame) = (Instant::now(), Instant::now());

    while window.is_open() && !window.is_key_down(Key::Escape) {
        save_or_load(game, &window, save_file);

        sleep(next_step.saturating_duration_since(Instant::now()));
        let now = Instant::now();
        next_step = next_step.max(now - step * MAX_LAG);
        while next_step <= now {
            next_step += step;
            if inspector.as_mut().is_none_or(|inspector| inspector.poll(&mut game.world)) {
                step_or_rewind(game, &window, replay)?;
                if let Some(inspector) = &mut inspector {
                    inspector.record_timings(&game.simulation);
                }
            }
        }

        let canvas = game.draw(now - last_frame)?;
        window.update_with_buffer(canvas.pixels(), Canvas::WIDTH, Canvas::HEIGHT)?;
        last_frame = now;
    }
    Ok(())
}

/// Plays online until the player quits or the time is up. Without a window, a bot plays.
pub fn play_online(party: &mut Party, has_window: bool) -> Result {
    const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
    let mut window = has_window.then(open).transpose()?;
    let has_quit = |window: &Window| !window.is_open() || window.is_key_down(Key::Escape);
    let mut last_frame = Instant::now();
    while !party.is_over() && !window.as_ref().is_some_and(has_quit) {
        sleep(FRAME.saturating_sub(last_frame.elapsed()));
        let delta = last_frame.elapsed();
        last_frame += delta;
        party.run(window.as_ref().map(held), delta)?;
        if let (Some(window), Some(guest)) = (&mut window, &mut party.guest) {
            window.update_with_buffer(
                guest.draw(delta)?.pixels(),
                Canvas::WIDTH,
                Canvas::HEIGHT,
            )?;
        }
    }
    Ok(())
}

fn open() -> Result<Window> {
    let window = Window::new("Arena", Canvas::WIDTH, Canvas::HEIGHT, WindowOptions::default());
    Ok(window
        .map_err(|why| format!("{why}\nhelp: `--headless` replays, hosts or joins without one"))?)
}

fn step_or_rewind(game: &mut Game, window: &Window, replay: &Input) -> Result {
    if window.is_key_down(Key::R) {
        let notice = if game.rewind()? { "<< REWIND" } else { "NO FURTHER BACK" };
        game.announce(notice);
        return Ok(());
    }
    let recorded = replay.at(game.world.time().steps());
    if recorded.is_some() {
        game.announce("REPLAY");
    }
    game.step(recorded.unwrap_or_else(|| held(window)))
}

fn held(window: &Window) -> Buttons {
    BINDINGS.iter().filter(|(key, _)| window.is_key_down(*key)).map(|(_, button)| *button).collect()
}

/// A failure is reported, and the game goes on.
fn save_or_load(game: &mut Game, window: &Window, file: &Path) {
    let (outcome, success, failure) = if window.is_key_pressed(Key::F5, KeyRepeat::No) {
        (game.save(file), "SAVED", "CANNOT SAVE")
    } else if window.is_key_pressed(Key::F9, KeyRepeat::No) {
        (game.load(file), "LOADED", "CANNOT LOAD")
    } else {
        return;
    };
    game.announce(if outcome.is_ok() { success } else { failure });
    if let Err(error) = outcome {
        eprintln!("{}: {error}", file.display());
    }
}
