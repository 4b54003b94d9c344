//! What a presentation sees of links.

use std::time::Duration;

use super::*;

#[derive(Resource, Default)]
#[resource(transient)]
struct Seen(Vec<(Entity, u32)>);

/// Draws a frame, and gives what its system saw in order.
fn draw(screen: &mut Schedule, world: &mut World) -> Vec<(Entity, u32)> {
    world.insert_resource(Seen::default());
    screen.run(world, Duration::from_millis(7)).unwrap();
    let mut seen = world.resource::<Seen>().unwrap().0.clone();
    seen.sort_unstable();
    seen
}

#[test]
fn a_join_finds_transient_ends_only_in_a_presentation() {
    fn look(children: Query<(Entity, Ancestor<ChildOf, &Number>)>, mut seen: ResMut<Seen>) {
        seen.0.extend(children.iter().map(|(child, number)| (child, number.0)));
    }

    let (mut world, [fleet, ship]) = world_of();
    world.relate(ship, ChildOf, fleet).unwrap();
    let wake = world.spawn_child(ship, Transient).unwrap();
    let mut screen = Schedule::presentation();
    screen.add(Phase::Update, look);
    let mut simulation = Schedule::new();
    simulation.add(Phase::Update, look);
    assert_eq!(draw(&mut screen, &mut world), [(ship, 0), (wake, 1)]);
    assert_eq!(draw(&mut simulation, &mut world), [(ship, 0)]);

    let before = world.snapshot().unwrap();
    world.remove::<Number>(ship).unwrap();
    assert_eq!(draw(&mut screen, &mut world), [(ship, 0), (wake, 0)]);
    world.restore(&before).unwrap();
    assert_eq!(draw(&mut screen, &mut world), [(ship, 0), (wake, 1)]);
}

#[test]
fn a_presentation_sees_each_changed_link_once() {
    fn look(moved: Query<(Entity, &Number), TargetsChanged<ChildOf>>, mut seen: ResMut<Seen>) {
        seen.0.extend(moved.iter().map(|(child, number)| (child, number.0)));
    }

    let (mut world, [fleet, ship]) = world_of();
    world.track_links::<ChildOf>();
    let mut screen = Schedule::presentation();
    screen.add(Phase::Update, look);
    assert_eq!(draw(&mut screen, &mut world), []);

    world.relate(ship, ChildOf, fleet).unwrap();
    let wake = world.spawn_child(ship, (Transient, Number(2))).unwrap();
    assert_eq!(draw(&mut screen, &mut world), [(ship, 1), (wake, 2)]);
    assert_eq!(draw(&mut screen, &mut world), []);
}
