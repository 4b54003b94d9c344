//! Operations on a relation and a resource that have no Rust type, and a run-time system.

use proptest::prelude::*;
use proptest::sample::Index;
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::{DynamicQuery, DynamicSystem, RelationDefinition};

use super::graph::{Link, Tie};
use super::oracle::Oracle;
use super::parts::{Kind, record};
use super::{Operation, Trial};

pub const RELATION: &str = "ModelDefined";
const RESOURCE: &str = "ModelTally";

pub fn define(world: &mut World) {
    let schema = |name| Schema::record(name).field::<u32>("n");
    world.define_relation(RelationDefinition::new(schema(RELATION)).exclusive()).unwrap();
    world.define_resource(schema(RESOURCE)).unwrap();
    world.remove_resource_named(RESOURCE).unwrap();
}

#[derive(Clone, Debug)]
pub enum Edit {
    Relate(Index, Index, u32),
    Unrelate(Index, Index),
    /// Sets the resource, or removes it.
    Tally(Option<u32>),
}

#[derive(Clone, Debug)]
pub enum Named {
    /// The edits of one transaction, and whether that is committed.
    Transaction(Vec<Edit>, bool),
    /// A system raises every `Mixed`, and stages their number for the resource.
    System,
}

pub fn strategy() -> impl Strategy<Value = Named> {
    let who = any::<Index>;
    let edit = prop_oneof![
        4 => (who(), who(), 0..100_u32).prop_map(|(source, target, n)| Edit::Relate(source, target, n)),
        2 => (who(), who()).prop_map(|(source, target)| Edit::Unrelate(source, target)),
        2 => any::<Option<u32>>().prop_map(Edit::Tally),
    ];
    let edits = (prop::collection::vec(edit, 1..6), prop::bool::weighted(0.7));
    prop_oneof![
        3 => edits.prop_map(|(edits, commits)| Named::Transaction(edits, commits)),
        1 => Just(Named::System),
    ]
}

impl Operation for Named {
    fn apply(&self, trial: &mut Trial) {
        match self {
            Self::Transaction(edits, commits) => edit(trial, edits, *commits),
            Self::System => run_system(trial),
        }
    }
}

fn edit(trial: &mut Trial, edits: &[Edit], commits: bool) {
    let picks = |edit: &Edit| match *edit {
        Edit::Relate(source, target, _) | Edit::Unrelate(source, target) => {
            [trial.pick(source), trial.pick(target)]
        }
        Edit::Tally(_) => [Entity::DANGLING; 2],
    };
    let ends: Vec<_> = edits.iter().map(picks).collect();
    let mut oracle = trial.oracle.clone();
    let mut transaction = trial.world.transaction();
    for (edit, [source, target]) in edits.iter().zip(ends) {
        match *edit {
            Edit::Relate(.., value) => {
                let done = transaction.relate_named(source, RELATION, target, record(value));
                assert_eq!(
                    done.is_ok(),
                    oracle.relate(Link { tie: Tie::Defined, source, target, value })
                );
            }
            Edit::Unrelate(..) => {
                let done = transaction.unrelate_named(source, RELATION, target).unwrap_or(false);
                assert_eq!(done, oracle.graph.unrelate(Tie::Defined, source, target).is_some());
            }
            Edit::Tally(tally) => {
                match (tally, oracle.tally) {
                    (Some(new), Some(_)) => {
                        transaction.set_resource_value(RESOURCE, "n", new).unwrap()
                    }
                    (Some(new), None) => {
                        transaction.insert_resource_value(RESOURCE, record(new)).unwrap()
                    }
                    (None, old) => assert_eq!(
                        transaction.remove_resource_named(RESOURCE).unwrap(),
                        old.is_some()
                    ),
                }
                oracle.tally = tally;
            }
        }
    }
    if commits {
        transaction.commit().unwrap();
        trial.oracle = oracle;
    }
}

fn run_system(trial: &mut Trial) {
    let mixed = Kind::Mixed.id(&trial.world);
    let numbers = trial.world.column::<u32>(mixed, "n").unwrap().write();
    let query = DynamicQuery::new().all([mixed]);
    let system = DynamicSystem::new("raise").writes([mixed]);
    let system = system.run_with_commands(&trial.world, move |world, commands| {
        let mut matches = world.select_mut(&query)?;
        commands.insert_resource_value(RESOURCE, record(matches.len() as u32));
        matches.for_each_chunk(numbers, |all| all.iter_mut().for_each(|number| *number += 1))
    });
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, system.unwrap());
    schedule.step(&mut trial.world).unwrap();

    let rows = trial.oracle.entities.iter_mut().filter(|(entity, _)| !entity.is_transient());
    let raised = rows.filter_map(|(_, row)| row.get_mut(&Kind::Mixed));
    trial.oracle.tally = Some(raised.map(|stored| stored.value += 1).count() as u32);
}

pub fn compare(world: &World, oracle: &Oracle) {
    assert_eq!(world.get_resource_value(RESOURCE, "").ok(), oracle.tally.map(record));
    let mut links: Vec<_> = oracle.graph.of(Tie::Defined).collect();
    for target in oracle.entities.keys() {
        let sources = links.iter().filter(|link| link.target == *target).map(|link| link.source);
        assert!(world.sources_named(*target, RELATION).unwrap().eq(sources), "to {target}");
    }
    links.sort_by_key(|link| (link.source.is_transient(), link.source.index()));
    let links = links.iter().map(|link| (link.source, record(link.value), link.target));
    assert_eq!(world.relation_values(RELATION).unwrap(), Vec::from_iter(links));
}
