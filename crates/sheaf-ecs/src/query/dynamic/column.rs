//! Typed handles to columns whose components are only known at run time.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

use super::claims::Claim;
use crate::base::error::{Error, Result};
use crate::base::name::Short;
use crate::base::schema::{DataError, DataErrorKind, Value};
use crate::storage::component::{Component, ComponentId, ComponentInfo, ComponentType, Soa, Split};

/// A column of `T`s: a field of a run-time component, or the whole values of a component.
///
/// It comes from [`World::column`](crate::World::column), and is [selected](super::Select) as
/// `&[T]`.
pub struct Column<T> {
    component: ComponentId,
    /// Which of the component's lanes it is. That lane holds `T`s.
    lane: usize,
    writable: bool,
    /// The handle is invariant in `T`, since exactly that type was checked.
    values: PhantomData<fn(T) -> T>,
}

/// The columns of the `soa` Rust component `C`.
///
/// It comes from [`World::soa_columns`](crate::World::soa_columns), and is
/// [selected](super::Select) as a struct with a slice per field, as in
/// [`Query::for_each_chunk`](crate::Query::for_each_chunk).
pub struct SoaColumns<C> {
    component: ComponentId,
    values: PhantomData<fn(C) -> C>,
}

/// Selects a [`Column`] or [`SoaColumns`] as mutable slices, which marks their rows as changed.
#[derive(Clone, Copy, Debug)]
pub struct Writing<S>(pub(super) S);

/// Selects `Some` of the slices of `S` where the rows have its components, and `None` elsewhere.
#[derive(Clone, Copy, Debug)]
pub struct Optional<S>(pub S);

/// Selects the entities of the rows, as `&[Entity]`.
#[derive(Clone, Copy, Debug)]
pub struct EntityColumn;

macro_rules! handles {
    ($($handle:ident)*) => {$(
        impl<T> $handle<T> {
            /// Selects it for writing.
            pub fn write(self) -> Writing<Self> {
                Writing(self)
            }

            /// The component that it belongs to.
            pub fn component(self) -> ComponentId {
                self.component
            }
        }

        always_copy! { [T] $handle<T>; }

        impl<T> fmt::Debug for $handle<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>", stringify!($handle), Short(type_name::<T>()))
            }
        }
    )*};
}

handles!(Column SoaColumns);

impl<T: 'static> Column<T> {
    /// Fails unless the component has a lane of `T`s at `path`.
    pub(crate) fn checked(info: &ComponentInfo, path: &str) -> Result<Self> {
        let (lane, type_id, name) = find_lane(info, path)?;
        if type_id != TypeId::of::<T>() {
            let problem = format!("the column holds `{name}`, not `{}`", Short(type_name::<T>()));
            let error = DataError::new(DataErrorKind::WrongType, problem);
            let error = error.with_help(format!("ask for `{name}`"));
            return Err(error.within(path).about(info.name()).into());
        }
        let writable = type_id != TypeId::of::<Value>();
        Ok(Self { component: info.id(), lane, writable, values: PhantomData })
    }

    #[inline]
    pub(super) fn claim(self, writes: bool) -> Claim {
        let Self { component, lane, writable, .. } = self;
        Claim { component, lanes: lane..lane + 1, writes, writable, optional: false }
    }
}

impl<C: Split> SoaColumns<C> {
    /// Panics unless `info` is of `C`.
    pub(crate) fn checked(info: &ComponentInfo) -> Self
    where
        C: Component<Layout = Soa>,
    {
        assert!(
            matches!(info.kind, ComponentType::Rust(rust) if rust.type_id == TypeId::of::<C>())
        );
        Self { component: info.id(), values: PhantomData }
    }

    #[inline]
    pub(super) fn claim(self, writes: bool) -> Claim {
        let component = self.component;
        Claim { component, lanes: 0..C::LANES, writes, writable: true, optional: false }
    }
}

/// The lane at `path`, with the id and the name of the type that it holds.
fn find_lane(info: &ComponentInfo, path: &str) -> Result<(usize, TypeId, String)> {
    let refuse = |problem: &str, help: &str| -> Error {
        let error = DataError::new(DataErrorKind::WrongType, problem);
        error.with_help(help).about(info.name()).into()
    };
    let whole = |type_id, name| match path {
        "" => Ok((0, type_id, name)),
        _ => {
            Err(refuse("it is stored whole, so its fields have no columns", "pass the path `\"\"`"))
        }
    };
    if info.size() == 0 {
        return Err(refuse("a tag has no columns", "list it in the query only"));
    }
    let leaves = match &info.kind {
        ComponentType::Rust(_) if !info.is_stored_whole() => {
            return Err(refuse("its fields are stored apart", "get them from `soa_columns`"));
        }
        ComponentType::Rust(rust) => {
            return whole(rust.type_id, Short((rust.naming.path)()).to_string());
        }
        ComponentType::Defined(defined) => defined.leaves(),
    };
    let Some(leaves) = leaves else { return whole(TypeId::of::<Value>(), "Value".to_owned()) };
    let field = info.schema().and_then(|schema| schema.field(path));
    let path = field.map_or(path, |field| field.name());
    let Some(lane) = leaves.iter().position(|leaf| leaf.path == path) else {
        let owner = format!("the columns of `{}`", info.name());
        let known = info.columns().map(|(path, _)| path);
        return Err(DataError::unknown(DataErrorKind::UnknownField, path, owner, known).into());
    };
    Ok((lane, leaves[lane].type_id, leaves[lane].scalar.name().to_owned()))
}
