//! Worker threads write the field slices of a store that two worlds share, in place.

use sheaf_ecs::SharedStore;
use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Copy)]
#[component(soa)]
struct Probe {
    depth: f32,
    kelvin: f32,
}

const ROWS: usize = 1024;

fn main() -> sheaf_ecs::Result<()> {
    let index = EntityIndex::new();
    let (mut ocean, display) = (World::with_index(&index), World::with_index(&index));
    let buffer = vec![0_u8; SharedStore::<Probe>::buffer_size(1, ROWS)];
    let probes = SharedStore::<Probe>::in_buffer(&index, 1, ROWS, buffer)?;

    let ids: Vec<Entity> = ocean.spawn_batch((0..ROWS).map(|_| ())).collect();
    let mut writing = probes.write(&ocean)?;
    for (depth, id) in ids.iter().enumerate() {
        writing.insert(id, Probe { depth: depth as f32, kelvin: 0.0 })?;
    }

    let columns = writing.columns_mut()?;
    std::thread::scope(|scope| {
        for (kelvins, depths) in columns.kelvin.chunks_mut(256).zip(columns.depth.chunks(256)) {
            scope.spawn(move || {
                for (kelvin, depth) in kelvins.iter_mut().zip(depths) {
                    *kelvin = 277.0 + 18.0 / (1.0 + depth / 200.0);
                }
            });
        }
    });
    drop(writing);

    let reading = probes.read(&display)?;
    for id in ids.iter().step_by(256) {
        let probe = reading.get(id)?;
        println!("{:4} m: {:.1} K", probe.depth, probe.kelvin);
    }
    Ok(())
}
