//! Reads a relation's links from a table, checks them against its rules, and makes them in order.

use std::collections::{HashMap, HashSet};

use sheaf_ecs::relation::RelationInfo;
use sheaf_ecs::schema::Scalar;
use sheaf_ecs::{Data, Entity, Transaction, Value, World};

use super::cell::Cell;
use super::header::RelationColumns;
use super::labels::row_of;
use super::numbers::{Notation, number};
use super::table::Table;
use super::values::Reader;
use crate::error::TableError;

/// The links that a table gives for one relation.
pub(super) struct Links<'a> {
    table: &'a Table,
    columns: &'a RelationColumns,
    /// In the order of their rows, and of their lists.
    links: Vec<Link>,
    /// The entities whose links the table states, be there none, with their rows.
    sources: HashMap<Entity, usize>,
    is_symmetric: bool,
    is_exclusive: bool,
}

struct Link {
    row: usize,
    source: Entity,
    target: Entity,
    order: Option<i128>,
    payload: Value,
}

impl<'a> Links<'a> {
    /// `entities` has the entity of each row, or its placeholder.
    pub(super) fn read(
        table: &'a Table,
        columns: &'a RelationColumns,
        world: &World,
        entities: &[Entity],
        reader: Reader<'_>,
    ) -> Result<Self, TableError> {
        let info = world.relation_named(&columns.name)?;
        let mut links = Self {
            table,
            columns,
            links: Vec::new(),
            sources: HashMap::new(),
            is_symmetric: info.is_symmetric(),
            is_exclusive: info.is_exclusive(),
        };
        for (row, source) in entities.iter().enumerate() {
            links.read_row(world, info, row, *source, reader)?;
        }
        Ok(links)
    }

    fn read_row(
        &mut self,
        world: &World,
        info: &RelationInfo,
        row: usize,
        source: Entity,
        reader: Reader<'_>,
    ) -> Result<(), TableError> {
        let RelationColumns { name, targets, order, payload } = self.columns;
        let table = self.table;
        if matches!(table.cell(row, *targets)?, Cell::Missing) {
            return Ok(());
        }
        self.sources.insert(source, row);
        let is_list = !self.is_exclusive;
        let found = each(table, row, *targets, is_list, |cell| reader.entity(cell))?;
        let Some(schema) = info.schema().filter(|_| !found.is_empty()) else {
            let problem = format!("the relation `{name}` is not `Data`");
            let error = TableError::new(problem, "derive `Data` for it, or ignore the column");
            return if found.is_empty() { Ok(()) } else { Err(self.at(row, error)) };
        };
        let position = |cell: &Cell<'_>| Ok(number(cell, Scalar::I64, Notation::PLAIN)?.as_i128());
        let value = |cell: &Cell<'_>| Ok(schema.conform(reader.read(schema, cell)?)?);
        let mut orders = self.beside(row, *order, found.len(), position)?.into_iter();
        let mut payloads = self.beside(row, *payload, found.len(), value)?.into_iter();
        let is_stated = |column| table.cell(row, column).map(|cell| !matches!(cell, Cell::Missing));
        let blank_payload = payload.filter(|column| is_stated(*column).is_ok_and(|stated| stated));
        for target in found {
            if row_of(target).is_none() && !world.contains(target) {
                let problem = "the target is no row of the table, and no entity of the world";
                let help = "add its row, or clear the cell";
                return Err(self.at(row, TableError::new(problem, help)));
            }
            let payload = match (payloads.next(), blank_payload) {
                (Some(given), _) => given,
                (None, Some(column)) => table.read(row, column, value)?,
                (None, None) => world
                    .get_relation_value(source, name, target, "")
                    .or_else(|_| schema.default_value())?,
            };
            self.links.push(Link { row, source, target, order: orders.next().flatten(), payload });
        }
        Ok(())
    }

    /// Reads a column that has nothing in this row, or something for each of its `count` links.
    fn beside<T>(
        &self,
        row: usize,
        column: Option<usize>,
        count: usize,
        read: impl Fn(&Cell<'_>) -> Result<T, TableError>,
    ) -> Result<Vec<T>, TableError> {
        let Some(column) = column else { return Ok(Vec::new()) };
        let items = each(self.table, row, column, !self.is_exclusive, read)?;
        if !items.is_empty() && items.len() != count {
            let problem = format!("the cell has {} elements for {count} links", items.len());
            let error = TableError::new(problem, "give one for each target");
            return Err(self.table.locate(error, row, column));
        }
        Ok(items)
    }

    /// Finds what would make a link fail, or make one link of the table displace another.
    pub(super) fn check(
        &self,
        world: &World,
        is_transient: &dyn Fn(Entity) -> bool,
    ) -> Result<(), TableError> {
        let info = world.relation_named(&self.columns.name)?;
        let mut listed = HashMap::new();
        let mut partners = HashMap::new();
        for link in &self.links {
            let Link { source, target, .. } = *link;
            let refuse =
                |problem: String, help| Err(self.at(link.row, TableError::new(problem, help)));
            let row_number = |other: &Link| self.table.row_number(other.row);
            if listed.insert([source, target], link).is_some() {
                return refuse("a target is listed twice".into(), "list it once");
            }
            if is_transient(source) != is_transient(target)
                && (self.is_symmetric || is_transient(target))
            {
                let problem = "the link would lead from the state to a transient entity";
                return refuse(problem.into(), "make both ends transient, or neither");
            }
            let reverse = listed.get(&[target, source]).filter(|_| self.is_symmetric);
            if let Some(reverse) = reverse.filter(|one| !one.payload.diff(&link.payload).is_empty())
            {
                let problem = format!("row {} gives this link another value", row_number(reverse));
                return refuse(problem, "give it the same at both ends, or list it at one");
            }
            let is_paired = self.is_symmetric && self.is_exclusive;
            let claims =
                [(info.is_one_to_one() || is_paired, target, source), (is_paired, source, target)];
            for (_, end, partner) in claims.into_iter().filter(|claim| claim.0) {
                let (first, by) =
                    *partners.entry((end, is_transient(partner))).or_insert((partner, link));
                if first != partner {
                    let problem = format!("row {} links one of these two already", row_number(by));
                    return refuse(problem, "this relation lets an entity have one link");
                }
            }
        }
        if self.is_symmetric {
            self.check_both_ends(world, &listed)?;
        }
        if info.is_acyclic() { self.check_acyclic(world) } else { Ok(()) }
    }

    /// A link that is deleted from one of its two rows must not quietly stay.
    fn check_both_ends(
        &self,
        world: &World,
        listed: &HashMap<[Entity; 2], &Link>,
    ) -> Result<(), TableError> {
        for link in &self.links {
            let Link { source, target, .. } = *link;
            if let Some(row) = self.sources.get(&target)
                && !listed.contains_key(&[target, source])
                && world.get_relation_value(source, &self.columns.name, target, "").is_ok()
            {
                let number = self.table.row_number(link.row);
                let problem =
                    format!("the link to `{source}` is gone here, but row {number} has it");
                return Err(self.at(*row, TableError::new(problem, "remove it at both ends")));
            }
        }
        Ok(())
    }

    fn check_acyclic(&self, world: &World) -> Result<(), TableError> {
        let by_source = self.by_source();
        let targets = |entity| match self.sources.contains_key(&entity) {
            true => targets_of(&by_source, entity),
            false => self.old_targets(world, entity),
        };
        let mut is_finished = HashMap::new();
        for start in self.links.iter().map(|link| link.source) {
            let mut path = Vec::new();
            let mut next = Some(start);
            while next.is_some() || !path.is_empty() {
                match next.map(|entity| (entity, is_finished.get(&entity))) {
                    Some((entity, None)) => {
                        is_finished.insert(entity, false);
                        path.push((entity, targets(entity)));
                    }
                    Some((_, Some(false))) => {
                        let row =
                            path.iter().rev().find_map(|(entity, _)| self.sources.get(entity));
                        let problem = "the links would lead from this entity back to itself";
                        let error = TableError::new(problem, "this relation allows no cycle");
                        return Err(self.at(*row.expect("the path starts at a row"), error));
                    }
                    Some((_, Some(true))) => {}
                    None => _ = is_finished.insert(path.pop().expect("it is not empty").0, true),
                }
                next = path.last_mut().and_then(|(_, targets)| targets.pop());
            }
        }
        Ok(())
    }

    /// Replaces the placeholders by the entities that were spawned.
    pub(super) fn remap(&mut self, entities: &[Entity]) -> Result<(), TableError> {
        let spawned = |entity| row_of(entity).map_or(entity, |row| entities[row]);
        for link in &mut self.links {
            link.source = spawned(link.source);
            link.target = spawned(link.target);
            link.payload.map_entities(spawned)?;
        }
        self.sources = self.sources.values().map(|row| (entities[*row], *row)).collect();
        Ok(())
    }

    /// Links that stay as they are keep their places, and their observers hear nothing.
    pub(super) fn apply(&self, world: &mut Transaction<'_>) -> Result<(), TableError> {
        let name = &self.columns.name;
        let mut relinked = Vec::from_iter(self.relinked(world));
        relinked.sort_by_key(|source| self.sources[source]);
        for source in relinked {
            for target in self.old_targets(world, source) {
                world.unrelate_named(source, name, target)?;
            }
        }
        for link in self.in_order() {
            let made = world.relate_named(link.source, name, link.target, &link.payload);
            made.map_err(|error| self.at(link.row, error.into()))?;
        }
        Ok(())
    }

    /// The sources whose links must be made anew, since a new link always comes last at both ends.
    fn relinked(&self, world: &World) -> HashSet<Entity> {
        let by_source = self.by_source();
        let has_other_targets =
            |source: &Entity| self.old_targets(world, *source) != targets_of(&by_source, *source);
        let mut changed: HashSet<_> =
            self.sources.keys().copied().filter(has_other_targets).collect();
        for (target, links) in self.by_target() {
            let wanted: Vec<_> = links.iter().map(|link| self.links[*link].source).collect();
            let members: HashSet<_> = wanted.iter().collect();
            let old = world.sources_named(target, &self.columns.name).into_iter().flatten();
            if wanted.iter().any(|source| changed.contains(source))
                || !old.filter(|source| members.contains(source)).eq(wanted.iter().copied())
            {
                changed.extend(wanted);
            }
        }
        // With several targets, making one source's links anew disturbs the order at the others.
        let is_ordered = self.is_symmetric || self.columns.order.is_some();
        if is_ordered && !self.is_exclusive && !changed.is_empty() {
            changed.extend(self.sources.keys());
        }
        changed
    }

    /// The links in an order that gives each source its targets, and each target its sources, in
    /// the order that the table states. Where those orders contradict each other, the rows' wins.
    fn in_order(&self) -> Vec<&Link> {
        let ends = |link: &Link| match self.is_symmetric && link.target < link.source {
            true => [link.target, link.source],
            false => [link.source, link.target],
        };
        // A symmetric link is listed twice, and its first listing stands for both.
        let mut first_listing = HashMap::new();
        let listings = self.links.iter().enumerate();
        let same: Vec<_> =
            listings.map(|(at, link)| *first_listing.entry(ends(link)).or_insert(at)).collect();
        let mut before = vec![Vec::new(); self.links.len()];
        for later in 1..self.links.len() {
            if self.links[later - 1].row == self.links[later].row {
                before[same[later]].push(same[later - 1]);
            }
        }
        for links in self.by_target().values() {
            links.windows(2).for_each(|pair| before[pair[1]].push(pair[0]));
        }

        let mut is_met = vec![false; self.links.len()];
        let mut ordered = Vec::new();
        for start in &same {
            let mut path = Vec::new();
            path.extend((!std::mem::replace(&mut is_met[*start], true)).then_some(*start));
            while let Some(link) = path.last() {
                match before[*link].pop() {
                    Some(earlier) if is_met[earlier] => {}
                    Some(earlier) => {
                        is_met[earlier] = true;
                        path.push(earlier);
                    }
                    None => ordered.extend(path.pop().map(|link| &self.links[link])),
                }
            }
        }
        ordered
    }

    fn by_source(&self) -> HashMap<Entity, &[Link]> {
        let rows = self.links.chunk_by(|one, other| one.row == other.row);
        rows.map(|links| (links[0].source, links)).collect()
    }

    /// The positions of the links to each target in their stated order, if the table states one.
    fn by_target(&self) -> HashMap<Entity, Vec<usize>> {
        let mut by_target: HashMap<_, Vec<_>> = HashMap::new();
        if self.columns.order.is_some() && !self.is_symmetric {
            for (position, link) in self.links.iter().enumerate() {
                by_target.entry(link.target).or_default().push(position);
            }
        }
        for links in by_target.values_mut() {
            links.sort_by_key(|link| self.links[*link].order.unwrap_or(i128::MAX));
        }
        by_target
    }

    fn old_targets(&self, world: &World, source: Entity) -> Vec<Entity> {
        world.targets_named(source, &self.columns.name).into_iter().flatten().collect()
    }

    fn at(&self, row: usize, error: TableError) -> TableError {
        self.table.locate(error, row, self.columns.targets)
    }
}

fn targets_of(by_source: &HashMap<Entity, &[Link]>, source: Entity) -> Vec<Entity> {
    by_source.get(&source).into_iter().copied().flatten().map(|link| link.target).collect()
}

/// Reads each element of a cell that `is_list`, and else the cell. One element needs no brackets.
fn each<T>(
    table: &Table,
    row: usize,
    column: usize,
    is_list: bool,
    read: impl Fn(&Cell<'_>) -> Result<T, TableError>,
) -> Result<Vec<T>, TableError> {
    table.read(row, column, |cell| {
        let json = cell.text().filter(|text| is_list && text.trim_start().starts_with('['));
        match json.map(Cell::of_json).transpose()?.as_ref().unwrap_or(cell) {
            Cell::Missing | Cell::Null => Ok(Vec::new()),
            Cell::List(items) if is_list => items.iter().map(&read).collect(),
            one => Ok(vec![read(one)?]),
        }
    })
}
