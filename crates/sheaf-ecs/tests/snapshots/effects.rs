//! What a presentation hears across replays, and how it keeps outside resources balanced.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::fixtures::sorted;

/// An event that says which step sent it, and who fired.
trait Shot: Send + Sync + 'static {
    fn new(step: u64, player: u8) -> Self;
    fn parts(&self) -> (u64, u8);
}

macro_rules! shots {
    ($($(#[$attribute:meta])* $name:ident;)*) => {$(
        $(#[$attribute])*
        struct $name(u64, u8);

        impl Shot for $name {
            fn new(step: u64, player: u8) -> Self {
                Self(step, player)
            }

            fn parts(&self) -> (u64, u8) {
                (self.0, self.1)
            }
        }
    )*};
}

shots! {
    #[derive(Event, Data, Clone)]
    Saved;
    #[derive(Event, Hash)]
    #[event(transient)]
    Fleeting;
    #[derive(Event, Clone)]
    Opaque;
    #[derive(Event, Data, Clone)]
    Lenient;
}

/// Players 0 and 1 sound alike, and so do 2 and 3.
impl Hash for Lenient {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.1 / 2).hash(hasher);
    }
}

/// Who fires in the next step.
#[derive(Resource, Data, Clone, Default)]
struct Triggers(Vec<u8>);

#[derive(Resource, Default)]
#[resource(transient)]
struct Heard {
    at_once: Vec<(u64, u8)>,
    confirmed: Vec<(u64, u8)>,
}

struct Game {
    world: World,
    rules: Schedule,
    screen: Schedule,
    ring: SnapshotRing,
}

impl Game {
    fn of<E: Shot>() -> Self {
        let mut world = World::new();
        world.insert_resource(Heard::default());
        let mut rules = Schedule::new();
        rules.add(Phase::FixedUpdate, fire::<E>);
        let mut screen = Schedule::presentation();
        screen.add(Phase::Update, listen::<E>).attach(&mut world).unwrap();
        Self { world, rules, screen, ring: SnapshotRing::new(300) }
    }

    fn step(&mut self, players: &[u8]) -> &mut Self {
        let steps = self.world.time().steps();
        self.ring.record(&mut self.world, steps).unwrap();
        self.world.insert_resource(Triggers(players.to_vec()));
        self.rules.step(&mut self.world).unwrap();
        self
    }

    fn back_to(&mut self, steps: u64) -> &mut Self {
        self.ring.restore(&mut self.world, steps).unwrap();
        self
    }

    fn listen(&mut self) -> Heard {
        self.screen.run(&mut self.world, Duration::ZERO).unwrap();
        std::mem::take(self.world.resource_mut().unwrap())
    }

    fn hears(&mut self) -> Vec<(u64, u8)> {
        self.listen().at_once
    }
}

fn fire<E: Shot>(triggers: Res<Triggers>, mut shots: EventWriter<E>, time: Res<Time>) {
    shots.send_batch(triggers.0.iter().map(|player| E::new(time.steps(), *player)));
}

fn listen<E: Shot>(
    mut all: EventReader<E>,
    mut sure: ConfirmedEvents<E>,
    mut heard: ResMut<Heard>,
) {
    let expected = heard.at_once.len() + all.len();
    heard.at_once.extend(all.read().map(E::parts));
    assert_eq!((heard.at_once.len(), all.len()), (expected, 0));
    sure.read().for_each(|shot| heard.confirmed.push(shot.parts()));
}

#[test]
fn a_replay_is_silent_but_for_what_the_misprediction_lacked() {
    for mut game in [Game::of::<Saved>(), Game::of::<Fleeting>()] {
        assert_eq!(game.step(&[0]).step(&[0, 1]).hears(), [(1, 0), (2, 0), (2, 1)]);
        assert_eq!(game.back_to(0).step(&[0]).step(&[0, 1]).hears(), []);
        assert_eq!(game.back_to(1).step(&[2, 1, 1]).step(&[0]).hears(), [(2, 2), (2, 1), (3, 0)]);
        assert_eq!(game.back_to(1).step(&[0]).hears(), [], "the first guess was right after all");
    }
}

#[test]
fn hash_says_which_events_are_the_same_and_without_any_trait_they_are_counted() {
    let mut game = Game::of::<Lenient>();
    game.step(&[0]).hears();
    assert_eq!(game.back_to(0).step(&[2, 1]).hears(), [(1, 2)]);

    let mut game = Game::of::<Opaque>();
    game.step(&[0]).hears();
    assert_eq!(game.back_to(0).step(&[2, 1]).hears(), [(1, 1)]);
}

#[test]
fn after_a_rewind_or_a_long_jump_everything_is_heard_again() {
    let mut game = Game::of::<Saved>();
    game.step(&[0]).hears();
    game.ring.rewind(&mut game.world).unwrap();
    assert_eq!(game.step(&[0]).hears(), [(1, 0)]);
    game.back_to(0).world.forget_undone_events();
    assert_eq!(game.step(&[0]).hears(), [(1, 0)]);
    (0..200).for_each(|_| _ = game.step(&[1]).hears());
    assert_eq!(game.back_to(1).hears(), []);
    assert!((2..200).all(|step| game.step(&[1]).hears() == [(step, 1)]));
}

#[test]
fn going_back_and_forth_between_snapshots_repeats_nothing() {
    let mut game = Game::of::<Saved>();
    (0..5).for_each(|_| _ = game.step(&[0]).hears());
    game.step(&[1]);
    let now = game.world.snapshot().unwrap();
    assert_eq!(game.back_to(2).hears(), []);
    game.world.restore(&now).unwrap();
    assert_eq!(game.step(&[2]).hears(), [(6, 1), (7, 2)]);
}

#[test]
fn a_transient_event_from_outside_is_not_undone() {
    let mut game = Game::of::<Fleeting>();
    game.step(&[]).step(&[]).world.send_event(Fleeting(0, 9));
    assert_eq!(game.step(&[]).back_to(0).step(&[]).step(&[]).hears(), [(0, 9)]);
    game.back_to(0).step(&[]).step(&[]).world.send_event(Fleeting(0, 9));
    assert_eq!(game.step(&[]).hears(), [(0, 9)]);
}

#[cfg(feature = "save")]
#[test]
fn a_load_takes_back_unheard_events_of_later_steps_and_repeats_none() {
    for mut game in [Game::of::<Saved>(), Game::of::<Fleeting>()] {
        let mut save = Vec::new();
        game.step(&[0]).step(&[1]).world.save(&mut save).unwrap();
        game.world.load(&*save).unwrap();
        assert_eq!(game.hears(), [(1, 0), (2, 1)]);
        game.step(&[2]).hears();
        game.step(&[3]).world.load(&*save).unwrap();
        assert_eq!(game.hears(), []);
        assert_eq!(game.step(&[2]).hears(), [(3, 2)]);
    }
}

#[test]
fn a_restore_into_an_abandoned_timeline_takes_back_the_events_of_the_other() {
    for mut game in [Game::of::<Saved>(), Game::of::<Fleeting>()] {
        let fork = game.step(&[0]).step(&[]).world.snapshot().unwrap();
        let abandoned = game.step(&[1]).step(&[]).step(&[]).world.snapshot().unwrap();
        game.world.restore(&fork).unwrap();
        game.step(&[2]).step(&[3]).world.restore(&abandoned).unwrap();
        game.step(&[4]).world.confirm_steps(6);
        let heard = game.listen();
        assert_eq!(heard.at_once, [(1, 0), (6, 4)]);
        assert_eq!(heard.confirmed, [(1, 0), (6, 4)]);
    }
}

#[cfg(feature = "save")]
#[test]
fn a_load_of_an_abandoned_timeline_takes_back_the_events_of_the_other() {
    for mut game in [Game::of::<Saved>(), Game::of::<Fleeting>()] {
        let mut save = Vec::new();
        game.step(&[0]).step(&[]).step(&[]).world.save(&mut save).unwrap();
        game.back_to(1).step(&[2]).world.load(&*save).unwrap();
        game.world.confirm_steps(3);
        let heard = game.listen();
        assert_eq!((heard.at_once, heard.confirmed), (vec![(1, 0)], vec![(1, 0)]));
    }
}

#[cfg(feature = "save")]
#[test]
fn a_load_within_the_step_takes_back_only_what_was_sent_after_the_save() {
    for listens_first in [false, true] {
        let mut game = Game::of::<Saved>();
        let mut save = Vec::new();
        game.step(&[0]).world.send_event(Saved(2, 1));
        game.world.save(&mut save).unwrap();
        let mut heard = if listens_first { game.hears() } else { Vec::new() };
        game.world.send_event(Saved(2, 2));
        game.world.load(&*save).unwrap();
        game.step(&[3]).world.confirm_steps(2);
        let later = game.listen();
        heard.extend(later.at_once);
        assert_eq!(heard, [(1, 0), (2, 1), (2, 3)]);
        assert_eq!(later.confirmed, heard);
    }
}

#[cfg(feature = "save")]
#[test]
fn the_past_events_of_a_save_do_not_silence_a_replay() {
    let mut game = Game::of::<Saved>();
    let mut save = Vec::new();
    game.step(&[0]).world.save(&mut save).unwrap();
    game.world.load(&*save).unwrap();
    assert_eq!(game.back_to(0).step(&[0]).hears(), [(1, 0)]);
}

/// A game that has replayed steps 2 and 3 after a wrong guess, and has heard nothing yet.
fn corrected(mut game: Game) -> Game {
    game.step(&[0]).step(&[9]).step(&[9]).step(&[9]).back_to(1).step(&[1]).step(&[2]);
    game
}

fn assert_hears_the_corrected_steps(mut game: Game) {
    game.world.confirm_steps(9);
    let heard = game.listen();
    assert_eq!(heard.at_once, [(1, 0), (2, 1), (3, 2)]);
    assert_eq!(heard.confirmed, heard.at_once);
}

#[cfg(feature = "save")]
#[test]
fn a_load_keeps_the_unheard_events_of_its_own_past() {
    fn save_of(world: &World) -> Vec<u8> {
        let mut save = Vec::new();
        world.save(&mut save).unwrap();
        save
    }
    fn of_a_peer<E: Shot>() -> Vec<u8> {
        save_of(&Game::of::<E>().step(&[0]).step(&[1]).step(&[2]).world)
    }
    fn check<E: Shot>() {
        // Each gives a save of step 3, and whether the game goes on before it loads that.
        type Source = fn(&mut World) -> Vec<u8>;
        let sources: [(Source, bool); 5] = [
            (|world| save_of(world), true),
            (|world| save_of(world.snapshot().unwrap().world()), true),
            (|world| world.checksum().map(|_| of_a_peer::<E>()).unwrap(), true),
            (|_| of_a_peer::<E>(), false),
            (
                |world| {
                    world.confirm_steps(3);
                    of_a_peer::<E>()
                },
                true,
            ),
        ];
        for (source, goes_on) in sources {
            let mut game = corrected(Game::of::<E>());
            let save = source(&mut game.world);
            if goes_on {
                game.step(&[8]).step(&[8]);
            }
            game.world.load(&*save).unwrap();
            assert_hears_the_corrected_steps(game);
        }
    }
    check::<Saved>();
    check::<Fleeting>();
}

#[test]
fn the_snapshot_of_a_fork_keeps_the_unheard_events_from_before_the_fork_and_no_others() {
    for game in [Game::of::<Saved>(), Game::of::<Fleeting>()] {
        let mut game = corrected(game);
        let mut fork = game.world.snapshot().unwrap().fork().snapshot().unwrap().fork();
        fork.insert_resource(Triggers(Vec::new()));
        (0..4).for_each(|_| game.rules.step(&mut fork).unwrap());
        game.step(&[8]).step(&[8]).step(&[8]);
        game.world.restore(&fork.snapshot().unwrap()).unwrap();
        assert_hears_the_corrected_steps(game);
    }
}

#[derive(Clone, Debug)]
enum Action {
    Step(Vec<u8>),
    Back(u64),
    Confirm(u64),
    Listen,
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        5 => prop::collection::vec(0..3_u8, 0..4).prop_map(Action::Step),
        2 => (1..6_u64).prop_map(Action::Back),
        1 => (1..4_u64).prop_map(Action::Confirm),
        3 => Just(Action::Listen),
    ]
}

/// The model keeps the shots of each step as they now stand, and all that was ever heard.
fn check_against_a_model(mut game: Game, actions: &[Action]) {
    let mut history: Vec<Vec<u8>> = Vec::new();
    let mut heard = Vec::new();
    let mut heard_confirmed = Vec::new();
    let mut confirmed = 0;
    for action in actions {
        let steps = history.len() as u64;
        match action {
            Action::Step(players) => {
                game.step(players);
                history.push(players.clone());
            }
            Action::Back(count) if steps > confirmed => {
                let target = steps.saturating_sub(*count).max(confirmed);
                game.back_to(target);
                history.truncate(target as usize);
            }
            Action::Back(_) => {}
            Action::Confirm(count) => {
                confirmed = steps.min(confirmed + count);
                game.world.confirm_steps(confirmed);
            }
            Action::Listen => {
                let of_step = |(players, step): (&Vec<u8>, u64)| {
                    players.clone().into_iter().map(move |player| (step, player))
                };
                let shots: Vec<_> = history.iter().zip(1..).flat_map(of_step).collect();
                let mut known = heard.clone();
                let mut is_new = |shot: &(u64, u8)| {
                    known.iter().position(|one| one == shot).map(|at| known.remove(at)).is_none()
                };
                let new: Vec<_> = shots.iter().copied().filter(|shot| is_new(shot)).collect();
                let real = game.listen();
                assert_eq!(sorted(real.at_once), sorted(new.clone()));
                heard.extend(new);
                heard_confirmed.extend(real.confirmed);
                assert!(heard_confirmed.iter().eq(shots.iter().filter(|shot| shot.0 <= confirmed)));
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0x5eaf), ..<_>::default() })]

    #[test]
    fn each_event_is_heard_once_and_the_confirmed_ones_are_exactly_the_true_ones(
        actions in prop::collection::vec(action(), 0..60),
    ) {
        check_against_a_model(Game::of::<Saved>(), &actions);
        check_against_a_model(Game::of::<Fleeting>(), &actions);
    }
}

/// Stands for a sprite or a body that some library owns.
#[derive(Component)]
#[component(transient)]
struct Sprite {
    shows: u32,
    _handle: Arc<()>,
}

#[test]
fn a_transient_component_keeps_an_outside_resource_balanced() {
    let handles = Arc::new(());
    let library = handles.clone();
    let mut screen = Schedule::presentation();
    type Stale = Or<(Changed<Armour>, Without<Sprite>)>;
    screen.add(
        Phase::Update,
        move |ships: Query<(Entity, &Armour), Stale>, mut commands: Commands| {
            for (ship, armour) in ships {
                commands.insert(ship, Sprite { shows: armour.0, _handle: library.clone() });
            }
        },
    );
    let mut check = |world: &mut World| {
        screen.run(world, Duration::ZERO).unwrap();
        let paired = world.query::<(&Armour, &Sprite)>();
        let right = paired.iter().filter(|(armour, sprite)| armour.0 == sprite.shows).count();
        assert_eq!([right, Arc::strong_count(&handles) - 2], [world.len(); 2]);
    };

    let mut world = World::new();
    let mut snapshots = Vec::new();
    let mut dice = 1_u32;
    for turn in 0..300 {
        dice = dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let roll = dice as usize >> 16;
        let first = world.query::<Entity>().iter().next();
        match (roll % 8, first) {
            (0, Some(ship)) => world.despawn(ship).unwrap(),
            (1, _) => snapshots.push(world.snapshot().unwrap()),
            (2, _) if !snapshots.is_empty() => {
                world.restore(&snapshots[roll / 8 % snapshots.len()]).unwrap();
            }
            #[cfg(feature = "save")]
            (3, _) if !snapshots.is_empty() => {
                let mut save = Vec::new();
                snapshots[roll / 8 % snapshots.len()].world().save(&mut save).unwrap();
                world.load(&*save).unwrap();
            }
            (4 | 5, _) => check(&mut world),
            _ => _ = world.spawn(Armour(turn)),
        }
    }
    check(&mut world);
}
