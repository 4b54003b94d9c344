//! The spatial indexes and grids that kernels search, which are copies that follow their sheets.

use sheaf_ecs::space::{Detached, Near, Occupancy, Point, Space};
use sheaf_ecs::{Entity, RandomStream, World};

use self::Structure::{Cubes, Plane, Squares, Volume};
use super::layout::{Field, Layout};
use super::sheet::Sheet;
use crate::error::{Result, SheafError, bad_data};

#[derive(Clone)]
pub struct PlaceSpec {
    /// The position of the component among the plan's.
    pub component: usize,
    axes: Vec<Field>,
    is_grid: bool,
}

impl PlaceSpec {
    pub fn new(component: usize, layout: &Layout, paths: &[String], is_grid: bool) -> Result<Self> {
        let axes = paths.iter().map(|path| {
            let field = layout.fields.iter().find(|field| field.path == *path).cloned();
            field.ok_or_else(|| {
                bad_data(format!("a kernel cannot read `{path}`"), "make it an `f64`")
            })
        });
        Ok(Self { component, axes: axes.collect::<Result<_>>()?, is_grid })
    }

    #[inline(always)]
    fn coordinates(&self, record: &[u64]) -> [f64; 3] {
        let mut point = [0.0; 3];
        for (coordinate, field) in point.iter_mut().zip(&self.axes) {
            *coordinate = field.number(record);
        }
        point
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
        results.for_each(|words| self.0.extend(words));
        self.0[0] = ((self.0.len() - 1) / WORDS) as u64;
    }

    #[inline]
    pub fn set_ids(&mut self, entities: impl Iterator<Item = Entity>) {
        self.set(entities.map(|entity| [entity.to_bits()]));
    }
}

pub struct Place {
    spec: PlaceSpec,
    /// The number of the sheet that it follows.
    pub sheet: usize,
    /// The id in each row of that, and where the structure has it.
    known: Vec<(u64, [f64; 3])>,
    structure: Structure,
}

enum Structure {
    Plane(Detached<Space<[f64; 2]>>),
    Volume(Detached<Space<[f64; 3]>>),
    Squares(Detached<Occupancy<2>>),
    Cubes(Detached<Occupancy<3>>),
}

impl Place {
    /// The world must have the values of `rows`, which is the sheet of that number.
    pub fn copy(world: &World, spec: &PlaceSpec, sheet: usize, rows: &Sheet) -> Result<Self> {
        let component = rows.spec.id;
        let structure = match (spec.is_grid, spec.axes.len()) {
            (false, 2) => Plane(world.spatial_index_by_id(component)?.detach()),
            (false, _) => Volume(world.spatial_index_by_id(component)?.detach()),
            (true, 2) => Squares(world.grid_by_id(component)?.detach()),
            (true, _) => Cubes(world.grid_by_id(component)?.detach()),
        };
        let known = rows.rows().map(|(id, record)| (id, spec.coordinates(record))).collect();
        Ok(Self { spec: spec.clone(), sheet, known, structure })
    }

    /// A component has at most one index and one grid.
    pub fn is(&self, spec: &PlaceSpec, sheet: usize) -> bool {
        self.sheet == sheet && self.spec.is_grid == spec.is_grid
    }

    /// Moves or adds the entity of a row, unless it is where it was.
    #[inline]
    pub fn follow(&mut self, row: usize, id: u64, record: &[u64]) {
        let point = self.spec.coordinates(record);
        if row >= self.known.len() {
            self.known.resize(row + 1, (0, [0.0; 3]));
        }
        if std::mem::replace(&mut self.known[row], (id, point)) == (id, point) {
            return;
        }
        let Ok(entity) = Entity::from_bits(id) else { return };
        match &mut self.structure {
            Plane(space) => space.set(entity, leading(point)),
            Volume(space) => space.set(entity, point),
            Squares(grid) => grid.set(entity, cell_of(point)),
            Cubes(grid) => grid.set(entity, cell_of(point)),
        }
    }

    #[inline]
    pub fn remove(&mut self, entity: Entity) {
        match &mut self.structure {
            Plane(space) => space.remove(entity),
            Volume(space) => space.remove(entity),
            Squares(grid) => grid.remove(entity),
            Cubes(grid) => grid.remove(entity),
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
        match &self.structure {
            Plane(space) => search_space(space, search, leading(point), reach, found),
            Volume(space) => search_space(space, search, point, reach, found),
            Squares(grid) => search_grid(grid, search, cell_of(point), reach, found, stream)?,
            Cubes(grid) => search_grid(grid, search, cell_of(point), reach, found, stream)?,
        }
        Ok(())
    }
}

#[inline(always)]
fn leading<const D: usize>(point: [f64; 3]) -> [f64; D] {
    std::array::from_fn(|axis| point[axis])
}

/// Rounds down, as a grid over fields does.
#[inline(always)]
fn cell_of<const D: usize>(point: [f64; 3]) -> [i32; D] {
    std::array::from_fn(|axis| {
        let coordinate = point[axis];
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
