//! Several worlds on one entity index, each with its own oracle, and entities that move among them.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::Union;
use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

use super::parts::Counted;
use super::structure::Structure;
use super::*;

const WORLDS: usize = 3;

#[derive(Clone, Debug)]
enum Action {
    /// An operation on the world of this number.
    Within(usize, Step),
    /// Moves some entities from the first world to the one that is so many places after it.
    Move(usize, usize, Vec<Index>),
    /// Takes a snapshot of every world, since a move is in no single world's history.
    Snapshot,
    Restore(Index),
    #[cfg(feature = "save")]
    SaveAndLoad(usize),
}

/// The operations that neither take one world back alone, nor choose an id.
fn within_one_world() -> impl Strategy<Value = Step> {
    let leaves_ids_to_the_world = |change: &Structure| !matches!(change, Structure::SpawnAt { .. });
    Union::new_weighted(vec![
        (12, steps(structure::strategy().prop_filter("chooses an id", leaves_ids_to_the_world))),
        (4, steps(connections::strategy())),
        (2, steps(transactions::strategy())),
        (2, steps(staged::strategy())),
        (1, steps(observed::strategy())),
        (3, steps(writes::strategy())),
        (2, steps(lists::strategy())),
        (1, steps(named::strategy())),
        (1, steps(row_order::strategy())),
        (1, steps(whole_query::strategy())),
        (3, steps(transients::strategy())),
        (2, steps(copies::strategy())),
        #[cfg(feature = "save")]
        (2, steps(deltas::strategy())),
        #[cfg(feature = "store")]
        (1, steps(prop::sample::select(&[store::Keeping::Persist, store::Keeping::Recover]))),
    ])
}

fn action() -> impl Strategy<Value = Action> {
    let within = (0..WORLDS, within_one_world());
    let moves = (0..WORLDS, 1..WORLDS, prop::collection::vec(any::<Index>(), 1..6));
    Union::new_weighted(vec![
        (14, within.prop_map(|(world, step)| Action::Within(world, step)).boxed()),
        (8, moves.prop_map(|(from, distance, who)| Action::Move(from, distance, who)).boxed()),
        (1, Just(Action::Snapshot).boxed()),
        (1, any::<Index>().prop_map(Action::Restore).boxed()),
        #[cfg(feature = "save")]
        (1, (0..WORLDS).prop_map(Action::SaveAndLoad).boxed()),
    ])
}

impl Action {
    fn apply(&self, trials: &mut [Trial; WORLDS]) {
        match self {
            Self::Within(world, step) => step.apply(&mut trials[*world]),
            Self::Move(from, distance, who) => {
                let [from, to] =
                    trials.get_disjoint_mut([*from, (from + distance) % WORLDS]).unwrap();
                who.iter().for_each(|who| move_entity(from.pick(*who), from, to));
            }
            Self::Snapshot => trials.iter_mut().for_each(|one| snapshots::History::Take.apply(one)),
            Self::Restore(which) => {
                trials.iter_mut().for_each(|one| snapshots::History::Restore(*which).apply(one));
            }
            #[cfg(feature = "save")]
            Self::SaveAndLoad(world) => {
                let trial = &mut trials[*world];
                let record = trial.record();
                trial.world.load(&*saves::bytes(&trial.world)).unwrap();
                trial.loaded(record);
            }
        }
    }
}

fn move_entity(entity: Entity, from: &mut Trial, to: &mut Trial) {
    let outcome = from.world.move_entity(entity, &mut to.world);
    let graph = &from.oracle.graph;
    let key = graph.key(entity).map(String::from);
    let Some(mut row) = from.oracle.entities.get(&entity).cloned() else {
        return assert!(matches!(outcome, Err(Error::NoSuchEntity { .. })), "{outcome:?}");
    };
    // The links from transient entities to a simulated one end, as in a despawn.
    let mut binding =
        graph.links.iter().filter(|it| entity.is_transient() || !it.source.is_transient());
    if binding.any(|link| link.source == entity || link.target == entity) {
        return assert!(matches!(outcome, Err(Error::StillLinked { .. })), "{outcome:?}");
    }
    if key.as_ref().is_some_and(|key| to.oracle.graph.rival(key, entity).is_some()) {
        return assert!(matches!(outcome, Err(Error::KeyInUse { .. })), "{outcome:?}");
    }
    outcome.unwrap();

    oracle::mark_as_new(&mut row);
    to.oracle.entities.insert(entity, row);
    to.oracle.graph.keys.extend(key.map(|key| (key, entity)));
    to.oracle.graph.aims.extend(graph.aims.get_key_value(&entity));
    to.oracle.graph.members.extend(graph.members.get(&entity));
    to.ids.retain(|known| *known != entity);
    to.ids.push(entity);
    from.oracle.despawn(entity);
}

#[test]
fn worlds_that_exchange_entities_match_their_oracles() {
    check_cases(sequences(action()), |actions| {
        let index = EntityIndex::new();
        let first = Trial::of(World::with_index(&index), None);
        let [second, third] =
            [(); 2].map(|()| Trial::of(World::with_index(&index), Some(&first.world)));
        let mut trials = [first, second, third];
        let counted_at_start = Counted::alive();
        for action in actions {
            action.apply(&mut trials);
            trials.iter().for_each(Trial::check_contents);
            check_drops(&trials, counted_at_start);

            let mut indexes = BTreeSet::new();
            for entity in trials.iter().flat_map(|trial| trial.oracle.entities.keys()) {
                assert!(indexes.insert(entity.index()), "{entity} shares its index");
            }
        }
    });
}
