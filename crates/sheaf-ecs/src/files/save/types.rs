//! Finding the program's type for each name in a save.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use hashbrown::HashSet;

use super::audit::{Audit, Audited};
use super::conversion::{Conversion, TypeEntry};
use super::namesakes::{Candidate, Candidates, Familiarity, choose};
use crate::base::error::{Error, Format, Result, TypeKind};
use crate::base::schema::Schema;
use crate::files::known_types::linked_world;
use crate::storage::component::{ComponentType, Descriptor};
use crate::storage::relation::{Store, split_mark_name};
use crate::storage::resource::ResourceType;
use crate::system::Erased;
use crate::world::World;

/// What to do about types that the world does not know.
#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    pub(crate) keep_unknown: bool,
    pub(crate) registered_only: bool,
    /// Whether transient types are found like any other, as a prefab's are.
    pub(crate) finds_transient: bool,
    /// Whether anyone is told what was dropped.
    pub(crate) reports: bool,
    /// The types and fields that a store may lose. `None` unless a store is being opened.
    pub(crate) retired: Option<Vec<String>>,
}

impl Policy {
    pub(super) fn retires(&self, name: &str) -> bool {
        self.retired.iter().flatten().any(|retired| retired == name)
    }
}

/// What becomes of a saved type.
pub(crate) enum Found<T> {
    Known(T),
    /// The program does not have it, and it is to be kept as run-time data.
    Kept,
    /// It is transient or retired by now, so its values are passed over.
    Dropped,
}

/// The types that one world knows.
struct KnownTypes<'w> {
    components: Candidates<ComponentType>,
    relations: Candidates<&'w Store>,
    resources: Candidates<ResourceType>,
    /// The types of events and locals.
    kinds: Candidates<Erased>,
}

impl<'w> KnownTypes<'w> {
    fn of(world: &'w World, kinds: Vec<Erased>) -> Self {
        let components = world.storage().components.infos().map(|info| Candidate {
            item: info.kind.clone(),
            name: info.name().to_owned(),
            path: info.path,
            schema: info.schema().cloned(),
            transient: info.transient,
        });
        let relations = world.storage().relations.iter().map(|store| Candidate {
            item: store,
            name: store.info.name().to_owned(),
            path: store.path(),
            schema: store.info.schema().cloned(),
            transient: false,
        });
        let resources = world.resources().infos().map(|info| Candidate {
            item: info.kind.clone(),
            name: info.name().to_owned(),
            path: info.kind.path(),
            schema: info.schema().cloned(),
            transient: info.is_transient(),
        });
        let mut seen = HashSet::new();
        let kinds =
            kinds.into_iter().filter(|kind| seen.insert(kind.subject())).map(|kind| Candidate {
                item: kind,
                name: kind.describe().name().to_owned(),
                path: kind.path(),
                schema: kind.data().map(|data| data.schema().clone()),
                transient: kind.is_transient(),
            });
        Self {
            components: Candidates::of(components),
            relations: Candidates::of(relations),
            resources: Candidates::of(resources),
            kinds: Candidates::of(kinds),
        }
    }

    /// Every derived type in the program.
    fn linked() -> &'static KnownTypes<'static> {
        static KNOWN: OnceLock<KnownTypes<'static>> = OnceLock::new();
        KNOWN.get_or_init(|| {
            let world = linked_world();
            KnownTypes::of(world, world.systems().catalogue.all().collect())
        })
    }
}

/// Resolves a save's names, and notes what is dropped and kept.
pub(crate) struct Types<'w> {
    own: KnownTypes<'w>,
    /// The paths of the types that the world was told of.
    registered: HashSet<&'static str>,
    policy: Policy,
    /// The kind and current name of each type that was found, since two may not share one.
    taken: HashSet<(TypeKind, String)>,
    pub(crate) dropped: BTreeSet<String>,
    pub(crate) kept: BTreeSet<String>,
}

type Resolved<T> = Result<(Found<T>, Conversion)>;

impl<'w> Types<'w> {
    pub(crate) fn new(world: &'w World, policy: Policy) -> Self {
        let told = world.systems().catalogue.told().map(|kind| kind.path());
        let registered = world.registered().iter().copied().chain(told).collect();
        Self {
            own: KnownTypes::of(world, world.systems().system_kinds()),
            registered,
            policy,
            taken: Default::default(),
            dropped: Default::default(),
            kept: Default::default(),
        }
    }

    /// Lets the types that were found so far be found again.
    #[cfg(feature = "scene")]
    pub(super) fn allow_repeats(&mut self) {
        self.taken.clear();
    }

    pub(crate) fn component(&mut self, entry: TypeEntry) -> Resolved<ComponentType> {
        match split_mark_name(&entry.name).map(|mark| self.link_mark(mark)) {
            Some(Found::Known(mark)) => {
                let schema = mark.data.expect("a mark is `Data`").fns.schema();
                Ok((Found::Known(ComponentType::Rust(mark)), Conversion::to(entry, schema)?))
            }
            Some(Found::Dropped) => Ok((Found::Dropped, Conversion::none(entry))),
            _ => self.resolve(TypeKind::Component, entry, |known| &known.components),
        }
    }

    /// A mark of changed links goes where its relation does. It holds none of the user's data, so it
    /// is no reason to refuse a file, and nobody is told if it is dropped.
    fn link_mark(&mut self, (side, relation): (usize, &str)) -> Found<&'static Descriptor> {
        let store = self.search(TypeKind::Relation, relation, None, |known| &known.relations);
        let marks = store.ok().flatten().and_then(|store| store.item.info.marks);
        match marks.map(|marks| marks[side]) {
            Some(mark) if self.taken.insert((TypeKind::Component, mark.name().to_string())) => {
                Found::Known(mark)
            }
            None if self.policy.keep_unknown && !self.policy.retires(relation) => Found::Kept,
            _ => Found::Dropped,
        }
    }

    pub(crate) fn relation(&mut self, entry: TypeEntry) -> Resolved<&'w Store> {
        self.resolve(TypeKind::Relation, entry, |known| &known.relations)
    }

    pub(crate) fn resource(&mut self, entry: TypeEntry) -> Resolved<ResourceType> {
        self.resolve(TypeKind::Resource, entry, |known| &known.resources)
    }

    pub(crate) fn event(&mut self, entry: TypeEntry) -> Resolved<Erased> {
        self.resolve(TypeKind::Event, entry, |known| &known.kinds)
    }

    pub(crate) fn local(&mut self, entry: TypeEntry) -> Resolved<Erased> {
        self.resolve(TypeKind::Local, entry, |known| &known.kinds)
    }

    /// A component of which only removals are saved, so that it need not be `Data`.
    pub(crate) fn removed(&mut self, name: &str) -> Result<Found<ComponentType>> {
        Ok(match self.search(TypeKind::Component, name, None, |known| &known.components)? {
            Some(found) if found.transient => Found::Dropped,
            Some(found) => Found::Known(found.item.clone()),
            None if self.policy.retires(name) => Found::Dropped,
            None => Found::Kept,
        })
    }

    fn resolve<T: Clone + Audited>(
        &mut self,
        kind: TypeKind,
        entry: TypeEntry,
        listing: for<'a> fn(&'a KnownTypes<'w>) -> &'a Candidates<T>,
    ) -> Resolved<T> {
        let found = self.search(kind, &entry.name, Some(&entry.schema), listing)?;
        let is_passed_over = |found: &Candidate<T>| found.transient && !self.policy.finds_transient;
        if found.map_or_else(|| self.policy.retires(&entry.name), is_passed_over) {
            self.dropped.insert(entry.name.clone());
            return Ok((Found::Dropped, Conversion::none(entry)));
        }
        let Some(Candidate { item, name, schema, .. }) = found else {
            self.kept.insert(entry.name.clone());
            return Ok((Found::Kept, Conversion::none(entry)));
        };
        let schema = schema.as_ref().ok_or_else(|| kind.unsavable(name))?;
        let mut conversion = Conversion::to(entry, schema)?;
        let is_audited =
            self.policy.retired.is_some() || (self.policy.reports && schema.has_free_form());
        conversion.audit = is_audited.then(|| Audit::new(schema, item).into());
        let resolved = (Found::Known(item.clone()), conversion);
        let name = name.clone();
        // Any number of systems can have a local of one type.
        if let Some((_, name)) =
            self.taken.replace((kind, name)).filter(|_| kind != TypeKind::Local)
        {
            let problem = format!("several of its {kind}s answer to `{name}`");
            return Err(Error::UnfitSave { problem: problem.into() });
        }
        Ok(resolved)
    }

    /// Looks among the world's own types and those that are only linked. `None` for one to be kept.
    fn search<T>(
        &self,
        kind: TypeKind,
        name: &str,
        saved: Option<&Schema>,
        listing: for<'a> fn(&'a KnownTypes<'w>) -> &'a Candidates<T>,
    ) -> Result<Option<&Candidate<T>>> {
        let standing = |one: &Candidate<T>| {
            // A type that was defined at run time has no Rust path, and cannot be there by accident.
            let is_registered = self.registered.contains(one.path) || !one.path.contains("::");
            if is_registered { Familiarity::Registered } else { Familiarity::Used }
        };
        let own = listing(&self.own).holders(name);
        let mut holders: Vec<_> = own.map(|one| (one, standing(one))).collect();
        // Listing the whole program takes time, and cannot give a better match than an exact one.
        if !holders.iter().any(|(one, _)| one.is_exactly(name, saved) && saved.is_some()) {
            let within = if self.policy.registered_only { "sheaf_ecs::" } else { "" };
            let is_new = |one: &&Candidate<T>| holders.iter().all(|(own, _)| own.path != one.path);
            let linked = listing(KnownTypes::linked()).holders(name).filter(is_new);
            let linked = linked.filter(|one| one.path.starts_with(within));
            holders.append(&mut linked.map(|one| (one, Familiarity::Linked)).collect());
        }
        let found = choose(kind, name, saved, &holders)?;
        if found.is_none() && !self.policy.keep_unknown && !self.policy.retires(name) {
            return Err(kind.unknown(name, None, Some(Format::Save)));
        }
        Ok(found)
    }
}
