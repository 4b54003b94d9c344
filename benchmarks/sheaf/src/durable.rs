//! Writing one component in a synced commit, beside a bare two-phase redb commit of the same row.

use std::path::PathBuf;

use bench_harness::{Body, Contender, Digest, Ecs, Trial, Vector, Work};
use redb::{Database, ReadableDatabase, ReadableTable, TableDefinition};
use sheaf_ecs::prelude::*;

use crate::worlds::plain::{Position, Sheaf};

/// A standard entity's floats, by its index. The position follows the matrix.
const ROWS: TableDefinition<u32, [f32; 25]> = TableDefinition::new("rows");
const X: usize = 16;

pub fn contenders() -> Vec<Contender> {
    vec![
        Contender::new(Work::DurableCommit, "sheaf", through_the_store),
        Contender::new(Work::DurableCommit, "floor/redb", bare),
    ]
}

/// The entities to write, scattered over all `n`.
fn scattered(n: usize) -> impl FnMut() -> usize {
    let mut latest = 0;
    move || {
        latest = (latest + 618_033_989) % n;
        latest
    }
}

fn through_the_store(n: usize) -> Trial {
    let (mut sheaf, mut ids, mut next) = (Sheaf::new(), Vec::new(), scattered(n));
    sheaf.spawn_batch(0..n, &mut ids);
    let file = Scratch::new("store");
    let store = Store::open(&file.0, &mut sheaf.0).unwrap();
    Trial::new(
        (sheaf.0, store, file),
        move |(world, store, _)| {
            let mut tx = store.transaction(world);
            tx.get_mut::<Position>(ids[next()]).unwrap().x += 1.0;
            tx.commit().unwrap();
        },
        |(world, ..)| {
            let mut digest = Digest::default();
            world.query::<&Position>().for_each(|position| digest.add_floats(position.get()));
            digest
        },
    )
}

/// Like a world, it has its rows in memory, so a commit reads nothing.
fn bare(n: usize) -> Trial {
    let mut rows: Vec<_> = (0..n).map(|index| floats(Body::at(index))).collect();
    let (file, mut next) = (Scratch::new("redb"), scattered(n));
    let database = Database::create(&file.0).unwrap();
    commit(&database, &rows, 0..n);
    Trial::new(
        (database, file),
        move |(database, _)| {
            let index = next();
            rows[index][X] += 1.0;
            commit(database, &rows, index..index + 1);
        },
        |(database, _)| {
            let mut digest = Digest::default();
            let table = database.begin_read().unwrap().open_table(ROWS).unwrap();
            for row in table.iter().unwrap() {
                digest.add_floats(row.unwrap().1.value()[X..X + 3].iter().copied());
            }
            digest
        },
    )
}

fn commit(database: &Database, rows: &[[f32; 25]], written: std::ops::Range<usize>) {
    let mut transaction = database.begin_write().unwrap();
    // A store does the same, so that damage to its latest commit is not taken for a torn one.
    transaction.set_two_phase_commit(true);
    let mut table = transaction.open_table(ROWS).unwrap();
    for index in written {
        table.insert(index as u32, rows[index]).unwrap();
    }
    drop(table);
    transaction.commit().unwrap();
}

fn floats(body: Body) -> [f32; 25] {
    let vectors = [body.position.get(), body.rotation.get(), body.velocity.get()];
    [&body.matrix[..], vectors.as_flattened()].concat().try_into().unwrap()
}

/// A file that goes with its trial. It is beside the program, since the usual temporary folder may
/// be in memory, where a sync costs nothing.
struct Scratch(PathBuf);

impl Scratch {
    fn new(extension: &str) -> Self {
        let name = format!("durable-commit-{}.{extension}", std::process::id());
        let path = std::env::current_exe().unwrap().with_file_name(name);
        _ = std::fs::remove_file(&path);
        Self(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.0);
    }
}
