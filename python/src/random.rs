//! Draws from the world's generator, and from the streams of entities.

use pyo3::prelude::*;
use sheaf_ecs::rand::{Rng, RngExt};
use sheaf_ecs::{Random, RandomStream, World};

use crate::error::Result;
use crate::home::Home;
use crate::memory::{Input, Memory, check_room};

/// A world gets its generator when it first needs one, so that a save of any other has none.
pub fn generator(world: &mut World) -> Result<&mut Random> {
    if world.resource::<Random>().is_err() {
        world.insert_resource(Random::new(0));
    }
    Ok(world.resource_mut::<Random>()?)
}

/// A number below `bound`, or any 64 bits if that is 0.
#[inline]
pub fn below(generator: &mut impl Rng, bound: u64) -> u64 {
    if bound == 0 { generator.next_u64() } else { generator.random_range(0..bound) }
}

#[pyfunction]
pub fn seed(py: Python<'_>, home: &Home) -> Result<u64> {
    Ok(home.beside_values(py)?.world.resource::<Random>().map_or(0, Random::seed))
}

#[pyfunction]
pub fn reseed(py: Python<'_>, home: &Home, seed: u64) -> Result {
    home.beside_values(py)?.world.insert_resource(Random::new(seed));
    Ok(())
}

#[pyfunction]
pub fn draw(py: Python<'_>, home: &Home, count: usize, bound: u64) -> Result<Memory> {
    check_room(count, size_of::<u64>())?;
    home.beside_values(py)?.detached(py, |world| {
        let generator = generator(world)?;
        Ok(Memory::of((0..count).map(|_| below(generator, bound))))
    })
}

#[pyclass(module = "sheaf_ecs._native")]
pub struct Streams(Vec<RandomStream>);

#[pymethods]
impl Streams {
    #[new]
    fn new(py: Python<'_>, home: &Home, ids: Input) -> Result<Self> {
        let mut turn = home.beside_values(py)?;
        let generator = generator(&mut turn.world)?;
        Ok(Self(ids.entities()?.into_iter().map(|entity| generator.stream(entity)).collect()))
    }

    fn draw(&mut self, bound: u64) -> Memory {
        Memory::of(self.0.iter_mut().map(|stream| below(stream, bound)))
    }
}
