//! Takes simulations through rollbacks, saves and deltas, and prints a checksum after each.
//!
//! `.ci/portable.sh` compares what the native build prints with what those for WebAssembly and Arm do.

mod console;
mod fleet;
mod shoal;

use std::time::Duration;

use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prelude::*;
use sheaf_ecs::{Result, Scene};

/// Where a delta's signature, format and feed id end.
const FEED_ID_END: usize = 13;

fn main() {
    std::panic::set_hook(Box::new(|panic| console::print(&panic.to_string())));
    if let Err(error) = voyage().and_then(|()| dive()) {
        panic!("{error}");
    }
}

fn voyage() -> Result<()> {
    let (mut world, mut schedule) = (fleet::world()?, fleet::schedule());
    report("launched", &world)?;
    play(&mut world, &mut schedule)?;
    report("played", &world)?;

    let (snapshot, save) = (world.snapshot()?, saved(&world)?);
    play(&mut world, &mut schedule)?;
    let outcome = report("played on", &world)?;

    world.restore(&snapshot)?;
    report("restored", &world)?;
    play(&mut world, &mut schedule)?;
    assert_eq!(report("replayed", &world)?, outcome);

    // This world finds its types by name, through constructors that the linker collects.
    let mut loaded = World::new();
    loaded.load(save.as_slice())?;
    report("loaded", &loaded)?;
    play(&mut loaded, &mut fleet::schedule())?;
    assert_eq!(report("played from the save", &loaded)?, outcome);

    let mut transaction = world.transaction();
    transaction.spawn(fleet::ship(0));
    transaction.despawn(transaction.find("harbour").expect("the scene has a harbour"))?;
    drop(transaction);
    report("undone", &world)?;

    let (mut feed, mut replica, mut mirror) = (Feed::new(), Replica::new(), World::new());
    mirror.register_all()?;
    for _ in 0..2 {
        let delta = feed.delta(&world)?;
        // The feed's id is random, and the CRC at the end covers it.
        console::print(&format!("delta: {}", digest(&delta[FEED_ID_END..delta.len() - 4])));
        replica.apply(&mut mirror, &delta)?;
        report("mirrored", &mirror)?;
        play(&mut world, &mut schedule)?;
    }

    // WebAssembly has no files at all, which must be an error too, and not a trap.
    assert!(world.save_to_path("no such folder/fleet.sheaf").is_err());

    world.loader().drop_used_keys().merge(save.as_slice())?;
    world.spawn_scene(&fleet::PATROL.parse::<Scene>()?)?;
    play(&mut world, &mut schedule)?;
    report("merged", &world)?;
    console::print(&format!("schema: {}", digest(world.to_json_schema()?.as_bytes())));
    Ok(())
}

fn dive() -> Result<()> {
    let mut world = shoal::world()?;
    let mut schedule = shoal::schedule();
    let mut swim = |world: &mut World| (0..4).try_for_each(|_| schedule.step(world));
    swim(&mut world)?;
    report("gathered", &world)?;

    let snapshot = world.snapshot()?;
    swim(&mut world)?;
    let outcome = report("swam on", &world)?;
    world.restore(&snapshot)?;
    swim(&mut world)?;
    assert_eq!(report("swam again", &world)?, outcome);
    Ok(())
}

fn play(world: &mut World, schedule: &mut Schedule) -> Result<()> {
    for _ in 0..20 {
        schedule.run(world, Duration::from_millis(21))?;
    }
    Ok(())
}

fn saved(world: &World) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    world.save(&mut bytes)?;
    Ok(bytes)
}

/// Prints the world's size, its checksum and a digest of its save, and returns the checksum.
fn report(stage: &str, world: &World) -> Result<u64> {
    let (count, checksum, save) = (world.len(), world.checksum()?, digest(&saved(world)?));
    console::print(&format!("{stage}: {count} entities, checksum {checksum:016x}, save of {save}"));
    Ok(checksum)
}

fn digest(bytes: &[u8]) -> String {
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{} bytes ({:016x})", bytes.len(), bytes.iter().fold(1, mix))
}
