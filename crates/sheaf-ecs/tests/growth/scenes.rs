//! Large scenes: their memory, adding to them, and refusing those past the limits.

use std::fmt::Write;

use sheaf_ecs::scene::{Scene, SceneInstance};

use super::*;
use crate::allocations::peak_bytes_of;

#[derive(Component, Data, Clone, Debug, PartialEq)]
struct Berth {
    x: f32,
    y: f32,
}

#[derive(Component, Data, Clone, Debug, PartialEq)]
struct Plating {
    armour: u32,
    mass: f32,
}

#[derive(Component, Data, Clone)]
struct Route(Vec<u32>);

#[derive(Component, Data, Clone)]
struct Remark(String);

#[derive(Relation, Data, Clone)]
struct Guards;

fn ships(count: usize) -> String {
    let mut text = "[prefab.ship]\nPlating = { armour = 10, mass = 950.0 }\n".to_owned();
    for ship in 0..count {
        let berth = format!("Berth = {{ x = {ship}.5, y = {}.25 }}", ship % 1000);
        let plating = format!("Plating = {{ armour = {} }}", ship % 90 + 11);
        writeln!(text, "\n[entity.ship{ship}]\nprefab = \"ship\"\n{berth}\n{plating}").unwrap();
    }
    text
}

fn spawned(text: &str) -> (World, SceneInstance) {
    let mut world = World::new();
    let level = world.spawn_scene(&text.parse().unwrap()).unwrap();
    (world, level)
}

#[test]
fn a_large_scene_takes_a_bounded_multiple_of_its_size() {
    spawned(&ships(1));
    let text = ships(12_000);
    let mut levels = Vec::new();
    let mut kept = 0;
    let peak = peak_bytes_of(|| kept = bytes_kept_by(|| levels.push(spawned(&text))));
    let (world, level) = &mut levels[0];
    world.get_mut::<Plating>(level.get("ship0").unwrap()).unwrap().mass = 900.0;
    let edit = peak_bytes_of(|| _ = world.scene_writer().update(level).unwrap());
    let times = [peak, kept, kept + edit].map(|bytes| bytes as f32 / text.len() as f32);
    assert!(times[0] <= 15.0 && times[1] <= 3.0 && times[2] <= 15.0, "{times:?}");
}

#[test]
fn editing_every_entity_and_a_name_takes_a_bounded_multiple_too() {
    let text = ships(6000);
    let peak = peak_bytes_of(|| {
        let (mut world, mut level) = spawned(&text);
        world.query_mut::<&mut Berth>().for_each(|berth| berth.x += 1.0);
        let flagship = level.get("ship7").unwrap();
        world.rename_in(&mut level, flagship, "flagship").unwrap();
        let scene = world.scene_writer().update(&mut level).unwrap();
        assert!(scene.text().contains("[entity.flagship]\nprefab = \"ship\"\nBerth = { x = 8.5,"));
    });
    assert!(peak <= 15 * text.len(), "{}", peak / text.len());
}

/// A scene may have 2^24 values, so 120 bytes for each keep it under 2 GB.
#[test]
fn no_spelling_takes_much_memory_for_a_value() {
    const COUNT: usize = 1 << 16;
    let numbers = format!("{:?}", vec![7; COUNT]);
    let dotted = (0..COUNT / 16).map(|n| format!("entity.e{n}.Route = {:?}\n", [7; 14]));
    spawned(&ships(1));
    for text in [
        format!("[entity.tour]\nRoute = {numbers}"),
        format!("[prefab.tour]\nRoute = {numbers}"),
        dotted.collect(),
    ] {
        let peak = peak_bytes_of(|| drop(spawned(&text)));
        assert!(peak <= 120 * COUNT, "{} for {}", peak / COUNT, &text[..20]);
    }
}

#[test]
fn a_large_scene_means_the_same_wherever_its_tables_are() {
    let headers = "[entity.mirage]\n".repeat(5000);
    for (end, entities) in [
        ("", 1000),
        ("[entity.ship0.child.gun]\n", 1001),
        ("[prefab.raft]\n[entity.raft]\nprefab = \"raft\"\n", 1001),
        ("[entity]\nraft = {}\n", 1001),
        (&format!("[entity.sign]\nRemark = '''\n{headers}'''\n"), 1001),
    ] {
        let (world, level) = spawned(&(ships(1000) + end));
        assert_eq!(world.len(), entities, "{end}");
        let berth = world.get::<Berth>(level.get("ship999").unwrap()).unwrap();
        assert_eq!(*berth, Berth { x: 999.5, y: 999.25 });
        assert!(level.entities().map(|(name, _)| name).any(|name| name == "ship500"));
    }

    let twice = (ships(1000) + "[entity.ship3]\n").parse::<Scene>().unwrap_err().to_string();
    assert!(twice.contains("duplicate key") && twice.contains(":5003:"), "{twice}");
    let misspelt: Scene = (ships(1000) + "Berht = {}\n").parse().unwrap();
    let misspelt = World::new().spawn_scene(&misspelt).unwrap_err().to_string();
    assert!(misspelt.contains("`Berht`") && misspelt.contains(":5003:1"), "{misspelt}");
}

#[test]
fn adding_a_prefab_costs_the_same_in_a_larger_scene() {
    let cost = |count| {
        let (mut world, mut level) = spawned(&ships(count));
        let mut add =
            || bytes_allocated_by(|| _ = world.spawn_prefab_in(&mut level, "ship").unwrap());
        let least = (0..5).map(|_| add()).min().unwrap();
        assert_eq!(level.scene().text().matches("[entity.").count(), count + 5);
        least
    };
    let [small, large] = [20, 2000].map(cost);
    assert!(large < small * 3 / 2, "{small} {large}");
}

#[test]
fn added_prefabs_are_as_if_the_file_had_them() {
    let text = r#"
        [prefab.picket]
        Guards = ["harbour", "@light", "./gun"]
        child.gun.Number = 7

        [entity.harbour]
        [entity.lighthouse]
        key = "light"
    "#;
    let (mut world, mut level) = spawned(text);
    let before = world.snapshot().unwrap();
    world.spawn_prefab_in(&mut level, "picket").unwrap();
    // The next id is then one that the instance remembers.
    world.restore(&before).unwrap();
    for _ in 0..3 {
        let picket = world.spawn_prefab_in(&mut level, "picket").unwrap();
        let gun = level.get(&format!("{}/gun", level.name(picket).unwrap())).unwrap();
        let guarded = [level.get("harbour").unwrap(), world.find("light").unwrap(), gun];
        assert!(world.targets::<Guards>(picket).eq(guarded));
        assert!(level.owns(&world, picket) && level.owns(&world, gun));
    }
    let (fresh, again) = spawned(level.scene().text());
    assert!(again.entities().eq(level.entities()));
    assert!(fresh.diff(&world).unwrap().is_empty());

    let scene = level.scene().clone();
    let checksum = world.checksum().unwrap();
    world.reload_scene(&mut level, &scene).unwrap();
    assert_eq!(world.checksum().unwrap(), checksum);
    assert!(
        world.spawn_prefab_in(&mut level, "pickett").unwrap_err().to_string().contains("picket`")
    );
    world.despawn_scene(level).unwrap();
    assert!(world.is_empty());
}

#[test]
fn an_update_drops_the_tables_of_many_despawned_entities() {
    let (mut world, mut level) = spawned(&ships(1000));
    for ship in (0..1000).step_by(2) {
        world.despawn(level.get(&format!("ship{ship}")).unwrap()).unwrap();
    }
    let scene = world.scene_writer().update(&mut level).unwrap();
    let headers = scene.text().lines().filter(|line| line.starts_with("[entity."));
    assert!(headers.eq((1..1000).step_by(2).map(|ship| format!("[entity.ship{ship}]"))));
}

#[test]
fn a_scene_past_the_limits_is_refused_before_it_is_expanded() {
    let entities: String = (0..=1 << 20).map(|number| format!("[entity.e{number}]\n")).collect();
    let tours = (0..17_000).map(|number| format!("[entity.e{number}]\nprefab = \"tour\"\n"));
    let values = format!("[prefab.tour]\nRoute = {:?}\n", [7; 1000]) + &tours.collect::<String>();
    let prefabs: String = (0..=1 << 17).map(|number| format!("[prefab.p{number}]\n")).collect();
    for (text, limit) in
        [(entities, "1048576 entities"), (values, "16777216 values"), (prefabs, "131072 prefabs")]
    {
        let peak = peak_bytes_of(|| {
            let spawned = text.parse().and_then(|scene| World::new().spawn_scene(&scene));
            assert!(spawned.unwrap_err().to_string().contains(limit));
        });
        assert!(peak < 60 << 20, "{peak}");
    }
}
