//! Times the verbs that take or give columns against their typed counterparts.

use std::hint::black_box;
use std::time::Instant;

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::{DynamicQuery, Rows};

#[derive(Component, Data, Clone, Copy)]
struct Whole {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(Component, Data, Clone, Copy)]
#[component(soa)]
struct Split {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(Component, Data, Clone)]
struct Named {
    x: f32,
    y: f32,
    z: f32,
    name: String,
}

const AXES: [&str; 3] = ["x", "y", "z"];
const ROUNDS: usize = 7;

type Columns = [Vec<f32>; 3];

fn main() -> Result<(), Error> {
    println!("median ns per entity of {ROUNDS} interleaved rounds");
    let record = |name| AXES.iter().fold(Schema::record(name), |all, axis| all.field::<f32>(axis));
    let whole = |[x, y, z]: [f32; 3]| Whole { x, y, z };
    let split = |[x, y, z]: [f32; 3]| Split { x, y, z };
    let named = |[x, y, z]: [f32; 3]| Named { x, y, z, name: String::new() };
    for count in [10_000, 1_000_000] {
        let columns = &AXES.map(|_| (0..count).map(|number| number as f32).collect());
        let flat = |world: &mut World| world.define_component(record("Flat"));
        let mixed =
            |world: &mut World| world.define_component(record("Mixed").field::<String>("name"));
        compare("Rust", columns, whole, |world| Ok(world.component_id::<Whole>()))?;
        compare("Rust, soa", columns, split, |world| Ok(world.component_id::<Split>()))?;
        compare("Rust, a string", columns, named, |world| Ok(world.component_id::<Named>()))?;
        compare("run-time", columns, split, flat)?;
        compare("run-time, a string", columns, named, mixed)?;
    }
    Ok(())
}

/// `typed` makes the Rust counterpart of the component that `define` gives.
fn compare<C: Component>(
    name: &str,
    columns: &Columns,
    typed: impl Fn([f32; 3]) -> C,
    define: impl Fn(&mut World) -> Result<ComponentId, Error>,
) -> Result<(), Error> {
    let [x, y, z] = columns;
    let count = x.len();
    // Both copies go to these, so that neither waits for fresh pages.
    let mut copies = columns.clone();
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let mut world = World::new();
        world.component_id::<C>();
        let values = x.iter().zip(y).zip(z).map(|((x, y), z)| typed([*x, *y, *z]));
        let (batch, _) = timed(|| Ok(world.spawn_batch(values).collect::<Vec<_>>()))?;

        world = World::new();
        let id = define(&mut world)?;
        let mut rows = Rows::new(count);
        rows.column(id, "x", x).column(id, "y", y).column(id, "z", z);
        let (spawn, ids) = timed(|| Ok(world.spawn_rows(&rows)?.collect::<Vec<_>>()))?;

        let (copy, ()) = timed(|| {
            copies.iter_mut().zip(columns).for_each(|(copy, column)| copy.clone_from(column));
            Ok(())
        })?;
        black_box(&mut copies).iter_mut().for_each(Vec::clear);
        let (export, ()) = timed(|| export(&world, id, &mut copies))?;
        assert!(copies == *columns);
        let (get, _) = timed(|| world.get_column::<f32>(&ids, id, "x"))?;
        let (set, ()) = timed(|| world.set_rows(&ids, Rows::new(count).column(id, "x", y)))?;
        rounds.push([batch, spawn, copy, export, get, set]);
    }
    let [batch, spawn, copy, export, get, set] = std::array::from_fn(|task| {
        rounds.sort_by(|a, b| a[task].total_cmp(&b[task]));
        rounds[ROUNDS / 2][task] * 1e9 / count as f64
    });
    println!(
        "{name:18} {count:>7}  spawn_batch {batch:5.1}  spawn_rows {spawn:5.1}  copy {copy:4.1}  \
         fields {export:4.1}  get_column {get:4.1}  set_rows {set:4.1}"
    );
    Ok(())
}

fn export(world: &World, id: ComponentId, columns: &mut Columns) -> Result<(), Error> {
    let query = DynamicQuery::new().all([id]);
    AXES.iter().zip(columns).try_for_each(|(axis, column)| {
        let field = world.field::<f32>(id, axis)?;
        world.select(&query)?.for_each_chunk(field, |values| values.append_to(column))
    })
}

/// The seconds that `task` takes, and what it gives.
fn timed<T>(task: impl FnOnce() -> Result<T, Error>) -> Result<(f64, T), Error> {
    let start = Instant::now();
    let outcome = black_box(task()?);
    Ok((start.elapsed().as_secs_f64(), outcome))
}
