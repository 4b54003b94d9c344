//! The rows that restores changed, which presentation schedules see and the simulation does not.

use super::history::RowTicks;
use crate::base::entity::Entity;
use crate::base::memory::{IndexMap, Tick};
use crate::storage::component::ComponentIndex;

/// For each entity index, when a restore last gave the entity a component, and when a restore last
/// changed its value.
pub(crate) type Revised = IndexMap<[Tick; 2]>;

#[derive(Default)]
pub(crate) struct Revisions {
    /// Whether the systems that are running belong to a presentation schedule.
    pub(crate) shown: bool,
    /// The tick of the latest restore, until every presentation system has run after it.
    pub(crate) pending: Option<Tick>,
    /// The revised rows of each component, indexed by the component.
    revised: Vec<Option<Revised>>,
}

impl Revisions {
    /// What change filters have to add to the ticks of `component` at present, if anything.
    #[inline(always)]
    pub(crate) fn of(&self, component: ComponentIndex) -> Option<&Revised> {
        if !self.shown || self.pending.is_none() {
            return None;
        }
        self.revised.get(component.get())?.as_ref().filter(|revised| !revised.is_empty())
    }

    pub(crate) fn clear(&mut self) {
        self.pending = None;
        self.revised.iter_mut().flatten().for_each(|revised| revised.clear(0));
    }

    /// `ids` are the world's first index, and how many of its indexes are worth an array entry.
    pub(super) fn mark(
        &mut self,
        component: ComponentIndex,
        (entity, added): (Entity, bool),
        (base, reach): (u32, usize),
        tick: Tick,
    ) {
        if self.revised.len() <= component.get() {
            self.revised.resize_with(component.get() + 1, || None);
        }
        let revised =
            self.revised[component.get()].get_or_insert_with(|| Revised::starting_at(base));
        revised.update(
            entity.index(),
            || reach,
            0,
            |ticks| {
                *ticks = [if added { tick } else { ticks[0] }, tick];
            },
        );
        self.pending = Some(tick);
    }
}

/// What a restore does to one entity's component.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Revision {
    Added,
    Changed,
    Removed,
}

/// Pairs rows up by entity, and leaves both lists empty. Unless `exact`, equal ticks prove nothing.
pub(super) fn reconcile(
    [before, after]: &mut [Vec<RowTicks>; 2],
    exact: bool,
    mut found: impl FnMut(Entity, Revision),
) {
    before.sort_unstable_by_key(|row| row.0);
    after.sort_unstable_by_key(|row| row.0);
    let mut before = before.drain(..).peekable();
    for (entity, new) in after.drain(..) {
        while let Some((gone, _)) = before.next_if(|row| row.0 < entity) {
            found(gone, Revision::Removed);
        }
        match before.next_if(|row| row.0 == entity) {
            Some((_, old)) if old == new && exact => {}
            Some((_, old)) if old[0] == new[0] => found(entity, Revision::Changed),
            _ => found(entity, Revision::Added),
        }
    }
    before.for_each(|(gone, _)| found(gone, Revision::Removed));
}
