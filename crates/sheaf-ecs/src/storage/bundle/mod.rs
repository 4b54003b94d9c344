//! Bundles: what can be attached to an entity, how it is viewed, and how it reaches its table.

#[allow(unsafe_code)]
mod batch;
mod checks;
#[allow(unsafe_code)]
mod column;
#[allow(unsafe_code)]
mod cursor;
#[allow(unsafe_code)]
mod direct;
mod dynamic;
mod edges;
#[allow(unsafe_code)]
mod kinds;
#[allow(unsafe_code)]
mod lookup;
#[allow(unsafe_code)]
mod mode;
#[allow(unsafe_code)]
mod owned;
mod parts;
#[allow(unsafe_code)]
mod place;
mod plan;
#[allow(unsafe_code)]
mod prototype;
mod rows;
mod shape;
#[allow(unsafe_code)]
mod stored;
mod supply;

use crate::base::entity::Realm;
use crate::storage::component::ComponentType;

pub(crate) use batch::{Batch, ROUND_ROWS};
pub use checks::{After, Attachable, NotDerived};
pub(crate) use column::CheckedColumn;
pub use column::Column;
pub use cursor::{At, Cursor, LaneVisitor, Listed, Maybe, Notice, Window};
pub use dynamic::DynamicBundle;
use edges::EdgeKey;
pub(crate) use edges::{EdgeId, Edges};
pub use kinds::{Bundle, Sink, Taken};
pub(crate) use kinds::{presence, put_all};
pub(crate) use lookup::{Found, Located, missing};
pub use mode::{Fetch, Lend, LentRead, LentWrite, Mode, Read, Slices, SlicesMut, Write};
pub(crate) use owned::OwnedRow;
pub(crate) use parts::Parts;
pub(crate) use place::{AnyPlacement, Claim, Insert, NewId, Placement, Remove, Spawn};
pub(crate) use plan::{Edge, Effect, Effects, Signature};
pub(crate) use prototype::Prototype;
pub use rows::Rows;
pub(crate) use rows::{Given, NewValues};
pub use shape::Shape;
pub(crate) use shape::{Access, Leaf};
pub(crate) use stored::FormerRow;
pub(crate) use supply::{Additions, Supply};

/// What [`World::get`](crate::World::get) returns for `B`.
///
/// For a component it is `&B`, or a [`SoaRef`](crate::query::SoaRef) if that is `soa`. For a tuple it is a
/// tuple of these, and for a derived bundle a struct of them with the bundle's field names.
pub type Refs<'w, B> = <B as Bundle>::View<'w, Read>;

/// What [`World::get_mut`](crate::World::get_mut) returns for `B`: as [`Refs`], with `&mut B` and
/// [`SoaMut`](crate::query::SoaMut).
pub type MutRefs<'w, B> = <B as Bundle>::View<'w, Write>;

/// Many rows of `B`: `&[B]`, or a struct with a slice per field if that is `soa`.
pub type Columns<'w, B> = <B as Bundle>::View<'w, Slices>;

/// As [`Columns`], with `&mut` slices.
pub type ColumnsMut<'w, B> = <B as Bundle>::View<'w, SlicesMut>;

/// The realm of an entity that is spawned with `bundle`.
#[inline(always)]
pub(crate) fn bundle_realm<B: Bundle>(bundle: &B) -> Realm {
    #[inline(never)]
    fn look_up(shape: &'static Shape, presence: u64) -> Realm {
        type Answers = hashbrown::HashMap<(*const Shape, u64), Realm>;
        thread_local!(static KNOWN: std::cell::RefCell<Answers> = Default::default());
        let walk = || ComponentType::realm_of(&shape.kinds(presence));
        KNOWN.with_borrow_mut(|known| *known.entry((shape, presence)).or_insert_with(walk))
    }
    match const { B::SHAPE.facts.may_be_transient } {
        true => look_up(B::SHAPE, presence(bundle)),
        false => Realm::Simulated,
    }
}
