//! The verbs that make, break and look up links.

use std::any::TypeId;

use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::storage::relation::{Neighbours, Relation, RelationInfo, Relations};
use crate::world::World;

impl World {
    /// Links `source` to `target`, last among the source's targets and the target's sources.
    ///
    /// If they are linked already, this replaces the payload and keeps the order. An `exclusive`
    /// relation drops the source's link to any other target, and a `one_to_one` relation also drops
    /// the target's link from any other source. A `symmetric` one links them both ways.
    ///
    /// A new child joins its parent's state, unless it was given one.
    ///
    /// Fails if either entity is dead, or if an `acyclic` relation would get a cycle. O(1), plus a
    /// search of what `target` leads to if the relation is acyclic and `source` has sources.
    pub fn relate<R: Relation>(
        &mut self,
        source: impl Into<Entity>,
        relation: R,
        target: impl Into<Entity>,
    ) -> Result<()> {
        let ends = [source.into(), target.into()];
        let key = TypeId::of::<R>().into();
        self.guard().finishing(|world| {
            world.relate(ends, relation).map(|()| world.fit_state_to_link(key, ends))
        })
    }

    /// Removes the link from `source` to `target` and returns its payload, if there is one.
    /// Fails if either entity is dead. O(1).
    pub fn unrelate<R: Relation>(
        &mut self,
        source: impl Into<Entity>,
        target: impl Into<Entity>,
    ) -> Result<Option<R>> {
        self.guard().finishing(|world| world.take_payload([source.into(), target.into()]))
    }

    /// Removes the links from `source` to all its targets. Fails if it is dead. O(targets).
    pub fn unrelate_all<R: Relation>(&mut self, source: impl Into<Entity>) -> Result<()> {
        self.guard().finishing(|world| world.unrelate_all::<R>(source.into()))
    }

    /// Everything that can be read of one relation, resolved once.
    #[inline]
    pub fn relations<R: Relation>(&self) -> Relations<'_, R> {
        Relations::new(self.storage())
    }

    /// See [`Relations::targets`].
    #[inline]
    pub fn targets<R: Relation>(&self, source: impl Into<Entity>) -> Neighbours<'_> {
        self.relations::<R>().targets(source)
    }

    /// See [`Relations::target`].
    #[inline]
    pub fn target<R: Relation>(&self, source: impl Into<Entity>) -> Option<Entity> {
        self.relations::<R>().target(source)
    }

    /// See [`Relations::sources`].
    #[inline]
    pub fn sources<R: Relation>(&self, target: impl Into<Entity>) -> Neighbours<'_> {
        self.relations::<R>().sources(target)
    }

    /// Whether `source` is linked to `target`. O(1).
    #[inline]
    pub fn is_related<R: Relation>(
        &self,
        source: impl Into<Entity>,
        target: impl Into<Entity>,
    ) -> bool {
        self.relations::<R>().contains(source, target)
    }

    /// Borrows the payload of the link from `source` to `target`. O(1).
    #[inline]
    pub fn relation<R: Relation>(
        &self,
        source: impl Into<Entity>,
        target: impl Into<Entity>,
    ) -> Result<&R> {
        self.relations::<R>().get(source, target)
    }

    /// As [`relation`](Self::relation), mutably.
    pub fn relation_mut<R: Relation>(
        &mut self,
        source: impl Into<Entity>,
        target: impl Into<Entity>,
    ) -> Result<&mut R> {
        self.guard().payload_mut([source.into(), target.into()])
    }

    /// Makes the world know `R` ahead of its first use, as [`register`](Self::register) does for
    /// components. [`register_all`](Self::register_all) includes relations.
    pub fn register_relation<R: Relation>(&mut self) -> Result<()> {
        let mut world = self.guard();
        world.register_relation::<R>();
        world.reborrow().registered_mut().insert(std::any::type_name::<R>());
        Ok(())
    }

    /// Every relation that the world knows, sorted by name.
    pub fn relation_types(&self) -> impl ExactSizeIterator<Item = &RelationInfo> {
        self.storage().relations.iter().map(|store| &store.info)
    }

    /// The relation with this stable name, or failing that with this alias. O(relations).
    ///
    /// It is an error if several share the name.
    pub fn relation_named(&self, name: &str) -> Result<&RelationInfo> {
        // Code that goes by name asks for each link, so the usual case builds no table of names.
        let mut called = self.relation_types().filter(|info| info.name() == name);
        if let (Some(only), None) = (called.next(), called.next()) {
            return Ok(only);
        }
        RelationInfo::named(&self.relation_types().collect::<Vec<_>>(), name)
    }
}
