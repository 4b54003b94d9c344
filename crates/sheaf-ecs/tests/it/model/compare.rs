//! The comparisons of a world with its oracle.

use sheaf_ecs::Filter;
use sheaf_ecs::prelude::*;

use super::Trial;
use super::oracle::Row;
use super::parts::*;
use crate::fixtures::sorted;

pub fn lookups(Trial { world, oracle, ids, .. }: &Trial) {
    assert_eq!(world.len(), oracle.entities.len());
    for &entity in ids {
        assert_eq!(world.contains(entity), oracle.entities.contains_key(&entity));
        for kind in Kind::ALL {
            let found = with_type!(kind, |C| world.get::<C>(entity).map(|part| part.value()));
            assert_eq!(found.ok(), oracle.value(entity, kind), "{kind:?} of {entity}");
        }
    }
}

pub fn queries(trial: &Trial) {
    for kind in Kind::ALL {
        with_type!(kind, |C| values::<C>(trial));
    }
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

pub fn drops(trial: &Trial) {
    let kinds = trial.oracle.entities.values().flat_map(Row::keys);
    let owners = kinds.filter(|kind| matches!(kind, Kind::Owned | Kind::LooseOwned));
    let in_snapshots = trial.census.alive() - owners.count() as isize;
    assert!(in_snapshots == 0 || (in_snapshots > 0 && !trial.moments.is_empty()), "{in_snapshots}");
}

fn values<C: Part>(Trial { world, oracle, .. }: &Trial) {
    let found = world.query::<(Entity, &C)>().into_iter().map(|(e, part)| (e, part.value()));
    let expected = oracle.entities.keys().filter_map(|e| Some((*e, oracle.value(*e, C::KIND)?)));
    assert_eq!(sorted(found), sorted(expected), "{:?}", C::KIND);
}

#[track_caller]
fn filter<F: Filter>(Trial { world, oracle, since, .. }: &Trial, passes: fn(&Row) -> bool) {
    let expected = oracle.entities.iter().filter(|(_, row)| passes(row)).map(|(e, _)| *e);
    assert_eq!(sorted(world.query::<Entity>().filter::<F>().since(*since)), sorted(expected));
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
