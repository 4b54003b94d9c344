//! The definitions that a world shares with its forks.

use hashbrown::HashSet;

use crate::model::index::Indexes;
use crate::model::named_bundle::NamedBundles;
use crate::model::prefab::CodedPrefabs;
use crate::system::WorldModules;
use crate::world::World;
use crate::world::observer::Observers;
use crate::world::state::StateDefinitions;

/// What a program had defined in a world at one time. None of it is state, so no restore reads it.
pub(super) struct Program {
    revisions: ProgramRevisions,
    registered: HashSet<&'static str>,
    modules: WorldModules,
    observers: Observers,
    states: StateDefinitions,
    bundles: NamedBundles,
    prefabs: CodedPrefabs,
    indexes: Indexes,
    wave_limit: Option<usize>,
}

/// A number for each kind of definition, which changes whenever those do.
type ProgramRevisions = [u64; 7];

#[inline]
fn revisions(world: &World) -> ProgramRevisions {
    [
        world.registered().len() as u64,
        world.modules().len() as u64,
        world.observers().revision(),
        world.state_stack().definitions.len() as u64,
        world.named_bundles().len() as u64,
        world.prefab_library().revision(),
        world.indexes().revision(),
    ]
}

impl Program {
    #[cold]
    pub(super) fn of(world: &World) -> Self {
        let mut indexes = Indexes::default();
        indexes.inherit(world.indexes());
        Self {
            revisions: revisions(world),
            registered: world.registered().clone(),
            modules: world.modules().clone(),
            observers: world.observers().for_forks(),
            states: world.state_stack().definitions.clone(),
            bundles: world.named_bundles().clone(),
            prefabs: world.prefab_library().coded().clone(),
            indexes,
            wave_limit: world.staging().wave_limit(),
        }
    }

    /// Whether the world that it came from still defines the same.
    #[inline]
    pub(super) fn is_of(&self, world: &World) -> bool {
        self.revisions == revisions(world) && self.wave_limit == world.staging().wave_limit()
    }

    /// Gives a fork the definitions that it has not made for itself.
    pub(super) fn share_with(&self, fork: &mut World) {
        fork.guard().registered_mut().extend(&self.registered);
        fork.guard().modules_mut().inherit(&self.modules);
        fork.inherit_observers(&self.observers);
        fork.inherit_states(&self.states);
        fork.guard().named_bundles_mut().inherit(&self.bundles);
        fork.inherit_prefabs(&self.prefabs);
        fork.guard().indexes_mut().inherit(&self.indexes);
        if let Some(limit) = fork.staging().wave_limit().or(self.wave_limit) {
            fork.set_wave_limit(limit);
        }
    }
}
