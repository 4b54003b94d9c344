//! The loop that visits parents before their children.
//!
//! It follows query order, so that memory is read in sequence and no links are chased, and goes
//! out of its way only for an ancestor that is stored after its descendant.

use hashbrown::HashSet;

use super::access::MatchedRow;
use super::kernel::dispatch;
use super::runs::RowRun;
use super::{Filter, Query, Term, VectorWidth};
use crate::base::entity::{Entity, Location};
use crate::base::memory::{Now, Tick};
use crate::storage::Storage;
use crate::storage::relation::{Links, TreeRelation};

/// Fewer siblings than this do not repay the call to a vectorised loop.
const WORTH_VECTORS: usize = 16;

impl<'w, Q: Term, F: Filter> Query<'w, Q, F> {
    /// Calls `visit` once for each entity, after it was called for the entity's parent: its
    /// target in `R`. O(entities), at any depth.
    ///
    /// The second argument reads the parent's terms. It is `None` if the entity has no parent, or
    /// one that lacks the terms. A parent that is disabled or filtered out is read, but not visited.
    /// In a system, others may be writing a parent that fails `With` or `Without`, so its children
    /// are passed over and keep their values.
    ///
    /// Entities come in query order, except that an ancestor is brought forward where it has to be.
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
        let storage = self.scope.storage;
        let now = self.scope.now;
        let since = self.scope.since;
        let Some(stores) = storage.relations.pair::<R>() else {
            return self.for_each(|item| visit(item, None));
        };
        let mut early = VisitedEarly::default();
        let width = VectorWidth::current();
        let mut runs = self.runs();
        while let Some(mut rest) = runs.next() {
            let cursor = runs.cursor.0;
            // SAFETY: the cursor matches the run's rows, and the query is borrowed mutably. An
            // entity is never its own parent, so the row that is read is none of those being lent.
            unsafe {
                Q::stamp(&cursor, rest.rows(), now);
                let entities = std::slice::from_raw_parts(rest.entities, rest.end);
                let Some(Location { table, .. }) = storage.entities.find(entities[rest.start])
                else {
                    unreachable!("an entity in a table is alive");
                };
                let links = &stores[entities[rest.start].realm()].links;
                while let [first, following @ ..] = &entities[rest.start..] {
                    let parent = links.only_target(*first);
                    let mut found = parent.and_then(|parent| self.find(parent));
                    let here = Location { table, row: rest.start as u32 };
                    if let Some(above) = found
                        && !comes_before(storage, above.entity(), here)
                    {
                        self.bring_forward(above.entity(), here, links, &mut early, &mut visit);
                    }
                    // Siblings tend to be stored together, and then share the work above.
                    let end = rest.start + 1 + links.count_leading(following, parent);
                    let siblings = RowRun { end, ..rest };
                    rest.start = end;
                    if let (Some(parent), None) = (parent, found) {
                        let Ok(unmatched) = self.find_unfiltered(parent) else { continue };
                        found = unmatched;
                    }
                    precondition!(
                        parent.is_none_or(|parent| !entities[siblings.rows()].contains(&parent)),
                        "no entity is its own parent"
                    );
                    if siblings.rows().len() >= WORTH_VECTORS && early.is_empty() {
                        Self::visit_siblings(
                            width,
                            &cursor,
                            siblings,
                            found,
                            (now, since),
                            &mut visit,
                        );
                        continue;
                    }
                    for row in siblings.rows().filter(|row| !early.contains(entities[*row])) {
                        let above = found.map(|row| row.read());
                        visit(
                            Q::lend(&mut Q::fetch(&cursor, &siblings.at(row, now, since))),
                            above,
                        );
                    }
                }
            }
        }
    }

    /// Visits a run of rows with one parent, in a loop that can be vectorised.
    ///
    /// # Safety
    /// The cursor matches the rows, which are stamped and the caller's alone. `parent` is none
    /// of them.
    #[inline(never)]
    unsafe fn visit_siblings(
        width: VectorWidth,
        cursor: &Q::Cursor,
        siblings: RowRun,
        parent: Option<MatchedRow<'w, '_, Q, F>>,
        (now, since): (Now, Tick),
        visit: &mut impl FnMut(Q::Lent<'_>, Option<Q::Shared<'w, '_>>),
    ) {
        // SAFETY: the siblings are stamped and distinct from their parent, and each of them is lent
        // once, only for the call.
        unsafe {
            dispatch::<Q, (), true>(
                width,
                cursor,
                siblings,
                (),
                &mut std::convert::identity(
                    #[inline(always)]
                    move |(), cursor: &Q::Cursor, run: RowRun| {
                        let item = |row| Q::fetch(cursor, &run.at(row, now, since));
                        if let Some(parent) = parent {
                            for row in run.rows() {
                                visit(Q::lend(&mut item(row)), Some(parent.read()));
                            }
                        } else {
                            for row in run.rows() {
                                visit(Q::lend(&mut item(row)), None);
                            }
                        }
                    },
                ),
            );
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
        early: &mut VisitedEarly,
        visit: &mut impl FnMut(Q::Lent<'_>, Option<Q::Shared<'w, '_>>),
    ) {
        let storage = self.scope.storage;
        let is_due = |early: &VisitedEarly, entity| {
            !early.contains(entity) && !comes_before(storage, entity, here) && self.contains(entity)
        };
        let mut next = Some(entity);
        while let Some(entity) = next.filter(|entity| is_due(early, *entity)) {
            early.path.push(entity);
            next = links.only_target(entity);
        }
        let mut above = next.map_or(Ok(None), |parent| self.find_unfiltered(parent));
        while let Some(entity) = early.path.pop() {
            early.insert(entity, storage.entities.simulated.reach());
            let found = self.find(entity);
            if let (Some(row), Ok(above)) = (found, above) {
                precondition!(above.is_none_or(|row| row.entity() != entity), "links are acyclic");
                // SAFETY: the query has lent nothing but the parent's row, which is another.
                visit(Q::lend(&mut unsafe { row.write() }), above.map(|row| row.read()));
            }
            above = Ok(found);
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
struct VisitedEarly {
    /// A bit for each common entity index. Empty until the first insertion.
    near: Vec<u64>,
    /// The entities whose indexes are beyond `near`.
    far: HashSet<Entity>,
    /// The ancestors that are about to be visited, lowest first.
    path: Vec<Entity>,
}

impl VisitedEarly {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.near.is_empty()
    }

    #[inline(always)]
    fn contains(&self, entity: Entity) -> bool {
        let index = entity.index() as usize;
        !self.is_empty()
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
