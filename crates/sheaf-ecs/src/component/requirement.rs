//! The components that another brings along, and the factories that make their values.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::{Component, ComponentType, Descriptor};
use crate::memory::Values;

/// Makes values of one component.
#[derive(Clone)]
pub(crate) struct Factory {
    kind: ComponentType,
    push: Arc<dyn Fn(&mut Values) + Send + Sync>,
}

impl Factory {
    pub(crate) fn new<C: Component>(make: impl Fn() -> C + Send + Sync + 'static) -> Self {
        let push = Arc::new(move |values: &mut Values| values.push(make()));
        Self { kind: ComponentType::Rust(Descriptor::of::<C>()), push }
    }

    /// # Safety
    /// `push` pushes exactly one value of `kind`, or else panics.
    pub(crate) unsafe fn erased(
        kind: ComponentType,
        push: impl Fn(&mut Values) + Send + Sync + 'static,
    ) -> Self {
        Self { kind, push: Arc::new(push) }
    }

    pub(crate) fn kind(&self) -> &ComponentType {
        &self.kind
    }

    /// Pushes exactly one value of the described type, unless user code panics.
    #[inline]
    pub(crate) fn push(&self, values: &mut Values) {
        (self.push)(values);
    }
}

/// Factories are equal if one is a clone of the other.
impl PartialEq for Factory {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.push, &other.push)
    }
}

impl Eq for Factory {}

impl Hash for Factory {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.push).cast::<()>().hash(state);
    }
}

/// A component's `requires` option, in the order written.
#[derive(Default)]
pub struct Requirements(pub(crate) Vec<Factory>);

impl Requirements {
    /// Requires `C`, made by `make` where it is missing.
    pub fn add<C: Component>(&mut self, make: fn() -> C) {
        self.0.push(Factory::new(make));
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
