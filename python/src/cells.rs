//! A number for each cell of a grid, kept in a resource so that it is part of the world's state.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use sheaf_ecs::{Data, Resource, World};

use crate::error::{MissingError, Result, bad_data};
use crate::home::Home;
use crate::memory::{Memory, Region, check_room};

/// The name of the resource below.
pub const CELLS: &str = "CellArrays";

/// The arrays that `World.cell_values` made, by name.
#[derive(Resource, Data, Clone, Default)]
struct CellArrays(BTreeMap<String, CellArray>);

/// The last axis varies fastest.
#[derive(Data, Clone)]
struct CellArray {
    shape: Vec<u32>,
    numbers: Numbers,
}

macro_rules! numbers {
    ($($name:ident $T:ident),*) => {
        #[derive(Data, Clone)]
        enum Numbers {
            $($name(Vec<$T>)),*
        }

        impl Numbers {
            fn zeros(type_name: &str, len: usize) -> Result<Self> {
                match type_name {
                    $(stringify!($T) => {
                        check_room(len, size_of::<$T>())?;
                        Ok(Self::$name(vec![0 as $T; len]))
                    })*
                    _ => Err(bad_data(format!("cells cannot hold a `{type_name}`"), "give a number type")),
                }
            }

            fn region(&mut self) -> Region {
                match self {
                    $(Self::$name(numbers) => Region::writing(numbers)),*
                }
            }
        }
    };
}

numbers!(U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32, I64 i64, F32 f32, F64 f64);

fn cell_count(shape: &[u32]) -> usize {
    shape.iter().fold(1, |count: usize, side| count.saturating_mul(*side as usize))
}

/// The place and the shape of an array, which counts as written.
pub fn lend_cells(world: &mut World, name: &str) -> Result<(Region, Vec<u32>)> {
    let arrays = world.resource_mut::<CellArrays>().ok();
    let Some(array) = arrays.and_then(|arrays| arrays.0.get_mut(name)) else {
        let text =
            format!("there are no cell values called `{name}`\nhelp: give a shape to make them");
        return Err(MissingError::new_err(text).into());
    };
    let region = array.numbers.region();
    // A save can say anything, and a kernel trusts the shape.
    if region.len != cell_count(&array.shape) || !(2..=3).contains(&array.shape.len()) {
        return Err(bad_data(
            format!("the cells of `{name}` do not fit their shape"),
            "load another save",
        ));
    }
    Ok((region, array.shape.clone()))
}

/// Makes an array of zeros unless there is one, and says whether it did.
#[pyfunction]
pub fn define_cells(
    py: Python<'_>,
    home: &Home,
    name: &str,
    shape: Vec<u32>,
    type_name: &str,
) -> Result<bool> {
    let world = &mut home.own(py, "define cell values")?.world;
    if world.resource::<CellArrays>().is_ok_and(|arrays| arrays.0.contains_key(name)) {
        return Ok(false);
    }
    let numbers = Numbers::zeros(type_name, cell_count(&shape))?;
    world.init_resource::<CellArrays>();
    world.resource_mut::<CellArrays>()?.0.insert(name.to_owned(), CellArray { shape, numbers });
    Ok(true)
}

#[pyfunction]
pub fn cell_view(home: &Bound<'_, Home>, name: &str, origin: &str) -> Result<(Memory, Vec<u32>)> {
    let mut turn = home.get().beside_values(home.py())?;
    let (region, shape) = lend_cells(&mut turn.world, name)?;
    Ok((turn.lease(home, region, None, format!("`{name}` from {origin}")), shape))
}
