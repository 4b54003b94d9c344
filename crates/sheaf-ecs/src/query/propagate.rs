//! The loop that visits parents before their children.
//!
//! It follows query order, so that memory is read in sequence and no links are chased, and goes
//! out of its way only for an ancestor that is stored after its descendant.

use hashbrown::HashSet;

use super::{Filter, Query, Term};
use crate::entity::{Entity, Location};
use crate::relation::{Links, TreeRelation};
use crate::storage::Storage;

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// Calls `visit` once for each entity, after it was called for the entity's parent: its
    /// target in `R`. O(entities), at any depth.
    ///
    /// The second argument reads the parent's terms. It is `None` if the entity has no parent, or
    /// one that this query does not match. Entities come in query order, except that an ancestor
    /// is brought forward where it has to be.
    ///
    /// ```
    /// # use sheaf_ecs::prelude::*;
    /// #[derive(Component)]
    /// struct Depth(u32);
    ///
    /// let mut world = World::new();
    /// let root = world.spawn(Depth(0));
    /// let child = world.spawn_child(root, Depth(0))?;
    /// world.query_mut::<&mut Depth>().propagate::<ChildOf>(|depth, parent| {
    ///     depth.0 = parent.map_or(0, |parent| parent.0 + 1);
    /// });
    /// assert_eq!(world.get::<Depth>(child)?.0, 1);
    /// # Ok::<(), sheaf_ecs::Error>(())
    /// ```
    #[inline]
    pub fn propagate<R: TreeRelation>(
        &mut self,
        mut visit: impl FnMut(Q::Lent<'_>, Option<Q::Shared<'w, '_>>),
    ) {
        const { R::RULES.assert_tree() };
        let (storage, now) = (self.scope.storage, self.scope.now);
        let Some(links) = storage.relations.get::<R>().map(|store| &store.links) else {
            return self.for_each(|item| visit(item, None));
        };
        let mut early = Early::default();
        let mut runs = self.runs(self.spans());
        while let Some(run) = runs.next() {
            let cursor = runs.cursor.0;
            // SAFETY: the cursor matches the run's rows, and the query is borrowed mutably. An
            // entity is never its own parent, so the row that is lent is not the one that is read.
            unsafe {
                Q::stamp(&cursor, run.rows(), now);
                let mut at = run.at(run.start, now);
                let Some(Location { table, .. }) = storage.entities.find(at.entity) else {
                    unreachable!("an entity in a table is alive");
                };
                let mut parent = links.only_target(at.entity);
                'run: loop {
                    let found = parent.and_then(|parent| self.find(parent));
                    let here = Location { table, row: at.row as u32 };
                    if let Some((_, above)) = found
                        && !comes_before(storage, above.entity, here)
                    {
                        self.bring_forward(above.entity, here, links, &mut early, &mut visit);
                    }
                    // Siblings tend to be stored together, and then share the work above.
                    let shared_parent = parent;
                    while parent == shared_parent {
                        if !early.contains(at.entity) {
                            let above = found.map(|(cursor, at)| Q::fetch_shared(&cursor.0, at));
                            visit(Q::lend(&mut Q::fetch(&cursor, at)), above);
                        }
                        if at.row + 1 == run.end {
                            break 'run;
                        }
                        at = run.at(at.row + 1, now);
                        parent = links.only_target(at.entity);
                    }
                }
            }
        }
    }

    /// Visits `entity` and its ancestors, top down, as far as a loop that has reached `here` has
    /// not visited them.
    ///
    /// # Safety
    /// The query is borrowed mutably and has lent nothing, and `links` are acyclic.
    #[inline(never)]
    unsafe fn bring_forward(
        &self,
        entity: Entity,
        here: Location,
        links: &Links,
        early: &mut Early,
        visit: &mut impl FnMut(Q::Lent<'_>, Option<Q::Shared<'w, '_>>),
    ) {
        let storage = self.scope.storage;
        let is_due = |early: &Early, entity| {
            !early.contains(entity) && !comes_before(storage, entity, here) && self.contains(entity)
        };
        let mut next = Some(entity);
        while let Some(entity) = next.filter(|entity| is_due(early, *entity)) {
            early.path.push(entity);
            next = links.only_target(entity);
        }
        let mut above = next.and_then(|parent| self.find(parent));
        while let Some(entity) = early.path.pop() {
            early.insert(entity, storage.entities.reach());
            let found = self.find(entity);
            if let Some((cursor, at)) = found {
                // SAFETY: both cursors match their rows, which are those of distinct entities.
                unsafe {
                    Q::stamp(&cursor.0, at.row..at.row + 1, at.now);
                    let above = above.map(|(cursor, at)| Q::fetch_shared(&cursor.0, at));
                    visit(Q::lend(&mut Q::fetch(&cursor.0, at)), above);
                }
            }
            above = found;
        }
    }
}

/// Whether a query that matches both reaches `entity` before the row at `here`.
#[inline(always)]
fn comes_before(storage: &Storage, entity: Entity, here: Location) -> bool {
    storage.entities.find(entity).is_some_and(|there| {
        if there.table == here.table {
            there.row < here.row
        } else {
            storage.rank(there.table) < storage.rank(here.table)
        }
    })
}

/// The entities that were visited ahead of their turn.
#[derive(Default)]
struct Early {
    /// A bit for each common entity index. Empty until the first insertion.
    near: Vec<u64>,
    far: HashSet<Entity>,
    /// Those about to be visited, lowest first.
    path: Vec<Entity>,
}

impl Early {
    #[inline(always)]
    fn contains(&self, entity: Entity) -> bool {
        let index = entity.index() as usize;
        !self.near.is_empty()
            && match self.near.get(index / 64) {
                Some(bits) => bits >> (index % 64) & 1 == 1,
                None => self.contains_far(entity),
            }
    }

    #[cold]
    fn contains_far(&self, entity: Entity) -> bool {
        self.far.contains(&entity)
    }

    #[inline]
    fn insert(&mut self, entity: Entity, reach: usize) {
        if self.near.is_empty() {
            self.near = vec![0; reach / 64 + 1];
        }
        let index = entity.index() as usize;
        match self.near.get_mut(index / 64) {
            Some(bits) => *bits |= 1 << (index % 64),
            None => _ = self.far.insert(entity),
        }
    }
}
