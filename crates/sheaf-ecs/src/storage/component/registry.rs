//! The components that one world knows.

use std::alloc::Layout;
use std::any::TypeId;
use std::fmt;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;

use super::columns::{MAX_COLUMNS, lane_count};
use super::descriptor::stable_hash;
use super::{ComponentType, DataOps, Defined, Names};
use super::{Descriptor, Disabled, Factory, LaneLayout, Membership, Requirements, StorageKind};
use crate::base::error::{Error, Result, TypeKind};
use crate::base::memory::{DropFn, Element, TypeMap};
use crate::base::name::TypeName;
use crate::base::schema::Schema;
use crate::base::schema::plain::PlainField;
use crate::base::serial::next_serial;

/// A component's position in its world's registry. Nothing visible is ordered by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ComponentIndex(u32);

impl ComponentIndex {
    /// Stands for a type that the world has never seen; no table or set has it.
    pub(crate) const UNKNOWN: Self = Self(u32::MAX);
    pub(crate) const DISABLED: Self = Self(0);

    #[inline(always)]
    pub(crate) fn get(self) -> usize {
        self.0 as usize
    }
}

impl Default for ComponentIndex {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

/// Identifies a component in the world that registered it, and in no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ComponentId {
    index: ComponentIndex,
    /// A number that no other component's id has.
    serial: u64,
}

impl ComponentId {
    /// Meaningful once [`Registry::resolve`] has accepted the id.
    #[inline(always)]
    pub(crate) fn index(self) -> ComponentIndex {
        self.index
    }
}

/// What a world knows about a component.
pub struct ComponentInfo {
    id: ComponentId,
    name: Arc<str>,
    /// The full path of the Rust type.
    pub(crate) path: &'static str,
    /// Hashes of the stable name and of the type's path, which order the tables.
    pub(crate) rank: (u64, u64),
    pub(crate) layout: Layout,
    /// Where each separately stored part lies in a value. Empty for a bare tag in a table.
    pub(crate) lanes: Box<[LaneLayout]>,
    pub(crate) storage: StorageKind,
    pub(crate) tracked: bool,
    pub(crate) transient: bool,
    pub(crate) drop: Option<DropFn>,
    pub(crate) kind: ComponentType,
    pub(crate) data: Option<Arc<dyn DataOps>>,
    /// The factory of its default, kept so that equal changes have equal signatures.
    default: OnceLock<Factory>,
    /// Whether a value may change through `&`. The answer is cached, since every snapshot asks for
    /// it.
    shared_writes: OnceLock<bool>,
    /// The plain fields of a Rust type, once they were asked for.
    pub(super) rust_leaves: OnceLock<Vec<PlainField>>,
    pub(crate) requirements: Vec<Factory>,
    /// Whether any of those, or of theirs, is transient. It is kept since every restore asks.
    pub(in crate::storage) needs_transient: OnceLock<bool>,
}

impl ComponentInfo {
    /// The component's id in this world.
    pub fn id(&self) -> ComponentId {
        self.id
    }

    /// The stable name: the identifier or the `name` option, plus any generic arguments.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How the values are stored.
    pub fn storage(&self) -> StorageKind {
        self.storage
    }

    /// The size of one value in bytes; 0 for a tag.
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// Whether changes are tracked per row.
    pub fn is_tracked(&self) -> bool {
        self.tracked
    }

    /// Whether the component is outside the world's state.
    pub fn is_transient(&self) -> bool {
        self.transient
    }

    /// Whether a transaction can undo writes to it: it is neither `single_version` nor `transient`.
    #[inline]
    pub fn is_versioned(&self) -> bool {
        !self.transient
            && !matches!(self.kind, ComponentType::Rust(Descriptor { single_version: true, .. }))
    }

    /// Whether checksums and comparisons cover it: it is neither `no_checksum` nor `transient`.
    pub(crate) fn is_checksummed(&self) -> bool {
        !self.transient
            && !matches!(self.kind, ComponentType::Rust(Descriptor { no_checksum: true, .. }))
    }

    /// What its values are made of, if it is [`Data`](crate::Data).
    pub fn schema(&self) -> Option<&Schema> {
        self.data.as_deref().map(DataOps::schema)
    }

    /// Whether its values are known to be `Clone`.
    #[inline]
    pub fn is_clone(&self) -> bool {
        self.kind.is_clone()
    }

    /// Whether its values are known to be `Copy`.
    pub(crate) fn is_copy(&self) -> bool {
        self.is_clone() && self.cloner().is_none()
    }

    /// Whether a value may change through `&`, so that old stamps prove nothing.
    #[inline]
    pub(crate) fn has_shared_writes(&self) -> bool {
        let look_up = || !self.is_runtime() && self.schema().is_some_and(Schema::has_shared_writes);
        *self.shared_writes.get_or_init(look_up)
    }

    /// What clones runs of its first lane. Without one, a component that is `Clone` is copied as bytes.
    pub(crate) fn cloner(&self) -> Option<Element> {
        match self.kind {
            ComponentType::Rust(descriptor) => descriptor.cloner,
            _ => self.drop.map(|_| Element::cloned(crate::Value::clone)),
        }
    }

    /// Whether it came from [`World::define_component`](crate::World::define_component).
    pub fn is_runtime(&self) -> bool {
        matches!(self.kind, ComponentType::Defined(_))
    }

    /// How many lanes its column has, with those of its ticks.
    #[inline]
    pub(crate) fn lane_count(&self) -> usize {
        lane_count(self.lanes.len(), self.tracked)
    }

    /// Whether one lane holds whole values, so that they can be borrowed in place.
    #[inline]
    pub(crate) fn is_stored_whole(&self) -> bool {
        matches!(*self.lanes, [lane] if lane.layout == self.layout)
    }

    /// Makes the default of its schema.
    pub(crate) fn default_factory(&self) -> Result<Factory> {
        if let Some(factory) = self.default.get() {
            return Ok(factory.clone());
        }
        let factory = self.kind.factory(None)?;
        Ok(self.default.get_or_init(|| factory).clone())
    }

    /// Whether this is one of the hidden tags that record membership of an archetype.
    pub fn is_membership(&self) -> bool {
        self.membership().is_some()
    }

    /// Whether it is a hidden tag whose ticks say when an entity's links changed.
    pub(crate) fn is_link_mark(&self) -> bool {
        crate::storage::relation::split_mark_name(self.name()).is_some()
    }

    /// Whether it is the hidden tag of the entities that were given their state.
    pub(crate) fn is_state_mark(&self) -> bool {
        self.name() == "sheaf::StateGiven"
    }

    pub(crate) fn membership(&self) -> Option<&'static Membership> {
        match self.kind {
            ComponentType::Rust(descriptor) => descriptor.membership,
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn index(&self) -> ComponentIndex {
        self.id.index
    }

    #[inline(always)]
    pub(crate) fn is_sparse(&self) -> bool {
        self.storage == StorageKind::Sparse
    }

    pub(crate) fn type_name(&self) -> TypeName {
        TypeName::text(self.name.clone())
    }
}

impl fmt::Debug for ComponentInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut info = f.debug_struct("ComponentInfo");
        info.field("name", &self.name).field("storage", &self.storage).finish_non_exhaustive()
    }
}

#[derive(Clone)]
pub(crate) struct Registry {
    infos: Vec<Arc<ComponentInfo>>,
    by_type: TypeMap<ComponentIndex>,
    /// Run-time components, by their definitions' serial numbers.
    by_definition: HashMap<u64, ComponentIndex>,
    /// How many run-time components have each name.
    namesakes: HashMap<Arc<str>, u32>,
    /// The number of columns of all run-time components together.
    columns: usize,
    /// The first lookup by name makes this, since it builds every schema.
    names: OnceLock<Names>,
    /// The tags of the states on the stack, bottom first, and then of the others that are defined.
    pub(crate) state_tags: Vec<ComponentIndex>,
    /// The marks of changed links that the world keeps up to date. A load may register others.
    pub(crate) live_marks: Vec<ComponentIndex>,
    /// Whether any of the components has hooks.
    pub(crate) has_hooks: bool,
    /// Whether the world has hooks, an observer of changes, a log of removals or an open transaction.
    /// If not, this is all that a change looks at. It is kept here because any change may register
    /// the first component that has hooks.
    pub(crate) is_watched: bool,
}

impl Default for Registry {
    fn default() -> Self {
        let mut registry = Self {
            infos: Vec::with_capacity(8),
            by_type: TypeMap::default(),
            by_definition: HashMap::new(),
            namesakes: HashMap::new(),
            columns: 0,
            names: OnceLock::new(),
            state_tags: Vec::new(),
            live_marks: Vec::new(),
            has_hooks: false,
            is_watched: false,
        };
        registry.register(Descriptor::of::<Disabled>());
        registry
    }
}

impl Registry {
    /// [`ComponentIndex::UNKNOWN`] if the type is not registered.
    #[inline(always)]
    pub(crate) fn index_of(&self, type_id: TypeId) -> ComponentIndex {
        self.by_type.read(type_id, |index| *index)
    }

    #[inline(always)]
    pub(crate) fn info(&self, index: ComponentIndex) -> &Arc<ComponentInfo> {
        &self.infos[index.get()]
    }

    /// `None` for [`ComponentIndex::UNKNOWN`].
    pub(crate) fn get(&self, index: ComponentIndex) -> Option<&Arc<ComponentInfo>> {
        self.infos.get(index.get())
    }

    pub(crate) fn infos(&self) -> impl Iterator<Item = &Arc<ComponentInfo>> {
        self.infos.iter()
    }

    /// Whether one entity could have every component, as in nearly any world.
    #[inline]
    pub(crate) fn all_fit_one_entity(&self) -> bool {
        self.columns <= MAX_COLUMNS
    }

    /// Fails for the id of another world.
    #[inline]
    pub(crate) fn resolve(&self, id: ComponentId) -> Result<&Arc<ComponentInfo>> {
        match self.infos.get(id.index.get()) {
            Some(info) if info.id == id => Ok(info),
            _ => Err(Error::ForeignComponent),
        }
    }

    /// The distinct components among `ids`, in order, except hidden tags, which no edit changes.
    pub(crate) fn indexes(&self, ids: &[ComponentId]) -> Result<Vec<ComponentIndex>> {
        let mut indexes = Vec::with_capacity(ids.len());
        for id in ids {
            let info = self.resolve(*id)?;
            if !info.is_membership() && !indexes.contains(&info.index()) {
                indexes.push(info.index());
            }
        }
        Ok(indexes)
    }

    /// As [`indexes`](Self::indexes), each with the factory of its default.
    pub(crate) fn defaults(&self, ids: &[ComponentId]) -> Result<Vec<(ComponentIndex, Factory)>> {
        let indexes = self.indexes(ids)?.into_iter();
        indexes.map(|index| Ok((index, self.info(index).default_factory()?))).collect()
    }

    pub(crate) fn names(&self) -> &Names {
        self.names.get_or_init(|| Names::of(self.infos().map(|info| (info.name(), info.schema()))))
    }

    /// The one component with this stable name or alias.
    pub(crate) fn named(&self, name: &str) -> Result<&Arc<ComponentInfo>> {
        let path = |position: usize| self.infos[position].path;
        Ok(&self.infos[self.names().find(name, path, TypeKind::Component)?])
    }

    #[inline]
    pub(crate) fn register(&mut self, descriptor: &'static Descriptor) -> ComponentIndex {
        match self.index_of(descriptor.type_id) {
            ComponentIndex::UNKNOWN => self.add(descriptor),
            known => known,
        }
    }

    #[cold]
    fn add(&mut self, descriptor: &'static Descriptor) -> ComponentIndex {
        let mut requirements = Requirements::default();
        (descriptor.requirements)(&mut requirements);
        let index = ComponentIndex(self.infos.len() as u32);
        let name = descriptor.naming.name();
        let has_lanes = descriptor.is_sparse() || !descriptor.is_bare_tag();
        self.push(ComponentInfo {
            id: ComponentId { index, serial: next_serial() },
            rank: (stable_hash(&name), stable_hash((descriptor.naming.path)())),
            name: name.into(),
            path: (descriptor.naming.path)(),
            layout: descriptor.layout,
            lanes: if has_lanes { (descriptor.lanes)().into() } else { Box::default() },
            storage: descriptor.storage,
            tracked: descriptor.tracked,
            transient: descriptor.transient,
            drop: descriptor.drop,
            kind: ComponentType::Rust(descriptor),
            default: OnceLock::new(),
            shared_writes: OnceLock::new(),
            rust_leaves: OnceLock::new(),
            needs_transient: OnceLock::new(),
            data: descriptor.data.map(|data| Arc::new(data) as _),
            requirements: requirements.0,
        });
        *self.by_type.get_or_insert(descriptor.type_id) = index;
        self.has_hooks |= descriptor.hooks.is_some();
        self.is_watched |= self.has_hooks;
        index
    }

    #[inline]
    pub(crate) fn register_type(&mut self, kind: &ComponentType) -> ComponentIndex {
        match kind {
            ComponentType::Rust(descriptor) => self.register(descriptor),
            ComponentType::Defined(defined) => match self.by_definition.get(&defined.serial) {
                Some(known) => *known,
                None => self.add_defined(defined),
            },
        }
    }

    #[cold]
    fn add_defined(&mut self, defined: &Arc<Defined>) -> ComponentIndex {
        let index = ComponentIndex(self.infos.len() as u32);
        let name = defined.name.clone();
        // With no type path to tell namesakes apart, the order of their definitions does.
        let namesakes = self.namesakes.entry(name.clone()).or_default();
        *namesakes += 1;
        let rank = (stable_hash(&name), stable_hash(&format!("{name} {namesakes}")));
        self.push(ComponentInfo {
            id: ComponentId { index, serial: next_serial() },
            name,
            path: "a run-time component",
            rank,
            layout: defined.layout,
            lanes: defined.lanes(),
            storage: defined.storage(),
            tracked: defined.options.tracked,
            transient: defined.options.transient,
            drop: defined.drop_fn(),
            kind: ComponentType::Defined(defined.clone()),
            data: Some(defined.clone()),
            default: OnceLock::new(),
            shared_writes: OnceLock::new(),
            rust_leaves: OnceLock::new(),
            needs_transient: OnceLock::new(),
            requirements: Vec::new(),
        });
        self.columns += defined.columns;
        self.by_definition.insert(defined.serial, index);
        index
    }

    /// Sets the requirements of a run-time component, which nothing may have used yet.
    #[cfg(feature = "scene")]
    pub(crate) fn set_requirements(&mut self, index: ComponentIndex, requirements: Vec<Factory>) {
        let info = Arc::get_mut(&mut self.infos[index.get()]).expect("no table has it yet");
        info.requirements = requirements;
    }

    fn push(&mut self, info: ComponentInfo) {
        if let Some(names) = self.names.get_mut() {
            names.add(self.infos.len(), info.name(), info.schema());
        }
        self.infos.push(Arc::new(info));
    }
}
