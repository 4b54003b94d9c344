//! One link's payload with its type erased, for copying links.

use std::any::Any;

use super::{Relation, RelationKey, RelationStores, Rules, relation_name};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::name::TypeName;
use crate::base::schema::codec::Remap;
use crate::storage::resource::Boxed;

/// A value of any relation.
pub(crate) trait Payload: Any + Send + Sync {
    /// `Clone::clone`, if the type has it.
    fn cloner() -> Option<fn(&Self) -> Self>
    where
        Self: Sized;
    fn name(&self) -> TypeName;

    fn key(&self) -> RelationKey;

    fn rules(&self) -> Rules;

    /// The relation and the payload, if that is `Data`.
    #[cfg(feature = "scene")]
    fn describe(&self) -> Option<(super::RelationInfo, Result<crate::Value>)> {
        None
    }

    fn is_clone(&self) -> bool;

    /// A clone. Panics unless [`is_clone`](Self::is_clone).
    fn duplicate(&self) -> Box<dyn Payload>;

    /// Replaces every entity inside, if the relation is `Data`.
    fn map_entities(&mut self, map: Remap<'_>) -> Result<()>;

    /// Makes `stores` know the relation, and gives the payload in the form that its store holds.
    fn admit(self: Box<Self>, stores: &mut RelationStores) -> Result<Boxed>;
}

impl dyn Payload {
    /// Every entity inside, if the relation is `Data`. Panics unless it is `Clone`.
    pub(crate) fn entities(&self) -> Vec<Entity> {
        let mut entities = Vec::new();
        // A payload that refuses its own entities fails each spawn, which maps them too.
        _ = self.duplicate().map_entities(&mut |entity| {
            entities.push(entity);
            entity
        });
        entities
    }
}

impl<R: Relation> Payload for R {
    fn cloner() -> Option<fn(&R) -> R> {
        const { R::ABILITIES.clone }
    }

    fn name(&self) -> TypeName {
        relation_name::<R>()
    }

    fn key(&self) -> RelationKey {
        std::any::TypeId::of::<R>().into()
    }

    #[cfg(feature = "scene")]
    fn describe(&self) -> Option<(super::RelationInfo, Result<crate::Value>)> {
        let data = const { R::ABILITIES.data }?;
        Some((super::RelationInfo::of::<R>(), data.erased.get(self, "")))
    }

    fn rules(&self) -> Rules {
        R::RULES
    }

    fn is_clone(&self) -> bool {
        const { R::ABILITIES.clone.is_some() }
    }

    fn duplicate(&self) -> Box<dyn Payload> {
        Box::new(const { R::ABILITIES.clone }.expect("the caller checked `is_clone`")(self))
    }

    fn map_entities(&mut self, map: Remap<'_>) -> Result<()> {
        const { R::ABILITIES.data }.map_or(Ok(()), |data| data.erased.map_entities(self, map))
    }

    fn admit(self: Box<Self>, stores: &mut RelationStores) -> Result<Boxed> {
        stores.register::<R>();
        Ok(self)
    }
}
