//! Makes, breaks and lists the links of relations.

use pyo3::prelude::*;
use sheaf_ecs::{Entity, Value, World};

use crate::definitions::schema_of;
use crate::error::Result;
use crate::home::{Home, Signals};
use crate::memory::{Input, Memory};
use crate::value::{from_python, list_to_python};

/// Makes all of the links or none. There is a payload for each, or none for any.
#[pyfunction]
pub fn relate(
    py: Python<'_>,
    home: &Home,
    relation: &str,
    sources: Input,
    targets: Input,
    payloads: Vec<Bound<'_, PyAny>>,
) -> Result {
    let schema = schema_of(&home.share(py)?.world, "relation", relation)?;
    let payloads = payloads.iter().map(|payload| from_python(payload, schema.as_ref()));
    let mut payloads = payloads.collect::<Result<Vec<_>>>()?.into_iter();
    let pairs = sources.entities()?.into_iter().zip(targets.entities()?);
    home.own(py, "relate")?.detached(py, |world| {
        let mut signals = Signals::new();
        let mut transaction = world.transaction();
        for (source, target) in pairs {
            signals.check()?;
            let payload = payloads.next().unwrap_or_else(|| Value::record([]));
            transaction.relate_named(source, relation, target, payload)?;
        }
        Ok(transaction.commit()?)
    })
}

#[pyfunction]
pub fn unrelate(
    py: Python<'_>,
    home: &Home,
    relation: &str,
    sources: Input,
    targets: Input,
) -> Result {
    let pairs = sources.entities()?.into_iter().zip(targets.entities()?);
    home.own(py, "unrelate")?.detached(py, |world| {
        let mut transaction = world.transaction();
        for (source, target) in pairs {
            transaction.unrelate_named(source, relation, target)?;
        }
        Ok(transaction.commit()?)
    })
}

/// The targets of an entity's links, or the sources of the links to it.
pub fn ends(
    world: &World,
    relation: &str,
    entity: Entity,
    is_outgoing: bool,
) -> Result<Vec<Entity>> {
    Ok(if is_outgoing {
        world.targets_named(entity, relation)?.collect()
    } else {
        world.sources_named(entity, relation)?.collect()
    })
}

#[pyfunction]
pub fn linked(
    py: Python<'_>,
    home: &Home,
    relation: &str,
    entity: u64,
    is_outgoing: bool,
) -> Result<Memory> {
    let world = &home.beside_values(py)?.world;
    Ok(Memory::of(ends(world, relation, Entity::from_bits(entity)?, is_outgoing)?))
}

/// The source, the target and the payload of every link.
#[pyfunction]
pub fn links<'py>(
    py: Python<'py>,
    home: &Home,
    relation: &str,
) -> Result<(Memory, Memory, Bound<'py, PyAny>)> {
    let links = home.share(py)?.detached(py, |world| world.relation_values(relation))?;
    let sources = Memory::of(links.iter().map(|link| link.0));
    let targets = Memory::of(links.iter().map(|link| link.2));
    let payloads: Vec<_> = links.into_iter().map(|link| link.1).collect();
    Ok((sources, targets, list_to_python(py, &payloads)?))
}
