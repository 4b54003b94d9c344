//! Deciding which entities each client sees.

use hashbrown::HashMap;
use sheaf_ecs::prelude::*;

use super::capture::{Record, RecordId, Records};
use super::distance::Distance;
use super::view::View;
use crate::wire::packets::is_global;
use crate::{ClientId, Error, Result, Viewer, VisibleTo};

type Rule = Box<dyn Fn(&World, ClientId, Entity) -> bool + Send>;

#[derive(Default)]
pub(super) struct Interest {
    pub(super) distance: Option<Box<dyn Distance>>,
    pub(super) rule: Option<Rule>,
    /// The entities without a parent that are near enough to everyone.
    everywhere: Vec<RecordId>,
    owned: HashMap<ClientId, Vec<RecordId>>,
    viewers: HashMap<ClientId, Vec<Entity>>,
    /// The flags below, for each record. They are all clear between two clients.
    marks: Vec<u8>,
    /// The records that have come into the present client's view.
    entered: Vec<RecordId>,
    near: Vec<(Entity, bool)>,
}

const WAS_VISIBLE: u8 = 1;
const IS_VISIBLE: u8 = 2;

impl Interest {
    /// Does the part of a tick's work that is the same for all clients.
    pub(super) fn survey(&mut self, world: &World, records: &Records) -> Result {
        self.marks.resize(records.all.len(), 0);
        self.everywhere.clear();
        self.owned.clear();
        self.viewers.clear();
        for (record, position) in records.all.iter().zip(0..).skip(records.globals) {
            if let Some(owner) = record.owner {
                self.owned.entry(owner).or_default().push(position);
            }
            if self.distance.is_none() && record.is_alive {
                self.everywhere.push(position);
            }
        }
        if let Some(distance) = &self.distance {
            distance.each_exempt(world, &mut |entity| self.everywhere.extend(records.find(entity)));
        }
        self.everywhere.retain(|record| !records.all[*record as usize].has_parent);

        for viewer in world.query::<Entity>().with::<Viewer>() {
            if self.distance.is_none() {
                let problem =
                    format!("the entity {viewer} is a `Viewer`, but nothing is hidden by distance");
                return Err(Error::misuse(problem, "call `Server::limit_by_distance` first"));
            }
            if let Some(owner) =
                records.find(viewer).and_then(|one| records.all[one as usize].owner)
            {
                self.viewers.entry(owner).or_default().push(viewer);
            }
        }
        Ok(())
    }

    /// Gives the client's view a slot for each entity that has come into it, and starts to take
    /// away those that have left.
    pub(super) fn update(
        &mut self,
        client: ClientId,
        view: &mut View,
        world: &World,
        records: &mut Records,
        tick: u64,
    ) -> Result {
        self.near.clear();
        if let (Some(distance), Some(viewers)) = (&self.distance, self.viewers.get(&client)) {
            viewers.iter().try_for_each(|viewer| distance.near(world, *viewer, &mut self.near))?;
        }
        view.visible().for_each(|(_, record)| self.marks[record as usize] = WAS_VISIBLE);
        self.select(client, world, records);

        let mut left = Vec::new();
        for (slot, record) in view.visible() {
            if std::mem::take(&mut self.marks[record as usize]) == WAS_VISIBLE {
                left.push(slot);
            }
        }
        left.into_iter().for_each(|slot| view.hide(slot, records, tick));
        self.entered.iter().for_each(|record| self.marks[*record as usize] = 0);
        // The order in which they were found would show in their slots, and it depends on what is hidden.
        self.entered.sort_unstable_by_key(|record| {
            let Record { id, owner, .. } = records.all[*record as usize];
            (!is_global(id), owner != Some(client), id)
        });
        self.entered.drain(..).try_for_each(|record| view.show(record, records, tick))
    }

    /// Marks what the client sees.
    fn select(&mut self, client: ClientId, world: &World, records: &Records) {
        let obeys_rule = |entity| self.rule.as_ref().is_none_or(|rule| rule(world, client, entity));
        let admits = |entity| {
            !world.has::<VisibleTo>(entity)
                || world.get::<VisibleTo>(entity).is_ok_and(|set| set.0.contains(&client))
        };
        // The walk from parents to children below does not cross an entity that is not replicated.
        let ancestors_admit = |entity| {
            let owner = |one| records.find(one).and_then(|one| records.all[one as usize].owner);
            let mut others = world.ancestors(entity).take_while(|one| owner(*one) != Some(client));
            others.all(|one| admits(one) && (records.find(one).is_none() || obeys_rule(one)))
        };
        let passes = |record: RecordId| {
            let Record { id, has_audience, has_parent, .. } = records.all[record as usize];
            (!has_audience || (admits(id) && (has_parent || ancestors_admit(id)))) && obeys_rule(id)
        };
        let marks = &mut self.marks;
        let entered = &mut self.entered;
        let mut selection = Selection { records, marks, entered, parents: Vec::new() };

        let owned = self.owned.get(&client).into_iter().flatten().copied();
        let everywhere = self.everywhere.iter().copied().filter(|record| passes(*record));
        for record in (0..records.globals as RecordId).chain(owned).chain(everywhere) {
            selection.add(record);
        }
        for &(entity, is_within_radius) in &self.near {
            // Without `|`, this branch would often be mispredicted.
            let is_near = |record: RecordId| {
                is_within_radius | (selection.marks[record as usize] & WAS_VISIBLE != 0)
            };
            if let Some(record) = records.find_simple(entity) {
                if is_near(record) && obeys_rule(entity) {
                    selection.mark(record);
                }
            } else if let Some(record) = records.find(entity)
                && is_near(record)
                && !records.all[record as usize].has_parent
                && passes(record)
            {
                selection.add(record);
            }
        }
        while let Some(parent) = selection.parents.pop() {
            let children = world.children(parent).filter_map(|child| records.find(child));
            children.filter(|child| passes(*child)).for_each(|child| selection.add(child));
        }
    }
}

struct Selection<'a> {
    records: &'a Records,
    marks: &'a mut [u8],
    entered: &'a mut Vec<RecordId>,
    /// The visible entities whose children have yet to be tested.
    parents: Vec<Entity>,
}

impl Selection<'_> {
    /// Marks a record as visible, and says whether that is news.
    #[inline]
    fn mark(&mut self, record: RecordId) -> bool {
        let before = self.marks[record as usize];
        self.marks[record as usize] |= IS_VISIBLE;
        if before == 0 {
            self.entered.push(record);
        }
        before & IS_VISIBLE == 0
    }

    fn add(&mut self, record: RecordId) {
        let Record { id, has_children, .. } = self.records.all[record as usize];
        if self.mark(record) && has_children {
            self.parents.push(id);
        }
    }
}
