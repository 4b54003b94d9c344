//! Reading and writing resources by name, value and field path.

use crate::base::error::{Error, Result, TypeKind};
use crate::base::name::TypeName;
use crate::base::schema::Value;
use crate::base::schema::codec::Decoder;
use crate::storage::canonical::KeptData;
use crate::storage::resource::{ResourceData, ResourceInfo};
use crate::world::World;

impl World {
    /// Whether the world holds a value of the resource with this stable name or alias.
    pub fn has_resource_named(&self, name: &str) -> Result<bool> {
        if self.kept_position(name).is_some() {
            return Ok(true);
        }
        Ok(self.resources().get_at(self.resources().named(name)?.position).is_some())
    }

    /// A copy of the part of a [`Data`](crate::Data) resource at `path`; `""` is all of it.
    pub fn get_resource_value(&self, name: &str, path: &str) -> Result<Value> {
        if let Some(position) = self.kept_position(name) {
            let kept = &self.resource::<KeptData>()?.resources[position];
            return kept.schema.get(&kept.value, path).cloned();
        }
        let (position, data, resource) = parts(self.resources().named(name)?)?;
        let value = self.resources().get_at(position).ok_or(Error::MissingResource { resource })?;
        data.fns.get(value, path)
    }

    /// Replaces the part of a resource at `path`, if `value` fits its type and range.
    pub fn set_resource_value(
        &mut self,
        name: &str,
        path: &str,
        value: impl Into<Value>,
    ) -> Result<()> {
        let world = self.guard();
        if let Some(position) = world.kept_position(name) {
            let kept = &mut world.resource_mut::<KeptData>()?.resources[position];
            return kept.schema.set(&mut kept.value, path, value);
        }
        let (position, data, resource) = parts(world.resources().named(name)?)?;
        let old = world.resource_mut_at(position)?;
        data.fns.set(old.ok_or(Error::MissingResource { resource })?, path, &value.into())
    }

    /// Adds a resource or overwrites it. Fields that `value` leaves out take their defaults.
    pub fn insert_resource_value(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        let (position, data, _) = parts(self.resources().named(name)?)?;
        let bytes = data.fns.schema().checked_bytes(&value.into())?;
        let new = (data.decode)(&mut Decoder::new(&bytes)).map_err(|error| error.about(name))?;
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

    /// Where the resource is among those that have no Rust type: from a save or a schema file.
    fn kept_position(&self, name: &str) -> Option<usize> {
        let kept =
            self.resource::<KeptData>().ok()?.resources.iter().position(|one| *one.name == *name);
        kept.filter(|_| self.resources().named(name).is_err())
    }
}

fn parts(info: &ResourceInfo) -> Result<(usize, ResourceData, TypeName)> {
    let name = TypeName::of(&info.descriptor.naming);
    match info.descriptor.data {
        Some(data) => Ok((info.position, data, name)),
        None => Err(TypeKind::Resource.not_data(name)),
    }
}
