//! Finding one entity's values where they lie in a snapshot's pages.

use std::any::TypeId;
use std::cell::OnceCell;
use std::sync::Arc;

use super::{Numbering, SparseSet, StorageImage, Table};
use crate::base::entity::{Entity, Location};
use crate::base::memory::{ArrayId, Arrays, IndexMap};
use crate::storage::component::ComponentInfo;

/// An entity that is alive in a snapshot.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct FrozenRow<'s> {
    image: &'s StorageImage,
    arrays: &'s Arrays,
    numbering: &'s Numbering,
    pub(crate) entity: Entity,
    location: Location,
    stand_in: OnceCell<SparseSet>,
}

impl<'s> FrozenRow<'s> {
    /// `arrays` and `numbering` are those of `image`.
    pub(crate) fn find(
        (image, arrays): (&'s StorageImage, &'s Arrays),
        numbering: &'s Numbering,
        entity: Entity,
    ) -> Option<Self> {
        let location = image.directory.find(arrays, numbering.ids.start, entity)?;
        Some(Self { image, arrays, numbering, entity, location, stand_in: OnceCell::new() })
    }

    pub(crate) fn has(&self, component: TypeId) -> bool {
        self.place(component).is_some()
    }

    /// Points one of `parts` to each part of the entity's value, if it has the component. For a
    /// sparse one it also gives a set without values, in which the entity has row 0.
    pub(crate) fn point_to(
        &self,
        component: TypeId,
        parts: &mut [*mut u8],
    ) -> Option<Option<&SparseSet>> {
        let (info, first, row) = self.place(component)?;
        for (lane, part) in parts[..info.lanes.len()].iter_mut().enumerate() {
            let found = self.arrays.locate(first.after(lane), row);
            let (page, position) = found.expect("every lane has a value in each row");
            *part = page.at(position);
        }
        Some(info.is_sparse().then(|| self.stand_in.get_or_init(|| self.new_stand_in(info))))
    }

    /// The first lane of the component's column, and the entity's row there.
    fn place(&self, component: TypeId) -> Option<(&'s Arc<ComponentInfo>, ArrayId, usize)> {
        let Numbering { components, tables, ids, .. } = self.numbering;
        let info = components.get(components.index_of(component))?;
        if info.is_sparse() {
            let (table, rows) = self.image.set(info);
            let row =
                rows.get::<u32>(self.arrays, ids.start, self.entity.index()).checked_sub(1)?;
            return Some((info, table.0.after(1), row as usize));
        }
        let Location { table, row } = self.location;
        let columns = &tables[table.index()];
        let earlier = &columns[..columns.iter().position(|column| *column == info.index())?];
        let lanes: usize = earlier.iter().map(|one| components.info(*one).lane_count()).sum();
        Some((info, self.image.table(table).0.after(1 + lanes), row as usize))
    }

    fn new_stand_in(&self, info: &Arc<ComponentInfo>) -> SparseSet {
        let mut rows = IndexMap::starting_at(self.entity.index());
        rows.set(self.entity.index(), 1, || 1, 0);
        SparseSet { rows, table: Table::new(std::iter::empty()), info: info.clone() }
    }
}
