//! Which parts of a world are its state, and in what order they are written.

use std::any::{Any, TypeId};
use std::ops::Range;

use hashbrown::HashSet;

use super::{Choice, Column, Eras};
use crate::base::entity::{Entity, Realm};
use crate::base::error::{Result, TypeKind};
use crate::base::sort::ColdSort;
use crate::storage::component::ComponentInfo;
use crate::storage::part::Section;
use crate::storage::relation::{SavedLink, Store};
use crate::storage::{Storage, Table};

/// What to leave out. The default leaves out nothing.
#[derive(Default)]
pub(crate) struct Selection<'w> {
    /// The only entities to include, if the caller has limited them. What systems remember is then
    /// left out too.
    pub(crate) only: Option<HashSet<Entity>>,
    /// The chosen types, with their names resolved.
    pub(crate) choice: Choice,
    /// A type of resource, and the value that takes its place, if any does.
    pub(crate) stand_in: Option<(TypeId, Option<&'w dyn Any>)>,
    /// Whether it is only what peers agree on, however they were built and whatever their frame rate.
    pub(crate) is_for_peers: bool,
}

impl Selection<'_> {
    /// What checksums and comparisons cover.
    pub(crate) fn for_peers() -> Self {
        Self { is_for_peers: true, choice: Choice::checksummed(), ..Self::default() }
    }

    pub(crate) fn has(&self, entity: Entity) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&entity))
    }
}

/// Rows of a table or of a sparse set.
pub(crate) struct Rows<'w> {
    pub(crate) table: &'w Table,
    /// The columns, sorted by their components' names.
    pub(crate) columns: Vec<Column<'w>>,
    /// The rows to write, in order.
    pub(crate) runs: Vec<Range<usize>>,
}

impl Rows<'_> {
    /// The place in query order of a table that has only these columns.
    fn rank(&self) -> (u64, u64) {
        let ranks = self.columns.iter().map(|column| column.info.rank);
        ranks.fold((0, 0), |sum, rank| (sum.0.wrapping_add(rank.0), sum.1.wrapping_add(rank.1)))
    }

    pub(super) fn has_the_columns_of(&self, other: &Self) -> bool {
        let others = other.columns.iter().map(|column| column.info.index());
        self.columns.iter().map(|column| column.info.index()).eq(others)
    }
}

/// A world's state, sorted and checked to be `Data`. It has nothing that is empty or transient.
pub(crate) struct Outline<'w> {
    pub(crate) storage: &'w Storage,
    pub(crate) legend: Legend<'w>,
    /// The rows of each table, in query order. Tables that differ only in what is left out are next
    /// to each other.
    pub(crate) tables: Vec<Rows<'w>>,
    /// The sparse sets in the order of their names, each with its rows in the order of entity
    /// indexes.
    pub(crate) sets: Vec<Rows<'w>>,
    pub(crate) relations: Vec<(&'w Store, Vec<SavedLink>)>,
    /// The other parts of the state, in the order of their frames.
    pub(crate) sections: Vec<Box<dyn Section + 'w>>,
}

impl<'w> Outline<'w> {
    /// Fails if a type that is in use is not `Data`, or shares its name with another.
    pub(crate) fn new(
        storage: &'w Storage,
        selection: &Selection,
        sections: impl FnOnce() -> Result<Vec<Box<dyn Section + 'w>>>,
    ) -> Result<Self> {
        let tables = tables(storage, selection)?;
        let sets = sets(storage, selection)?;
        let relations = relations(storage, selection)?;
        let sections = sections()?;

        let columns = tables.iter().chain(&sets).flat_map(|rows| &rows.columns);
        let named = sections.iter().flat_map(|section| section.components());
        let named = named.map(|component| &**storage.components.info(component));
        let used = columns.map(|column| column.info).chain(named);
        let mut seen = vec![false; storage.components.infos().count()];
        let mut components: Vec<_> =
            used.filter(|info| !std::mem::replace(&mut seen[info.index().get()], true)).collect();
        sort_by_name(&mut components);
        check_distinct_names(TypeKind::Component, components.iter().map(|info| info.name()))?;

        let runs = sections.iter().flat_map(|section| section.last_runs());
        let eras = Eras::of(runs.flatten().collect());
        Ok(Self { storage, legend: Legend { components, eras }, tables, sets, relations, sections })
    }
}

/// The numbers by which frames refer to components and to ticks.
#[derive(Default)]
pub(crate) struct Legend<'w> {
    /// The components in use, sorted by name. A component's position here is its number.
    pub(crate) components: Vec<&'w ComponentInfo>,
    pub(crate) eras: Eras,
}

impl Legend<'_> {
    /// The number of one of [`components`](Self::components).
    pub(crate) fn number(&self, info: &ComponentInfo) -> usize {
        self.components.partition_point(|other| other.name() < info.name())
    }
}

fn tables<'w>(storage: &'w Storage, selection: &Selection) -> Result<Vec<Rows<'w>>> {
    let mut all = Vec::new();
    for table in storage.tables_in_order(|table| table.realm() == Realm::Simulated) {
        let runs = match selection.only {
            None => std::iter::once(0..table.len()).collect(),
            Some(_) => runs(table, 0..table.len(), selection),
        };
        if !runs.is_empty() {
            let mut infos: Vec<_> = table.components().map(|info| &**info).collect();
            infos.retain(|info| selection.choice.has(*info));
            sort_by_name(&mut infos);
            let columns = infos.into_iter().map(|info| column(table, info));
            all.push(Rows { table, columns: columns.collect::<Result<_>>()?, runs });
        }
    }
    // The order must not tell which tables have a component that is left out.
    if all.iter().any(|rows| rows.columns.len() < rows.table.components().len()) {
        all.cold_sort_by_key(Rows::rank);
    }
    Ok(all)
}

fn sets<'w>(storage: &'w Storage, selection: &Selection) -> Result<Vec<Rows<'w>>> {
    let sparse = &storage.sparse;
    let mut infos: Vec<_> = sparse.iter(Realm::Simulated).map(|set| &**set.info()).collect();
    infos.retain(|info| !info.transient && selection.choice.has(*info));
    sort_by_name(&mut infos);
    let mut all = Vec::new();
    for set in infos.into_iter().filter_map(|info| sparse.get(info.index(), Realm::Simulated)) {
        let table = set.table();
        let runs = runs(table, set.rows_by_index(), selection);
        if !runs.is_empty() {
            all.push(Rows { table, columns: vec![column(table, set.info())?], runs });
        }
    }
    Ok(all)
}

/// The selected ones among `rows`, with consecutive ones joined.
fn runs(
    table: &Table,
    rows: impl Iterator<Item = usize>,
    selection: &Selection,
) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for row in rows.filter(|row| selection.has(table.entities()[*row])) {
        match runs.last_mut() {
            Some(run) if run.end == row => run.end += 1,
            _ => runs.push(row..row + 1),
        }
    }
    runs
}

fn column<'w>(table: &'w Table, info: &'w ComponentInfo) -> Result<Column<'w>> {
    Column::new(table, info).ok_or_else(|| TypeKind::Component.unsavable(info.name()))
}

fn relations<'w>(
    storage: &'w Storage,
    selection: &Selection,
) -> Result<Vec<(&'w Store, Vec<SavedLink>)>> {
    let mut all = Vec::new();
    for store in storage.relations.iter() {
        let name = store.info.name();
        let links = match selection.choice.has(&store.info) {
            true => store.saved_links(&|entity| selection.has(entity)),
            false => continue,
        };
        if !links.is_empty() {
            store.info.schema().ok_or_else(|| TypeKind::Relation.unsavable(name))?;
            all.push((store, links));
        }
    }
    check_distinct_names(TypeKind::Relation, all.iter().map(|(store, _)| store.info.name()))?;
    Ok(all)
}

fn sort_by_name(infos: &mut [&ComponentInfo]) {
    infos.cold_sort_by_key(|info| info.name());
}

/// Fails if one of the sorted `names` comes twice.
pub(crate) fn check_distinct_names<'a>(
    kind: TypeKind,
    names: impl Iterator<Item = &'a str>,
) -> Result<()> {
    let mut previous = None;
    for name in names {
        if previous.replace(name) == Some(name) {
            return Err(kind.ambiguous(name, &[]));
        }
    }
    Ok(())
}
