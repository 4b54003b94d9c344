//! Runs queries, and lends their columns to NumPy.

use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use sheaf_ecs::runtime::{DynamicQuery, Optional};
use sheaf_ecs::{ComponentId, Entity, World};

use crate::definitions::component_ids;
use crate::error::{Result, ViewError};
use crate::home::{Home, Turn};
use crate::memory::{Memory, Region};

#[pyclass(frozen, module = "sheaf_ecs._native")]
pub struct Tick(sheaf_ecs::Tick);

#[pymethods]
impl Tick {
    #[new]
    fn now(py: Python<'_>, home: &Home) -> Result<Self> {
        Ok(Self(home.own(py, "take a tick")?.world.tick()))
    }
}

#[pyclass(frozen, module = "sheaf_ecs._native")]
#[derive(Clone)]
pub struct Query {
    pub query: DynamicQuery,
    /// Only text can compare fields.
    pub reads_values: bool,
}

impl Query {
    fn turn<'h>(&self, py: Python<'_>, home: &'h Home) -> Result<Turn<'h>> {
        if self.reads_values { home.read(py) } else { home.beside_values(py) }
    }
}

#[pymethods]
impl Query {
    /// Each term is the name of a method of `DynamicQuery`, with its components.
    #[new]
    fn new(
        py: Python<'_>,
        home: &Home,
        text: Option<&str>,
        terms: Vec<(String, Vec<String>)>,
        since: Option<&Tick>,
    ) -> Result<Self> {
        let world = &home.beside_values(py)?.world;
        let mut query = text.map(|text| world.parse_query(text)).transpose()?.unwrap_or_default();
        for (method, components) in terms {
            let components = component_ids(world, &components)?;
            query = match &*method {
                "all" => query.all(components),
                "any" => query.any(components),
                "not" => query.not(components),
                "added" => components.into_iter().fold(query, DynamicQuery::added),
                "changed" => components.into_iter().fold(query, DynamicQuery::changed),
                _ => query.optional(components),
            };
        }
        if let Some(tick) = since {
            query.set_since(tick.0);
        }
        Ok(Self { query, reads_values: text.is_some() })
    }

    fn count(&self, py: Python<'_>, home: &Home) -> Result<usize> {
        self.turn(py, home)?.detached(py, |world| Ok(world.select(&self.query)?.len()))
    }

    fn ids(&self, py: Python<'_>, home: &Home) -> Result<Memory> {
        self.turn(py, home)?
            .detached(py, |world| Ok(Memory::of(world.select(&self.query)?.entities())))
    }

    fn bindings(&self, py: Python<'_>, home: &Home) -> Result<Vec<(String, Memory)>> {
        self.turn(py, home)?.detached(py, |world| {
            let bindings = world.bindings(&self.query)?;
            let column =
                |at: usize| Memory::of(bindings.iter().map(|binding| binding.entities()[at]));
            let variables = bindings.variables().enumerate();
            Ok(variables.map(|(at, name)| (name.to_owned(), column(at))).collect())
        })
    }

    fn chunks(&self, home: Bound<'_, Home>, writes: bool) -> Result<Chunks> {
        let mut turn = home.get().share(home.py())?;
        let mut components = Vec::new();
        for component in self.query.components() {
            if !components.contains(&component) {
                components.push(component);
            }
        }
        let runs = lend_columns(&mut turn.world, &self.query, &components, writes)?;
        Ok(Chunks { home: home.clone().unbind(), epoch: turn.epoch, components, runs })
    }
}

/// A run of rows that lie together.
pub struct Run {
    first: Entity,
    ids: Region,
    /// The component, its position among that component's columns, and the place of each column.
    columns: Vec<(ComponentId, usize, Region)>,
}

/// Finds the columns of `components` in each run of the query, and stamps their rows if it `writes`.
pub fn lend_columns(
    world: &mut World,
    query: &DynamicQuery,
    components: &[ComponentId],
    writes: bool,
) -> Result<Vec<Run>> {
    type Lend =
        Box<dyn Fn(&mut sheaf_ecs::runtime::Chunk<'_, true>) -> sheaf_ecs::Result<Option<Region>>>;
    let mut lenders = Vec::new();
    for &component in components {
        for (position, (path, scalar)) in world.component_info(component)?.columns().enumerate() {
            let lend: Lend = with_element!(scalar, T => {
                let column = world.column::<T>(component, path)?;
                Box::new(move |chunk| Ok(if writes {
                    chunk.get(Optional(column.write()))?.map(Region::writing)
                } else {
                    chunk.get(Optional(column))?.map(Region::reading)
                }))
            }, _ => continue);
            lenders.push((component, position, lend));
        }
    }
    let mut runs = Vec::new();
    for mut chunk in world.select_mut(query)?.into_chunks() {
        let mut columns = Vec::with_capacity(lenders.len());
        for (component, position, lend) in &lenders {
            columns.extend(lend(&mut chunk)?.map(|region| (*component, *position, region)));
        }
        let ids = chunk.entities();
        runs.push(Run { first: ids[0], ids: Region::reading(ids), columns });
    }
    Ok(runs)
}

/// Where a query's columns were in one epoch. It holds nothing in place, so it may be kept for ever.
#[pyclass(frozen, module = "sheaf_ecs._native")]
pub struct Chunks {
    home: Py<Home>,
    epoch: u64,
    components: Vec<ComponentId>,
    runs: Vec<Run>,
}

#[pymethods]
impl Chunks {
    fn lengths(&self) -> Vec<usize> {
        self.runs.iter().map(|run| run.ids.len).collect()
    }

    /// Whether the query lists the component, and the chunk's entities have it.
    fn has(&self, py: Python<'_>, chunk: usize, component: &str) -> Result<bool> {
        let turn = self.home.get().share(py)?;
        let run = self.run(turn.epoch, chunk)?;
        let component = turn.world.component_named(component)?.id();
        Ok(self.components.contains(&component) && turn.world.has_id(run.first, component)?)
    }

    fn ids(&self, py: Python<'_>, chunk: usize) -> Result<Memory> {
        let mut turn = self.home.get().share(py)?;
        let ids = self.run(turn.epoch, chunk)?.ids;
        Ok(turn.lease(self.home.bind(py), ids, None, "a chunk's ids".into()))
    }

    /// `None` if the chunk has no such column. `origin` says where the program asked for it.
    fn view(
        &self,
        py: Python<'_>,
        chunk: usize,
        component: &str,
        path: &str,
        origin: &str,
    ) -> Result<Option<Memory>> {
        let mut turn = self.home.get().share(py)?;
        let run = self.run(turn.epoch, chunk)?;
        let info = turn.world.component_named(component)?;
        let id = info.id();
        let position = info.columns().position(|column| column.0 == path);
        let column = run.columns.iter().find(|column| column.0 == id && Some(column.1) == position);
        Ok(column.map(|(.., region)| {
            let description = format!("`{component}.{path}` from {origin}");
            turn.lease(self.home.bind(py), *region, Some(id), description)
        }))
    }
}

impl Chunks {
    fn run(&self, epoch: u64, chunk: usize) -> Result<&Run> {
        if epoch != self.epoch {
            let text = "this chunk is from before the world's latest spawn, despawn, step, snapshot \
                        or similar call\nhelp: call `chunks()` again; inside the loop, collect the \
                        ids, and make such changes after it";
            return Err(ViewError::new_err(text).into());
        }
        Ok(self.runs.get(chunk).ok_or_else(|| PyIndexError::new_err("no such chunk"))?)
    }
}
