//! Gold moves between accounts in durable transactions. Run it again, or kill it first: the total
//! holds.
//!
//! `cargo run --example bank --features store -- [path]`

use sheaf_ecs::prelude::*;

#[derive(Component, Data, Clone, Copy)]
struct Gold(u64);

#[derive(Resource, Data, Clone)]
struct Transfers(u64);

fn main() -> sheaf_ecs::Result<()> {
    let fallback = || std::env::temp_dir().join("sheaf-bank.store");
    let path = std::env::args_os().nth(1).map_or_else(fallback, Into::into);

    // A new store begins with this world, and an existing one replaces it.
    let mut world = World::new();
    world.spawn_batch([Gold(100); 10]);
    world.insert_resource(Transfers(0));
    let mut store = Store::open(&path, &mut world)?;
    let verb = if store.recovered().is_some() { "recovered" } else { "created" };
    println!("{verb} {}", path.display());

    let accounts: Vec<_> = world.query::<Entity>().with::<Gold>().iter().collect();
    for _ in 0..100 {
        let mut tx = store.transaction(&mut world);
        let number = tx.resource::<Transfers>()?.0;
        let [from, to] =
            [number * 7, number * number].map(|n| accounts[n as usize % accounts.len()]);
        let amount = tx.get::<Gold>(from)?.0 / 3;
        tx.get_mut::<Gold>(from)?.0 -= amount;
        tx.get_mut::<Gold>(to)?.0 += amount;
        tx.resource_mut::<Transfers>()?.0 += 1;
        tx.commit()?;
    }

    let total: u64 = world.query::<&Gold>().iter().map(|gold| gold.0).sum();
    println!("{total} gold after {} transfers", world.resource::<Transfers>()?.0);
    store.close()
}
