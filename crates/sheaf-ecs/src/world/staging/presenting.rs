//! Keeping the commands of a presentation out of the state.

use std::sync::Arc;

use super::Commands;
use super::kind::Staged;
use crate::base::entity::{Entity, Realm};
use crate::base::error::Error;
use crate::storage::component::ComponentType;
use crate::storage::resource::{Resource, resource_name};
use crate::world::{Recipe, World};

/// The part of the state that a command would write, in words; `None` if it writes none.
pub(crate) struct Written(pub(crate) Option<String>);

impl Written {
    pub(crate) fn entity(entity: Entity) -> Self {
        Self((!entity.is_transient()).then(|| format!("entity {entity}")))
    }

    /// What giving components to `entity` writes, with all that they require.
    pub(crate) fn components(entity: Entity, kinds: impl FnOnce() -> Vec<ComponentType>) -> Self {
        Self::removal(entity, || ComponentType::with_requirements(&kinds()))
    }

    /// What writing or removing just these components of `entity` writes.
    pub(crate) fn removal(entity: Entity, kinds: impl FnOnce() -> Vec<ComponentType>) -> Self {
        let kinds = if entity.is_transient() { Vec::new() } else { kinds() };
        let simulated = kinds.iter().find(|kind| !kind.is_transient());
        Self(simulated.map(|kind| format!("`{}` of entity {entity}", kind.name())))
    }

    pub(crate) fn resource<R: Resource>() -> Self {
        Self((!R::ABILITIES.transient).then(|| format!("the resource `{}`", resource_name::<R>())))
    }

    /// An unknown name writes nothing; the command itself reports it.
    pub(crate) fn resource_named(world: &World, name: &str) -> Self {
        let info = world.resource_named(name).ok().filter(|info| !info.is_transient());
        Self(info.map(|info| format!("the resource `{}`", info.name())))
    }

    /// The error for a presenter that stages this, if it may not.
    #[cold]
    pub(super) fn refusal(self, presenter: &str) -> Option<Error> {
        let part = self.0?;
        let problem = format!(
            "stages a change to {part}, which is part of the simulation's state\n\
             help: change only what is transient; or move this to the simulation; or use \
             `Commands::queue`, which lends the world"
        );
        Some(Error::WritesState { system: presenter.into(), problem: problem.into() })
    }
}

impl Commands<'_> {
    /// Whether they may change only what is transient.
    #[inline(always)]
    pub(in crate::world) fn presents(&self) -> bool {
        self.presenter.is_some()
    }

    /// The realm of an entity that has no other reason to be transient.
    #[inline(always)]
    pub(super) fn realm(&self) -> Realm {
        Realm::transient_if(self.presenter.is_some())
    }

    #[inline(always)]
    pub(super) fn realm_of_spawn(
        &self,
        bundle: &impl Staged,
        recipe: Option<&Arc<Recipe>>,
    ) -> Realm {
        let by_recipe = recipe.is_some_and(|recipe| recipe.realm().is_transient());
        Realm::transient_if(self.presenter.is_some() || by_recipe || bundle.realm().is_transient())
    }

    /// Whether a command may be staged. If not, the barrier will fail and say why.
    #[inline(always)]
    pub(crate) fn may_write(&mut self, written: impl FnOnce(&World) -> Written) -> bool {
        match self.presenter {
            None => true,
            Some(presenter) => self.check_presenter(presenter, written(self.world)),
        }
    }

    #[cold]
    fn check_presenter(&mut self, presenter: &str, written: Written) -> bool {
        let Some(error) = written.refusal(presenter) else { return true };
        self.queue_undoable(move |world| world.fail_barrier(error));
        false
    }
}
