//! Reading and writing a component by value and field path.

use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Value;
use crate::base::schema::codec::{Decoder, decode_value, encode_value, encoded};
use crate::storage::component::ComponentId;
use crate::world::World;

impl World {
    /// A copy of the part of a component at `path`, such as `"pos.x"`; `""` is all of it.
    ///
    /// A Rust component must be [`Data`](crate::Data). Its [`on_get`](Self::on_get) observers may
    /// adjust the result.
    pub fn get_value(
        &self,
        entity: impl Into<Entity>,
        component: ComponentId,
        path: &str,
    ) -> Result<Value> {
        let entity = entity.into();
        let info = self.component_info(component)?;
        let mut getters = self.observers().getters(info.index()).peekable();
        if getters.peek().is_none() {
            return self.get_stored_value(entity, component, path);
        }
        let schema = info.kind.data()?.schema();
        let mut whole = self.get_stored_value(entity, component, "")?;
        for adjust in getters {
            adjust(entity, self, &mut whole);
            // Whoever comes next can count on the schema's exact types.
            let bytes = encoded(|out| encode_value(schema, &whole, out))?;
            whole = decode_value(schema, &mut Decoder::new(&bytes))?;
        }
        schema.get(&whole, path).cloned()
    }

    /// As [`get_value`](Self::get_value), without running `on_get` observers.
    pub fn get_stored_value(
        &self,
        entity: impl Into<Entity>,
        component: ComponentId,
        path: &str,
    ) -> Result<Value> {
        self.storage().read_value(entity.into(), self.component_info(component)?.index(), path)
    }

    /// Replaces the part of a component at `path`, if `value` fits its type and range.
    ///
    /// It counts as overwriting the component: `on_replace` and `on_set` observers run, and a
    /// tracked component is marked as changed. The entity must have the component already.
    pub fn set_value(
        &mut self,
        entity: impl Into<Entity>,
        component: ComponentId,
        path: &str,
        value: impl Into<Value>,
    ) -> Result<()> {
        let component = self.component_info(component)?.index();
        let mut world = self.guard();
        world.set_parts(entity.into(), component, &[(path, &value.into())])?;
        world.finish();
        Ok(())
    }
}
