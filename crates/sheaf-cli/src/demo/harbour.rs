//! The world of `sheaf demo`: freighters ply between stations, with escorts, among orbiting rocks.

use std::f32::consts::TAU;

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

/// Where it is, in kilometres from the sun.
#[derive(Component, Data, Clone, Copy, Default)]
#[data(category = "Motion")]
struct Position {
    x: f32,
    y: f32,
}

/// Circles the sun, faster the nearer it is.
#[derive(Component, Data, Clone)]
#[data(category = "Motion")]
struct Orbit {
    /// The distance from the sun, in kilometres.
    #[data(range = 10.0..=500.0, default = 200.0)]
    radius: f32,
    /// How far round it has got, in radians.
    angle: f32,
    clockwise: bool,
}

/// Flies towards another entity.
#[derive(Component, Data, Clone)]
#[data(category = "Motion")]
struct Engine {
    /// Kilometres a second.
    #[data(range = 0.0..=200.0, default = 60.0)]
    speed: f32,
    /// Where it is going. Without one, it drifts to a halt.
    target: Option<Entity>,
}

/// Calls at these places in turn.
#[derive(Component, Data, Clone)]
#[data(category = "Trade")]
struct Route {
    stops: Vec<Entity>,
    /// How many calls it has made.
    calls: u64,
}

/// Signals to the ships in reach.
#[derive(Component, Data, Clone)]
#[data(category = "Signals")]
struct Beacon {
    /// How far the signal carries, in kilometres.
    #[data(range = 0.0..=500.0, default = 80.0)]
    reach: f32,
    pattern: Pattern,
    /// How many ships hear it now.
    listeners: u32,
}

#[derive(Data, Clone, Default)]
enum Pattern {
    /// Always on.
    #[default]
    Steady,
    /// On for half of each period.
    Pulsing {
        #[data(range = 0.1..=10.0, default = 2.0)]
        seconds: f32,
    },
    Silent,
}

/// What a rock is worth mining for.
#[derive(Component, Data, Clone)]
#[data(category = "Trade")]
struct Ore {
    #[data(range = 0..=1000)]
    tonnes: u32,
}

/// Stands for a renderer's handle. It is not `Data`, so the inspector lists only its name.
#[derive(Component, Clone)]
#[component(transient)]
struct Sprite;

/// Flies beside another ship.
#[derive(Relation, Data, Clone)]
struct Escorts {
    /// Kilometres to the east and north of it.
    #[data(range = -40.0..=40.0)]
    offset: [f32; 2],
}

/// The laws of this solar system.
#[derive(Resource, Data, Clone)]
struct Physics {
    /// Scales the speed of every orbit.
    #[data(range = 0.0..=10.0)]
    gravity: f32,
}

impl Orbit {
    fn position(&self) -> Position {
        Position { x: self.radius * self.angle.cos(), y: self.radius * self.angle.sin() }
    }
}

fn orbit(mut bodies: Query<(&mut Orbit, &mut Position)>, laws: Res<Physics>, time: Res<Time>) {
    let pull = 150.0 * laws.gravity * time.delta_secs();
    bodies.for_each(|(orbit, position)| {
        let turn = pull / (orbit.radius * orbit.radius.sqrt());
        orbit.angle = (orbit.angle + if orbit.clockwise { -turn } else { turn }) % TAU;
        *position = orbit.position();
    });
}

fn follow_routes(mut ships: Query<(&Route, &mut Engine)>) {
    ships.for_each(|(route, engine)| {
        let next = route.calls.checked_rem(route.stops.len() as u64);
        engine.target = next.map(|next| route.stops[next as usize]);
    });
}

fn fly(world: &mut World) -> Result<()> {
    let seconds = world.resource::<Time>()?.delta_secs();
    let ships: Vec<_> = (world.query::<(Entity, &Engine, &Position)>().into_iter())
        .map(|(ship, engine, position)| (ship, engine.clone(), *position))
        .collect();
    for (ship, engine, from) in ships {
        let escorted = world.relations::<Escorts>().outgoing(ship).next();
        let goal = escorted.map(|(leader, link)| (leader, link.offset));
        let Some((target, offset)) = goal.or(engine.target.map(|to| (to, [0.0; 2]))) else {
            continue;
        };
        let Ok(to) = world.get::<Position>(target) else { continue };
        let (dx, dy) = (to.x + offset[0] - from.x, to.y + offset[1] - from.y);
        let share = (engine.speed * seconds / dx.hypot(dy).max(0.001)).min(1.0);
        *world.get_mut::<Position>(ship)? =
            Position { x: from.x + dx * share, y: from.y + dy * share };
        if let (1.0, Ok(route)) = (share, world.get_mut::<Route>(ship)) {
            route.calls = route.calls.wrapping_add(1);
        }
    }
    Ok(())
}

fn signal(
    mut beacons: Query<(&mut Beacon, &Position)>,
    ships: Query<&Position, With<Engine>>,
    time: Res<Time>,
) {
    let (ships, now): (Vec<_>, _) = (ships.into_iter().collect(), time.elapsed_secs());
    beacons.for_each(|(beacon, at)| {
        let on = match beacon.pattern {
            Pattern::Steady => true,
            Pattern::Pulsing { seconds } => (now / f64::from(seconds)).fract() < 0.5,
            Pattern::Silent => false,
        };
        let near = ships.iter().filter(|ship| (ship.x - at.x).hypot(ship.y - at.y) < beacon.reach);
        beacon.listeners = if on { near.count() as u32 } else { 0 };
    });
}

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, (orbit, follow_routes, fly, signal)).set_always_timed(true);
    schedule
}

pub fn world(rocks: u32) -> Result<World> {
    let mut world = World::new();
    world.insert_resource(Physics { gravity: 1.0 });
    let start = Position::default();
    let beacon = Beacon { reach: 80.0, pattern: Pattern::Pulsing { seconds: 2.0 }, listeners: 0 };
    let circling = |radius, angle| {
        let orbit = Orbit { radius, angle, clockwise: false };
        (orbit.position(), orbit)
    };
    (world.define_prefab("station").with((circling(150.0, 0.0), beacon, Sprite)))
        .child("dock", Sprite)
        .child("depot", Ore { tonnes: 500 })
        .register()?;
    let engine = |speed| (start, Engine { speed, target: None }, Sprite);
    let route = |stops| Route { stops, calls: 0 };
    world.define_prefab("freighter").with((engine(60.0), route(Vec::new()))).register()?;
    world.define_prefab("corvette").with(engine(90.0)).register()?;

    let mut stations = Vec::new();
    for (n, key) in ["harbour", "foundry", "lighthouse", "outpost"].into_iter().enumerate() {
        let place = circling(110.0 + 105.0 * n as f32, 0.6 + 2.0 * n as f32);
        stations.push(world.spawn_prefab("station", place)?);
        world.set_key(stations[n], key)?;
    }
    let fleet = world.spawn(());
    world.set_key(fleet, "fleet")?;
    for (n, key) in ["albatross", "cormorant", "gannet", "petrel"].into_iter().enumerate() {
        let stops = (1..=3).map(|stop| stations[(n + stop) % 4]).collect();
        let freighter = world.spawn_prefab("freighter", route(stops))?;
        world.set_key(freighter, key)?;
        world.relate(freighter, ChildOf, fleet)?;
        for side in [-12.0, 12.0] {
            let corvette = world.spawn_prefab("corvette", ())?;
            world.relate(corvette, Escorts { offset: [side, -10.0] }, freighter)?;
            world.relate(corvette, ChildOf, freighter)?;
        }
    }

    // A fixed seed, so that every run has the same rocks.
    let mut seed = 1_u64;
    let mut random = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 40) as f32 / (1 << 24) as f32
    };
    world.spawn_batch((0..rocks).map(|n| {
        let across = random() + random() - 1.0;
        let radius = [160.0, 270.0, 270.0, 380.0, 380.0][n as usize % 5] + 36.0 * across;
        let tonnes = (1000.0 * random() * (1.0 - across.abs())) as u32;
        (circling(radius, TAU * random()), Ore { tonnes })
    }));
    Ok(world)
}
