//! Spawns or updates the entities of a table, all or none.

use std::collections::HashSet;

use sheaf_ecs::schema::Shape;
use sheaf_ecs::{
    ComponentInfo, DynamicBundle, Entity, Schema, Transaction, Transient, Value, World,
};

use super::cell::Cell;
use super::header::{ComponentColumns, Header};
use super::labels::{Label, Labels, placeholder, row_of};
use super::links::Links;
use super::rows::Change;
use super::table::Table;
use super::values::Reader;
use crate::error::{Quoted, TableError};
use crate::layout::{ENTITY, MOST_SPREAD_DEPTH};

type Applied<T = ()> = Result<T, TableError>;

/// A table whose columns and rows have been named.
pub(super) struct Job<'a> {
    pub(super) table: &'a Table,
    pub(super) header: &'a Header,
    pub(super) labels: Labels,
}

/// How a component that an entity has already gets its new value.
#[derive(PartialEq)]
enum Overwriting {
    /// It leaves alone the fields that the table lacks, skipped ones included.
    ByField,
    /// Unlike an insert, it does not bring back a required component that was removed.
    InPlace,
    /// A transaction can undo this without a clone.
    ByInsert,
}

impl<'a> Job<'a> {
    /// A transaction that is undone has used up its ids, so every row is checked before the first
    /// spawn. The rows are then read again, which takes less memory than keeping their values.
    pub(super) fn spawn(&self, world: &mut World, keeps_ids: bool) -> Applied<Vec<Entity>> {
        let mut entities: Vec<_> = (0..self.table.len()).map(placeholder).collect();
        let mut relations = self.check_new(world, &entities)?;

        let mut world = world.transaction();
        // Ids that the table states are claimed first, so that no new one takes their place.
        for (row, label) in self.labels.own.iter().enumerate().filter(|_| keeps_ids) {
            if let Some(Label::Id(id)) = *label {
                world.spawn_at(id, ()).map_err(|error| self.in_entity(error.into(), row))?;
                entities[row] = id;
            }
        }
        // References can only be written once all of the entities exist.
        for holds_entities in [false, true] {
            for row in 0..entities.len() {
                let is_due = |one: &ComponentColumns| one.may_hold_entities == holds_entities;
                let mut bundle = self.bundle(&world, &entities, row, is_due)?;
                match row_of(entities[row]) {
                    Some(_) => entities[row] = world.spawn_dynamic(&mut bundle),
                    None if bundle.is_empty() => {}
                    None => {
                        let inserted = world.insert_dynamic(entities[row], &mut bundle);
                        inserted.map_err(|error| self.in_row(error.into(), row))?;
                    }
                }
            }
        }
        for (row, entity) in entities.iter().enumerate() {
            self.drop_uninvited(&mut world, row, *entity)?;
        }
        relations.iter_mut().try_for_each(|links| links.remap(&entities))?;
        self.finish(world, &entities, &relations)?;
        Ok(entities)
    }

    fn check_new(&self, world: &World, placeholders: &[Entity]) -> Applied<Vec<Links<'a>>> {
        let mut transient_rows = HashSet::new();
        for row in 0..self.table.len() {
            if self.bundle(world, placeholders, row, |_| true)?.has::<Transient>() {
                transient_rows.insert(row);
            }
        }
        self.check_keys(world, placeholders)?;
        let is_transient = |entity: Entity| {
            entity.is_transient() || row_of(entity).is_some_and(|row| transient_rows.contains(&row))
        };
        self.links(world, placeholders, &is_transient)
    }

    /// Fails if a row's key is held by an entity whose key the table does not state.
    fn check_keys(&self, world: &World, entities: &[Entity]) -> Applied {
        let Some(column) = self.header.key else { return Ok(()) };
        let is_stated = |row: &usize| !matches!(self.table.cell(*row, column), Ok(Cell::Missing));
        let stated: HashSet<_> =
            (0..entities.len()).filter(is_stated).map(|row| entities[row]).collect();
        for (row, key) in self.labels.keys.iter().enumerate() {
            if let Some(key) = key
                && let Some(holder) = world.find(key).filter(|holder| !stated.contains(holder))
            {
                let problem = format!("the entity `{holder}` has the key {} already", Quoted(key));
                let error = TableError::new(problem, "give another, or ignore the column");
                return Err(self.table.locate(error, row, column));
            }
        }
        Ok(())
    }

    /// The values of a new entity's components, of those that are `wanted`.
    fn bundle(
        &self,
        world: &World,
        entities: &[Entity],
        row: usize,
        wanted: impl Fn(&ComponentColumns) -> bool,
    ) -> Applied<DynamicBundle> {
        let mut bundle = DynamicBundle::new();
        for component in self.header.components.iter().filter(|one| wanted(one)) {
            if let Change::Set { value, .. } = self.change(world, entities, row, component, None)? {
                let added = bundle.add_value(world.component_info(component.id)?, value);
                added.map_err(|error| self.table.locate(error, row, component.first_column()))?;
            }
        }
        Ok(bundle)
    }

    /// Takes off what a requirement has added although the row says that the entity lacks it.
    fn drop_uninvited(&self, world: &mut Transaction<'_>, row: usize, entity: Entity) -> Applied {
        for component in &self.header.components {
            if world.has_id(entity, component.id)? && component.is_denied(self.table, row)? {
                world.remove_ids(entity, &[component.id])?;
            }
        }
        Ok(())
    }

    /// Nothing is spawned, so the transaction alone undoes a failure.
    pub(super) fn update(&self, world: &mut World, entities: &[Entity]) -> Applied {
        let relations = self.links(world, entities, &Entity::is_transient)?;
        // A write to a `single_version` component is not undone, so then all is checked first.
        let is_versioned = |id| world.component_info(id).is_ok_and(ComponentInfo::is_versioned);
        if !self.header.components.iter().all(|component| is_versioned(component.id)) {
            self.check_keys(world, entities)?;
            for row in 0..entities.len() {
                self.changes(world, entities, row)?;
            }
        }
        let ways = self.header.components.iter().map(|component| Overwriting::of(component, world));
        let ways = ways.collect::<Applied<Vec<_>>>()?;

        let mut world = world.transaction();
        for (row, entity) in entities.iter().enumerate() {
            let changes = self.changes(&world, entities, row)?;
            let written = self.write(&mut world, *entity, changes, &ways);
            written.map_err(|error| self.in_row(error, row))?;
        }
        self.finish(world, entities, &relations)
    }

    /// The entity that each row names.
    pub(super) fn existing(&self, world: &World) -> Applied<Vec<Entity>> {
        if self.header.entity.is_none() {
            let problem = format!("the table has no column `{ENTITY}`, to say which to update");
            return Err(TableError::new(problem, "add it, with ids or keys"));
        }
        let entity = |(row, label): (usize, &Option<Label>)| {
            let found = match label {
                Some(Label::Id(id)) => Some(*id).filter(|id| world.contains(*id)),
                Some(Label::Name(key)) => world.find(key),
                _ => None,
            };
            let problem = match (label, found) {
                (_, Some(entity)) => return Ok(entity),
                (Some(label), _) => format!("{label} is not an entity of the world"),
                (None, _) => "the cell is blank".to_owned(),
            };
            let help = "give the id of a live entity, such as `12v1`, or its key";
            Err(self.in_entity(TableError::new(problem, help), row))
        };
        self.labels.own.iter().enumerate().map(entity).collect()
    }

    fn changes(&self, world: &World, entities: &[Entity], row: usize) -> Applied<Vec<Change>> {
        let change = |component: &ComponentColumns| {
            let holder = world.has_id(entities[row], component.id)?.then_some(entities[row]);
            self.change(world, entities, row, component, holder)
        };
        self.header.components.iter().map(change).collect()
    }

    fn write(
        &self,
        world: &mut Transaction<'_>,
        entity: Entity,
        changes: Vec<Change>,
        ways: &[Overwriting],
    ) -> Applied {
        let mut inserted: Vec<(_, Value)> = Vec::new();
        let mut removed = Vec::new();
        for ((component, change), way) in self.header.components.iter().zip(changes).zip(ways) {
            let is_held = world.has_id(entity, component.id)?;
            match change {
                Change::None => {}
                Change::Remove => removed.push(component.id),
                Change::Set { value, given }
                    if is_held && (*way == Overwriting::ByField || given.is_empty()) =>
                {
                    for path in given.into_iter().map(|part| &component.parts[part].path) {
                        let part = component.schema.get(&value, path)?;
                        world.set_value(entity, component.id, path, part)?;
                    }
                }
                Change::Set { value, .. } if is_held && *way == Overwriting::InPlace => {
                    world.set_value(entity, component.id, "", value)?;
                }
                Change::Set { value, .. } => inserted.push((component.id, value)),
            }
        }
        if !inserted.is_empty() {
            world.insert_values(entity, inserted)?;
        }
        removed.retain(|component| world.has_id(entity, *component).is_ok_and(|has| has));
        if removed.is_empty() { Ok(()) } else { Ok(world.remove_ids(entity, &removed)?) }
    }

    fn change(
        &self,
        world: &World,
        entities: &[Entity],
        row: usize,
        component: &ComponentColumns,
        holder: Option<Entity>,
    ) -> Applied<Change> {
        let resolve = |label: &Label, is_key| self.labels.resolve(world, entities, label, is_key);
        let reader = Reader::new(self.header.notation, &resolve);
        component.change(self.table, row, reader, holder.map(|entity| (world, entity)))
    }

    fn links(
        &self,
        world: &World,
        entities: &[Entity],
        is_transient: &dyn Fn(Entity) -> bool,
    ) -> Applied<Vec<Links<'a>>> {
        let resolve = |label: &Label, is_key| self.labels.resolve(world, entities, label, is_key);
        let reader = Reader::new(self.header.notation, &resolve);
        let read = |columns| {
            let links = Links::read(self.table, columns, world, entities, reader)?;
            links.check(world, is_transient).map(|()| links)
        };
        self.header.relations.iter().map(read).collect()
    }

    /// Gives the entities their keys and links, and commits.
    fn finish(
        &self,
        mut world: Transaction<'_>,
        entities: &[Entity],
        links: &[Links<'_>],
    ) -> Applied {
        if let Some(column) = self.header.key {
            let keys = entities.iter().zip(&self.labels.keys).enumerate();
            // All are freed first, so that two entities can swap theirs.
            for (row, (entity, key)) in keys.clone() {
                let is_stated = !matches!(self.table.cell(row, column)?, Cell::Missing);
                if is_stated && world.key(*entity) != key.as_deref() {
                    world.remove_key(*entity)?;
                }
            }
            for (row, (entity, key)) in keys {
                let set = key.iter().try_for_each(|key| world.set_key(*entity, key));
                set.map_err(|error| self.table.locate(error, row, column))?;
            }
        }
        links.iter().try_for_each(|links| links.apply(&mut world))?;
        Ok(world.commit()?)
    }

    fn in_row(&self, error: TableError, row: usize) -> TableError {
        error.in_row(self.table.row_number(row))
    }

    fn in_entity(&self, error: TableError, row: usize) -> TableError {
        self.table.locate(error, row, self.header.entity.expect("the row has a label"))
    }
}

impl Overwriting {
    fn of(component: &ComponentColumns, world: &World) -> Applied<Self> {
        let info = world.component_info(component.id)?;
        Ok(match info.is_clone() || !info.is_versioned() {
            _ if has_skipped_fields(&component.schema, 0) => Self::ByField,
            true if component.is_complete => Self::InPlace,
            true => Self::ByField,
            false => Self::ByInsert,
        })
    }
}

/// Whether the parts that have columns leave out a `#[data(skip)]` field between them.
fn has_skipped_fields(schema: &Schema, depth: usize) -> bool {
    let inside = |part: &Schema| depth < MOST_SPREAD_DEPTH && has_skipped_fields(part, depth + 1);
    match schema.shape() {
        Shape::Record(fields) => {
            !schema.skipped().is_empty() || fields.iter().any(|field| inside(&field.schema()))
        }
        Shape::Array(item, _) => inside(&item),
        _ => false,
    }
}
