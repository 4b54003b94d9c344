//! Removals that every reader has read take no memory.

use std::time::Duration;

use super::*;

#[test]
fn a_presentation_s_removals_go_once_read_in_a_world_that_rolls_back() {
    const EACH_STEP: u32 = 50;
    fn renew(numbers: Query<Entity, With<Number>>, mut commands: Commands) {
        numbers.iter().for_each(|entity| commands.despawn(entity));
        (0..EACH_STEP).for_each(|number| _ = commands.spawn(Number(number)));
    }
    fn draw(mut gone: Removed<Number>) {
        assert!([0, EACH_STEP as usize].contains(&gone.read().count()));
    }

    let mut world = World::new();
    let mut simulation = Schedule::new();
    simulation.add(Phase::FixedUpdate, renew).set_threads(1);
    let mut drawing = Schedule::presentation();
    drawing.add(Phase::Update, draw).set_threads(1);
    world.snapshot().unwrap();
    let mut play = |steps| {
        for _ in 0..steps {
            simulation.step(&mut world).unwrap();
            drawing.run(&mut world, Duration::from_millis(16)).unwrap();
        }
    };
    play(200);
    let kept = bytes_kept_by(|| play(600));
    assert!(kept < 1024, "{kept} more bytes");
}
