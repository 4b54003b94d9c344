//! What restores, loads and deltas do to transient entities. The model test mixes them at random.

use sheaf_ecs::Result;
use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prelude::*;

use crate::{Follows, Glow, Hull, Level, Menu};

#[test]
fn they_need_no_traits_and_leave_no_trace_in_any_copy() -> Result<()> {
    let copies = |has_sparks: bool| -> Result<_> {
        let mut world = World::new();
        let ship = world.spawn(Hull(1));
        if has_sparks {
            let spark = world.spawn_child(ship, (Transient, Hull(2), Glow(3)))?;
            world.relate(spark, Follows(4), ship)?;
            world.set_key(spark, "spark")?;
        }
        world.spawn(Hull(5));
        let mut replica = World::new();
        Replica::new().apply(&mut replica, &Feed::new().delta(&world)?)?;
        let mut save = Vec::new();
        world.save(&mut save)?;
        Ok((save, [world.snapshot()?.fork().checksum()?, replica.checksum()?, world.checksum()?]))
    };
    assert_eq!(copies(true)?, copies(false)?);
    Ok(())
}

#[test]
fn they_outlast_a_jump_unless_their_parent_vanishes() -> Result<()> {
    for is_loaded in [false, true] {
        let mut world = World::new();
        let ship = world.spawn(Hull(1));
        let snapshot = world.snapshot()?;
        let mut save = Vec::new();
        world.save(&mut save)?;

        let shell = world.spawn(Hull(2));
        let halo = world.spawn_child(ship, (Transient, Glow(1)))?;
        let trail = world.spawn_child(shell, Transient)?;
        let ember = world.spawn_child(trail, Glow(2))?;
        world.relate(halo, Follows(1), shell)?;
        match is_loaded {
            true => _ = world.load(&*save)?,
            false => world.restore(&snapshot)?,
        }
        assert!(!world.contains(trail) && !world.contains(ember));
        assert_eq!((world.get::<Glow>(halo)?, world.parent(halo)), (&Glow(1), Some(ship)));

        // The next entity gets the shell's id, and none of its links.
        assert_eq!(world.spawn(Hull(3)), shell);
        assert!(world.relations::<Follows>().is_empty() && world.children(shell).next().is_none());
    }
    Ok(())
}

#[test]
fn they_end_with_a_state_that_a_jump_takes_off_the_stack() -> Result<()> {
    let lost = |world: &mut World| world.call(|mut all: Removed<Glow>| all.read().count());
    for (is_loaded, is_kept) in [(false, false), (true, false), (false, true), (true, true)] {
        let mut world = World::new();
        if is_kept {
            world.define_state::<Menu>().keep_entities().register()?;
        }
        world.push_state::<Level>()?;
        let spark = world.spawn(Transient);
        let snapshot = world.snapshot()?;
        let mut save = Vec::new();
        world.save(&mut save)?;

        world.push_state::<Menu>()?;
        let button = world.spawn((Transient, Glow(1)));
        let label = world.spawn_child(button, Glow(2))?;
        let [camera, handed_over] = [world.spawn((Transient, Stateless)), world.spawn(Transient)];
        world.insert(handed_over, Level)?;
        lost(&mut world)?;
        match is_loaded {
            true => _ = world.load(&*save)?,
            false => world.restore(&snapshot)?,
        }
        assert_eq!([world.contains(button), world.contains(label)], [is_kept; 2]);
        assert_eq!(lost(&mut world)?, if is_kept { 0 } else { 2 });
        assert!([spark, camera, handed_over].iter().all(|one| world.contains(one)));
    }
    Ok(())
}
