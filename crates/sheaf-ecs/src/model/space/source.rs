//! Reading places out of components.

use std::any::{Any, TypeId};
use std::ops::Range;
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::base::schema::{DataError, DataErrorKind};
use crate::storage::bundle::CheckedColumn;
use crate::storage::component::{Component, ComponentId, ComponentIndex};
use crate::storage::{DataColumn, Storage, Table};
use crate::world::World;

/// Stands for the component of an index that was defined by the names of fields.
#[derive(Debug)]
pub enum ByFields {}

/// Fills in the part of each place `T` that one component gives.
pub(super) trait Source<T>: Send + Sync {
    fn component(&self, storage: &Storage) -> ComponentIndex;

    /// Reads the entities in `rows` of a table, wherever their values are. It leaves alone the place
    /// of one that lacks the component.
    fn read(&self, storage: &Storage, table: &Table, rows: Range<usize>, places: &mut [T]);

    /// A [`Key`], if the component is a Rust type.
    fn key(&self) -> &dyn Any;
}

/// Fills in a place from one value.
pub(super) type Key<C, T> = Arc<dyn Fn(&C, &mut T) + Send + Sync>;

struct Typed<C, T, F> {
    /// Loops inline this, and single writes call the same function as `key`.
    function: Arc<F>,
    key: Key<C, T>,
}

pub(super) fn typed<C: Component, T: 'static>(
    function: impl Fn(&C, &mut T) + Send + Sync + 'static,
) -> Arc<dyn Source<T>> {
    let function = Arc::new(function);
    Arc::new(Typed { key: function.clone(), function })
}

impl<C: Component, T: 'static, F: Fn(&C, &mut T) + Send + Sync> Source<T> for Typed<C, T, F> {
    fn component(&self, storage: &Storage) -> ComponentIndex {
        storage.components.index_of(TypeId::of::<C>())
    }

    fn read(&self, storage: &Storage, table: &Table, rows: Range<usize>, places: &mut [T]) {
        let function = &*self.function;
        if let Some(column) = CheckedColumn::<C>::of(table) {
            rows.zip(places).for_each(|(row, place)| function(&column.row(row).1, place));
            return;
        }
        for (entity, place) in table.entities()[rows].iter().zip(places) {
            if storage.has_bundle::<C>(*entity)
                && let Ok(value) = storage.view::<C>(*entity)
            {
                function(&value, place);
            }
        }
    }

    fn key(&self) -> &dyn Any {
        &self.key
    }
}

/// Numbers in fields of a component that is known by name, as it is in every fork.
struct Fields<T> {
    component: Box<str>,
    paths: Vec<Box<str>>,
    /// Takes the position of a path, and the number there.
    store: fn(&mut T, usize, f64),
}

/// The name by which an index by fields knows its component. It fails if another has that name too,
/// since the index would then find neither.
pub(super) fn name_of(world: &World, component: ComponentId) -> Result<&str> {
    let name = world.component_info(component)?.name();
    world.storage().components.named(name).map(|_| name)
}

/// Fails unless there are `count` paths, each of a plain field that is a number.
pub(super) fn coordinates<T: 'static>(
    world: &World,
    component: ComponentId,
    paths: &[&str],
    count: usize,
    store: fn(&mut T, usize, f64),
) -> Result<Arc<dyn Source<T>>> {
    let info = world.component_info(component)?;
    if paths.len() != count {
        let problem = format!(
            "the fields {paths:?} do not fit {count} dimensions\nhelp: name one field for each axis"
        );
        return Err(Error::InvalidSpace { problem: problem.into() });
    }
    let numbers =
        || info.plain_fields().filter(|(_, scalar)| scalar.is_number()).map(|(path, _)| path);
    if let Some(path) = paths.iter().find(|path| numbers().all(|known| known != **path)) {
        let owner = format!("the numbers of `{}`", info.name());
        return Err(DataError::unknown(DataErrorKind::UnknownField, path, owner, numbers()).into());
    }
    let paths = paths.iter().map(|path| Box::from(*path)).collect();
    Ok(Arc::new(Fields { component: info.name().into(), paths, store }))
}

impl<T: 'static> Source<T> for Fields<T> {
    fn component(&self, storage: &Storage) -> ComponentIndex {
        let info = storage.components.named(&self.component);
        info.map_or(ComponentIndex::UNKNOWN, |info| info.index())
    }

    fn read(&self, storage: &Storage, table: &Table, rows: Range<usize>, places: &mut [T]) {
        let info = storage.components.get(self.component(storage));
        let Some(column) = info.and_then(|info| DataColumn::new(table, info)) else { return };
        let mut numbers = Vec::new();
        for (position, path) in self.paths.iter().enumerate() {
            // A load can bring a namesake that lacks the field. Its entities are then nowhere.
            numbers.clear();
            numbers.resize(places.len(), f64::NAN);
            column.read_numbers(path, rows.clone(), &mut numbers);
            places.iter_mut().zip(&numbers).for_each(|(to, it)| (self.store)(to, position, *it));
        }
    }

    fn key(&self) -> &dyn Any {
        &()
    }
}
