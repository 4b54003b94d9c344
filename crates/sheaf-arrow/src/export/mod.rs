//! Chooses entities and columns, and gives them as record batches or as a file.

mod arrays;
mod batches;
pub(crate) mod columns;
mod copy;
pub(crate) mod formats;
mod text;
mod types;

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use arrow_array::RecordBatch;
pub use batches::Batches;
pub(crate) use batches::Plan;
use columns::Column;
pub use formats::Format;
use sheaf_ecs::runtime::DynamicQuery;
use sheaf_ecs::{ComponentId, ComponentInfo, Disabled, Transient, World};

use crate::error::{Error, Result};
use crate::new_file::write_new;

/// Says which entities become rows, and what of them becomes columns. It can be used many times.
///
/// The first column is `entity`, and rows come in query order.
#[derive(Clone, Debug)]
#[must_use]
pub struct Export {
    /// `None` stands for the whole world.
    query: Option<DynamicQuery>,
    components: Option<Vec<ComponentId>>,
    left_out: Vec<ComponentId>,
    relations: Option<Vec<String>>,
    has_keys: bool,
}

impl Export {
    /// Every entity that a save would hold, with the components, keys and relations that are in use.
    pub fn world() -> Self {
        Self {
            query: None,
            components: None,
            left_out: Vec::new(),
            relations: None,
            has_keys: false,
        }
    }

    /// The entities that `query` matches, with the components that it says they have or may have.
    pub fn query(query: DynamicQuery) -> Self {
        Self { query: Some(query), ..Self::world() }
    }

    /// Gives columns to exactly these components. They are null for an entity that lacks one.
    pub fn components(mut self, components: impl IntoIterator<Item = ComponentId>) -> Self {
        self.components = Some(components.into_iter().collect());
        self
    }

    /// Gives no columns to these components.
    pub fn without(mut self, components: impl IntoIterator<Item = ComponentId>) -> Self {
        self.left_out.extend(components);
        self
    }

    /// Gives columns to exactly these relations. One that is not `Data` has none for its payload.
    pub fn relations(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.relations = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Adds the column `key`.
    pub fn keys(mut self) -> Self {
        self.has_keys = true;
        self
    }

    /// All the rows in one batch. Numbers cost about as much as copying them.
    pub fn to_batch(&self, world: &World) -> Result<RecordBatch> {
        self.plan(world)?.batches(world)?.into_one()
    }

    /// The rows in batches of up to 65,536, each of which is made when it is asked for.
    pub fn batches<'w>(&self, world: &'w World) -> Result<Batches<'w>> {
        self.plan(world)?.batches(world)
    }

    /// Writes the table to a new file, which appears whole or not at all. Fails if `path` exists.
    pub fn write_to_path(
        &self,
        world: &World,
        path: impl AsRef<Path>,
        format: Format,
    ) -> Result<()> {
        let path = path.as_ref();
        let batches = self.batches(world)?;
        write_new(path, |out| format.write(batches, out, &|cause| Error::io("write", path, cause)))
    }

    /// Writes the table to `out`, a batch at a time.
    pub fn write(&self, world: &World, mut out: impl Write + Send, format: Format) -> Result<()> {
        let failed = |source| Error::Io { action: "write the table".to_owned(), source };
        format.write(self.batches(world)?, &mut out, &failed)?;
        out.flush().map_err(failed)
    }

    /// Whether the columns depend on what the world holds at the moment.
    pub(crate) fn has_open_columns(&self) -> bool {
        self.query.is_none() && self.components.is_none()
    }

    /// This export, with no keys and no relations but those that it names.
    pub(crate) fn as_stated(&self, world: &World) -> Self {
        Self { query: Some(self.rows(world)), ..self.clone() }
    }

    pub(crate) fn plan(&self, world: &World) -> Result<Plan> {
        let is_whole = self.query.is_none();
        let mut components = match (&self.components, &self.query) {
            (Some(chosen), _) => chosen.clone(),
            (None, Some(query)) => query.components().collect(),
            (None, None) => components_in_use(world),
        };
        let mut seen: HashSet<_> = self.left_out.iter().copied().collect();
        components.retain(|component| seen.insert(*component));

        let mut columns = vec![Column::entity()];
        if self.has_keys || (is_whole && world.keys().iter().any(|(_, one)| !one.is_transient())) {
            columns.push(Column::key());
        }
        for component in &components {
            columns.extend(Column::of_component(world.component_info(*component)?)?);
        }
        let relations = match &self.relations {
            Some(chosen) => chosen.clone(),
            None if is_whole => relations_in_use(world)?,
            None => Vec::new(),
        };
        for relation in relations {
            columns.extend(Column::of_relation(world, &relation)?);
        }
        Plan::new(self.rows(world).optional(components), columns)
    }

    fn rows(&self, world: &World) -> DynamicQuery {
        self.query.clone().unwrap_or_else(|| {
            DynamicQuery::new()
                .optional(world.component_info_of::<Disabled>().map(ComponentInfo::id))
                .not(world.component_info_of::<Transient>().map(ComponentInfo::id))
        })
    }
}

/// The components of the state that some entity has, by name. Of the hidden ones, only those that
/// record an archetype are listed.
fn components_in_use(world: &World) -> Vec<ComponentId> {
    let listed: HashSet<_> = world.component_types().map(ComponentInfo::id).collect();
    let tables = world.tables().chain(world.sparse_tables());
    let filled = tables.filter(|table| table.entities().first().is_some_and(|e| !e.is_transient()));
    let mut infos: Vec<_> = filled.flat_map(|table| table.components()).collect();
    infos.retain(|info| !info.is_transient());
    infos.retain(|info| listed.contains(&info.id()) || info.is_membership());
    infos.sort_by_key(|info| info.name());
    infos.into_iter().map(ComponentInfo::id).collect()
}

fn relations_in_use(world: &World) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for info in world.relation_types() {
        if world.relation_values(info.name())?.iter().any(|(source, ..)| !source.is_transient()) {
            names.push(info.name().to_owned());
        }
    }
    Ok(names)
}
