//! What a presentation schedule sees of a restore.

use std::time::Duration;

use super::replay::{battle, checksums};
use super::*;
use crate::fixtures::sorted;

#[derive(Event, Data, Clone)]
struct Bang(u32);

#[derive(Resource, Debug, Default, PartialEq)]
#[resource(transient)]
struct Seen {
    added: Vec<Entity>,
    changed: Vec<Entity>,
    alight: Vec<Entity>,
    untitled: Vec<Entity>,
    bangs: Vec<u32>,
}

fn watch(
    added: Query<Entity, Added<Armour>>,
    changed: Query<Entity, Changed<Armour>>,
    alight: Query<Entity, Changed<Alight>>,
    mut untitled: Removed<Title>,
    mut bangs: EventReader<Bang>,
    mut seen: ResMut<Seen>,
) {
    *seen = Seen {
        added: sorted(added.iter()),
        changed: sorted(changed.iter()),
        alight: sorted(alight.iter()),
        untitled: sorted(untitled.read()),
        bangs: bangs.read().map(|bang| bang.0).collect(),
    };
}

fn screen() -> impl FnMut(&mut World) -> Seen {
    let mut schedule = Schedule::presentation();
    schedule.add(Phase::Update, watch);
    move |world| {
        world.insert_resource(Seen::default());
        schedule.run(world, Duration::from_millis(16)).unwrap();
        world.remove_resource().unwrap()
    }
}

#[test]
fn it_sees_exactly_the_rows_that_a_restore_changed() {
    let ((mut world, ships), mut draw) = (fleet(), screen());
    world.insert(ships[5], Alight(1)).unwrap();
    world.insert(ships[6], Alight(1)).unwrap();
    world.get_mut::<Armour>(ships[10]).unwrap().0 = 1;
    let snapshot = world.snapshot().unwrap();
    world.get_mut::<Armour>(ships[10]).unwrap().0 = 2;
    world.get_mut::<Alight>(ships[6]).unwrap().0 = 2;
    // These move rows, whose values stay the same.
    world.despawn(ships[20]).unwrap();
    world.insert(ships[30], Harbour).unwrap();
    let ghost = world.spawn(Title("ghost".into()));
    draw(&mut world);

    world.restore(&snapshot).unwrap();
    let expected = Seen {
        added: vec![ships[20]],
        changed: vec![ships[10], ships[20]],
        alight: vec![ships[6]],
        untitled: vec![ghost],
        bangs: Vec::new(),
    };
    assert_eq!(draw(&mut world), expected);
    assert_eq!(draw(&mut world), Seen::default());
}

#[test]
fn it_misses_nothing_of_a_replay_and_the_simulation_sees_nothing_of_the_restore() {
    fn count(
        changed: Query<Entity, Changed<Armour>>,
        mut lost: Removed<Title>,
        mut score: ResMut<Score>,
    ) {
        score.0 = (changed.iter().count() + lost.read().count()) as u64;
    }
    let ((mut world, ships), mut draw) = (fleet(), screen());
    world.insert_resource(Score(0));
    world.run(count).unwrap();
    let snapshot = world.snapshot().unwrap();
    world.spawn(Title("ghost".into()));
    for _ in 0..5 {
        world.get_mut::<Armour>(ships[1]).unwrap().0 += 1;
        world.run(count).unwrap();
        draw(&mut world);
    }

    world.restore(&snapshot).unwrap();
    world.get_mut::<Armour>(ships[4000]).unwrap().0 += 1;
    world.run(count).unwrap();
    assert_eq!(world.resource::<Score>().unwrap().0, 1);
    assert_eq!(draw(&mut world).changed, [ships[1], ships[4000]]);
}

#[test]
fn it_reads_no_event_twice_and_none_that_was_undone_before_it_looked() {
    let (mut world, mut draw) = (World::new(), screen());
    world.send_event(Bang(1));
    assert_eq!(draw(&mut world).bangs, [1]);
    world.send_event(Bang(2));
    let snapshot = world.snapshot().unwrap();
    world.send_event(Bang(3));
    world.restore(&snapshot).unwrap();
    world.send_event(Bang(4));
    assert_eq!(draw(&mut world).bangs, [2, 4]);
    world.restore(&snapshot).unwrap();
    world.send_event(Bang(5));
    assert_eq!(draw(&mut world).bangs, [5]);
}

#[test]
fn it_is_told_of_a_removal_that_it_had_not_read_before_the_restore() {
    let (mut world, mut draw) = (World::new(), screen());
    let snapshot = world.snapshot().unwrap();
    let ghost = world.spawn(Title("ghost".into()));
    draw(&mut world);
    world.despawn(ghost).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(draw(&mut world).untitled, [ghost]);
}

#[test]
fn it_sees_a_forks_change_that_has_the_same_tick_as_its_own() {
    let (mut world, mut draw) = (World::new(), screen());
    let ship = world.spawn(Armour(0));
    let start = world.snapshot().unwrap();
    let mut fork = start.fork();
    world.restore(&start).unwrap();
    world.get_mut::<Armour>(ship).unwrap().0 = 1;
    fork.get_mut::<Armour>(ship).unwrap().0 = 2;
    draw(&mut world);
    world.restore(&fork.snapshot().unwrap()).unwrap();
    assert_eq!(draw(&mut world).changed, [ship]);
}

#[test]
fn drawing_does_not_change_the_checksum() {
    let expected = checksums(&mut battle().0, &mut battle().1, 12);
    let ((mut world, mut schedule), mut draw) = (battle(), screen());
    for expected in expected {
        let snapshot = world.snapshot().unwrap();
        checksums(&mut world, &mut schedule, 3);
        draw(&mut world);
        world.restore(&snapshot).unwrap();
        draw(&mut world);
        assert_eq!(checksums(&mut world, &mut schedule, 1), [expected]);
    }
}

#[cfg(feature = "save")]
#[test]
fn it_hears_of_what_a_load_removes_and_of_what_it_had_not_read() {
    let mut world = World::new();
    let mut draw = screen();
    let [kept, stripped] = [(); 2].map(|()| world.spawn(Armour(0)));
    world.insert(kept, Title("kept".into())).unwrap();
    let mut save = Vec::new();
    world.save(&mut save).unwrap();
    world.insert(stripped, Title("stripped".into())).unwrap();
    let [ghost, wreck] = [(); 2].map(|()| world.spawn(Title::default()));
    draw(&mut world);
    world.despawn(wreck).unwrap();

    world.load(&*save).unwrap();
    let seen = draw(&mut world);
    assert_eq!(seen.untitled, [stripped, ghost, wreck]);
    assert_eq!(seen.changed, [kept, stripped]);
    assert_eq!(draw(&mut world), Seen::default());
}
