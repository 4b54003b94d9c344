//! A small game for the browser test: `browser_host <directory> <extra entities>`.
//!
//! It prints the page's URL, and answers each line of stdin with JSON that it reads from the world
//! through Rust types: the entity with that key, the save file for `!saved`, or else the globals.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{TryRecvError, channel};
use std::time::Duration;

use serde_json::{Value as Json, json};
use sheaf_ecs::prelude::*;
use sheaf_inspector::Inspector;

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

fn report(world: &World, key: &str) -> Result<Json, Box<dyn Error>> {
    let Some(entity) = world.find(key) else {
        let tide = world.resource::<Tide>()?;
        return Ok(
            json!({ "entities": world.len(), "frames": tide.frames, "height": tide.height }),
        );
    };
    let beacon = world.get::<Beacon>(entity).ok();
    Ok(json!({
        "reach": beacon.map(|beacon| beacon.reach),
        "serial": beacon.map(|beacon| beacon.serial.to_string()),
        "mode": beacon.map(|beacon| format!("{:?}", beacon.mode)),
        "calls": beacon.map(|beacon| &beacon.calls),
        "relay": beacon.and_then(|beacon| world.key(beacon.relay?)),
        "shield": world.get::<Shield>(entity).ok().map(|shield| shield.strength),
        "radio": world.has::<Radio>(entity),
        "parent": world.parent(entity).and_then(|parent| world.key(parent)),
    }))
}

fn report_saved(path: &Path) -> Result<Json, Box<dyn Error>> {
    let mut loaded = World::new();
    loaded.load_from_path(path)?;
    report(&loaded, "harbour")
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let directory = PathBuf::from(arguments.next().ok_or("expected a directory")?);
    let extra: u32 = arguments.next().ok_or("expected a number of entities")?.parse()?;

    let mut world = World::new();
    world.register::<Shield>()?;
    world.insert_resource(Tide::default());
    world.define_prefab("buoy").with(Beacon::default()).child("lamp", ()).register()?;
    for (key, x, y) in [("harbour", 0.0, 0.0), ("east", 9.0, 4.0), ("west", -9.0, -4.0)] {
        let beacon = Beacon { reach: 80.0 + x, ..Beacon::default() };
        let entity = world.spawn((Position { x, y }, beacon));
        world.set_key(entity, key)?;
    }
    let markup = world.spawn(Radio);
    world.set_key(markup, "<img src=x><b>bold</b>")?;
    world.spawn_batch((0..extra).map(|n| Position { x: (n % 1000) as f32, y: (n / 1000) as f32 }));
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, count_frames);

    let save = directory.join("world.sheaf");
    let mut inspector = Inspector::builder()
        .quiet()
        .save_with("Save file", &save, |world, path| {
            Ok(world.saver().without::<Radio>().save_to_path(path)?)
        })
        .start()?;
    println!("{}", inspector.url());

    let (sender, questions) = channel();
    std::thread::spawn(move || std::io::stdin().lines().try_for_each(|line| sender.send(line)));
    loop {
        if inspector.poll(&mut world) {
            schedule.step(&mut world)?;
            inspector.record_timings(&schedule);
        }
        match questions.try_recv() {
            Ok(question) => match &*question? {
                "!saved" => println!("{}", report_saved(&save)?),
                key => println!("{}", report(&world, key)?),
            },
            Err(TryRecvError::Empty) => std::thread::sleep(Duration::from_millis(10)),
            Err(TryRecvError::Disconnected) => return Ok(()),
        }
    }
}
