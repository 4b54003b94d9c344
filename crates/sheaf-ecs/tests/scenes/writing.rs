//! A world becomes a new scene, or an edit of the one that it came from.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sheaf_ecs::prelude::*;
use sheaf_ecs::scene::SceneInstance;

use super::game::*;

pub fn update(world: &World, level: &mut SceneInstance) -> String {
    world.scene_writer().everything().update(level).unwrap().text().to_owned()
}

/// All that a scene holds, under the instance's names.
pub fn picture(world: &World, level: &SceneInstance) -> Vec<String> {
    let name = |entity: Entity| level.name(entity).filter(|_| world.contains(entity)).unwrap_or("");
    let mut lines = vec![format!("{:?} {}", world.resource::<Tides>().ok(), world.len())];
    for (own, entity) in level.entities() {
        let links: Vec<_> = world
            .targets::<Convoys>(entity)
            .map(|to| (name(to), world.relation::<Convoys>(entity, to).ok()))
            .collect();
        let children: Vec<_> = world.children(entity).map(name).collect();
        let followed = world.get::<Trailing>(entity).ok().map(|one| name(one.target));
        let planks = world.get::<Planking>(entity).ok().map(|one| (one.armour, one.mass));
        let tags = [world.has::<Piratical>(entity), world.has::<Mooring>(entity)];
        let others = (world.get::<Cresset>(entity).ok(), tags, world.key(entity));
        lines.push(format!("{own} {links:?} {children:?} {followed:?} {planks:?} {others:?}"));
    }
    lines.sort();
    lines
}

#[test]
fn an_edit_keeps_comments_order_and_prefab_links() {
    let (mut world, mut level) = spawned(LEVEL);
    assert_eq!(update(&world, &mut level), LEVEL);
    let [harbour, picket, lamp] = named(&level, ["harbour", "picket", "picket/lamp"]);
    world.get_mut::<Cresset>(harbour).unwrap().pulse = 0.1;
    world.get_mut::<Planking>(picket).unwrap().mass = 1.0;
    world.remove::<Piratical>(picket).unwrap();
    world.get_mut::<Cresset>(lamp).unwrap().reach = 6.0;
    let expected = (LEVEL.replace("80.0 }", "80.0, pulse = 0.1 }").replace("Piratical = {}\n", "")).replace(
        "harbour = {} }\n",
        "harbour = {} }\nPlanking = { mass = 1.0 }\n\n[entity.picket.child.lamp]\nCresset = { reach = 6.0 }\n",
    );
    assert_eq!(update(&world, &mut level), expected);
    world.get_mut::<Planking>(picket).unwrap().mass = 950.0;
    world.get_mut::<Cresset>(harbour).unwrap().pulse = 1.5;
    let expected = expected.replace("Planking = { mass = 1.0 }\n", "").replace(", pulse = 0.1", "");
    assert_eq!(update(&world, &mut level), expected);
}

#[test]
fn a_removed_table_takes_only_its_own_comment() {
    let (mut world, mut level) = spawned(
        "# The file.\n\n# First.\n[entity.a]\n\n# Second.\n[entity.b.Cresset]\nreach = 1 # dim\n",
    );
    let [a, b] = named(&level, ["a", "b"]);
    world.despawn(a).unwrap();
    world.get_mut::<Cresset>(b).unwrap().reach = 0.0;
    assert_eq!(
        update(&world, &mut level),
        "# The file.\n\n# Second.\n[entity.b.Cresset]\nreach = 0.0 # dim\n"
    );
}

#[test]
fn a_prefab_spawned_into_an_instance_keeps_its_link() {
    let (mut world, mut level) = spawned("");
    let ship = world.spawn_prefab_in(&mut level, "base").unwrap();
    world.get_mut::<Planking>(ship).unwrap().armour = 11;
    assert_eq!(
        update(&world, &mut level),
        "[entity.base]\nprefab = \"base\"\nPlanking = { armour = 11 }\n"
    );
}

#[test]
fn every_kind_of_value_survives_being_written() {
    let mut world = game();
    let other = world.spawn(());
    let extra = [
        ("$", Value::U8(1)),
        ("to", other.into()),
        ("set", Value::Set(vec![1.5f32.into()])),
        ("map", Value::Map(vec![(1i64.into(), Some("x").into())])),
        ("kind", Value::variant("A", [("0", vec![true].into())])),
    ];
    let sundries = Sundries {
        big: u64::MAX,
        huge: i128::MIN,
        letter: '\n',
        label: Some("None".into()),
        nested: Some(None),
        wait: Duration::MAX,
        pair: (0, true),
        corners: [f64::INFINITY, -0.0],
        duties: vec![
            Duty::Idle,
            Duty::Wait(7.038531e-26),
            Duty::Sail { to: Mooring::default(), knots: 0 },
        ],
        duty: Duty::Sail { to: Mooring { x: 0.1, y: 0.0 }, knots: 3 },
        stock: [("a.b\r\n\"".into(), 1), ("7".into(), 2)].into(),
        slots: [(4, Mooring::default())].into(),
        grid: [((1, 2), true)].into(),
        crew: [other, Entity::DANGLING].into(),
        knot: Knot(Some(Box::new(Knot(Some(Box::default()))))),
        extra: Some(Value::record(extra)),
    };
    world.spawn(sundries);
    let written = world.to_scene().unwrap();
    assert_eq!(spawned(written.text()).0.diff(&world).unwrap().to_string(), "", "{written}");
}

#[test]
fn a_part_needs_what_it_refers_to_or_a_key_for_it() {
    let (mut world, level) = spawned(LEVEL);
    let [picket, skerry] = named(&level, ["picket", "schäre"]);
    let error = world.scene_writer().entities([picket]).write().unwrap_err().to_string();
    assert!(error.contains(&format!("entity {skerry}, which is left out")), "{error}");
    let part = world.scene_writer().entities([picket, skerry]).write().unwrap();
    assert!(part.text().contains("target = \"@home\"") && !part.text().contains("Tides"));
    let copy = world.spawn_scene(&part).unwrap();
    assert_eq!((copy.entities().len(), world.parent(copy.entities().next().unwrap().1)), (4, None));
}

#[test]
fn what_a_scene_cannot_hold_is_an_error() {
    let mut world = game();
    let entity = world.spawn(Figurehead(1));
    assert!(
        world
            .to_scene()
            .unwrap_err()
            .to_string()
            .contains("`Figurehead` on entity 0v1 is not `Data`")
    );
    let lenient = |world: &World| world.scene_writer().everything().skip_non_data().write();
    assert_eq!(lenient(&world).unwrap().text(), "[entity.entity_1]\n");
    world.insert(entity, Cresset { reach: 501.0, pulse: 1.0 }).unwrap();
    assert!(problems(lenient(&world))[0].message().contains("out of range"));
}

const COMPACT: &str = "entity.a = { prefab = 'base', child.flag.Cresset = [1, 2] }\n\
                       entity.b.Cresset.reach = 1\nentity.c.parent = 'b'\nentity.d.child.e.key = 'k0'";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn the_edited_file_spawns_and_reloads_as_the_edited_world(
        text in prop::sample::select(vec![LEVEL, COMPACT]),
        steps in prop::collection::vec((0..14u8, 0..9usize, 0..9usize), 1..10),
    ) {
        let ((mut world, mut level), (mut follower, mut followed)) = (spawned(text), spawned(text));
        let mut all: Vec<_> = level.entities().map(|(_, entity)| entity).collect();
        for (step, a, b) in steps {
            let (number, a, b) = (b as f32, all[a % all.len()], all[b % all.len()]);
            match step {
                0 => _ = world.despawn(a),
                1 => all.push(world.spawn(Trailing { target: b })),
                2 | 3 => _ = world.relate(a, ChildOf, b),
                4 => _ = world.unrelate_all::<ChildOf>(a),
                5 => _ = world.relate(a, Convoys { gap: number }, b),
                6 => _ = world.unrelate_all::<Convoys>(a),
                7 => _ = world.insert(a, Cresset { reach: number, pulse: 1.5 }),
                8 => _ = world.remove::<(Cresset, Planking, Trailing)>(a),
                9 => _ = world.set_key(a, format!("k{number}")),
                10 => _ = world.move_child(a, 0),
                11 => _ = world.insert_resource(Tides { height: number, turns: 0 }),
                12 => all.push(world.spawn_prefab_in(&mut level, "base").unwrap()),
                _ => _ = update(&world, &mut level),
            }
        }
        let text = update(&world, &mut level);
        let (fresh, again) = spawned(&text);
        prop_assert_eq!(picture(&fresh, &again), picture(&world, &level), "{}", text);
        follower.reload_scene(&mut followed, level.scene()).unwrap();
        prop_assert_eq!(picture(&follower, &followed), picture(&world, &level), "{}", text);
        prop_assert_eq!(update(&world, &mut level), text);
    }
}

#[test]
fn a_value_that_two_requirements_differ_on_is_written() {
    #[derive(Component, Data)]
    struct Ballasting(u32);
    #[derive(Component, Data, Default)]
    struct Bulwark;
    #[derive(Component, Data)]
    #[component(requires(Ballasting = Ballasting(1)))]
    struct Aftcastle;
    #[derive(Component, Data)]
    #[component(requires(Ballasting = Ballasting(2), Bulwark))]
    struct Forecastle;

    for ballast in [1, 2] {
        let (mut world, mut copy) = (World::new(), World::new());
        let ship = world.spawn((Aftcastle, Forecastle, Ballasting(ballast)));
        copy.spawn_scene(&world.to_scene().unwrap()).unwrap();
        assert_eq!(copy.get::<Ballasting>(ship).unwrap().0, ballast);
    }
}
