//! One component value of a template, with its type erased.

use std::ops::Range;
use std::sync::Arc;

use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::memory::Values;
use crate::base::schema::Value;
use crate::storage::bundle::Sink;
use crate::storage::component::{Component, ComponentType, Descriptor, Factory, Make, fill_with};

/// Writes a clone of the value to each of the rows of a column, and leaves in the range those that
/// a panic kept it from filling.
type Fill = unsafe fn(*const u8, &[*mut u8], &mut Range<usize>);

/// It never changes, so templates share it.
pub(super) struct Held {
    pub(super) kind: ComponentType,
    /// Exactly one value, of the described component.
    value: Values,
    /// Only a value that came with its Rust type has one.
    fill: Option<Fill>,
    /// The encoded value, which copies are made from if its type is not `Clone`.
    bytes: Option<Vec<u8>>,
}

impl Held {
    fn new<C: Component>(original: C) -> Self {
        let mut value = Values::default();
        value.push(original);
        Self {
            kind: ComponentType::Rust(Descriptor::of::<C>()),
            value,
            fill: Some(fill::<C>),
            bytes: None,
        }
    }

    pub(super) fn of_value(kind: &ComponentType, described: &Value) -> Result<Self> {
        let mut value = Values::default();
        kind.push_value(described, &mut value)?;
        Ok(Self { kind: kind.clone(), value, fill: None, bytes: None })
    }

    /// # Safety
    /// `value` is exactly one value of `kind`.
    #[cfg(feature = "scene")]
    pub(super) unsafe fn of_pushed(
        kind: ComponentType,
        value: Values,
        bytes: Option<Vec<u8>>,
    ) -> Self {
        Self { kind, value, fill: None, bytes }
    }

    pub(super) fn can_copy(&self) -> bool {
        self.kind.is_clone() || self.bytes.is_some()
    }

    /// A copy of the part at `path`.
    pub(super) fn get(&self, path: &str) -> Result<Value> {
        // SAFETY: the value is of the described component.
        unsafe { self.kind.data()?.get(self.value.at(0), path) }
    }

    pub(super) fn downcast<C: Component>(&self) -> Option<&C> {
        // SAFETY: the value is a `C`, and is only ever read.
        (self.kind == ComponentType::Rust(Descriptor::of::<C>()))
            .then(|| unsafe { &*self.value.at(0).cast() })
    }

    /// Pushes exactly one clone, or panics.
    pub(super) fn push_clone(&self, values: &mut Values) {
        if let Some(bytes) = &self.bytes {
            return self.kind.push_decoded(bytes, values).expect("these bytes were decoded before");
        }
        // SAFETY: the value is of the described component.
        unsafe { self.kind.push_clone(self.value.at(0), values) }
    }

    pub(super) fn factory(self: &Arc<Self>) -> Factory {
        // SAFETY: it pushes one value of the described component.
        unsafe { Factory::erased(self.kind.clone(), Clones(self.clone())) }
    }

    /// Every entity inside, if the component is `Data`.
    pub(super) fn entities(&self) -> Vec<Entity> {
        let mut entities = Vec::new();
        if let Ok(data) = self.kind.data() {
            // SAFETY: the value is of the described component.
            unsafe { data.for_each_entity(self.value.at(0), &mut |entity| entities.push(entity)) };
        }
        entities
    }

    /// As [`push_clone`](Self::push_clone), and replaces the entities inside the clone.
    pub(super) fn push_mapped(
        &self,
        values: &mut Values,
        mut map: impl FnMut(Entity) -> Entity,
    ) -> Result<()> {
        self.push_clone(values);
        let Ok(data) = self.kind.data() else { return Ok(()) };
        // SAFETY: the last value is the clone, and `values` is borrowed mutably.
        unsafe { data.map_entities(values.at(values.len() - 1), &mut map) }
    }
}

/// Makes clones of a template's value.
struct Clones(Arc<Held>);

impl Make for Clones {
    fn push(&self, values: &mut Values) {
        self.0.push_clone(values);
    }

    unsafe fn fill(&self, lanes: &[*mut u8], rows: &mut Range<usize>) {
        if let Some(fill) = self.0.fill {
            // SAFETY: the function is for this value's type; the rest is the caller's promise.
            unsafe { fill(self.0.value.at(0), lanes, rows) }
        }
    }
}

unsafe fn fill<C: Component>(original: *const u8, lanes: &[*mut u8], rows: &mut Range<usize>) {
    /// As arguments, the references are known not to overlap the column, so the original of a
    /// plain type stays in registers.
    #[inline(never)]
    unsafe fn fill_from<C: Component>(original: &C, lanes: &[*mut u8], rows: &mut Range<usize>) {
        let clone = const { C::ABILITIES.clone }.expect("templates hold only `Clone` components");
        // SAFETY: the caller's promise.
        unsafe { fill_with(lanes, rows, || clone(original)) }
    }
    // SAFETY: the caller passes a `C`, and vacant rows of a column of `C`.
    unsafe { fill_from(&*original.cast::<C>(), lanes, rows) }
}

impl Sink for Vec<Arc<Held>> {
    fn put<C: Component>(&mut self, value: C) {
        self.push(Arc::new(Held::new(value)));
    }
}
