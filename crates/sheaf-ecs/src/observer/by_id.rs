//! Observers of components that are named by id, and of gets by value.

use super::{ObserverId, Observers, Trigger};
use crate::component::{Component, ComponentId, ComponentIndex};
use crate::entity::Entity;
use crate::error::Result;
use crate::schema::{Data, Value};
use crate::staging::Commands;
use crate::world::World;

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
            let (index, name) = (info.index(), info.name().to_owned());
            Ok(self.observe(Trigger::$trigger, &[index], name, observer))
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

    /// Lets `observer` adjust or replace what [`get_value`](Self::get_value) returns for `C`.
    ///
    /// It is given a copy of the whole value, before the path is followed; nothing is stored.
    /// Observers run oldest first. Typed access, queries and saves do not run them.
    pub fn on_get<C: Component + Data>(
        &mut self,
        observer: impl Fn(Entity, &World, &mut Value) + Send + Sync + 'static,
    ) -> ObserverId {
        let component = self.component_id::<C>();
        self.observers.add_getter(component.index(), Box::new(observer))
    }

    /// As [`on_get`](Self::on_get), for a component named by its id.
    pub fn on_get_id(
        &mut self,
        component: ComponentId,
        observer: impl Fn(Entity, &World, &mut Value) + Send + Sync + 'static,
    ) -> Result<ObserverId> {
        self.component_info(component)?.kind.data()?;
        Ok(self.observers.add_getter(component.index(), Box::new(observer)))
    }

    /// Calls the observers of one trigger on one component, oldest first.
    pub(crate) fn notify_one(
        &mut self,
        entity: Entity,
        component: ComponentIndex,
        trigger: Trigger,
    ) {
        let due: smallvec::SmallVec<[_; 4]> =
            self.observers.listening(component, trigger).collect();
        due.into_iter().for_each(|observer| self.call_observer(observer, entity));
    }
}

impl Observers {
    pub(crate) fn any(&self, component: ComponentIndex, trigger: Trigger) -> bool {
        self.listening(component, trigger).next().is_some()
    }

    pub(crate) fn getters(&self, component: ComponentIndex) -> impl Iterator<Item = &Getter> {
        let all = self.getters.iter().filter(move |(_, observed, _)| *observed == component);
        all.map(|(_, _, getter)| &**getter)
    }

    fn add_getter(&mut self, component: ComponentIndex, getter: Box<Getter>) -> ObserverId {
        let id = ObserverId::next();
        self.getters.push((id, component, getter));
        id
    }

    fn listening(
        &self,
        component: ComponentIndex,
        trigger: Trigger,
    ) -> impl Iterator<Item = ObserverId> {
        let kind = std::mem::discriminant(&trigger);
        let all = self.audiences.get(component.get()).into_iter().flat_map(|one| &one.observers);
        all.filter(move |(_, other)| std::mem::discriminant(other) == kind).map(|(id, _)| *id)
    }
}
