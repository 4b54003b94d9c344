//! What a world should hold that names entities: links, keys, references and membership.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use sheaf_ecs::prelude::*;

/// A relation for each way of combining the rules that matters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tie {
    /// `ChildOf`.
    Child,
    Free,
    Exclusive,
    Acyclic,
    Cascading,
    OneToOne,
    Symmetric,
    /// Symmetric and one to one.
    Paired,
    /// Exclusive, and defined at run time.
    Defined,
}

impl Tie {
    /// Those that have a Rust type.
    pub const ALL: [Self; 8] = [
        Self::Child,
        Self::Free,
        Self::Exclusive,
        Self::Acyclic,
        Self::Cascading,
        Self::OneToOne,
        Self::Symmetric,
        Self::Paired,
    ];
    /// Those whose sources die with their target.
    const CASCADING: [Self; 2] = [Self::Child, Self::Cascading];

    pub fn is_symmetric(self) -> bool {
        matches!(self, Self::Symmetric | Self::Paired)
    }

    pub fn is_one_to_one(self) -> bool {
        matches!(self, Self::OneToOne | Self::Paired)
    }

    /// What a payload that is made from `value` holds.
    pub fn payload(self, value: u32) -> u32 {
        if self == Self::Child { 0 } else { value }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub tie: Tie,
    pub source: Entity,
    pub target: Entity,
    pub value: u32,
}

impl Link {
    /// The link, and then its way back if it has one.
    pub fn each_way(self) -> impl Iterator<Item = Self> {
        let back = Self { source: self.target, target: self.source, ..self };
        let has_back = self.tie.is_symmetric() && self.source != self.target;
        std::iter::once(self).chain(has_back.then_some(back))
    }
}

/// The new id of each entity that has one.
pub type NewIds = HashMap<Entity, Entity>;

#[derive(Clone, Default)]
pub struct Graph {
    /// In the order that lookups give. A symmetric link is listed once.
    pub links: Vec<Link>,
    /// A simulated entity can take a key that a transient one holds.
    pub keys: BTreeSet<(String, Entity)>,
    /// The holders of an `Aim`, and what it refers to.
    pub aims: BTreeMap<Entity, Entity>,
    /// Those that were spawned as an archetype.
    pub members: BTreeSet<Entity>,
}

impl Graph {
    /// A symmetric link comes once each way, and those of transient entities come last.
    pub fn of(&self, tie: Tie) -> impl Iterator<Item = Link> {
        let links = self.links.iter().filter(move |link| link.tie == tie);
        let (late, early): (Vec<&Link>, Vec<_>) = links.partition(|it| it.source.is_transient());
        early.into_iter().chain(late).flat_map(|link| link.each_way())
    }

    pub fn targets(&self, tie: Tie, source: Entity) -> impl Iterator<Item = Entity> {
        self.of(tie).filter(move |link| link.source == source).map(|link| link.target)
    }

    pub fn sources(&self, tie: Tie, target: Entity) -> impl Iterator<Item = Entity> {
        self.of(tie).filter(move |link| link.target == target).map(|link| link.source)
    }

    /// The simulated holder, or else the transient one.
    pub fn holder(&self, key: &str) -> Option<Entity> {
        let holders = self.keys.iter().filter(|(held, _)| held == key).map(|(_, holder)| *holder);
        holders.min_by_key(|holder| holder.is_transient())
    }

    /// The holder that keeps `taker` from a key.
    pub fn rival(&self, key: &str, taker: Entity) -> Option<Entity> {
        self.holder(key).filter(|holder| taker.is_transient() || !holder.is_transient())
    }

    pub fn key(&self, entity: Entity) -> Option<&str> {
        self.keys.iter().find(|(_, holder)| *holder == entity).map(|(key, _)| key.as_str())
    }

    fn position(&self, tie: Tie, source: Entity, target: Entity) -> Option<usize> {
        let is_wanted = |l: Link| (l.tie, l.source, l.target) == (tie, source, target);
        self.links.iter().position(|link| link.each_way().any(is_wanted))
    }

    /// `start`, and every entity that leads to it through `ties`.
    fn leading_to(&self, start: Entity, ties: &[Tie]) -> BTreeSet<Entity> {
        let mut found = BTreeSet::from([start]);
        while let Some(link) = self.links.iter().find(|link| {
            ties.contains(&link.tie)
                && found.contains(&link.target)
                && !found.contains(&link.source)
        }) {
            found.insert(link.source);
        }
        found
    }

    /// False if the link would close a forbidden cycle.
    pub fn relate(&mut self, link @ Link { tie, source, target, .. }: Link) -> bool {
        let acyclic = matches!(tie, Tie::Child | Tie::Acyclic);
        if acyclic && self.leading_to(source, &[tie]).contains(&target) {
            return false;
        }
        if let Some(position) = self.position(tie, source, target) {
            self.links[position] = link;
        } else {
            if matches!(tie, Tie::Child | Tie::Exclusive | Tie::Defined) || tie.is_one_to_one() {
                self.unrelate_all(tie, source);
            }
            if tie.is_one_to_one() {
                let is_rival = |old: Link| {
                    (old.tie, old.target) == (tie, target)
                        && old.source.is_transient() == source.is_transient()
                };
                self.links.retain(|old| !old.each_way().any(is_rival));
            }
            self.links.push(link);
        }
        true
    }

    pub fn unrelate(&mut self, tie: Tie, source: Entity, target: Entity) -> Option<u32> {
        Some(self.links.remove(self.position(tie, source, target)?).value)
    }

    pub fn unrelate_all(&mut self, tie: Tie, source: Entity) {
        self.links.retain(|link| link.each_way().all(|l| (l.tie, l.source) != (tie, source)));
    }

    /// False if the entity has no parent.
    pub fn move_child(&mut self, child: Entity, position: usize) -> bool {
        let Some(link) = self.of(Tie::Child).find(|link| link.source == child) else {
            return false;
        };
        self.unrelate_all(Tie::Child, child);
        let family = |link: Link| (link.tie, link.target, link.source.is_transient());
        let is_sibling = |n: &usize| family(self.links[*n]) == family(link);
        let before = (0..self.links.len()).filter(is_sibling).nth(position);
        self.links.insert(before.unwrap_or(self.links.len()), link);
        true
    }

    /// Forgets `root` and the entities that die with it, and returns them.
    pub fn despawn(&mut self, root: Entity) -> BTreeSet<Entity> {
        let doomed = self.leading_to(root, &Tie::CASCADING);
        self.links.retain(|link| !doomed.contains(&link.target));
        self.retain(|entity| !doomed.contains(&entity));
        doomed
    }

    /// Keeps what some entities hold, which includes the links from them.
    pub fn retain(&mut self, keep: impl Fn(Entity) -> bool) {
        self.links.retain(|link| keep(link.source));
        self.keys.retain(|(_, holder)| keep(*holder));
        self.aims.retain(|holder, _| keep(*holder));
        self.members.retain(|member| keep(*member));
    }

    pub fn extend(&mut self, other: Self) {
        self.links.extend(other.links);
        self.keys.extend(other.keys);
        self.aims.extend(other.aims);
        self.members.extend(other.members);
    }

    /// The same graph with some new ids. Only those entities come to refer to others, and `outside`
    /// gives what they then refer to if that has no new id.
    pub fn renamed(self, new_ids: &NewIds, outside: fn(Entity) -> Entity) -> Self {
        let new = |old| new_ids.get(&old).copied().unwrap_or(old);
        let moved =
            |link: Link| Link { source: new(link.source), target: new(link.target), ..link };
        let aimed = |(holder, aim)| match new_ids.get(&holder) {
            Some(holder) => (*holder, new_ids.get(&aim).copied().unwrap_or(outside(aim))),
            None => (holder, aim),
        };
        Self {
            links: self.links.into_iter().map(moved).collect(),
            keys: self.keys.into_iter().map(|(key, holder)| (key, new(holder))).collect(),
            aims: self.aims.into_iter().map(aimed).collect(),
            members: self.members.into_iter().map(new).collect(),
        }
    }

    /// Adds all of `other`, whose entities have been given new ids.
    #[cfg(feature = "save")]
    pub fn absorb(&mut self, other: Self, new_ids: &NewIds) {
        self.extend(other.renamed(new_ids, |_| Entity::DANGLING));
    }
}
