//! Files that use every part of each format. Later versions must go on reading them, so those of a
//! released format are never written again.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sheaf_ecs::delta::Replica;

use super::forge::frames;
use super::*;

/// Has every kind of value, and every note that a schema can carry.
#[derive(Component, Data, Clone, Debug, PartialEq)]
#[component(requires(Plating = Plating(3)))]
#[data(category = "Books", alias = "Ephemeris", version = 2)]
struct Almanac {
    unsigned: (u8, u16, u32, u64, u128, usize),
    signed: (i8, i16, i32, i64, i128, isize),
    floats: (f32, f64),
    text: (bool, char, String),
    owner: Entity,
    watch: Duration,
    options: [Option<u8>; 2],
    empties: Vec<()>,
    ports: BTreeSet<u16>,
    tides: BTreeMap<String, i8>,
    orders: Vec<Order>,
    anything: Value,
    /// In fathoms.
    #[data(range = 0.0..=50.0, default = 1.5, alias = "draught")]
    depth: f32,
    #[data(skip)]
    page: u8,
}

fn almanac(owner: Entity) -> Almanac {
    Almanac {
        unsigned: (1, 2, 3, u64::MAX, u128::MAX, 6),
        signed: (-1, -2, -3, i64::MIN, i128::MIN, -6),
        floats: (0.25, -1e300),
        text: (true, 'é', "log".into()),
        owner,
        watch: Duration::new(4, 5),
        options: [None, Some(7)],
        empties: vec![(); 2],
        ports: [1, 256].into(),
        tides: [("ebb".into(), -2)].into(),
        orders: vec![Order::Wait, Order::Follow { leader: Some(Box::new(owner)) }],
        anything: Value::record([("small", 3_u8.into()), ("word", "ahoy".into())]),
        depth: 1.5,
        page: 0,
    }
}

#[archetype]
struct Lightship {
    course: Course,
}

/// Sinks with the target.
#[derive(Relation, Data, Clone)]
#[relation(exclusive, acyclic, cascade)]
struct Lashed;

/// The sample game on a shared index, with what that lacks: a guest, an absentee, a member of an
/// archetype, a relation with rules, a table of two frames, and every kind of value.
fn specimen() -> World {
    let index = EntityIndex::new();
    let (mut world, mut other) =
        (fleet_in(World::with_index(&index), 8), World::with_index(&index));
    let (guest, absentee) = (other.spawn(almanac(nth(1))), world.spawn(Stateless));
    other.move_entity(guest, &mut world).unwrap();
    world.remove::<Harbour>(guest).unwrap();
    world.move_entity(absentee, &mut other).unwrap();
    world.set_key(guest, "guest").unwrap();
    let lightship = world.spawn(Lightship::new(Course::default()));
    world.relate(lightship, Lashed, guest).unwrap();
    world.spawn_batch([Stateless; 260]);
    let mut schedule = schedule();
    (0..3).for_each(|_| schedule.step(&mut world).unwrap());
    world
}

/// A change of every kind that a delta can tell.
fn stir(world: &mut World) {
    let guest = world.find("guest").unwrap();
    world.pop_state().unwrap();
    world.despawn(nth(20)).unwrap();
    let new = world.spawn((Plating(2), Aim(guest)));
    world.remove::<Plating>(guest).unwrap();
    world.relate(new, ChildOf, nth(4)).unwrap();
    world.move_child(new, 0).unwrap();
    world.unrelate::<Trades>(nth(1), nth(2)).unwrap().unwrap();
    world.remove_key(nth(0)).unwrap();
    world.set_key(new, "new").unwrap();
    world.remove_resource::<Tally>();
}

#[track_caller]
fn assert_has_the_almanac(world: &World) {
    assert_eq!(world.get::<Almanac>(world.find("guest").unwrap()).unwrap(), &almanac(nth(1)));
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/saves/formats/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn a_save_has_every_kind_of_frame_and_is_read_whole() {
    let mut save = fixture("specimen.sheaf");
    assert_eq!(BTreeSet::from_iter(frames(&save).iter().map(|frame| frame.0)), (0..=12).collect());
    let world = loaded(&save);
    assert_has_the_almanac(&world);
    assert_same(&world, &specimen());
    assert_same(&world, &tool(&save));
    assert_eq!(world.checksum().unwrap(), 0x8632_5502_3f4a_dda7);
    save[8] = 3;
    assert_fails(World::new().load(&*save), &["the save is in format 3", "up to format 2"]);
}

#[cfg(feature = "scene")]
#[derive(Event, Data, Clone)]
#[event(lifetime = 3)]
struct Flare(u8);

#[cfg(feature = "scene")]
#[derive(Relation, Data, Clone)]
#[relation(one_to_one, symmetric)]
struct Twinned;

/// The specimen, with what format 2 adds: waiting events of two ages, a start-up system, a system that
/// asks whether a resource changed, a tracked symmetric link, and a scene with a prefab.
#[cfg(feature = "scene")]
fn specimen_of_format_2() -> World {
    fn signal(mut flares: EventWriter<Flare>, mut count: Local<u8>) {
        *count += 1;
        flares.send(Flare(*count));
    }
    fn set_up() {}
    fn audit(tally: Res<Tally>) {
        _ = tally.is_changed();
    }
    fn doze(_: EventReader<Flare>) {}

    let mut world = specimen();
    let mut schedule = schedule();
    schedule.add(Phase::Startup, set_up);
    schedule.add(Phase::FixedUpdate, (signal, doze, audit));
    world.track_links::<Twinned>();
    world.relate(nth(1), Twinned, nth(2)).unwrap();
    let text = "[prefab.skiff]\nPlating = 4\n\n[entity.tender]\nprefab = 'skiff'\n";
    world.spawn_scene(&text.parse().unwrap()).unwrap();
    (0..2).for_each(|_| schedule.step(&mut world).unwrap());
    world
}

/// The forms of `serde` fields have a specimen of their own, in `serde_fields.rs`.
#[cfg(feature = "scene")]
#[test]
fn a_save_of_format_2_is_read_whole() {
    let save = fixture("format-2.sheaf");
    assert_eq!(save[8], 2);
    let kinds = BTreeSet::from_iter(frames(&save).iter().map(|frame| frame.0));
    assert_eq!(kinds, (0..=14).collect());
    let mut world = loaded(&save);
    assert_has_the_almanac(&world);
    assert_same(&world, &specimen_of_format_2());
    assert_same(&world, &tool(&save));
    let skiff = world.spawn_prefab("skiff", ()).unwrap();
    assert_eq!(*world.get::<Plating>(skiff).unwrap(), Plating(4));
}

/// These types keep their fields private, so only a specimen notices a change in how they are stored.
#[cfg(all(feature = "random", feature = "space"))]
#[test]
fn the_library_s_own_values_are_read_whole() {
    #[derive(Component, Data, Clone, Debug, PartialEq)]
    struct Fishery {
        timers: [Timer; 2],
        dice: RandomStream,
        stock: CellValues<u16>,
    }

    let mut random = Random::new(7);
    random.advance();
    random.random::<u64>();
    let second = Duration::from_secs(1);
    let mut timers = [Timer::once(2 * second), Timer::repeating(2 * second)];
    timers.iter_mut().for_each(|timer| assert!(timer.tick(3 * second)));
    let stock = CellValues::from_fn([3, 2], |[x, y]| (10 * x + y) as u16);
    let fishery = Fishery { timers, dice: RandomStream::new(9), stock };

    let world = loaded(&fixture("format-2-values.sheaf"));
    assert_eq!(world.get::<Fishery>(nth(0)).unwrap(), &fishery);
    assert_eq!(world.resource::<Random>().unwrap(), &random);
}

#[test]
fn deltas_are_read_whole() {
    for name in ["specimen", "format-2"] {
        let delta = |which| fixture(&format!("{name}-{which}.delta"));
        let (mut source, mut copy, mut replica) = (specimen(), World::new(), Replica::new());
        replica.apply(&mut copy, &delta("1")).unwrap();
        super::deltas::assert_same_data(&source, &copy);
        assert_has_the_almanac(&copy);

        let mut joiner = (loaded(&fixture("specimen.sheaf")), Replica::new());
        joiner.1.apply(&mut joiner.0, &delta("bookmark")).unwrap();
        stir(&mut source);
        let mut second = delta("2");
        for (mut copy, mut replica) in [(copy, replica), joiner] {
            replica.apply(&mut copy, &second).unwrap();
            super::deltas::assert_same_data(&source, &copy);
        }
        second[4] = 3;
        let newer = "the delta is in format 3, but this program reads up to format 2";
        assert_fails(Replica::new().apply(&mut source, &second), &[newer]);
    }
}

#[cfg(feature = "store")]
#[test]
fn a_store_is_read_whole() {
    let path = super::files::folder("specimen").join("store");
    let specimens = [
        ("specimen.store", 1, specimen()),
        #[cfg(feature = "scene")]
        ("format-2.store", 2, specimen_of_format_2()),
    ];
    for (name, format, expected) in specimens {
        let mut world = World::new();
        let mut store = fixture(name);
        assert_eq!(store[8], format);
        std::fs::write(&path, &store).unwrap();
        Store::open(&path, &mut world).unwrap();
        assert_has_the_almanac(&world);
        assert_same(&world, &expected);
        store[8] = 3;
        std::fs::write(&path, &store).unwrap();
        let newer = "the store is in format 3, but this program reads up to format 2";
        assert_fails(Store::open(&path, &mut world), &[newer]);
    }
}

#[cfg(feature = "scene")]
const NEWER_TEXT: &str = "is in format 3, but this program reads up to format 2";

/// The types and the prefab that the schema file describes.
#[cfg(feature = "scene")]
fn editor() -> World {
    let mut world = World::new();
    world.register::<(Almanac, Course, Plating, Aim, Pirate, Sprite)>().unwrap();
    world.register_relation::<Trades>().unwrap();
    world.register_relation::<Lashed>().unwrap();
    world.register_resource::<Tally>().unwrap();
    world.register_resource::<Window>().unwrap();
    world
        .define_prefab("hull")
        .with((Plating(10), Pirate))
        .child("keel", Plating(1))
        .register()
        .unwrap();
    world
}

#[cfg(feature = "scene")]
#[test]
fn a_scene_is_read_whole() {
    let (text, mut world) = (String::from_utf8(fixture("specimen.toml")).unwrap(), editor());
    let level = world.spawn_scene(&text.parse().unwrap()).unwrap();
    let names =
        ["port", "cutter", "cutter/mast", "sloop", "sloop/keel", "sloop/mast", "sloop/boat"];
    let [port, cutter, mast, sloop, keel, _, boat] = names.map(|name| level.get(name).unwrap());
    assert_eq!((world.len(), world.resource::<Tally>().unwrap().sunk), (7, 4));
    assert_eq!(world.get::<(Almanac, Plating)>(port).unwrap(), (&almanac(cutter), &Plating(3)));
    assert_eq!(*world.get::<Course>(cutter).unwrap(), Course { x: 1.0, y: 5.0, lane: 3 });
    assert_eq!([cutter, sloop].map(|ship| world.has::<Pirate>(ship)), [false, true]);
    assert_eq!([cutter, keel].map(|one| world.get::<Plating>(one).unwrap().0), [10, 2]);
    let aims = [mast, cutter, sloop, boat].map(|one| world.get::<Aim>(one).unwrap().0);
    assert_eq!(aims, [cutter, mast, port, Entity::DANGLING]);
    assert!(world.children(port).eq([sloop, cutter]) && world.find("home") == Some(port));
    assert!(
        world.targets::<Trades>(port).eq([sloop, cutter])
            && world.targets::<Lashed>(boat).eq([keel])
    );
    let trades = world.relations::<Trades>().get(cutter, port).copied();
    assert_eq!(trades.unwrap(), Trades { volume: 9, broker: keel });

    let newer = text.replace("format = 1", "format = 3\nnovelty = 1").parse().unwrap();
    let Err(sheaf_ecs::Error::Scene(error)) = editor().spawn_scene(&newer) else {
        panic!("it spawned")
    };
    assert!(matches!(error.problems(), [only] if only.message().ends_with(NEWER_TEXT)), "{error}");
    assert_fails(world.spawn_scene(&"format = 'one'".parse().unwrap()), &["write `format = 2`"]);
}

#[cfg(feature = "scene")]
#[test]
fn a_schema_file_is_read_whole() {
    let file = String::from_utf8(fixture("specimen.schema.json")).unwrap();
    let (mut tool, mut game) = (World::from_json_schema(&file).unwrap(), editor());
    let (aim, almanac) = (tool.component_named("Aim").unwrap(), tool.component_named("Almanac"));
    assert!(aim.is_tracked() && aim.storage() == sheaf_ecs::StorageKind::Sparse);
    let depth = almanac.unwrap().schema().unwrap().field("depth").unwrap();
    assert_eq!((depth.doc(), depth.max()), ("In fathoms.", Some(&Value::F32(50.0))));
    assert_fails(tool.spawn_scene(&"entity.a.Sprite = 1".parse().unwrap()), &["not `Data`"]);
    let scene = Scene::from_bytes("specimen", fixture("specimen.toml")).unwrap();
    tool.spawn_scene(&scene).unwrap();
    game.spawn_scene(&scene).unwrap();
    assert_eq!(tool.diff(&game).unwrap().to_string(), "");
    let newer = file.replace(r#""format": 1"#, r#""format": 3"#);
    assert_fails(World::from_json_schema(newer), &["the schema file", NEWER_TEXT]);
}
