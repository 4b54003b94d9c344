//! Visits: a kernel that Numba has compiled is called for each agent in turn.
//!
//! The kernel never sees the world's columns. It works on [sheets](sheet), which are copies whose rows
//! stay in place, so births and deaths can happen in the world at once. These [`Copies`] last from one
//! visit to the next, and changed rows are written back when another call needs them. Whatever else the
//! kernel does goes through the [`calls`], which check every id.

mod calls;
mod copies;
mod layout;
mod places;
mod sheet;
mod visit;

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use sheaf_ecs::runtime::DynamicQuery;
use sheaf_ecs::schema::{Scalar, Shape};
use sheaf_ecs::{ComponentId, NamedBundle, World};

pub use calls::callbacks;
pub use copies::Copies;
use layout::{Layout, Outline};
use places::PlaceSpec;
use visit::Visit;

use crate::cells::lend_cells;
use crate::definitions::{component_id, schema_of};
use crate::error::Result;
use crate::home::{Home, State, all_holders};
use crate::query::Query;
use crate::value::from_python;

/// What a kernel's arguments stand for in one world. The kernel names each by its position here.
#[pyclass(frozen, module = "sheaf_ecs._native")]
pub struct Plan {
    agents: Query,
    is_shuffled: bool,
    components: Vec<Arc<ComponentSpec>>,
    resources: Vec<(String, Layout)>,
    places: Vec<PlaceSpec>,
    births: Vec<Birth>,
    relations: Vec<String>,
    cells: Vec<CellSpec>,
}

struct ComponentSpec {
    id: ComponentId,
    holders: DynamicQuery,
    layout: Layout,
    /// Whether it matters in which visit a write happened: for its tick, or to report an id that is none.
    is_stored_at_once: bool,
}

struct Birth {
    bundle: NamedBundle<()>,
    /// A newborn's record of each of its components.
    records: Vec<(ComponentId, Vec<u64>)>,
}

#[derive(PartialEq)]
struct CellSpec {
    name: String,
    dtype: &'static str,
    dimensions: usize,
}

/// The names of the arguments, by kind.
#[derive(FromPyObject)]
struct Arguments<'py> {
    components: Vec<String>,
    resources: Vec<String>,
    /// The position of the component, its coordinates, and whether it is a grid.
    places: Vec<(usize, Vec<String>, bool)>,
    bundles: Vec<Vec<(String, Bound<'py, PyAny>)>>,
    relations: Vec<String>,
    cells: Vec<String>,
}

#[pymethods]
impl Plan {
    #[new]
    fn new(
        py: Python<'_>,
        home: &Home,
        query: &Query,
        is_shuffled: bool,
        arguments: Arguments,
    ) -> Result<Self> {
        let world = &mut home.beside_values(py)?.world;
        let mut components = Vec::new();
        for name in &arguments.components {
            let id = component_id(world, name)?;
            let holders = all_holders(world, id);
            let info = world.component_info(id)?;
            let layout = Layout::new(info.columns());
            let has_ids = layout.fields.iter().any(|field| field.scalar == Scalar::Entity);
            let is_stored_at_once = has_ids || info.is_tracked();
            components.push(Arc::new(ComponentSpec { id, holders, layout, is_stored_at_once }));
        }
        let resources = arguments.resources.into_iter().map(|name| {
            let schema = schema_of(world, "resource", &name)?;
            let fields = schema.iter().flat_map(|schema| schema.fields());
            let layout = Layout::new(fields.filter_map(|field| match field.schema().shape() {
                Shape::Scalar(scalar) => Some((field.name(), scalar)),
                _ => None,
            }));
            Ok((name, layout))
        });
        let resources = resources.collect::<Result<_>>()?;
        let places = arguments.places.into_iter().map(|(component, fields, is_grid)| {
            PlaceSpec::new(component, &components[component].layout, &fields, is_grid)
        });
        let births = arguments.bundles.iter().map(|parts| Birth::new(world, parts));
        let births = births.collect::<Result<_>>()?;
        for relation in &arguments.relations {
            world.relation_named(relation)?;
        }
        let cells = arguments.cells.into_iter().map(|name| {
            let (region, shape) = lend_cells(world, &name)?;
            Ok(CellSpec { name, dtype: region.dtype, dimensions: shape.len() })
        });
        Ok(Self {
            agents: query.clone(),
            is_shuffled,
            resources,
            places: places.collect::<Result<_>>()?,
            births,
            relations: arguments.relations,
            cells: cells.collect::<Result<_>>()?,
            components,
        })
    }

    /// The records of the components and of the resources, and the type and rank of the cell values.
    fn outlines(&self) -> (Vec<Outline>, Vec<Outline>, Vec<(&'static str, usize)>) {
        (
            self.components.iter().map(|component| component.layout.outline()).collect(),
            self.resources.iter().map(|(_, layout)| layout.outline()).collect(),
            self.cells.iter().map(|cells| (cells.dtype, cells.dimensions)).collect(),
        )
    }

    /// Calls `driver` with the address of a new visit and with `plain`. It must have been compiled for
    /// the plan's outlines. A system's random numbers are keyed by its name, and others by a draw.
    fn run(
        &self,
        home: &Home,
        driver: &Bound<'_, PyAny>,
        plain: &Bound<'_, PyTuple>,
        is_system: bool,
    ) -> Result {
        let py = driver.py();
        let mut turn = home.own_for_kernels(py, "run a kernel")?;
        let State { world, copies, .. } = &mut *turn;
        let mut visit = py.detach(|| Visit::begin(self, world, copies, is_system))?;
        let outcome = calls::drive(&mut visit, driver, plain);
        let failure = visit.failure.take();
        let written = py.detach(|| visit.finish());
        match failure {
            Some(failure) => Err(failure),
            None => outcome.map_err(Into::into).and(written),
        }
    }
}

impl Birth {
    fn new(world: &World, parts: &[(String, Bound<'_, PyAny>)]) -> Result<Self> {
        // The handle works on any world, and its name would clutter the real one.
        let mut workshop = World::new();
        let mut values = Vec::new();
        let mut records = Vec::new();
        for (name, fields) in parts {
            let info = world.component_named(name)?;
            let mut value = from_python(fields, info.schema())?;
            if let Some(schema) = info.schema() {
                value = schema.conform(value)?;
            }
            records.push((info.id(), Layout::new(info.columns()).row_of(&value)?));
            values.push((workshop.adopt_component(info), value));
        }
        let bundle = workshop.define_bundle::<()>("Birth");
        let bundle =
            values.into_iter().fold(bundle, |bundle, (id, value)| bundle.with_value(id, value));
        Ok(Self { bundle: bundle.register()?, records })
    }
}
