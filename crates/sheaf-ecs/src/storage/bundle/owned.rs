//! Component values that are in no table, each with its type.

use super::place::{Placement, Placer};
use super::{EdgeId, Sink};
use crate::base::entity::{Entity, TableId};
use crate::base::error::Result;
use crate::base::memory::{Handed, Values, copy_bytes};
use crate::base::schema::Value;
use crate::base::schema::codec::{Decoder, Outcome, Remap};
use crate::storage::Storage;
use crate::storage::component::{Component, ComponentType, Descriptor, Factory, PlainColumn};

/// A list of values of any components. It belongs to no world.
///
/// The values know their types, so everything that can be done with them is checked and safe. A
/// method that takes a position panics if the value there has been moved out.
#[derive(Default)]
pub(crate) struct OwnedRow {
    values: Values,
    /// The type of each value, or `None` once it has been moved out.
    kinds: Vec<Option<ComponentType>>,
}

impl OwnedRow {
    /// How many values were pushed since the last [`clear`](Self::clear).
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.kinds.len()
    }

    #[inline]
    pub(crate) fn kind(&self, position: usize) -> &ComponentType {
        self.kinds[position].as_ref().expect("the value has been moved out")
    }

    /// The types of the values that are still here.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = &ComponentType> {
        self.kinds.iter().flatten()
    }

    /// The address of the value at `position`, which must be of `kind`.
    #[inline]
    pub(super) fn address(&self, position: usize, kind: &ComponentType) -> *mut u8 {
        assert!(self.kind(position) == kind, "the value is of another component");
        self.values.at(position)
    }

    /// Adds a value that `push` makes.
    ///
    /// # Safety
    /// `push` pushes exactly one value of `kind`, or else fails or panics having pushed none.
    #[inline]
    pub(super) unsafe fn push_with<T>(
        &mut self,
        kind: &ComponentType,
        push: impl FnOnce(&mut Values) -> T,
    ) -> T {
        let outcome = push(&mut self.values);
        if self.values.len() > self.kinds.len() {
            self.kinds.push(Some(kind.clone()));
        }
        outcome
    }

    pub(crate) fn push_made(&mut self, factory: &Factory) {
        // SAFETY: a factory pushes one value of its kind.
        unsafe { self.push_with(factory.kind(), |values| factory.push(values)) }
    }

    /// Adds the value that `value` describes, if that fits the schema and its ranges.
    pub(crate) fn push_value(&mut self, kind: &ComponentType, value: &Value) -> Result<()> {
        self.push_decoded(kind, &kind.data()?.schema().checked_bytes(value)?)
    }

    /// Adds the value that `bytes` encode.
    pub(crate) fn push_decoded(&mut self, kind: &ComponentType, bytes: &[u8]) -> Result<()> {
        let name = kind.data()?.schema().name();
        Ok(self.push_read(kind, &mut Decoder::new(bytes)).map_err(|error| error.about(name))?)
    }

    /// Adds the next value of `input`. Panics unless the component is `Data`.
    pub(crate) fn push_read(&mut self, kind: &ComponentType, input: &mut Decoder<'_>) -> Outcome {
        // SAFETY: `push_read` pushes one value of `kind` if it succeeds, and otherwise none.
        unsafe { self.push_with(kind, |values| kind.push_read(input, values)) }
    }

    /// Moves a value of `other` here.
    pub(crate) fn push_moved(&mut self, other: &mut Self, position: usize) {
        let kind = other.kinds[position].take().expect("the value has been moved out");
        let layout = kind.layout();
        // SAFETY: the new place is made for a value of `kind`, which `other` gives up to fill it.
        unsafe {
            let place = self.values.push_uninit(layout, kind.drop_fn());
            place.copy_from_nonoverlapping(other.values.take(position), layout.size());
        }
        self.kinds.push(Some(kind));
    }

    /// Adds a clone of a value of `other`. Panics unless that is `Clone`.
    pub(super) fn push_clone(&mut self, other: &Self, position: usize) {
        let kind = other.kind(position);
        // SAFETY: the original is a value of `kind`, of which one clone is pushed.
        unsafe { self.push_with(kind, |values| kind.push_clone(other.values.at(position), values)) }
    }

    /// Writes the cell of `row` to its field of a value, which must be of the column's component.
    pub(super) fn write_cell(&mut self, position: usize, column: &PlainColumn<'_>, row: usize) {
        let field = self.address(position, column.kind()).wrapping_add(column.offset());
        // SAFETY: `address` checks that the value has this plain field, and `span` that there is a cell.
        unsafe { copy_bytes(column.span(row, 1), field, column.width()) }
    }

    /// Gives up the value at `position`, which must be of `kind`. The caller moves it out at once.
    pub(super) fn give_up(&mut self, position: usize, kind: &ComponentType) -> *mut u8 {
        assert!(
            self.kinds[position].take().as_ref() == Some(kind),
            "the value is of another component"
        );
        self.values.take(position)
    }

    /// A copy of the part at `path` of a `Data` value.
    pub(crate) fn get(&self, position: usize, path: &str) -> Result<Value> {
        // SAFETY: the operations are those of the value's own type, and the row is borrowed.
        unsafe { self.kind(position).data()?.get(self.values.at(position), path) }
    }

    /// Replaces the part at `path` of a `Data` value.
    pub(crate) fn set(&mut self, position: usize, path: &str, new: &Value) -> Result<()> {
        // SAFETY: the operations are those of the value's own type, and the row is borrowed mutably.
        unsafe { self.kind(position).data()?.set(self.values.at(position), path, new) }
    }

    /// Every entity inside a value, if it is `Data`.
    pub(crate) fn entities(&self, position: usize) -> Vec<Entity> {
        let mut entities = Vec::new();
        if let Ok(data) = self.kind(position).data() {
            // SAFETY: the operations are those of the value's own type, and the row is borrowed.
            unsafe { data.for_each_entity(self.values.at(position), &mut |one| entities.push(one)) }
        }
        entities
    }

    /// Replaces every entity inside a value, if it is `Data`.
    pub(crate) fn map_entities(&mut self, position: usize, map: Remap<'_>) -> Result<()> {
        let Ok(data) = self.kind(position).data() else { return Ok(()) };
        // SAFETY: the operations are those of the value's own type, and the row is borrowed mutably.
        unsafe { data.map_entities(self.values.at(position), map) }
    }

    pub(crate) fn downcast<C: Component>(&self, position: usize) -> Option<&C> {
        let is_match = *self.kind(position) == ComponentType::Rust(Descriptor::of::<C>());
        // SAFETY: the value was just found to be a `C`, and the row is borrowed.
        is_match.then(|| unsafe { &*self.values.at(position).cast() })
    }

    /// Drops the values that are still here, and keeps the memory.
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.kinds.clear();
        self.values.clear();
    }

    /// Empties the row without dropping anything.
    pub(super) fn forget(&mut self) {
        self.kinds.clear();
        self.values.forget();
    }

    /// The values from `first` on, one for each target of `edge`, to be moved along it.
    pub(crate) fn moved(&mut self, edge: EdgeId, first: usize) -> impl Placement {
        Moved { row: self, edge, position: move |target| first + target }
    }

    /// As [`moved`](Self::moved), for the values at `positions`.
    pub(crate) fn picked<'a>(
        &'a mut self,
        edge: EdgeId,
        positions: &'a [usize],
    ) -> impl Placement + use<'a> {
        let is_repeated = |at: usize| positions[..at].contains(&positions[at]);
        assert!(positions.is_sorted_by(|a, b| a < b) || !(0..positions.len()).any(is_repeated));
        Moved { row: self, edge, position: |target: usize| positions[target] }
    }
}

impl Sink for OwnedRow {
    #[inline]
    fn put<C: Component>(&mut self, value: Handed<'_, C>) {
        self.values.push(value.into_inner());
        self.kinds.push(Some(ComponentType::Rust(Descriptor::of::<C>())));
    }
}

struct Moved<'a, F> {
    row: &'a mut OwnedRow,
    edge: EdgeId,
    /// Gives the position of the value for each target. No two targets share one.
    position: F,
}

// SAFETY: `edge` checks the edge's start, and that each target has a value of its component.
unsafe impl<F: Fn(usize) -> usize> Placement for Moved<'_, F> {
    fn edge(&self, storage: &mut Storage, from: TableId) -> EdgeId {
        let edge = storage.edge(self.edge);
        assert!(edge.migration.from == from, "the edge starts at another table");
        for (number, target) in edge.targets.iter().enumerate() {
            let wanted = &storage.components.info(target.component).kind;
            assert!(self.row.kind((self.position)(number)) == wanted, "a value fits no target");
        }
        self.edge
    }

    unsafe fn write(self, placer: &mut Placer<'_>) {
        for position in (0..placer.targets_left()).map(self.position) {
            self.row.kinds[position] = None;
            // SAFETY: `edge` found this value to be of the next target's component, and the row
            // gives it up.
            unsafe { placer.put_next(self.row.values.take(position)) }
        }
    }
}
