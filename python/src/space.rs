//! Defines spatial indexes and grids, and searches them from many points at a time.

use std::collections::HashSet;

use pyo3::prelude::*;
use sheaf_ecs::space::{Near, Point, Ray, random_cells};
use sheaf_ecs::{ComponentId, Entity, World};

use crate::definitions::component_id;
use crate::error::{Result, SheafError, bad_data};
use crate::home::{Home, Signals, all_holders};
use crate::memory::{Input, Memory, check_room};
use crate::query::Query;
use crate::random::generator;

/// Evaluates `$body` with `$D` as the number of dimensions, which is 2 unless it is 3.
macro_rules! with_dimensions {
    ($dimensions:expr, $D:ident => $body:expr) => {
        if $dimensions == 3 {
            const $D: usize = 3;
            $body
        } else {
            const $D: usize = 2;
            $body
        }
    };
}

fn per_axis<T: Copy, const D: usize>(items: &[T]) -> Result<[T; D]> {
    items.try_into().map_err(|_| bad_data("the axes do not agree", "give two or three of each"))
}

#[pyfunction]
pub fn define_index(
    py: Python<'_>,
    home: &Home,
    component: &str,
    fields: Vec<String>,
    wrapping: Option<Vec<f64>>,
) -> Result {
    let mut turn = home.share(py)?;
    let component = component_id(&turn.world, component)?;
    let fields: Vec<_> = fields.iter().map(String::as_str).collect();
    with_dimensions!(fields.len(), D => {
        let mut index = turn.world.define_spatial_index_by_fields::<[f64; D]>(component, &fields);
        if let Some(size) = wrapping {
            index = index.wrapping(per_axis(&size)?);
        }
        Ok(index.register()?)
    })
}

#[pyfunction]
pub fn define_grid(
    py: Python<'_>,
    home: &Home,
    component: &str,
    fields: Vec<String>,
    size: Vec<i32>,
    is_wrapping: bool,
) -> Result {
    let mut turn = home.share(py)?;
    let component = component_id(&turn.world, component)?;
    let fields: Vec<_> = fields.iter().map(String::as_str).collect();
    with_dimensions!(fields.len(), D => {
        let grid = turn.world.define_grid_by_fields::<D>(per_axis(&size)?, component, &fields);
        Ok(if is_wrapping { grid.wrapping() } else { grid }.register()?)
    })
}

/// The columns of `Neighbours`.
#[derive(Default)]
struct Results {
    origins: Vec<u64>,
    entities: Vec<Entity>,
    offsets: Vec<f64>,
    distances: Vec<f64>,
}

impl Results {
    fn add(&mut self, origin: u64, entity: Entity, offset: &[f64], distance: f64) -> Result {
        check_growth(&self.origins, 48)?;
        self.origins.push(origin);
        self.entities.push(entity);
        self.offsets.extend(offset);
        self.distances.push(distance);
        Ok(())
    }

    fn add_near<const D: usize>(&mut self, origin: u64, near: Near<[f64; D]>) -> Result
    where
        [f64; D]: Point<Coordinate = f64>,
    {
        self.add(origin, near.entity, &near.offset, near.distance_squared.sqrt())
    }
}

/// A search can find the square of the number of entities.
#[inline]
fn check_growth<T>(results: &Vec<T>, row_bytes: usize) -> Result {
    let is_full = results.len() == results.capacity() && results.len() > 1 << 20;
    if is_full { check_room(2 * results.len(), row_bytes) } else { Ok(()) }
}

/// One kind of search. Each point has a start, an end and a reach, which that kind gives a meaning.
struct Searches<'a> {
    kind: &'a str,
    starts: &'a [f64],
    ends: &'a [f64],
    reaches: &'a [f64],
    among: Option<HashSet<Entity>>,
}

#[pyfunction]
#[allow(clippy::too_many_arguments, reason = "Python passes them from one place")]
pub fn search_index(
    py: Python<'_>,
    home: &Home,
    component: &str,
    dimensions: usize,
    kind: &str,
    starts: Input,
    ends: Input,
    reaches: Input,
    among: Option<&Query>,
) -> Result<[Memory; 4]> {
    let mut turn = home.read(py)?;
    let component = component_id(&turn.world, component)?;
    turn.prepare_search(component)?;
    turn.detached(py, |world| {
        let among = among.map(|query| world.select(&query.query)).transpose()?;
        let among = among.map(|matches| matches.entities().collect());
        let searches = Searches {
            kind,
            starts: starts.raw()?,
            ends: ends.raw()?,
            reaches: reaches.raw()?,
            among,
        };
        let found = with_dimensions!(dimensions, D => searches.run::<D>(world, component))?;
        Ok([
            Memory::of(found.origins),
            Memory::of(found.entities),
            Memory::of(found.offsets),
            Memory::of(found.distances),
        ])
    })
}

impl Searches<'_> {
    fn run<const D: usize>(&self, world: &World, component: ComponentId) -> Result<Results>
    where
        [f64; D]: Point<Coordinate = f64>,
    {
        let space = world.spatial_index_by_id::<[f64; D]>(component)?;
        let admits = |entity| self.among.as_ref().is_none_or(|among| among.contains(&entity));
        let mut results = Results::default();
        let mut signals = Signals::new();
        if self.kind == "pairs" {
            for (first, near) in space.pairs(self.reaches[0]) {
                signals.check()?;
                if admits(first) && admits(near.entity) {
                    results.add_near(first.to_bits(), near)?;
                }
            }
            return Ok(results);
        }
        let points = self.starts.as_chunks::<D>().0.iter().zip(self.ends.as_chunks::<D>().0);
        for (origin, ((&start, &end), &reach)) in (0..).zip(points.zip(self.reaches)) {
            signals.check()?;
            let mut add = |near: Near<_>| {
                if admits(near.entity) { results.add_near(origin, near) } else { Ok(()) }
            };
            match self.kind {
                "within" => space.within(start, reach).try_for_each(add)?,
                "box" => space.in_box(start, end).try_for_each(add)?,
                "nearest" if self.among.is_none() => {
                    space
                        .nearest(start, space.len().min(reach as usize))
                        .into_iter()
                        .try_for_each(add)?;
                }
                "nearest" => {
                    let admitted = space.nearest_first(start).filter(|near| admits(near.entity));
                    admitted.take(reach as usize).try_for_each(&mut add)?;
                }
                _ => {
                    let length = end.iter().map(|part| part * part).sum::<f64>().sqrt();
                    for hit in space
                        .ray(Ray::new(start, end).radius(reach))
                        .filter(|hit| admits(hit.entity))
                    {
                        let offset = end.map(|part| part / length * hit.distance);
                        results.add(origin, hit.entity, &offset, hit.distance)?;
                    }
                }
            }
        }
        Ok(results)
    }
}

#[pyfunction]
pub fn search_grid(
    py: Python<'_>,
    home: &Home,
    component: &str,
    dimensions: usize,
    centres: Input,
    radius: u32,
    with_centre: bool,
) -> Result<(Memory, Memory)> {
    let mut turn = home.read(py)?;
    let component = component_id(&turn.world, component)?;
    turn.prepare_search(component)?;
    turn.detached(py, |world| {
        let mut origins = Vec::new();
        let mut entities = Vec::new();
        let mut signals = Signals::new();
        with_dimensions!(dimensions, D => {
            let grid = world.grid_by_id::<D>(component)?;
            for (origin, &centre) in (0_i64..).zip(centres.raw::<i32>()?.as_chunks().0) {
                signals.check()?;
                for entity in if with_centre { grid.within(centre, radius) } else { grid.neighbours(centre, radius) } {
                    check_growth(&origins, 16)?;
                    origins.push(origin);
                    entities.push(entity);
                }
            }
        });
        Ok((Memory::of(origins), Memory::of(entities)))
    })
}

#[pyfunction]
pub fn random_empty(
    py: Python<'_>,
    home: &Home,
    component: &str,
    dimensions: usize,
    count: usize,
) -> Result<Memory> {
    let mut turn = home.read(py)?;
    let component = component_id(&turn.world, component)?;
    turn.prepare_search(component)?;
    turn.detached(py, |world| {
        let mut random = generator(world)?.clone();
        with_dimensions!(dimensions, D => {
            let grid = world.grid_by_id::<D>(component)?;
            // A model's first agents need no copy of the grid.
            let all_empty = grid.is_empty().then(|| grid.size());
            drop(grid);
            if let Some(Ok(cells)) = all_empty.map(|size| random_cells(size, count, &mut random)) {
                *generator(world)? = random;
                return Ok(Memory::of(cells.into_flattened()));
            }
        });
        let mut coordinates = Vec::new();
        let mut signals = Signals::new();
        let holders = all_holders(world, component);
        let taken: HashSet<_> = world.select(&holders)?.entities().map(Entity::index).collect();
        with_dimensions!(dimensions, D => {
            let mut grid = world.grid_by_id::<D>(component)?.detach();
            // Each cell that is drawn gets an occupant in this copy, under an index that it lacks.
            let placeholders = (0..u64::from(u32::MAX)).flat_map(|index| Entity::from_bits(1 << 32 | index));
            for placeholder in placeholders.filter(|id| !taken.contains(&id.index())).take(count) {
                signals.check()?;
                let Some(cell) = grid.random_empty(&mut random) else {
                    let text = format!("the grid has fewer than {count} empty cells\nhelp: make it larger");
                    return Err(SheafError::new_err(text).into());
                };
                grid.set(placeholder, cell);
                coordinates.extend(cell);
            }
        });
        *generator(world)? = random;
        Ok(Memory::of(coordinates))
    })
}
