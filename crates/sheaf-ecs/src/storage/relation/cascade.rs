//! Finding the entities that die with another.

use hashbrown::HashSet;

use super::{RelationStores, Side};
use crate::base::entity::Entity;

impl RelationStores {
    /// Whether `entity` is the `side` of a link that cascades.
    #[inline]
    pub(crate) fn cascades_at(&self, entity: Entity, side: Side) -> bool {
        let mut all = self.iter().map(|store| &store.links);
        all.any(|links| links.rules.cascade && links.neighbours(entity, side).len() != 0)
    }

    /// Appends the live `root` and every entity that dies with it, each once and after the target
    /// that dooms it. It changes nothing.
    pub(crate) fn collect_cascade(&self, root: Entity, doomed: &mut Vec<Entity>) {
        let cascading = || {
            let all = self.iter().map(|store| &store.links);
            all.filter(|links| links.rules.cascade && links.len() != 0)
        };
        // Where each entity has one target in all, only the root can be reached twice.
        let paths_merge = cascading().enumerate().any(|(n, links)| n > 0 || !links.rules.exclusive);
        let mut seen = paths_merge.then(HashSet::new);
        let mut next = doomed.len();
        doomed.push(root);
        // A generation at a time, which keeps the choice of relation out of the inner loop.
        while next < doomed.len() {
            let generation = next..doomed.len();
            next = generation.end;
            for links in cascading() {
                for position in generation.clone() {
                    for source in links.neighbours(doomed[position], Side::Target) {
                        if source != root && seen.as_mut().is_none_or(|seen| seen.insert(source)) {
                            doomed.push(source);
                        }
                    }
                }
            }
        }
    }
}
