//! Links from transient entities.

use sheaf_ecs::prelude::*;
use sheaf_ecs::{Error, Result};

use crate::{Follows, Glow, Hull};

#[test]
fn transient_children_come_last_and_die_with_their_parent() -> Result<()> {
    let mut world = World::new();
    let ship = world.spawn(Hull(0));
    let halo = world.spawn((Transient, Glow(1)));
    world.relate(halo, ChildOf, ship)?;
    let gun = world.spawn_child(ship, Hull(1))?;
    let flash = world.spawn_child(gun, Transient)?;
    let mast = world.spawn_child(ship, Hull(2))?;
    let ray = world.spawn_child(halo, Glow(2))?;
    let trail = world.spawn_child(ship, Transient)?;

    assert!(world.children(ship).eq([gun, mast, halo, trail]));
    assert!(world.children(ship).rev().eq([trail, halo, mast, gun]));
    assert!(world.descendants(ship).eq([gun, flash, mast, halo, ray, trail]));
    assert!(world.descendants(halo).eq([ray]) && world.ancestors(flash).eq([gun, ship]));
    assert!(world.query::<Entity>().filter::<Unrelated<ChildOf>>().iter().eq([ship]));

    world.move_child(trail, 0)?;
    world.move_child_before(mast, gun)?;
    assert!(world.children(ship).eq([mast, gun, trail, halo]));
    assert!(matches!(world.move_child_before(halo, gun), Err(Error::LinkToTransient { .. })));
    world.sort_children_by_key(ship, |child, _| child)?;
    assert!(world.children(ship).eq([gun, mast, halo, trail]));

    world.despawn(ship)?;
    assert!(world.is_empty() && world.relations::<ChildOf>().is_empty());
    Ok(())
}

#[test]
fn payloads_are_read_and_written_as_any_others() -> Result<()> {
    let mut world = World::new();
    let [ship, escort] = [1, 2].map(|n| world.spawn(Hull(n)));
    let camera = world.spawn(Transient);
    world.relate(escort, Follows(1), ship)?;
    let before = world.checksum()?;
    world.relate(camera, Follows(2), ship)?;
    world.relation_mut::<Follows>(camera, ship)?.0 += 1;
    world.set_relation_value(camera, "Follows", ship, "0", 4_u32)?;

    assert!(world.relations().incoming(ship).eq([(escort, &Follows(1)), (camera, &Follows(4))]));
    assert!(world.sources_named(ship, "Follows")?.eq([escort, camera]));
    assert_eq!(world.relation_values("Follows")?.len(), 2);
    assert_eq!(world.checksum()?, before);
    assert_eq!(world.unrelate(camera, ship)?, Some(Follows(4)));

    world.relate(camera, Follows(5), ship)?;
    world.despawn(ship)?;
    assert!(world.contains(camera) && world.relations::<Follows>().is_empty());
    Ok(())
}

#[test]
fn a_simulated_entity_is_never_linked_to_a_transient_one() {
    let mut world = World::new();
    let ship = world.spawn(Hull(1));
    let camera = world.spawn(Transient);
    let in_transaction = world.transaction().relate(ship, Follows(1), camera);
    let refusals = [world.relate(ship, ChildOf, camera), in_transaction];
    assert!(refusals.iter().all(|one| matches!(one, Err(Error::LinkToTransient { .. }))));
}

#[test]
fn propagation_reaches_them_from_simulated_parents() -> Result<()> {
    let mut world = World::new();
    let ray = world.spawn((Transient, Hull(1)));
    let ship = world.spawn(Hull(100));
    let halo = world.spawn_child(ship, (Transient, Hull(10)))?;
    world.relate(ray, ChildOf, halo)?;
    let mut hulls = world.query_mut::<&mut Hull>();
    hulls.propagate::<ChildOf>(|hull, above| hull.0 += above.map_or(0, |above| above.0));
    assert_eq!([ship, halo, ray].map(|one| world.get::<Hull>(one).unwrap().0), [100, 110, 111]);
    Ok(())
}

#[test]
fn a_world_that_is_nearly_full_keeps_its_realms_apart() -> Result<()> {
    let mut world = World::with_index(&EntityIndex::for_worlds(1 << 16));
    let ships: Vec<_> = world.spawn_batch((0..50_000).map(Hull)).collect();
    let spark = world.spawn_child(ships[0], (Transient, Hull(7)))?;
    let namesake = ships[spark.index() as usize];
    assert_eq!(world.get::<Hull>(namesake)?.0, spark.index());
    assert!(matches!(world.spawn_child(namesake, Transient), Err(Error::CrowdedIds { .. })));
    assert!(matches!(world.relate(spark, ChildOf, namesake), Err(Error::CrowdedIds { .. })));
    world.despawn(namesake)?;
    assert_eq!((world.get::<Hull>(spark)?.0, world.parent(spark)), (7, Some(ships[0])));
    Ok(())
}
