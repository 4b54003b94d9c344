//! Typed handles to columns whose components are only known at run time.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

use crate::base::error::{Error, Result};
use crate::base::name::Short;
use crate::base::schema::{DataError, DataErrorKind, Value};
use crate::storage::component::{Component, ComponentId, ComponentInfo, ComponentType, Soa, Split};
use crate::world::World;

/// A column of `T`s: a field of a run-time component, or the whole values of a component.
///
/// It comes from [`World::column`], and is [selected](super::Select) as `&[T]`.
pub struct Column<T> {
    pub(super) component: ComponentId,
    /// Which of the component's lanes it is. That lane holds `T`s.
    pub(super) lane: usize,
    pub(super) writable: bool,
    /// Invariant, since the type was checked.
    values: PhantomData<fn(T) -> T>,
}

/// The columns of the `soa` Rust component `C`.
///
/// It comes from [`World::soa_columns`], and is [selected](super::Select) as a struct with a slice
/// per field, as in [`Query::for_each_chunk`](crate::Query::for_each_chunk).
pub struct SoaColumns<C> {
    pub(super) component: ComponentId,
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

        impl<T> Clone for $handle<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $handle<T> {}

        impl<T> fmt::Debug for $handle<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>", stringify!($handle), Short(type_name::<T>()))
            }
        }
    )*};
}

handles!(Column SoaColumns);

impl World {
    /// A handle to one column, for the slices of a [`DynamicQuery`](super::DynamicQuery).
    ///
    /// | Component | `path` | `T` |
    /// |---|---|---|
    /// | run-time, with a column per field | one of its [`columns`](ComponentInfo::columns) | exactly the field's type |
    /// | run-time, stored whole | `""` | [`Value`], for reading only |
    /// | Rust, not `soa` | `""` | the component |
    pub fn column<T: 'static>(&self, component: ComponentId, path: &str) -> Result<Column<T>> {
        let info = self.component_info(component)?;
        let (lane, type_id, name) = find_lane(info, path)?;
        if type_id != TypeId::of::<T>() {
            let problem = format!("the column holds `{name}`, not `{}`", Short(type_name::<T>()));
            let error = DataError::new(DataErrorKind::WrongType, problem);
            return Err(error
                .with_help(format!("ask for `{name}`"))
                .within(path)
                .about(info.name())
                .into());
        }
        let writable = type_id != TypeId::of::<Value>();
        Ok(Column { component, lane, writable, values: PhantomData })
    }

    /// A handle to the columns of an `soa` Rust component, which is registered if need be.
    pub fn soa_columns<C: Component<Layout = Soa> + Split>(&mut self) -> SoaColumns<C> {
        SoaColumns { component: self.component_id::<C>(), values: PhantomData }
    }
}

/// The lane at `path`, with the id and the name of the type that it holds.
fn find_lane(info: &ComponentInfo, path: &str) -> Result<(usize, TypeId, String)> {
    let refuse = |problem: &str, help: &str| -> Error {
        let error = DataError::new(DataErrorKind::WrongType, problem);
        error.with_help(help).about(info.name()).into()
    };
    if info.size() == 0 {
        return Err(refuse("a tag has no columns", "list it in the query only"));
    }
    let whole = match &info.kind {
        ComponentType::Rust(_) if !info.is_stored_whole() => {
            return Err(refuse("its fields are stored apart", "get them from `soa_columns`"));
        }
        ComponentType::Rust(descriptor) => {
            (descriptor.type_id, Short((descriptor.naming.path)()).to_string())
        }
        ComponentType::Defined(defined) => match defined.leaves() {
            None => (TypeId::of::<Value>(), "Value".to_owned()),
            Some(leaves) => {
                let alias = info.schema().and_then(|schema| schema.field(path));
                let path = alias.map_or(path, |field| field.name());
                let Some(lane) = leaves.iter().position(|leaf| leaf.path == path) else {
                    let (owner, known) =
                        (format!("the columns of `{}`", info.name()), info.columns());
                    let known = known.map(|(path, _)| path);
                    return Err(DataError::unknown(
                        DataErrorKind::UnknownField,
                        path,
                        owner,
                        known,
                    )
                    .into());
                };
                return Ok((lane, leaves[lane].type_id, leaves[lane].scalar.name().to_owned()));
            }
        },
    };
    if !path.is_empty() {
        return Err(refuse(
            "it is stored whole, so its fields have no columns",
            "pass the path `\"\"`",
        ));
    }
    Ok((0, whole.0, whole.1))
}
