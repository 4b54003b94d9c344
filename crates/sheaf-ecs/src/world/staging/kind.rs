//! The types of value that a queue can spawn or insert.

use super::CommandKind;
use super::queue::SpawnRecords;
use crate::base::entity::{Entity, Realm};
use crate::base::error::Result;
use crate::base::memory::hand_over;
use crate::storage::bundle::{
    Additions, Bundle, DynamicBundle, Parts, ROUND_ROWS, Spawn, bundle_realm,
};
use crate::storage::component::{ComponentIndex, ComponentType, Factory, Registry};
use crate::world::Guard;

/// A shorter run is not worth setting up the columns for.
const BATCH_FROM: usize = 8;

/// Spawns the records straight from the queue.
pub(super) type SpawnFn<S> = fn(Guard<'_>, SpawnRecords<'_, S>, Additions<'_>);

/// Inserts one value straight from the queue.
pub(super) type InsertFn<S> = fn(S, Guard<'_>, Entity) -> Result<()>;

pub(super) trait Staged: Send + Sized + 'static {
    /// What a report calls an insert of it.
    const COMMAND: CommandKind = CommandKind::Insert;
    /// Gives the entity that a spawn of it is the child of.
    const PARENT: Option<fn(&Self) -> Entity> = None;
    /// These two copy values from the queue straight into their columns. Without them, a value goes
    /// through [`collect`](Self::collect).
    const SPAWN: Option<SpawnFn<Self>> = None;
    const INSERT: Option<InsertFn<Self>> = None;
    /// Whether it has an `INSERT` that runs no factory and cannot be refused for its realm.
    const IS_SELF_CONTAINED: bool = false;

    /// The realm that it asks for in a spawn.
    #[inline(always)]
    fn realm(&self) -> Realm {
        Realm::Simulated
    }

    /// Adds the value to the current step of `parts`, with its hidden tags if `spawning`.
    fn collect(self, parts: &mut Parts, components: &mut Registry, spawning: bool);
}

pub(super) struct Typed<B>(pub(super) B);

impl<B: Bundle> Staged for Typed<B> {
    const SPAWN: Option<SpawnFn<Self>> = Some(spawn_typed);
    const INSERT: Option<InsertFn<Self>> =
        Some(|Typed(bundle), mut world, entity| world.insert(entity, bundle));
    // A bundle that requires anything counts as one that may be transient.
    const IS_SELF_CONTAINED: bool = !B::SHAPE.facts.may_be_transient;

    #[inline(always)]
    fn realm(&self) -> Realm {
        bundle_realm(&self.0)
    }

    fn collect(self, parts: &mut Parts, components: &mut Registry, spawning: bool) {
        parts.add(components, self.0, spawning);
    }
}

fn spawn_typed<B: Bundle>(
    mut world: Guard,
    mut records: SpawnRecords<Typed<B>>,
    additions: Additions,
) {
    let mut is_first = true;
    // The first record goes alone, so that a factory that always panics does not block the queue.
    while let Some((id, typed)) = records.next() {
        let entity = world.spawn(id, Spawn(Typed::bundle(typed), additions));
        if std::mem::take(&mut is_first) && records.len() >= BATCH_FROM {
            world.make_room_like(entity, records.len());
            // A batch goes by the bundle alone, which may not say that a presentation spawned it.
            let batch = world.batch_like::<B>(entity, additions).filter(|_| !entity.is_transient());
            let Some(mut batch) = batch else { continue };
            while records.len() > 0 {
                let round = records.front(ROUND_ROWS);
                batch.spawn_counted(
                    round.len(),
                    round.map(|(id, typed)| (id, Typed::bundle(typed))),
                );
            }
        }
    }
}

/// A bundle for the last child of `parent`, which is linked before its observers run.
pub(super) struct Child<B> {
    pub(super) parent: Entity,
    pub(super) bundle: B,
}

impl<B: Bundle> Staged for Child<B> {
    const PARENT: Option<fn(&Self) -> Entity> = Some(|child| child.parent);
    const SPAWN: Option<SpawnFn<Self>> = Some(|mut world, records, additions| {
        for (id, child) in records {
            let Child { parent, bundle } = child.into_inner();
            let state = world.state_under(parent).unwrap_or(additions.state);
            let additions = Additions { state, ..additions };
            let realm = id.as_ref().map_or(Realm::Simulated, |id| id.entity().realm());
            hand_over!(bundle);
            match world.under_parent(id, realm, parent) {
                Ok(id) => _ = world.spawn_child(id, Spawn(bundle, additions)),
                Err(error) => world.report(CommandKind::Other, error),
            }
        }
    });

    #[inline(always)]
    fn realm(&self) -> Realm {
        self.parent.realm().max(bundle_realm(&self.bundle))
    }

    fn collect(self, parts: &mut Parts, components: &mut Registry, spawning: bool) {
        parts.add(components, self.bundle, spawning);
    }
}

impl Staged for DynamicBundle {
    fn realm(&self) -> Realm {
        ComponentType::realm_of(self.kinds())
    }

    fn collect(self, parts: &mut Parts, components: &mut Registry, spawning: bool) {
        self.move_to(parts, components, spawning);
    }
}

/// Components of the queue's world, each with a factory for its default.
pub(super) struct Defaults(pub(super) Vec<(ComponentIndex, Factory)>);

impl Staged for Defaults {
    fn collect(self, parts: &mut Parts, _: &mut Registry, _: bool) {
        parts.step.supplied.extend(self.0);
    }
}

pub(super) struct Removals(pub(super) Vec<ComponentIndex>);

impl Staged for Removals {
    const COMMAND: CommandKind = CommandKind::Remove;

    fn collect(self, parts: &mut Parts, _: &mut Registry, _: bool) {
        self.0.into_iter().for_each(|component| parts.remove(component));
    }
}
