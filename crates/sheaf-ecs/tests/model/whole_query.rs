//! Despawning, inserting and removing for a whole query: at once, staged, and in a transaction.

use proptest::prelude::*;
use proptest::sample::select;
use sheaf_ecs::Filter;
use sheaf_ecs::prelude::*;

use super::oracle::Oracle;
use super::parts::*;
use super::{Operation, Trial, order_of};

#[derive(Clone, Copy, Debug)]
enum Selection {
    WithPlain,
    OwnedButNotWide,
    WithLoose,
}

#[derive(Clone, Debug)]
enum Verb {
    Despawn,
    Insert(Parts),
    Remove,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Route {
    Direct,
    Staged,
    Committed,
    RolledBack,
}

#[derive(Clone, Debug)]
pub struct WholeQuery(Selection, Verb, Route);

type Removal = (Owned, Halves, LooseOwned);

pub fn strategy() -> impl Strategy<Value = WholeQuery> {
    use Route::*;
    let selection =
        select(&[Selection::WithPlain, Selection::OwnedButNotWide, Selection::WithLoose]);
    let verb = prop_oneof![
        1 => Just(Verb::Despawn),
        3 => Parts::any_typed().prop_map(Verb::Insert),
        2 => Just(Verb::Remove),
    ];
    let route = select(&[Direct, Direct, Staged, Committed, RolledBack]);
    (selection, verb, route).prop_map(|(selection, verb, route)| WholeQuery(selection, verb, route))
}

impl Operation for WholeQuery {
    fn apply(&self, trial: &mut Trial) {
        let has = |oracle: &Oracle, entity, kind| oracle.value(entity, kind).is_some();
        match self.0 {
            Selection::WithPlain => {
                self.run::<With<Plain>>(trial, |oracle, one| has(oracle, one, Kind::Plain));
            }
            Selection::OwnedButNotWide => {
                self.run::<(With<Owned>, Without<Wide>)>(trial, |oracle, one| {
                    has(oracle, one, Kind::Owned) && !has(oracle, one, Kind::Wide)
                });
            }
            Selection::WithLoose => {
                self.run::<With<Loose>>(trial, |oracle, one| has(oracle, one, Kind::Loose));
            }
        }
    }
}

impl WholeQuery {
    fn run<F: Filter>(&self, trial: &mut Trial, passes: impl Fn(&Oracle, Entity) -> bool) {
        let Self(_, verb, route) = self;
        let Trial { world, oracle, .. } = trial;
        let order = order_of(world);
        let passing: Vec<_> = order.iter().copied().filter(|one| passes(oracle, *one)).collect();
        macro_rules! count_on {
            ($host:expr) => {
                match verb {
                    Verb::Despawn => $host.despawn_all::<F>(),
                    Verb::Insert(parts) => $host.insert_all::<F>(parts.typed()).unwrap(),
                    Verb::Remove => $host.remove_all::<F, Removal>().unwrap(),
                }
            };
        }
        match route {
            Route::Direct => assert_eq!(count_on!(world), passing.len()),
            Route::Staged => {
                match verb {
                    Verb::Despawn => world.commands().despawn_all::<F>(),
                    Verb::Insert(parts) => world.commands().insert_all::<F>(parts.typed()),
                    Verb::Remove => world.commands().remove_all::<F, Removal>(),
                }
                assert!(world.flush().unwrap().is_empty());
            }
            Route::Committed | Route::RolledBack => {
                let mut tx = world.transaction();
                assert_eq!(count_on!(tx), passing.len());
                if *route == Route::Committed {
                    tx.commit().unwrap();
                }
            }
        }
        if *route == Route::RolledBack {
            assert_eq!(order_of(world), order);
            // An overwritten transient value is not brought back.
            if let Verb::Insert(parts) = verb
                && let Some(&value) = parts.0.get(&Kind::Fleeting)
            {
                let overwritten = Parts([(Kind::Fleeting, value)].into());
                for entity in passing {
                    if oracle.value(entity, Kind::Fleeting).is_some() {
                        oracle.insert(entity, &overwritten);
                    }
                }
            }
            return;
        }
        for entity in passing {
            match verb {
                Verb::Despawn => oracle.despawn(entity),
                Verb::Insert(parts) => oracle.insert(entity, parts),
                Verb::Remove => {
                    oracle.remove(entity, &[Kind::Owned, Kind::Halves, Kind::LooseOwned])
                }
            };
        }
    }
}
