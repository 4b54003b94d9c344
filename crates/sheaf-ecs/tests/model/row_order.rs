//! Sorting rows, which changes query order and nothing that the oracle knows.

use proptest::prelude::*;
use proptest::sample::select;
use sheaf_ecs::prelude::*;

use super::parts::*;
use super::{Operation, Trial};

#[derive(Clone, Debug)]
pub struct SortRows {
    kind: Kind,
    /// The key is the value's remainder by this, so that many keys are equal.
    modulus: u32,
    is_staged: bool,
}

pub fn strategy() -> impl Strategy<Value = SortRows> {
    (select(&[Kind::Plain, Kind::Halves, Kind::Loose]), 1..20_u32, any::<bool>())
        .prop_map(|(kind, modulus, is_staged)| SortRows { kind, modulus, is_staged })
}

fn tables(world: &World) -> Vec<Vec<Entity>> {
    world.tables().map(|table| table.entities().to_vec()).filter(|rows| !rows.is_empty()).collect()
}

impl Operation for SortRows {
    fn apply(&self, trial: &mut Trial) {
        let Self { kind, modulus, is_staged } = *self;
        let Trial { world, oracle, .. } = trial;
        let key = |entity: &Entity| Some(oracle.value(*entity, kind)? % modulus);
        let mut expected = tables(world);
        for rows in &mut expected {
            let mut holders: Vec<_> = rows.iter().copied().filter(|it| key(it).is_some()).collect();
            holders.sort_by_key(key);
            let places = rows.iter_mut().filter(|it| key(it).is_some());
            places.zip(holders).for_each(|(place, holder)| *place = holder);
        }
        match kind {
            Kind::Plain => sort::<Plain>(world, modulus, is_staged),
            Kind::Halves => sort::<Halves>(world, modulus, is_staged),
            _ => sort::<Loose>(world, modulus, is_staged),
        }
        assert_eq!(tables(world), expected);
    }
}

fn sort<C: Part>(world: &mut World, modulus: u32, is_staged: bool) {
    let key = move |part: &C| part.value() % modulus;
    if is_staged {
        world.commands().sort_rows_by_key(key);
        assert!(world.flush().unwrap().is_empty());
    } else {
        world.sort_rows_by_key(key);
    }
}
