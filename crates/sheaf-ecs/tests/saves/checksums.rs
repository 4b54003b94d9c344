//! What reaches a checksum and what does not, and how a diff names it.

use std::time::Duration;

use sheaf_ecs::checksum::Aspect;

use super::*;

#[test]
fn every_part_of_the_state_counts_and_is_named() {
    type Edit = fn(&mut World);
    let edits: [(Edit, &str); 12] = [
        (
            |w| w.get_mut::<Course>(nth(9)).unwrap().y = 2.0,
            "entity 9v1, component `Course.y`: -0.25 != 2",
        ),
        (|w| w.get_mut::<Manifest>(nth(0)).unwrap().orders.clear(), "`Manifest.orders[0]`"),
        (|w| w.insert(nth(9), Pirate).unwrap(), "entity 9v1, component `Pirate`: nothing != "),
        (|w| w.get_mut::<Aim>(nth(1)).unwrap().0 = nth(1), "entity 1v1, component `Aim.0`"),
        (|w| w.despawn(nth(9)).unwrap(), "entity 9v1, alive: true != false"),
        (
            |w| w.relation_mut::<Trades>(nth(3), nth(0)).unwrap().volume = 0,
            "`Trades[0].payload.volume`",
        ),
        (|w| w.move_child(nth(2), 0).unwrap(), "entity 2v1, relation `ChildOf[0].position`"),
        (|w| w.set_key(nth(4), "wreck").unwrap(), "entity 4v1, key: \"flagship\" != \"wreck\""),
        (|w| w.resource_mut::<Tally>().unwrap().sunk = 1, "resource `Tally.sunk`: 0 != 1"),
        (|w| w.send_event(Bell), "events `Bell`"),
        (|w| (Some(w.spawn(())).into_iter()).for_each(|e| w.despawn(e).unwrap()), "ids `free[1]`"),
        (|w| w.insert(nth(8), Pirate).and(w.remove::<Pirate>(nth(8))).unwrap(), "query order"),
    ];
    let original = fleet(12);
    assert_same(&original, &fleet(12));
    for (edit, expected) in edits {
        let mut world = fleet(12);
        edit(&mut world);
        assert_ne!(world.checksum().unwrap(), original.checksum().unwrap(), "{expected}");
        let diff = original.diff(&world).unwrap();
        assert!(diff.first().unwrap().to_string().contains(expected), "{diff}");
    }
}

#[test]
fn a_divergence_gives_its_parts() {
    let (left, mut right) = (fleet(8), fleet(8));
    right.get_mut::<Course>(nth(2)).unwrap().lane = 7;
    let diff = left.diff(&right).unwrap();
    let one = diff.first().unwrap();
    assert_eq!((diff.len(), one.aspect(), one.entity()), (1, Aspect::Component, Some(nth(2))));
    assert_eq!((one.name(), one.path()), ("Course", "lane"));
    assert_eq!((one.left(), one.right()), (Some(&Value::U8(2)), Some(&Value::U8(7))));
}

#[test]
fn a_change_counts_until_the_systems_have_seen_it() {
    fn watch(_: Query<Entity, Changed<Plating>>, _: ResMut<Tally>) {}
    let (mut left, mut right) = (fleet(8), fleet(8));
    [&mut left, &mut right].into_iter().for_each(|world| _ = world.run(watch).unwrap());
    right.get_mut::<Plating>(nth(1)).unwrap().0 += 0;
    assert_ne!(left.checksum().unwrap(), right.checksum().unwrap());
    assert_eq!(left.diff(&right).unwrap().first().unwrap().aspect(), Aspect::Changes);
    [&mut left, &mut right].into_iter().for_each(|world| _ = world.run(watch).unwrap());
    assert_same(&left, &right);
}

#[test]
fn the_history_of_the_storage_does_not_count() {
    let build = |backwards: bool| {
        let mut world = World::new();
        if backwards {
            world.register::<(Manifest, Pirate)>().unwrap();
            world.register_relation::<ChildOf>().unwrap();
            world.register_resource::<Window>().unwrap();
        }
        let mut all: Vec<_> = world.spawn_batch((0..600).map(|_| Course::default())).collect();
        let mut goods = Vec::new();
        if backwards {
            all.reverse();
            world.set_key(nth(9), "spare").and(world.remove_key(nth(9))).unwrap();
        }
        for &ship in &all {
            world.insert(ship, Aim(ship)).unwrap();
            world.relate(ship, Trades { volume: 1, broker: ship }, ship).unwrap();
            world.set_key(ship, ship.to_string()).unwrap();
            goods.push((ship.to_string(), ship.index()));
        }
        world.spawn(Manifest { goods: goods.into_iter().collect(), ..Manifest::default() });
        if backwards {
            world.insert(nth(1), Sprite(5)).unwrap();
            world.insert_resource(Window(1));
            world.shrink_to_fit();
        }
        world
    };
    assert_same(&build(false), &build(true));
    assert!(bytes(&build(false)) == bytes(&build(true)));
}

#[test]
fn all_nans_are_one_but_a_save_keeps_their_bits() {
    let with = |bits| {
        let mut world = World::new();
        world.spawn(Course { x: f32::from_bits(bits), ..Course::default() });
        world
    };
    assert_same(&with(0x7fc0_0000), &with(0xffc1_2345));
    assert_same(&with(0x7fc0_0000), &tool(&bytes(&with(0xffc1_2345))));
    assert_ne!(with(0).checksum().unwrap(), with(0x8000_0000).checksum().unwrap());
    let world = loaded(&bytes(&with(0xffc1_2345)));
    assert_eq!(world.get::<Course>(nth(0)).unwrap().x.to_bits(), 0xffc1_2345);
}

#[test]
fn frame_time_is_saved_but_does_not_count() {
    let run = |frames: &[u64]| {
        let (mut world, mut schedule) = (fleet(8), Schedule::new());
        schedule.add(Phase::FixedUpdate, |mut tally: ResMut<Tally>| tally.sunk += 1);
        frames.iter().for_each(|ms| schedule.run(&mut world, Duration::from_millis(*ms)).unwrap());
        world
    };
    let world = run(&[10, 10, 10, 10]);
    assert_same(&world, &run(&[35]));
    assert!(world.diff(&run(&[55])).unwrap().to_string().contains("`sheaf::Time.steps`: 2 != 3"));
    assert_eq!(
        loaded(&bytes(&world)).resource::<Time>().unwrap(),
        world.resource::<Time>().unwrap()
    );
}

#[test]
fn a_diff_has_the_clocks_settings_and_on_request_its_frame_time() {
    let mut world = World::new();
    world.insert_resource(Time::with_step(Time::default().step(), 3).unwrap());
    let diff = World::new().diff(&world).unwrap();
    assert_eq!(diff.to_string(), "resource `sheaf::Time.max_steps`: 10 != 3\n");

    let before = loaded(&bytes(&world));
    Schedule::new().run(&mut world, Duration::ZERO).unwrap();
    let diff = before.diff(&world).unwrap();
    assert!(diff.is_empty());
    assert_eq!(diff.with_frame_time().to_string(), "resource `sheaf::Time.frames`: 0 != 1\n");
}

#[test]
fn a_diff_tells_apart_equal_bytes_of_different_types() {
    let with = |schema: sheaf_ecs::schema::RecordBuilder| {
        let mut world = World::new();
        let component = world.define_component(schema).unwrap();
        let entity = world.spawn(());
        world.add_ids(entity, &[component]).unwrap();
        world
    };
    let metres = with(Schema::record("Sounding").field::<u8>("metres"));
    let fathoms = with(Schema::record("Sounding").field::<u8>("fathoms"));
    assert!(metres.diff(&fathoms).unwrap().to_string().contains("`Sounding.metres`: 0 != nothing"));
}
