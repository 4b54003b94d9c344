//! The verbs that make, break and look up links.

use std::any::TypeId;

use super::{Neighbours, Relation, RelationInfo, Relations, Side, relation_name};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::world::World;

impl World {
    /// Links `source` to `target`, last among the source's targets and the target's sources.
    ///
    /// If they are linked already, this replaces the payload and keeps the order. An `exclusive`
    /// relation drops the source's link to any other target.
    ///
    /// Fails if either entity is dead, or if an `acyclic` relation would get a cycle. O(1), plus a
    /// search of what `target` leads to if the relation is acyclic and `source` has sources.
    pub fn relate<R: Relation>(
        &mut self,
        source: impl Into<Entity>,
        relation: R,
        target: impl Into<Entity>,
    ) -> Result<()> {
        self.recover();
        let (source, target) = (self.locate(source.into())?.0, self.locate(target.into())?.0);
        let storage = &mut self.storage;
        let (now, reach) = (storage.clock.now().stamp, storage.entities.reach());
        let store = storage.relations.register::<R>();
        let link = match store.links.find(source, target) {
            None if R::RULES.acyclic && store.links.would_cycle(source, target) => {
                let relation = relation_name::<R>();
                return Err(Error::RelationCycle { entity: source, relation, target });
            }
            _ if self.journal.recording => {
                self.relate_recorded(TypeId::of::<R>(), [source, target], Box::new(relation));
                return Ok(());
            }
            Some(link) => link,
            None => {
                if R::RULES.exclusive {
                    store.unlink_all(source, Side::Source, &mut storage.displaced, now);
                }
                self.connected = true;
                store.links.link([source, target], reach, now)
            }
        };
        drop(store.payload(link, now).replace(relation));
        storage.displaced.clear();
        Ok(())
    }

    /// Removes the link from `source` to `target` and returns its payload, if there is one.
    /// Fails if either entity is dead. O(1).
    pub fn unrelate<R: Relation>(
        &mut self,
        source: impl Into<Entity>,
        target: impl Into<Entity>,
    ) -> Result<Option<R>> {
        self.recover();
        let (source, target) = (self.locate(source.into())?.0, self.locate(target.into())?.0);
        if self.journal.recording {
            // This is a command at a commit, which does not want the payload that the log keeps.
            return self.unrelate_recorded(TypeId::of::<R>(), [source, target]).map(|_| None);
        }
        let now = self.storage.clock.now().stamp;
        Ok(self.storage.relations.get_mut::<R>().and_then(|store| {
            let link = store.links.find(source, target)?;
            store.links.unlink(link, now);
            store.payload(link, now).take()
        }))
    }

    /// Removes the links from `source` to all its targets. Fails if it is dead. O(targets).
    pub fn unrelate_all<R: Relation>(&mut self, source: impl Into<Entity>) -> Result<()> {
        self.recover();
        let (source, _) = self.locate(source.into())?;
        while let Some(target) = self.target::<R>(source).filter(|_| self.journal.recording) {
            self.swap_link(TypeId::of::<R>(), [source, target], None);
        }
        let storage = &mut self.storage;
        if let Some(store) = storage.relations.get_mut::<R>() {
            let now = storage.clock.now().stamp;
            store.unlink_all(source, Side::Source, &mut storage.displaced, now);
            storage.displaced.clear();
        }
        Ok(())
    }

    /// Everything that can be read of one relation, resolved once.
    #[inline]
    pub fn relations<R: Relation>(&self) -> Relations<'_, R> {
        Relations::new(&self.storage)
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
        self.recover();
        self.payload_mut(source.into(), target.into())
    }

    pub(crate) fn payload_mut<R: Relation>(
        &mut self,
        source: Entity,
        target: Entity,
    ) -> Result<&mut R> {
        let link = self.relations::<R>().locate(source, target)?;
        let now = self.storage.clock.now().stamp;
        let payload = self.storage.relations.register::<R>().payload(link, now);
        Ok(payload.as_mut().expect("every link has a payload"))
    }

    /// Makes the world know `R` ahead of its first use, as [`register`](Self::register) does for
    /// components. [`register_all`](Self::register_all) includes relations.
    pub fn register_relation<R: Relation>(&mut self) -> Result<()> {
        self.storage.relations.register::<R>();
        self.registered.insert(std::any::type_name::<R>());
        Ok(())
    }

    /// Every relation that the world knows, sorted by name.
    pub fn relation_types(&self) -> impl ExactSizeIterator<Item = &RelationInfo> {
        self.storage.relations.iter().map(|store| &store.info)
    }

    /// The relation with this stable name, or failing that with this alias. O(relations).
    ///
    /// It is an error if several share the name.
    pub fn relation_named(&self, name: &str) -> Result<&RelationInfo> {
        RelationInfo::named(&self.relation_types().collect::<Vec<_>>(), name)
    }
}
