//! Observers of components that are named by id, and of gets by value.

use std::sync::Arc;

use super::{ObserverId, Observers, Pattern, Subject, Trigger};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::schema::{Data, Value};
use crate::query::dynamic::DynamicQuery;
use crate::storage::component::{Component, ComponentId, ComponentIndex};
use crate::world::World;
use crate::world::staging::Commands;

pub(crate) type Getter = dyn Fn(Entity, &World, &mut Value) + Send + Sync;

macro_rules! by_id {
    ($($method:ident $typed:literal $trigger:ident)*) => {$(
        #[doc = concat!("As [`", $typed, "`](Self::", $typed, "), for a component named by its id.")]
        pub fn $method(
            &mut self,
            component: ComponentId,
            observer: impl FnMut(Entity, &World, &mut Commands) + Send + 'static,
        ) -> Result<ObserverId> {
            let info = self.component_info(component)?;
            let subject = self.subject(Trigger::$trigger, vec![info.index()], info.name().to_owned());
            Ok(self.observe_entities(subject, observer))
        }
    )*};
}

impl World {
    by_id! {
        on_add_id "on_add" Add
        on_set_id "on_set" Set
        on_replace_id "on_replace" Replace
        on_remove_id "on_remove" Remove
    }

    /// As [`on_enter`](Self::on_enter), for the entities that `query` matches. Unlike a selection,
    /// it treats `Disabled` like any other tag.
    ///
    /// Fails if the query has an id of another world, or tests more than which components an entity has.
    pub fn on_enter_dynamic(
        &mut self,
        query: &DynamicQuery,
        observer: impl FnMut(Entity, &World, &mut Commands) + Send + 'static,
    ) -> Result<ObserverId> {
        Ok(self.observe_entities(self.query_subject(query, Trigger::Enter)?, observer))
    }

    /// As [`on_exit`](Self::on_exit), for a query as in [`on_enter_dynamic`](Self::on_enter_dynamic).
    pub fn on_exit_dynamic(
        &mut self,
        query: &DynamicQuery,
        observer: impl FnMut(Entity, &World, &mut Commands) + Send + 'static,
    ) -> Result<ObserverId> {
        Ok(self.observe_entities(self.query_subject(query, Trigger::Exit)?, observer))
    }

    fn query_subject(
        &self,
        query: &DynamicQuery,
        trigger: fn(Pattern) -> Trigger,
    ) -> Result<Subject> {
        let terms = query.terms();
        if terms.pattern.is_some() {
            return Err(Error::JoinInPattern {});
        }
        if let Some(component) = terms.first_timed() {
            let component = self.component_info(component)?.type_name();
            return Err(Error::ChangesInPattern { component });
        }
        let infos = terms.mentioned().map(|component| self.component_info(component));
        let infos = infos.collect::<Result<Vec<_>>>()?;
        let names: Vec<_> = infos.iter().map(|info| info.name()).collect();
        let components = infos.iter().map(|info| info.index()).collect();
        Ok(self.subject(trigger(Pattern::Dynamic(terms.clone())), components, names.join(", ")))
    }

    /// Lets `observer` adjust or replace what [`get_value`](Self::get_value) returns for `C`.
    ///
    /// It is given a copy of the whole value, before the path is followed; nothing is stored.
    /// Observers run oldest first. Typed access, queries and saves do not run them.
    pub fn on_get<C: Component + Data>(
        &mut self,
        observer: impl Fn(Entity, &World, &mut Value) + Send + Sync + 'static,
    ) -> ObserverId {
        let component = self.component_id::<C>();
        self.observers.add_getter(component.index(), Arc::new(observer))
    }

    /// As [`on_get`](Self::on_get), for a component named by its id.
    pub fn on_get_id(
        &mut self,
        component: ComponentId,
        observer: impl Fn(Entity, &World, &mut Value) + Send + Sync + 'static,
    ) -> Result<ObserverId> {
        self.component_info(component)?.kind.data()?;
        Ok(self.observers.add_getter(component.index(), Arc::new(observer)))
    }
}

impl Observers {
    pub(crate) fn getters(&self, component: ComponentIndex) -> impl Iterator<Item = &Getter> {
        let all = self.getters.iter().filter(move |(_, observed, _)| *observed == component);
        all.map(|(_, _, getter)| &**getter)
    }

    fn add_getter(&mut self, component: ComponentIndex, getter: Arc<Getter>) -> ObserverId {
        let id = ObserverId::next();
        self.revision += 1;
        self.getters.push((id, component, getter));
        id
    }

    pub(super) fn listening(
        &self,
        component: ComponentIndex,
        trigger: Trigger,
    ) -> impl Iterator<Item = ObserverId> {
        let kind = std::mem::discriminant(&trigger);
        let all = self.audiences.get(component.get()).into_iter().flat_map(|one| &one.observers);
        all.filter(move |(_, other)| std::mem::discriminant(other) == kind).map(|(id, _)| *id)
    }
}
