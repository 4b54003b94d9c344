//! Query order and results depend on neither the world's past nor the CPU's vector width.

use std::hash::{DefaultHasher, Hasher};
use std::process::Command;

use sheaf_ecs::prelude::*;
use sheaf_ecs::query::VectorWidth;

use crate::fixtures::*;

/// A ship with the components that the bits of `kind` select.
fn ship(kind: u32) -> impl Bundle {
    let has = |bit: u32| kind >> bit & 1 == 1;
    (Hull(kind), has(0).then_some(Hostile), has(1).then(Name::default), has(2).then_some(at(0.0)))
}

fn order(world: &World) -> Vec<u32> {
    world.query::<&Hull>().iter().map(|hull| hull.0).collect()
}

#[test]
fn query_order_ignores_when_tables_were_made_and_types_registered() {
    let mut plain = World::new();
    plain.spawn_batch((0..8).map(ship));

    let mut backwards = World::new();
    backwards.register::<(Position, Token, Name, Burning, Hostile)>().unwrap();
    for kind in (0..8).rev() {
        backwards.spawn(ship(kind));
        assert_eq!(order(&backwards).len(), backwards.len(), "this fills the cache bit by bit");
    }
    assert_eq!(order(&backwards), order(&plain));
    let listed = plain.tables().flat_map(|table| table.entities());
    assert!(listed.copied().eq(plain.query::<Entity>()));
}

#[test]
fn a_sparse_term_keeps_table_order_however_few_members_it_has() {
    for step in [1, 3, 41] {
        let mut world = World::new();
        let ids: Vec<_> = world.spawn_batch((0..1000).map(ship)).collect();
        ids.iter().rev().step_by(step).for_each(|e| world.insert(e, Burning(0)).unwrap());
        let members = world.query::<Entity>().into_iter().filter(|e| world.has::<Burning>(e));
        assert!(members.eq(world.query::<Entity>().with::<Burning>()), "one in {step}");
    }
}

#[derive(Component, Clone, Copy)]
#[component(tracked)]
struct Speed([f32; 3]);

/// Runs kernels that a fused multiply-add or a reordered sum would change, and hashes the results.
fn simulate() -> u64 {
    let mut world = World::new();
    world.spawn_batch((1..5003).map(|n| (at(1.0 / n as f32), Speed([0.1, n as f32, -0.7]))));
    let mut hash = DefaultHasher::new();
    for _ in 0..4 {
        let tick = world.tick();
        world.query_mut::<(&mut Position, &Speed)>().par_for_each(|(p, Speed([x, y, z]))| {
            p.x += x * 0.013 + y * z;
            p.y = if p.y < 0.0 { (p.x * p.x + p.y * p.y).sqrt() } else { -p.y / 3.0 };
        });
        world.query_mut::<(Mut<Speed>, &Position)>().for_each(|(mut speed, p)| {
            if p.x.to_bits() % 3 == 0 {
                speed.0 = speed.0.map(|part| part * 0.99 + p.y * 1e-3);
            }
        });
        let changed = world.query::<&Speed>().filter::<Changed<Speed>>().since(tick);
        hash.write_u32(changed.iter().map(|speed| speed.0[1]).sum::<f32>().to_bits());
    }
    for (p, Speed([x, y, z])) in world.query::<(&Position, &Speed)>() {
        [p.x, p.y, *x, *y, *z].iter().for_each(|value| hash.write_u32(value.to_bits()));
    }
    hash.finish()
}

/// The width is chosen once per process, so the test runs itself again at the narrow one.
#[test]
fn every_vector_width_gives_bit_identical_results() {
    let result = format!("{:016x}", simulate());
    if std::env::var_os("SHEAF_SIMD").is_some() {
        return println!("{}: {result}", VectorWidth::current());
    }
    #[cfg(target_arch = "x86_64")]
    assert_eq!(VectorWidth::current() != VectorWidth::Baseline, is_x86_feature_detected!("avx2"));
    let narrow = Command::new(std::env::current_exe().unwrap())
        .args(["every_vector_width_gives_bit_identical_results", "--nocapture"])
        .env("SHEAF_SIMD", "baseline")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&narrow.stdout);
    assert!(printed.contains(&format!("baseline: {result}")), "wide: {result}\n{printed}");
}
