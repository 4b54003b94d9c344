//! The plain fields of a component: where they lie in its lanes, and columns that fit them.

use super::{ComponentInfo, ComponentType};
use crate::base::schema::Scalar;
use crate::base::schema::plain::{Cells, PlainField};

/// Where a plain field is stored. It lies within an item of that lane, and is aligned there.
#[derive(Clone, Copy)]
pub(crate) struct FieldPlace {
    /// Which of the component's lanes has the field.
    pub(crate) lane: usize,
    /// Where the field is in an item of that lane.
    pub(crate) offset: usize,
    /// Whether the lane holds nothing else.
    pub(crate) fills_lane: bool,
}

impl ComponentInfo {
    /// The path and type of each integer, float, `bool`, `char` and `Entity` that every value has at
    /// a fixed place, for [`World::field`](crate::World::field).
    ///
    /// They are found in structs that derive [`Data`](crate::Data), run-time records, tuples, arrays
    /// and glam's vectors. A run-time component that is stored whole has none.
    pub fn plain_fields(&self) -> impl Iterator<Item = (&str, Scalar)> {
        self.leaves().iter().map(|leaf| (&*leaf.path, leaf.scalar))
    }

    /// Those of the [`plain_fields`](Self::plain_fields) that have a column of their own, for
    /// [`World::column`](crate::World::column).
    pub fn columns(&self) -> impl Iterator<Item = (&str, Scalar)> {
        let leaves = self.leaves().iter().filter(|leaf| self.place_of(leaf).fills_lane);
        leaves.map(|leaf| (&*leaf.path, leaf.scalar))
    }

    fn leaves(&self) -> &[PlainField] {
        match &self.kind {
            ComponentType::Defined(defined) => &defined.leaves,
            ComponentType::Rust(descriptor) => self.rust_leaves.get_or_init(|| {
                let listed = descriptor.data.map(|data| data.places.list(data.fns.schema()));
                let mut leaves = listed.unwrap_or_default();
                // The fields of a packed struct may not be aligned.
                leaves.retain(|leaf| self.find_place(leaf).is_some());
                leaves
            }),
        }
    }

    /// The plain field at `path`, which may also be a field's alias.
    pub(crate) fn plain_field(&self, path: &str) -> Option<&PlainField> {
        let at = |path: &str| self.leaves().iter().find(|leaf| leaf.path == path);
        at(path).or_else(|| at(self.schema()?.field(path)?.name()))
    }

    /// Where one of its plain fields is stored.
    pub(crate) fn place_of(&self, field: &PlainField) -> FieldPlace {
        self.find_place(field).expect("the field is one of the component's")
    }

    fn find_place(&self, field: &PlainField) -> Option<FieldPlace> {
        self.lanes.iter().enumerate().find_map(|(lane, part)| {
            let offset = field.offset.checked_sub(part.offset)?;
            let fits = offset + field.layout.size() <= part.layout.size()
                && offset.is_multiple_of(field.layout.align())
                && part.layout.align() >= field.layout.align();
            let fills_lane = part.layout.size() == field.layout.size();
            fits.then_some(FieldPlace { lane, offset, fills_lane })
        })
    }

    /// The cells as a column for one of its plain fields, if they have that type and range.
    pub(crate) fn plain_column<'a>(
        &self,
        field: &PlainField,
        cells: Cells<'a>,
    ) -> Option<PlainColumn<'a>> {
        Some(PlainColumn {
            start: cells.fitting(field)?,
            cells,
            kind: self.kind.clone(),
            field: field.clone(),
            place: self.place_of(field),
        })
    }
}

/// Cells that can be copied to a plain field of one component as they are.
pub(crate) struct PlainColumn<'a> {
    start: *const u8,
    cells: Cells<'a>,
    kind: ComponentType,
    field: PlainField,
    place: FieldPlace,
}

impl<'a> PlainColumn<'a> {
    pub(crate) fn path(&self) -> &str {
        &self.field.path
    }

    pub(crate) fn cells(&self) -> Cells<'a> {
        self.cells
    }

    /// The component that it is for.
    #[inline]
    pub(crate) fn kind(&self) -> &ComponentType {
        &self.kind
    }

    /// Where the field is in a whole value.
    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.field.offset
    }

    #[inline]
    pub(crate) fn place(&self) -> FieldPlace {
        self.place
    }

    /// The size of a cell.
    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.field.layout.size()
    }

    /// Points to the first of `count` cells from `row` on. Panics unless there are so many.
    #[inline]
    pub(crate) fn span(&self, row: usize, count: usize) -> *const u8 {
        assert!(row + count <= self.cells.len(), "the column has a cell for each row");
        self.start.wrapping_add(row * self.width())
    }
}
