//! A small game whose systems do as a script says, and write down all that they notice.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use sheaf_ecs::prelude::*;

use super::agents::{self, Cell};
use crate::fixtures::sorted;
use crate::parts::PlannedPanic;

pub const STEP: Duration = Duration::from_millis(10);
pub const PERIOD: Duration = Duration::from_millis(25);
pub const MAX_STEPS: u32 = 4;
pub const MAYFLIES: usize = 2;

#[derive(Component, Data, Clone)]
#[component(tracked, name = "GameHealth")]
pub struct Health(pub u32);

/// Events are numbered in the order sent.
#[derive(Event, Data, Clone)]
#[event(name = "GamePing")]
pub struct Ping(pub u32);

/// Goes up from a child, adds to the health of each entity that has any, and stops at a multiple of four.
#[derive(Event)]
#[event(bubbles = ChildOf)]
struct Cheer;

/// Every entity that a cheer has reached has this.
#[derive(Component, Data, Clone)]
#[component(name = "GameCheered", on_add = decorate)]
pub struct Cheered;

/// The being that a transient entity was made for. It is neither `Clone` nor `Data`.
#[derive(Component)]
pub struct SparkOf(pub Entity);

/// Only the hook of [`Cheered`] gives this.
#[derive(Component, Data, Clone)]
#[component(name = "GameMedal")]
pub struct Medal;

/// Lives for one frame. Its system runs beside the one that stages the script's changes.
#[derive(Component, Data, Clone)]
#[component(name = "GameMayfly")]
pub struct Mayfly;

#[derive(Component, Data, Clone)]
#[component(name = "GameLevel")]
pub struct Level;

#[derive(Component, Data, Clone)]
#[component(name = "GameMenu")]
pub struct Menu;

#[derive(Component, Data, Clone)]
#[component(name = "GameDialog")]
pub struct Dialog;

#[derive(Component, Data, Clone)]
#[component(name = "GameBattle")]
pub struct Battle;

#[derive(Component, Data, Clone)]
#[component(name = "GameChat")]
pub struct Chat;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    /// Its entities are paused while it is covered.
    Level,
    /// Its entities are disabled while it is covered.
    Menu,
    Dialog,
    /// It is nested in the level, and is paused as the level is.
    Battle,
    /// It is an overlay.
    Chat,
}

impl State {
    pub const ALL: [Self; 5] = [Self::Level, Self::Menu, Self::Dialog, Self::Battle, Self::Chat];
}

/// Evaluates `$body` with `$S` as the tag of `$state`.
macro_rules! with_tag {
    ($state:expr, |$S:ident| $body:expr) => {
        with_tag!($state, $S, $body, Level Menu Dialog Battle Chat)
    };
    ($state:expr, $S:ident, $body:expr, $($name:ident)*) => {
        match $state {$(
            State::$name => {
                type $S = $name;
                $body
            }
        )*}
    };
}

/// What a spawn says about the state that its entity belongs to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Unsaid,
    Nobody,
    Given(State),
}

impl Owner {
    fn tag(self) -> impl Bundle {
        let is = |state| self == Self::Given(state);
        (
            (self == Self::Nobody).then_some(Stateless),
            is(State::Level).then_some(Level),
            is(State::Menu).then_some(Menu),
            is(State::Dialog).then_some(Dialog),
            is(State::Battle).then_some(Battle),
            is(State::Chat).then_some(Chat),
        )
    }
}

/// A change that can be made at once or staged. An entity is known by its number in spawning order.
#[derive(Clone, Copy, Debug)]
pub enum Change<Who = usize> {
    Spawn {
        health: u32,
        owner: Owner,
        parent: Option<Who>,
    },
    SetHealth(Who, u32),
    RemoveHealth(Who),
    Despawn(Who),
    /// Makes the first a child of the second.
    Adopt(Who, Who),
    Pause(Who),
    Cheer(Who),
    SetWeather(u32),
    Push(State),
    Pop,
    Switch(State),
    End(State),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    Error,
    Panic,
}

/// What the systems are to do in the next frame.
#[derive(Resource, Clone, Default)]
#[resource(transient)]
pub struct Script {
    pub pings: Range<u32>,
    /// Whether every entity that is neither paused nor disabled gains health.
    pub heals: bool,
    pub changes: Vec<Change>,
    pub mishap: Option<Mishap>,
}

/// The id of each entity that was ever spawned, by number.
#[derive(Resource, Data, Clone, Default)]
#[data(name = "GameRoster")]
pub struct Roster(pub Vec<Entity>);

#[derive(Resource, Data, Clone)]
#[data(name = "GameWeather")]
pub struct Weather(pub u32);

/// What the start-up phase, a timer, an interval and an observer have counted.
#[derive(Resource, Data, Clone)]
#[data(name = "GameTally")]
pub struct Tally {
    pub start_ups: u64,
    timer: Timer,
    pub periods: u64,
    pub intervals: u64,
    pub cheers: u64,
}

/// The copies of one system, which are told apart by when they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Listener {
    First,
    EveryStep,
    EveryThirdStep,
    AfterTheSender,
    InLevel,
    Last,
    /// It remembers nothing, and runs in the steps in which a condition finds the weather changed.
    Forecaster,
    Screen,
}

/// What a listener noticed in one run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heard<Who> {
    /// Counted in a `Local`.
    pub runs: u32,
    pub pings: Vec<u32>,
    pub added: Vec<Who>,
    pub changed: Vec<(Who, u32)>,
    pub removed: Vec<Who>,
    /// The entities that have gained or lost a child.
    pub parents: Vec<Who>,
    /// The weather, if it has changed.
    pub weather: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Log<Who> {
    pub heard: BTreeMap<Listener, Vec<Heard<Who>>>,
    pub callbacks: Vec<(&'static str, State)>,
}

/// Systems only read this resource, so that it keeps none of them from running in parallel.
#[derive(Resource, Default)]
#[resource(transient)]
struct Logbook(Mutex<Log<u64>>);

type Watched<'w, F> = Query<'w, (Entity, &'static Health, Has<Disabled>), F>;

#[derive(SystemParam)]
struct Senses<'w> {
    pings: EventReader<'w, Ping>,
    added: Watched<'w, Added<Health>>,
    changed: Watched<'w, Changed<Health>>,
    removed: Removed<'w, Health>,
    parents: Query<'w, (Entity, Has<Disabled>), SourcesChanged<ChildOf>>,
    weather: Res<'w, Weather>,
}

fn listener(name: Listener) -> Systems {
    let listen = move |mut runs: Local<u32>, mut senses: Senses, logbook: Res<Logbook>| {
        *runs += 1;
        let heard = Heard {
            runs: *runs,
            pings: senses.pings.read().map(|ping| ping.0).collect(),
            added: senses.added.iter().map(|(id, ..)| id.to_bits()).collect(),
            changed: senses
                .changed
                .iter()
                .map(|(id, health, _)| (id.to_bits(), health.0))
                .collect(),
            removed: senses.removed.read().map(Entity::to_bits).collect(),
            parents: senses.parents.iter().map(|(id, _)| id.to_bits()).collect(),
            weather: senses.weather.is_changed().then_some(senses.weather.0),
        };
        logbook.0.lock().unwrap().heard.entry(name).or_default().push(heard);
    };
    listen.named(&format!("{name:?}"))
}

fn forecast(weather: Res<Weather>, logbook: Res<Logbook>) {
    let heard = Heard { weather: weather.is_changed().then_some(weather.0), ..Heard::default() };
    logbook.0.lock().unwrap().heard.entry(Listener::Forecaster).or_default().push(heard);
}

fn is_third_step(mut steps: Local<u32>) -> bool {
    *steps += 1;
    steps.is_multiple_of(3)
}

fn set_up(mut tally: ResMut<Tally>) {
    tally.start_ups += 1;
}

fn count_periods(mut tally: ResMut<Tally>, time: Res<Time>) {
    tally.periods += u64::from(tally.timer.advance(time.delta()));
}

fn count_intervals(mut tally: ResMut<Tally>) {
    tally.intervals += 1;
}

fn send(script: Res<Script>, mut pings: EventWriter<Ping>) {
    pings.send_batch(script.pings.clone().map(Ping));
}

fn heal(script: Res<Script>, mut patients: Query<&mut Health, Without<Paused>>) {
    if script.heals {
        patients.for_each(|health| health.0 += 1);
    }
}

fn hear_cheer(
    cheer: On<Cheer>,
    mut patients: Query<(&mut Health, Has<Disabled>)>,
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) -> Bubble {
    let entity = cheer.entity;
    tally.cheers += 1;
    // A later command of the same barrier may despawn it first.
    commands.queue(move |world: &mut World| _ = world.insert(entity, Cheered));
    let Ok((health, _)) = patients.get_mut(entity) else { return Bubble::Continue };
    health.0 += 1;
    if health.0.is_multiple_of(4) { Bubble::Stop } else { Bubble::Continue }
}

fn decorate(entity: Entity, _: &World, commands: &mut Commands) {
    commands.queue(move |world: &mut World| _ = world.insert(entity, Medal));
}

/// Makes a change through a `World` or through `Commands`, and gives the id that it hands out.
macro_rules! make {
    ($door:ident, $change:expr, $ids:expr, $check:expr) => {
        'made: {
            match $change {
                Change::Spawn { health, owner, parent } => {
                    let bundle = (Health(health), Cell::default(), owner.tag());
                    break 'made Some(match parent {
                        Some(parent) => $check($door.spawn_child($ids[parent], bundle)),
                        None => $door.spawn(bundle),
                    });
                }
                Change::SetHealth(who, health) => $check($door.insert($ids[who], Health(health))),
                Change::RemoveHealth(who) => $check($door.remove::<Health>($ids[who])),
                Change::Despawn(who) => $check($door.despawn($ids[who])),
                Change::Adopt(child, parent) => {
                    $check($door.relate($ids[child], ChildOf, $ids[parent]))
                }
                Change::Pause(who) => $check($door.insert($ids[who], Paused)),
                Change::Cheer(who) => _ = $door.trigger($ids[who], Cheer),
                Change::SetWeather(weather) => _ = $door.insert_resource(Weather(weather)),
                Change::Push(state) => with_tag!(state, |S| $check($door.push_state::<S>())),
                Change::Pop => $check($door.pop_state()),
                Change::Switch(state) => with_tag!(state, |S| $check($door.switch_state::<S>())),
                Change::End(state) => with_tag!(state, |S| $check($door.end_state::<S>())),
            }
            None
        }
    };
}

fn stage(script: Res<Script>, mut roster: ResMut<Roster>, mut commands: Commands) {
    for &change in &script.changes {
        let spawned = make!(commands, change, roster.0, std::convert::identity);
        roster.0.extend(spawned);
    }
}

fn hatch(old: Query<Entity, With<Mayfly>>, mut commands: Commands) {
    old.iter().for_each(|mayfly| commands.despawn(mayfly));
    for _ in 0..MAYFLIES {
        commands.spawn((Mayfly, Stateless));
    }
}

/// Gives some beings transient children that look like beings, and takes earlier ones away.
fn sparkle(
    beings: Query<Entity, (With<Health>, Without<Transient>)>,
    sparks: Query<Entity, With<Transient>>,
    mut commands: Commands,
) {
    sparks.iter().skip(6).for_each(|spark| commands.despawn(spark));
    for being in beings.iter().take(3) {
        commands.spawn_child(being, (Health(1), Cell::default(), SparkOf(being)));
    }
}

fn go_wrong(script: Res<Script>) -> Result<(), &'static str> {
    match script.mishap {
        None => Ok(()),
        Some(Mishap::Error) => Err("as scripted"),
        Some(Mishap::Panic) => PlannedPanic::raise(),
    }
}

/// If it is `reordered`, the listeners of each phase are added the other way round.
pub fn simulation(reordered: bool) -> Schedule {
    let mut listeners = [
        (Phase::First, listener(Listener::First)),
        (Phase::FixedUpdate, listener(Listener::EveryStep)),
        (Phase::FixedUpdate, listener(Listener::EveryThirdStep).run_if(is_third_step)),
        (Phase::FixedUpdate, forecast.run_if(resource_changed::<Weather>())),
        (Phase::Update, listener(Listener::AfterTheSender)),
        (
            Phase::Update,
            listener(Listener::InLevel).run_if(has_state::<Level>().and(in_state::<Level>())),
        ),
        (Phase::Last, listener(Listener::Last)),
    ];
    if reordered {
        listeners.reverse();
    }
    let mut schedule = Schedule::new();
    schedule.add(Phase::Startup, set_up);
    schedule.add(Phase::FixedUpdate, (count_periods, count_intervals.run_if(every(PERIOD))));
    schedule.add(Phase::FixedUpdate, agents::wandering());
    schedule.add(Phase::Update, (send, heal));
    schedule.add(Phase::PostUpdate, (hatch, stage, go_wrong));
    for (phase, systems) in listeners {
        schedule.add(phase, systems);
    }
    schedule
}

pub fn presentation() -> Schedule {
    let mut schedule = Schedule::presentation();
    schedule.add(Phase::Update, (listener(Listener::Screen), sparkle));
    schedule
}

/// Gives a world what is no part of its state: the definitions and the logbook.
pub fn define(world: &mut World) -> sheaf_ecs::Result<()> {
    world.insert_resource(Logbook::default());
    world.insert_resource(Script::default());
    world.track_links::<ChildOf>();
    world.observe(hear_cheer)?;
    agents::define(world)?;
    for state in State::ALL {
        let note = move |callback| {
            move |world: &mut World| {
                let logbook = world.resource::<Logbook>().unwrap();
                logbook.0.lock().unwrap().callbacks.push((callback, state));
            }
        };
        with_tag!(state, |S| {
            let builder = world.define_state::<S>();
            let builder = builder.on_enter(note("enter")).on_exit(note("exit"));
            let builder = builder.on_blur(note("blur")).on_focus(note("focus"));
            match state {
                State::Level => builder.while_covered(WhileCovered::Pause).register()?,
                State::Menu => builder.while_covered(WhileCovered::Disable).register()?,
                State::Dialog => builder.register()?,
                State::Battle => builder.within::<Level>().register()?,
                State::Chat => builder.overlay().register()?,
            }
        });
    }
    Ok(())
}

pub fn new_world() -> World {
    let mut world = World::new();
    define(&mut world).unwrap();
    agents::insert_resources(&mut world);
    world.insert_resource(Roster::default());
    world.insert_resource(Weather(0));
    world.insert_resource(Tally {
        start_ups: 0,
        timer: Timer::repeating(PERIOD),
        periods: 0,
        intervals: 0,
        cheers: 0,
    });
    world.insert_resource(Time::with_step(STEP, MAX_STEPS).unwrap());
    world
}

pub fn ids(world: &World) -> &[Entity] {
    &world.resource::<Roster>().unwrap().0
}

pub fn make_at_once(world: &mut World, change: Change) {
    let ids = ids(world).to_vec();
    let spawned = make!(world, change, ids, Result::unwrap);
    world.resource_mut::<Roster>().unwrap().0.extend(spawned);
}

pub fn has_tag(world: &World, entity: Entity, state: State) -> bool {
    with_tag!(state, |S| world.has::<S>(entity))
}

/// Empties the logbook. Entities are given as the bits of their ids.
pub fn take_log(world: &World) -> Log<u64> {
    std::mem::take(&mut world.resource::<Logbook>().unwrap().0.lock().unwrap())
}

/// As [`take_log`], with the entities' numbers in ascending order.
pub fn take_numbered_log(world: &World) -> Log<usize> {
    let number = |bits| ids(world).iter().position(|id| id.to_bits() == bits).unwrap();
    let numbered = |heard: Heard<u64>| Heard {
        runs: heard.runs,
        pings: heard.pings,
        added: sorted(heard.added.into_iter().map(number)),
        changed: sorted(heard.changed.into_iter().map(|(bits, health)| (number(bits), health))),
        removed: sorted(heard.removed.into_iter().map(number)),
        parents: sorted(heard.parents.into_iter().map(number)),
        weather: heard.weather,
    };
    let Log { heard, callbacks } = take_log(world);
    let heard =
        heard.into_iter().map(|(name, runs)| (name, runs.into_iter().map(numbered).collect()));
    Log { heard: heard.collect(), callbacks }
}
