//! Typed handles to columns whose components are only known at run time.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

use super::claims::Claim;
use crate::base::error::{Error, Result};
use crate::base::name::Short;
use crate::base::schema::plain::{Plain, PlainField};
use crate::base::schema::{DataError, DataErrorKind, Value};
use crate::storage::component::{
    Component, ComponentId, ComponentInfo, ComponentType, FieldPlace, Soa, Split,
};

/// A column of `T`s: a field that is stored apart, or the whole values of a component.
///
/// It comes from [`World::column`](crate::World::column), and is [selected](super::Select) as
/// `&[T]`.
pub struct Column<T> {
    component: ComponentId,
    /// Which of the component's lanes it is. That lane holds `T`s.
    pub(super) lane: usize,
    /// Where its items lie in whole values.
    offset: usize,
    writable: bool,
    /// The handle is invariant in `T`, since exactly that type was checked.
    values: PhantomData<fn(T) -> T>,
}

/// A plain field of type `T`, which may lie among other fields.
///
/// It comes from [`World::field`](crate::World::field), and is [selected](super::Select) as a
/// [`Strided`](crate::runtime::Strided).
pub struct FieldColumn<T> {
    component: ComponentId,
    /// There is a `T` at this place in each row.
    pub(super) place: FieldPlace,
    /// Where the field lies in whole values.
    offset: usize,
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

/// Selects a [`Column`], a [`FieldColumn`] or [`SoaColumns`] as mutable slices, which marks their rows as changed.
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

handles!(Column FieldColumn SoaColumns);

impl<T: 'static> Column<T> {
    /// Fails unless the component has a lane of `T`s at `path`.
    pub(crate) fn checked(info: &ComponentInfo, path: &str) -> Result<Self> {
        let (lane, type_id, name) = find_lane(info, path, TypeId::of::<T>())?;
        if type_id != TypeId::of::<T>() {
            return Err(wrong_type(info, path, &name, type_name::<T>()));
        }
        let offset = info.lanes[lane].offset;
        let writable = type_id != TypeId::of::<Value>();
        Ok(Self { component: info.id(), lane, offset, writable, values: PhantomData })
    }

    #[inline]
    pub(super) fn claim(self, writes: bool) -> Claim {
        let Self { component, offset, writable, .. } = self;
        Claim {
            component,
            bytes: offset..offset + size_of::<T>(),
            writes,
            writable,
            optional: false,
        }
    }
}

impl<T: Plain> FieldColumn<T> {
    /// Fails unless the component has a plain field of this type at `path`.
    pub(crate) fn checked(info: &ComponentInfo, path: &str) -> Result<Self> {
        let field = find_field(info, path)?;
        if field.scalar != T::SCALAR {
            return Err(wrong_type(info, path, field.scalar.name(), type_name::<T>()));
        }
        let place = info.place_of(field);
        Ok(Self { component: info.id(), place, offset: field.offset, values: PhantomData })
    }

    #[inline]
    pub(super) fn claim(self, writes: bool) -> Claim {
        let Self { component, offset, .. } = self;
        let bytes = offset..offset + size_of::<T>();
        Claim { component, bytes, writes, writable: true, optional: false }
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
        Claim {
            component,
            bytes: 0..size_of::<C>().max(1),
            writes,
            writable: true,
            optional: false,
        }
    }
}

/// The lane at `path`, with the id and the name of the type that it holds.
fn find_lane(info: &ComponentInfo, path: &str, wanted: TypeId) -> Result<(usize, TypeId, String)> {
    if info.size() == 0 {
        return Err(refusal(info, "a tag has no columns", "list it in the query only"));
    }
    // A run-time component that is one scalar has that as a field with no path.
    if path.is_empty() && info.plain_field(path).is_none() {
        match &info.kind {
            ComponentType::Rust(rust) if info.is_stored_whole() => {
                return Ok((0, rust.type_id, Short((rust.naming.path)()).to_string()));
            }
            ComponentType::Rust(_) => {
                let help = "get them from `soa_columns`, or name one";
                return Err(refusal(info, "its fields are stored apart", help));
            }
            ComponentType::Defined(defined) if defined.has_rest() && info.is_stored_whole() => {
                return Ok((0, TypeId::of::<Value>(), "Value".to_owned()));
            }
            ComponentType::Defined(_) if wanted == TypeId::of::<Value>() => {
                let help = "name one, read it with `get_value`, or define it as `whole`";
                return Err(refusal(info, "its fields are stored apart", help));
            }
            ComponentType::Defined(_) => {}
        }
    }
    let field = find_field(info, path)?;
    let place = info.place_of(field);
    if !place.fills_lane {
        let problem = format!("`{path}` is stored with other fields, so it has no column");
        return Err(refusal(info, &problem, "get it from `field`, or make the component `soa`"));
    }
    let (_, type_id) = field.scalar.plain_type().expect("the field is plain");
    Ok((place.lane, type_id, field.scalar.name().to_owned()))
}

fn find_field<'i>(info: &'i ComponentInfo, path: &str) -> Result<&'i PlainField> {
    if let Some(field) = info.plain_field(path) {
        return Ok(field);
    }
    if info.plain_fields().next().is_none() {
        let problem = "it is stored whole, so its fields have no columns";
        return Err(refusal(
            info,
            problem,
            "pass the path `\"\"` to `column`, or use `get_column`",
        ));
    }
    let owner = format!("the columns of `{}`", info.name());
    let known = info.plain_fields().map(|(path, _)| path);
    Err(DataError::unknown(DataErrorKind::UnknownField, path, owner, known).into())
}

fn refusal(info: &ComponentInfo, problem: &str, help: &str) -> Error {
    DataError::new(DataErrorKind::WrongType, problem).with_help(help).about(info.name()).into()
}

fn wrong_type(info: &ComponentInfo, path: &str, held: &str, asked: &str) -> Error {
    let problem = format!("the column holds `{held}`, not `{}`", Short(asked));
    let error = DataError::new(DataErrorKind::WrongType, problem);
    error.with_help(format!("ask for `{held}`")).within(path).about(info.name()).into()
}
