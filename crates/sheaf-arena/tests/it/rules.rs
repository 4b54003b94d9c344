//! The screens, and the rules one at a time.

use glam::Vec2;
use sheaf_arena::simulation::{Battle, Facing, GameOver, Hull, Pause, Player, Position, Title};
use sheaf_ecs::prelude::*;

use crate::*;

fn battle() -> Game {
    let mut game = new_game();
    assert!(game.world.in_state::<Title>());
    hold(&mut game, 3, &[Button::Start]);
    assert!(game.world.in_state::<Battle>(), "a held button counts once");
    hold(&mut game, 1, &[]);
    game
}

fn player(game: &Game) -> Entity {
    game.world.query::<Entity>().with::<Player>().single().unwrap()
}

fn place(game: &Game, entity: Entity) -> Vec2 {
    game.world.get::<Position>(entity).unwrap().0
}

#[test]
fn a_pause_stops_the_battle_and_keeps_its_history() {
    let mut game = battle();
    hold(&mut game, 10, &[Button::Up]);
    let (before, stopped_at) = (checksum(&game), place(&game, player(&game)));
    hold(&mut game, 700, &[Button::Start, Button::Up]);
    assert!(game.world.in_state::<Pause>());
    assert_eq!(place(&game, player(&game)), stopped_at);

    game.rewind().unwrap();
    assert_eq!(checksum(&game), before);
}

#[test]
fn an_idle_player_loses_and_can_start_afresh() {
    let mut game = battle();
    let entities = game.world.len();
    hold(&mut game, 2400, &[]);
    assert!(game.world.in_state::<GameOver>());

    hold(&mut game, 1, &[Button::Start]);
    assert!(game.world.in_state::<Battle>());
    assert_eq!((game.world.len(), score(&game)), (entities, Score::default()));
    assert_eq!(game.world.get::<Hull>(player(&game)).unwrap().damage, 0);
}

#[test]
fn walls_and_pillars_stop_a_ship() {
    let mut game = battle();
    let ship = player(&game);
    hold(&mut game, 60, &[Button::Down]);
    assert_eq!(place(&game, ship), Vec2::new(480.0, 609.0));

    // Level with the pillar at (210, 450), whose radius and the ship's come to 45.
    game.world.insert(ship, Position(Vec2::new(330.0, 450.0))).unwrap();
    for _ in 0..40 {
        hold(&mut game, 1, &[Button::Left]);
        assert!(place(&game, ship).distance(Vec2::new(210.0, 450.0)) > 35.0);
    }
}

#[test]
fn turrets_ride_on_their_hull_and_go_down_with_it() {
    let mut game = battle();
    let cruiser = game.world.spawn_prefab("cruiser", Position(Vec2::new(480.0, 200.0))).unwrap();
    let turrets = Vec::from_iter(game.world.children(cruiser));
    hold(&mut game, 20, &[]);
    let facing = game.world.get::<Facing>(cruiser).unwrap().0;
    assert!(facing.y > 0.5, "it has turned towards the player");
    assert_eq!(place(&game, turrets[0]), place(&game, cruiser) + facing * 14.0);

    game.world.get_mut::<Hull>(cruiser).unwrap().strength = 1;
    hold(&mut game, 30, &[Button::FireUp]);
    assert_eq!(turrets.iter().filter(|turret| !game.world.contains(**turret)).count(), 3);
    assert_eq!(score(&game), Score { points: 400, kills: 1 });
}
