//! Spawning, changing and finding transient entities, and who sees them.

use std::sync::mpsc::channel;

use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::DynamicQuery;
use sheaf_ecs::{Error, Result};

use crate::fixtures::error_of;
use crate::{Burning, Glow, Hull, Level, Menu, Spark, present, simulate};

#[test]
fn every_kind_of_spawn_leaves_the_state_and_its_ids_alone() -> Result<()> {
    let mut world = World::new();
    let mut headless = World::new();
    let ship = world.spawn(Hull(1));
    headless.spawn(Hull(1));
    world
        .define_prefab("ember")
        .with((Spark, Hull(4)))
        .child("tail", Prefab::new().with(Hull(5)))
        .register()?;
    let named = world.define_bundle::<Hull>("Mote").with(|| Transient).register()?;

    let mut all = vec![
        world.spawn((Transient, Glow(1))),
        world.spawn((Some(Transient), Burning(2))),
        world.spawn(Spark),
        world.spawn_child(ship, (Transient, Glow(2)))?,
        world.spawn_dynamic(&mut DynamicBundle::new().with(Spark)),
        world.spawn_prefab("ember", ())?,
        named.spawn(&mut world, Hull(6)),
    ];
    all.extend(world.spawn_batch((0..20).map(|n| (Transient, Hull(n)))));
    all.extend(world.children(all[5]));
    all.push(world.spawn_child(all[0], Hull(7))?);
    all.push(world.clone_entity(all[5])?);

    assert!(all.iter().all(|entity| entity.is_transient() && world.has::<Transient>(entity)));
    assert_eq!(world.len(), 1 + all.len() + 1);
    assert_eq!(world.checksum()?, headless.checksum()?);
    assert_eq!(world.spawn(Some(Hull(2))), headless.spawn(Hull(2)));
    assert!(world.diff(&headless)?.is_empty());
    Ok(())
}

#[test]
fn a_prefab_can_give_a_simulated_root_transient_parts() -> Result<()> {
    let mut world = World::new();
    let halo = Prefab::new().with(Spark).child("ray", Prefab::new().with(Hull(2)));
    let gun = Prefab::new().with(Hull(3));
    world.define_prefab("ship").with(Hull(1)).child("halo", halo).child("gun", gun).register()?;
    let ship = world.spawn_prefab("ship", ())?;
    let realms =
        |world: &World, root| world.descendants(root).map(Entity::is_transient).collect::<Vec<_>>();
    assert_eq!(realms(&world, ship), [false, true, true]);

    // Peers differ in their transient entities, so a copy of a simulated one has none.
    world.spawn_child(ship, (Transient, Glow(1)))?;
    let copy = world.clone_entity(ship)?;
    assert_eq!(realms(&world, copy), [false]);
    let ghost = world.spawn_prefab("ship", Transient)?;
    assert_eq!(realms(&world, ghost), [true; 3]);
    Ok(())
}

#[test]
fn components_of_any_storage_come_and_go_as_on_other_entities() -> Result<()> {
    let mut world = World::new();
    let ship = world.spawn((Hull(1), Burning(1)));
    let before = world.checksum()?;
    let [first, second] = [2, 3].map(|n| world.spawn((Transient, Hull(n), Burning(n))));
    let tick = world.tick();
    world.insert(first, Glow(9))?;
    world.get_mut::<Burning>(second)?.0 += 10;
    assert_eq!(world.take::<(Glow, Burning)>(first)?, (Glow(9), Burning(2)));

    let burning: Vec<_> =
        world.query::<(Entity, &Burning)>().iter().map(|(e, b)| (e, b.0)).collect();
    assert_eq!(burning, [(ship, 1), (second, 13)]);
    assert!(world.query::<Entity>().without::<Burning>().iter().eq([first]));
    assert!(world.query::<Entity>().filter::<Changed<Burning>>().since(tick).iter().eq([second]));
    let by_id = DynamicQuery::new().all([world.component_id::<Burning>()]);
    assert!(world.select(&by_id)?.entities().eq([ship, second]));
    assert_eq!(world.query::<&Burning>().get(second)?.0, 13);

    world.despawn(first)?;
    let reborn = world.spawn(Transient);
    assert!(reborn.index() == first.index() && !world.contains(first));
    assert_eq!(world.checksum()?, before);
    Ok(())
}

#[test]
fn the_tag_is_given_at_the_spawn_only() -> Result<()> {
    for is_observed in [false, true] {
        let mut world = World::new();
        if is_observed {
            world.on_remove::<Transient>(|_, _, _| panic!("nothing was removed"));
        }
        let ship = world.spawn(Hull(1));
        let spark = world.spawn((Transient, Hull(2)));
        let in_transaction = world.transaction().insert(ship, Transient);
        let refusals = [
            world.insert(ship, Transient),
            world.insert(ship, (Spark, Hull(9))),
            world.remove::<(Transient, Hull)>(spark),
            world.take::<Transient>(spark).map(drop),
            world.spawn_at("7v1".parse::<Entity>()?, Transient),
            in_transaction,
        ];
        assert!(refusals.iter().all(|one| matches!(one, Err(Error::TransientLater { .. }))));
        assert_eq!([ship, spark].map(|one| world.get::<Hull>(one).unwrap().0), [1, 2]);
        world.insert(spark, Spark)?;
        assert!(error_of(world.insert(ship, Transient)).contains("at a spawn"));
    }
    Ok(())
}

#[test]
fn the_simulation_finds_them_nowhere_and_a_presentation_everywhere() -> Result<()> {
    let mut world = World::new();
    world.add_value_index(|hull: &Hull| hull.0)?;
    world.add_value_index(|fire: &Burning| fire.0)?;
    let ship = world.spawn((Hull(1), Burning(1)));
    let spark = world.spawn_child(ship, (Transient, Hull(1), Burning(1)))?;
    world.set_key(spark, "spark")?;
    let any_hull = DynamicQuery::new().all([world.component_id::<Hull>()]);
    let (tell, told) = channel();
    let count = move |world: &World| {
        let counts = [
            world.len() - 1,
            world.query::<&Hull>().count() - 1,
            world.query::<&Burning>().count() - 1,
            world.query::<&Hull>().with::<Transient>().count(),
            world.query::<Entity>().related_to::<ChildOf>(ship).count(),
            usize::from(world.query::<&Hull>().contains(spark)),
            world.select(&any_hull).unwrap().len() - 1,
            world.children(ship).len(),
            world.descendants(ship).count(),
            world.relations::<ChildOf>().iter().count(),
            world.keys().len(),
            world.find("spark").into_iter().count(),
            world.value_index::<Hull, u32>().unwrap().len() - 1,
            world.value_index::<Burning, u32>().unwrap().len() - 1,
            world.tables().map(|table| table.rows()).sum::<usize>() - 1,
        ];
        tell.send(counts).unwrap();
    };
    for _ in 0..2 {
        simulate(&mut world, count.clone().into_systems())?;
        present(&mut world, count.clone().into_systems())?;
        count(&world);
        world.run(count.clone())?;
        let in_callback = count.clone();
        let observer = world.on_set::<Hull>(move |_, world, _| in_callback(world));
        world.insert(ship, Hull(1))?;
        world.insert(spark, Hull(1))?;
        world.unobserve(observer);
        assert!(told.try_iter().eq([0, 1, 1, 1, 0, 1].map(|count| [count; 15])));
    }
    Ok(())
}

#[test]
fn a_transient_key_never_stands_in_the_way_of_the_simulation() -> Result<()> {
    let mut world = World::new();
    let camera = world.spawn(Transient);
    let ship = world.spawn(Hull(1));
    world.set_key(camera, "main")?;
    world.set_key(ship, "main")?;
    assert_eq!((world.find("main"), world.key(camera)), (Some(ship), Some("main")));
    let other = world.spawn(Transient);
    assert!(matches!(world.set_key(other, "main"), Err(Error::KeyInUse { .. })));
    world.despawn(ship)?;
    assert_eq!(world.find("main"), Some(camera));
    world.despawn(camera)?;
    assert!(world.keys().is_empty());
    Ok(())
}

#[test]
fn a_simulation_that_clears_its_world_spares_the_camera() -> Result<()> {
    let mut world = World::new();
    let camera = world.spawn((Transient, Burning(1)));
    let ship = world.spawn(Hull(1));
    world.spawn_child(ship, Transient)?;
    world.relate(camera, crate::Follows(0), ship)?;
    simulate(&mut world, (|world: &mut World| world.clear()).into_systems())?;
    assert!(world.query::<Entity>().iter().eq([camera]) && world.has::<Burning>(camera));
    assert_eq!(world.target::<crate::Follows>(camera), None);
    world.clear();
    assert!(world.is_empty());
    Ok(())
}

#[test]
fn a_transaction_undoes_what_it_did_to_them() -> Result<()> {
    let mut world = World::new();
    let ship = world.spawn(Hull(1));
    let spark = world.spawn_child(ship, (Transient, Glow(1), Burning(2)))?;
    world.set_key(spark, "spark")?;
    let mut changes = world.transaction();
    let late = changes.spawn(Spark);
    changes.despawn(ship)?;
    assert!(!changes.contains(spark));
    changes.rollback();
    assert!(!world.contains(late));
    assert_eq!(world.get::<(Glow, Burning)>(spark)?, (&Glow(1), &Burning(2)));
    assert_eq!((world.parent(spark), world.find("spark")), (Some(ship), Some(spark)));
    Ok(())
}

#[test]
fn they_can_be_taken_out_and_put_back() -> Result<()> {
    let mut world = World::new();
    let ship = world.spawn(Hull(1));
    world.spawn_child(ship, (Transient, Glow(1)))?;
    let taken = world.take_entities([ship])?;
    let report = world.put_back_entities(taken, |entity| entity);
    let [(_, ship), (_, spark)] = *report.ids() else { panic!("{report:?}") };
    assert!(spark.is_transient() && world.children(ship).eq([spark]));
    Ok(())
}

#[test]
fn they_move_between_worlds_without_a_trace_in_either_state() -> Result<()> {
    let index = EntityIndex::new();
    let [mut home, mut away] = [(); 2].map(|()| World::with_index(&index));
    let before = [home.checksum()?, away.checksum()?];
    let mut indexes = std::collections::HashSet::new();
    for n in 0..50 {
        let spark = home.spawn((Transient, Glow(n)));
        assert_ne!(spark, away.spawn(Transient));
        home.move_entity(spark, &mut away)?;
        assert_eq!(away.get::<Glow>(spark)?.0, n);
        away.despawn(spark)?;
        indexes.insert(spark.index());
    }
    assert!(indexes.len() < 5, "the indexes of dead guests go back");
    assert_eq!([home.checksum()?, away.checksum()?], before);

    let ship = home.spawn(Hull(1));
    let halo = home.spawn_child(ship, Transient)?;
    home.move_entity(ship, &mut away)?;
    assert!(!home.contains(halo));
    Ok(())
}

#[test]
fn they_belong_to_states_and_follow_a_restored_stack() -> Result<()> {
    let mut world = World::new();
    let mut headless = World::new();
    for world in [&mut world, &mut headless] {
        world.define_state::<Level>().while_covered(WhileCovered::Pause).register()?;
        world.push_state::<Level>()?;
        world.spawn(Hull(1));
    }
    let spark = world.spawn(Spark);
    let playing = world.snapshot()?;
    world.push_state::<Menu>()?;
    headless.push_state::<Menu>()?;
    let button = world.spawn(Transient);
    let in_menu = world.snapshot()?;
    assert!(world.has::<Paused>(spark));
    assert_eq!(world.checksum()?, headless.checksum()?);

    world.restore(&playing)?;
    assert!(!world.has::<Paused>(spark));
    world.restore(&in_menu)?;
    assert!(world.has::<Paused>(spark));
    world.pop_state()?;
    assert!(!world.has::<Paused>(spark) && !world.contains(button));
    world.pop_state()?;
    assert!(world.is_empty());
    Ok(())
}

#[test]
fn a_slot_retires_before_its_generations_leave_their_realm() -> Result<()> {
    let mut world = World::new();
    for _ in 0..70_000 {
        let spark = world.spawn(Transient);
        assert!(spark.is_transient());
        world.despawn(spark)?;
    }
    let veteran = Entity::from_bits(0xFFFD_FFFF << 32)?;
    world.spawn_at(veteran, ())?;
    world.despawn(veteran)?;
    assert!(!world.spawn(()).is_transient());
    Ok(())
}
