//! The Sun and the four outer planets, as in the Computer Language Benchmarks Game's n-body task.
//!
//! Prints the system's energy before and after 1,000 steps. Units are astronomical units and years.

use std::array;
use std::f64::consts::PI;

use sheaf_ecs::prelude::*;

const SOLAR_MASS: f64 = 4.0 * PI * PI;
const DAYS_PER_YEAR: f64 = 365.24;

type Vector = [f64; 3];

#[derive(Component)]
struct Position(Vector);
#[derive(Component)]
struct Velocity(Vector);
#[derive(Component)]
struct Mass(f64);

#[derive(Bundle)]
struct Body {
    position: Position,
    velocity: Velocity,
    mass: Mass,
}

/// Jupiter, Saturn, Uranus and Neptune: position, velocity per day, and mass in Suns.
#[allow(clippy::excessive_precision, reason = "these are the task's digits")]
const PLANETS: [(Vector, Vector, f64); 4] = [
    (
        [4.84143144246472082945e+00, -1.16032004402742839362e+00, -1.03622044471123109494e-01],
        [1.66007664274403694959e-03, 7.69901118419740425025e-03, -6.90460016972063023554e-05],
        9.54791938424326609124e-04,
    ),
    (
        [8.34336671824457987790e+00, 4.12479856412430479374e+00, -4.03523417114321381099e-01],
        [-2.76742510726862411081e-03, 4.99852801234917238946e-03, 2.30417297573763929463e-05],
        2.85885980666130812119e-04,
    ),
    (
        [1.28943695621391310164e+01, -1.51111514016986312525e+01, -2.23307578892655734300e-01],
        [2.96460137564761618652e-03, 2.37847173959480950187e-03, -2.96589568540237556131e-05],
        4.36624404335156298062e-05,
    ),
    (
        [1.53796971148509165498e+01, -2.59193146099879641146e+01, 1.79258772950371181757e-01],
        [2.68067772490389322511e-03, 1.62824170038242295431e-03, -9.51592254519715870971e-05],
        5.15138902046611451304e-05,
    ),
];

fn solar_system() -> World {
    let mut world = World::new();
    // The Sun moves so that the system as a whole has no momentum.
    let mut recoil = [0.0; 3];
    for (position, daily, suns) in PLANETS {
        let velocity = daily.map(|part| part * DAYS_PER_YEAR);
        recoil = add(recoil, velocity, -suns);
        world.spawn(Body::new(Position(position), Velocity(velocity), Mass(suns * SOLAR_MASS)));
    }
    world.spawn(Body::new(Position([0.0; 3]), Velocity(recoil), Mass(SOLAR_MASS)));
    world
}

fn advance(world: &mut World, years: f64) {
    world.query_mut::<&mut Body>().for_each_pair(|a, b| {
        let apart = add(a.position.0, b.position.0, -1.0);
        let pull = years / length(apart).powi(3);
        a.velocity.0 = add(a.velocity.0, apart, -b.mass.0 * pull);
        b.velocity.0 = add(b.velocity.0, apart, a.mass.0 * pull);
    });
    world.query_mut::<(&mut Position, &Velocity)>().for_each(|(p, v)| p.0 = add(p.0, v.0, years));
}

fn energy(world: &World) -> f64 {
    let bodies = world.query::<&Body>();
    let kinetic = bodies.iter().map(|body| 0.5 * body.mass.0 * length(body.velocity.0).powi(2));
    let potential = bodies
        .pairs()
        .map(|(a, b)| -a.mass.0 * b.mass.0 / length(add(a.position.0, b.position.0, -1.0)));
    kinetic.chain(potential).sum()
}

/// `a + b * scale`.
fn add(a: Vector, b: Vector, scale: f64) -> Vector {
    array::from_fn(|axis| a[axis] + b[axis] * scale)
}

fn length([x, y, z]: Vector) -> f64 {
    (x * x + y * y + z * z).sqrt()
}

fn report() -> String {
    let mut world = solar_system();
    let before = energy(&world);
    (0..1000).for_each(|_| advance(&mut world, 0.01));
    format!("{before:.9}\n{:.9}", energy(&world))
}

fn main() {
    println!("{}", report());
}

#[test]
fn the_energies_are_the_published_ones() {
    assert_eq!(report(), "-0.169075164\n-0.169087605");
}
