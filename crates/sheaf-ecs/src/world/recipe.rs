//! Recipes: what a named bundle or a prefab adds to a spawn.

use std::sync::Arc;

use super::{Guard, World};
use crate::base::entity::{Entity, Realm, Reserved};
use crate::base::error::Result;
use crate::base::memory::hand_over;
use crate::storage::bundle::{Additions, Bundle, Parts, Spawn, Supply};
use crate::storage::component::ComponentIndex;

#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Recipe {
    pub(crate) supply: Supply,
    /// Set for a prefab with children, links or references, of which the supply makes only the root.
    pub(crate) tree: Option<Arc<dyn Tree>>,
}

impl Recipe {
    /// The realm of its root, unless the caller's bundle makes that transient.
    #[inline]
    pub(crate) fn realm(&self) -> Realm {
        let parent = self.tree.as_ref().and_then(|tree| tree.parent());
        parent.map_or(self.supply.realm, |parent| parent.realm().max(self.supply.realm))
    }
}

/// Several entities that are spawned together.
pub(crate) trait Tree: Send + Sync {
    /// The entity outside the tree whose child the root becomes.
    fn parent(&self) -> Option<Entity>;

    /// Spawns an instance and runs its observers. After an error, `root` is used up.
    ///
    /// The open step of `parts` is the root's spawn, with what the recipe supplies. `state` is the
    /// one that the root joined. `edit` adds further steps once nothing can fail.
    fn instantiate(
        &self,
        world: &mut Guard<'_>,
        root: Reserved,
        parts: &mut Parts,
        state: ComponentIndex,
        edit: &mut dyn FnMut(&mut Guard<'_>, &mut Parts),
    ) -> Result<()>;
}

impl World {
    /// What a spawn gets now besides its bundle: the tag of the top state, and what `recipe` supplies.
    #[inline(always)]
    pub(crate) fn additions<'r>(&self, recipe: Option<&'r Recipe>) -> Additions<'r> {
        Additions { state: self.states.spawn_tag(), supply: recipe.map(|recipe| &recipe.supply) }
    }

    #[inline]
    pub(crate) fn spawn_recipe<B: Bundle>(&mut self, recipe: &Recipe, arguments: B) -> Entity {
        let mut world = self.guard();
        hand_over!(arguments);
        let entity = world.spawn(None, Spawn(arguments, world.additions(Some(recipe))));
        world.finish();
        entity
    }
}
