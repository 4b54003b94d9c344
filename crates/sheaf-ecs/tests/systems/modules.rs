//! Modules: what worlds and schedules get from them, and how often.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::*;
use crate::fixtures::error_of;

#[derive(Component, Clone)]
struct Body;

#[derive(Resource, Clone, Default)]
struct Seen(u32);

fn count(mut score: ResMut<Score>) {
    score.0 += 1;
}

fn watch_bodies(world: &mut World) {
    world.on_add::<Body>(|_, _, commands| {
        commands.queue(|world| world.resource_mut::<Seen>().unwrap().0 += 1);
    });
}

/// How many observers of `Body` the world has.
fn observers(world: &mut World) -> u32 {
    world.insert_resource(Seen(0));
    world.spawn(Body);
    world.resource::<Seen>().unwrap().0
}

/// What one frame adds to the score.
fn gain(schedule: &mut Schedule, world: &mut World) -> u32 {
    let before = score(world);
    schedule.run(world, FRAME).unwrap();
    score(world) - before
}

struct Physics;

impl Module for Physics {
    fn install(self, world: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
        world.insert_resource(Score(0));
        world.define_prefab("body").with(Body).register()?;
        watch_bodies(world);
        schedule.add_phase_after(Phase::Update, Phase::Custom("physics"))?;
        schedule.add(Phase::Custom("physics"), count);
        Ok(())
    }
}

struct Weapons(u32);

impl Module for Weapons {
    fn install(self, world: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
        schedule.install(world, Physics)?;
        schedule.add(Phase::Last, move |mut score: ResMut<Score>| score.0 += self.0);
        Ok(())
    }
}

struct Game;

impl Module for Game {
    fn install(self, world: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
        schedule.install(world, Weapons(10))?.install(world, Physics)?;
        Ok(())
    }
}

#[test]
fn a_module_is_installed_once_however_many_need_it() {
    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.install(&mut world, Game).unwrap();
    schedule.install(&mut world, Physics).unwrap().install(&mut world, Game).unwrap();
    assert_eq!((gain(&mut schedule, &mut world), observers(&mut world)), (11, 1));
}

#[test]
fn the_programs_settings_are_used_or_refused() {
    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.install(&mut world, Weapons(500)).unwrap().install(&mut world, Game).unwrap();
    assert!(error_of(schedule.install(&mut world, Weapons(7))).contains("would be ignored"));
    assert_eq!(gain(&mut schedule, &mut world), 501);
}

#[test]
fn one_schedule_serves_two_worlds() {
    let mut worlds = [World::new(), World::new()];
    let mut schedule = Schedule::new();
    worlds.iter_mut().for_each(|world| _ = schedule.install(world, Game).unwrap());
    for world in &mut worlds {
        assert_eq!((gain(&mut schedule, world), observers(world)), (11, 1));
    }
}

#[test]
fn a_new_schedule_gets_the_systems_and_leaves_a_world_or_its_fork_alone() {
    let mut world = World::new();
    let mut first = Schedule::new();
    gain(first.install(&mut world, Game).unwrap(), &mut world);
    for world in [&mut world.snapshot().unwrap().fork(), &mut world] {
        let mut second = Schedule::new();
        second.install(world, Game).unwrap();
        assert_eq!((score(world), gain(&mut second, world), observers(world)), (11, 11, 1));
    }
}

#[test]
fn a_need_is_met_by_the_worlds_other_schedule() {
    struct Sprites;
    impl Module for Sprites {
        fn install(self, world: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
            schedule.install(world, Physics).map(drop)
        }
    }
    let mut world = World::new();
    Schedule::new().install(&mut world, Physics).unwrap();
    for mut other in
        [Schedule::presentation(), Schedule::presentation(), Schedule::new().named("ai")]
    {
        assert_eq!(gain(other.install(&mut world, Sprites).unwrap(), &mut world), 0);
    }
}

#[test]
fn a_cycle_is_named() {
    struct Part<const N: u8>;
    impl<const N: u8> Module for Part<N> {
        fn install(self, world: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
            match N {
                1 => schedule.install(world, Part::<2>).map(drop),
                _ => schedule.install(world, Part::<1>).map(drop),
            }
        }
    }
    let error = error_of(Schedule::new().install(&mut World::new(), Part::<0>));
    assert!(error.contains(": `Part<1>` needs `Part<2>` needs `Part<1>`\n"), "{error}");
}

#[test]
fn a_module_that_fails_or_panics_is_taken_back_and_can_be_tried_again() {
    struct Audio(fn(&mut World) -> sheaf_ecs::Result<()>);
    impl Module for Audio {
        fn install(self, world: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
            watch_bodies(world);
            schedule.add_phase_after(Phase::Last, Phase::Custom("audio"))?;
            schedule.add(Phase::Custom("audio"), count.in_set("mix"));
            schedule.install(world, Physics)?;
            schedule.configure_set("mix").after("missing unless it succeeds");
            self.0(world)?;
            schedule.configure_set("missing unless it succeeds");
            Ok(())
        }
    }
    let mut world = World::new();
    let mut schedule = Schedule::new();
    assert!(schedule.install(&mut world, Audio(|world| world.pop_state())).is_err());
    let panics = || _ = schedule.install(&mut world, Audio(|_| panic!("no device")));
    assert!(catch_unwind(AssertUnwindSafe(panics)).is_err());
    assert_eq!((gain(&mut schedule, &mut world), observers(&mut world)), (1, 1));

    schedule.install(&mut world, Audio(|_| Ok(()))).unwrap();
    assert_eq!((gain(&mut schedule, &mut world), observers(&mut world)), (2, 2));
}

#[test]
fn a_second_schedule_never_gets_the_ids_of_another_world() {
    struct Camera;
    impl Module for Camera {
        fn install(self, world: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
            let camera = world.spawn(());
            schedule.add(Phase::Update, move |world: &World| assert!(world.contains(camera)));
            Ok(())
        }
    }
    let mut world = World::new();
    Schedule::new().install(&mut world, Camera).unwrap();
    let mut second = Schedule::new();
    assert!(error_of(second.install(&mut world, Camera)).contains("`Phase::Startup`"));
    assert_eq!((world.len(), second.timings().count()), (1, 0));
}

#[test]
fn a_restore_rewinds_what_a_module_did_and_keeps_it_installed_once() {
    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.install(&mut world, Game).unwrap();
    let start = world.snapshot().unwrap();
    assert_eq!(gain(&mut schedule, &mut world), 11);

    world.restore(&start).unwrap();
    assert_eq!(score(&world), 0);
    schedule.install(&mut world, Game).unwrap();
    assert_eq!(gain(&mut schedule, &mut world), 11);
    assert_eq!(observers(&mut world), 1);
}
