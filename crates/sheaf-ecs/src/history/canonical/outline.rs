//! Which parts of a world are its state, and in what order they are written.

use std::ops::Range;

use hashbrown::HashSet;

use super::{Choice, Column, Eras, Held, Item, KeptData, LogState, SystemState};
use crate::base::entity::{Entity, TableId};
use crate::base::error::{Result, TypeKind};
use crate::base::sort::ColdSort;
use crate::storage::Table;
use crate::storage::component::{ComponentIndex, ComponentInfo};
use crate::storage::relation::{SavedLink, Store};
use crate::world::World;

/// What to leave out. The default leaves out nothing.
#[derive(Default)]
pub(crate) struct Selection {
    /// If given, the other entities are left out, and so is what systems remember.
    pub(crate) only: Option<HashSet<Entity>>,
    /// Its names are resolved.
    pub(crate) choice: Choice,
}

impl Selection {
    fn has(&self, entity: Entity) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&entity))
    }
}

/// Rows of a table or of a sparse set.
pub(crate) struct Rows<'w> {
    pub(crate) table: &'w Table,
    /// Sorted by name.
    pub(crate) columns: Vec<Column<'w>>,
    /// The rows to write, in order.
    pub(crate) runs: Vec<Range<usize>>,
}

/// A world's state, sorted and checked to be `Data`. It has nothing that is empty or transient.
pub(crate) struct Outline<'w> {
    pub(crate) world: &'w World,
    /// Sorted by name; a component's position here is its number in the frames.
    pub(crate) components: Vec<&'w ComponentInfo>,
    /// In query order.
    pub(crate) tables: Vec<Rows<'w>>,
    /// By name, with their rows by entity index.
    pub(crate) sets: Vec<Rows<'w>>,
    pub(crate) relations: Vec<(&'w Store, Vec<SavedLink>)>,
    pub(crate) keys: Vec<(&'w str, Entity)>,
    /// Each state's tag and the entities that covering it paused or disabled, bottom first.
    pub(crate) states: Vec<(&'w ComponentInfo, Vec<Entity>)>,
    pub(crate) resources: Vec<Item<'w>>,
    pub(crate) systems: Vec<SystemState<'w>>,
    pub(crate) events: Vec<LogState<'w>>,
    pub(crate) removals: Vec<LogState<'w>>,
    pub(crate) eras: Eras,
    /// See [`World::guest_lists`].
    pub(crate) guests: Vec<(u32, Vec<Entity>)>,
}

impl<'w> Outline<'w> {
    /// Fails if a type that is in use is not `Data`, or shares its name with another.
    pub(crate) fn new(world: &'w World, selection: &Selection) -> Result<Self> {
        let (systems, events, mut removals) = match selection.only {
            None => (world.system_states()?, world.event_states()?, world.removal_states()),
            Some(_) => Default::default(),
        };
        removals.retain(|log| selection.choice.has_named(TypeKind::Component, &log.name));
        let keys = world.keys().iter().filter(|_| selection.choice.has_keys());
        distinct(TypeKind::Event, events.iter().map(|log| &*log.name))?;
        distinct(TypeKind::Component, removals.iter().map(|log| &*log.name))?;
        let (tables, sets) = (tables(world, selection)?, sets(world, selection)?);
        let states = states(world, selection)?;
        let columns = tables.iter().chain(&sets).flat_map(|rows| &rows.columns);
        let used = columns.map(|column| column.info).chain(states.iter().map(|state| state.0));
        let mut seen = vec![false; world.storage.components.infos().count()];
        let mut components: Vec<_> =
            used.filter(|info| !std::mem::replace(&mut seen[info.index().get()], true)).collect();
        sort_by_name(&mut components);
        distinct(TypeKind::Component, components.iter().map(|info| info.name()))?;
        Ok(Self {
            world,
            components,
            tables,
            sets,
            relations: relations(world, selection)?,
            keys: keys.filter(|(_, holder)| selection.has(*holder)).collect(),
            states,
            resources: resources(world, selection)?,
            eras: Eras::of(&systems),
            guests: if selection.only.is_none() { world.guest_lists() } else { Vec::new() },
            systems,
            events,
            removals,
        })
    }

    /// The schema of every type that is written.
    #[cfg(feature = "save")]
    pub(crate) fn schemas(&self) -> impl Iterator<Item = &crate::Schema> {
        let components = self.components.iter().filter_map(|info| info.schema());
        let relations = self.relations.iter().filter_map(|(store, _)| store.info.schema());
        let locals = self.systems.iter().flat_map(|system| system.locals.iter().flatten());
        let items = self.resources.iter().chain(locals).map(|item| item.value.schema());
        components.chain(relations).chain(items).chain(self.events.iter().map(|log| log.schema))
    }

    /// The number of one of [`components`](Self::components).
    pub(crate) fn number(&self, info: &ComponentInfo) -> usize {
        self.components.partition_point(|other| other.name() < info.name())
    }
}

fn tables<'w>(world: &'w World, selection: &Selection) -> Result<Vec<Rows<'w>>> {
    let storage = &world.storage;
    let mut all = Vec::new();
    for info in world.tables() {
        let Some(&first) = info.entities().first() else { continue };
        let TableId(id) = storage.entities.locate(first)?.table;
        let table = &storage.tables[id as usize];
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
    Ok(all)
}

fn sets<'w>(world: &'w World, selection: &Selection) -> Result<Vec<Rows<'w>>> {
    let sparse = &world.storage.sparse;
    let mut infos: Vec<_> = sparse.iter().map(|set| &**set.info()).collect();
    infos.retain(|info| !info.transient && selection.choice.has(*info));
    sort_by_name(&mut infos);
    let mut all = Vec::new();
    for set in infos.into_iter().filter_map(|info| sparse.get(info.index())) {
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
    world: &'w World,
    selection: &Selection,
) -> Result<Vec<(&'w Store, Vec<SavedLink>)>> {
    let mut all = Vec::new();
    for store in world.storage.relations.iter() {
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
    distinct(TypeKind::Relation, all.iter().map(|(store, _)| store.info.name()))?;
    Ok(all)
}

fn states<'w>(
    world: &'w World,
    selection: &Selection,
) -> Result<Vec<(&'w ComponentInfo, Vec<Entity>)>> {
    let info = |tag: ComponentIndex| &**world.storage.components.info(tag);
    let mut all = Vec::new();
    for (tag, entry) in world.states.stack.iter().map(|entry| (info(entry.tag), entry)) {
        if !tag.transient && selection.choice.has(tag) {
            tag.schema().ok_or_else(|| TypeKind::Component.unsavable(tag.name()))?;
            let covered = entry.covered.iter().filter(|entity| selection.has(**entity));
            all.push((tag, covered.copied().collect()));
        }
    }
    Ok(all)
}

fn resources<'w>(world: &'w World, selection: &Selection) -> Result<Vec<Item<'w>>> {
    let choice = &selection.choice;
    world.resources.check_none_lent(&|info| choice.has(info))?;
    let mut all = Vec::new();
    for info in world.resources.infos().filter(|info| !info.is_transient()) {
        let Some(value) = world.resources.get_at(info.position) else { continue };
        if let Some(KeptData { resources: kept }) = value.downcast_ref() {
            let kept = kept.iter().filter(|one| choice.has_named(TypeKind::Resource, &one.name));
            all.extend(kept.map(|one| one.item()));
        } else if choice.has(info) {
            let data = info.descriptor.data;
            let data = data.ok_or_else(|| TypeKind::Resource.unsavable(info.name()))?;
            all.push(Item { name: info.name().to_owned(), value: Held::Rust(data.fns, value) });
        }
    }
    all.cold_sort_by(|a, b| a.name.cmp(&b.name));
    distinct(TypeKind::Resource, all.iter().map(|item| &*item.name))?;
    Ok(all)
}

fn sort_by_name(infos: &mut [&ComponentInfo]) {
    infos.cold_sort_by_key(|info| info.name());
}

/// `names` are sorted.
fn distinct<'a>(kind: TypeKind, names: impl Iterator<Item = &'a str>) -> Result<()> {
    let mut previous = None;
    for name in names {
        if previous.replace(name) == Some(name) {
            return Err(kind.ambiguous(name, &[]));
        }
    }
    Ok(())
}
