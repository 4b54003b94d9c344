//! Laying prefabs and a table's own values over an entity.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::node::{NodeForm, TomlEntry, TomlNode};
use super::table::{EntityTable, Keyword};
use super::{ReadFor, SceneReader};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::files::known_types::linked_world;
use crate::files::scene::error::Span;
use crate::files::scene::plan::{
    Contents, Given, PlannedLink, PlannedPart, ROOT, ReferenceTexts, Tree, weight,
};
use crate::files::scene::types::{Role, Type};
use crate::model::prefab::PrefabInfo;
use crate::storage::component::check_columns;

impl<'a> SceneReader<'a> {
    /// Refuses at once the entities that are too many, or whose prefabs alone are too large, as
    /// expanding them up to the limit takes seconds. `None` if it has.
    pub(super) fn check_least_size(&mut self, entities: &[TomlEntry<'a>]) -> Option<()> {
        let room = self.room;
        let mut sizes = HashMap::new();
        for entity in entities.iter().filter(|_| room.is_some()) {
            self.spend(1, 0, entity.at)?;
            let entries = entity.value.entries().unwrap_or_default();
            let base = entries.iter().find(|entry| entry.name == Keyword::Prefab.name());
            let Some(TomlNode { form: NodeForm::Text(name), at }) = base.map(|base| base.value)
            else {
                continue;
            };
            let (children, values) = *sizes.entry(name).or_insert_with(|| {
                let is_known = self.prefabs.contains_key(name)
                    || (self.world.prefab(name).is_some() && !self.hidden.contains(name));
                let tree = if is_known { self.prefab(name, at) } else { None };
                tree.map_or((0, 0), |tree| {
                    (tree.parts.len() - 1, tree.parts.iter().map(cost_of_copy).sum())
                })
            });
            self.spend(children, values, at)?;
        }
        self.room = room;
        Some(())
    }

    pub(super) fn fill(&mut self, tree: &mut Tree, part: usize, table: &EntityTable<'a>) {
        let mut has_bases = true;
        for &(name, at) in &table.bases {
            let grafted = self.prefab(name, at).and_then(|base| self.graft(tree, part, &base, at));
            has_bases &= grafted.is_some();
        }
        let own = &mut tree.parts[part];
        own.bases.names.extend(table.bases.iter().map(|(name, _)| Arc::from(*name)));
        table.archetypes.iter().for_each(|archetype| own.join(archetype));
        for (ty, at) in &table.without {
            if table.settings.iter().any(|(given, _)| given.name == ty.name) {
                let problem = format!("`{}` is both given and left out", ty.name);
                self.faults.add(*at, problem, "remove one of the two");
            }
            own.contents.values.retain(|given| given.ty.name != ty.name);
            own.without.push(ty.clone());
        }
        for (ty, at) in &table.removed {
            let is_gone = own.without.iter().any(|other| other.name == ty.name);
            if has_bases && !is_gone && own.contents.get(&ty.name).is_none() {
                let problem = format!("there is no `{}` to remove", ty.name);
                self.faults.add(*at, problem, "`remove` is for the components of a prefab");
            }
            own.contents.values.retain(|given| given.ty.name != ty.name);
        }
        for (ty, node) in &table.settings {
            match ty.role {
                Role::Relation(_) => self.set_links(&mut own.contents, ty, *node),
                _ => self.set_component(&mut own.contents, ty, *node),
            }
        }
        let kinds = own.contents.values.iter().map(|given| given.ty.kind());
        if let Err(error) = check_columns(kinds) {
            self.faults.add_error(table.at, &error);
        }
        own.key = table.key.map(|(key, at)| (key.to_owned(), at));
        own.order = table.order.iter().map(|&(name, at)| (self.mention(name, at), at)).collect();
        for (entry, child) in &table.children {
            let path = format!("{}/{}", tree.parts[part].path, entry.name);
            match (child, tree.by_path.get(&*path)) {
                (Some(table), _) => {
                    if let Some(child) = self.child(tree, part, &path, entry.at) {
                        self.fill(tree, child, table);
                    }
                }
                (None, Some(&child)) if tree.parts[child].owner == Some(part) => {
                    tree.parts[child].is_removed = true;
                }
                (None, _) if has_bases => {
                    let problem = format!("there is no child `{}` to remove", entry.name);
                    self.faults.add(entry.at, problem, "`false` is for the children of a prefab");
                }
                (None, _) => {}
            }
        }
    }

    fn set_component(&mut self, contents: &mut Contents, ty: &Arc<Type>, node: TomlNode<'a>) {
        let old = contents.get(&ty.name);
        if let Some(value) = self.whole(node, ty, old.map(|old| &old.value)) {
            let origin = old.and_then(|old| old.origin.clone());
            contents.set(Given { ty: ty.clone(), value, origin });
        }
    }

    /// Replaces the links of one relation by a name, an array of names, or a table of payloads.
    fn set_links(&mut self, contents: &mut Contents, ty: &Arc<Type>, node: TomlNode<'a>) {
        let old = contents.links.extract_if(.., |link| link.ty.name == ty.name);
        let old: HashMap<_, _> = old.map(|link| (link.target, link.payload)).collect();
        let targets: Vec<_> = match node.entries().filter(|_| !ty.is_child_of()) {
            Some(entries) => {
                entries.iter().map(|one| (one.name, one.at, Some(one.value))).collect()
            }
            None => {
                let names = self.names(node, "the name of an entity").into_iter();
                names.map(|(name, at)| (name, at, None)).collect()
            }
        };
        let mut seen = HashSet::new();
        for (name, at, payload) in targets {
            let target = self.mention(name, at);
            if !seen.insert(target) {
                self.given_twice(name, at);
            } else if seen.len() == 2 && ty.info().is_exclusive() {
                let problem = format!("`{}` is exclusive, but has several targets", ty.name);
                self.faults.add(at, problem, "name only one");
            }
            let base = old.get(&target);
            let payload = match (payload, base.or(ty.default_value())) {
                (Some(node), _) => self.whole(node, ty, base),
                (None, Some(base)) => self.spend(0, weight(base), at).map(|()| base.clone()),
                (None, None) => self.faults.fail(at, "the link has no payload", "give it one"),
            };
            contents.links.extend(payload.map(|payload| PlannedLink::new(ty, target, payload, at)));
        }
    }

    /// The scene's prefab of that name, else the world's, else that of one of the program's bundles.
    fn prefab(&mut self, name: &'a str, at: Span) -> Option<Arc<Tree>> {
        if let Some(known) = self.prefabs.get(name) {
            return known.clone();
        }
        let linked = || linked_world().prefab(name).filter(|_| !self.types.is_closed);
        let is_shown = |name: &str| !self.hidden.contains(name);
        let Some(info) = self.world.prefab(name).filter(|_| is_shown(name)).or_else(linked) else {
            let registered = self.registered.get_or_init(|| {
                self.world.prefabs().into_keys().filter(|name| is_shown(name)).collect()
            });
            let own = self.plan.prefabs.iter().map(|(name, _)| name);
            let meant = self.faults.suggest(name, registered.iter().chain(own).map(String::as_str));
            let help = meant.unwrap_or_else(|| format!("define it as `[prefab.{name:?}]`"));
            return self.faults.fail(at, format_args!("unknown prefab `{name}`"), help);
        };
        let tree = tree_of_prefab(&info, &mut self.plan.references, at);
        let tree = tree.map_err(|error| self.faults.add_error(at, &error)).ok().map(Arc::new);
        self.prefabs.insert(name, tree.clone());
        tree
    }

    /// The child of `owner` at `path`, which is added if there is none.
    fn child(&mut self, tree: &mut Tree, owner: usize, path: &str, at: Span) -> Option<usize> {
        if let Some(&child) = tree.by_path.get(path) {
            let is_own = tree.parts[child].owner == Some(owner);
            return is_own.then_some(child).or_else(|| {
                self.name_clash(path, at);
                None
            });
        }
        if self.plan.entities.find(path).is_some() {
            self.name_clash(path, at);
            return None;
        }
        self.spend(1, path.len() / 16, at)?;
        let parent = self.plan.references.placeholder(&tree.parts[owner].path);
        let child = tree.add(path.into(), Some(owner), at);
        let link = PlannedLink::new(Type::child_of(), parent, Value::record([]), at);
        tree.parts[child].contents.links.push(link);
        self.note_inherited(&mut tree.parts[child]);
        Some(child)
    }

    /// Lays `base` over the part `root` and its children.
    fn graft(&mut self, tree: &mut Tree, root: usize, base: &Tree, at: Span) -> Option<()> {
        let root_path = tree.parts[root].path.clone();
        let mut positions = Vec::new();
        for from in &base.parts {
            let path = || format!("{root_path}{}", &from.path[ROOT.len()..]);
            let position = match from.owner {
                Some(owner) => self.child(tree, positions[owner], &path(), at)?,
                None => root,
            };
            positions.push(position);
            self.spend(0, cost_of_copy(from), at)?;
            let mut contents = from.contents.clone();
            let mut opaque = from.opaque.clone();
            let mut rebase = |entity| self.plan.references.rebase(entity, &root_path);
            contents.map_entities(&mut rebase);
            opaque.map_entities(&mut rebase);

            let own = &mut tree.parts[position];
            if from.owner.is_some() {
                own.is_from_prefab = true;
                own.bases.names.extend_from_slice(&from.bases.names);
                own.bases.inherited = own.bases.names.len();
            }
            own.opaque.extend(opaque);
            contents.values.into_iter().for_each(|given| own.contents.set(given));
            if !own.contents.links.is_empty() {
                let replaced: HashSet<_> = contents.links.iter().map(identity).collect();
                own.contents.links.retain(|link| !replaced.contains(&identity(link)));
            }
            own.contents.links.append(&mut contents.links);
            self.note_inherited(own);
        }
        Some(())
    }

    fn note_inherited(&self, part: &mut PlannedPart) {
        if self.purpose == ReadFor::Write {
            part.inherited = part.contents.clone();
        }
    }
}

/// How many values an entity is charged for starting from a part of a prefab.
fn cost_of_copy(part: &PlannedPart) -> usize {
    let Contents { values, links } = &part.contents;
    let all = values.iter().map(|one| &one.value).chain(links.iter().map(|one| &one.payload));
    1 + part.bases.names.len() + all.map(weight).sum::<usize>()
}

/// A key that is equal for two links of one source if relating the second would replace the first.
fn identity(link: &PlannedLink) -> (&str, Option<Entity>) {
    (&link.ty.name, (!link.ty.info().is_exclusive()).then_some(link.target))
}

/// A registered prefab, as a scene would hold it.
pub(in crate::files::scene) fn tree_of_prefab(
    info: &PrefabInfo,
    references: &mut ReferenceTexts,
    at: Span,
) -> Result<Tree> {
    let mut tree = Tree::default();
    for child_of in info.layout() {
        let path = child_of.map(|(owner, name)| format!("{}/{name}", tree.parts[owner].path));
        tree.add(path.as_deref().unwrap_or(ROOT).into(), child_of.map(|(owner, _)| owner), at);
    }
    let ids: Vec<_> = tree.parts.iter().map(|part| references.placeholder(&part.path)).collect();
    for (part, outline) in tree.parts.iter_mut().zip(info.outlines(&ids)?) {
        let values = outline.values.into_iter();
        let given = |(kind, value, origin)| Given { ty: Type::component(&kind), value, origin };
        let links = outline.links.into_iter();
        let link =
            |(info, payload, target)| PlannedLink::new(&Type::relation(&info), target, payload, at);
        part.contents =
            Contents { values: values.map(given).collect(), links: links.map(link).collect() };
        let has_parent = part.contents.links.iter().any(|link| link.ty.is_child_of());
        if let Some(owner) = part.owner.filter(|_| !has_parent) {
            part.contents.links.push(PlannedLink::new(
                Type::child_of(),
                ids[owner],
                Value::record([]),
                at,
            ));
        }
        part.opaque = outline.opaque;
    }
    Ok(tree)
}
