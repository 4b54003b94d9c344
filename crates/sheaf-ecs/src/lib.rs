//! A fast, deterministic entity component system built around bundles.
//!
//! ```
//! use sheaf_ecs::prelude::*;
//!
//! #[derive(Component, Clone, Copy)]
//! struct Position(f32);
//! #[derive(Component, Clone, Copy)]
//! struct Velocity(f32);
//! #[derive(Bundle)]
//! struct Motion { position: Position, velocity: Velocity }
//!
//! let mut world = World::new();
//! let ship = world.spawn(Motion::new(Position(0.0), Velocity(2.0)));
//! world.query_mut::<(&mut Position, &Velocity)>().for_each(|(p, v)| p.0 += v.0);
//! assert_eq!(world.get::<Motion>(ship)?.position.0, 2.0);
//! # Ok::<(), sheaf_ecs::Error>(())
//! ```
//!
//! Start with [`World`], [`Component`](macro@Component), [`Bundle`](macro@Bundle) and [`Query`].

#![warn(missing_debug_implementations)]

// Lets the derives' paths resolve inside this crate too.
extern crate self as sheaf_ecs;

#[macro_use]
mod debug;
#[macro_use]
mod tuples;

mod archetype;
#[cfg(feature = "save")]
mod baseline;
mod bundle;
mod canonical;
pub mod checksum;
mod component;
#[cfg(feature = "save")]
pub mod delta;
mod entity;
mod error;
mod history;
mod index;
#[cfg(doctest)]
mod manual;
mod memory;
mod name;
mod observer;
pub mod prefab;
pub mod query;
mod recipe;
pub mod relation;
#[allow(unsafe_code)]
mod resource;
pub mod runtime;
#[cfg(feature = "save")]
pub mod save;
#[cfg(feature = "scene")]
pub mod scene;
pub mod schema;
mod sort;
pub mod staging;
mod state;
mod storage;
#[cfg(feature = "store")]
pub mod store;
pub mod system;
mod transaction;
mod world;
mod worlds;

pub use archetype::{
    Archetype, Comp, EntityMut, EntityRef, Exactly, Extends, Id, WorldRead, WorldWrite,
};
pub use bundle::{Bundle, DynamicBundle, MutRefs, Refs};
pub use component::{
    Component, ComponentId, ComponentInfo, Disabled, Split, Stateless, StorageKind, Tag,
};
pub use entity::Entity;
pub use error::{Error, Format, Result, TypeKind};
pub use history::{Snapshot, SnapshotRing, SyncTest};
pub use index::{IndexKey, Keys, ValueIndex};
pub use memory::Tick;
pub use name::TypeName;
pub use observer::ObserverId;
pub use prefab::Prefab;
pub use query::{
    Added, Changed, Filter, Has, Mut, Or, Query, ReadLoops, ReadOnly, Term, With, Without,
};
pub use query::{Related, Unrelated};
pub use recipe::{BundleBuilder, BundleInfo, NamedBundle};
pub use relation::{ChildOf, Relation, Relations, TreeRelation};
pub use resource::{Resource, ResourceInfo};
#[cfg(feature = "scene")]
pub use scene::Scene;
pub use schema::{Data, Schema, Value};
pub use sheaf_macros::Relation;
pub use sheaf_macros::{Bundle, Component, Data, Resource, Split};
pub use sheaf_macros::{Event, Local, SystemParam};
pub use sheaf_macros::{archetype, mixin};
pub use staging::{Commands, Spawner};
pub use state::{Paused, StateBuilder, WhileCovered};
#[cfg(feature = "store")]
pub use store::Store;
pub use system::{
    Barrier, EventReader, EventWriter, IntoSystems, Local, ParamSet, Phase, Removed, Res, ResMut,
    Schedule, System, SystemParam, Systems, Time, in_state, resource_exists,
};
pub use transaction::Transaction;
pub use world::{EntityBuilder, Spawned, TableInfo, World};
pub use worlds::{EntityIndex, SharedRead, SharedStore, SharedWrite};

/// What a program usually needs: `use sheaf_ecs::prelude::*;`.
pub mod prelude {
    #[cfg(feature = "scene")]
    pub use crate::Scene;
    #[cfg(feature = "store")]
    pub use crate::Store;
    pub use crate::{Added, Changed, Has, Mut, Or, Query, ReadLoops, Tick, With, Without};
    pub use crate::{Archetype, Comp, Exactly, Extends, Id, archetype, mixin};
    pub use crate::{Barrier, IntoSystems, Phase, Schedule, System, Systems, Time};
    pub use crate::{Bundle, Component, DynamicBundle, MutRefs, Refs, Split, Tag};
    pub use crate::{ChildOf, Keys, Related, Relation, Relations, Unrelated, ValueIndex};
    pub use crate::{Commands, NamedBundle, Paused, Stateless, WhileCovered};
    pub use crate::{ComponentId, Disabled, Entity, Resource, World};
    pub use crate::{Data, Prefab, Schema, Value};
    pub use crate::{EntityIndex, Transaction};
    pub use crate::{Event, EventReader, EventWriter, Removed, in_state, resource_exists};
    pub use crate::{Local, ParamSet, Res, ResMut, SystemParam};
    pub use crate::{Snapshot, SnapshotRing};
}

/// What the macros' output refers to. It is no part of the API, and changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use inventory;
    pub use sheaf_macros::{Declared, Mixed, resume};

    pub use crate::archetype::{
        Differ, Exact, FieldAt, Marks, Member, Offers, Pair, assert_declarable, assert_extendable,
        assert_mixable,
    };
    pub use crate::bundle::{
        After, At, Attachable, Cursor, Fetch, LaneVisitor, Lend, Listed, Mode, NotDerived, Shape,
        Sink, Taken, Window,
    };
    pub use crate::component::{
        Abilities, Borrow, Constant, Dense, Field, HasDefault, Lacks, LaneLayout, Pick, Probe,
        Requirements, Soa, Sparse, WithTicks, WithoutTicks, assert_splittable,
    };
    pub use crate::memory::Now;
    pub use crate::prefab::plumbing::*;
    pub use crate::relation::plumbing::*;
    pub use crate::schema::plumbing as data;
    pub use crate::storage::{FrozenRow, Storage, Table};
    pub use crate::system::plumbing::*;
    pub use crate::world::{Registration, Unregistrable};
}
