//! Staging transient entities, and what presentations and their observers may stage.

use sheaf_ecs::prelude::*;
use sheaf_ecs::{Error, Result};

use crate::fixtures::error_of;
use crate::{Burning, Follows, Glow, Hull, Level, Menu, Spark, Texture, present, simulate};

#[derive(Resource, Data, Clone)]
struct Score(u32);

#[derive(Resource)]
#[resource(transient)]
struct Window;

#[test]
fn a_staged_spawn_takes_its_id_from_the_right_range() -> Result<()> {
    let mut world = World::new();
    let mut headless = World::new();
    world
        .define_prefab("ember")
        .with(Spark)
        .child("tail", Prefab::new().with(Hull(1)))
        .register()?;
    let mut commands = world.commands();
    let spark = commands.spawn((Transient, Glow(1)));
    let mut all = vec![
        spark,
        commands.spawn(Spark),
        commands.spawn_child(spark, Hull(2)),
        commands.spawn_dynamic(&mut DynamicBundle::new().with(Transient)),
        commands.spawn_prefab("ember", ())?,
    ];
    commands.insert(spark, Burning(1));
    let ship = commands.spawn(Hull(3));
    all.extend(commands.spawn_batch((0..20).map(|n| (Transient, Hull(n)))));
    all.push(commands.clone_entity(all[1]));
    assert!(world.flush()?.is_empty());
    assert!(all.iter().all(|entity| entity.is_transient() && world.has::<Transient>(entity)));
    assert_eq!(ship, headless.spawn(Hull(3)));
    assert_eq!(world.checksum()?, headless.checksum()?);
    Ok(())
}

#[test]
fn a_staged_change_of_realm_is_reported() -> Result<()> {
    let mut world = World::new();
    let spark = world.spawn(Transient);
    let mut commands = world.commands();
    let ship = commands.spawn(Hull(1));
    commands.insert(ship, Transient);
    commands.remove::<Transient>(spark);
    commands.insert(spark, Hull(2));
    assert_eq!(world.flush()?.skipped().len(), 2);
    assert!(!world.has::<Transient>(ship) && world.has::<(Transient, Hull)>(spark));
    Ok(())
}

#[test]
fn all_that_a_presentation_spawns_is_transient() -> Result<()> {
    let mut world = World::new();
    world
        .define_prefab("rock")
        .with(Hull(1))
        .child("chip", Prefab::new().with(Hull(2)))
        .register()?;
    let ship = world.spawn(Hull(3));
    let before = world.checksum()?;
    let draw = move |mut commands: Commands, mut hulls: Query<Entity, With<Hull>>| {
        let spark = commands.spawn(Glow(1));
        commands.relate(spark, Follows(1), ship);
        commands.set_key(spark, "spark");
        commands.spawn_batch((0..20).map(Hull));
        commands.spawn_child(ship, Glow(2));
        commands.spawn_prefab("rock", ()).unwrap();
        commands.clone_entity(ship);
        commands.insert(ship, Texture);
        commands.insert_resource(Window);
        hulls
            .par_for_each_with(&mut commands, |ship, commands| commands.spawn_child(ship, Glow(3)));
    };
    present(&mut world, draw.into_systems())?;
    assert_eq!(world.query::<Entity>().with::<Transient>().count(), 26);
    assert!(world.has::<Texture>(ship) && world.has_resource::<Window>());
    assert_eq!(world.checksum()?, before);
    Ok(())
}

#[test]
fn a_presentation_cannot_stage_a_change_of_the_state() -> Result<()> {
    type Attempt = fn(&mut Commands, Entity);
    let attempts: [(Attempt, &str); 12] = [
        (|commands, ship| commands.insert(ship, (Texture, Hull(9))), "`Hull`"),
        (|commands, ship| commands.try_add(ship, Burning(9)), "`Burning`"),
        (|commands, ship| commands.remove::<Hull>(ship), "`Hull`"),
        (
            |commands, ship| commands.insert_dynamic(ship, &mut DynamicBundle::new().with(Hull(9))),
            "`Hull`",
        ),
        (|commands, ship| commands.despawn(ship), "0v1"),
        (|commands, ship| commands.relate(ship, Follows(1), ship), "0v1"),
        (|commands, ship| commands.set_key(ship, "mine"), "0v1"),
        (|commands, _| commands.insert_resource(Score(9)), "`Score`"),
        (|commands, _| commands.remove_resource_named("Score"), "`Score`"),
        (|commands, _| commands.send_event(7_u32), "`u32`"),
        (|commands, _| commands.push_state::<Menu>(), "states"),
        (|commands, _| commands.clear(), "`clear`"),
    ];
    for (attempt, named) in attempts {
        let mut world = World::new();
        let ship = world.spawn(Hull(1));
        world.insert_resource(Score(1));
        let before = world.checksum()?;
        let draw = (move |mut commands: Commands| attempt(&mut commands, ship)).named("draw");
        let message = error_of(present(&mut world, draw));
        assert!(message.contains("`draw`") && message.contains(named), "{message}");
        assert_eq!(world.checksum()?, before, "{message}");
    }
    Ok(())
}

#[test]
fn a_queued_closure_is_a_presentation_s_way_in() -> Result<()> {
    let mut world = World::new();
    let click = |mut commands: Commands| commands.queue(|world| world.push_state::<Menu>());
    present(&mut world, click.into_systems())?;
    assert!(world.in_state::<Menu>());
    Ok(())
}

#[test]
fn the_observers_of_what_is_transient_are_presentations_too() -> Result<()> {
    let mut world = World::new();
    world.on_add::<Hull>(|entity, _, commands| {
        let glint = commands.spawn_child(entity, Burning(1));
        assert_eq!(glint.is_transient(), entity.is_transient());
    });
    world.on_add::<Texture>(|_, _, commands| commands.insert_resource(Score(1)));
    let ship = world.spawn(Hull(1));
    let before = world.checksum()?;
    let spark = world.spawn((Transient, Hull(2)));
    assert_eq!(world.children(spark).len(), 1);
    world.insert(ship, Texture)?;
    assert!(matches!(world.flush(), Err(Error::WritesState { .. })));
    assert_eq!(world.checksum()?, before);
    Ok(())
}

#[test]
fn their_observers_do_not_part_the_commands_of_the_simulation_s() -> Result<()> {
    let play = |is_drawn: bool| -> Result<u64> {
        let mut world = World::new();
        let [first, _] = [1, 2].map(|n| world.spawn(Hull(n)));
        let bomb = world.spawn(Burning(1));
        let shell = world.spawn(Burning(2));
        if is_drawn {
            world.spawn_child(bomb, (Transient, Glow(1)))?;
        }
        // Merged, these two edits leave `first` in its row.
        world.on_remove::<Burning>(move |entity, _, commands| match entity == bomb {
            true => commands.insert(first, Menu),
            false => commands.remove::<Menu>(first),
        });
        world.on_remove::<Glow>(|_, _, commands| commands.queue(|_| {}));
        let blast = move |mut commands: Commands| {
            [bomb, shell].into_iter().for_each(|one| commands.despawn(one))
        };
        simulate(&mut world, blast.into_systems())?;
        world.checksum()
    };
    assert_eq!(play(true)?, play(false)?);
    Ok(())
}

#[test]
fn only_a_presentation_reads_their_removals() -> Result<()> {
    let mut world = World::new();
    let (tell, told) = std::sync::mpsc::channel();
    let read = move |mut gone: Removed<Hull>| tell.send(gone.read().count()).unwrap();
    let mut simulation = Schedule::new();
    let mut screen = Schedule::presentation();
    simulation.add(Phase::FixedUpdate, read.clone());
    screen.add(Phase::Update, read);
    for _ in 0..2 {
        let [ship, spark] = [None, Some(Transient)].map(|tag| world.spawn((tag, Hull(1))));
        let mut undone = world.transaction();
        undone.despawn(spark)?;
        undone.rollback();
        world.despawn(ship)?;
        world.despawn(spark)?;
        simulation.step(&mut world)?;
        screen.run(&mut world, crate::FRAME)?;
    }
    assert!(told.try_iter().eq([0, 0, 1, 2]));
    Ok(())
}

/// A world with two siblings, and with an observer that does nothing if `is_watched`.
fn siblings(is_watched: bool) -> Result<(World, [Entity; 2])> {
    let mut world = World::new();
    if is_watched {
        world.on_add::<Texture>(|_, _, _| {});
    }
    let parent = world.spawn(());
    let pair = [world.spawn_child(parent, Hull(1))?, world.spawn_child(parent, Hull(2))?];
    Ok((world, pair))
}

#[test]
fn a_refused_insert_is_refused_whole_whoever_watches() -> Result<()> {
    for is_watched in [false, true] {
        let (mut world, _) = siblings(is_watched)?;
        let mut commands = world.commands();
        let ship = commands.spawn(Hull(3));
        commands.insert(ship, (Spark, Level));
        assert_eq!(world.flush()?.skipped().len(), 1);
        assert!(world.has::<Hull>(ship) && !world.has::<Level>(ship) && !world.has::<Spark>(ship));
    }
    Ok(())
}

#[test]
fn the_same_edits_merge_whoever_watches() -> Result<()> {
    let play = |is_watched| {
        let (mut world, [first, _]) = siblings(is_watched)?;
        let parent = world.spawn(());
        let child = world.spawn_child(parent, ())?;
        let halo = world.spawn(Transient);
        if is_watched {
            world.spawn_child(halo, Glow(1))?;
        }
        for doomed in [[child, halo], [world.spawn(()), parent]] {
            let mut commands = world.commands();
            commands.despawn(doomed[0]);
            commands.insert(first, Level);
            commands.despawn(doomed[1]);
            commands.remove::<Level>(first);
            let late = commands.spawn(Hull(3));
            commands.insert(late, Level);
            world.flush()?;
        }
        world.checksum()
    };
    assert_eq!(play(true)?, play(false)?);
    Ok(())
}

#[test]
fn a_chosen_transient_id_cannot_have_a_simulated_index() -> Result<()> {
    let mut world = World::new();
    let spark = world.spawn(Transient);
    let forged = Entity::from_bits(u64::from(spark.generation()) << 32)?;
    assert!(world.spawn_at(forged, Transient).is_err());
    Ok(())
}

#[test]
fn an_edit_after_the_despawn_that_takes_one_with_it_is_reported() -> Result<()> {
    let mut world = World::new();
    let ship = world.spawn(());
    let halo = world.spawn_child(ship, Transient)?;
    let mut commands = world.commands();
    commands.insert(halo, Hull(1));
    let ray = commands.spawn_child(halo, ());
    commands.despawn(ship);
    commands.insert(halo, Hull(2));
    commands.insert(ray, Hull(3));
    let report = world.flush()?;
    assert!(report.skipped().iter().map(|skip| skip.entity()).eq([Some(halo), Some(ray)]));
    assert!(world.is_empty());
    Ok(())
}
