//! Making, breaking and reading links of a relation that is only known by name.

use crate::base::entity::{Entity, Realms};
use crate::base::error::{Result, TypeKind};
use crate::base::schema::Value;
use crate::storage::relation::{Neighbours, Side, Store};
use crate::world::World;

/// Each takes the stable name or an alias of a relation; see [`World::relation_named`].
impl World {
    /// As [`relate`](Self::relate), with a [`Data`](crate::Data) payload given by value.
    pub fn relate_named(
        &mut self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
        payload: impl Into<Value>,
    ) -> Result<()> {
        let info = self.relation_named(relation)?;
        let bytes = info.schema().ok_or_else(|| info.not_data())?.checked_bytes(&payload.into())?;
        let payload = info.decode(&bytes)?;
        let key = info.key();
        let ends = [source.into(), target.into()];
        self.guard().finishing(|world| {
            world.relate_boxed(key, ends, payload).map(|()| world.fit_state_to_link(key, ends))
        })
    }

    /// As [`unrelate`](Self::unrelate). Says whether there was such a link.
    pub fn unrelate_named(
        &mut self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
    ) -> Result<bool> {
        let key = self.relation_named(relation)?.key();
        self.guard().finishing(|world| world.unrelate(key, [source.into(), target.into()]))
    }

    /// As [`targets`](Self::targets). Fails if `source` is dead.
    pub fn targets_named(
        &self,
        source: impl Into<Entity>,
        relation: &str,
    ) -> Result<Neighbours<'_>> {
        self.neighbours(relation, source.into(), Side::Source)
    }

    /// As [`sources`](Self::sources). Fails if `target` is dead.
    pub fn sources_named(
        &self,
        target: impl Into<Entity>,
        relation: &str,
    ) -> Result<Neighbours<'_>> {
        self.neighbours(relation, target.into(), Side::Target)
    }

    /// A copy of the part of a link's payload at `path`; `""` is all of it.
    pub fn get_relation_value(
        &self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
        path: &str,
    ) -> Result<Value> {
        let ends = [source.into(), target.into()];
        let store = &self.store_named(relation)?[ends[0].realm()];
        store.info.schema().ok_or_else(|| store.info.not_data())?;
        self.check_ends(ends)?;
        store.held(store.link_between(ends)?).expect("the relation is `Data`").get(path)
    }

    /// Replaces the part of a link's payload at `path`, if `value` fits its type and range.
    pub fn set_relation_value(
        &mut self,
        source: impl Into<Entity>,
        relation: &str,
        target: impl Into<Entity>,
        path: &str,
        value: impl Into<Value>,
    ) -> Result<()> {
        let key = self.relation_named(relation)?.key();
        self.guard().set_payload_value(key, [source.into(), target.into()], path, &value.into())
    }

    /// The source, payload and target of every link of the relation with this name or alias, kept
    /// ones included. They come by the source's index, and then in its order. A symmetric link comes
    /// once.
    ///
    /// Fails if the world knows no such relation, or that has links and is not `Data`.
    pub fn relation_values(&self, relation: &str) -> Result<Vec<(Entity, Value, Entity)>> {
        let stores = self.store_named(relation)?;
        let mut all = Vec::new();
        for store in self.storage().visibility.realms().iter().map(|realm| &stores[*realm]) {
            let links = store.saved_links(&|_| true).into_iter();
            for link in links.filter(|link| store.links.rules.lists(link.ends)) {
                let payload =
                    store.held(link.id).ok_or_else(|| TypeKind::Relation.unsavable(relation))?;
                all.push((link.ends[0], payload.to_value()?, link.ends[1]));
            }
        }
        Ok(all)
    }

    fn store_named(&self, relation: &str) -> Result<&Realms<Store>> {
        let key = self.relation_named(relation)?.key();
        Ok(self.storage().relations.find(key).expect("the key came from this world"))
    }

    fn neighbours(&self, relation: &str, entity: Entity, side: Side) -> Result<Neighbours<'_>> {
        let stores = self.store_named(relation)?;
        self.locate(entity)?;
        Ok(match side {
            Side::Source => Neighbours::targets(stores, entity),
            Side::Target => Neighbours::sources(stores, entity, self.storage().shows_transients()),
        })
    }
}
