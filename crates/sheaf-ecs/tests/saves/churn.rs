//! Seeded changes of every kind to the sample game, for deltas and the store to follow.

use super::*;

/// Leads to the target, and never back.
#[derive(Relation, Data, Clone, Copy, Debug, PartialEq)]
#[relation(acyclic)]
pub struct Provisions;

/// A value without bytes that is not a tag.
#[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
pub struct Husk([u8; 0]);

pub struct Churn {
    seed: u64,
    saves: Vec<Vec<u8>>,
    snapshots: Vec<sheaf_ecs::Snapshot>,
}

impl Churn {
    pub fn new(seed: u64) -> Self {
        Self { seed, saves: Vec::new(), snapshots: Vec::new() }
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_041);
        (self.seed >> 33) as usize % end
    }

    /// Makes up to `most` changes. The world refuses some, such as cycles, which is as good a test.
    pub fn stir(&mut self, world: &mut World, most: usize) {
        (0..self.below(most + 1)).for_each(|_| _ = self.change(world));
    }

    fn change(&mut self, world: &mut World) -> sheaf_ecs::Result<()> {
        let mut all = order(world);
        all.sort_by_key(|entity| entity.index());
        let n = self.below(1000);
        let ship = (Course { x: n as f32, y: 1.0, lane: 2 }, Plating(n as i32));
        if all.len() < 6 {
            world.spawn_batch([ship; 6]);
            return Ok(());
        }
        let (any, a, b) = (all[self.below(all.len())], all[self.below(6)], all[self.below(6)]);
        match self.below(32) {
            0 | 1 => _ = world.spawn(ship),
            2 => _ = world.spawn_batch(vec![ship; n % 150]),
            3 | 4 => world.despawn(any)?,
            5 => world.get_mut::<Course>(any)?.x += 1.0,
            6 => {
                world.query_mut::<&mut Plating>().for_each(|one| one.0 += i32::from(one.0 % 3 == 0))
            }
            7 => world.insert(any, Manifest { title: "x".repeat(n % 9), ..Manifest::default() })?,
            8 => world.insert(any, (Pirate, Aim(a), Husk([]), Sprite(1)))?,
            9 => world.remove::<(Pirate, Plating)>(any)?,
            10 => world.remove::<(Aim, Manifest)>(a)?,
            11..=13 => world.relate(a, Trades { volume: n as u16, broker: any }, b)?,
            14 => _ = world.unrelate::<Trades>(a, b)?,
            15 => world.relation_mut::<Trades>(a, b)?.volume += 1,
            16 | 17 => world.relate(any, ChildOf, a)?,
            18 => {
                let children: Vec<_> = world.children(a).collect();
                children
                    .iter()
                    .take(n % 3 + 1)
                    .try_for_each(|child| world.move_child(*child, children.len() - 1))?
            }
            19 => world.relate(a, Provisions, b)?,
            20 => world.unrelate_all::<Provisions>(a)?,
            21 => world.set_key(a, format!("key {}", n % 3))?,
            22 => _ = world.remove_key(a)?,
            23 if n.is_multiple_of(4) => _ = world.remove_resource::<Tally>(),
            23 => _ = world.insert_resource(Tally { sunk: n as u64, mix: 0 }),
            24 if world.in_state::<Harbour>() => world.pop_state()?,
            24 => world.push_state::<Harbour>()?,
            25 => self.saves.push(bytes(world)),
            26 if !self.saves.is_empty() => _ = world.load(&*self.saves[n % self.saves.len()])?,
            27 => {
                let mut abandoned = world.transaction();
                abandoned.spawn(ship);
                abandoned.despawn(a)?;
            }
            28 => {
                let generation = if n.is_multiple_of(2) { u32::MAX } else { 3 };
                let index = if n.is_multiple_of(3) { 1 << 30 } else { 700 } + n as u64;
                let chosen = Entity::from_bits(u64::from(generation) << 32 | index)?;
                world.spawn_at(chosen, ship)?;
                if n % 5 < 2 {
                    world.despawn(chosen)?;
                }
            }
            29 => self.snapshots.push(world.snapshot()?),
            30 if !self.snapshots.is_empty() => {
                world.restore(&self.snapshots[n % self.snapshots.len()])?
            }
            _ if n.is_multiple_of(8) => world.clear(),
            _ => world.shrink_to_fit(),
        }
        Ok(())
    }
}
