//! A server shows a crowd to many clients over a lossy network in memory, and counts its bytes.
//!
//! `cargo run --release -p sheaf-net --example crowd -- --clients 100 --entities 5000 --loss 0.05`

use std::time::{Duration, Instant};

use clap::{Command, arg, value_parser};
use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;
use sheaf_net::prelude::*;

const STEP: Duration = Duration::from_nanos(1_000_000_000 / 30);
/// Each entity has this many square metres, so a client sees about 250 of them.
const ROOM: f32 = 50.0;
const VIEWER: Viewer = Viewer { radius: 62.0, margin: 3.0 };

/// In metres. `y` is the height.
#[derive(Component, Data, Clone, Copy, PartialEq)]
struct Position {
    x: f32,
    y: f32,
    z: f32,
}

/// In degrees.
#[derive(Component, Data, Clone, Copy, PartialEq)]
struct Heading(f32);

/// In metres per second. Only the server has it.
#[derive(Component)]
struct Speed(f32);

/// Half the side of the square that the crowd keeps to.
#[derive(Resource)]
struct Edge(f32);

fn protocol() -> Protocol {
    let mut protocol = Protocol::new("crowd");
    protocol.component::<Position>().precision(0.01).interpolated();
    protocol.component::<Heading>().precision(1.0);
    protocol
}

fn on_ground(x: f32, z: f32) -> Position {
    Position { x, y: 3.0 * (x / 40.0).sin() * (z / 50.0).cos(), z }
}

fn walk(
    walkers: Query<(Entity, &mut Position, &mut Heading, &Speed)>,
    edge: Res<Edge>,
    random: Res<Random>,
    time: Res<Time>,
) {
    for (walker, position, heading, speed) in walkers {
        let mut dice = random.stream(walker);
        if position.x.abs().max(position.z.abs()) > edge.0 {
            heading.0 = position.z.atan2(position.x).to_degrees() + 180.0;
        } else if dice.random::<f32>() < time.delta_secs() {
            heading.0 = dice.random_range(0.0..360.0);
        }
        let (sine, cosine) = heading.0.to_radians().sin_cos();
        let stride = speed.0 * time.delta_secs();
        *position = on_ground(position.x + cosine * stride, position.z + sine * stride);
    }
}

/// Spawns the crowd. A fifth of it walks, and each client is one of the first.
fn populate(world: &mut World, options: &Options) {
    let mut dice = Random::new(options.seed);
    let edge = (options.entities as f32 * ROOM).sqrt() / 2.0;
    for number in 0..options.entities {
        let is_client = number < options.clients;
        // Clients start where they have a full view.
        let reach = if is_client { (edge - VIEWER.radius).max(1.0) } else { edge };
        let position =
            on_ground(dice.random_range(-reach..reach), dice.random_range(-reach..reach));
        let speed = (number < options.entities / 5).then(|| Speed(dice.random_range(0.5..5.0)));
        let client = is_client.then_some((Owner(ClientId(number)), VIEWER));
        world.spawn((Replicated, position, Heading(dice.random_range(0.0..360.0)), speed, client));
    }
    world.insert_resource(Edge(edge));
    world.insert_resource(dice);
}

struct Options {
    clients: u64,
    entities: u64,
    loss: f64,
    seconds: u32,
    seed: u64,
}

struct Game {
    world: World,
    rules: Schedule,
    server: Server,
    clients: Vec<(World, Client)>,
}

impl Game {
    fn new(options: &Options) -> Result<Self> {
        let network = MemoryNetwork::new(options.seed);
        let delay = Duration::from_millis(40);
        network.set_conditions(NetworkConditions {
            delay,
            jitter: delay,
            loss: options.loss,
            duplication: 0.0,
        });

        let mut world = World::new();
        world.insert_resource(Time::with_step(STEP, 1)?);
        populate(&mut world, options);
        let mut rules = Schedule::new();
        rules.add(Phase::FixedUpdate, walk);
        let mut server = Server::new(&mut world, &protocol(), network.server())?;
        server.limit_by_distance(&mut world, |position: &Position| [position.x, position.z])?;

        let mut clients = Vec::new();
        for id in (0..options.clients).map(ClientId) {
            let mut world = World::new();
            let client = Client::new(&mut world, &protocol(), network.connect(id))?;
            clients.push((world, client));
        }
        Ok(Self { world, rules, server, clients })
    }

    /// Plays for so many seconds, and returns the time that the server took.
    fn play(&mut self, seconds: u32) -> Result<Duration> {
        let mut serving = Duration::ZERO;
        for _ in 0..30 * seconds {
            let start = Instant::now();
            self.server.run(&mut self.world, &mut self.rules, STEP)?;
            serving += start.elapsed();
            for (world, client) in &mut self.clients {
                client.run_without_prediction(world, STEP)?;
            }
        }
        Ok(serving)
    }

    fn bytes_sent(&self) -> u64 {
        self.server.traffic().map(|traffic| traffic.bytes).sum()
    }

    /// Whether each client has all within its radius, nothing beyond its margin, and the right values.
    fn has_converged(&self) -> bool {
        let crowd = self.world.query::<(Entity, &Position, &Heading)>();
        self.world.query::<(&Owner, &Position)>().iter().all(|(owner, eye)| {
            let (world, client) = &self.clients[owner.0.0 as usize];
            crowd.iter().all(|(entity, position, heading)| {
                let distance = (position.x - eye.x).hypot(position.z - eye.z);
                let Some(copy) = client.copy_of(entity) else {
                    return distance > VIEWER.radius - 0.01;
                };
                distance < VIEWER.radius + VIEWER.margin + 0.01
                    && world
                        .get::<(Position, Heading)>(copy)
                        .is_ok_and(|one| one == (position, heading))
            })
        })
    }
}

/// Returns the kilobits per second that each client got, and whether all of them converged.
fn measure(options: &Options) -> Result<(f64, bool)> {
    let mut game = Game::new(options)?;
    game.play(3)?;
    let before = game.bytes_sent();
    let serving = game.play(options.seconds)?;
    let kilobits = (game.bytes_sent() - before) as f64 * 8.0 / 1000.0;
    let seen: usize = game.clients.iter().map(|(world, _)| world.len()).sum();
    println!("entities per client: {}", seen / game.clients.len());
    println!("server's time per tick: {:.2?}", serving / (30 * options.seconds));

    // The network goes on losing packets, and only the crowd comes to rest.
    game.rules.remove(walk);
    game.play(3)?;
    Ok((kilobits / f64::from(options.seconds) / options.clients as f64, game.has_converged()))
}

fn main() -> Result<()> {
    let mut command = Command::new("crowd").args([
        arg!(--clients <N>).value_parser(value_parser!(u64).range(1..)).default_value("100"),
        arg!(--entities <N>).value_parser(value_parser!(u64)).default_value("5000"),
        arg!(--loss <PART> "The part of the packets that is lost")
            .value_parser(value_parser!(f64))
            .default_value("0"),
        arg!(--seconds <N>).value_parser(value_parser!(u32).range(1..=3600)).default_value("10"),
        arg!(--seed <N>).value_parser(value_parser!(u64)).default_value("1"),
    ]);
    let flags = command.get_matches_mut();
    let number = |name| *flags.get_one::<u64>(name).expect("it has a default");
    let options = Options {
        clients: number("clients"),
        entities: number("entities"),
        loss: *flags.get_one("loss").expect("it has a default"),
        seconds: *flags.get_one("seconds").expect("it has a default"),
        seed: number("seed"),
    };
    if options.clients > options.entities || !(0.0..1.0).contains(&options.loss) {
        let problem = "each client needs an entity, and the loss must be at least 0 and below 1";
        command.error(clap::error::ErrorKind::ValueValidation, problem).exit();
    }
    let (kilobits, has_converged) = measure(&options)?;
    println!("kbit/s per client: {kilobits:.1}");
    println!("converged: {}", if has_converged { "yes" } else { "no" });
    Ok(())
}

#[test]
fn a_small_crowd_converges_within_its_bytes() -> Result<()> {
    let options = Options { clients: 2, entities: 600, loss: 0.2, seconds: 2, seed: 1 };
    let (kilobits, has_converged) = measure(&options)?;
    assert!(has_converged && kilobits < 50.0, "{kilobits}");
    Ok(())
}
