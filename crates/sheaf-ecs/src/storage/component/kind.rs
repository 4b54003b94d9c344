//! A component apart from any world: a Rust type, or a definition made at run time.

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::sync::Arc;

use super::{DataOps, Defined, Descriptor, Requirements, Transient};
use crate::base::entity::Realm;
use crate::base::error::{Result, TypeKind};
use crate::base::memory::{Arena, DropFn, Values};
use crate::base::name::TypeName;
use crate::base::schema::codec::Decoder;

/// A component apart from any world. Each world that registers it gives it an index of its own.
#[derive(Clone)]
pub(crate) enum ComponentType {
    Rust(&'static Descriptor),
    Defined(Arc<Defined>),
}

impl ComponentType {
    pub(crate) fn name(&self) -> TypeName {
        match self {
            Self::Rust(descriptor) => descriptor.name(),
            Self::Defined(defined) => TypeName::text(defined.name.clone()),
        }
    }

    #[inline]
    pub(crate) fn layout(&self) -> Layout {
        match self {
            Self::Rust(descriptor) => descriptor.layout,
            Self::Defined(defined) => defined.layout,
        }
    }

    #[inline]
    pub(crate) fn drop_fn(&self) -> Option<DropFn> {
        match self {
            Self::Rust(descriptor) => descriptor.drop,
            Self::Defined(defined) => defined.drop_fn(),
        }
    }

    pub(crate) fn data(&self) -> Result<&dyn DataOps> {
        match self {
            Self::Rust(Descriptor { data: Some(data), .. }) => Ok(data),
            Self::Rust(_) => Err(TypeKind::Component.not_data(self.name())),
            Self::Defined(defined) => Ok(&**defined),
        }
    }

    pub(crate) fn is<C: 'static>(&self) -> bool {
        matches!(self, Self::Rust(descriptor) if descriptor.type_id == std::any::TypeId::of::<C>())
    }

    /// The `kinds`, and all that the Rust types among them require, directly or not.
    pub(crate) fn with_requirements<'a>(kinds: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let mut all: Vec<Self> = kinds.into_iter().cloned().collect();
        let mut next = 0;
        while let Some(kind) = all.get(next) {
            let mut required = Requirements::default();
            if let Self::Rust(descriptor) = kind {
                (descriptor.requirements)(&mut required);
            }
            for factory in required.0 {
                if !all.contains(factory.kind()) {
                    all.push(factory.kind().clone());
                }
            }
            next += 1;
        }
        all
    }

    /// The sorted names of all that it requires of the state, directly or not. `None` if they are not
    /// known, as for a run-time component that no save has described.
    pub(crate) fn required_names(&self) -> Option<Vec<String>> {
        if let Self::Defined(defined) = self {
            return defined.saved_requirements.clone();
        }
        let required = Self::with_requirements([self]).into_iter().skip(1);
        let of_state = required.filter(|kind| !kind.is_transient());
        let mut names: Vec<_> = of_state.map(|kind| kind.name().to_string()).collect();
        names.sort_unstable();
        Some(names)
    }

    /// The realm of an entity that is spawned with these components.
    pub(crate) fn realm_of<'a>(kinds: impl IntoIterator<Item = &'a Self>) -> Realm {
        let may_decide = |kind: &&Self| matches!(kind, Self::Rust(rust) if rust.may_make_transient);
        let all = Self::with_requirements(kinds.into_iter().filter(may_decide));
        Realm::transient_if(all.iter().any(Self::is::<Transient>))
    }

    /// Whether values of it are outside the state, on whatever entity.
    pub(crate) fn is_transient(&self) -> bool {
        match self {
            Self::Rust(descriptor) => descriptor.transient,
            Self::Defined(defined) => defined.options.transient,
        }
    }

    pub(crate) fn is_tracked(&self) -> bool {
        match self {
            Self::Rust(descriptor) => descriptor.tracked,
            Self::Defined(defined) => defined.options.tracked,
        }
    }

    #[inline]
    pub(crate) fn is_clone(&self) -> bool {
        !matches!(self, Self::Rust(Descriptor { clone: None, .. }))
    }

    /// Pushes the value that `bytes` encode. After an error or a panic nothing is pushed.
    pub(crate) fn push_decoded(&self, bytes: &[u8], values: &mut Values) -> Result<()> {
        let name = self.data()?.schema().name();
        Ok(self.push_read(&mut Decoder::new(bytes), values).map_err(|error| error.about(name))?)
    }
}

impl PartialEq for ComponentType {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Rust(a), Self::Rust(b)) => a.type_id == b.type_id,
            (Self::Defined(a), Self::Defined(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

/// Lends uninitialised memory for one value of `layout`. What is left there is not dropped.
pub(crate) fn with_room<T>(layout: Layout, work: impl FnOnce(*mut u8) -> T) -> T {
    let mut small = MaybeUninit::<[u128; 16]>::uninit();
    if layout.size() <= size_of_val(&small) && layout.align() <= align_of_val(&small) {
        return work(small.as_mut_ptr().cast());
    }
    let mut arena = Arena::default();
    let offset = arena.push(layout);
    work(arena.at(offset))
}
