//! What restores, loads, deltas and scenes do to transient entities.

use std::sync::mpsc::channel;

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;

use crate::{Burning, FRAME, Follows, Glow, Hull};

/// Has `jump` take away one of two ships, which have transient entities about them.
fn only_orphans_go(
    world: &mut World,
    [stays, goes]: [Entity; 2],
    jump: impl FnOnce(&mut World) -> Result<()>,
) -> Result<()> {
    let (tell, told) = channel();
    let mut screen = Schedule::presentation();
    screen.add(Phase::Update, move |mut gone: Removed<Glow>| {
        gone.read().for_each(|entity| tell.send(entity).unwrap());
    });
    screen.run(world, FRAME)?;
    let halo = world.spawn_child(stays, (Transient, Glow(1), Burning(1)))?;
    let orphan = world.spawn_child(goes, (Transient, Glow(2), Burning(2)))?;
    let ray = world.spawn_child(orphan, Glow(3))?;
    let camera = world.spawn(Transient);
    world.relate(camera, Follows(1), goes)?;
    world.relate(camera, Follows(2), stays)?;
    world.set_key(camera, "camera")?;
    world.set_key(orphan, "orphan")?;

    jump(world)?;
    screen.run(world, FRAME)?;
    assert_eq!(world.len(), 3);
    assert_eq!(world.get::<(Glow, Burning)>(halo)?, (&Glow(1), &Burning(1)));
    assert!(world.children(stays).eq([halo]) && world.targets::<Follows>(camera).eq([stays]));
    assert!(world.keys().iter().eq([("camera", camera)]));
    assert!(told.try_iter().eq([orphan, ray]));
    world.despawn(stays)?;
    assert!(!world.contains(halo));
    Ok(())
}

#[test]
fn a_restore_leaves_them_unless_their_parent_goes() -> Result<()> {
    let mut world = World::new();
    let stays = world.spawn((Hull(1), Burning(9)));
    let gone_for_good = world.spawn(Transient);
    let before = world.snapshot()?;
    world.despawn(gone_for_good)?;
    let goes = world.spawn(Hull(2));
    assert_eq!((before.len(), before.fork().len()), (1, 1));
    only_orphans_go(&mut world, [stays, goes], |world| world.restore(&before))
}

#[cfg(feature = "save")]
#[test]
#[ignore = "a load still forgets the removals that presentations wait for"]
fn a_load_leaves_them_unless_their_parent_goes() -> Result<()> {
    let mut world = World::new();
    let stays = world.spawn((Hull(1), Burning(9)));
    let mut save = Vec::new();
    world.save(&mut save)?;
    let goes = world.spawn(Hull(2));
    only_orphans_go(&mut world, [stays, goes], |world| world.load(&*save).map(drop))
}

#[cfg(feature = "save")]
#[test]
fn a_delta_neither_carries_nor_disturbs_them() -> Result<()> {
    use sheaf_ecs::delta::{Feed, Replica};
    let mut source = World::new();
    let mut mirror = World::new();
    let mut feed = Feed::new();
    let mut replica = Replica::new();
    let ships = [1, 2].map(|n| source.spawn(Hull(n)));
    source.spawn_child(ships[0], (Transient, Glow(0), Burning(0)))?;
    replica.apply(&mut mirror, &feed.delta(&source)?)?;
    source.despawn(ships[1])?;
    only_orphans_go(&mut mirror, ships, |mirror| replica.apply(mirror, &feed.delta(&source)?))
}

#[cfg(feature = "store")]
#[test]
fn a_store_holds_none_of_them() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.store");
    let mut world = World::new();
    let mut store = Store::open(&path, &mut world)?;
    let ship = world.spawn(Hull(1));
    world.spawn_child(ship, (Transient, Glow(1), Burning(1)))?;
    store.persist(&mut world)?;
    drop(store);
    let mut later = World::new();
    Store::open(&path, &mut later)?;
    assert_eq!((later.len(), later.checksum()?), (1, world.checksum()?));
    Ok(())
}

#[cfg(feature = "scene")]
#[test]
fn a_scene_can_spawn_them_and_leaves_the_game_s_own_unwritten() -> Result<()> {
    let text = "[entity.ship]\nHull = 1\n\n\
        [entity.ship.child.halo]\n\"sheaf::Transient\" = {}\n\n\
        [entity.ship.child.halo.child.ray]\nHull = 2\n";
    let mut world = World::new();
    world.register::<Hull>()?;
    let instance = world.spawn_scene(&text.parse()?)?;
    let ship = instance.get("ship").unwrap();
    assert!(
        !ship.is_transient() && world.descendants(ship).map(Entity::is_transient).eq([true; 2])
    );

    world.spawn_child(ship, (Transient, Glow(1)))?;
    world.spawn((Transient, Glow(2)));
    let written = world.scene_writer().everything().write()?.to_string();
    assert_eq!(written.matches("[entity.").count(), 1, "{written}");
    Ok(())
}
