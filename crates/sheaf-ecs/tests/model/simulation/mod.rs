//! Schedules, events, observers, hooks, `Local`s, states and presentation behave as plain lists do.
//!
//! One game is played twice. The client is drawn, with sparks, and keeps its world. The server
//! is never drawn, uses threads, and is restarted from saves, stores and forks. Both must match the
//! oracle, and have the same checksum. A spectator follows the client through deltas.

mod agents;
mod expected;
mod game;
mod spectator;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

use super::panics::catch;
use super::saves::bytes;
use super::{check_cases, sequences};
use expected::Expected;
use game::*;
use spectator::Spectator;

#[derive(Clone, Debug)]
enum Action {
    Frame {
        millis: u64,
        pings: u32,
        heals: bool,
        wishes: Vec<Change<Index>>,
        mishap: Option<Mishap>,
    },
    Step,
    AtOnce(Change<Index>),
    SendPing,
    Draw,
    /// Runs a system that only reads, once.
    Look,
    Remember,
    Restore(Index),
    Load(Index),
    /// The server goes on in a new world from a save. Both peers build their schedules again, in
    /// the first order or the other.
    Restart(bool),
    /// The server goes on in a fork of the client.
    Fork,
    /// The server goes on in a new world from its store.
    Recover,
}

fn wish() -> impl Strategy<Value = Change<Index>> {
    let who = any::<Index>;
    let state = || select(&State::ALL[..]);
    let owner = prop_oneof![
        4 => Just(Owner::Unsaid),
        1 => Just(Owner::Nobody),
        2 => state().prop_map(Owner::Given),
    ];
    let spawn = (0..100_u32, owner, any::<Option<Index>>());
    prop_oneof![
        8 => spawn.prop_map(|(health, owner, parent)| Change::Spawn { health, owner, parent }),
        4 => (who(), 0..100_u32).prop_map(|(who, health)| Change::SetHealth(who, health)),
        3 => who().prop_map(Change::RemoveHealth),
        2 => who().prop_map(Change::Despawn),
        4 => (who(), who()).prop_map(|(child, parent)| Change::Adopt(child, parent)),
        1 => who().prop_map(Change::Pause),
        3 => who().prop_map(Change::Cheer),
        1 => (0..100_u32).prop_map(Change::SetWeather),
        5 => state().prop_map(Change::Push),
        1 => state().prop_map(Change::End),
        1 => Just(Change::Pop),
        2 => state().prop_map(Change::Switch),
    ]
}

fn action() -> impl Strategy<Value = Action> {
    let mishap = prop::option::weighted(0.15, select(&[Mishap::Error, Mishap::Panic]));
    let wishes = prop::collection::vec(wish(), 0..8);
    let frame = (select(&[0, 3, 10, 17, 75]), 0..4_u32, any::<bool>(), wishes, mishap);
    prop_oneof![
        12 => frame.prop_map(|(millis, pings, heals, wishes, mishap)| {
            Action::Frame { millis, pings, heals, wishes, mishap }
        }),
        2 => Just(Action::Step),
        6 => wish().prop_map(Action::AtOnce),
        1 => Just(Action::SendPing),
        6 => Just(Action::Draw),
        1 => Just(Action::Look),
        3 => Just(Action::Remember),
        3 => any::<Index>().prop_map(Action::Restore),
        1 => any::<Index>().prop_map(Action::Load),
        1 => any::<bool>().prop_map(Action::Restart),
        1 => Just(Action::Fork),
        2 => Just(Action::Recover),
    ]
}

struct Peer {
    world: World,
    schedule: Schedule,
}

impl Peer {
    fn server(world: World, reordered: bool) -> Self {
        let mut schedule = simulation(reordered);
        schedule.set_always_parallel(true);
        Self { world, schedule }
    }

    fn run(&mut self, length: Duration, script: &Script) {
        self.world.insert_resource(script.clone());
        let outcome = catch(|| self.schedule.run(&mut self.world, length));
        match (script.mishap, outcome) {
            (None, Some(Ok(_))) | (Some(Mishap::Error), Some(Err(Error::SystemFailed { .. }))) => {
                assert_eq!(self.schedule.last_frame().skipped().count(), 0);
            }
            // The commands that the frame had staged wait for the next barrier.
            (Some(Mishap::Panic), None) => assert!(self.world.flush().unwrap().is_empty()),
            (mishap, outcome) => panic!("a frame with {mishap:?} gave {outcome:?}"),
        }
    }

    fn check(&self, expected: &Expected, log: &Log<usize>) {
        let world = &self.world;
        let sparks = world.query::<(Entity, &SparkOf)>().with::<Option<Disabled>>();
        for (spark, being) in sparks.iter() {
            assert_eq!(world.parent(spark), Some(being.0));
            let is_in = |state| has_tag(world, spark, state);
            assert!(
                State::ALL.iter().all(|state| !is_in(*state) || expected.stack.contains(state))
            );
            let rests_in = |state| is_in(state) && expected.is_covered(state);
            assert_eq!(
                world.has::<Paused>(spark),
                rests_in(State::Level) || rests_in(State::Battle)
            );
            assert_eq!(world.has::<Disabled>(spark), rests_in(State::Menu));
        }
        assert_eq!(world.len(), expected.beings.len() + MAYFLIES + sparks.count());
        expected.walk.check(world);
        assert_eq!(world.time().steps(), expected.steps);
        let Tally { start_ups, periods, intervals, cheers, .. } = *world.resource().unwrap();
        let due = (STEP * expected.steps as u32).div_duration_f64(PERIOD) as u64;
        assert_eq!([start_ups, periods, intervals, cheers], [1, due, due, expected.cheers]);
        let stack = Vec::from_iter(expected.stack.iter().map(|state| format!("Game{state:?}")));
        assert_eq!(Vec::from_iter(world.states().map(|tag| tag.name())), stack);
        for (who, being) in &expected.beings {
            let entity = ids(world)[*who];
            assert_eq!(world.get::<Health>(entity).ok().map(|health| health.0), being.health);
            assert_eq!(world.parent(entity), being.parent.map(|parent| ids(world)[parent]));
            for state in State::ALL {
                assert_eq!(
                    has_tag(world, entity, state),
                    being.owner == Owner::Given(state),
                    "{being:?}"
                );
            }
            let honours = [world.has::<Cheered>(entity), world.has::<Medal>(entity)];
            assert_eq!(honours, [being.was_cheered; 2]);
            assert_eq!(world.has::<Paused>(entity), expected.is_paused(being));
            assert_eq!(world.has::<Disabled>(entity), expected.is_disabled(being));
        }
        let [found, wanted] = [take_numbered_log(world), log.clone()].map(|mut log| {
            for heard in log.heard.values_mut().flatten() {
                heard.parents.retain(|who| !expected.doubtful_parents.contains(who));
            }
            log
        });
        assert_eq!(found, wanted);
    }
}

/// The client's presentation, and the picture that it keeps from what it is told.
struct Screen {
    schedule: Schedule,
    runs: u32,
    health: BTreeMap<u64, u32>,
    weather: u32,
    /// The first ping that was sent since it was last drawn, and since the world last jumped.
    next_ping: u32,
    has_jumped: bool,
    /// Every ping that it has heard, in any timeline.
    known_pings: BTreeSet<u32>,
}

impl Screen {
    fn draw(&mut self, world: &mut World, expected: &Expected) {
        self.schedule.run(world, Duration::from_millis(7)).unwrap();
        let heard = take_log(world).heard.remove(&Listener::Screen).unwrap().remove(0);
        self.runs += 1;
        assert_eq!(heard.runs, self.runs);

        heard.removed.iter().for_each(|bits| _ = self.health.remove(bits));
        let is_simulated = |bits| !Entity::from_bits(bits).unwrap().is_transient();
        self.health.extend(heard.changed.into_iter().filter(|(bits, _)| is_simulated(*bits)));
        let beings = expected.beings.iter();
        let health = beings.filter_map(|(who, it)| Some((ids(world)[*who].to_bits(), it.health?)));
        assert_eq!(self.health, health.collect());
        self.weather = heard.weather.unwrap_or(self.weather);
        assert_eq!(self.weather, expected.weather);

        // Pings from before a jump may come first, if they were unread and were not undone.
        // A replay's ping is passed over if it was heard in the same step, which `effects` models.
        let is_due = |ping: &u32| !self.known_pings.contains(ping) || heard.pings.contains(ping);
        let new_pings = Vec::from_iter((self.next_ping..expected.pings_sent).filter(is_due));
        self.known_pings.extend(&heard.pings);
        assert!(heard.pings.ends_with(&new_pings), "{:?} lacks {new_pings:?}", heard.pings);
        assert!(self.has_jumped || heard.pings == new_pings, "{:?} has old ones", heard.pings);
        let are_distinct = heard.pings.is_sorted_by(|a, b| a < b);
        assert!(are_distinct, "{:?} repeats one", heard.pings);
        let were_sent = heard.pings.iter().all(|ping| *ping < expected.pings_sent);
        assert!(were_sent, "{:?} has an undone one", heard.pings);
        self.next_ping = expected.pings_sent;
        self.has_jumped = false;
    }
}

struct Match {
    client: Peer,
    server: Peer,
    screen: Screen,
    spectator: Spectator,
    /// The server's store and its disk, from its first recovery until it gets another world.
    #[cfg(feature = "store")]
    keeper: Option<(Store, crate::disk::Disk)>,
    expected: Expected,
    moments: Vec<(Snapshot, Vec<u8>, Expected)>,
}

impl Match {
    fn new() -> Self {
        let screen = Screen {
            schedule: presentation(),
            runs: 0,
            health: BTreeMap::new(),
            weather: 0,
            next_ping: 0,
            has_jumped: false,
            known_pings: BTreeSet::new(),
        };
        let mut this = Self {
            client: Peer { world: new_world(), schedule: simulation(false) },
            server: Peer::server(new_world(), false),
            screen,
            spectator: Spectator::new(),
            #[cfg(feature = "store")]
            keeper: None,
            expected: Expected::new(),
            moments: Vec::new(),
        };
        // A reader is known from the first run of its schedule.
        this.play(&Action::Frame {
            millis: 0,
            pings: 0,
            heals: false,
            wishes: vec![],
            mishap: None,
        });
        this.play(&Action::Draw);
        this
    }

    fn play(&mut self, action: &Action) {
        let mut log = Log::default();
        self.apply(action, &mut log);
        self.expected.learn_ids(ids(&self.client.world));
        self.client.check(&self.expected, &log);
        self.server.check(&self.expected, &log);
        let [client, server] = [&self.client.world, &self.server.world];
        if client.checksum().unwrap() != server.checksum().unwrap() {
            panic!("the peers differ: {:?}", client.diff(server));
        }
        self.spectator.follow(client, &self.expected.walk);
        #[cfg(feature = "store")]
        self.keep(action);
    }

    #[cfg(feature = "store")]
    fn keep(&mut self, action: &Action) {
        let open = |disk: &crate::disk::Disk, world: &mut World| {
            (Store::options().open_backend(disk.clone(), world).unwrap(), disk.clone())
        };
        let server = &mut self.server.world;
        self.keeper.take_if(|_| matches!(action, Action::Restart(_) | Action::Fork));
        if let Some((store, _)) = &mut self.keeper {
            store.persist(server).unwrap();
        }
        if let Action::Recover = action {
            let (_, disk) = self.keeper.take().unwrap_or_else(|| open(&Default::default(), server));
            *server = new_world();
            self.keeper = Some(open(&disk, server));
            assert_eq!(server.checksum().unwrap(), self.client.world.checksum().unwrap());
        }
    }

    fn apply(&mut self, action: &Action, log: &mut Log<usize>) {
        let Self { client, server, expected, .. } = self;
        match *action {
            Action::Frame { millis, pings, heals, ref wishes, mishap } => {
                let length = Duration::from_millis(millis);
                let pings = expected.pings_sent..expected.pings_sent + pings;
                let mut script = Script { pings, heals, changes: Vec::new(), mishap };
                expected.frame(length, &mut script, wishes, log);
                client.run(length, &script);
                server.run(length, &script);
            }
            Action::Step => {
                expected.step(log);
                for Peer { world, schedule } in [client, server] {
                    schedule.step(world).unwrap();
                }
            }
            Action::AtOnce(wish) => {
                if let Some(change) = expected.grant(wish, log) {
                    make_at_once(&mut client.world, change);
                    make_at_once(&mut server.world, change);
                }
            }
            Action::SendPing => {
                client.world.send_event(Ping(expected.pings_sent));
                server.world.send_event(Ping(expected.pings_sent));
                expected.pings_sent += 1;
            }
            Action::Draw => self.screen.draw(&mut client.world, expected),
            Action::Look => assert!(client.world.run(look).unwrap().is_empty()),
            Action::Restore(which) | Action::Load(which) if !self.moments.is_empty() => {
                let (snapshot, save, then) = which.get(&self.moments);
                if let Action::Restore(_) = action {
                    client.world.restore(snapshot).unwrap();
                } else {
                    client.world.load(&**save).unwrap();
                }
                server.world.load(&**save).unwrap();
                *expected = then.clone();
                self.screen.next_ping = expected.pings_sent;
                self.screen.has_jumped = true;
            }
            Action::Remember | Action::Restore(_) | Action::Load(_) => {
                let snapshot = client.world.snapshot().unwrap();
                self.moments.push((snapshot, bytes(&server.world), expected.clone()));
            }
            Action::Restart(reordered) => {
                let mut world = new_world();
                world.load(&*bytes(&server.world)).unwrap();
                *server = Peer::server(world, reordered);
                client.schedule = simulation(reordered);
            }
            // It happens after the checks, once the store is up to date.
            Action::Recover => {}
            Action::Fork => {
                server.world = client.world.snapshot().unwrap().fork_with(define).unwrap()
            }
        }
    }
}

fn look(changed: Query<&Health, Changed<Health>>, mut pings: EventReader<Ping>) {
    std::hint::black_box(changed.count() + pings.read().count());
}

#[test]
fn a_load_does_not_repeat_the_events_of_a_frame_that_panicked() {
    let frame =
        |pings, mishap| Action::Frame { millis: 0, pings, heals: false, wishes: vec![], mishap };
    let mut game = Match::new();
    game.play(&frame(1, Some(Mishap::Panic)));
    game.play(&frame(0, Some(Mishap::Panic)));
    game.play(&Action::Remember);
    game.play(&frame(0, None));
    let (_, save, _) = &game.moments[0];
    game.client.world.load(&**save).unwrap();
    game.screen.schedule.run(&mut game.client.world, Duration::ZERO).unwrap();
    assert_eq!(take_log(&game.client.world).heard[&Listener::Screen][0].pings, [0]);
}

#[test]
fn a_game_matches_the_oracle_however_it_is_drawn_restored_or_restarted() {
    check_cases(sequences(action()), |actions| {
        let mut game = Match::new();
        actions.iter().for_each(|action| game.play(action));
    });
}
