//! A world's prefabs, and adding or replacing some in one step.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{Prefab, PrefabProblem, Template};
use crate::base::error::{Error, Result};
use crate::base::graph::{Finding, depth_first};
use crate::storage::bundle::Supply;
use crate::world::Recipe;
use crate::world::World;

#[derive(Default)]
pub(crate) struct Prefabs {
    pub(super) named: HashMap<Arc<str>, Entry>,
}

pub(super) struct Entry {
    /// Kept to resolve it again when a base is replaced.
    pub(super) definition: Definition,
    pub(super) template: Arc<Template>,
    pub(super) recipe: Arc<Recipe>,
}

#[derive(Clone)]
pub(super) struct Definition {
    pub(super) name: Arc<str>,
    pub(super) prefab: Prefab,
    /// The bundle whose `prefab` option first took the name, with its path.
    pub(super) bundle: Option<(TypeId, &'static str)>,
}

impl Definition {
    pub(super) fn new(name: Arc<str>, prefab: Prefab) -> Self {
        Self { name, prefab, bundle: None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfTaken {
    Fail,
    Replace,
}

/// Sorted, so that which error is reported depends on no order.
type Pending = BTreeMap<Arc<str>, Definition>;

impl Prefabs {
    #[inline]
    pub(super) fn entry(&self, name: &str) -> Result<&Entry> {
        self.named.get(name).ok_or_else(|| Error::NoSuchPrefab { name: name.into() })
    }

    /// The recipe that spawns the prefab.
    #[inline]
    pub(super) fn recipe(&self, name: &str) -> Result<&Arc<Recipe>> {
        Ok(&self.entry(name)?.recipe)
    }

    /// The definitions, and those of the registered prefabs that they affect.
    fn pending(&self, definitions: Vec<Definition>, if_taken: IfTaken) -> Result<Pending> {
        let mut pending = Pending::new();
        let mut replaced = Vec::new();
        for mut definition in definitions {
            let name = definition.name.clone();
            if name.trim().is_empty() {
                return Err(PrefabProblem::EmptyName.of(&name));
            }
            let old = self.named.get(&name).map(|entry| &entry.definition);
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

    fn add_dependants(&self, mut changed: Vec<Arc<str>>, pending: &mut Pending) {
        let mut dependants = HashMap::<&str, Vec<&Definition>>::new();
        for Entry { definition, .. } in self.named.values() {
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
    fn resolve(&self, pending: &Pending) -> Result<HashMap<Arc<str>, Arc<Template>>> {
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
                let Definition { name, prefab, .. } = definitions[one];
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
    /// Stores all the definitions, or none.
    pub(super) fn install_prefabs(
        &mut self,
        definitions: Vec<Definition>,
        if_taken: IfTaken,
    ) -> Result<()> {
        let pending = self.prefab_library().pending(definitions, if_taken)?;
        let resolved = self.prefab_library().resolve(&pending)?;
        // Dropped last, as a value's `Drop` may panic.
        let mut replaced = Vec::new();
        for (name, definition) in pending {
            for entity in &definition.prefab.entities {
                for prototype in &entity.values {
                    self.guard().components_mut().register_type(prototype.kind());
                }
                for tag in &entity.tags {
                    self.guard().components_mut().register(tag);
                }
            }
            let template = resolved[&name].clone();
            let root = &template.nodes[0];
            let factories = root.values.iter().map(|slot| slot.factory.clone()).collect();
            let tree = (!template.is_plain()).then(|| template.clone() as _);
            let recipe =
                Arc::new(Recipe { supply: Supply::new(factories, root.tags.clone()), tree });
            replaced.extend(
                self.guard()
                    .prefab_library_mut()
                    .named
                    .insert(name, Entry { definition, template, recipe }),
            );
        }
        Ok(())
    }
}
