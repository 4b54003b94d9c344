//! Sorting rows changes query order, and nothing else. The model test tries it against the rest.

use sheaf_ecs::prelude::*;
use sheaf_ecs::{Error, Result};

#[derive(Component, Data, Clone)]
#[component(tracked)]
struct Depth(u32);

fn scrambled(count: u32) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let ids = world.spawn_batch((0..count).map(|n| Depth(n * 7919 % count))).collect();
    (world, ids)
}

fn depths(world: &World) -> Vec<u32> {
    world.query::<&Depth>().iter().map(|depth| depth.0).collect()
}

#[test]
fn changes_stay_with_their_entities_across_chunks() -> Result<()> {
    let (mut world, ids) = scrambled(10_000);
    let before = depths(&world);
    let snapshot = world.snapshot()?;
    let checksum = world.checksum()?;
    let tick = world.tick();
    world.get_mut::<Depth>(ids[1])?.0 += 0;
    world.sort_rows_by_key(|depth: &Depth| depth.0);
    assert_eq!(depths(&world), Vec::from_iter(0..10_000));
    assert_eq!(world.query::<Entity>().filter::<Changed<Depth>>().since(tick).ids(), [ids[1]]);
    assert!(world.query::<&Depth>().iter_many(&ids).map(|depth| depth.0).eq(before.clone()));
    assert_ne!(world.checksum()?, checksum);
    let sorted = world.snapshot()?;
    world.restore(&snapshot)?;
    assert_eq!((depths(&world), world.checksum()?), (before, checksum));
    assert!(depths(&sorted.fork()).is_sorted());
    Ok(())
}

#[test]
fn joins_follow_the_rows_at_both_ends() -> Result<()> {
    let (mut world, ids) = scrambled(2000);
    for (child, parent) in ids[100..].iter().zip(ids[..100].iter().cycle()) {
        world.relate(child, ChildOf, parent)?;
    }
    let joined = |world: &World| {
        let mut pairs = Vec::new();
        let query = world.query::<(&Depth, Target<ChildOf, &Depth>)>();
        query.for_each(|(own, parent)| pairs.push((own.0, parent.0)));
        pairs
    };
    let mut expected = joined(&world);
    expected.sort_unstable();
    world.sort_rows_by_key(|depth: &Depth| depth.0);
    assert_eq!(joined(&world), expected);
    Ok(())
}

#[test]
fn a_key_that_panics_moves_no_row() {
    let (mut world, _) = scrambled(100);
    let before = depths(&world);
    let sort = || world.sort_rows_by_key(|depth: &Depth| 100 / (depth.0.abs_diff(50)));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(sort)).is_err());
    assert_eq!(depths(&world), before);
}

#[test]
fn a_presentation_may_not_sort() {
    let (mut world, _) = scrambled(100);
    let sort = |mut commands: Commands| commands.sort_rows_by_key(|depth: &Depth| depth.0);
    let outcome =
        Schedule::presentation().add(Phase::Update, sort).run(&mut world, Default::default());
    assert!(matches!(outcome, Err(Error::WritesState { .. })), "{outcome:?}");
    assert!(!depths(&world).is_sorted());
}
