//! Times loops over the slices of run-time components against the same loops over `soa` ones.

use std::hint::black_box;
use std::time::Instant;

use sheaf_ecs::prelude::*;
use sheaf_ecs::query::VectorWidth;
use sheaf_ecs::runtime::DynamicQuery;

#[derive(Component, Clone, Copy)]
#[component(soa)]
struct Position {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(Component, Clone, Copy)]
#[component(soa)]
struct Velocity {
    x: f32,
    y: f32,
    z: f32,
}

const AXES: [&str; 3] = ["x", "y", "z"];
const ROUNDS: usize = 21;

/// One statement per axis.
macro_rules! drift {
    ($p:expr, $v:expr, $dt:expr) => {{
        let ([x, y, z], [vx, vy, vz]) = ($p, $v);
        let n = x.len();
        let (y, z, vx, vy, vz) = (&mut y[..n], &mut z[..n], &vx[..n], &vy[..n], &vz[..n]);
        for i in 0..n {
            x[i] += vx[i] * $dt;
            y[i] += vy[i] * $dt;
            z[i] += vz[i] * $dt;
        }
    }};
}

/// Two square roots and a branch.
macro_rules! steer {
    ($p:expr, $v:expr, $dt:expr) => {{
        let ([x, y, z], [vx, vy, vz]) = ($p, $v);
        let n = x.len();
        let (y, z, vx, vy, vz) = (&mut y[..n], &mut z[..n], &vx[..n], &vy[..n], &vz[..n]);
        for i in 0..n {
            let speed = (vx[i] * vx[i] + vy[i] * vy[i] + vz[i] * vz[i]).sqrt();
            let reach = (x[i] * x[i] + y[i] * y[i] + z[i] * z[i]).sqrt();
            let step = if reach > 100.0 { -$dt } else { $dt } / (speed + 1.0);
            x[i] += vx[i] * step;
            y[i] += vy[i] * step;
            z[i] += vz[i] * step;
        }
    }};
}

fn main() -> Result<(), sheaf_ecs::Error> {
    println!("{}; median ns per entity of {ROUNDS} interleaved rounds", VectorWidth::current());
    for count in [1_000, 10_000, 100_000, 1_000_000] {
        let mut typed = World::new();
        let at_rest = (Position { x: 0.0, y: 0.0, z: 0.0 }, Velocity { x: 1.0, y: 1.0, z: 1.0 });
        typed.spawn_batch((0..count).map(|_| at_rest));

        let mut world = World::new();
        let record = |name, start: f32| {
            AXES.iter()
                .fold(Schema::record(name), |all, axis| all.field::<f32>(axis).default(start))
        };
        let ids = world.define_components([record("Position", 0.0), record("Velocity", 1.0)])?;
        for _ in 0..count {
            let entity = world.spawn(());
            world.add_ids(entity, &ids)?;
        }
        let columns = |id| AXES.map(|axis| world.column::<f32>(id, axis).expect("defined above"));
        let selection = (columns(ids[0]).map(|column| column.write()), columns(ids[1]));
        let (query, dt) = (DynamicQuery::new().all(ids), black_box(0.016_f32));

        macro_rules! compare {
            ($kernel:ident) => {
                let mut soa = || {
                    let mut query = typed.query_mut::<(&mut Position, &Velocity)>();
                    query.for_each_chunk(|(p, v)| $kernel!([p.x, p.y, p.z], [v.x, v.y, v.z], dt));
                };
                let mut run_time = || {
                    let mut matches = world.select_mut(&query).expect("the ids are this world's");
                    let looped = matches.for_each_chunk(selection, |(p, v)| $kernel!(p, v, dt));
                    looped.expect("the columns are distinct");
                };
                report(stringify!($kernel), count, [&mut soa, &mut run_time]);
            };
        }
        compare!(drift);
        compare!(steer);
    }
    Ok(())
}

fn report(kernel: &str, count: usize, mut loops: [&mut dyn FnMut(); 2]) {
    let passes = 10_000_000 / count;
    let mut times = [[0.0; ROUNDS]; 2];
    for round in 0..ROUNDS {
        for (pass, times) in loops.iter_mut().zip(&mut times) {
            let start = Instant::now();
            (0..passes).for_each(|_| pass());
            times[round] = start.elapsed().as_secs_f64() * 1e9 / (passes * count) as f64;
        }
    }
    let [soa, run_time] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    println!("{kernel:6} {count:>9}  soa {soa:.3}  run-time {run_time:.3}  x{:.2}", run_time / soa);
}
