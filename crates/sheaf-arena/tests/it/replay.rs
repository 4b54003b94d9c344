//! However it is played, the recorded battle ends in the same state.

use std::process::Command;
use std::time::Duration;

use sheaf_arena::Input;
use sheaf_ecs::prelude::*;

use crate::*;

/// After a change to the rules or the level, `arena --headless --replay FILE` prints the new ones.
const SCORE: Score = Score { points: 245, kills: 20 };
const CHECKSUM: u64 = 0x29c9_1776_b3f9_d810;

fn recorded() -> Vec<Buttons> {
    Input::read(RECORDING.as_ref()).unwrap().steps().collect()
}

fn assert_known_end(game: &Game) {
    assert_eq!((score(game), checksum(game)), (SCORE, CHECKSUM));
}

#[test]
fn the_recording_reaches_the_known_checksum_on_one_thread_and_on_two() {
    for threads in [1, 2] {
        let mut game = new_game();
        game.simulation.set_threads(threads).set_always_parallel(true);
        let mut used_threads = false;
        for buttons in recorded() {
            game.step(buttons).unwrap();
            used_threads |= game.simulation.last_frame().used_threads();
        }
        assert_known_end(&game);
        assert_eq!(used_threads, threads > 1);
    }
}

#[test]
fn the_program_prints_the_same_and_records_what_it_played() {
    let copy = scratch("copy.input");
    let mut program = Command::new(env!("CARGO_BIN_EXE_arena"));
    let output =
        program.args(["--headless", "--replay", RECORDING, "--record"]).arg(&copy).output();
    let Score { points, kills } = SCORE;
    let expected = format!("score {points}, kills {kills}, checksum {CHECKSUM:016x}\n");
    assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), expected);
    assert_eq!(Input::read(&copy).unwrap(), Input::read(RECORDING.as_ref()).unwrap());
}

#[test]
fn a_detour_that_is_rewound_leaves_no_trace() {
    let (mut game, steps) = (new_game(), recorded());
    for leg in steps.chunks(400) {
        play(&mut game, leg);
        hold(&mut game, 45, &[Button::Left, Button::FireUp]);
        (0..45).for_each(|_| assert!(game.rewind().unwrap()));
    }
    assert_known_end(&game);
}

#[test]
fn rewinding_the_whole_history_and_replaying_it_ends_the_same() {
    let (mut game, steps) = (new_game(), recorded());
    play(&mut game, &steps);
    while game.rewind().unwrap() {}
    assert!(score(&game).kills < SCORE.kills);

    let kept = game.input().unwrap().steps().count();
    assert_eq!(steps.len() - kept, 600);
    play(&mut game, &steps[kept..]);
    assert_known_end(&game);
}

#[test]
fn a_quick_save_goes_on_alike_in_the_same_game_and_in_a_new_one() {
    let (mut game, steps, file) = (new_game(), recorded(), scratch("halfway.sheaf"));
    let (before, after) = steps.split_at(steps.len() / 2);
    play(&mut game, before);
    game.save(&file).unwrap();
    hold(&mut game, 90, &[Button::Down, Button::FireLeft]);

    for mut game in [game, new_game()] {
        game.load(&file).unwrap();
        assert!(!game.rewind().unwrap(), "the history was of another timeline");
        play(&mut game, after);
        assert_known_end(&game);
    }
}

#[test]
fn drawing_shows_the_battle_and_does_not_change_it() {
    let (mut game, mut last_picture) = (new_game(), Vec::new());
    for leg in recorded().chunks(400) {
        let picture = game.draw(Duration::from_millis(16)).unwrap().pixels().to_vec();
        assert!(picture != last_picture);
        last_picture = picture;
        game.announce("REPLAY");
        play(&mut game, leg);
    }
    assert_known_end(&game);
}

#[test]
fn sparks_fly_only_in_a_game_that_is_drawn_and_burn_out() {
    let sparks = |game: &Game| game.world.query::<Entity>().with::<Transient>().count();
    let mut game = new_game();
    let mut steps = recorded().into_iter();
    game.draw(Duration::ZERO).unwrap();
    while score(&game).kills == 0 {
        game.step(steps.next().unwrap()).unwrap();
    }
    assert_eq!(sparks(&game), 0);
    let before = checksum(&game);
    game.draw(Duration::ZERO).unwrap();
    assert!(sparks(&game) > 16);
    game.draw(Duration::from_millis(500)).unwrap();
    assert_eq!((sparks(&game), checksum(&game)), (0, before));
}
