//! Finding the entities that die with another.

use hashbrown::HashSet;

use super::{RelationStores, Side};
use crate::base::entity::{Entity, Realm};

impl RelationStores {
    /// Whether `entity` is the `side` of a link that cascades within its own realm.
    #[inline]
    pub(crate) fn cascades_at(&self, entity: Entity, side: Side) -> bool {
        let mut all = self.iter_in(entity.realm()).map(|store| &store.links);
        all.any(|links| links.rules.cascade && links.neighbours(entity, side).len() != 0)
    }

    /// Appends the live `root` and every entity that dies with it, each once and after the target
    /// that dooms it. Transient ones come last. It changes nothing.
    pub(crate) fn collect_cascade(&self, root: Entity, doomed: &mut Vec<Entity>) {
        let first = doomed.len();
        doomed.push(root);
        self.follow_cascade(Realm::Simulated, doomed, first);
        if self.has_transient_links() {
            self.extend_cascade(Realm::Transient, doomed, first);
        }
    }

    /// Appends the entities of `realm` that die with those of `doomed` from `first` on. Of those,
    /// only the first may be of that realm.
    pub(crate) fn extend_cascade(&self, realm: Realm, doomed: &mut Vec<Entity>, first: usize) {
        self.follow_cascade(realm, doomed, first);
    }

    /// It is inlined where the realm is known, which spares the inner loop that choice.
    #[inline(always)]
    fn follow_cascade(&self, realm: Realm, doomed: &mut Vec<Entity>, first: usize) {
        let Some(&root) = doomed.get(first) else { return };
        let cascading = || {
            let all = self.iter_in(realm).map(|store| &store.links);
            all.filter(|links| links.rules.cascade && links.len() != 0)
        };
        // Where each entity has one target in all, only the root can be reached twice.
        let paths_merge = cascading().enumerate().any(|(n, links)| n > 0 || !links.rules.exclusive);
        let mut next = first;
        if !paths_merge {
            let Some(links) = cascading().next() else { return };
            while let Some(&target) = doomed.get(next) {
                next += 1;
                for source in links.neighbours(target, Side::Target) {
                    if source != root {
                        doomed.push(source);
                    }
                }
            }
            return;
        }
        let mut seen = HashSet::new();
        // A generation at a time, which keeps the choice of relation out of the inner loop.
        while next < doomed.len() {
            let generation = next..doomed.len();
            next = generation.end;
            for links in cascading() {
                for position in generation.clone() {
                    let sources = links.neighbours(doomed[position], Side::Target);
                    doomed.extend(sources.filter(|source| *source != root && seen.insert(*source)));
                }
            }
        }
    }
}
