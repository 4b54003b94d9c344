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

// The layers, from the bottom up. Each imports only from those before it.
#[macro_use]
mod base;

mod storage;

pub mod query;

mod world;

mod model;

pub mod system;

mod history;

#[cfg(feature = "save")]
mod files;

#[cfg(doctest)]
mod manual;

pub use base::schema;
#[cfg(feature = "scene")]
pub use files::scene;
#[cfg(feature = "store")]
pub use files::store;
#[cfg(feature = "save")]
pub use files::{delta, save};
pub use history::checksum;
#[cfg(feature = "space")]
pub use model::space;
pub use model::{prefab, relation};
pub use world::staging;

#[cfg(feature = "random")]
pub use rand;

pub use base::entity::Entity;
pub use base::error::{Error, Format, Result, TypeKind};
pub use base::memory::Tick;
pub use base::name::TypeName;
pub use base::schema::{Data, Schema, Value};
#[cfg(feature = "scene")]
pub use files::scene::Scene;
#[cfg(feature = "store")]
pub use files::store::Store;
pub use history::transaction::Transaction;
pub use history::{Snapshot, SnapshotRing, SyncTest};
pub use model::archetype::{
    Archetype, Comp, EntityMut, EntityRef, Exactly, Extends, Id, WorldRead, WorldWrite,
};
pub use model::index::{IndexKey, ValueIndex};
pub use model::named_bundle::{BundleBuilder, BundleInfo, NamedBundle};
pub use model::prefab::Prefab;
#[cfg(feature = "space")]
pub use model::space::{
    CellValues, Grid, GridMut, Matching, Near, Ray, SpatialIndex, SpatialIndexMut,
};
pub use model::taken::{PutBackReport, TakenComponents, TakenEntities};
pub use model::worlds::{EntityIndex, SharedRead, SharedStore, SharedWrite};
pub use query::{
    Added, Changed, Filter, Has, Mut, Or, Query, ReadLoops, ReadOnly, Term, With, Without,
};
pub use query::{Ancestor, AnyAncestor, AnySource, AnyTarget, Sources, Target, Targets};
pub use query::{Not, Related, SourcesChanged, TargetsChanged, Unrelated};
pub use sheaf_macros::{
    Bundle, Component, Data, Event, Local, Relation, Resource, Split, SystemParam, Term, archetype,
    mixin,
};
pub use storage::bundle::{Bundle, DynamicBundle, MutRefs, Refs};
pub use storage::component::{
    Component, ComponentId, ComponentInfo, Disabled, Split, Stateless, StorageKind, Tag, Transient,
};
pub use storage::relation::{ChildOf, Relation, Relations, TreeRelation};
pub use storage::resource::{Resource, ResourceInfo};
pub use system::{
    Barrier, ConfirmedEvents, EventReader, EventWriter, IntoSystems, Local, Module, ParamSet,
    Phase, Removed, Res, ResMut, Schedule, Single, System, SystemParam, SystemSet, Systems, Time,
    Timer,
};
pub use system::{On, OnAdd, OnEnter, OnExit, OnRelate, OnRemove, OnReplace, OnSet, OnUnrelate};
pub use system::{every, has_state, in_state, not, resource_changed, resource_exists};
pub use world::keys::Keys;
pub use world::observer::{Bubble, EventObserver, ObserverId};
#[cfg(feature = "random")]
pub use world::random::{Random, RandomStream};
pub use world::staging::{Commands, Spawner};
pub use world::state::{Paused, StateBuilder, WhileCovered};
pub use world::{EntityBuilder, Spawned, TableInfo, World};

/// Types, values, queries and systems that are only known at run time, for scripts, mods and tools.
///
/// [`World::define_component`](crate::World::define_component) makes a component from a schema.
/// Verbs that take a [`ComponentId`] work on those and on Rust components
/// alike. The manual's page `docs/runtime.md` has the details.
pub mod runtime {
    pub use crate::model::runtime::*;
    pub use crate::system::dynamic::{DynamicSystem, SystemWorld};
}

/// What a program usually needs: `use sheaf_ecs::prelude::*;`.
pub mod prelude {
    #[doc(hidden)]
    pub use crate::__sheaf_ecs;
    #[cfg(feature = "scene")]
    pub use crate::Scene;
    #[cfg(feature = "store")]
    pub use crate::Store;
    #[cfg(feature = "space")]
    pub use crate::space::random_cells;
    pub use crate::{Added, Changed, Has, Mut, Or, Query, ReadLoops, Tick, With, Without};
    pub use crate::{Ancestor, AnyAncestor, AnySource, AnyTarget, Not, Sources, Target, Targets};
    pub use crate::{Archetype, Comp, Exactly, Extends, Id, archetype, mixin};
    pub use crate::{Barrier, IntoSystems, Phase, Schedule, System, Systems, Time};
    pub use crate::{Bubble, ConfirmedEvents, Event, EventReader, EventWriter, Removed};
    pub use crate::{Bundle, Component, DynamicBundle, MutRefs, Refs, Split, Tag};
    #[cfg(feature = "space")]
    pub use crate::{
        CellValues, Grid, GridMut, Matching, Near, Ray, SpatialIndex, SpatialIndexMut,
    };
    pub use crate::{ChildOf, Keys, Related, Relation, Relations, Unrelated, ValueIndex};
    pub use crate::{Commands, NamedBundle, Paused, Stateless, Transient, WhileCovered};
    pub use crate::{ComponentId, Disabled, Entity, Resource, World};
    pub use crate::{Data, Prefab, Schema, Value};
    pub use crate::{EntityIndex, Transaction};
    pub use crate::{Local, ParamSet, Res, ResMut, SystemParam};
    pub use crate::{Module, SystemSet, Timer, every, not};
    pub use crate::{On, OnAdd, OnEnter, OnExit, OnRelate, OnRemove, OnReplace, OnSet, OnUnrelate};
    #[cfg(feature = "random")]
    pub use crate::{Random, RandomStream, rand::RngExt as _};
    pub use crate::{Single, Term};
    pub use crate::{Snapshot, SnapshotRing};
    pub use crate::{SourcesChanged, TargetsChanged, resource_changed};
    pub use crate::{has_state, in_state, resource_exists};
}

/// Where the derives look for the library in a crate that imports its root or its prelude through
/// another crate.
#[doc(hidden)]
pub mod __sheaf_ecs {
    pub use crate::*;
}

/// What the macros' output refers to. It is no part of the API, and changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use std::primitive::bool as Bool;
    pub use std::vec;

    pub use inventory;
    pub use sheaf_macros::{Declared, Mixed, resume};

    pub use crate::base::memory::{Handed, Now};
    pub use crate::base::schema::plumbing as data;
    pub use crate::model::archetype::{
        Descends, Differ, Exact, FieldAt, Marks, Member, Offers, Pair, assert_declarable,
        assert_extendable, assert_mixable,
    };
    pub use crate::model::prefab::plumbing::*;
    pub use crate::model::registration::{Registration, Unregistrable};
    pub use crate::storage::bundle::{
        After, At, Attachable, Cursor, Fetch, LaneVisitor, Lend, Listed, Mode, NotDerived, Notice,
        Shape, Sink, Taken, Window,
    };
    pub use crate::storage::component::{
        Abilities, Borrow, Constant, Dense, ErasedHooks, Field, HasDefault, Lacks, LaneLayout,
        Pick, Probe, Requirements, Soa, Sparse, WithTicks, WithoutTicks, assert_splittable,
    };
    pub use crate::storage::relation::plumbing::*;
    pub use crate::storage::{FrozenRow, Storage, Table};
    /// What `#[derive(Term)]` refers to.
    pub mod term {
        pub use crate::query::derived::*;
    }
    pub use crate::system::plumbing::*;
    pub use crate::world::observer::{Bubbling, Hooks};
}
