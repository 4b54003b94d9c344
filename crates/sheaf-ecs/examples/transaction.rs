//! A trade that happens in full or not at all.

use std::error::Error;

use sheaf_ecs::prelude::*;

#[derive(Component, Clone)]
struct Gold(u32);

#[derive(Component)]
struct Price(u32);

fn buy(world: &mut World, buyer: Entity, item: Entity) -> Result<(), Box<dyn Error>> {
    let mut tx = world.transaction();
    let (price, seller) = (tx.get::<Price>(item)?.0, tx.parent(item).ok_or("nobody sells it")?);
    tx.relate(item, ChildOf, buyer)?;
    tx.get_mut::<Gold>(seller)?.0 += price;
    let purse = tx.get_mut::<Gold>(buyer)?;
    purse.0 = purse.0.checked_sub(price).ok_or("not enough gold")?;
    Ok(tx.commit()?)
}

fn main() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    let [buyer, seller] = [50, 0].map(|gold| world.spawn(Gold(gold)));
    for price in [30, 40] {
        let item = world.spawn_child(seller, Price(price))?;
        let outcome = buy(&mut world, buyer, item);
        let (left, earned) = (world.get::<Gold>(buyer)?.0, world.get::<Gold>(seller)?.0);
        println!(
            "{outcome:?}: buyer has {left} and {} item, seller has {earned}",
            world.children(buyer).len()
        );
    }
    Ok(())
}
