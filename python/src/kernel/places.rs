//! The spatial indexes and grids of a visit, which are copies that follow its sheets.

use sheaf_ecs::space::{Detached, Near, Occupancy, Point, Space};
use sheaf_ecs::{ComponentId, Entity, RandomStream, World};

use super::layout::{Field, Layout};
use crate::error::{Result, SheafError, bad_data};

pub struct PlaceSpec {
    pub sheet: usize,
    axes: Vec<Field>,
    is_grid: bool,
}

impl PlaceSpec {
    pub fn new(sheet: usize, layout: &Layout, paths: &[String], is_grid: bool) -> Result<Self> {
        let axes = paths.iter().map(|path| {
            let field = layout.fields.iter().find(|field| field.path == *path).cloned();
            field.ok_or_else(|| {
                bad_data(format!("a kernel cannot read `{path}`"), "make it an `f64`")
            })
        });
        Ok(Self { sheet, axes: axes.collect::<Result<_>>()?, is_grid })
    }

    #[inline]
    pub fn coordinates(&self, record: &[u64]) -> [f64; 3] {
        std::array::from_fn(|axis| self.axes.get(axis).map_or(0.0, |field| field.number(record)))
    }
}

#[derive(Clone, Copy)]
pub enum Search {
    Within,
    Nearest,
    Neighbours,
    Wrap,
    RandomCell,
    RandomEmpty,
    RandomNeighbour,
}

impl Search {
    #[inline]
    pub fn numbered(number: usize) -> Self {
        use Search::*;
        [Within, Nearest, Neighbours, Wrap, RandomCell, RandomEmpty, RandomNeighbour][number]
    }

    #[inline]
    pub fn needs_entities(self) -> bool {
        !matches!(self, Self::Wrap | Self::RandomCell | Self::RandomNeighbour)
    }
}

/// The count of a search's results, and then their words.
#[derive(Default)]
pub struct Found(pub Vec<u64>);

impl Found {
    #[inline]
    fn set<const WORDS: usize>(&mut self, results: impl Iterator<Item = [u64; WORDS]>) {
        self.0.clear();
        self.0.push(0);
        results.for_each(|words| self.0.extend_from_slice(&words));
        self.0[0] = ((self.0.len() - 1) / WORDS) as u64;
    }

    #[inline]
    pub fn set_ids(&mut self, entities: impl Iterator<Item = Entity>) {
        self.set(entities.map(|entity| [entity.to_bits()]));
    }
}

pub enum Place {
    Plane(Detached<Space<[f64; 2]>>),
    Volume(Detached<Space<[f64; 3]>>),
    Squares(Detached<Occupancy<2>>),
    Cubes(Detached<Occupancy<3>>),
}

impl Place {
    pub fn copy(world: &World, component: ComponentId, spec: &PlaceSpec) -> Result<Self> {
        Ok(match (spec.is_grid, spec.axes.len()) {
            (false, 2) => Self::Plane(world.spatial_index_by_id(component)?.detach()),
            (false, _) => Self::Volume(world.spatial_index_by_id(component)?.detach()),
            (true, 2) => Self::Squares(world.grid_by_id(component)?.detach()),
            (true, _) => Self::Cubes(world.grid_by_id(component)?.detach()),
        })
    }

    #[inline]
    pub fn set(&mut self, entity: Entity, point: [f64; 3]) {
        match self {
            Self::Plane(space) => space.set(entity, leading(point)),
            Self::Volume(space) => space.set(entity, point),
            Self::Squares(grid) => grid.set(entity, cell_of(point)),
            Self::Cubes(grid) => grid.set(entity, cell_of(point)),
        }
    }

    #[inline]
    pub fn remove(&mut self, entity: Entity) {
        match self {
            Self::Plane(space) => space.remove(entity),
            Self::Volume(space) => space.remove(entity),
            Self::Squares(grid) => grid.remove(entity),
            Self::Cubes(grid) => grid.remove(entity),
        };
    }

    /// `reach` is a radius or a count.
    #[inline]
    pub fn search(
        &self,
        search: Search,
        point: [f64; 3],
        reach: f64,
        found: &mut Found,
        stream: &mut RandomStream,
    ) -> Result {
        match self {
            Self::Plane(space) => search_space(space, search, leading(point), reach, found),
            Self::Volume(space) => search_space(space, search, point, reach, found),
            Self::Squares(grid) => search_grid(grid, search, cell_of(point), reach, found, stream)?,
            Self::Cubes(grid) => search_grid(grid, search, cell_of(point), reach, found, stream)?,
        }
        Ok(())
    }
}

#[inline]
fn leading<const D: usize>(point: [f64; 3]) -> [f64; D] {
    std::array::from_fn(|axis| point[axis])
}

/// Rounds down, as a grid over fields does.
#[inline]
fn cell_of<const D: usize>(point: [f64; 3]) -> [i32; D] {
    leading(point).map(|coordinate| {
        let truncated = if coordinate.is_nan() { i32::MIN } else { coordinate as i32 };
        truncated.saturating_sub((f64::from(truncated) > coordinate).into())
    })
}

fn search_space<const D: usize>(
    space: &Space<[f64; D]>,
    search: Search,
    point: [f64; D],
    reach: f64,
    found: &mut Found,
) where
    [f64; D]: Point<Coordinate = f64>,
{
    let record = |near: Near<[f64; D]>| {
        let offset = |axis: usize| near.offset.get(axis).map_or(0, |part| part.to_bits());
        [near.entity.to_bits(), offset(0), offset(1), offset(2), near.distance_squared.to_bits()]
    };
    match search {
        Search::Within => found.set(space.within(point, reach).map(record)),
        Search::Nearest => {
            found.set(space.nearest(point, space.len().min(reach as usize)).into_iter().map(record))
        }
        _ => found.set([space.wrap(point).map(f64::to_bits)].into_iter()),
    }
}

#[inline]
fn search_grid<const D: usize>(
    grid: &Occupancy<D>,
    search: Search,
    cell: [i32; D],
    reach: f64,
    found: &mut Found,
    stream: &mut RandomStream,
) -> Result {
    let chosen = match search {
        Search::Wrap => grid.wrap(cell),
        Search::RandomCell => grid.random_cell(stream),
        Search::RandomNeighbour => grid.random_neighbour(cell, stream),
        Search::RandomEmpty => {
            let full = || SheafError::new_err("the grid has no empty cell\nhelp: make it larger");
            grid.random_empty(stream).ok_or_else(full)?
        }
        _ => {
            match search {
                _ if reach < 0.0 => found.set_ids([].into_iter()),
                Search::Neighbours => found.set_ids(grid.neighbours(cell, reach as u32)),
                _ if reach == 0.0 => found.set_ids(grid.at(cell).iter().copied()),
                _ => found.set_ids(grid.within(cell, reach as u32)),
            }
            return Ok(());
        }
    };
    found.set([chosen.map(|coordinate| i64::from(coordinate) as u64)].into_iter());
    Ok(())
}
