//! Batches of commands, which the oracle applies one by one.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;

use super::graph::{Link, Tie};
use super::oracle::Oracle;
use super::parts::*;
use super::writes::Write;
use super::{Operation, Trial};

#[derive(Clone, Debug)]
enum Command {
    Spawn(Parts),
    SpawnDynamic(Parts),
    Insert(Index, Parts),
    InsertDynamic(Index, Parts),
    Remove(Index, Kind),
    Despawn(Index),
    /// Makes the first a child of the second.
    Adopt(Index, Index),
    SpawnChild(Index, Parts),
    /// A closure that checks the entity against the oracle of that moment.
    Look(Index),
}

#[derive(Clone, Debug)]
pub struct Batch(Vec<Command>);

pub fn strategy() -> impl Strategy<Value = Batch> {
    use Command::*;
    let (who, parts) = (any::<Index>, Parts::any);
    let command = prop_oneof![
        4 => parts().prop_map(Spawn),
        1 => parts().prop_map(SpawnDynamic),
        8 => (who(), parts()).prop_map(|(who, parts)| Insert(who, parts)),
        2 => (who(), parts()).prop_map(|(who, parts)| InsertDynamic(who, parts)),
        8 => (who(), Kind::any()).prop_map(|(who, kind)| Remove(who, kind)),
        2 => who().prop_map(Despawn),
        2 => (who(), who()).prop_map(|(child, parent)| Adopt(child, parent)),
        2 => (who(), parts()).prop_map(|(who, parts)| SpawnChild(who, parts)),
        1 => who().prop_map(Look),
    ];
    prop::collection::vec(command, 1..24).prop_map(Batch)
}

impl Operation for Batch {
    fn apply(&self, trial: &mut Trial) {
        let (census, mut skipped) = (trial.census.clone(), Vec::new());
        let mut before = trial.oracle.clone();
        for command in &self.0 {
            // Few targets, so that most get several edits.
            let latest = trial.ids[trial.ids.len().saturating_sub(4)..].to_vec();
            let pick =
                |who: &Index| if latest.is_empty() { Entity::DANGLING } else { *who.get(&latest) };
            let (oracle, mut commands) = (&mut trial.oracle, trial.world.commands());
            let mut expect =
                |entity, done: Option<()>| skipped.extend(done.is_none().then_some(Some(entity)));
            match command {
                Command::Spawn(parts) | Command::SpawnDynamic(parts) => {
                    let entity = match command {
                        Command::Spawn(_) => commands.spawn(parts.typed(&census)),
                        _ => commands.spawn_dynamic(&mut parts.dynamic(&census)),
                    };
                    oracle.spawn(entity, parts);
                    trial.issue(entity);
                }
                Command::Insert(who, parts) => {
                    commands.insert(pick(who), parts.typed(&census));
                    expect(pick(who), oracle.insert(pick(who), parts));
                }
                Command::InsertDynamic(who, parts) => {
                    commands.insert_dynamic(pick(who), &mut parts.dynamic(&census));
                    expect(pick(who), oracle.insert(pick(who), parts));
                }
                Command::Remove(who, kind) => {
                    with_type!(kind, |C| commands.remove::<C>(pick(who)));
                    expect(pick(who), oracle.remove(pick(who), &[*kind]));
                }
                Command::Despawn(who) => {
                    commands.despawn(pick(who));
                    expect(pick(who), oracle.despawn(pick(who)));
                }
                Command::Adopt(child, parent) => {
                    let (source, target) = (pick(child), pick(parent));
                    commands.relate(source, ChildOf, target);
                    let dead =
                        [source, target].into_iter().find(|end| !oracle.entities.contains_key(end));
                    if dead.is_some() || !oracle.graph.relate(child_of(source, target)) {
                        skipped.push(dead);
                    }
                }
                Command::SpawnChild(who, parts) => {
                    let child = commands.spawn_child(pick(who), parts.typed(&census));
                    let placed = oracle.entities.contains_key(&pick(who)).then(|| {
                        oracle.spawn(child, parts);
                        oracle.graph.relate(child_of(child, pick(who)));
                    });
                    expect(pick(who), placed);
                    trial.issue(child);
                }
                Command::Look(who) => {
                    let entity = pick(who);
                    let expected = Kind::ALL.map(|kind| oracle.value(entity, kind));
                    commands.queue(move |world| {
                        let value = |kind| {
                            with_type!(kind, |C| world.get::<C>(entity).ok().map(|c| c.value()))
                        };
                        assert_eq!(Kind::ALL.map(value), expected);
                    });
                }
            }
            // Edits are not merged across these.
            if matches!(command, Command::Adopt(..) | Command::Look(_)) {
                keep_net_additions(&mut trial.oracle, &before);
                before = trial.oracle.clone();
            }
        }
        keep_net_additions(&mut trial.oracle, &before);
        let report = trial.world.flush().unwrap();
        let reported: Vec<_> = report.skipped().iter().map(|skip| skip.entity()).collect();
        assert_eq!(reported, skipped);
        // Merging may also stop at a despawn that follows a child, so what counts as added is open.
        if self.0.iter().any(|command| matches!(command, Command::SpawnChild(..))) {
            Write::Tick.apply(trial);
        }
    }
}

fn child_of(source: Entity, target: Entity) -> Link {
    Link { tie: Tie::Child, source, target, value: 0 }
}

/// A component that is removed and inserted again in one merge was overwritten, not added.
fn keep_net_additions(oracle: &mut Oracle, before: &Oracle) {
    for (entity, row) in &mut oracle.entities {
        for (kind, stored) in row {
            if let Some(old) = before.entities.get(entity).and_then(|row| row.get(kind)) {
                stored.added = old.added;
            }
        }
    }
}
