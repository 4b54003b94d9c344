//! A small game for the browser tests: `browser_host <directory> <extra entities> [variant]`.
//!
//! It prints the page's URL, and answers each line of stdin with JSON that it reads from the world
//! through Rust types: the entity with that key, or else the globals. `!saved` and `!stored` read
//! the harbour in the save file and in the store.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{TryRecvError, channel};
use std::time::Duration;

use serde_json::{Value as Json, json};
use sheaf_ecs::prelude::*;
use sheaf_inspector::{Inspector, InspectorBuilder};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

#[derive(Component, Data, Clone, Copy, Default)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Data, Clone, Debug, Default)]
enum Mode {
    #[default]
    Steady,
    Pulsing {
        seconds: f32,
    },
}

#[derive(Component, Data, Clone, Default)]
#[component(requires(Position))]
struct Beacon {
    /// How far the signal carries.
    #[data(range = 0.0..=500.0)]
    reach: f32,
    serial: u64,
    mode: Mode,
    calls: Vec<String>,
    relay: Option<Entity>,
}

#[derive(Component, Data, Clone)]
#[data(category = "Combat")]
struct Shield {
    #[data(default = 25)]
    strength: u32,
    #[data(skip)]
    charge: u32,
}

#[derive(Component)]
struct Socket(u16);

#[derive(Relation)]
struct Cable(u16);

/// What the observers have seen.
#[derive(Resource, Default)]
#[resource(transient)]
struct Observed(Vec<String>);

#[derive(Resource)]
#[resource(transient)]
struct Database(Store);

/// Makes each snapshot so slow that the timeline skips frames.
#[derive(Resource, Data)]
struct Ballast(u64);

impl Clone for Ballast {
    fn clone(&self) -> Self {
        std::thread::sleep(Duration::from_millis(5));
        Self(self.0)
    }
}

#[derive(Component, Clone)]
struct Radio;

#[derive(Resource, Data, Clone, Default)]
struct Tide {
    frames: u64,
    height: f32,
}

fn count_frames(mut tide: ResMut<Tide>) {
    tide.frames += 1;
}

fn report(world: &World, key: &str) -> Result<Json> {
    let Some(entity) = world.find(key) else {
        let tide = world.resource::<Tide>()?;
        return Ok(json!({
            "entities": world.len(),
            "frames": tide.frames,
            "height": tide.height,
            "observed": world.resource::<Observed>().ok().map(|seen| &seen.0),
        }));
    };
    let beacon = world.get::<Beacon>(entity).ok();
    Ok(json!({
        "reach": beacon.map(|beacon| beacon.reach),
        "serial": beacon.map(|beacon| beacon.serial.to_string()),
        "mode": beacon.map(|beacon| format!("{:?}", beacon.mode)),
        "calls": beacon.map(|beacon| &beacon.calls),
        "relay": beacon.and_then(|beacon| world.key(beacon.relay?)),
        "shield": world.get::<Shield>(entity).ok().map(|shield| shield.strength),
        "charge": world.get::<Shield>(entity).ok().map(|shield| shield.charge),
        "socket": world.get::<Socket>(entity).ok().map(|socket| socket.0),
        "cable": world.relations::<Cable>().outgoing(entity).next().map(|(_, cable)| cable.0),
        "radio": world.has::<Radio>(entity),
        "parent": world.parent(entity).and_then(|parent| world.key(parent)),
    }))
}

fn report_saved(path: &Path) -> Result<Json> {
    let mut loaded = World::new();
    loaded.load_from_path(path)?;
    report(&loaded, "harbour")
}

fn report_stored(path: &Path) -> Result<Json> {
    // The store itself is open, and has one opener at a time.
    let copy = path.with_extension("copy");
    std::fs::copy(path, &copy)?;
    let mut loaded = World::new();
    loaded.loader().load_store(copy)?;
    report(&loaded, "harbour")
}

/// Adds a mast with parts that are neither `Clone` nor `Data`, and observers that note changes.
fn add_mast(world: &mut World) -> Result {
    let [harbour, east] = ["harbour", "east"].map(|key| world.find(key).expect("it was spawned"));
    let mast = world.spawn_child(east, (Socket(8080), Shield { strength: 5, charge: 77 }))?;
    world.set_key(mast, "mast")?;
    world.relate(harbour, Cable(12), mast)?;

    world.insert_resource(Observed::default());
    let note = |what: &'static str| {
        move |entity: Entity, world: &World, commands: &mut Commands| {
            let parent = world.parent(entity).and_then(|parent| world.key(parent));
            let line = format!("{what} {:?} under {parent:?}", world.key(entity));
            commands.queue(move |world: &mut World| {
                world.resource_mut::<Observed>().map(|seen| seen.0.push(line))
            });
        }
    };
    world.on_add::<Socket>(note("added"));
    world.on_remove::<Socket>(note("removed"));
    world.on_set::<Shield>(note("set"));
    Ok(())
}

/// Adds a transient camera with a lens. Their indexes are those of the first two beacons.
fn add_camera(world: &mut World) -> Result {
    let camera = world.spawn((Transient, Shield { strength: 5, charge: 0 }));
    let lens = world.spawn_child(camera, Transient)?;
    world.set_key(camera, "camera")?;
    Ok(world.set_key(lens, "lens")?)
}

fn commit(world: &mut World) -> Result {
    Ok(world
        .resource_scope(|world, database: &mut Database| database.0.persist(world).map(drop))??)
}

/// Goes on until the file `go` appears beside `path`, and then fails if that is not empty.
fn save_slowly(world: &mut World, path: &Path) -> Result {
    let signal = path.with_file_name("go");
    while !signal.exists() {
        std::thread::sleep(Duration::from_millis(10));
    }
    match std::fs::read_to_string(signal)? {
        problem if !problem.is_empty() => Err(problem.into()),
        _ => Ok(world.saver().without::<Radio>().save_to_path(path)?),
    }
}

fn set_up(world: &mut World, directory: &Path, variant: &str) -> Result<InspectorBuilder> {
    let save = directory.join("world.sheaf");
    let options = Inspector::builder().quiet();
    if variant == "store" {
        let path = directory.join("world.store");
        let store = Store::open(&path, world)?;
        world.insert_resource(Database(store));
        return Ok(options.save_with("Commit", &path, |world, _| commit(world)).save_file(path));
    }
    let markup = world.spawn(Radio);
    world.set_key(markup, "<img src=x><b>bold</b>")?;
    match variant {
        "mast" => add_mast(world)?,
        "camera" => add_camera(world)?,
        "ballast" => _ = world.insert_resource(Ballast(0)),
        "slow" => return Ok(options.save_with("Save file", save, save_slowly)),
        _ => {}
    }
    let options = options.save_with("Save file", save, |world, path| {
        Ok(world.saver().without::<Radio>().save_to_path(path)?)
    });
    Ok(options.scene_file(directory.join("world.toml")))
}

fn main() -> Result {
    let mut arguments = std::env::args().skip(1);
    let directory = PathBuf::from(arguments.next().ok_or("expected a directory")?);
    let extra: u32 = arguments.next().ok_or("expected a number of entities")?.parse()?;
    let variant = arguments.next().unwrap_or_default();

    let mut world = World::new();
    world.register::<Shield>()?;
    world.insert_resource(Tide::default());
    world.define_prefab("buoy").with(Beacon::default()).child("lamp", ()).register()?;
    for (key, x, y) in [("harbour", 0.0, 0.0), ("east", 9.0, 4.0), ("west", -9.0, -4.0)] {
        let beacon = Beacon { reach: 80.0 + x, ..Beacon::default() };
        let entity = world.spawn((Position { x, y }, beacon));
        world.set_key(entity, key)?;
    }
    let options = set_up(&mut world, &directory, &variant)?;
    world.spawn_batch((0..extra).map(|n| Position { x: (n % 1000) as f32, y: (n / 1000) as f32 }));
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, count_frames);
    let mut inspector = options.start()?;
    println!("{}", inspector.url());

    let (sender, questions) = channel();
    std::thread::spawn(move || std::io::stdin().lines().try_for_each(|line| sender.send(line)));
    loop {
        if inspector.poll(&mut world) {
            schedule.step(&mut world)?;
            inspector.record_timings(&schedule);
            if variant == "server" {
                let steps = world.time().steps();
                inspector.record_traffic([(7, "Position", 90 * steps), (7, "Hull", steps)]);
            }
            if let Ok(ballast) = world.resource_mut::<Ballast>() {
                ballast.0 += 1;
            }
            if world.has_resource::<Database>() {
                commit(&mut world)?;
            }
        }
        match questions.try_recv() {
            Ok(question) => match &*question? {
                "!saved" => println!("{}", report_saved(&directory.join("world.sheaf"))?),
                "!stored" => println!("{}", report_stored(&directory.join("world.store"))?),
                key => println!("{}", report(&world, key)?),
            },
            Err(TryRecvError::Empty) => std::thread::sleep(Duration::from_millis(10)),
            Err(TryRecvError::Disconnected) => return Ok(()),
        }
    }
}
