//! Two worlds get the same inputs, and one is also watched and tossed about. They never differ.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

use crate::{Burning, FRAME, Follows, Glow, Hull, Level, Menu, Spark, Texture};

/// What the players do in one step.
#[derive(Resource, Data, Clone, Copy, Debug, Default)]
struct Input(u32);

/// Everything that the systems have seen, so that any difference reaches the checksum.
#[derive(Resource, Data, Clone, Default)]
struct Seen(u64);

impl Seen {
    fn note(&mut self, value: u64) {
        self.0 = self.0.wrapping_mul(31).wrapping_add(value);
    }
}

#[derive(Event, Data, Clone)]
struct Hit(Entity);

fn act(
    input: Res<Input>,
    ships: Query<Entity, With<Hull>>,
    mut hits: EventWriter<Hit>,
    mut commands: Commands,
) {
    let Input(choice) = *input;
    let ship = ships.iter().nth(choice as usize / 8 % ships.count().max(1));
    match (choice % 8, ship) {
        (0 | 1, _) | (_, None) => _ = commands.spawn(Hull(choice % 5 + 1)),
        (2, Some(ship)) => _ = commands.spawn_child(ship, Hull(2)),
        (3, Some(ship)) => commands.insert(ship, Burning(choice)),
        (4, Some(ship)) => commands.set_key(ship, "leader"),
        (5, Some(ship)) => _ = commands.clone_entity(ship),
        (_, Some(ship)) => hits.send(Hit(ship)),
    }
}

fn change_level(input: Res<Input>, mut commands: Commands) {
    match input.0 % 23 {
        0 => commands.switch_state::<Level>(),
        1 | 2 => commands.push_state::<Menu>(),
        3..6 => commands.pop_state(),
        _ => {}
    }
}

fn take_hits(mut hits: EventReader<Hit>, mut hulls: Query<&mut Hull>, mut commands: Commands) {
    for &Hit(ship) in hits.read() {
        if let Ok(hull) = hulls.get_mut(ship) {
            hull.0 = hull.0.saturating_sub(2);
            if hull.0 == 0 {
                commands.despawn(ship);
            }
        }
    }
}

fn survey(
    changed: Query<Entity, Changed<Hull>>,
    burning: Query<Entity, (With<Burning>, Without<Paused>)>,
    mut sunk: Removed<Hull>,
    (family, keys): (Relations<ChildOf>, Keys),
    mut steps: Local<u64>,
    mut seen: ResMut<Seen>,
) {
    *steps += 1;
    for ship in changed.iter().chain(burning.iter()).chain(sunk.read()).chain(keys.find("leader")) {
        seen.note(ship.to_bits() + family.descendants(ship).count() as u64 + *steps);
    }
}

fn decorate(
    ships: Query<Entity, (With<Hull>, Without<Texture>, Without<Transient>)>,
    mut commands: Commands,
) {
    for ship in &ships {
        commands.insert(ship, Texture);
        let halo = commands.spawn_child(ship, (Glow(3), Hull(1), Burning(1)));
        commands.relate(halo, Follows(1), ship);
        commands.set_key(halo, "leader");
    }
}

fn throw_sparks(mut hits: EventReader<Hit>, mut sunk: Removed<Hull>, mut commands: Commands) {
    (0..hits.read().count() + sunk.read().count()).for_each(|_| _ = commands.spawn(Glow(2)));
}

fn fade(mut sparks: Query<(Entity, &mut Glow), With<Transient>>, mut commands: Commands) {
    for (spark, glow) in &mut sparks {
        glow.0 = glow.0.saturating_sub(1);
        if glow.0 == 0 {
            commands.despawn(spark);
        }
    }
}

/// A world with its program.
struct Peer {
    world: World,
    simulation: Schedule,
    screen: Schedule,
    /// The state after each step so far, unless the world was made anew since.
    past: Vec<Snapshot>,
}

impl Peer {
    fn new() -> Result<Self> {
        let mut world = World::new();
        world.insert_resource(Seen(0));
        let level = world.define_state::<Level>().while_covered(WhileCovered::Pause);
        level.on_enter(|world| _ = world.spawn(Hull(world.len() as u32 + 3))).register()?;
        world.on_remove::<Burning>(|_, world, commands| {
            _ = commands.spawn(Hull(world.len() as u32 % 3 + 1))
        });
        let mut simulation = Schedule::new();
        let on_odd_inputs = |input: Res<Input>| input.0 % 2 == 1;
        simulation
            .add(Phase::FixedUpdate, (act, change_level, take_hits.run_if(on_odd_inputs), survey));
        let mut screen = Schedule::presentation();
        screen.add(Phase::Update, (decorate, throw_sparks, fade));
        Ok(Self { world, simulation, screen, past: Vec::new() })
    }

    fn step(&mut self, input: Input) -> Result<()> {
        self.world.insert_resource(input);
        self.simulation.step(&mut self.world)
    }

    fn saved(&self) -> Result<Vec<u8>> {
        let mut save = Vec::new();
        self.world.save(&mut save).map(|()| save)
    }

    /// `inputs` are those of the steps so far.
    fn suffer(&mut self, disturbance: &Disturbance, inputs: &[Input]) -> Result<()> {
        match disturbance {
            Disturbance::Draw => self.screen.run(&mut self.world, FRAME)?,
            Disturbance::Spark => _ = self.world.spawn((Spark, Hull(1), Burning(1))),
            Disturbance::Inspect => {
                let tick = self.world.tick();
                assert_eq!(
                    self.world.query::<&Hull>().filter::<Changed<Hull>>().since(tick).count(),
                    0
                );
                self.world.saver().entities(self.world.query::<Entity>().iter()).save(Vec::new())?;
            }
            Disturbance::Ask => {
                let ask = |changed: Query<&Hull, Changed<Hull>>,
                           mut hits: EventReader<Hit>,
                           mut asked: Local<usize>| {
                    *asked += changed.count() + hits.read().count();
                };
                self.world.run(ask)?;
            }
            Disturbance::Mispredict(guesses) => {
                let truth = self.world.snapshot()?;
                for guess in guesses {
                    self.step(*guess)?;
                    self.screen.run(&mut self.world, FRAME)?;
                }
                self.world.restore(&truth)?;
            }
            Disturbance::Visit(depth) | Disturbance::Replay(depth) => {
                let Some(from) = self.past.len().checked_sub(depth + 1) else { return Ok(()) };
                self.world.restore(&self.past[from])?;
                self.screen.run(&mut self.world, FRAME)?;
                match disturbance {
                    Disturbance::Visit(_) => self.world.restore(&self.past[from + depth])?,
                    _ => inputs[inputs.len() - depth..]
                        .iter()
                        .try_for_each(|input| self.step(*input))?,
                }
            }
            Disturbance::Reload => _ = self.world.load(&*self.saved()?)?,
            Disturbance::Restart => {
                let save = self.saved()?;
                *self = Self::new()?;
                self.world.load(&*save)?;
            }
        }
        Ok(())
    }
}

/// Something that happens to only one of the peers.
#[derive(Clone, Debug)]
enum Disturbance {
    Draw,
    Spark,
    Inspect,
    Ask,
    Mispredict(Vec<Input>),
    /// Goes back so many steps, and then restores the present.
    Visit(usize),
    /// Goes back so many steps, and takes them again.
    Replay(usize),
    Reload,
    Restart,
}

fn input() -> impl Strategy<Value = Input> {
    (0..4096_u32).prop_map(Input)
}

fn disturbance() -> impl Strategy<Value = Disturbance> {
    prop_oneof![
        6 => Just(Disturbance::Draw),
        2 => Just(Disturbance::Spark),
        1 => Just(Disturbance::Inspect),
        2 => Just(Disturbance::Ask),
        2 => prop::collection::vec(input(), 1..4).prop_map(Disturbance::Mispredict),
        2 => (1..6_usize).prop_map(Disturbance::Visit),
        2 => (1..6_usize).prop_map(Disturbance::Replay),
        1 => Just(Disturbance::Reload),
        1 => Just(Disturbance::Restart),
    ]
}

fn play(frames: &[(Input, Vec<Disturbance>)]) -> Result<()> {
    let mut headless = Peer::new()?;
    let mut watched = Peer::new()?;
    let mut inputs = Vec::new();
    for (input, disturbances) in frames {
        inputs.push(*input);
        headless.step(*input)?;
        watched.step(*input)?;
        watched.past.push(watched.world.snapshot()?);
        let agree = |watched: &Peer, after| -> Result<()> {
            let differences = headless.world.diff(&watched.world)?;
            assert!(differences.is_empty(), "after {after:?}: {differences}");
            assert_eq!(headless.world.checksum()?, watched.world.checksum()?, "after {after:?}");
            Ok(())
        };
        agree(&watched, None)?;
        for disturbance in disturbances {
            watched.suffer(disturbance, &inputs)?;
            agree(&watched, Some(disturbance))?;
        }
    }
    Ok(())
}

/// `SHEAF_MODEL_CASES` and `SHEAF_MODEL_SEED` work as they do for the model test.
#[test]
#[ignore = "read-only one-off systems still change the state"]
fn a_watched_world_agrees_with_a_headless_one_on_every_frame() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let config = Config {
        cases: setting("SHEAF_MODEL_CASES", 60) as u32,
        rng_seed: RngSeed::Fixed(setting("SHEAF_MODEL_SEED", 1)),
        failure_persistence: None,
        ..Config::default()
    };
    let frame = (input(), prop::collection::vec(disturbance(), 0..4));
    let outcome = TestRunner::new(config).run(&prop::collection::vec(frame, 1..50), |frames| {
        play(&frames).map_err(|error| TestCaseError::fail(error.to_string()))
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
