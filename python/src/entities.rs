//! Spawns, edits, reads and despawns lists of entities.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use sheaf_ecs::{Entity, Error, Value, World};

use crate::definitions::{component_id, component_ids};
use crate::error::{Result, bad_data};
use crate::home::{Home, Signals};
use crate::memory::{Input, Memory, check_room};
use crate::rows::{BATCH_ROWS, Columns, Parts};
use crate::value::list_to_python;

/// What an entity costs besides its components: its id in its table and in the result, and its slot.
const ENTITY_BYTES: usize = 32;

/// Sheaf panics when a world runs out of ids, which a much larger batch could cause at once.
const MAX_ENTITIES: usize = 1 << 31;

/// Rows of numbers take about a tenth of a second at this count. Each further batch grows the table again.
const PLAIN_BATCH_ROWS: usize = 1 << 23;

#[pyfunction]
pub fn count(py: Python<'_>, home: &Home) -> Result<usize> {
    Ok(home.beside_values(py)?.world.len())
}

#[pyfunction]
pub fn spawn(py: Python<'_>, home: &Home, count: usize, parts: Parts) -> Result<Memory> {
    let mut turn = home.own(py, "spawn")?;
    let columns = Columns::new(&turn.world, parts, false)?;
    let infos = columns.components.iter().flat_map(|id| turn.world.component_info(*id));
    if count > MAX_ENTITIES.saturating_sub(turn.world.len()) {
        return Err(bad_data(format!("a world cannot take {count} more entities"), "spawn fewer"));
    } else if count > 1 << 24 {
        check_room(count, ENTITY_BYTES + infos.map(|info| info.size()).sum::<usize>())?;
    }
    turn.detached(py, |world| spawn_in_batches(world, &columns, count).map(Memory::of))
}

/// Ctrl+C keeps the batches so far, since despawning them would take longer than going on.
fn spawn_in_batches(world: &mut World, columns: &Columns, count: usize) -> Result<Vec<Entity>> {
    let mut infos = columns.components.iter().flat_map(|id| world.component_info(*id));
    let is_plain = infos.all(|info| {
        info.schema().is_none_or(|schema| schema.fields().len() <= info.columns().count())
    });
    let batch = if is_plain { PLAIN_BATCH_ROWS } else { BATCH_ROWS };
    let mut ids = Vec::with_capacity(count);
    let mut signals = Signals::new();
    loop {
        let start = ids.len();
        match world.spawn_rows(&columns.rows(start..count.min(start + batch))?) {
            Ok(spawned) => ids.extend(spawned),
            Err(mut error) => {
                if let Error::BadCell { row, .. } = &mut error {
                    *row += start;
                }
                world.despawn_batch(&ids)?;
                return Err(error.into());
            }
        }
        if ids.len() == count {
            return Ok(ids);
        }
        signals.check_now()?;
    }
}

#[pyfunction]
pub fn insert(py: Python<'_>, home: &Home, ids: Input, parts: Parts) -> Result {
    let mut turn = home.own(py, "insert components")?;
    let columns = Columns::new(&turn.world, parts, false)?;
    let ids = ids.entities()?;
    turn.detached(py, |world| Ok(world.insert_rows(&ids, &columns.rows(0..ids.len())?)?))
}

#[pyfunction]
pub fn set(py: Python<'_>, home: &Home, ids: Input, parts: Parts) -> Result {
    let mut turn = home.share(py)?;
    let may_alias = turn.has_views();
    let columns = Columns::new(&turn.world, parts, may_alias)?;
    let ids = ids.entities()?;
    turn.detached(py, |world| Ok(world.set_rows(&ids, &columns.rows(0..ids.len())?)?))
}

#[pyfunction]
pub fn remove(py: Python<'_>, home: &Home, ids: Input, components: Vec<String>) -> Result {
    home.own(py, "remove components")?.detached(py, |world| {
        let components = component_ids(world, &components)?;
        Ok(world.remove_ids_batch(&ids.entities()?, &components)?)
    })
}

#[pyfunction]
pub fn despawn(py: Python<'_>, home: &Home, ids: Input) -> Result {
    home.own(py, "despawn")?.detached(py, |world| Ok(world.despawn_batch(&ids.entities()?)?))
}

/// A `Memory` for a field that NumPy can hold, and a list for any other.
#[pyfunction]
pub fn get<'py>(
    py: Python<'py>,
    home: &Home,
    ids: Input,
    component: &str,
    path: &str,
) -> Result<Bound<'py, PyAny>> {
    let mut turn = home.read(py)?;
    let info = turn.world.component_named(component)?;
    let component = info.id();
    let scalar = info.columns().find_map(|(column, scalar)| (column == path).then_some(scalar));
    let ids = ids.entities()?;
    if let Some(scalar) = scalar {
        with_element!(scalar, T => {
            let column = turn.detached(py, |world| world.get_column::<T>(&ids, component, path))?;
            return Ok(Memory::of(column).into_bound_py_any(py)?);
        }, _ => {})
    }
    let values = turn.detached(py, |world| world.get_column::<Value>(&ids, component, path))?;
    drop(turn);
    Ok(list_to_python(py, &values)?)
}

#[pyfunction]
pub fn contains(py: Python<'_>, home: &Home, ids: Input) -> Result<Memory> {
    home.beside_values(py)?.detached(py, |world| {
        let is_alive = |bits: &u64| Entity::from_bits(*bits).is_ok_and(|id| world.contains(id));
        Ok(Memory::of(ids.raw()?.iter().map(is_alive)))
    })
}

#[pyfunction]
pub fn has(py: Python<'_>, home: &Home, ids: Input, component: &str) -> Result<Memory> {
    home.beside_values(py)?.detached(py, |world| {
        let component = component_id(world, component)?;
        let has = |bits: &u64| Entity::from_bits(*bits).and_then(|id| world.has_id(id, component));
        Ok(Memory::of(ids.raw()?.iter().map(|bits| has(bits).unwrap_or(false))))
    })
}
