//! What a world should hold that names entities: links, keys, references and membership.

use std::collections::{BTreeMap, BTreeSet};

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

#[derive(Clone, Default)]
pub struct Graph {
    /// In the order that lookups give. A symmetric link is listed once.
    pub links: Vec<Link>,
    pub keys: BTreeMap<String, Entity>,
    /// The holders of an `Aim`, and what it refers to.
    pub aims: BTreeMap<Entity, Entity>,
    /// Those that were spawned as an archetype.
    pub members: BTreeSet<Entity>,
}

impl Graph {
    /// A symmetric link comes once each way.
    pub fn of(&self, tie: Tie) -> impl Iterator<Item = Link> {
        self.links.iter().filter(move |link| link.tie == tie).flat_map(|link| link.each_way())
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
                self.links.retain(|old| old.each_way().all(|l| (l.tie, l.target) != (tie, target)));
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
        let is_sibling =
            |n: &usize| (self.links[*n].tie, self.links[*n].target) == (Tie::Child, link.target);
        let before = (0..self.links.len()).filter(is_sibling).nth(position);
        self.links.insert(before.unwrap_or(self.links.len()), link);
        true
    }

    /// Forgets `root` and the entities that die with it, and returns them.
    pub fn despawn(&mut self, root: Entity) -> BTreeSet<Entity> {
        let doomed = self.leading_to(root, &Tie::CASCADING);
        self.links.retain(|link| !doomed.contains(&link.source) && !doomed.contains(&link.target));
        self.keys.retain(|_, holder| !doomed.contains(holder));
        self.aims.retain(|holder, _| !doomed.contains(holder));
        self.members.retain(|member| !doomed.contains(member));
        doomed
    }

    /// Adds all of `other`, whose entities have been given new ids.
    #[cfg(feature = "save")]
    pub fn absorb(&mut self, other: Self, new_ids: &std::collections::HashMap<Entity, Entity>) {
        let new = |old| new_ids.get(&old).copied().unwrap_or(Entity::DANGLING);
        let moved =
            |link: Link| Link { source: new(link.source), target: new(link.target), ..link };
        self.links.extend(other.links.into_iter().map(moved));
        self.keys.extend(other.keys.into_iter().map(|(key, holder)| (key, new(holder))));
        self.aims.extend(other.aims.into_iter().map(|(holder, aim)| (new(holder), new(aim))));
        self.members.extend(other.members.into_iter().map(new));
    }
}
