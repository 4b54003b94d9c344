//! A save holds a whole state, or is refused with the remedy.

use std::sync::mpsc::channel;
use std::time::Duration;

use super::*;

const FRAME: Duration = Duration::from_millis(20);

#[track_caller]
fn assert_refused(world: &World, place: &str) {
    let mut written = Vec::new();
    assert_fails(world.save(&mut written), &[place, "at_frame_end"]);
    assert!(written.is_empty());
}

#[test]
fn a_save_is_refused_in_every_part_of_a_frame() {
    let mut world = fleet(8);
    let mut schedule = schedule();
    for phase in [Phase::First, Phase::FixedUpdate, Phase::Last] {
        schedule.add(phase, |world: &World| assert_refused(world, "a system"));
        schedule.add(phase, |world: &mut World| {
            world.flush().unwrap();
            assert_refused(world, "a system");
        });
        schedule.add(phase, |mut commands: Commands| {
            commands.queue(|world| assert_refused(world, "a queued closure"));
        });
    }
    schedule.run(&mut world, FRAME).unwrap();
    schedule.step(&mut world).unwrap();
    assert_same(&world, &loaded(&bytes(&world)));
}

#[test]
fn a_save_is_refused_while_a_change_is_half_made() {
    let mut world = World::new();
    let (tell, told) = channel();
    let entered = tell.clone();
    world.on_add::<Pirate>(move |_, world, _| {
        assert_refused(world, "an observer");
        tell.send(()).unwrap();
    });
    let enter = move |world: &mut World| {
        assert_refused(world, "a state's callback");
        entered.send(()).unwrap();
    };
    world.define_state::<Voyage>().on_enter(enter).register().unwrap();
    world.spawn(Pirate);
    world.push_state::<Voyage>().unwrap();
    assert_eq!(told.try_iter().count(), 2);

    world.commands().queue(|world| assert_refused(world, "a queued closure"));
    world.flush().unwrap();
    assert_refused(&world.transaction(), "a transaction");
    world.run(|world: &mut World, _: Local<u32>| assert_refused(world, "a system")).unwrap();
    world.run(|world: &World| world.save(Vec::new())).unwrap();
}

#[test]
fn a_save_at_the_end_of_a_frame_is_the_one_made_after_it() {
    let mut world = fleet(8);
    let (tell, told) = channel();
    let mut schedule = schedule();
    schedule.add(Phase::First, move |world: &mut World, mut runs: Local<u32>| {
        *runs += 1;
        let tell = tell.clone();
        world.commands().at_frame_end(|world| _ = world.commands().spawn(Pirate));
        world.commands().at_frame_end(move |world| tell.send(bytes(world)).unwrap());
    });
    for _ in 0..3 {
        schedule.run(&mut world, FRAME).unwrap();
        assert!(told.try_iter().eq([bytes(&world)]));
    }
}

#[test]
fn a_closure_waits_for_the_outermost_schedule_which_returns_its_error() {
    let mut inner = Schedule::new();
    inner.add(Phase::Update, |mut commands: Commands| {
        commands
            .at_frame_end(|world| Err::<(), _>(sheaf_ecs::Error::other(world.len().to_string())));
    });
    let mut outer = Schedule::new();
    outer.add(Phase::Update, move |world: &mut World| {
        inner.run(world, FRAME).unwrap();
        assert_refused(world, "a system");
        world.spawn_batch([(); 17]);
    });
    assert_fails(outer.run(&mut World::new(), FRAME), &["17"]);
}

#[test]
fn outside_a_frame_a_flush_runs_each_closure_once() {
    fn again(world: &mut World) {
        world.spawn(());
        world.at_frame_end(again);
    }
    let mut world = World::new();
    world.on_add::<Pirate>(|_, _, commands| commands.at_frame_end(again));
    world.spawn(Pirate);
    for count in 2..5 {
        world.flush().unwrap();
        assert_eq!(world.len(), count);
    }
}

#[test]
fn a_presentation_can_save_and_a_system_can_save_chosen_entities() {
    let mut world = fleet(8);
    let mut drawing = Schedule::presentation();
    drawing.add(Phase::Update, |world: &World| world.save(Vec::new()));
    drawing.run(&mut world, FRAME).unwrap();
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, |world: &World| world.saver().entities([nth(0)]).save(Vec::new()));
    schedule.run(&mut world, FRAME).unwrap();
}

#[test]
fn a_snapshot_from_inside_a_frame_is_not_saved() {
    let mut world = fleet(8);
    let (tell, told) = channel();
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, move |world: &mut World| tell.send(world.snapshot()).unwrap());
    schedule.run(&mut world, FRAME).unwrap();
    let snapshot = told.try_recv().unwrap().unwrap();
    assert_refused(snapshot.world(), "a snapshot");
    world.restore(&snapshot).unwrap();
    assert_refused(&world, "a snapshot");
    schedule.run(&mut world, FRAME).unwrap();
    assert!(bytes(world.snapshot().unwrap().world()) == bytes(&world));
}

#[test]
fn a_frame_follows_the_world_that_takes_the_place_of_its_own() {
    let (tell, told) = channel();
    let mut schedule = Schedule::new();
    schedule.add(Phase::First, move |world: &mut World| tell.send(std::mem::take(world)).unwrap());
    schedule.add(Phase::Last, |world: &World| assert_refused(world, "a system"));
    schedule.run(&mut fleet(8), FRAME).unwrap();
    told.try_recv().unwrap().save(Vec::new()).unwrap();
}

#[cfg(feature = "store")]
#[test]
fn a_store_commits_only_between_frames() {
    #[derive(Resource)]
    #[resource(transient)]
    struct Vault(Store);

    fn persist(world: &mut World) -> sheaf_ecs::Result<()> {
        world.resource_scope(|world, vault: &mut Vault| vault.0.persist(world))?
    }

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("world.store");
    let mut world = fleet(8);
    let store = Store::open(&path, &mut world).unwrap();
    world.insert_resource(Vault(store));
    let mut schedule = schedule();
    schedule.add(Phase::First, |world: &mut World| {
        assert_fails(persist(world), &["commit to a store", "at_frame_end"]);
        world.at_frame_end(persist);
    });
    schedule.run(&mut world, FRAME).unwrap();
    drop(world.remove_resource::<Vault>());
    let mut later = World::new();
    later.loader().load_store(&path).unwrap();
    assert_same(&world, &later);
}
