//! Writing one component in a transaction of its own, beside a plain write.

use bench_harness::workload::writes;
use bench_harness::{Contender, Trial, Work};

use crate::access::write_one;
use crate::worlds::plain::{Position, Sheaf};

pub fn contenders() -> Vec<Contender> {
    vec![
        Contender::new(Work::Transaction, "sheaf", write_and_commit),
        Contender::new(Work::Transaction, "sheaf/get-mut", write_one),
    ]
}

fn write_and_commit(n: usize) -> Trial {
    writes(n, |Sheaf(world), id| {
        let mut tx = world.transaction();
        tx.get_mut::<Position>(id).unwrap().x += 1.0;
        tx.commit().unwrap();
    })
}
