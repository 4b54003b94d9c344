//! Reading and writing resources by name, value and field path.

use crate::base::error::Result;
use crate::base::schema::Value;
use crate::base::schema::codec::Decoder;
use crate::world::World;

impl World {
    /// Whether the world holds a value of the resource with this stable name or alias.
    pub fn has_resource_named(&self, name: &str) -> Result<bool> {
        Ok(self.resources().get_at(self.resources().named(name)?.position).is_some())
    }

    /// A copy of the part of a [`Data`](crate::Data) resource at `path`; `""` is all of it.
    pub fn get_resource_value(&self, name: &str, path: &str) -> Result<Value> {
        let info = self.resources().named(name)?;
        info.kind.data()?;
        self.resources().held_at(info.position).ok_or_else(|| info.missing())?.get(path)
    }

    /// Replaces the part of a resource at `path`, if `value` fits its type and range.
    pub fn set_resource_value(
        &mut self,
        name: &str,
        path: &str,
        value: impl Into<Value>,
    ) -> Result<()> {
        let world = self.guard();
        let info = world.resources().named(name)?;
        info.kind.data()?;
        let missing = info.missing();
        let kind = info.kind.clone();
        let position = info.position;
        kind.set(world.resource_mut_at(position)?.ok_or(missing)?, path, &value.into())
    }

    /// Adds a resource or overwrites it. Fields that `value` leaves out take their defaults.
    pub fn insert_resource_value(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        let info = self.resources().named(name)?;
        let bytes = info.kind.data()?.checked_bytes(&value.into())?;
        let new = info.kind.decode(&mut Decoder::new(&bytes)).map_err(|error| error.about(name))?;
        let position = info.position;
        self.guard().set_resource_at(position, Some(new));
        Ok(())
    }

    /// Drops the resource's value, and says whether the world had one.
    pub fn remove_resource_named(&mut self, name: &str) -> Result<bool> {
        let mut world = self.guard();
        let position = world.resources().named(name)?.position;
        let present = world.resources().get_at(position).is_some();
        world.set_resource_at(position, None);
        Ok(present)
    }
}
