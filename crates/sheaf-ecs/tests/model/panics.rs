//! Operations in which the user's code panics, and what each must leave.

use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;

use super::bundles::{Cargo, Door, Form};
use super::parts::*;
use super::{Operation, Trial, order_of};

#[derive(Clone, Debug)]
pub enum Change {
    Insert(Index, Cargo),
    Remove(Index),
    Despawn(Index),
    Clear,
}

/// Where a panic happens.
///
/// A number says how many calls or items go well before the one that panics.
#[derive(Clone, Debug)]
pub enum Panic {
    Drop(u32, Change),
    /// In a factory of a named bundle, or in the `Clone` of a prefab's value.
    Spawn(u32, Cargo),
    Snapshot(u32),
    Restore(u32, Index),
    #[cfg(feature = "save")]
    Load(u32, Index),
    /// In a batch's iterator, after it has yielded these.
    Batch(Vec<Cargo>),
    Loop(u32),
    /// In an observer that runs before the change, or else in one that runs after it.
    Observer(Index, bool),
    /// In a queued closure, between two staged spawns.
    Barrier(Parts, Parts),
}

pub fn strategy() -> impl Strategy<Value = Panic> {
    use Panic::*;
    let who = any::<Index>;
    let delay = || 0..3_u32;
    let change = prop_oneof![
        3 => (who(), Cargo::any(Form::INSERTED)).prop_map(|(who, cargo)| Change::Insert(who, cargo)),
        3 => who().prop_map(Change::Remove),
        5 => who().prop_map(Change::Despawn),
        1 => Just(Change::Clear),
    ];
    let supplying = Cargo::any(&[Form::Named, Form::Prefab, Form::Tree]);
    let batch = |form| prop::collection::vec(Cargo::any(form), 0..6).prop_map(Batch);
    prop::strategy::Union::new_weighted(vec![
        (6, (delay(), change).prop_map(|(delay, change)| Drop(delay, change)).boxed()),
        (2, (delay(), supplying).prop_map(|(delay, cargo)| Spawn(delay, cargo)).boxed()),
        (1, delay().prop_map(Snapshot).boxed()),
        (2, (delay(), who()).prop_map(|(delay, which)| Restore(delay, which)).boxed()),
        #[cfg(feature = "save")]
        (1, (delay(), who()).prop_map(|(delay, which)| Load(delay, which)).boxed()),
        (2, prop_oneof![batch(&[Form::Optional]), batch(&[Form::Tuple])].boxed()),
        (1, delay().prop_map(Loop).boxed()),
        (2, (who(), any::<bool>()).prop_map(|(who, before)| Observer(who, before)).boxed()),
        (1, (Parts::any_typed(), Parts::any_typed()).prop_map(|(a, b)| Barrier(a, b)).boxed()),
    ])
}

/// `None` if `work` ends in a planned panic. Any other panic goes on.
pub fn catch<T>(work: impl FnOnce() -> T) -> Option<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work));
    Counted::disarm();
    match outcome {
        Ok(value) => Some(value),
        Err(payload) if payload.is::<PlannedPanic>() => None,
        Err(payload) => std::panic::resume_unwind(payload),
    }
}

/// Makes a counted value panic as `work` makes it, which must leave the world's state as it was.
fn all_or_nothing<T>(
    world: &mut World,
    delay: u32,
    work: impl FnOnce(&mut World) -> T,
) -> Option<T> {
    let before = (world.checksum().unwrap(), order_of(world));
    Counted::arm(Moment::Making, delay);
    let outcome = catch(|| work(world));
    if outcome.is_none() {
        assert_eq!((world.checksum().unwrap(), order_of(world)), before);
    }
    outcome
}

impl Operation for Panic {
    fn apply(&self, trial: &mut Trial) {
        match *self {
            Self::Drop(delay, ref change) => change.complete_despite_a_panic(trial, delay),
            Self::Spawn(delay, ref cargo) if cargo.form == Form::Tree => {
                spawn_a_tree_again(trial, delay, cargo);
            }
            Self::Spawn(delay, ref cargo) => {
                let spawn = |world: &mut World| world.spawn_cargo(cargo, DynamicBundle::new());
                if let Some(entity) = all_or_nothing(&mut trial.world, delay, spawn) {
                    trial.spawned(entity, cargo);
                }
            }
            Self::Snapshot(delay) => {
                let take = |world: &mut World| world.snapshot().unwrap();
                let taken = all_or_nothing(&mut trial.world, delay, take);
                let record = trial.record();
                // The world may keep the copies that it made, to compare its next snapshot with.
                let snapshot = taken.unwrap_or_else(|| take(&mut trial.world));
                trial.moments.push((snapshot, record));
            }
            Self::Restore(delay, which) if !trial.moments.is_empty() => {
                let (snapshot, record) = which.get(&trial.moments).clone();
                let restore = |world: &mut World| world.restore(&snapshot).unwrap();
                if all_or_nothing(&mut trial.world, delay, restore).is_some() {
                    trial.restored(record);
                }
            }
            Self::Restore(..) => {}
            #[cfg(feature = "save")]
            Self::Load(delay, which) if !trial.saves.is_empty() => {
                let (save, record) = which.get(&trial.saves).clone();
                let load = |world: &mut World| world.load(&*save).unwrap();
                if all_or_nothing(&mut trial.world, delay, load).is_some() {
                    trial.loaded(record);
                }
            }
            #[cfg(feature = "save")]
            Self::Load(..) => {}
            Self::Batch(ref batch) => spawn_until_the_panic(trial, batch),
            Self::Loop(delay) => write_until_the_panic(trial, delay as usize),
            Self::Observer(who, before) => interrupt_an_insert(trial, trial.pick(who), before),
            Self::Barrier(ref first, ref last) => {
                let mut commands = trial.world.commands();
                let earlier = commands.spawn(first.typed());
                commands.queue(|_| -> () { PlannedPanic::raise() });
                let later = commands.spawn(last.typed());
                assert!(catch(|| trial.world.flush()).is_none());
                assert!(trial.world.contains(earlier) && !trial.world.contains(later));
                assert!(trial.world.flush().unwrap().is_empty());
                for (entity, parts) in [(earlier, first), (later, last)] {
                    trial.issue(entity);
                    trial.oracle.spawn(entity, parts);
                }
            }
        }
    }
}

impl Change {
    fn complete_despite_a_panic(&self, trial: &mut Trial, delay: u32) {
        Counted::arm(Moment::Dropping, delay);
        match *self {
            Self::Insert(who, ref cargo) => {
                let entity = trial.pick(who);
                let dynamic = cargo.dynamic(&trial.world);
                catch(|| trial.world.insert_cargo(entity, cargo, dynamic));
                trial.oracle.insert(entity, &cargo.parts);
            }
            Self::Remove(who) => {
                let entity = trial.pick(who);
                catch(|| trial.world.remove::<(Owned, LooseOwned, Fleeting)>(entity));
                trial.oracle.remove(entity, &[Kind::Owned, Kind::LooseOwned, Kind::Fleeting]);
            }
            Self::Despawn(who) => {
                let entity = trial.pick(who);
                catch(|| trial.world.despawn(entity));
                trial.oracle.despawn(entity);
            }
            Self::Clear => {
                catch(|| trial.world.clear());
                trial.oracle.clear();
            }
        }
    }
}

/// A tree's values are made for its ids, so a panic uses those up. Their indexes must come back.
fn spawn_a_tree_again(trial: &mut Trial, delay: u32, cargo: &Cargo) {
    let overrides = cargo.parts.typed();
    Counted::arm(Moment::Making, delay);
    let first_try = catch(|| trial.world.spawn_prefab("tree", overrides).unwrap());
    let root = first_try.unwrap_or_else(|| trial.world.spawn_cargo(cargo, DynamicBundle::new()));
    if first_try.is_none() {
        for entity in [root, trial.world.children(root).next().unwrap()] {
            let one_generation_earlier = entity.to_bits() - (1 << 32);
            trial.issue(Entity::from_bits(one_generation_earlier).unwrap());
        }
    }
    trial.spawned(root, cargo);
}

fn spawn_until_the_panic(trial: &mut Trial, batch: &[Cargo]) {
    let cargoes = batch.iter().chain(std::iter::from_fn(|| PlannedPanic::raise()));
    let outcome = catch(|| match batch.first().map(|cargo| cargo.form) {
        Some(Form::Tuple) => trial.world.spawn_batch(cargoes.map(Cargo::tuple)),
        _ => trial.world.spawn_batch(cargoes.map(|cargo| cargo.parts.typed())),
    });
    assert!(outcome.is_none());

    // The ids were lost with the panic, so each new entity is known by its values.
    let mut unclaimed = order_of(&trial.world);
    unclaimed.retain(|entity| !trial.oracle.entities.contains_key(entity));
    for cargo in batch {
        let mut expected = super::Oracle::default();
        expected.spawn(Entity::DANGLING, &cargo.parts);
        let values = Kind::ALL.map(|kind| expected.value(Entity::DANGLING, kind));
        let has_values =
            |entity: &Entity| Kind::ALL.map(|kind| kind.read(&trial.world, *entity)) == values;
        let position = unclaimed.iter().position(has_values).expect("a yielded entity stays");
        trial.spawned(unclaimed.remove(position), cargo);
    }
}

fn write_until_the_panic(trial: &mut Trial, delay: usize) {
    let mut written = Vec::new();
    let mut query = trial.world.query_mut::<(Entity, Mut<Plain>)>();
    catch(|| {
        query.for_each(|(entity, mut plain)| {
            if written.len() == delay {
                PlannedPanic::raise();
            }
            plain.0 += 1;
            written.push(entity);
        })
    });
    for entity in written {
        let stored = trial.oracle.entities.get_mut(&entity).unwrap().get_mut(&Kind::Plain).unwrap();
        stored.value += 1;
        stored.changed = true;
    }
}

fn interrupt_an_insert(trial: &mut Trial, entity: Entity, before: bool) {
    let raise = |_: Entity, _: &World, _: &mut Commands| PlannedPanic::raise();
    let observer = match before {
        true => trial.world.on_replace::<Owned>(raise),
        false => trial.world.on_set::<Owned>(raise),
    };
    let parts = Parts([(Kind::Owned, 21), (Kind::Loose, 22)].into());
    let outcome = catch(|| trial.world.insert(entity, parts.typed()));
    assert!(trial.world.unobserve(observer));

    let is_prevented = before && trial.oracle.value(entity, Kind::Owned).is_some();
    let stands = !is_prevented && trial.oracle.insert(entity, &parts).is_some();
    assert_eq!(outcome.is_none(), is_prevented || (stands && !before));
    // A panic keeps the change's other observers from hearing of it.
    trial.watch.start_from(&trial.oracle);
}
