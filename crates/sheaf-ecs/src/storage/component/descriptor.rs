//! What the world needs to know about a Rust type, gathered when compiling.

use std::alloc;
use std::any::{TypeId, type_name};
use std::marker::PhantomData;

use super::data::RustData;
use super::{Component, LaneLayout, Layout, Requirements, StorageKind, Tracking, Transient};
use crate::base::memory::{CloneFn, Cloner, DropFn, Element, IsCopy, clone_fn, drop_fn};
use crate::base::name::{Naming, TypeName};
use crate::base::schema::Data;
use crate::base::schema::erased::TypedFns;
use crate::storage::bundle::Shape;

/// The options and optional traits of `T`, as its derive found them.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Abilities<T> {
    /// The `name` option.
    pub name: Option<&'static str>,
    /// Where the type is declared. Types that differ here are different types.
    pub origin: &'static str,
    /// The `transient` option.
    pub transient: bool,
    /// The `single_version` option.
    pub single_version: bool,
    /// The `no_checksum` option.
    pub no_checksum: bool,
    /// `Default::default`, if the type has it.
    pub default: Option<fn() -> T>,
    /// `Clone::clone`, if the type has it.
    pub clone: Option<fn(&T) -> T>,
    /// Whether the type is known to be `Copy`.
    pub copy: Option<IsCopy<T>>,
    /// The functions of `Data`, if the type has it.
    pub data: Option<TypedFns<T>>,
}

impl<T> Abilities<T> {
    /// No options and no optional traits.
    pub const NONE: Self = Self {
        name: None,
        origin: "",
        transient: false,
        single_version: false,
        no_checksum: false,
        default: None,
        clone: None,
        copy: None,
        data: None,
    };
}

/// In a constant, it proves that a value of `T` can be had any number of times, for nothing.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Constant<T>(PhantomData<fn(T) -> T>);

impl<T> Constant<T> {
    /// The proof for the type of `value`.
    pub const fn of(value: T) -> Self {
        std::mem::forget(value);
        Self(PhantomData)
    }
}

/// What a hidden tag of an archetype stands for.
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Membership {
    pub(crate) archetype: Naming,
    /// Whether the members of descendants lack the tag.
    pub(crate) exact: bool,
    /// The archetype's type, and the components that its views hold, in order.
    pub(crate) parts: fn() -> (TypeId, Vec<&'static Descriptor>),
    /// The tags of the archetype and of its ancestors.
    pub(crate) lineage: fn() -> &'static Shape,
}

impl Membership {
    /// The archetype's stable name.
    pub(crate) fn name(&'static self) -> TypeName {
        TypeName::of(&self.archetype)
    }
}

/// Finds out which traits a concrete `T` has: an inherent constant hides that of [`Lacks`].
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct Probe<T>(PhantomData<T>);

/// The answers of a [`Probe`] for the traits that its type lacks.
#[allow(missing_docs)]
pub trait Lacks<T> {
    const DEFAULT: Option<fn() -> T> = None;
    const CLONE: Option<fn(&T) -> T> = None;
    const COPY: Option<IsCopy<T>> = None;
    const DATA: Option<TypedFns<T>> = None;
    const SPLITS: bool = false;
}

impl<T> Lacks<T> for Probe<T> {}

#[allow(missing_docs)]
impl<T: Default> Probe<T> {
    pub const DEFAULT: Option<fn() -> T> = Some(T::default);
}

#[allow(missing_docs)]
impl<T: Clone> Probe<T> {
    pub const CLONE: Option<fn(&T) -> T> = Some(T::clone);
}

#[allow(missing_docs)]
impl<T: Copy> Probe<T> {
    pub const COPY: Option<IsCopy<T>> = Some(IsCopy::PROOF);
}

#[allow(missing_docs)]
impl<T: Data> Probe<T> {
    pub const DATA: Option<TypedFns<T>> = Some(TypedFns::NEW);
}

#[allow(missing_docs)]
impl<T: super::Split> Probe<T> {
    pub const SPLITS: bool = true;
}

/// A component type with the type erased. Only [`Descriptor::of`] makes a descriptor, so its fields
/// always describe one type.
pub struct Descriptor {
    pub(crate) type_id: TypeId,
    /// A hash that is equal for equal types. Constants can compare it, which they cannot do with a
    /// `TypeId`.
    pub(crate) fingerprint: u64,
    pub(crate) naming: Naming,
    pub(crate) membership: Option<&'static Membership>,
    pub(crate) layout: alloc::Layout,
    pub(crate) lanes: fn() -> Vec<LaneLayout>,
    pub(crate) storage: StorageKind,
    pub(crate) tracked: bool,
    pub(crate) transient: bool,
    pub(crate) single_version: bool,
    pub(crate) no_checksum: bool,
    is_constant: bool,
    pub(crate) drop: Option<DropFn>,
    pub(crate) clone: Option<CloneFn>,
    /// Clones runs of values; `None` for a type that is `Copy`, or is not `Clone`.
    pub(crate) cloner: Option<Element>,
    pub(crate) data: Option<RustData>,
    pub(crate) requirements: fn(&mut Requirements),
    /// False if it is sure neither to be [`Transient`] nor to require that.
    pub(crate) may_make_transient: bool,
    pub(crate) hooks: Option<&'static super::ErasedHooks>,
}

impl Descriptor {
    /// Describes `C`. Whatever keeps a world's state skips transient components only among the
    /// sparse sets, so one that claims to be in a table is refused:
    ///
    /// ```compile_fail,E0080
    /// # use sheaf_ecs::{__private::*, Bundle, Component};
    /// struct Glow(String);
    ///
    /// impl Component for Glow {
    ///     type Layout = Dense;
    ///     type Tracking = WithoutTicks;
    ///     const ABILITIES: Abilities<Self> = Abilities { transient: true, ..Abilities::NONE };
    /// }
    ///
    /// const _: &Shape = <Glow as Bundle>::SHAPE;
    /// ```
    pub const fn of<C: Component>() -> &'static Self {
        const {
            assert!(
                !C::ABILITIES.transient || matches!(C::Layout::KIND, StorageKind::Sparse),
                "a transient component is stored sparse; use `#[derive(Component)]`"
            );
            &Self {
                type_id: TypeId::of::<C>(),
                fingerprint: stable_hash(C::ABILITIES.origin),
                naming: Naming {
                    given: C::ABILITIES.name,
                    // A hidden tag's name is complete, so its type's arguments are not to be added.
                    path: match C::MEMBERSHIP {
                        Some(tag) => tag.archetype.path,
                        None => type_name::<C>,
                    },
                    argument: C::MARKED_RELATION,
                },
                membership: C::MEMBERSHIP,
                layout: alloc::Layout::new::<C>(),
                lanes: lanes_of::<C>,
                storage: C::Layout::KIND,
                tracked: C::Tracking::ON,
                transient: C::ABILITIES.transient,
                single_version: C::ABILITIES.single_version,
                no_checksum: C::ABILITIES.no_checksum,
                is_constant: C::CONSTANT.is_some(),
                drop: drop_fn::<C>(),
                clone: if C::ABILITIES.clone.is_some() {
                    Some(clone_fn::<C, Self>())
                } else {
                    None
                },
                cloner: match (C::ABILITIES.clone, C::ABILITIES.copy, C::Layout::KIND) {
                    (None, ..) | (_, Some(_), _) | (.., StorageKind::Soa) => None,
                    _ => Some(Element::cloned_by::<C, Self>()),
                },
                data: RustData::of::<C>(),
                requirements: C::requirements,
                hooks: C::HOOKS,
                may_make_transient: C::HAS_REQUIREMENTS
                    || stable_hash(C::ABILITIES.origin) == stable_hash(Transient::ABILITIES.origin),
            }
        }
    }

    #[inline]
    pub(crate) const fn name(&'static self) -> TypeName {
        TypeName::of(&self.naming)
    }

    pub(crate) const fn is_sparse(&self) -> bool {
        matches!(self.storage, StorageKind::Sparse)
    }

    /// Whether tables keep nothing for this component but the fact that it is there.
    ///
    /// Values of such a type are then made out of nothing. Having no size is not enough for that:
    /// a type may have no values at all, or one that must stay unique.
    pub(crate) const fn is_bare_tag(&self) -> bool {
        self.is_constant && self.layout.size() == 0 && self.drop.is_none() && !self.tracked
    }
}

fn lanes_of<C: Component>() -> Vec<LaneLayout> {
    let mut lanes = Vec::with_capacity(C::Layout::LANES);
    C::Layout::each_lane(&mut |lane| lanes.push(lane));
    lanes
}

impl<C: Component> Cloner<C> for Descriptor {
    #[inline(always)]
    fn clone_value(value: &C) -> C {
        const { C::ABILITIES.clone }.expect("only types with `Clone` are cloned")(value)
    }
}

/// FNV-1a with a final mix. Query order follows from it, so it is the same everywhere.
pub(crate) const fn stable_hash(text: &str) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    let mut rest = text.as_bytes();
    while let [byte, tail @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
        rest = tail;
    }
    hash = (hash ^ (hash >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hash ^ (hash >> 29)
}
