//! The simulation: ships that move, catch fire, sink and are replaced.
//!
//! Its types are those whose size, alignment or hash depends on the width of a pointer.

use std::collections::HashMap;

use sheaf_ecs::prelude::*;
use sheaf_ecs::{Result, Scene};

/// Enough to fill several chunks, pages and blocks of the checksum.
const SHIPS: usize = 3000;

const HARBOUR: &str = r#"
[entity.harbour]
key = "harbour"
Position = { x = 0.1, y = -7.3 }
Log = { name = "Ærø", entries = [1, 4000000000] }
"#;

pub const PATROL: &str = r#"
[prefab.cutter]
Hull = { armour = 9, trim = -3 }
Burning = { frames = 6 }

[entity.picket]
prefab = "cutter"
parent = "@harbour"
"#;

#[derive(Component, Data, Clone, Copy)]
#[component(soa)]
struct Position {
    x: f32,
    y: f64,
}

#[derive(Component, Data, Clone, Copy)]
#[component(soa)]
struct Hold {
    crates: usize,
    deck: u8,
}

#[derive(Component, Data, Clone, Copy)]
struct Velocity(f32, f64);

#[derive(Component, Data, Clone, Copy)]
#[component(tracked)]
struct Hull {
    armour: usize,
    trim: isize,
    serial: u128,
}

#[derive(Component, Data, Clone, Copy)]
#[component(sparse)]
struct Burning {
    frames: usize,
}

#[derive(Component, Data, Clone, Copy)]
struct Scarred;

#[derive(Component, Data, Clone)]
struct Log {
    name: String,
    entries: Vec<usize>,
    prices: HashMap<String, usize>,
}

#[derive(Relation, Data, Clone)]
struct Escorts {
    station: usize,
}

#[derive(Event, Data, Clone)]
struct Sunk(Entity);

/// Chance that depends on every draw before it, so that a difference in order spreads.
#[derive(Resource, Data, Clone)]
struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: u64) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((self.0 >> 33) % sides) as usize
    }
}

#[derive(Bundle)]
pub struct Ship {
    position: Position,
    velocity: Velocity,
    hull: Hull,
    hold: Option<Hold>,
    log: Option<Log>,
}

pub fn ship(number: usize) -> Ship {
    let log = || Log {
        name: format!("ship {number}"),
        entries: vec![number],
        prices: (0..number % 7).map(|ware| (format!("ware {ware}"), number + ware)).collect(),
    };
    Ship {
        position: Position { x: number as f32 / 7.0, y: 100.0 - number as f64 },
        velocity: Velocity(1.5, number as f64 / 300.0),
        hull: Hull { armour: 1 + number % 9, trim: 0, serial: (number as u128) << 70 },
        hold: number.is_multiple_of(2).then_some(Hold { crates: number, deck: number as u8 }),
        log: number.is_multiple_of(5).then(log),
    }
}

pub fn world() -> Result<World> {
    let mut world = World::new();
    world.register_all()?;
    world.insert_resource(Dice(1));
    world.insert_resource(Random::new(1));
    world.spawn_scene(&HARBOUR.parse::<Scene>()?)?;
    let ships: Vec<Entity> = world.spawn_batch((0..SHIPS).map(ship)).collect();
    for (number, convoy) in ships.chunks(30).enumerate() {
        world.set_key(convoy[0], format!("convoy {number}"))?;
        world.relate(convoy[1], ChildOf, convoy[0])?;
        for (station, &escort) in convoy.iter().enumerate().skip(20) {
            world.relate(escort, Escorts { station }, convoy[station % 3])?;
        }
    }
    Ok(world)
}

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, (orbit, trade, gust, barter));
    schedule.add(Phase::Update, (ignite, burn, replace));
    schedule.add(Phase::PostUpdate, sink);
    schedule
}

fn orbit(mut ships: Query<(&mut Position, &mut Velocity)>, time: Res<Time>) {
    let dt = time.delta_secs();
    ships.par_for_each(|(position, velocity)| {
        let distance = (f64::from(position.x * position.x) + position.y * position.y + 1.0).sqrt();
        velocity.0 -= position.x / distance as f32 * dt;
        velocity.1 -= position.y / distance * f64::from(dt);
        position.x += velocity.0 * dt;
        position.y += velocity.1 * f64::from(dt);
    });
}

fn trade(mut holds: Query<&mut Hold, Without<Scarred>>) {
    holds.for_each(|hold| hold.crates += usize::from(hold.deck));
}

/// The wind turns against the fleet's drift, so the bits of that sum reach every ship.
fn gust(mut ships: Query<(Entity, &mut Velocity)>, random: Res<Random>) {
    let drift = ships.par_reduce(|| 0.0, |(_, velocity)| velocity.0, |a, b| a + b) / SHIPS as f32;
    ships.par_for_each(|(ship, velocity)| {
        velocity.0 -= drift * random.stream(ship).random_range(0.0..0.01);
    });
}

/// Each ship keeps some of the crates that the one before it passed on.
fn barter(mut holds: Query<&mut Hold>, mut random: ResMut<Random>, mut commands: Commands) {
    let mut passed = 0;
    holds.for_each_many(holds.shuffled_ids(&mut random), |hold| {
        let all = hold.crates + passed;
        passed = random.random_range(0..=all);
        hold.crates = all - passed;
    });
    if random.step().is_multiple_of(16) {
        commands.sort_rows_by_key(|hold: &Hold| hold.crates);
    }
}

fn ignite(
    ships: Query<Entity, (With<Hull>, Without<Burning>)>,
    mut dice: ResMut<Dice>,
    mut commands: Commands,
) {
    for ship in &ships {
        if dice.roll(60) == 0 {
            commands.insert(ship, Burning { frames: 1 + dice.roll(4) });
        }
    }
}

fn burn(
    mut fires: Query<(Entity, &mut Burning, &mut Hull, Option<&mut Log>)>,
    mut dice: ResMut<Dice>,
    mut commands: Commands,
) {
    fires.for_each(|(ship, fire, hull, log)| {
        hull.armour = hull.armour.saturating_sub(dice.roll(3));
        hull.trim -= 1;
        if let Some(log) = log {
            log.entries.push(hull.armour);
        }
        fire.frames -= 1;
        if fire.frames == 0 {
            commands.remove::<Burning>(ship);
            commands.insert(ship, Scarred);
        }
    });
}

fn sink(hit: Query<(Entity, &Hull), Changed<Hull>>, mut sunk: EventWriter<Sunk>) {
    for (ship, _) in hit.iter().filter(|(_, hull)| hull.armour == 0) {
        sunk.send(Sunk(ship));
    }
}

fn replace(
    mut sunk: EventReader<Sunk>,
    mut launched: Local<usize>,
    keys: Keys,
    mut commands: Commands,
) {
    let harbour = keys.find("harbour").expect("the scene has a harbour");
    for &Sunk(wreck) in sunk.read() {
        commands.despawn(wreck);
        *launched += 1;
        let ship = commands.spawn(ship(SHIPS + *launched));
        commands.relate(ship, Escorts { station: *launched }, harbour);
    }
}
