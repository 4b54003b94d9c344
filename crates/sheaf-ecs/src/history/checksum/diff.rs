//! Comparing two worlds value by value.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Aspect, Diff, Divergence};
use crate::base::entity::{Entity, Realm};
use crate::base::error::Result;
use crate::base::schema::codec::{Decoder, Encoder, decode_value};
use crate::base::schema::{Data, Value};
use crate::base::sort::ColdSort;
use crate::storage::canonical::{Column, Outline, Scratch, Selection, flags};
use crate::storage::component::ComponentInfo;
use crate::storage::part::Visit;
use crate::storage::relation::{SavedLink, Store};
use crate::system::Time;
use crate::world::World;

/// The stable name of [`Time`].
const CLOCK: &str = "sheaf::Time";

/// A place in a world's state. The number is an entity's bits with the index in the high half.
type StatePlace = (Aspect, Option<u64>, String);

impl World {
    /// Names the entities, components and fields in which `other` differs, and every other
    /// difference in what a [`checksum`](Self::checksum) covers. O(both states).
    ///
    /// The part of [`Time`] that follows the frames differs between peers that agree, so it is listed
    /// only [on request](Diff::with_frame_time). [So is](Diff::with_scene_instances) which scene owns
    /// an entity.
    ///
    /// Types are matched by name, so either world may hold them as run-time data. Fails as
    /// `checksum` does.
    pub fn diff(&self, other: &World) -> Result<Diff> {
        let all = &Selection::for_peers();
        let sides = [self.outline(all)?, other.outline(all)?];
        let mut comparison = Comparison::default();
        for info in &sides[0].legend.components {
            let twin = sides[1].legend.components.get(sides[1].legend.number(info));
            if twin.is_some_and(|twin| twin.name() == info.name() && twin.schema() != info.schema())
            {
                comparison.retyped.insert(info.name().to_owned());
            }
        }
        let is_only_theirs = |entity: &Entity| self.storage().entities.find(*entity).is_none();
        for entity in query_order(&sides[0]).chain(query_order(&sides[1]).filter(is_only_theirs)) {
            comparison.entity(entity, &sides)?;
        }
        comparison.found.cold_sort_by_key(|one| one.entity.map(by_index));
        let mut facts = BTreeMap::<StatePlace, [Option<Value>; 2]>::new();
        for (side, outline) in sides.iter().enumerate() {
            each_fact(outline, &sides[1 - side], &mut |aspect, entity, name, value| {
                let place = (aspect, entity.map(by_index), name.to_owned());
                facts.entry(place).or_default()[side] = Some(value);
            })?;
        }
        for ((aspect, entity, name), values) in facts {
            // If only one world uses the type, an earlier difference has said so.
            if aspect != Aspect::Options || values.iter().all(Option::is_some) {
                comparison.note(aspect, entity.map(from_by_index), &name, values);
            }
        }
        let mut pairs = query_order(&sides[0]).zip(query_order(&sides[1])).enumerate();
        if !comparison.regrouped
            && let Some((position, (ours, theirs))) = pairs.find(|(_, (a, b))| a != b)
        {
            let sides = [ours, theirs].map(|entity| Some(entity.into()));
            let name = String::new();
            let path = format!("[{position}]");
            comparison.found.push(Divergence {
                aspect: Aspect::Order,
                entity: None,
                name,
                path,
                sides,
            });
        }
        let follows_frames = |one: &mut Divergence| {
            (one.aspect, &*one.name) == (Aspect::Resource, CLOCK)
                && !["step", "max_steps", "steps", "stepped"].contains(&&*one.path)
        };
        let frame_time = comparison.found.extract_if(.., follows_frames).collect();
        let scene_instances =
            comparison.found.extract_if(.., |one| one.aspect == Aspect::Scene).collect();
        Ok(Diff { places: comparison.found, frame_time, scene_instances })
    }
}

fn by_index(entity: Entity) -> u64 {
    entity.to_bits().rotate_left(32)
}

fn from_by_index(bits: u64) -> Entity {
    Entity::new((bits >> 32) as u32, bits as u32)
}

fn query_order(outline: &Outline<'_>) -> impl Iterator<Item = Entity> {
    outline.tables.iter().flat_map(|rows| rows.table.entities()).copied()
}

/// One entity's value of a component: its column and its row.
type Cell<'w> = (Column<'w>, usize);

/// The components of `entity` by name; `None` if it is not alive.
fn cells<'w>(outline: &Outline<'w>, entity: Entity) -> Option<Vec<Cell<'w>>> {
    let storage = outline.storage;
    let location = storage.entities.find(entity)?;
    let cell =
        |info: &'w Arc<ComponentInfo>| match storage.sparse.get(info.index(), Realm::Simulated) {
            _ if !info.is_checksummed() => None,
            Some(set) => Column::new(set.table(), info).zip(set.row(entity)),
            None => Column::new(&storage.tables[location.table.index()], info)
                .map(|column| (column, location.row as usize)),
        };
    let mut cells: Vec<_> = storage.components_of(entity, location).filter_map(cell).collect();
    cells.cold_sort_by_key(|(column, _)| column.info.name());
    Some(cells)
}

struct Comparison {
    found: Vec<Divergence>,
    /// Whether the worlds differ in which entities they have, or which components those have.
    regrouped: bool,
    /// The components whose schemas differ between the worlds.
    retyped: BTreeSet<String>,
    bytes: [Encoder; 2],
    scratch: Scratch,
}

impl Default for Comparison {
    fn default() -> Self {
        let bytes = [Encoder::hashing(), Encoder::hashing()];
        Self {
            found: Vec::new(),
            regrouped: false,
            retyped: BTreeSet::new(),
            bytes,
            scratch: Scratch::default(),
        }
    }
}

impl Comparison {
    fn entity(&mut self, entity: Entity, sides: &[Outline<'_>; 2]) -> Result<()> {
        let (left, right) = match (cells(&sides[0], entity), cells(&sides[1], entity)) {
            (Some(left), Some(right)) => (left, right),
            (left, right) => {
                self.regrouped = true;
                let alive = [left.is_some(), right.is_some()].map(|alive| Some(alive.into()));
                self.note(Aspect::Entity, Some(entity), "", alive);
                return Ok(());
            }
        };
        let mut left = left.into_iter().peekable();
        let mut right = right.into_iter().peekable();
        while let Some(name) =
            left.peek().into_iter().chain(right.peek()).map(|cell| cell.0.info.name()).min()
        {
            let is_next = |cell: &Cell<'_>| cell.0.info.name() == name;
            self.component(entity, name, [left.next_if(is_next), right.next_if(is_next)], sides)?;
        }
        Ok(())
    }

    fn component(
        &mut self,
        entity: Entity,
        name: &str,
        cells: [Option<Cell<'_>>; 2],
        sides: &[Outline<'_>; 2],
    ) -> Result<()> {
        let mut eras = [None; 2];
        for (side, cell) in cells.iter().enumerate() {
            self.bytes[side].clear();
            let Some((column, row)) = *cell else { continue };
            column.encode(row..row + 1, &mut self.scratch, &mut self.bytes[side])?;
            let era =
                |ticks: &[_]| ticks.get(row).map_or(0, |at| sides[side].legend.eras.of_change(*at));
            eras[side] = Some(column.ticks().map(era));
        }
        let in_both = cells.iter().all(Option::is_some);
        self.regrouped |= !in_both;
        // Equal bytes are equal values only if both types have the same parts.
        if !in_both || self.bytes[0].bytes() != self.bytes[1].bytes() || self.retyped.contains(name)
        {
            let value = |side: usize| {
                let input = &mut Decoder::new(self.bytes[side].bytes());
                cells[side].map(|(column, _)| decode_value(column.schema(), input)).transpose()
            };
            self.note(Aspect::Component, Some(entity), name, [value(0)?, value(1)?]);
        }
        if in_both && eras[0] != eras[1] {
            let describe = |[added, changed]: [usize; 2]| {
                Value::record([("added", added.into()), ("changed", changed.into())])
            };
            self.note(Aspect::Changes, Some(entity), name, eras.map(|era| era.map(describe)));
        }
        Ok(())
    }

    /// Notes the innermost places where the two sides differ.
    fn note(
        &mut self,
        aspect: Aspect,
        entity: Option<Entity>,
        name: &str,
        sides: [Option<Value>; 2],
    ) {
        let mut add = |path: &str, sides| {
            self.found.push(Divergence {
                aspect,
                entity,
                name: name.into(),
                path: path.into(),
                sides,
            });
        };
        match &sides {
            [Some(left), Some(right)] => {
                let parts = left.diff(right);
                if parts.is_empty() && left.order(right).is_ne() {
                    // They have the same fields in another order.
                    return add("", sides);
                }
                for part in parts {
                    add(part.path(), [part.left().cloned(), part.right().cloned()]);
                }
            }
            _ => add("", sides),
        }
    }
}

/// Shows the links of each source, unless the `other` world has the same.
fn each_unshared_list(
    (store, links): &(&Store, Vec<SavedLink>),
    other: &Outline<'_>,
    mut visit: impl FnMut(&[SavedLink]) -> Result<()>,
) -> Result<()> {
    let is_twin = |twin: &&(&Store, _)| {
        twin.0.info.name() == store.info.name() && twin.0.info.schema() == store.info.schema()
    };
    let (their_store, theirs) = match other.relations.iter().find(is_twin) {
        Some((twin, links)) => (*twin, links.as_slice()),
        None => (*store, &[][..]),
    };
    let same_source = |a: &SavedLink, b: &SavedLink| a.ends[0] == b.ends[0];
    let mut their_lists = theirs.chunk_by(same_source).peekable();
    let mut bytes = [Encoder::hashing(), Encoder::hashing()];
    let mut is_same = |(ours, theirs): (&SavedLink, &SavedLink)| {
        let payloads = [store.held(ours.id), their_store.held(theirs.id)];
        let are_encoded = payloads.iter().zip(&mut bytes).all(|(payload, out)| {
            out.clear();
            payload.is_none_or(|payload| payload.encode(out).is_ok())
        });
        (ours.ends, ours.position) == (theirs.ends, theirs.position)
            && are_encoded
            && bytes[0].bytes() == bytes[1].bytes()
    };
    for list in links.chunk_by(same_source) {
        let index = list[0].ends[0].index();
        while their_lists.next_if(|theirs| theirs[0].ends[0].index() < index).is_some() {}
        let theirs = their_lists.peek().filter(|theirs| theirs.len() == list.len());
        if !theirs.is_some_and(|theirs| list.iter().zip(*theirs).all(&mut is_same)) {
            visit(list)?;
        }
    }
    Ok(())
}

/// Shows all of the state but the entities' components and order, and the links that `other` shares.
fn each_fact(outline: &Outline<'_>, other: &Outline<'_>, visit: Visit<'_>) -> Result<()> {
    for info in &outline.legend.components {
        visit(Aspect::Options, None, info.name(), flags::of_component(info).into());
    }
    for relation @ (store, _) in &outline.relations {
        let name = store.info.name();
        visit(Aspect::Options, None, name, flags::of_relation(&store.info).into());
        each_unshared_list(relation, other, |from_one| {
            let mut described = Vec::new();
            for link in from_one {
                let payload = store.held(link.id).map(|held| held.to_value()).transpose()?;
                described.push(Value::record([
                    ("target", link.ends[1].into()),
                    ("position", link.position.into()),
                    ("payload", payload.into()),
                ]));
            }
            visit(Aspect::Relation, Some(from_one[0].ends[0]), name, described.into());
            Ok(())
        })?;
    }
    // A world that has no clock yet runs as one with a new clock does.
    visit(Aspect::Resource, None, CLOCK, Time::default().to_value()?);
    outline.sections.iter().try_for_each(|section| section.facts(&outline.legend.eras, visit))?;
    let ids = &outline.storage.entities.simulated;
    let ids = Value::record([
        ("range", [ids.own_range().start, ids.own_range().end].into()),
        ("free", ids.free_list().to_vec().into()),
        ("withheld", ids.withheld().into()),
    ]);
    visit(Aspect::Ids, None, "", ids);
    Ok(())
}
