//! A world's prefabs, and adding or replacing some in one step.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;

use super::placeholder;
use super::{Prefab, PrefabProblem, Template};
use crate::base::error::{Error, Result};
use crate::base::graph::{Finding, depth_first};
use crate::model::scene_records::RecordedPrefabs;
use crate::storage::bundle::{Bundle, Supply};
use crate::world::{Guard, Recipe, World};

/// What can be spawned follows from the program's definitions and from the records of scenes.
#[derive(Default)]
pub(crate) struct Prefabs {
    pub(super) named: HashMap<Arc<str>, Arc<LibraryEntry>>,
    /// What the program has defined, also where a scene's prefab of that name hides it.
    pub(super) coded: CodedPrefabs,
    /// Changes whenever `coded` does.
    revision: u64,
    /// The records that `named` follows.
    pub(super) records: Arc<RecordedPrefabs>,
    /// The prefabs that lack a type or a base, with the reason. None of them is in `named`.
    pub(super) unresolved: BTreeMap<Arc<str>, Box<str>>,
}

pub(crate) type CodedPrefabs = BTreeMap<Arc<str>, PrefabDefinition>;

pub(super) struct LibraryEntry {
    /// The definition is kept so that the prefab can be resolved again when a base is replaced.
    pub(super) definition: PrefabDefinition,
    pub(super) template: Arc<Template>,
    pub(super) recipe: Arc<Recipe>,
    /// A recipe that has a tree, which overrides need if they hold placeholders.
    pub(super) tree_recipe: Arc<Recipe>,
}

impl LibraryEntry {
    pub(super) fn new(definition: PrefabDefinition, template: Arc<Template>) -> Arc<Self> {
        let root = &template.nodes[0];
        let recipe_with = |tree| {
            let factories = root.values.iter().map(|slot| slot.factory.clone()).collect();
            Arc::new(Recipe { supply: Supply::new(factories, root.tags.clone()), tree })
        };
        let tree_recipe = recipe_with(Some(template.clone() as _));
        let recipe = if template.is_plain() { recipe_with(None) } else { tree_recipe.clone() };
        Arc::new(Self { definition, template, recipe, tree_recipe })
    }

    #[inline(always)]
    pub(super) fn recipe_for<B: Bundle>(&self, overrides: &B) -> &Arc<Recipe> {
        if placeholder::is_in(overrides) { &self.tree_recipe } else { &self.recipe }
    }
}

#[derive(Clone)]
pub(crate) struct PrefabDefinition {
    pub(super) name: Arc<str>,
    pub(super) prefab: Prefab,
    /// The bundle whose `prefab` option first took the name, with its path.
    pub(super) bundle: Option<(TypeId, &'static str)>,
}

impl PrefabDefinition {
    pub(super) fn new(name: Arc<str>, prefab: Prefab) -> Self {
        Self { name, prefab, bundle: None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfTaken {
    Fail,
    Replace,
}

/// The definitions to resolve. They are sorted, so that the order in which they came does not
/// decide which error is reported.
type PendingPrefabs = BTreeMap<Arc<str>, PrefabDefinition>;

impl Prefabs {
    #[inline]
    pub(super) fn entry(&self, name: &str) -> Result<&LibraryEntry> {
        self.named.get(name).map(|entry| &**entry).ok_or_else(|| self.missing(name))
    }

    #[cold]
    fn missing(&self, name: &str) -> Error {
        match self.unresolved.get(name) {
            Some(problem) => {
                Error::UnresolvedPrefab { name: name.into(), problem: problem.clone() }
            }
            None => Error::NoSuchPrefab { name: name.into() },
        }
    }

    /// What the program has defined.
    pub(crate) fn coded(&self) -> &CodedPrefabs {
        &self.coded
    }

    #[inline]
    pub(crate) fn revision(&self) -> u64 {
        self.revision
    }

    /// Makes the prefabs of these names unresolved, and those that extend them. A name that has
    /// neither a record nor a definition goes altogether. Returns the entries that they had.
    pub(super) fn take_out(&mut self, mut names: Vec<Arc<str>>) -> Vec<Arc<LibraryEntry>> {
        let mut dependants = PendingPrefabs::new();
        self.add_dependants(names.clone(), &mut dependants);
        names.extend(dependants.into_keys());
        for name in &names {
            match self.records.by_name.contains_key(name) || self.coded.contains_key(name) {
                true => {
                    self.unresolved.insert(name.clone(), "a panic cut its definition short".into())
                }
                false => self.unresolved.remove(name),
            };
        }
        names.iter().filter_map(|name| self.named.remove(name)).collect()
    }

    /// The definitions, and those of the registered prefabs that they affect.
    fn pending(
        &self,
        definitions: Vec<PrefabDefinition>,
        if_taken: IfTaken,
    ) -> Result<PendingPrefabs> {
        let mut pending = PendingPrefabs::new();
        let mut replaced = Vec::new();
        for mut definition in definitions {
            let name = definition.name.clone();
            if name.trim().is_empty() {
                return Err(PrefabProblem::EmptyName.of(&name));
            }
            let old =
                self.coded.get(&name).or(self.named.get(&name).map(|entry| &entry.definition));
            if let Some(holder) = pending.get(&name).or(old.filter(|_| if_taken == IfTaken::Fail)) {
                let problem = match (holder.bundle, definition.bundle) {
                    (Some((_, first)), Some((_, second))) => {
                        PrefabProblem::ClaimedTwice { first: first.into(), second: second.into() }
                    }
                    _ => PrefabProblem::NameInUse,
                };
                return Err(problem.of(&name));
            }
            if let Some(old) = old {
                // Registering the bundle again must neither fail nor undo the replacement.
                definition.bundle = old.bundle;
                replaced.push(name.clone());
            }
            pending.insert(name, definition);
        }
        if !replaced.is_empty() {
            self.add_dependants(replaced, &mut pending);
        }
        Ok(pending)
    }

    fn add_dependants(&self, mut changed: Vec<Arc<str>>, pending: &mut PendingPrefabs) {
        let mut dependants = HashMap::<&str, Vec<&PrefabDefinition>>::new();
        for definition in self.named.values().map(|entry| &entry.definition) {
            for base in definition.prefab.needs() {
                dependants.entry(base).or_default().push(definition);
            }
        }
        while let Some(name) = changed.pop() {
            for dependant in dependants.remove(&*name).unwrap_or_default() {
                pending.entry(dependant.name.clone()).or_insert_with(|| dependant.clone());
                changed.push(dependant.name.clone());
            }
        }
    }

    /// Resolves each of `pending` after those that it needs.
    fn resolve(&self, pending: &PendingPrefabs) -> Result<HashMap<Arc<str>, Arc<Template>>> {
        let mut resolved = HashMap::<Arc<str>, Arc<Template>>::new();
        let definitions: Vec<_> = pending.values().collect();
        let position = |name| definitions.binary_search_by_key(&name, |one| &one.name).ok();
        let needs = |one: usize| definitions[one].prefab.needs();
        let edges = |one| needs(one).filter_map(|base| Some((position(base)?, base)));
        depth_first(definitions.len(), 0..definitions.len(), edges, |finding| match finding {
            Finding::Cycle(cycle, base) => {
                let names = cycle.iter().map(|one| &definitions[*one].name).chain([base]);
                let chain = names.map(|name| (**name).into()).collect();
                Err(PrefabProblem::Cycle { chain }.of(base))
            }
            Finding::Finished(one) => {
                let PrefabDefinition { name, prefab, .. } = definitions[one];
                let find = |base: &str| {
                    resolved.get(base).or_else(|| Some(&self.named.get(base)?.template))
                };
                if let Some(base) = needs(one).find(|base| find(base).is_none()) {
                    return Err(PrefabProblem::NoSuchBase { base: (**base).into() }.of(name));
                }
                let template = Template::resolve(prefab, |base| find(base).expect("it was found"));
                resolved
                    .insert(name.clone(), Arc::new(template.map_err(|problem| problem.of(name))?));
                Ok(())
            }
        })?;
        Ok(resolved)
    }
}

impl World {
    /// Stores all of the program's definitions, or none.
    pub(super) fn install_prefabs(
        &mut self,
        mut definitions: Vec<PrefabDefinition>,
        if_taken: IfTaken,
    ) -> Result<()> {
        let library = self.prefab_library();
        // A program may define its prefabs after a load, which has a scene's prefab of the same name.
        let is_hidden = |one: &mut PrefabDefinition| {
            let record = library.records.by_name.get(&one.name);
            if_taken == IfTaken::Fail
                && !library.coded.contains_key(&one.name)
                && record.is_some_and(|record| record.decode.is_some())
        };
        let hidden: Vec<_> = definitions.extract_if(.., is_hidden).collect();
        let names: Vec<_> = definitions.iter().map(|one| one.name.clone()).collect();
        // Dropped last, as a value's `Drop` may panic.
        let _replaced = self.install_definitions(definitions, if_taken)?;
        self.keep_as_coded(names, hidden);
        Ok(())
    }

    /// Makes the prefabs of these `names`, which were just installed, the program's. The `hidden`
    /// ones are the program's too, but scenes' prefabs keep their names.
    pub(super) fn keep_as_coded(&mut self, names: Vec<Arc<str>>, hidden: Vec<PrefabDefinition>) {
        let library = self.guard().prefab_library_mut();
        let shown = names.iter().map(|name| library.named[name].definition.clone());
        let coded = shown.chain(hidden).map(|one| library.coded.insert(one.name.clone(), one));
        let formerly_coded: Vec<_> = coded.collect();
        library.revision += formerly_coded.len() as u64;
        let overruled = names.into_iter().filter(|name| library.records.by_name.contains_key(name));
        let overruled = overruled.map(|name| (name, None)).collect();
        self.set_prefab_records(overruled);
    }

    /// Makes all the definitions spawnable, or none. Returns the entries that they replace.
    pub(super) fn install_definitions(
        &mut self,
        definitions: Vec<PrefabDefinition>,
        if_taken: IfTaken,
    ) -> Result<Vec<Arc<LibraryEntry>>> {
        let pending = self.prefab_library().pending(definitions, if_taken)?;
        let resolved = self.prefab_library().resolve(&pending)?;
        let entries =
            pending.into_iter().map(|(name, one)| LibraryEntry::new(one, resolved[&name].clone()));
        Ok(entries.filter_map(|entry| self.guard().add_prefab(entry)).collect())
    }

    /// Takes on those of another world's definitions whose names the program has not used here.
    pub(crate) fn inherit_prefabs(&mut self, coded: &CodedPrefabs) {
        let library = self.guard().prefab_library_mut();
        let mut names = Vec::new();
        for (name, definition) in coded {
            if !library.coded.contains_key(name) {
                library.coded.insert(name.clone(), definition.clone());
                names.push(name.clone());
            }
        }
        library.revision += 1;
        library.take_out(names);
        self.mend_prefabs();
    }
}

impl Guard<'_> {
    /// Returns the entry that it replaces.
    pub(super) fn add_prefab(mut self, entry: Arc<LibraryEntry>) -> Option<Arc<LibraryEntry>> {
        let components = self.components_mut();
        for entity in &entry.definition.prefab.entities {
            entity.values.iter().for_each(|value| _ = components.register_type(value.kind()));
            entity.tags.iter().for_each(|tag| _ = components.register(tag));
        }
        let library = self.prefab_library_mut();
        library.unresolved.remove(&entry.definition.name);
        library.named.insert(entry.definition.name.clone(), entry)
    }
}
