//! Spawning from a recipe, along an edge that is planned once.

use std::any::TypeId;
use std::sync::Arc;

use hashbrown::HashMap;

use super::Recipe;
use crate::base::entity::{Entity, TableId};
use crate::storage::bundle::{Bundle, EdgeId, Shape, Signature, Typed, presence};
use crate::storage::component::ComponentIndex;
use crate::world::{World, next_id};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    recipe: u64,
    arguments: TypeId,
    presence: u64,
    state: ComponentIndex,
}

#[derive(Default)]
pub(super) struct RecipeEdges {
    last: Option<(Key, EdgeId)>,
    all: HashMap<Key, EdgeId>,
}

impl World {
    #[inline]
    pub(crate) fn spawn_recipe<B: Bundle>(&mut self, recipe: &Arc<Recipe>, arguments: B) -> Entity {
        self.recover();
        let edge = self.spawn_edge(&arguments, Some(recipe), self.states.spawn_tag());
        // SAFETY: the edge was planned for these arguments.
        let entity = unsafe { self.place(edge, next_id, Typed(arguments)) };
        self.settle();
        entity
    }

    /// The edge that spawns `bundle`, what `recipe` supplies, and the tag `state`.
    #[inline(always)]
    pub(crate) fn spawn_edge<B: Bundle>(
        &mut self,
        bundle: &B,
        recipe: Option<&Recipe>,
        state: ComponentIndex,
    ) -> EdgeId {
        let Some(recipe) = recipe else {
            return self.edges.spawn(&mut self.storage, bundle, state);
        };
        let key = Key {
            recipe: recipe.serial,
            arguments: TypeId::of::<B>(),
            presence: presence(bundle),
            state,
        };
        match self.recipes.edges.last {
            Some((last, edge)) if last == key => edge,
            _ => self.find_recipe_edge(recipe, B::SHAPE, key),
        }
    }

    #[inline(never)]
    fn find_recipe_edge(&mut self, recipe: &Recipe, shape: &Shape, key: Key) -> EdgeId {
        let edge = *self.recipes.edges.all.entry(key).or_insert_with(|| {
            let mut signature = Signature::attach(&mut self.storage, shape, key.presence, true);
            recipe.supply(&mut self.storage, &mut signature);
            signature.add_state(&mut self.storage, key.state);
            self.edges.find(&mut self.storage, TableId::EMPTY, &signature)
        });
        self.recipes.edges.last = Some((key, edge));
        edge
    }
}
