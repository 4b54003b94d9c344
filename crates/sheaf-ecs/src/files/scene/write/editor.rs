//! Changing the tables of a scene where the world differs from what they say.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;
use toml_edit::{Array, InlineTable, Item, Value as Toml};

use super::document::{self, has_comment, key_in, subtable};
use super::draft::Draft;
use super::live::Live;
use super::size::Size;
use super::{OmissionReason, TomlEncoder, section, unfit};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::{Schema, Shape, Value};
use crate::files::scene::apply::resource_value;
use crate::files::scene::instance::SceneInstance;
use crate::files::scene::packed::PackedPart;
use crate::files::scene::plan::{Contents, GONE, Given, PlannedLink, PlannedPart, last_name, same};
use crate::files::scene::read::{Keyword, Meaning, find_field, is_newtype, meaning, reserved};
use crate::files::scene::types::{Catalogue, Known, Role, Type, TypePlace};
use crate::storage::component::ComponentIndex;
use crate::system::Time;
use crate::world::World;

pub(super) struct Editor<'a> {
    pub(super) world: &'a World,
    pub(super) types: Catalogue,
    pub(super) names: HashMap<Entity, &'a str>,
    pub(super) key_prefix: &'a str,
    pub(super) skips_non_data: bool,
    /// Whether a parent that is left out is named by its key, if it has one.
    pub(super) keeps_parents: bool,
    /// The state that the scene's entities join when it is spawned, if that is known.
    pub(super) state: Option<ComponentIndex>,
    /// See [`covers`](super::live::covers).
    pub(super) covers: HashMap<Entity, String>,
    pub(super) component_types: RefCell<HashMap<ComponentIndex, Arc<Type>>>,
    /// How often each name was left out for each reason.
    pub(super) omissions: RefCell<BTreeMap<(OmissionReason, String), usize>>,
    /// Whether the editor has written a keyword that format 1 lacks.
    pub(super) needs_latest_format: Cell<bool>,
}

/// What decides whether a table needs a `children`.
struct ChildOrder {
    /// The position of each entity that is written.
    ranks: HashMap<Entity, u32>,
    /// The children that the file gives each parent, in order.
    in_file: HashMap<Entity, Vec<Entity>>,
}

/// Three values of one thing.
#[derive(Clone, Copy)]
struct Versions<'v> {
    live: &'v Value,
    /// What the file gives, if it has the thing.
    file: Option<&'v Value>,
    /// What the file would give if it said nothing here.
    base: Option<&'v Value>,
}

impl<'a> Editor<'a> {
    pub(super) fn new(world: &'a World, names: HashMap<Entity, &'a str>) -> Self {
        Self {
            world,
            types: Catalogue::of(world),
            names,
            key_prefix: "",
            skips_non_data: false,
            keeps_parents: false,
            state: None,
            covers: HashMap::new(),
            component_types: RefCell::default(),
            omissions: RefCell::default(),
            needs_latest_format: Cell::new(false),
        }
    }

    /// Writes the resources of the `file`, those that were `written` before, and perhaps `all`.
    pub(super) fn resources(
        &self,
        root: &mut Item,
        file: &[Given],
        written: &[Given],
        all: bool,
    ) -> Result<()> {
        let known = Known::of(self.world);
        let is_among = |ty: &Type, all: &[Given]| all.iter().any(|given| given.ty.name == ty.name);
        let others = known.at(TypePlace::Resources).all.iter();
        let others = others.filter(|ty| (all || is_among(ty, written)) && !is_among(ty, file));
        if all && self.world.has_resource::<Time>() {
            self.omit(OmissionReason::Clock, "sheaf::Time");
        }
        let listed = file.iter().map(|given| (&given.ty, Some(&given.value)));
        for (ty, file) in listed.chain(others.map(|ty| (ty, None))) {
            let is_present = || self.world.has_resource_named(&ty.name).unwrap_or(false);
            if file.is_none() && matches!(&ty.role, Role::Resource(one) if one.descriptor.transient)
            {
                if is_present() {
                    self.omit(OmissionReason::Transient, &ty.name);
                }
                continue;
            }
            if ty.schema.is_none() && is_present() {
                self.non_data(&ty.name, None)?;
            }
            let live = resource_value(self.world, ty)?;
            let live = live.map(|value| self.without_dead(&ty.name, value)).transpose()?;
            if live.as_ref().zip(file).map_or(live.is_none() && file.is_none(), |(a, b)| same(a, b))
            {
                continue;
            }
            let table = section(root, "resource");
            let key = self.key_of(table, TypePlace::Resources, ty)?;
            match &live {
                Some(live) => self.entry(
                    table,
                    &key,
                    ty.data(),
                    Versions { live, file, base: ty.default_value() },
                )?,
                None => _ = document::remove(table, &key),
            }
        }
        Ok(())
    }

    /// `file` is what the text says now, and `all` are the entities that it is to have.
    /// `unborn` are the positions of the children that prefabs have gained since the spawn.
    pub(super) fn entities(
        &self,
        draft: &mut Draft<'_>,
        file: &SceneInstance,
        unborn: &[usize],
        all: &[(Entity, String)],
    ) -> Result<()> {
        let tree = &file.tree;
        let is_gone = |at: usize| file.ids[at] == GONE && tree.at(at).owner().is_none();
        draft.remove_entities(|name| tree.find(name).is_some_and(is_gone));
        let ranks = all.iter().map(|(entity, _)| *entity).zip(0..).collect();
        let order = ChildOrder { ranks, in_file: file.families() };
        let mut size = Size::default();
        let roots = tree.iter().filter(|part| part.owner().is_none());
        for root in roots.filter(|root| !is_gone(root.position)) {
            let family = tree.family_of(root.position).map(|position| tree.at(position));
            let is_there = |part: &PackedPart<'_>| file.ids[part.position] != GONE;
            let mut is_edited = false;
            // Last first, since taking an entry out of a table moves those that follow it.
            for part in family.clone().rev().filter(|part| !is_there(part)) {
                let is_unborn = unborn.binary_search(&part.position).is_ok();
                if let Some(owner) = part.owner().filter(|owner| is_there(owner) && !is_unborn) {
                    self.remove_child(self.table_of(draft, owner), part);
                    is_edited = true;
                }
            }
            for part in family.clone().filter(is_there) {
                let entity = file.ids[part.position];
                is_edited |= self.entity(
                    entity,
                    &part.unpack(),
                    || self.table_of(draft, part),
                    &order,
                    &mut size,
                )?;
            }
            // An entity that only dotted keys gave would vanish with the last of them.
            for part in family.filter(|part| is_edited && !part.is_from_prefab() && is_there(part))
            {
                let Some(owner) = part.owner() else {
                    document::show(draft.entities_with(part.path()), part.path());
                    continue;
                };
                let table = self.table_of(draft, owner);
                let key = self.keyword(table, Keyword::Child);
                document::show(subtable(table, &key, true), last_name(part.path()));
            }
        }
        for (entity, name) in all.iter().filter(|(entity, _)| file.part_of(*entity).is_none()) {
            let table = subtable(draft.entities_with(name), name, false);
            self.entity(*entity, &PlannedPart::default(), || table, &order, &mut size)?;
            size.add(Size::of_bytes(draft.close_piece()))?;
        }
        Ok(())
    }

    /// Takes `child` out of the table of its owner.
    fn remove_child(&self, table: &mut Item, child: PackedPart<'_>) {
        let key = self.keyword(table, Keyword::Child);
        let children = subtable(table, &key, true);
        let name = last_name(child.path());
        document::remove(children, name);
        if child.is_from_prefab() {
            document::set(children, name, false.into());
        } else if children.as_table_like().is_some_and(|all| all.is_empty()) {
            document::remove(table, &key);
        }
    }

    /// Edits the table of `entity` if that differs from `part`, and says whether it did.
    fn entity<'t>(
        &self,
        entity: Entity,
        part: &PlannedPart,
        table: impl FnOnce() -> &'t mut Item,
        order: &ChildOrder,
        size: &mut Size,
    ) -> Result<bool> {
        let live = self.live(entity, part)?;
        size.add(Size::of_values(&live.contents))?;
        let key = self.world.key(entity);
        let children = self.world.children(entity).filter(|one| order.ranks.contains_key(one));
        let children: Vec<_> = children.collect();
        let is_in_order = children.iter().map(|child| order.ranks[child]).is_sorted();
        let keeps_order = match part.order.is_empty() {
            true => is_in_order,
            false => order.in_file.get(&entity) == Some(&children),
        };
        let keeps_key = key == part.key.as_ref().map(|(key, _)| &**key);
        if keeps_key && keeps_order && is_alike(&live, part) {
            return Ok(false);
        }
        let table = table();
        if !keeps_key {
            let key = key.map(|key| self.without_prefix(key)).transpose()?;
            self.set_keyword(table, Keyword::Key, key.map(Toml::from));
        }
        self.contents(table, &live, part)?;
        if !keeps_order {
            let names = (!is_in_order)
                .then(|| Array::from_iter(children.iter().map(|one| self.names[one])));
            self.set_keyword(table, Keyword::Children, names.map(Toml::from));
        }
        Ok(true)
    }

    /// Makes the table of `part` say what `live` does.
    pub(super) fn contents(&self, table: &mut Item, live: &Live, part: &PlannedPart) -> Result<()> {
        if !live.archetypes.is_empty() {
            let names = match &*live.archetypes {
                [only] => only.into(),
                several => Array::from_iter(several).into(),
            };
            self.set_keyword(table, Keyword::Archetype, Some(names));
        }
        self.links(table, &live.contents, part, true)?;
        self.components(table, live, part)?;
        if !has_same_gaps(live, part) {
            let names = (!live.without.is_empty()).then(|| Array::from_iter(&live.without).into());
            self.set_keyword(table, Keyword::Without, names);
        }
        self.links(table, &live.contents, part, false)
    }

    fn components(&self, table: &mut Item, live: &Live, part: &PlannedPart) -> Result<()> {
        let Live { contents: live, without, .. } = live;
        for Given { ty, value, .. } in &live.values {
            let [file, inherited] = [&part.contents, &part.inherited]
                .map(|one| one.get(&ty.name).map(|given| &given.value));
            if file.is_some_and(|file| same(file, value)) {
                continue;
            }
            let key = self.key_of(table, TypePlace::Entity, ty)?;
            if inherited.is_some_and(|inherited| same(inherited, value))
                && !has_comment(table, &key)
            {
                document::remove(table, &key);
            } else {
                let base = inherited.or(ty.default_value());
                self.entry(table, &key, ty.data(), Versions { live: value, file, base })?;
            }
        }
        for Given { ty, .. } in
            part.contents.values.iter().filter(|one| live.get(&one.ty.name).is_none())
        {
            document::remove(table, &self.key_of(table, TypePlace::Entity, ty)?);
        }
        let missing = |contents: &Contents| {
            let names = part.inherited.values.iter().map(|given| &given.ty.name);
            names.filter(|name| contents.get(name).is_none()).collect::<Vec<_>>()
        };
        // `$without` takes a prefab's component away too.
        let mut removed = missing(live);
        removed.retain(|name| !without.contains(name));
        let mut stated = missing(&part.contents);
        stated.retain(|name| part.without.iter().all(|ty| ty.name != **name));
        if removed != stated || !part.without.iter().all(|ty| without.contains(&ty.name)) {
            let names = (!removed.is_empty()).then(|| Array::from_iter(removed).into());
            self.set_keyword(table, Keyword::Remove, names);
        }
        Ok(())
    }

    /// Writes either the parent, or the other relations.
    fn links(
        &self,
        table: &mut Item,
        live: &Contents,
        part: &PlannedPart,
        parent: bool,
    ) -> Result<()> {
        for ty in
            live.relations_with(&part.contents).into_iter().filter(|ty| ty.is_child_of() == parent)
        {
            let links = live.links_of(&ty.name);
            if same_links(links.clone(), part.contents.links_of(&ty.name)) {
                continue;
            }
            let key = self.key_of(table, TypePlace::Entity, ty)?;
            let inherited = part.inherited.links_of(&ty.name);
            let left = inherited.clone().filter(|link| link.target != GONE);
            if same_links(links.clone(), left) {
                document::remove(table, &key);
                continue;
            }
            let bases: HashMap<_, _> = inherited.map(|link| (link.target, &link.payload)).collect();
            let mut payloads = InlineTable::new();
            let mut has_payloads = false;
            for PlannedLink { target, payload, .. } in links {
                let base = bases.get(target).copied().or(ty.default_value());
                has_payloads |= !base.is_some_and(|base| same(base, payload));
                let payload =
                    TomlEncoder(&|entity| self.name(entity)).value(payload, ty.data(), base)?;
                payloads.insert(self.name(*target)?, payload);
            }
            let names: Array = payloads.iter().map(|(name, _)| name).collect();
            let new = match names.get(0).and_then(Toml::as_str) {
                _ if has_payloads => {
                    // The order of a table's keys is that of the links.
                    let old = table
                        .get(&key)
                        .and_then(Item::as_table_like)
                        .into_iter()
                        .flat_map(|old| old.iter());
                    if !old.zip(payloads.iter()).all(|(old, new)| old.0 == new.0) {
                        document::set(table, &key, Array::new().into());
                    }
                    payloads.into()
                }
                Some(only) if names.len() == 1 => only.into(),
                _ => names.into(),
            };
            document::set(table, &key, new);
        }
        Ok(())
    }

    /// Makes the entry at `key` give the live value.
    fn entry(
        &self,
        table: &mut Item,
        key: &str,
        schema: &Schema,
        values: Versions<'_>,
    ) -> Result<()> {
        let encoder = TomlEncoder(&|entity| self.name(entity));
        let Versions { live, file, base } = values;
        let new = match (schema.shape(), table.get(key), file) {
            (Shape::Record(fields), Some(old), Some(file))
                if old.is_table_like() && !is_newtype(&fields) =>
            {
                let inner = subtable(table, key, false);
                for (position, field) in fields.iter().enumerate() {
                    let [live, file, base] = [Some(live), Some(file), base].map(|value| {
                        value.and_then(|value| value.fields().ok()?.get(field.name()))
                    });
                    let Some(live) = live.filter(|live| !file.is_some_and(|file| same(file, live)))
                    else {
                        continue;
                    };
                    let key =
                        key_in(inner, field.name(), |key| find_field(&fields, key) == Ok(position));
                    if base.is_some_and(|base| same(base, live)) && !has_comment(inner, &key) {
                        document::remove(inner, &key);
                    } else {
                        self.entry(inner, &key, &field.schema(), Versions { live, file, base })?;
                    }
                }
                document::show(table, key);
                return Ok(());
            }
            (Shape::Record(fields), Some(old), _) if old.is_array() && !is_newtype(&fields) => {
                encoder.by_position(
                    live.fields()?,
                    &fields,
                    base.and_then(|base| base.fields().ok()),
                )?
            }
            _ => encoder.value(live, schema, base)?,
        };
        document::set(table, key, new);
        Ok(())
    }

    /// What the file calls the entity.
    fn name(&self, entity: Entity) -> Result<String> {
        match (self.names.get(&entity), self.world.key(entity)) {
            (Some(name), _) => Ok((*name).to_owned()),
            (None, Some(key)) => Ok(format!("@{key}")),
            (None, None) if !self.world.contains(entity) => Ok(String::new()),
            (None, None) => {
                let problem = format!("it refers to entity {entity}, which is left out");
                Err(unfit(problem, "include that entity, or give it a key"))
            }
        }
    }

    fn without_prefix<'k>(&self, key: &'k str) -> Result<&'k str> {
        key.strip_prefix(self.key_prefix).ok_or_else(|| {
            let problem = format!("the key {key:?} lacks the scene's prefix {:?}", self.key_prefix);
            unfit(problem, "change the key, or remove it")
        })
    }

    /// The table of a part, which is added if the part only comes from a prefab.
    fn table_of<'t>(&self, draft: &'t mut Draft<'_>, part: PackedPart<'_>) -> &'t mut Item {
        let mut chain: Vec<_> = std::iter::successors(Some(part), |part| part.owner()).collect();
        let root = chain.pop().unwrap_or(part).path();
        let table = subtable(draft.entities_with(root), root, false);
        chain.into_iter().rev().fold(table, |table, part| {
            let key = self.keyword(table, Keyword::Child);
            subtable(subtable(table, &key, true), last_name(part.path()), part.is_from_prefab())
        })
    }

    fn key_of(&self, table: &Item, place: TypePlace, ty: &Type) -> Result<String> {
        if let Some((problem, help)) = reserved(place, &ty.name) {
            return Err(unfit(problem, &help));
        }
        let means_it = |key: &str| matches!(meaning(&self.types, place, key), Some(Ok(Meaning::Type(found))) if found.name == ty.name);
        // A type that is named as a keyword is written in another case.
        let name = match &*ty.name {
            _ if ty.is_child_of() => "parent".to_owned(),
            name if means_it(name) => name.to_owned(),
            name => name.to_uppercase(),
        };
        Ok(key_in(table, &name, means_it))
    }

    fn keyword(&self, table: &Item, keyword: Keyword) -> String {
        key_in(
            table,
            keyword.name(),
            |key| matches!(meaning(&self.types, TypePlace::Entity, key), Some(Ok(Meaning::Keyword(found))) if found == keyword),
        )
    }

    fn set_keyword(&self, table: &mut Item, keyword: Keyword, value: Option<Toml>) {
        let key = self.keyword(table, keyword);
        match value {
            Some(value) => {
                self.needs_latest_format.update(|needs| needs || keyword.name().starts_with('$'));
                document::set(table, &key, value);
            }
            None => _ = document::remove(table, &key),
        }
    }
}

fn same_links<'l>(
    a: impl Iterator<Item = &'l PlannedLink>,
    b: impl Iterator<Item = &'l PlannedLink>,
) -> bool {
    let mut a: Vec<_> = a.collect();
    // A link to a child that the file removes is never made.
    let mut b: Vec<_> = b.filter(|link| link.target != Entity::DANGLING).collect();
    // A file does not decide the order of symmetric links, since either end may state them.
    if a.first().is_some_and(|link| link.ty.info().is_symmetric()) {
        a.sort_by_key(|link| link.target);
        b.sort_by_key(|link| link.target);
    }
    a.len() == b.len()
        && a.iter().zip(b).all(|(a, b)| a.target == b.target && same(&a.payload, &b.payload))
}

fn has_same_gaps(live: &Live, part: &PlannedPart) -> bool {
    live.without.iter().eq(part.without.iter().map(|ty| &ty.name))
}

fn is_alike(live: &Live, part: &PlannedPart) -> bool {
    let a = &live.contents;
    let b = &part.contents;
    let has =
        |given: &Given| b.get(&given.ty.name).is_some_and(|other| same(&given.value, &other.value));
    live.archetypes.is_empty()
        && has_same_gaps(live, part)
        && a.values.len() == b.values.len()
        && a.values.iter().all(has)
        && a.relations_with(b)
            .iter()
            .all(|ty| same_links(a.links_of(&ty.name), b.links_of(&ty.name)))
}
