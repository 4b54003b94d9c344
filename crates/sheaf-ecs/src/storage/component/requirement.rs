//! The components that another brings along, and the factories that make their values.

#![allow(unsafe_code)]

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::{Component, ComponentType, Descriptor, Layout};
use crate::base::error::Result;
use crate::base::memory::Values;
use crate::base::schema::Value;

/// Makes values of one component.
#[derive(Clone)]
pub(crate) struct Factory {
    kind: ComponentType,
    make: Arc<dyn Make>,
    /// Whether a `requires` option states the value, rather than asking for the default.
    pub(crate) is_stated: bool,
}

/// The work of a [`Factory`].
pub(crate) trait Make: Send + Sync {
    /// Pushes exactly one value, or else panics.
    fn push(&self, values: &mut Values);

    /// Gives each of `rows` a value and takes it out of the range, or leaves them all to `push`.
    ///
    /// # Safety
    /// `lanes` start the lanes of a column of the component, in which the rows are vacant.
    unsafe fn fill(&self, _lanes: &[*mut u8], _rows: &mut Range<usize>) {}
}

struct MakeWith<F>(F);

impl<C: Component, F: Fn() -> C + Send + Sync> Make for MakeWith<F> {
    fn push(&self, values: &mut Values) {
        values.push(self.0());
    }

    unsafe fn fill(&self, lanes: &[*mut u8], rows: &mut Range<usize>) {
        // SAFETY: `lanes` are those of a column of `C`, in which `rows` are vacant.
        unsafe { fill_with(lanes, rows, &self.0) }
    }
}

/// [`Make::fill`] for a Rust type.
///
/// # Safety
/// `lanes` start the lanes of a column of `C`, in which the rows are vacant.
#[inline(always)]
pub(crate) unsafe fn fill_with<C: Component>(
    lanes: &[*mut u8],
    rows: &mut Range<usize>,
    make: impl Fn() -> C,
) {
    let mut pointers = C::Layout::NULL;
    pointers.as_mut().copy_from_slice(lanes);
    while rows.start < rows.end {
        // SAFETY: `lanes` are those of a column of `C`, in which `rows` are vacant.
        unsafe { C::Layout::write(pointers, rows.start, make()) };
        rows.start += 1;
    }
}

impl<F: Fn(&mut Values) + Send + Sync> Make for F {
    fn push(&self, values: &mut Values) {
        self(values);
    }
}

impl Factory {
    pub(crate) fn new<C: Component>(make: impl Fn() -> C + Send + Sync + 'static) -> Self {
        let kind = ComponentType::Rust(Descriptor::of::<C>());
        Self { kind, make: Arc::new(MakeWith(make)), is_stated: false }
    }

    /// # Safety
    /// `make` makes values of `kind`, as [`Make`] says.
    pub(crate) unsafe fn erased(kind: ComponentType, make: impl Make + 'static) -> Self {
        Self { kind, make: Arc::new(make), is_stated: false }
    }

    /// Marks the value as one that a `requires` option states, or not.
    pub(crate) fn stated(self, is_stated: bool) -> Self {
        Self { is_stated, ..self }
    }

    /// Lets a later requirement of the same component win, if only that one states its value.
    pub(crate) fn yield_to(&mut self, later: &Self) {
        if later.is_stated && !self.is_stated {
            self.clone_from(later);
        }
    }

    /// See [`Make::fill`].
    pub(crate) unsafe fn fill(&self, lanes: &[*mut u8], rows: &mut Range<usize>) {
        // SAFETY: `lanes` are those of a column of the factory's kind, in which `rows` are vacant.
        unsafe { self.make.fill(lanes, rows) }
    }

    pub(crate) fn kind(&self) -> &ComponentType {
        &self.kind
    }

    /// Pushes exactly one value of the described type, unless user code panics.
    #[inline]
    pub(crate) fn push(&self, values: &mut Values) {
        self.make.push(values);
    }
}

impl ComponentType {
    /// Makes what `value` describes, or the default, any number of times.
    pub(crate) fn factory(&self, value: Option<&Value>) -> Result<Factory> {
        let schema = self.data()?.schema();
        let bytes =
            value.map_or_else(|| schema.default_bytes(), |one| schema.checked_bytes(one))?;
        self.decoding_factory(bytes)
    }

    /// Makes the value that `bytes` encode, any number of times.
    pub(crate) fn decoding_factory(&self, bytes: Vec<u8>) -> Result<Factory> {
        // A serde field is only checked by building it.
        self.push_decoded(&bytes, &mut Values::default())?;
        let kind = self.clone();
        let push = move |values: &mut Values| {
            kind.push_decoded(&bytes, values).expect("these bytes were decoded before");
        };
        Ok(Factory { kind: self.clone(), make: Arc::new(push), is_stated: false })
    }
}

/// Factories are equal if one is a clone of the other.
impl PartialEq for Factory {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.make, &other.make)
    }
}

impl Eq for Factory {}

impl Hash for Factory {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.make).cast::<()>().hash(state);
    }
}

/// A component's `requires` option, in the order written.
#[derive(Default)]
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Requirements(pub(crate) Vec<Factory>);

impl Requirements {
    /// Requires `C`, made by `make` where it is missing. `is_stated` is false for its default.
    pub fn add<C: Component>(&mut self, make: fn() -> C, is_stated: bool) {
        self.0.push(Factory::new(make).stated(is_stated));
    }
}

/// `Default`, with an error worded for `requires`.
#[diagnostic::on_unimplemented(
    message = "the required component `{Self}` has no default value",
    note = "derive `Default` for it, or give a value: `requires({Self} = ...)`"
)]
pub trait HasDefault {
    /// The default value.
    fn make() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {
    fn make() -> Self {
        T::default()
    }
}
