//! A child process moves gold between accounts, and is killed at random moments.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use super::*;

const ACCOUNTS: usize = 40;
/// Makes the test be the child, and names its store.
const CHILD: &str = "SHEAF_TEST_BANK";

/// An account's gold.
#[derive(Component, Data, Clone, Copy)]
struct Balance(u64);

/// How many transfers there have been.
#[derive(Resource, Data, Clone)]
struct Turnover(u64);

fn bank() -> World {
    let mut world = World::new();
    world.spawn_batch([Balance(1000); ACCOUNTS]);
    world.insert_resource(Turnover(0));
    world
}

/// Closes one account, and shares its gold between a new one and another.
fn transfer(mut tx: sheaf_ecs::Transaction<'_>) -> sheaf_ecs::Result<u64> {
    let number = tx.resource::<Turnover>()?.0 + 1;
    let (mut dice, mut accounts) = (Churn::new(number), order(&tx));
    let from = accounts.swap_remove(dice.below(ACCOUNTS));
    let gold = tx.get::<Balance>(from)?.0;
    tx.despawn(from)?;
    tx.spawn(Balance(gold / 2));
    tx.get_mut::<Balance>(accounts[dice.below(ACCOUNTS - 1)])?.0 += gold - gold / 2;
    tx.resource_mut::<Turnover>()?.0 = number;
    tx.commit().map(|()| number)
}

/// It ends when it is killed, or when printing fails because the parent has gone.
fn child(path: &Path) -> ! {
    println!("\nopening");
    let mut world = bank();
    let mut store = Store::open(path, &mut world).unwrap();
    loop {
        println!("synced {}", transfer(store.transaction(&mut world)).unwrap());
    }
}

#[test]
fn a_killed_process_loses_no_gold_and_no_acknowledged_commit() {
    if let Some(path) = std::env::var_os(CHILD) {
        child(path.as_ref());
    }
    let (_, module) = module_path!().split_once("::").unwrap();
    let test = format!("{module}::a_killed_process_loses_no_gold_and_no_acknowledged_commit");
    let (path, mut dice, mut model) = (folder("kills").join("bank.store"), Churn::new(3), bank());
    for round in 0..12 {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([&test, "--exact", "--nocapture"]).env(CHILD, &path).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert!(lines.any(|line| line == "opening"));
        // Every third is killed while it makes or recovers the store.
        let mut said: Vec<_> = lines.by_ref().take(if round % 3 == 0 { 0 } else { 3 }).collect();
        let second = (round == 1).then(|| Store::open(&path, &mut World::new()));
        std::thread::sleep(Duration::from_micros(dice.below(10_000) as u64));
        child.kill().unwrap();
        child.wait().unwrap();
        second.into_iter().for_each(|second| assert_fails(second, &["open already"]));
        said.extend(lines);

        // Reading leaves the file as the crash did, for the next child to recover.
        let mut world = bank();
        match world.loader().load_store(&path) {
            Err(sheaf_ecs::Error::WrongFormat { .. } | sheaf_ecs::Error::Io { .. })
                if round == 0 => {}
            other => drop(other.unwrap()),
        }
        let count = |world: &World| world.resource::<Turnover>().unwrap().0;
        let synced =
            said.iter().filter_map(|line| line.strip_prefix("synced ")?.parse().ok()).max();
        let synced = synced.unwrap_or(count(&model));
        assert!((synced..=synced + 1).contains(&count(&world)));
        let total: u64 = world.query::<&Balance>().iter().map(|gold| gold.0).sum();
        assert_eq!(total, 1000 * ACCOUNTS as u64);
        (count(&model)..count(&world)).for_each(|_| _ = transfer(model.transaction()).unwrap());
        assert_same(&model, &world);
    }
    assert!(model.resource::<Turnover>().unwrap().0 >= 24);
}
