//! Batches of commands, which the oracle applies one by one.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;

use super::bundles::{Cargo, Door, Form};
use super::graph::{Link, Tie};
use super::parts::*;
use super::{Operation, Trial};

#[derive(Clone, Debug)]
enum Command {
    Spawn(Cargo),
    Insert(Index, Cargo),
    Remove(Index, Kind),
    Despawn(Index),
    /// Makes the first a child of the second.
    Adopt(Index, Index),
    SpawnChild(Index, Parts),
    SetKey(Index, u8),
    /// A closure that checks the entity against the oracle of that moment.
    Look(Index),
}

#[derive(Clone, Debug)]
pub struct Batch(Vec<Command>);

pub fn strategy() -> impl Strategy<Value = Batch> {
    use Command::*;
    let who = any::<Index>;
    let command = prop_oneof![
        5 => Cargo::any(Form::STAGED).prop_map(Spawn),
        10 => (who(), Cargo::any(Form::INSERTED)).prop_map(|(who, cargo)| Insert(who, cargo)),
        8 => (who(), Kind::any()).prop_map(|(who, kind)| Remove(who, kind)),
        2 => who().prop_map(Despawn),
        2 => (who(), who()).prop_map(|(child, parent)| Adopt(child, parent)),
        2 => (who(), Parts::any_typed()).prop_map(|(who, parts)| SpawnChild(who, parts)),
        1 => (who(), 0..4_u8).prop_map(|(who, key)| SetKey(who, key)),
        1 => who().prop_map(Look),
    ];
    prop::collection::vec(command, 1..24).prop_map(Batch)
}

impl Operation for Batch {
    fn apply(&self, trial: &mut Trial) {
        // For each skipped command, the entity that the report must name, if only one can be at fault.
        let mut skipped: Vec<Option<Entity>> = Vec::new();
        for command in &self.0 {
            let (entity, applies) = command.stage(trial);
            skipped.extend((!applies).then_some(entity));
        }
        let report = trial.world.flush().unwrap();
        assert_eq!(report.skipped().len(), skipped.len());
        for (skip, expected) in report.skipped().iter().zip(skipped) {
            assert!(expected.is_none() || skip.entity() == expected, "{skip}");
        }
    }

    fn size(&self) -> usize {
        self.0.len()
    }
}

impl Command {
    /// Returns the entity that it edits, and whether the barrier will apply it.
    fn stage(&self, trial: &mut Trial) -> (Option<Entity>, bool) {
        // Few targets, so that most get several edits.
        let latest = trial.ids[trial.ids.len().saturating_sub(4)..].to_vec();
        let pick =
            |who: Index| if latest.is_empty() { Entity::DANGLING } else { *who.get(&latest) };
        let Trial { world, oracle, .. } = trial;
        match *self {
            Self::Spawn(ref cargo) => {
                let dynamic = cargo.dynamic(world);
                let entity = world.commands().spawn_cargo(cargo, dynamic);
                cargo.spawned(oracle, entity, None);
                trial.issue(entity);
                (None, true)
            }
            Self::Insert(who, ref cargo) => {
                let dynamic = cargo.dynamic(world);
                world.commands().insert_cargo(pick(who), cargo, dynamic);
                (Some(pick(who)), oracle.insert(pick(who), &cargo.parts).is_some())
            }
            Self::Remove(who, kind) => {
                let (entity, id) = (pick(who), kind.id(world));
                let mut commands = world.commands();
                with_type!(kind, |C| commands.remove::<C>(entity), {
                    commands.remove_ids(entity, &[id]).unwrap();
                });
                (Some(entity), oracle.remove(entity, &[kind]).is_some())
            }
            Self::Despawn(who) => {
                world.commands().despawn(pick(who));
                (Some(pick(who)), oracle.despawn(pick(who)).is_some())
            }
            Self::Adopt(child, parent) => {
                let (source, target) = (pick(child), pick(parent));
                world.commands().relate(source, ChildOf, target);
                let dead = [source, target].into_iter().find(|e| !oracle.entities.contains_key(e));
                (dead, oracle.relate(Link { tie: Tie::Child, source, target, value: 0 }))
            }
            Self::SpawnChild(who, ref parts) => {
                let target = pick(who);
                let source = world.commands().spawn_child(target, parts.typed());
                let is_placed = oracle.entities.contains_key(&target);
                if is_placed {
                    oracle.spawn(source, parts);
                    oracle.relate(Link { tie: Tie::Child, source, target, value: 0 });
                }
                trial.issue(source);
                (Some(target), is_placed)
            }
            Self::SetKey(who, key) => {
                world.commands().set_key(pick(who), key.to_string());
                (None, oracle.set_key(pick(who), key.to_string()))
            }
            Self::Look(who) => {
                let entity = pick(who);
                let expected = Kind::ALL.map(|kind| oracle.value(entity, kind));
                world.commands().queue(move |world| {
                    assert_eq!(Kind::ALL.map(|kind| kind.read(world, entity)), expected);
                });
                (None, true)
            }
        }
    }
}
