//! The entities of a plan, packed into about half the memory of their text.
//!
//! A [`PlannedPart`] takes over ten times that, so few exist at a time.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use super::error::Span;
use super::packing::{Packer, Unpacker};
use super::plan::{Bases, Contents, Given, PlannedLink, PlannedPart, Tree};
use super::types::{Role, Type};
use crate::base::entity::{Entity, Realm};
use crate::model::prefab::{Opaque, OpaqueIdentity, Origin};
use crate::storage::component::ComponentType;

/// Each entity comes after the one that it is a part of, and a root's parts follow it.
#[derive(Default)]
pub(super) struct PackedTree {
    heads: Vec<Head>,
    /// Every path, one after another.
    paths: String,
    by_path: HashTable<u32>,
    hasher: DefaultHashBuilder,
    packer: Packer,
    types: Vec<(Arc<Type>, Option<Origin>)>,
    type_numbers: HashTable<usize>,
    opaque: Vec<Opaque>,
    opaque_numbers: HashMap<OpaqueIdentity, usize>,
    /// What comes before each key once it is unpacked.
    pub(super) key_prefix: Arc<str>,
    /// For each relation whose links form trees, how far each entity is from its root.
    pub(super) depths: Vec<(String, Vec<u32>)>,
    /// The place among their siblings of the entities that a `children` lists.
    pub(super) ranks: HashMap<usize, u32>,
}

/// What is known of an entity without unpacking it.
struct Head {
    path_end: u32,
    /// Where its bytes start.
    offset: u32,
    /// How many places before it its owner is, or 0.
    owner_distance: u32,
    realm: Realm,
    is_from_prefab: bool,
    /// Whether it has a `$without` or a `children`.
    has_lists: bool,
    /// Whether its values and links name more than one entity.
    has_references: bool,
}

/// One entity of a [`PackedTree`].
#[derive(Clone, Copy)]
pub(super) struct PackedPart<'a> {
    tree: &'a PackedTree,
    pub(super) position: usize,
}

/// Where a link is in a [`PackedTree`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct LinkOffset(u32);

fn narrow(number: usize) -> u32 {
    u32::try_from(number).expect("a scene within the limits packs into far less than 4 GiB")
}

fn path_at<'a>(heads: &[Head], paths: &'a str, position: usize) -> &'a str {
    let start = position.checked_sub(1).map_or(0, |before| heads[before].path_end);
    &paths[start as usize..heads[position].path_end as usize]
}

impl PackedTree {
    pub(super) fn len(&self) -> usize {
        self.heads.len()
    }

    pub(super) fn at(&self, position: usize) -> PackedPart<'_> {
        PackedPart { tree: self, position }
    }

    pub(super) fn iter(&self) -> impl ExactSizeIterator<Item = PackedPart<'_>> + Clone {
        (0..self.len()).map(|position| self.at(position))
    }

    pub(super) fn find(&self, path: &str) -> Option<usize> {
        let has_path = |position: &u32| self.at(*position as usize).path() == path;
        self.by_path.find(self.hasher.hash_one(path), has_path).map(|position| *position as usize)
    }

    /// The positions of the entity at `root`, which has no owner, and of its parts.
    pub(super) fn family_of(&self, root: usize) -> Range<usize> {
        let parts = self.heads[root + 1..].iter().take_while(|head| head.owner_distance > 0);
        root..root + 1 + parts.count()
    }

    /// Adds the entities of `tree`, whose paths are new.
    pub(super) fn extend(&mut self, mut tree: Tree) {
        tree.sweep();
        let first = self.len();
        tree.parts.into_iter().for_each(|part| self.push(part, first));
    }

    /// The part's `owner` counts from the position `first`.
    pub(super) fn push(&mut self, mut part: PlannedPart, first: usize) {
        let position = self.len();
        let (offset, has_references) = self.pack(&mut part);
        let owner = part.owner.map(|owner| first + owner);
        let kinds = part.contents.values.iter().map(|given| given.ty.kind());
        let realm = ComponentType::realm_of(kinds.chain(part.opaque.kinds()));
        self.paths.push_str(&part.path);
        self.heads.push(Head {
            path_end: narrow(self.paths.len()),
            offset,
            owner_distance: owner.map_or(0, |owner| narrow(position - owner)),
            realm: owner.map_or(realm, |owner| realm.max(self.heads[owner].realm)),
            is_from_prefab: part.is_from_prefab,
            has_lists: !(part.without.is_empty() && part.order.is_empty()),
            has_references,
        });
        let Self { heads, paths, by_path, hasher, .. } = self;
        let hash = |position: &u32| hasher.hash_one(path_at(heads, paths, *position as usize));
        by_path.insert_unique(hash(&narrow(position)), narrow(position), hash);
    }

    /// `part` differs from the one at `position` only in its links. The old bytes stay, unused.
    pub(super) fn replace_links(&mut self, position: usize, mut part: PlannedPart) {
        let (offset, has_references) = self.pack(&mut part);
        self.heads[position] = Head { offset, has_references, ..self.heads[position] };
    }

    /// Gives [`Head::offset`] and [`Head::has_references`].
    fn pack(&mut self, part: &mut PlannedPart) -> (u32, bool) {
        let offset = narrow(self.packer.bytes.len());
        self.packer.list(part.key.as_slice(), |packer, (key, at)| {
            packer.text(key);
            packer.span(*at);
        });
        let earlier_references = self.packer.entities.len();
        self.pack_contents(&part.contents);
        let has_references = self.packer.entities.len() > earlier_references + 1;
        self.pack_contents(&part.inherited);
        self.packer.span(part.named_at);
        self.packer.list(&part.bases.names, |packer, name| packer.name(name));
        self.packer.count(part.bases.inherited);
        self.pack_opaque(&mut part.opaque);
        self.packer.count(part.without.len());
        part.without.iter().for_each(|ty| self.pack_type(ty, None));
        self.packer.list(&part.order, |packer, (child, at)| {
            packer.entity(*child);
            packer.span(*at);
        });
        (offset, has_references)
    }

    fn pack_contents(&mut self, contents: &Contents) {
        self.packer.count(contents.links.len());
        for link in &contents.links {
            self.pack_type(&link.ty, None);
            self.packer.entity(link.target);
            self.packer.value(&link.payload);
            self.packer.span(link.at);
        }
        self.packer.count(contents.values.len());
        for given in &contents.values {
            self.pack_type(&given.ty, given.origin.as_ref());
            self.packer.value(&given.value);
        }
    }

    fn pack_type(&mut self, ty: &Arc<Type>, origin: Option<&Origin>) {
        let Self { types, type_numbers, hasher, .. } = self;
        let address = |origin: Option<&Origin>| origin.map(Origin::address);
        let hash = |ty: &Type, origin| hasher.hash_one((&ty.name, origin));
        let is_wanted = |number: &usize| {
            let (other, other_origin) = &types[*number];
            is_same_type(ty, other) && address(origin) == address(other_origin.as_ref())
        };
        let rehash = |number: &usize| hash(&types[*number].0, address(types[*number].1.as_ref()));
        let entry = type_numbers.entry(hash(ty, address(origin)), is_wanted, rehash);
        let number = *entry.or_insert(types.len()).get();
        if number == types.len() {
            types.push((ty.clone(), origin.cloned()));
        }
        self.packer.count(number);
    }

    /// Entities of one prefab differ only in the targets of their opaque links.
    fn pack_opaque(&mut self, opaque: &mut Opaque) {
        let number = *self.opaque_numbers.entry(opaque.identity()).or_insert_with(|| {
            self.opaque.push(opaque.clone());
            self.opaque.len() - 1
        });
        self.packer.count(number);
        opaque.map_entities(&mut |target| {
            self.packer.entity(target);
            target
        });
    }

    fn unpack_contents(&self, input: &mut Unpacker<'_>) -> Contents {
        let links = input.list(|input| self.unpack_link(input));
        let values = input.list(|input| {
            let (ty, origin) = self.types[input.count()].clone();
            Given { ty, value: input.value(), origin }
        });
        Contents { values, links }
    }

    fn unpack_link(&self, input: &mut Unpacker<'_>) -> PlannedLink {
        PlannedLink::new(&self.types[input.count()].0, input.entity(), input.value(), input.span())
    }

    pub(super) fn link_at(&self, LinkOffset(offset): LinkOffset) -> PlannedLink {
        self.unpack_link(&mut self.packer.unpack_at(offset as usize))
    }

    /// Replaces each entity that a value, a link or a `children` names. O(those).
    pub(super) fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.packer.entities.iter_mut().for_each(|entity| *entity = map(*entity));
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.heads.shrink_to_fit();
        self.paths.shrink_to_fit();
        self.packer.bytes.shrink_to_fit();
        self.packer.entities.shrink_to_fit();
    }
}

fn is_same_type(a: &Arc<Type>, b: &Arc<Type>) -> bool {
    Arc::ptr_eq(a, b)
        || match (&a.role, &b.role) {
            (Role::Component(one), Role::Component(other)) => one == other && a.name == b.name,
            (Role::Relation(one), Role::Relation(other)) => one.key() == other.key(),
            _ => false,
        }
}

impl<'a> PackedPart<'a> {
    fn head(self) -> &'a Head {
        &self.tree.heads[self.position]
    }

    pub(super) fn path(self) -> &'a str {
        path_at(&self.tree.heads, &self.tree.paths, self.position)
    }

    /// The entity whose `child` it is.
    pub(super) fn owner(self) -> Option<Self> {
        let distance = self.head().owner_distance as usize;
        (distance > 0).then(|| self.tree.at(self.position - distance))
    }

    /// It is transient if its components say so, or if its owner is.
    pub(super) fn realm(self) -> Realm {
        self.head().realm
    }

    pub(super) fn is_from_prefab(self) -> bool {
        self.head().is_from_prefab
    }

    /// Unpacks it, unless it has neither a `$without` nor a `children`.
    pub(super) fn unpack_for_lists(self) -> Option<PlannedPart> {
        self.head().has_lists.then(|| self.unpack())
    }

    /// Unpacks it, unless it names too few entities for two to be the same.
    pub(super) fn unpack_for_references(self) -> Option<PlannedPart> {
        self.head().has_references.then(|| self.unpack())
    }

    /// Its key, and what follows that.
    fn start(self) -> (Option<(String, Span)>, Unpacker<'a>) {
        let mut input = self.tree.packer.unpack_at(self.head().offset as usize);
        let key =
            input.list(|input| ([&*self.tree.key_prefix, input.text()].concat(), input.span()));
        (key.into_iter().next(), input)
    }

    pub(super) fn key(self) -> Option<(String, Span)> {
        self.start().0
    }

    pub(super) fn links(self) -> impl Iterator<Item = (LinkOffset, PlannedLink)> + use<'a> {
        let (_, mut input) = self.start();
        let count = input.count();
        (0..count)
            .map(move |_| (LinkOffset(narrow(input.offset)), self.tree.unpack_link(&mut input)))
    }

    pub(super) fn parent(self) -> Option<Entity> {
        self.links().find(|(_, link)| link.ty.is_child_of()).map(|(_, link)| link.target)
    }

    /// Links are made in this order, which keeps each search for a cycle short and siblings right.
    pub(super) fn turn(self, relation: &Type) -> (u32, u32) {
        let depths = self.tree.depths.iter().find(|(name, _)| *name == relation.name);
        let depth = depths.and_then(|(_, depths)| depths.get(self.position));
        let rank = self.tree.ranks.get(&self.position).filter(|_| relation.is_child_of());
        (depth.copied().unwrap_or(0), rank.copied().unwrap_or(u32::MAX))
    }

    pub(super) fn unpack(self) -> PlannedPart {
        let tree = self.tree;
        let (key, mut input) = self.start();
        let contents = tree.unpack_contents(&mut input);
        let inherited = tree.unpack_contents(&mut input);
        let named_at = input.span();
        let bases = Bases { names: input.list(Unpacker::name), inherited: input.count() };
        let mut opaque = tree.opaque[input.count()].clone();
        opaque.map_entities(&mut |_| input.entity());
        let without = input.list(|input| tree.types[input.count()].0.clone());
        let order = input.list(|input| (input.entity(), input.span()));
        PlannedPart {
            path: self.path().into(),
            named_at,
            owner: self.owner().map(|owner| owner.position),
            bases,
            contents,
            inherited,
            opaque,
            without,
            key,
            order,
            is_from_prefab: self.is_from_prefab(),
            is_removed: false,
        }
    }
}

/// The id of each entity of a [`PackedTree`], and the position of each id.
#[derive(Default)]
pub(super) struct PartIds {
    ids: Vec<Entity>,
    positions: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl PartIds {
    pub(super) fn new(mut ids: Vec<Entity>) -> Self {
        ids.shrink_to_fit();
        let positions = HashTable::with_capacity(ids.len());
        let mut all = Self { ids, positions, hasher: DefaultHashBuilder::default() };
        (0..all.ids.len()).for_each(|position| all.enter(position));
        all
    }

    pub(super) fn push(&mut self, entity: Entity) {
        self.ids.push(entity);
        self.enter(self.ids.len() - 1);
    }

    fn enter(&mut self, position: usize) {
        let Self { ids, positions, hasher } = self;
        let hash = |position: &u32| hasher.hash_one(ids[*position as usize]);
        let is_same = |other: &u32| ids[*other as usize] == ids[position];
        positions.entry(hash(&narrow(position)), is_same, hash).insert(narrow(position));
    }

    /// The last position that has the id.
    pub(super) fn position(&self, entity: Entity) -> Option<usize> {
        let has_id = |position: &u32| self.ids[*position as usize] == entity;
        self.positions.find(self.hasher.hash_one(entity), has_id).map(|position| *position as usize)
    }
}

impl std::ops::Deref for PartIds {
    type Target = [Entity];

    fn deref(&self) -> &[Entity] {
        &self.ids
    }
}
