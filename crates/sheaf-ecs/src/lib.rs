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

// Lets the derives' paths resolve inside this crate too.
extern crate self as sheaf_ecs;

#[macro_use]
mod tuples;

mod archetype;
#[cfg(feature = "save")]
mod baseline;
mod bundle;
mod canonical;
mod checksum;
mod component;
#[cfg(feature = "save")]
mod delta;
mod entity;
mod error;
mod history;
mod index;
#[cfg(doctest)]
mod manual;
mod memory;
mod name;
mod observer;
mod prefab;
mod query;
mod recipe;
mod relation;
#[allow(unsafe_code)]
mod resource;
pub mod runtime;
#[cfg(feature = "save")]
mod save;
#[cfg(feature = "scene")]
mod scene;
pub mod schema;
mod staging;
mod state;
mod storage;
#[cfg(feature = "store")]
mod store;
mod system;
mod transaction;
mod world;
mod worlds;

pub use archetype::{
    Archetype, Comp, EntityMut, EntityRef, Exactly, Extends, Id, WorldRead, WorldWrite,
};
pub use bundle::{Bundle, Columns, ColumnsMut, DynamicBundle, MutRefs, Refs};
pub use checksum::{Aspect, Diff, Divergence};
pub use component::{
    Component, ComponentId, ComponentInfo, Disabled, SoaMut, SoaRef, Split, Stateless, StorageKind,
    Tag,
};
#[cfg(feature = "glam")]
pub use component::{Xy, Xyz, Xyzw};
#[cfg(feature = "save")]
pub use delta::{Feed, FeedBuilder, Replica};
pub use entity::Entity;
pub use error::{Error, Result};
pub use history::{Snapshot, SnapshotRing, SyncTest};
pub use index::{IndexKey, Keys, ValueIndex};
pub use memory::Tick;
pub use name::TypeName;
pub use observer::ObserverId;
pub use prefab::{InvalidPrefab, Prefab, PrefabBuilder, PrefabInfo, PrefabProblem};
pub use query::{
    Added, Changed, Filter, Has, Iter, IterMut, Mut, Or, Pairs, Query, ReadLoops, ReadOnly,
    Resolved, Term, VectorWidth, With, Without,
};
pub use query::{Related, Unrelated};
pub use recipe::{BundleBuilder, BundleInfo, NamedBundle, WrongArguments};
pub use relation::{
    Ancestors, ChildOf, ChildSpawner, Descendants, Neighbours, Relation, RelationInfo, Relations,
    TreeRelation,
};
pub use resource::{Resource, ResourceInfo};
#[cfg(feature = "save")]
pub use save::{EntityMap, LoadReport, Loader, Saver};
#[cfg(feature = "scene")]
pub use scene::{Scene, SceneError, SceneInstance, SceneProblem, SceneWriter};
pub use schema::{Data, Schema, Value};
pub use sheaf_macros::Relation;
pub use sheaf_macros::{Bundle, Component, Data, Resource, Split};
pub use sheaf_macros::{Event, Local, SystemParam};
pub use sheaf_macros::{archetype, mixin};
pub use staging::{CommandKind, Commands, ParCommands, Report, Skipped, Spawner};
pub use state::{Paused, StateBuilder, WhileCovered};
#[cfg(feature = "store")]
pub use store::{Durability, Store, StoreBackend, StoreOptions};
pub use system::{
    Barrier, EventReader, EventWriter, Frame, IntoSystems, Label, Local, Outcome, ParamSet, Phase,
    Removed, Res, ResMut, Schedule, SetRules, System, SystemData, SystemParam, Systems, Time,
    Timing, in_state, resource_exists,
};
pub use transaction::Transaction;
pub use world::{EntityBuilder, Spawned, TableInfo, World};
pub use worlds::{EntityIndex, SharedRead, SharedStore, SharedWrite};

/// What a program usually needs: `use sheaf_ecs::prelude::*;`.
pub mod prelude {
    pub use crate::runtime::{Definition, DynamicQuery};
    pub use crate::{Added, Changed, Has, Mut, Or, Query, ReadLoops, Tick, With, Without};
    pub use crate::{Archetype, Comp, Exactly, Extends, Id, archetype, mixin};
    pub use crate::{Barrier, IntoSystems, Phase, Schedule, System, Systems, Time};
    pub use crate::{Bundle, Component, DynamicBundle, MutRefs, Refs, Split, Tag};
    pub use crate::{ChildOf, Keys, Related, Relation, Relations, Unrelated, ValueIndex};
    pub use crate::{Commands, NamedBundle, ObserverId, Paused, Stateless, WhileCovered};
    pub use crate::{ComponentId, Disabled, Entity, Resource, VectorWidth, World};
    pub use crate::{Data, Prefab, Schema, Value};
    #[cfg(feature = "store")]
    pub use crate::{Durability, Store};
    pub use crate::{EntityIndex, SharedStore, Transaction};
    pub use crate::{Event, EventReader, EventWriter, Removed, in_state, resource_exists};
    #[cfg(feature = "save")]
    pub use crate::{Feed, Replica};
    pub use crate::{Local, ParamSet, Res, ResMut, SystemParam};
    #[cfg(feature = "scene")]
    pub use crate::{Scene, SceneInstance};
    pub use crate::{Snapshot, SnapshotRing, SyncTest};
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
        At, Cursor, Fetch, LaneVisitor, Lend, Mode, NotDerived, Shape, Sink, Taken, Window,
    };
    pub use crate::component::{
        Abilities, Borrow, Dense, Field, HasDefault, Lacks, LaneLayout, Pick, Probe, Requirements,
        Soa, Sparse, WithTicks, WithoutTicks, assert_splittable,
    };
    pub use crate::memory::Now;
    pub use crate::prefab::BundlePrefab;
    pub use crate::relation::Rules;
    pub use crate::schema::plumbing as data;
    pub use crate::storage::{Storage, Table};
    pub use crate::system::{Access, Context, Derived, Fields, Setup};
    pub use crate::world::{Registration, Unregistrable};
}
