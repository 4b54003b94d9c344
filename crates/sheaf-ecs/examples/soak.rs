//! Checks that memory returns after ten million entities, and stays flat through a day of churn.
//!
//! `cargo run --release --example soak --features save` exits with a failure if it does not.

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Command, arg, value_parser};
use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prelude::*;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

#[allow(unsafe_code)]
mod heap {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    static LIVE: AtomicUsize = AtomicUsize::new(0);

    struct Counting;

    // SAFETY: every call is passed on to the system's allocator.
    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            LIVE.fetch_add(layout.size(), Relaxed);
            // SAFETY: the caller's promise.
            unsafe { System.alloc(layout) }
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            LIVE.fetch_sub(layout.size(), Relaxed);
            // SAFETY: the caller's promise.
            unsafe { System.dealloc(block, layout) }
        }
    }

    #[global_allocator]
    static ALLOCATOR: Counting = Counting;

    /// The bytes that are allocated and not yet freed.
    pub fn live() -> usize {
        LIVE.load(Relaxed)
    }
}

/// What caches and the high-water marks of buffers may add without counting as growth.
const SLACK: usize = 32 << 10;
/// A world remembers the generation of every index that it has used, and lists the free ones.
const BYTES_PER_DEAD_ID: usize = 21;

fn main() -> ExitCode {
    let count = |least: i64| value_parser!(u32).range(least..);
    let command = Command::new("soak").about("Checks that memory returns and stays flat").args([
        arg!(--entities <COUNT> "Entities alive at once")
            .value_parser(count(0))
            .default_value("10000000"),
        arg!(--hours <COUNT> "Simulated hours").value_parser(count(0)).default_value("24"),
        arg!(--"warm-up" <HOURS> "Hours in which memory may grow")
            .value_parser(count(1))
            .default_value("2"),
        arg!(--"frames-per-hour" <COUNT> "Frames in each")
            .value_parser(count(1))
            .default_value("216000"),
    ]);
    let arguments = command.get_matches();
    let get = |name| *arguments.get_one::<u32>(name).expect("it has a default");
    let run_day = |()| day(get("hours"), get("warm-up"), get("frames-per-hour").into());
    match crowd(get("entities")).and_then(run_day) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn ensure(holds: bool, problem: &str) -> Outcome {
    if holds { Ok(()) } else { Err(problem.into()) }
}

#[derive(Component, Data, Clone, Copy)]
#[component(soa)]
struct Position {
    x: u32,
    y: u32,
}

#[derive(Component, Data, Clone, Copy)]
#[component(tracked)]
struct Hull(u32);

#[derive(Component, Data, Clone)]
struct Title(String);

#[derive(Component, Data, Clone)]
#[component(sparse)]
struct Burning(u32);

/// Twice spawns, changes, checks and despawns `count` entities.
fn crowd(count: u32) -> Outcome {
    println!("{count} entities");
    let (before, mut world) = (heap::live(), World::new());
    let used = || heap::live().saturating_sub(before);
    for round in 1..=2 {
        let ship = |n| (Position { x: n, y: 0 }, Hull(n % 7));
        let ships: Vec<Entity> = world.spawn_batch((0..count).map(ship)).collect();
        world.query_mut::<(&mut Position, &Hull)>().for_each(|(at, hull)| at.y += hull.0);
        for (ship, n) in ships.iter().zip(0..count).step_by(16) {
            world.insert(ship, (Title(n.to_string()), Burning(n)))?;
        }
        let tick = world.tick();
        world.query_mut::<&mut Hull>().with::<Burning>().for_each(|hull| hull.0 += 10);
        let changed = world.query::<Entity>().filter::<Changed<Hull>>().since(tick).count();
        ensure(changed == count.div_ceil(16) as usize, "the wrong rows count as changed")?;
        let full = used();
        for (ship, n) in ships.iter().zip(0..count) {
            let (at, hull, rest) = world.get::<(Position, Hull, Option<(Title, Burning)>)>(ship)?;
            let is_right = match rest {
                Some((title, fire)) => (title.0.parse(), fire.0, hull.0) == (Ok(n), n, n % 7 + 10),
                None => n % 16 != 0 && hull.0 == n % 7,
            };
            ensure(is_right && (at.x, at.y) == (n, n % 7), "an entity has a wrong value")?;
            world.despawn(ship)?;
        }
        ensure(world.is_empty(), "entities are left")?;
        drop(ships);
        world.shrink_to_fit();
        println!("  round {round}: {full} bytes when full, {} when empty and shrunk", used());
        let allowed = BYTES_PER_DEAD_ID * count as usize + SLACK;
        ensure(used() <= allowed, "an empty world holds more than its dead ids")?;
    }
    drop(world);
    println!("  {} bytes once the world is dropped", used());
    ensure(used() <= SLACK, "a dropped world has not freed its memory")
}

/// The frames that it has left.
#[derive(Component, Data, Clone, Copy)]
struct Fuse(u32);

#[derive(Relation, Data, Clone)]
struct Escorts(Vec<u32>);

#[derive(Event, Data, Clone)]
struct Hit(Entity);

#[derive(Resource, Data, Clone, Default)]
struct Tally {
    sunk: u64,
    damaged: u64,
}

#[derive(Component, Data, Clone)]
struct Voyage;

#[derive(Component, Data, Clone)]
struct Menu;

/// Every ship has a title, a key and a place in the index that none has had before.
fn launch(mut frame: Local<u32>, keys: Keys, mut commands: Commands) {
    *frame += 1;
    if frame.is_multiple_of(3) {
        let (n, title) = (*frame, format!("ship {:010}", *frame));
        let parts = (Position { x: n, y: 0 }, Hull(9), Fuse(20 + n % 64), Title(title.clone()));
        let ship = commands.spawn(parts);
        commands.set_key(ship, title);
        commands.spawn_child(ship, Position { x: n, y: 1 });
        if let Some(leader) = keys.find(format!("ship {:010}", n - 3)) {
            commands.relate(ship, Escorts(vec![n]), leader);
        }
    }
    match *frame % 600 {
        500 => commands.push_state::<Menu>(),
        560 => commands.pop_state(),
        _ => {}
    }
}

fn sail(mut ships: Query<&mut Position, (With<Hull>, Without<Paused>)>) {
    ships.for_each(|at| at.y += 1);
}

fn fire(by_x: ValueIndex<Position, u32>, mut hits: EventWriter<Hit>) {
    by_x.iter().skip(4).take(2).for_each(|(_, target)| hits.send(Hit(target)));
}

fn strike(mut hits: EventReader<Hit>, mut hulls: Query<&mut Hull>, mut commands: Commands) {
    for &Hit(target) in hits.read() {
        let Ok(hull) = hulls.get_mut(target) else { continue };
        hull.0 = hull.0.saturating_sub(1);
        match hull.0 % 2 {
            0 => commands.insert(target, Burning(hull.0)),
            _ => commands.remove::<Burning>(target),
        }
    }
}

fn expire(mut fuses: Query<(Entity, &mut Fuse)>, mut commands: Commands) {
    fuses.for_each(|(entity, fuse)| {
        fuse.0 -= 1;
        if fuse.0 == 0 {
            commands.despawn(entity);
        }
    });
}

fn count(mut gone: Removed<Hull>, hit: Query<Entity, Changed<Hull>>, mut tally: ResMut<Tally>) {
    tally.sunk += gone.read().count() as u64;
    tally.damaged += hit.iter().count() as u64;
}

fn draw(mut gone: Removed<Hull>, hit: Query<&Hull, Changed<Hull>>, mut hits: EventReader<Hit>) {
    std::hint::black_box(gone.read().count() + hit.iter().count() + hits.read().count());
}

/// A small game that rolls back and replays, and a client that follows it.
struct Game {
    world: World,
    simulation: Schedule,
    drawing: Schedule,
    ring: SnapshotRing,
    feed: Feed,
    client: World,
    replica: Replica,
}

impl Game {
    fn new() -> Outcome<Self> {
        let mut world = World::new();
        world.insert_resource(Tally::default());
        world.add_value_index(|at: &Position| at.x)?;
        world.on_remove::<Hull>(|_, _, commands| _ = commands.spawn(Fuse(5)));
        world.define_state::<Voyage>().while_covered(WhileCovered::Pause).register()?;
        world.push_state::<Voyage>()?;
        let (mut simulation, mut drawing) = (Schedule::new(), Schedule::presentation());
        simulation.add(Phase::FixedUpdate, (launch, sail, fire, strike, expire, count));
        simulation.set_threads(1);
        drawing.add(Phase::Update, draw).set_threads(1);
        let (ring, feed, client, replica) =
            (SnapshotRing::new(4), Feed::new(), World::new(), Replica::new());
        Ok(Self { world, simulation, drawing, ring, feed, client, replica })
    }

    /// All of a frame that a replay repeats.
    fn simulate(&mut self, frame: u64) -> Outcome {
        if frame.is_multiple_of(4) {
            self.ring.record(&mut self.world, frame)?;
        }
        self.simulation.step(&mut self.world)?;
        let first = self.world.query::<Entity>().with::<Hull>().iter().next();
        if let Some(ship) = first.filter(|_| frame.is_multiple_of(10)) {
            let mut tx = self.world.transaction();
            tx.get_mut::<Title>(ship)?.0.push('!');
            tx.despawn(ship)?;
            tx.spawn((Fuse(8), Burning(1)));
            if frame.is_multiple_of(20) { tx.commit()? } else { tx.rollback() }
        }
        Ok(())
    }

    fn play(&mut self, frame: u64) -> Outcome {
        self.simulate(frame)?;
        if frame % 60 == 59 {
            let checksum = self.world.checksum()?;
            self.ring.restore(&mut self.world, frame - 7)?;
            (frame - 7..=frame).try_for_each(|frame| self.simulate(frame))?;
            ensure(self.world.checksum()? == checksum, "a replay has ended differently")?;
        }
        if frame.is_multiple_of(12) {
            self.replica.apply(&mut self.client, &self.feed.delta(&self.world)?)?;
            let [ours, theirs] = [&self.world, &self.client].map(|world| {
                (world.len(), world.query::<&Hull>().iter().map(|hull| hull.0).sum::<u32>())
            });
            ensure(ours == theirs, "the replica differs from its source")?;
        }
        Ok(self.drawing.run(&mut self.world, Duration::from_secs(1) / 60)?)
    }
}

fn day(hours: u32, warm_up: u32, frames_per_hour: u64) -> Outcome {
    println!("{hours} hours of {frames_per_hour} frames");
    let (before, mut game) = (heap::live(), Game::new()?);
    let (mut warm, mut most) = (0, 0);
    for hour in 1..=hours {
        let end = u64::from(hour) * frames_per_hour;
        (end - frames_per_hour..end).try_for_each(|frame| game.play(frame))?;
        let (bytes, world) = (heap::live().saturating_sub(before), &game.world);
        let (entities, sunk) = (world.len(), world.resource::<Tally>()?.sunk);
        println!("  hour {hour:2}: {bytes} bytes, {entities} entities, {sunk} ships sunk so far");
        most = most.max(bytes);
        if hour <= warm_up {
            warm = most;
        }
    }
    ensure(most <= warm + SLACK, &format!("memory grew by {} bytes after warming up", most - warm))
}

#[test]
fn a_short_soak_passes() {
    crowd(20_000).unwrap();
    day(4, 2, 600).unwrap();
}
