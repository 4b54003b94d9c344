//! Saving a world to memory and loading it back.

use bench_harness::workload::{load, round_trip, save};
use bench_harness::{Contender, Work};

use crate::worlds::{plain, soa};

macro_rules! saves {
    ($name:literal, $module:ident) => {{
        fn write(world: &$module::Sheaf, bytes: &mut Vec<u8>) {
            world.0.save(bytes).unwrap();
        }
        fn read(world: &mut $module::Sheaf, bytes: &[u8]) {
            // Both storage kinds use the same names.
            world.0.register::<$module::Standard>().unwrap();
            world.0.load(bytes).unwrap();
        }
        [
            Contender::new(Work::Save, $name, |n| save(n, write, read)),
            Contender::new(Work::Load, $name, |n| load(n, write, read)),
            Contender::new(Work::SuiteBinary, $name, |n| round_trip(n, write, read)),
        ]
    }};
}

pub fn contenders() -> Vec<Contender> {
    let mut all = Vec::from(saves!("sheaf", plain));
    all.extend(saves!("sheaf/soa", soa));
    all
}
