//! Spawning, despawning, and adding and removing a component.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::{Ecs, populated, shuffle};
use crate::{Trial, gauge};

/// The index of the standard entity that a prefab's instances copy.
pub const PREFAB_BODY: usize = 7;

/// Entities that outlive a despawning pass, to show that it harmed no others.
const BYSTANDERS: usize = 16;

/// Repeats a pass that spawns an entity per index and appends the ids. They are despawned between
/// passes, so the first pass fills new memory and later ones reuse it.
pub fn spawning<W: Ecs, P>(n: usize, set_up: impl FnOnce(&mut W) -> P) -> Trial
where
    P: FnMut(&mut W, Range<usize>, &mut Vec<W::Id>) + 'static,
{
    spawning_and_counting(n, set_up, |_| 0)
}

/// Like [`spawning`], for a pass that does more. `count` sums that up for the digest.
pub fn spawning_and_counting<W: Ecs, P>(
    n: usize,
    set_up: impl FnOnce(&mut W) -> P,
    count: fn(&mut W) -> u64,
) -> Trial
where
    P: FnMut(&mut W, Range<usize>, &mut Vec<W::Id>) + 'static,
{
    let mut world = W::new();
    let mut pass = set_up(&mut world);
    Trial::with_prepare(
        (world, touched(n)),
        |(world, ids)| {
            ids.drain(..).for_each(|id| world.despawn(id));
            world.end_frame();
        },
        move |(world, ids)| pass(world, 0..n, ids),
        move |(world, ids)| world.digest().and(ids.len() as u64).and(count(world)),
    )
}

/// Times each of `n` spawns in a new world, and reports the longest in milliseconds.
pub fn longest_spawn<W: Ecs, P>(n: usize, set_up: impl FnOnce(&mut W) -> P) -> Trial
where
    P: FnMut(&mut W, Range<usize>, &mut Vec<W::Id>) + 'static,
{
    spawning(n, |world| {
        let mut spawn = set_up(world);
        move |world: &mut W, indexes: Range<usize>, ids: &mut Vec<W::Id>| {
            let mut longest = Duration::ZERO;
            for index in indexes {
                let start = Instant::now();
                spawn(world, index..index + 1, ids);
                longest = longest.max(start.elapsed());
            }
            gauge::report(longest.as_secs_f64() * 1e3);
        }
    })
}

/// Repeats a pass that drops the last pass's world, makes one, and fills it by `spawn`.
pub fn filling_worlds<W: Ecs>(n: usize, spawn: fn(&mut W, Range<usize>, &mut Vec<W::Id>)) -> Trial {
    Trial::new(
        (None, touched(n)),
        move |(world, ids)| {
            *world = None;
            ids.clear();
            spawn(world.insert(W::new()), 0..n, ids);
        },
        |(world, _)| world.as_mut().expect("a pass has run").digest(),
    )
}

/// An empty list whose pages are mapped already, so that their faults are not the library's cost.
fn touched<T: Copy>(capacity: usize) -> Vec<T> {
    let mut list = Vec::with_capacity(capacity);
    black_box(list.spare_capacity_mut()).fill(MaybeUninit::zeroed());
    black_box(list)
}

/// Despawns `n` entities one call each, oldest first.
pub fn despawning<W: Ecs>(n: usize) -> Trial {
    despawning_by(n, despawn_each::<W>)
}

/// Like [`despawning`], in random order.
pub fn despawning_at_random<W: Ecs>(n: usize) -> Trial {
    emptying(n, shuffle, despawn_each::<W>)
}

/// Like [`despawning`], by a pass that is given all the ids.
pub fn despawning_by<W: Ecs>(n: usize, pass: impl FnMut(&mut W, &[W::Id]) + 'static) -> Trial {
    emptying(n, |_| {}, pass)
}

fn despawn_each<W: Ecs>(world: &mut W, ids: &[W::Id]) {
    ids.iter().for_each(|&id| world.despawn(id));
}

fn emptying<W: Ecs>(
    n: usize,
    order: fn(&mut [W::Id]),
    mut pass: impl FnMut(&mut W, &[W::Id]) + 'static,
) -> Trial {
    let (world, _) = populated::<W>(BYSTANDERS);
    Trial::with_prepare(
        (world, Vec::new()),
        move |(world, ids)| {
            world.end_frame();
            ids.clear();
            world.spawn_batch(BYSTANDERS..BYSTANDERS + n, ids);
            order(ids);
        },
        move |(world, ids)| pass(world, ids),
        |(world, _)| world.digest(),
    )
}

/// Empties a world of `n` entities in one call.
pub fn clearing<W: Ecs>(n: usize, clear: fn(&mut W)) -> Trial {
    Trial::with_prepare(
        W::new(),
        move |world| {
            // A batch in shipyard reuses no ids, so clearing one world would take ever longer.
            *world = W::new();
            world.spawn_batch(0..n, &mut Vec::new());
        },
        clear,
        |world| {
            world.spawn_batch(0..BYSTANDERS, &mut Vec::new());
            world.digest()
        },
    )
}

/// Spawns `n` entities that each own a string, sums the strings' lengths, and despawns them.
pub fn labelling<W: Ecs>(
    n: usize,
    spawn: impl Fn(&mut W, usize, String) -> W::Id + 'static,
    lengths: fn(&mut W) -> usize,
) -> Trial {
    let labels: Vec<_> = (0..n).map(|index| format!("freighter {index}")).collect();
    Trial::with_prepare(
        (W::new(), touched(n), 0),
        |(world, ..)| world.end_frame(),
        move |(world, ids, sum)| {
            let labels = labels.iter().cloned().enumerate();
            ids.extend(labels.map(|(index, label)| spawn(world, index, label)));
            *sum += lengths(world) as u64;
            ids.drain(..).for_each(|id| world.despawn(id));
        },
        |(world, _, sum)| world.digest().and(*sum),
    )
}

/// Gives every entity a component that holds `1_u32`, then takes it away. `sum` totals its values.
pub fn add_remove<W: Ecs>(
    n: usize,
    add: impl FnMut(&mut W, &[W::Id]) + 'static,
    mut remove: impl FnMut(&mut W, &[W::Id]) + 'static,
    sum: fn(&mut W) -> u32,
) -> Trial {
    Trial::with_prepare(
        (populated::<W>(n), add),
        |((world, _), _)| world.end_frame(),
        move |((world, ids), add)| {
            add(world, ids);
            remove(world, ids);
        },
        move |((world, ids), add)| {
            // A whole pass leaves no trace, so look halfway through one as well.
            let after_removing = sum(world);
            add(world, ids);
            let mut digest = world.digest();
            digest.add([after_removing, sum(world)].map(u64::from));
            digest
        },
    )
}
