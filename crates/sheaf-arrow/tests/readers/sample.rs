//! Writes a save with every kind of column, and a recording with a rollback, for other programs to read.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use sheaf_arrow::{Export, Recorder};
use sheaf_ecs::prelude::*;

#[derive(Component, Data, Clone)]
struct Position {
    x: f32,
    y: f64,
}

#[derive(Component, Data, Clone)]
struct Log {
    name: String,
    letter: char,
    serial: u128,
    odometer: u64,
    trim: [i8; 2],
    armed: bool,
    fuse: Duration,
    pilot: Option<Entity>,
    vote: Option<Option<bool>>,
    route: Vec<Position>,
    stores: BTreeMap<String, u16>,
    charted: BTreeMap<(u8, u8), ()>,
    extra: Value,
}

#[derive(Component, Data, Clone)]
enum Order {
    Idle,
    Sail { knots: f32 },
    Then(Vec<Order>),
}

#[derive(Component, Data, Clone)]
enum Weather {
    Calm,
}

#[derive(Component, Data, Clone)]
struct Moored;

#[derive(Relation, Data, Clone)]
struct Escorts {
    distance: f32,
}

#[derive(Resource, Data, Clone)]
struct Score(u32);

fn main() -> sheaf_ecs::Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("name a folder to write to"));
    fleet()?.save_to_path(folder.join("fleet.sheaf"))?;
    record(folder.join("run"))
}

fn fleet() -> sheaf_ecs::Result<World> {
    let mut world = World::new();
    let port = world.spawn((Position { x: 0.5, y: -2.0 }, Moored, Weather::Calm));
    world.set_key(port, "port")?;
    let log = Log {
        name: "=Zoë, \"the\"\nfirst".into(),
        letter: 'ß',
        serial: 1 << 100,
        odometer: u64::MAX,
        trim: [-1, 2],
        armed: true,
        fuse: Duration::from_millis(1500),
        pilot: Some(port),
        vote: Some(None),
        route: vec![Position { x: 1.0, y: 2.0 }],
        stores: [("rum".into(), 12)].into(),
        charted: [((1, 2), ())].into(),
        extra: Value::record([("depth", Value::U8(3))]),
    };
    let position = Position { x: 1.25, y: 1e-7 };
    let ship = world.spawn_child(port, (position, log, Order::Sail { knots: 3.5 }))?;
    let tug = world.spawn_child(port, Order::Then(vec![Order::Idle]))?;
    world.relate(tug, Escorts { distance: 4.5 }, ship)?;
    world.relate(tug, Escorts { distance: 9.0 }, port)?;
    Ok(world)
}

/// Three birds take the steps 1 to 5 at speed 1, and then 3 and 4 again at speed 10.
fn record(folder: PathBuf) -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    world.spawn_batch((0..3).map(|bird| Position { x: 0.0, y: bird.into() }));
    world.insert_resource(Score(0));
    let birds = Export::query(world.parse_query("Position")?);
    let builder = Recorder::builder(folder).entities("birds", birds).resources(["Score"]);
    let mut recorder = builder.constant("seed", 7).buffer_bytes(1).start(&world)?;
    let mut fly = |world: &mut World, steps, speed: f32| -> sheaf_ecs::Result<()> {
        for step in steps {
            world.query_mut::<&mut Position>().for_each(|position| position.x += speed);
            world.resource_mut::<Score>()?.0 += 1;
            recorder.record(world, step)?;
        }
        Ok(())
    };
    fly(&mut world, 1..=2, 1.0)?;
    let snapshot = world.snapshot()?;
    fly(&mut world, 3..=5, 1.0)?;
    world.restore(&snapshot)?;
    fly(&mut world, 3..=4, 10.0)?;
    Ok(recorder.finish()?)
}
