//! Streams of random numbers depend on the seed, the step, the system and the entity, and no more.

use std::collections::HashSet;
use std::time::Duration;

use sheaf_ecs::prelude::*;
use sheaf_ecs::rand::Rng;
use sheaf_ecs::{Result, SyncTest};

const FRAME: Duration = Duration::from_millis(20);

/// Every number that the entity was given.
#[derive(Component, Data, Clone, Default)]
struct Rolls(Vec<u64>);

fn seeded(seed: u64, count: usize) -> World {
    let mut world = World::new();
    world.insert_resource(Random::new(seed));
    world.spawn_batch((0..count).map(|_| Rolls::default()));
    world
}

fn rolls(world: &World) -> Vec<u64> {
    let query = world.query::<&Rolls>();
    query.iter_many(query.ids()).flat_map(|rolls| rolls.0.clone()).collect()
}

#[track_caller]
fn assert_distinct(numbers: &[u64], count: usize) {
    assert_eq!((numbers.len(), HashSet::<&u64>::from_iter(numbers).len()), (count, count));
}

/// It takes a plain reference, which must keep the system's streams.
fn roll_all(dice: &mut Query<(Entity, &mut Rolls)>, random: &Random) {
    dice.reborrow().grain(3).par_for_each(|(id, rolls)| rolls.0.push(random.stream(id).random()));
}

fn roll(mut dice: Query<(Entity, &mut Rolls)>, random: Res<Random>) {
    roll_all(&mut dice, &random);
}

fn roll_mutably(mut dice: Query<(Entity, &mut Rolls)>, random: ResMut<Random>) {
    roll_all(&mut dice, &random);
}

fn roll_alone(world: &mut World) -> Result<()> {
    world.resource_scope(|world, random: &mut Random| roll_all(&mut world.query_mut(), random))
}

/// A schedule that has these systems in its fixed step.
macro_rules! fixed {
    ($systems:expr) => {
        std::mem::take(Schedule::new().add(Phase::FixedUpdate, $systems))
    };
}

fn after_steps(mut schedule: Schedule, steps: usize) -> Result<Vec<u64>> {
    let mut world = seeded(1, 20);
    (0..steps).try_for_each(|_| schedule.step(&mut world))?;
    Ok(rolls(&world))
}

#[test]
fn the_generator_is_split_mix_64() {
    let published =
        [6457827717110365317, 3203168211198807973, 9817491932198370423, 4593380528125082431];
    let mut stream = RandomStream::new(1234567);
    let mut random = Random::new(1234567);
    assert_eq!(published.map(|_| stream.next_u64()), published);
    assert_eq!(published.map(|_| random.next_u64()), published);
    assert_eq!(random.next_u32(), (stream.next_u64() >> 32) as u32);
}

/// Saved models and other languages rely on these. They were computed apart from the library.
#[test]
fn streams_keep_their_numbers() -> Result<()> {
    let entity = "5v2".parse::<Entity>()?;
    let mut random = Random::new(42);
    random.advance();
    assert_eq!(random.key(), 0x28EF_E333_B266_F103);
    assert_eq!(random.stream(entity).next_u64(), 0xED87_F631_B995_6499);
    assert_eq!(random.stream_for(entity, 3).next_u64(), 0xA122_5F04_9F86_03EC);
    assert_eq!(random.numbered_stream(3).next_u64(), 0xE13A_4CAF_FAAA_83DA);
    assert_eq!(after_steps(fixed!(roll), 1)?[0], 0x2570_EB3A_3CC7_B733);
    Ok(())
}

#[test]
fn each_seed_step_system_and_entity_has_its_own_numbers() -> Result<()> {
    let mut numbers = Vec::new();
    for seed in 0..3 {
        let mut world = seeded(seed, 20);
        let mut schedule = fixed!((roll, roll, roll_mutably, roll_alone));
        (0..5).try_for_each(|_| schedule.step(&mut world))?;
        numbers.extend(rolls(&world));
    }
    assert_distinct(&numbers, 3 * 20 * 4 * 5);
    Ok(())
}

#[test]
fn a_stream_starts_again_and_a_purpose_gives_another() {
    let random = Random::new(0);
    let entity = World::new().spawn(());
    assert_eq!(random.stream(entity), random.stream(entity));
    let purposes = (0..50).flat_map(|n| [random.stream_for(entity, n), random.numbered_stream(n)]);
    let streams = purposes.chain([random.stream(entity)]);
    let numbers = streams.flat_map(|stream| stream.random_iter().take(10));
    assert_distinct(&Vec::from_iter(numbers), 1010);
}

#[test]
fn the_streams_of_neighbours_are_not_correlated() {
    let entities: Vec<_> = World::new().spawn_batch((0..1000).map(|_| ())).collect();
    let mut random = Random::new(0);
    // Each counts the pairs of four-bit numbers: by entity, by step, and by draw.
    let mut counts = [[0.0_f64; 256]; 3];
    for _ in 0..25 {
        let earlier = random.clone();
        random.advance();
        for pair in entities.chunks(2) {
            let mut own = random.stream(pair[0]);
            let first = own.next_u64() >> 60;
            let others = [random.stream(pair[1]), earlier.stream(pair[0]), own];
            for (counts, mut other) in counts.iter_mut().zip(others) {
                counts[(first << 4 | other.next_u64() >> 60) as usize] += 1.0;
            }
        }
    }
    let expected = 25.0 * 500.0 / 256.0;
    for counts in counts {
        let chi_squared: f64 = counts.iter().map(|n| (n - expected).powi(2) / expected).sum();
        assert!((170.0..350.0).contains(&chi_squared), "{chi_squared} for 255 degrees of freedom");
    }
}

#[test]
fn only_the_name_of_a_system_counts() -> Result<()> {
    let expected = after_steps(fixed!(roll), 3)?;
    assert_eq!(after_steps(fixed!(roll_mutably.named("roll")), 3)?, expected);
    assert_eq!(after_steps(fixed!(roll_alone.named("roll")), 3)?, expected);
    let draw = |mut random: ResMut<Random>| _ = random.next_u64();
    assert_eq!(after_steps(fixed!((draw, Barrier, roll)), 3)?, expected);
    assert_ne!(after_steps(fixed!(roll.named("other")), 3)?, expected);
    Ok(())
}

#[test]
fn threads_change_no_number() -> Result<()> {
    #[derive(Resource, Default)]
    struct Keys<const N: usize>(Vec<u64>);

    fn note<const N: usize>(random: Res<Random>, mut keys: ResMut<Keys<N>>) {
        std::thread::sleep(Duration::from_millis(1));
        keys.0.push(random.key());
    }
    let run = |threads| -> Result<_> {
        let mut world = seeded(1, 100);
        world.init_resource::<Keys<0>>();
        world.init_resource::<Keys<1>>();
        let mut schedule = fixed!((note::<0>, note::<1>, roll));
        schedule.set_threads(threads).set_always_parallel(true);
        (0..10).try_for_each(|_| schedule.step(&mut world))?;
        let keys = [&world.resource::<Keys<0>>()?.0[..], &world.resource::<Keys<1>>()?.0];
        Ok([keys.concat(), rolls(&world)].concat())
    };
    assert_distinct(&run(1)?, 1020);
    assert_eq!(run(4)?, run(1)?);
    Ok(())
}

#[test]
fn outside_systems_the_streams_follow_the_step_alone() -> Result<()> {
    let mut world = seeded(9, 1);
    let mut schedule = fixed!((roll_alone, roll_mutably));
    schedule.add(Phase::Update, roll_mutably);
    let mut bare = Random::new(9);
    for _ in 0..3 {
        schedule.run(&mut world, FRAME)?;
        bare.advance();
        assert_eq!(world.resource::<Random>()?.key(), bare.key());
        world.run(roll_mutably)?;
        assert_eq!(world.resource_mut::<Random>()?.key(), bare.key());
    }
    Ok(())
}

#[test]
fn every_frame_and_one_off_run_has_new_numbers() -> Result<()> {
    let mut world = seeded(1, 2);
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, (roll, roll_alone));
    for _ in 0..5 {
        schedule.run(&mut world, Duration::ZERO)?;
        world.run(roll)?;
        world.run(roll_mutably)?;
        world.run(roll_alone)?;
    }
    assert_distinct(&rolls(&world), 2 * 5 * 5);
    Ok(())
}

#[test]
fn looking_changes_no_state() -> Result<()> {
    #[derive(Resource, Default)]
    #[resource(transient)]
    struct Sparkles(Vec<u64>);

    fn sparkle(random: Res<Random>, mut sparkles: ResMut<Sparkles>) {
        sparkles.0.push(random.numbered_stream(0).random());
    }
    let mut world = seeded(1, 2);
    world.init_resource::<Sparkles>();
    fixed!(roll).step(&mut world)?;
    let checksum = world.checksum()?;
    let mut drawing = Schedule::presentation();
    drawing.add(Phase::Update, sparkle);
    (0..4).try_for_each(|_| drawing.run(&mut world, FRAME))?;
    world.run(sparkle)?;
    world.run(|_: &mut World| {})?;
    assert_distinct(&world.resource::<Sparkles>()?.0, 5);
    assert_eq!(world.checksum()?, checksum);
    Ok(())
}

#[test]
fn an_observer_that_presents_changes_no_state() -> Result<()> {
    #[derive(Component)]
    struct Spark;

    let checksum_after = |observe: fn(&mut World)| -> Result<u64> {
        let mut world = seeded(1, 2);
        observe(&mut world);
        world.run(|world: &mut World| _ = world.spawn((Spark, Transient)))?;
        world.checksum()
    };
    let headless = checksum_after(|_| {})?;
    let with_parameters = checksum_after(|world| {
        let look = |_: OnAdd<Spark>, random: Res<Random>| assert_eq!(random.seed(), 1);
        world.observe(look).unwrap();
    })?;
    let with_the_world = checksum_after(|world| {
        world.on_add::<Spark>(|_, world, _| assert!(world.resource::<Random>().is_ok()));
    })?;
    assert_eq!([with_parameters, with_the_world], [headless; 2]);
    Ok(())
}

#[test]
fn a_resource_that_is_taken_out_has_the_streams_of_its_taker() -> Result<()> {
    let mut world = seeded(9, 1);
    fixed!(roll_mutably).step(&mut world)?;
    let mut bare = Random::new(9);
    bare.advance();
    assert_eq!(world.remove_resource::<Random>().unwrap().key(), bare.key());
    Ok(())
}

#[test]
fn steps_have_the_same_numbers_in_any_frames() -> Result<()> {
    let run = |steps_per_frame: u32| -> Result<_> {
        let mut world = seeded(1, 2);
        let mut leader = fixed!(|| {});
        let mut follower = fixed!((roll, roll_alone));
        for _ in 0..6 / steps_per_frame {
            let delta = world.time().step() * steps_per_frame;
            leader.run(&mut world, delta)?;
            follower.follow(&mut world, leader.last_frame())?;
        }
        assert_eq!(world.resource::<Random>()?.step(), 6);
        Ok(rolls(&world))
    };
    assert_eq!(run(3)?, run(1)?);
    assert_eq!(run(1)?, after_steps(fixed!((roll, roll_alone)), 6)?[..24]);
    Ok(())
}

#[test]
fn an_observer_has_streams_of_its_own() -> Result<()> {
    #[derive(Component, Clone)]
    struct Hit;

    fn on_hit(hit: OnAdd<Hit>, mut dice: Query<&mut Rolls>, random: Res<Random>) -> Result<()> {
        dice.get_mut(hit.entity)?.0.push(random.stream(hit.entity).random());
        Ok(())
    }
    fn hit_all(mut commands: Commands) {
        commands.insert_all::<()>(Hit);
    }
    fn heal_all(mut commands: Commands) {
        commands.remove_all::<(), Hit>();
    }
    let mut world = seeded(1, 2);
    world.observe(on_hit)?;
    let mut schedule = fixed!((roll, hit_all, Barrier, heal_all));
    (0..3).try_for_each(|_| schedule.step(&mut world))?;
    assert_distinct(&rolls(&world), 12);
    Ok(())
}

fn draw(mut dice: Query<&mut Rolls>, mut random: ResMut<Random>) {
    dice.for_each(|rolls| rolls.0.push(random.random()));
}

#[test]
fn a_restore_a_fork_and_a_rollback_go_on_alike() -> Result<()> {
    let mut world = seeded(3, 4);
    let systems = || fixed!((roll, draw, roll_alone));
    let mut schedule = systems();
    let mut test = SyncTest::new(3);
    for _ in 0..6 {
        test.step(&mut world, |world, _| schedule.step(world).and(world.run(roll).map(drop)))?;
    }
    let snapshot = world.snapshot()?;
    let mut fork = snapshot.fork();
    schedule.step(&mut world)?;
    let expected = rolls(&world);
    assert_distinct(&expected, 4 * (6 * 4 + 3));
    world.restore(&snapshot)?;
    world.transaction().resource_mut::<Random>()?.next_u64();
    // The first schedule still holds the names of its systems in this world.
    for world in [&mut world, &mut fork] {
        systems().step(world)?;
        assert_eq!(rolls(world), expected);
    }
    Ok(())
}

#[test]
#[cfg(feature = "save")]
fn a_loaded_world_goes_on_alike() -> Result<()> {
    let mut world = seeded(3, 4);
    let mut schedule = fixed!((draw, roll, roll_mutably));
    schedule.step(&mut world)?;
    world.run(roll)?;
    let mut bytes = Vec::new();
    world.save(&mut bytes)?;
    let mut loaded = World::new();
    loaded.load(&bytes[..])?;
    assert_eq!(loaded.resource::<Random>()?.key(), world.resource::<Random>()?.key());
    for world in [&mut world, &mut loaded] {
        world.run(roll)?;
        schedule.step(world)?;
    }
    assert_eq!(rolls(&loaded), rolls(&world));
    assert_eq!(loaded.checksum()?, world.checksum()?);
    Ok(())
}

#[cfg(feature = "scene")]
#[test]
fn a_scene_can_give_the_seed_and_a_schema_lists_it_only_where_it_is_used() {
    let mut world = World::new();
    world.register_resource::<Random>().unwrap();
    assert!(!world.to_json_schema().unwrap().contains("sheaf::Random"));
    world.spawn_scene(&"[resource.Random]\nseed = 7".parse().unwrap()).unwrap();
    assert_eq!(world.resource::<Random>().unwrap().seed(), 7);
    assert!(world.to_json_schema().unwrap().contains("sheaf::Random"));
}
