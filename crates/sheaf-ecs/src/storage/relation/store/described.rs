//! Links whose payloads are held as values, for scenes.

use super::{Payload, RelationInfo, RelationKey, RelationStores, Rules};
use crate::base::error::Result;
use crate::base::name::TypeName;
use crate::base::schema::codec::{Remap, encode_value, encoded};
use crate::base::schema::{Data, Value};
use crate::storage::resource::Boxed;

/// A payload of any `Data` relation. It need not be `Clone`, nor lie within its ranges.
#[derive(Clone)]
struct Described {
    info: RelationInfo,
    value: Value,
}

impl RelationInfo {
    /// `value` conforms to the relation's schema.
    pub(crate) fn payload(self, value: Value) -> Box<dyn Payload> {
        Box::new(Described { info: self, value })
    }
}

impl Payload for Described {
    fn cloner() -> Option<fn(&Self) -> Self> {
        Some(Self::clone)
    }

    fn name(&self) -> TypeName {
        self.info.type_name()
    }

    fn key(&self) -> RelationKey {
        self.info.key()
    }

    fn rules(&self) -> Rules {
        self.info.rules
    }

    fn is_clone(&self) -> bool {
        true
    }

    fn duplicate(&self) -> Box<dyn Payload> {
        Box::new(self.clone())
    }

    fn describe(&self) -> Option<(RelationInfo, Result<Value>)> {
        Some((self.info.clone(), Ok(self.value.clone())))
    }

    fn map_entities(&mut self, map: Remap<'_>) -> Result<()> {
        Data::map_entities(&mut self.value, map)
    }

    fn admit(self: Box<Self>, stores: &mut RelationStores) -> Result<Boxed> {
        let schema = self.info.schema().ok_or_else(|| self.info.not_data())?;
        stores.admit(&self.info);
        self.info.decode(&encoded(|out| encode_value(schema, &self.value, out))?)
    }
}
