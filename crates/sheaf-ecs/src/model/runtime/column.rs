//! Getting typed handles to the columns of a run-time query.

use super::{Column, FieldColumn, Plain, SoaColumns};
use crate::base::error::Result;
use crate::storage::component::{Component, ComponentId, Soa, Split};
use crate::world::World;

impl World {
    /// A handle to one column, for the slices of a [`DynamicQuery`](super::DynamicQuery).
    ///
    /// | Component | `path` | `T` |
    /// |---|---|---|
    /// | any | one of its [`columns`](crate::ComponentInfo::columns) | exactly the field's type |
    /// | run-time, stored whole | `""` | [`Value`](crate::Value), for reading only |
    /// | Rust, not `soa` | `""` | the component |
    pub fn column<T: 'static>(&self, component: ComponentId, path: &str) -> Result<Column<T>> {
        Column::checked(self.component_info(component)?, path)
    }

    /// A handle to one of a component's [`plain_fields`](crate::ComponentInfo::plain_fields), however
    /// it is stored. `T` is exactly the field's type.
    pub fn field<T: Plain>(&self, component: ComponentId, path: &str) -> Result<FieldColumn<T>> {
        FieldColumn::checked(self.component_info(component)?, path)
    }

    /// A handle to the columns of an `soa` Rust component, which is registered if need be.
    pub fn soa_columns<C: Component<Layout = Soa> + Split>(&mut self) -> SoaColumns<C> {
        let component = self.component_id::<C>();
        SoaColumns::checked(self.component_info(component).expect("the id is this world's"))
    }
}
