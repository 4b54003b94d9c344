//! The comparisons of a world with its oracle.

use sheaf_ecs::Filter;
use sheaf_ecs::prelude::*;

use super::bundles::Hulk;
use super::oracle::{Oracle, Row};
use super::parts::*;
use super::{Trial, connections, simulated};
use crate::fixtures::sorted;

/// All but the ticks, which a copy of the world need not share.
pub fn state(world: &World, oracle: &Oracle, ids: &[Entity]) {
    assert_eq!(world.len(), oracle.entities.len());
    for &entity in ids {
        assert_eq!(world.contains(entity), oracle.entities.contains_key(&entity));
        for kind in Kind::ALL {
            assert_eq!(
                kind.read(world, entity),
                oracle.value(entity, kind),
                "{kind:?} of {entity}"
            );
        }
    }
    for kind in Kind::ALL {
        with_type!(kind, |C| values::<C>(world, oracle), {});
    }
    let aims = world.query::<(Entity, &Aim)>().into_iter().map(|(entity, aim)| (entity, aim.0));
    assert_eq!(sorted(aims), sorted(oracle.graph.aims.clone()));
    let members = world.query::<Id<Hulk>>().into_iter().map(|id| id.entity());
    assert_eq!(sorted(members), sorted(oracle.graph.members.clone()));
    assert_eq!(world.resource::<Score>().ok().map(|score| score.0), oracle.score);
    connections::compare(world, oracle, ids);
    super::named::compare(world, oracle);
    super::joins::compare(world, oracle);
    #[cfg(all(feature = "random", feature = "space"))]
    super::chance::compare(world, oracle);
    let plain = world.query::<&Plain>();
    let expected =
        || oracle.entities.keys().filter_map(|e| Some((*e, oracle.value(*e, Kind::Plain)?)));
    assert_eq!(plain.ids(), sorted(expected().map(|(entity, _)| entity)));
    let total = plain.par_reduce(|| 0, |part| u64::from(part.0), |a, b| a + b);
    assert_eq!(total, expected().map(|(_, value)| u64::from(value)).sum::<u64>());
}

pub fn filters(trial: &Trial) {
    filter::<()>(trial, |_| true);
    filter::<(With<(Plain, Loose)>, Without<Flag>)>(trial, |row| {
        has(row, Kind::Plain) && has(row, Kind::Loose) && !has(row, Kind::Flag)
    });
    filter::<Or<(Without<(Owned, Needy)>, Changed<Loose>)>>(trial, |row| {
        !(has(row, Kind::Owned) && has(row, Kind::Needy)) || changed(row, Kind::Loose)
    });
    filter::<Added<Plain>>(trial, |row| added(row, Kind::Plain));
    filter::<Added<Halves>>(trial, |row| added(row, Kind::Halves));
    filter::<Added<Loose>>(trial, |row| added(row, Kind::Loose));
    filter::<Changed<Plain>>(trial, |row| changed(row, Kind::Plain));
    filter::<Changed<Halves>>(trial, |row| changed(row, Kind::Halves));
    filter::<Changed<Loose>>(trial, |row| changed(row, Kind::Loose));
}

fn values<C: Part>(world: &World, oracle: &Oracle) {
    let found = world.query::<(Entity, &C)>().into_iter().map(|(e, part)| (e, part.value()));
    assert_holders(found.collect(), oracle, C::KIND);
}

fn assert_holders(found: Vec<(Entity, u32)>, oracle: &Oracle, kind: Kind) {
    let expected = oracle.entities.keys().filter_map(|e| Some((*e, oracle.value(*e, kind)?)));
    assert_eq!(sorted(found), sorted(expected), "{kind:?}");
}

#[track_caller]
fn filter<F: Filter>(trial: &Trial, passes: fn(&Row) -> bool) {
    let Trial { world, oracle, since, has_restored, .. } = trial;
    let expected = oracle.entities.iter().filter(|(_, row)| passes(row)).map(|(e, _)| *e);
    let found = sorted(world.query::<Entity>().filter::<F>().since(*since));
    // A restore takes `since` back, but not the ticks of transient entities.
    let known = |all| if *has_restored { simulated(all) } else { all };
    assert_eq!(known(found), known(sorted(expected)));
}

fn has(row: &Row, kind: Kind) -> bool {
    row.contains_key(&kind)
}

fn added(row: &Row, kind: Kind) -> bool {
    row.get(&kind).is_some_and(|stored| stored.added)
}

fn changed(row: &Row, kind: Kind) -> bool {
    row.get(&kind).is_some_and(|stored| stored.changed)
}
