//! One program that uses each feature in its plainest form, with nothing but the prelude.

use std::time::Duration;

use sheaf_ecs::prelude::*;

type Outcome = Result<(), sheaf_ecs::Error>;

#[derive(Component, Data, Clone, Copy, Default)]
#[component(soa)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Data, Clone, Copy, Default)]
struct Velocity {
    x: f32,
    y: f32,
}

#[derive(Component, Data, Clone, Copy, Default)]
#[component(tracked)]
struct Hull {
    armour: i32,
}

#[derive(Component, Data, Clone, Copy, Default)]
struct Cargo(u32);
#[derive(Component, Data, Clone, Copy, Default)]
struct Hostile;
#[derive(Component, Data, Clone, Copy, Default)]
#[component(sparse)]
struct Docked;
#[derive(Component, Data, Clone)]
struct Dockyard;

#[derive(Bundle)]
struct Motion {
    position: Position,
    velocity: Velocity,
}

#[derive(Bundle)]
struct Raider {
    motion: Motion,
    hull: Hull,
    cargo: Option<Cargo>,
}

#[archetype]
struct Vessel {
    position: Position,
    hull: Hull,
}

#[archetype(extends(Vessel))]
struct Freighter {
    cargo: Cargo,
}

#[derive(Resource, Data, Clone)]
struct Score(u32);

#[derive(Relation, Data, Clone)]
struct Escorts {
    distance: f32,
}

struct Sunk(Entity);

const HERE: Position = Position { x: 0.0, y: 0.0 };
const EAST: Velocity = Velocity { x: 1.0, y: 0.0 };

fn raider(armour: i32) -> Raider {
    Raider::new(Motion::new(HERE, EAST), Hull { armour }).with_cargo(Cargo(1))
}

fn drift(mut ships: Query<(&mut Position, &Velocity), Without<Docked>>, time: Res<Time>) {
    let dt = time.delta_secs();
    ships.for_each(|(p, v)| p.x += v.x * dt);
}

fn sink(
    hit: Query<(Entity, &Hull), Changed<Hull>>,
    mut commands: Commands,
    mut sunk: EventWriter<Sunk>,
) {
    for (e, hull) in hit.iter() {
        if hull.armour <= 0 {
            commands.despawn(e);
            sunk.send(Sunk(e));
        }
    }
}

fn tally(mut sunk: EventReader<Sunk>, mut score: ResMut<Score>) {
    score.0 += sunk.read().filter(|sunk| sunk.0 != Entity::DANGLING).count() as u32;
}

#[test]
fn a_game_runs_on_bundles_queries_and_systems() -> Outcome {
    let mut world = World::new();
    world.register::<Raider>()?;
    world.reserve::<Raider>(10);
    world.insert_resource(Score(0));
    let ids: Vec<Entity> = world.spawn_batch((0..4).map(raider)).collect();
    let e = world.new_entity().with(raider(1)).with_tag::<Hostile>().build();
    let tick = world.tick();
    world.get_mut::<Hull>(e)?.armour -= 1;
    assert_eq!(world.query::<Entity>().filter::<Changed<Hull>>().since(tick).single()?, e);

    world
        .query_mut::<(&mut Motion, &Hull)>()
        .without::<Hostile>()
        .for_each(|(m, _)| m.velocity.x += 1.0);
    world.query_mut::<(&mut Position, &Hull)>().for_each_chunk(|(p, hulls)| {
        let (ys, hulls): (&mut [f32], &[Hull]) = (p.y, hulls);
        ys.iter_mut().zip(hulls).for_each(|(y, hull)| *y = hull.armour as f32);
    });

    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, drift);
    schedule.add(Phase::Update, sink.after(drift));
    schedule.add(Phase::PostUpdate, tally);
    schedule.set_threads(2);
    schedule.run(&mut world, Duration::from_millis(500))?;
    assert_eq!((world.resource::<Score>()?.0, world.len()), (2, 3));
    let ship = world.get::<Raider>(ids[3])?;
    assert_eq!(
        (ship.motion.position.x, ship.motion.position.y, ship.cargo.is_some()),
        (1.0, 3.0, true)
    );
    world.run(drift)?;
    Ok(())
}

/// A world that uses every way of making and connecting entities.
fn harbour() -> Result<(World, Id<Freighter>, ComponentId), sheaf_ecs::Error> {
    let mut world = World::new();
    world.push_state::<Dockyard>()?;
    let id: Id<Freighter> =
        Freighter { position: HERE, hull: Hull { armour: 9 }, cargo: Cargo(2) }.spawn(&mut world);
    let observer = world
        .on_add::<Hostile>(move |e, _, commands| commands.relate(e, Escorts { distance: 1.0 }, id));

    let torpedo = world
        .define_bundle::<(Position, Velocity)>("Torpedo")
        .with_default::<Hostile>()
        .register()?;
    let mut commands = world.commands();
    let fired = torpedo.spawn(&mut commands, (HERE, EAST));
    commands.spawn_named("Torpedo", (HERE, EAST))?;
    commands.insert(fired, Docked);
    world.flush()?;
    world.unobserve(observer);

    world.define_prefab("fleet/base").with(Hull { armour: 1 }).register()?;
    world.define_prefab("fleet/corvette").extends("fleet/base").with(EAST).register()?;
    let turret = world.spawn_prefab("fleet/corvette", ())?;
    world.relate(turret, ChildOf, id)?;
    world.set_key(id, "flagship")?;

    let heat: ComponentId =
        world.define_component(Schema::record("Heat").field::<f32>("kelvin"))?;
    world.add_ids(id, &[heat])?;
    world.set_value(id, heat, "kelvin", 300.0f32)?;
    Ok((world, id, heat))
}

#[test]
fn history_brings_all_of_it_back() -> Outcome {
    let (mut world, id, heat) = harbour()?;
    let (snapshot, sum): (Snapshot, u64) = (world.snapshot()?, world.checksum()?);

    let mut tx = world.transaction();
    Vessel::write_all(&mut tx, id)?.hull.armour -= 4;
    tx.despawn(id)?;
    drop(tx);
    assert_eq!(world.checksum()?, sum);

    let mut tx = world.transaction();
    Vessel::write_all(&mut tx, id)?.hull.armour -= 4;
    tx.commit()?;
    assert_eq!(world.open(id)?.read(Vessel::HULL)?.armour, 5);
    world.pop_state()?;
    assert!(world.is_empty());

    world.restore(&snapshot)?;
    let ship: Refs<'_, Freighter> = Freighter::read_all(&world, id)?;
    assert_eq!((ship.hull.armour, snapshot.get::<Hull>(id)?.armour), (9, 9));
    assert_eq!(world.get_value(id, heat, "kelvin")?, Value::from(300.0f32));
    assert_eq!((world.sources::<Escorts>(id).count(), world.checksum()?), (2, sum));
    Ok(())
}

#[cfg(feature = "save")]
#[test]
fn a_save_brings_all_of_it_back() -> Outcome {
    let (mut world, id, _) = harbour()?;
    let (mut bytes, sum) = (Vec::new(), world.checksum()?);
    world.save(&mut bytes)?;
    world.clear();
    world.load(bytes.as_slice())?;
    assert_eq!((world.find("flagship"), world.checksum()?), (Some(id.entity()), sum));
    Ok(())
}

/// The test runs itself again, as the other process.
#[cfg(feature = "save")]
#[test]
fn another_process_loads_the_same_ids_order_and_next_ids() -> Outcome {
    const SAVE: &str = "SHEAF_TEST_SAVE";
    let describe = |world: &mut World| {
        let order: Vec<Entity> = world.query::<Entity>().iter().collect();
        Ok::<_, sheaf_ecs::Error>(format!("{:x} {order:?} {}", world.checksum()?, world.spawn(())))
    };
    if let Some(path) = std::env::var_os(SAVE) {
        let mut world = World::new();
        world.define_component(Schema::record("Heat").field::<f32>("kelvin"))?;
        world.register::<(Docked, Hostile, Cargo, Hull, Velocity, Dockyard)>()?;
        world.register::<Freighter>()?;
        world.register_relation::<Escorts>()?;
        world.load(std::fs::File::open(path).unwrap())?;
        println!("{}", describe(&mut world)?);
        return Ok(());
    }
    let (mut world, ..) = harbour()?;
    let wreck = world.spawn(());
    world.despawn(wreck)?;
    let path = std::env::temp_dir().join(format!("sheaf-tour-{}.sheaf", std::process::id()));
    world.save(std::fs::File::create(&path).unwrap())?;
    let name = "tour::another_process_loads_the_same_ids_order_and_next_ids";
    let mut other = std::process::Command::new(std::env::current_exe().unwrap());
    let output = other.args(["--exact", name, "--nocapture"]).env(SAVE, &path).output().unwrap();
    std::fs::remove_file(path).unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains(&describe(&mut world)?), "{output:?}");
    Ok(())
}
