//! The galaxies: two cores that attract everything, and weightless stars that orbit them.

use std::f32::consts::{FRAC_PI_2, TAU};

use sheaf_ecs::prelude::*;

/// Time per frame, in units that make the gravitational constant 1.
const STEP: f32 = 0.013;
/// The square of the radius over which a core's mass is spread.
const SOFTENING: f32 = 0.09;

#[derive(Component, Clone, Copy)]
#[component(soa)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Clone, Copy)]
#[component(soa)]
struct Velocity {
    x: f32,
    y: f32,
}

/// The centre of a galaxy, and the radius of the disc in which its stars form.
#[derive(Component, Clone, Copy)]
struct Core {
    mass: f32,
    radius: f32,
}

#[derive(Component, Clone, Copy)]
#[component(soa)]
pub struct Life {
    pub age: f32,
    span: f32,
}

/// From 0 for a red star to 1 for a blue one.
#[derive(Component, Clone, Copy)]
pub struct Heat(pub f32);

#[derive(Bundle)]
struct Motion {
    position: Position,
    velocity: Velocity,
}

#[derive(Bundle)]
struct Star {
    motion: Motion,
    life: Life,
    heat: Heat,
}

/// Keeps the number of entities constant.
#[derive(Resource, Clone)]
pub struct Nursery {
    population: usize,
    pub born: usize,
    time: f32,
    random: Random,
}

type Galaxy = (Position, Velocity, Core);
type Cores<'w> = Query<'w, (&'static Position, &'static Velocity, &'static Core)>;

pub fn new_world(population: usize) -> World {
    let mut world = World::new();
    let motion = |x, y, vx, vy| Motion::new(Position { x, y }, Velocity { x: vx, y: vy });
    world.spawn((motion(0.95, -0.3, -0.175, 0.155), Core { mass: 1.0, radius: 1.35 }));
    world.spawn((motion(-2.7, -0.3, 0.5, -0.443), Core { mass: 0.35, radius: 0.65 }));

    let (galaxies, mut random) = (galaxies(world.query()), Random(1));
    let born = population - world.len();
    world.spawn_batch((0..born).map(|_| {
        let galaxy = random.galaxy(&galaxies);
        let radius = galaxy.2.radius * random.unit().powf(0.85);
        let (angle, heat) = (TAU * random.unit(), 0.15 + 0.5 * radius / galaxy.2.radius);
        let life = Life { age: 1.0, span: 1.0 + 40.0 * random.unit() };
        Star::new(orbit(galaxy, radius, angle, &mut random), life, Heat(heat))
    }));
    world.insert_resource(Nursery { population, born, time: 0.0, random });
    world
}

/// `fall` and `grow_old` share no data, so they can run side by side. The barrier takes the dead
/// away before `form_stars` counts the living.
pub fn new_schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, (fall, grow_old, Barrier, form_stars));
    schedule
}

/// Moves cores and stars alike. The softening keeps a core from pulling on itself.
fn fall(mut bodies: ParamSet<(Cores, Query<&mut Motion>)>) {
    let galaxies = galaxies(bodies.p0());
    bodies.p1().par_for_each(move |motion| {
        let (position, velocity) = (motion.position, motion.velocity);
        for (centre, _, core) in galaxies {
            let (dx, dy) = (centre.x - position.x, centre.y - position.y);
            let square = dx * dx + dy * dy + SOFTENING;
            let pull = STEP * core.mass / (square * square.sqrt());
            velocity.x += dx * pull;
            velocity.y += dy * pull;
        }
        position.x += velocity.x * STEP;
        position.y += velocity.y * STEP;
    });
}

fn grow_old(mut stars: Query<(Entity, &mut Life)>, mut commands: Commands) {
    stars.par_for_each_with(&mut commands, |(star, life), commands| {
        life.age += STEP;
        if life.age > life.span {
            commands.despawn(star);
        }
    });
}

/// Replaces the dead with clusters of hot, short-lived stars, along two turning spiral arms.
fn form_stars(
    cores: Cores,
    all: Query<Entity>,
    mut nursery: ResMut<Nursery>,
    mut commands: Commands,
) {
    let (galaxies, Nursery { population, born, time, random }) = (galaxies(cores), &mut *nursery);
    *time += STEP;
    let mut missing = *population - all.count();
    while missing > 0 {
        let (galaxy, out) = (random.galaxy(&galaxies), 0.18 + 0.72 * random.unit());
        let arm = if random.unit() < 0.5 { -FRAC_PI_2 } else { FRAC_PI_2 };
        let angle = arm + 1.1 * *time - 2.6 * out.ln() + 0.25 * random.bell();
        let size = missing.min(24);
        (missing, *born) = (missing - size, *born + size);
        commands.spawn_batch((0..size).map(|_| {
            let radius = (galaxy.2.radius * out + 0.012 * random.bell()).abs();
            let motion = orbit(galaxy, radius, angle + 0.015 * random.bell() / out, random);
            Star::new(motion, Life { age: 0.0, span: 0.2 + 1.6 * random.unit() }, Heat(1.0))
        }));
    }
}

fn galaxies(cores: Cores) -> [Galaxy; 2] {
    let mut cores = cores.iter().map(|(position, velocity, core)| (*position, *velocity, *core));
    [(); 2].map(|()| cores.next().expect("cores never die"))
}

/// A nearly circular orbit around a galaxy's core.
fn orbit((centre, drift, core): Galaxy, radius: f32, angle: f32, random: &mut Random) -> Motion {
    let (sin, cos) = angle.sin_cos();
    let speed = radius * (core.mass / (radius * radius + SOFTENING).powf(1.5)).sqrt();
    let [x, y] = [drift.x - speed * sin, drift.y + speed * cos].map(|v| v + 0.025 * random.bell());
    Motion::new(
        Position { x: centre.x + radius * cos, y: centre.y + radius * sin },
        Velocity { x, y },
    )
}

/// FNV-1a over every entity's id and values, in query order.
pub fn state_hash(world: &World) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    let entities = world.query::<(Entity, &Motion, Option<(&Life, &Heat)>)>();
    entities.for_each(|(entity, motion, star)| {
        let (position, velocity) = (motion.position, motion.velocity);
        let star = star.map_or([0.0; 3], |(life, heat)| [life.age, life.span, heat.0]);
        let values = [position.x, position.y, velocity.x, velocity.y].into_iter().chain(star);
        for byte in values.flat_map(f32::to_le_bytes).chain(entity.to_bits().to_le_bytes()) {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    });
    hash
}

/// A linear congruential generator. It lives in the world, so that runs repeat.
#[derive(Clone)]
struct Random(u64);

impl Random {
    /// Uniform from 0 to 1.
    fn unit(&mut self) -> f32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 40) as f32 / (1 << 24) as f32
    }

    /// Roughly normal, with a deviation of 1.
    fn bell(&mut self) -> f32 {
        2.0 * (self.unit() + self.unit() + self.unit() - 1.5)
    }

    /// One of the two, by mass.
    fn galaxy(&mut self, [first, second]: &[Galaxy; 2]) -> Galaxy {
        if self.unit() * (first.2.mass + second.2.mass) < first.2.mass { *first } else { *second }
    }
}
