//! What the rows of a table are called, and which entity a reference in it stands for.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;

use sheaf_ecs::schema::Scalar;
use sheaf_ecs::{Entity, World};

use super::cell::Cell;
use super::header::Header;
use super::numbers::{Notation, is_number, number};
use super::table::Table;
use super::values::{expected, string};
use crate::error::{Quoted, TableError};
use crate::layout::DANGLING;

/// A cell that stands for an entity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Label {
    Id(Entity),
    /// A number that is not the bits of an id, as in a table whose rows are numbered.
    Number(i128),
    Name(String),
}

/// What becomes of an id that is not a row of the table.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outside {
    /// It is this world's, alive or not.
    Kept,
    /// It is this world's. A dead one stays dead, whichever ids are handed out later.
    KeptAlive,
    /// It is this world's, and must be alive.
    Required,
    /// It is another world's, and so means nothing here.
    Dead,
}

pub(super) struct Labels {
    /// Each row's label and key, where it has one. They are empty if the table lacks the column.
    pub(super) own: Vec<Option<Label>>,
    pub(super) keys: Vec<Option<String>>,
    row_of_label: HashMap<Label, usize>,
    row_of_key: HashMap<String, usize>,
    outside: Outside,
    /// Each dead entity that was named, with its handle as a key of a set or a map.
    dead: RefCell<HashMap<Entity, Entity>>,
}

impl Label {
    pub(super) fn of(cell: &Cell<'_>, notation: Notation) -> Result<Self, TableError> {
        match cell.text().map(str::trim) {
            Some(DANGLING) => return Ok(Self::Id(Entity::DANGLING)),
            Some(text) if !is_number(text) || !text.contains(char::is_numeric) => {
                return Ok(text.parse().map_or_else(|_| Self::Name(text.to_owned()), Self::Id));
            }
            None if !matches!(cell, Cell::Integer(_) | Cell::Float(_) | Cell::Digits(_)) => {
                return Err(expected("an entity", cell));
            }
            _ => {}
        }
        let whole = number(cell, Scalar::I128, notation)?.as_i128();
        let whole = whole.ok_or_else(|| expected("an entity", cell))?;
        let id = u64::try_from(whole).ok().and_then(|bits| Entity::from_bits(bits).ok());
        Ok(id.map_or(Self::Number(whole), Self::Id))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(entity) => write!(f, "`{entity}`"),
            Self::Number(number) => write!(f, "`{number}`"),
            Self::Name(name) => Quoted(name).fmt(f),
        }
    }
}

impl Labels {
    pub(super) fn read(
        table: &Table,
        header: &Header,
        outside: Outside,
    ) -> Result<Self, TableError> {
        let mut labels = Self {
            own: vec![None; header.entity.map_or(0, |_| table.len())],
            keys: vec![None; header.key.map_or(0, |_| table.len())],
            row_of_label: HashMap::new(),
            row_of_key: HashMap::new(),
            outside,
            dead: RefCell::default(),
        };
        for row in 0..table.len() {
            if let Some(column) = header.entity {
                table.read(row, column, |cell| labels.label(table, row, cell, header.notation))?;
            }
            if let Some(column) = header.key {
                table.read(row, column, |cell| labels.key(table, row, cell))?;
            }
        }
        // Rows that have no ids are not another world's.
        let has_ids = labels.row_of_label.keys().any(|label| matches!(label, Label::Id(_)));
        if outside == Outside::Dead && !has_ids {
            labels.outside = Outside::Required;
        }
        Ok(labels)
    }

    fn label(
        &mut self,
        table: &Table,
        row: usize,
        cell: &Cell<'_>,
        notation: Notation,
    ) -> Result<(), TableError> {
        if cell.is_blank() {
            return Ok(());
        }
        let label = Label::of(cell, notation)?;
        // This is what keeps a row of totals from becoming an entity.
        let is_name = |label: &Label| matches!(label, Label::Name(_));
        if self.row_of_label.keys().next().is_some_and(|other| is_name(other) != is_name(&label)) {
            let problem = format!("{label} is not like the ids in the rows above it");
            let help =
                "delete the row if it is no entity, or leave the cell blank if it is a new one";
            return Err(TableError::new(problem, help));
        }
        if let Some(first) = self.row_of_label.insert(label.clone(), row) {
            let problem = format!("{label} is in row {} too", table.row_number(first));
            let help = "give each entity one row; of a recording, keep one step";
            return Err(TableError::new(problem, help));
        }
        self.own[row] = Some(label);
        Ok(())
    }

    fn key(&mut self, table: &Table, row: usize, cell: &Cell<'_>) -> Result<(), TableError> {
        if cell.is_blank() {
            return Ok(());
        }
        let key = string(cell)?;
        if let Some(first) = self.row_of_key.insert(key.clone(), row) {
            let problem =
                format!("the key {} is in row {} too", Quoted(&key), table.row_number(first));
            return Err(TableError::new(problem, "give each entity a key of its own"));
        }
        self.keys[row] = Some(key);
        Ok(())
    }

    /// `entities` has the entity of each row.
    pub(super) fn resolve(
        &self,
        world: &World,
        entities: &[Entity],
        label: &Label,
        is_key: bool,
    ) -> Result<Entity, TableError> {
        if *label == Label::Id(Entity::DANGLING) {
            return Ok(Entity::DANGLING);
        }
        if let Some(row) = self.row_of_label.get(label) {
            return Ok(entities[*row]);
        }
        let found = match (label, self.outside) {
            (Label::Id(id), Outside::Kept) => Some(*id),
            // A new row may have just been given this very id.
            (Label::Id(id), Outside::KeptAlive | Outside::Required)
                if world.contains(*id) && !self.dead.borrow().contains_key(id) =>
            {
                Some(*id)
            }
            (Label::Id(id), Outside::KeptAlive | Outside::Dead) => {
                Some(self.dead_handle(*id, is_key))
            }
            (Label::Name(key), _) => {
                self.row_of_key.get(key).map(|row| entities[*row]).or_else(|| world.find(key))
            }
            _ => None,
        };
        found.ok_or_else(|| {
            let problem = format!("{label} is no row of the table, and no entity of the world");
            TableError::new(problem, "give what the column `entity` has for that row, or a key")
        })
    }

    /// If all became [`Entity::DANGLING`], the entries of a set or a map would become one.
    fn dead_handle(&self, id: Entity, is_key: bool) -> Entity {
        let mut handles = self.dead.borrow_mut();
        // No entity ever has the highest index.
        let next = Entity::DANGLING.to_bits() - ((handles.len() as u64 + 1) << 32);
        let next = Entity::from_bits(next).expect("no table names so many entities");
        let handle = *handles.entry(id).or_insert(next);
        if is_key { handle } else { Entity::DANGLING }
    }
}

/// Stands for the entity of a row until that is spawned. No entity has this generation.
pub(super) fn placeholder(row: usize) -> Entity {
    Entity::from_bits(u64::from(u32::MAX) << 32 | row as u64).expect("the generation is not 0")
}

/// The reverse of [`placeholder`].
pub(super) fn row_of(entity: Entity) -> Option<usize> {
    (entity.generation() == u32::MAX && entity.index() != u32::MAX).then(|| entity.index() as usize)
}
