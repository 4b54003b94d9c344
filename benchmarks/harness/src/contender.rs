//! A contender: one library's way to do one kind of work.

use crate::Digest;

/// One library's way to do one kind of work.
#[derive(Clone, Copy)]
pub struct Contender {
    pub work: Work,
    /// The library's name, then `/variant` if it has several ways: `bevy`, `sheaf/soa`.
    pub name: &'static str,
    /// Sets the work up for this many entities. Not measured.
    pub build: fn(usize) -> Trial,
}

impl Contender {
    pub fn new(work: Work, name: &'static str, build: fn(usize) -> Trial) -> Self {
        Self { work, name, build }
    }
}

/// A kind of work. All its contenders must end with the same digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    Move,
    MoveFor,
    Orbit,
    OrbitThreads,
    Fragmented,
    Spawn,
    SpawnBatch,
    BundleSpawn,
    BundleGet,
    BundleQuery,
    Despawn,
    GetOne,
    GetOneQuery,
    WriteOne,
    GetFour,
    AddRemove,
    AddRemoveSparse,
    StagedSpawn,
    ChangedNone,
    ChangedScattered,
    Schedule,
    BuildWide,
    BuildDeep,
    PropagateWide,
    PropagateDeep,
    CascadeWide,
    CascadeDeep,
    Join,
    JoinText,
    JoinCrowded,
    JoinChanging,
    AncestorWide,
    AncestorDeep,
    Schelling,
    WolfSheep,
    Flocking,
    Export,
    Record,
    NeighboursEven,
    NeighboursClustered,
    FewMove,
    Prefab,
    Save,
    Load,
    SnapshotEverywhere,
    SnapshotScattered,
    SnapshotNowhere,
    RestoreEverywhere,
    RestoreScattered,
    RestoreNowhere,
    Rollback,
    Transaction,
    DurableCommit,
    WholeFrame,
    Memory,
    MemoryTables,
    ColdBuild,
    FirstRun,
    MoveSpellings,
    MovePlanar,
    MovePlanarTracked,
    SparseJoin,
    SparseWithout,
    SparseAlone,
    SystemsWithCommands,
    SlowLoop,
    WriteOneQuery,
    Single,
    LongestSpawn,
    StagedDespawn,
    StagedMixed,
    ObservedSpawn,
    Stack,
    SuiteInsert,
    SuiteFragmented,
    SuiteSchedule,
    SuiteHeavy,
    SuiteAddRemove,
    SuiteText,
    SuiteBinary,
    Shattered,
    MixedSystems,
    SmallQuery,
    Optional,
    Search,
    Has,
    Follow,
    Collide,
    Overwrite,
    StagedEdits,
    DespawnAtRandom,
    Labels,
    Clear,
    Events,
    Resources,
    Descendants,
    Ancestors,
    Reparent,
    EntityEvent,
    ChurnedFrame,
    ChurnedNewTable,
    ChurnedSnapshot,
    ChurnedDelta,
    ChurnedMemory,
    RareComponents,
    RareSnapshot,
    RareRelations,
    SceneLoad,
    SceneEdit,
    ScenePrefabs,
    SceneUpdate,
    SceneTooManyEntities,
    SceneTooManyValues,
    AcyclicLinks,
    DiffLinks,
    ReplicaReorder,
    ChecksumResource,
}

/// Work that is set up and can be repeated.
pub struct Trial(Box<dyn Steps>);

impl Trial {
    /// A trial that repeats `run` on `state`, with nothing to do in between.
    pub fn new<S: 'static>(
        state: S,
        run: impl FnMut(&mut S) + 'static,
        digest: impl FnMut(&mut S) -> Digest + 'static,
    ) -> Self {
        Self::with_prepare(state, |_| {}, run, digest)
    }

    /// A trial that needs `prepare`, which is not measured, before each `run`.
    pub fn with_prepare<S: 'static>(
        state: S,
        prepare: impl FnMut(&mut S) + 'static,
        run: impl FnMut(&mut S) + 'static,
        digest: impl FnMut(&mut S) -> Digest + 'static,
    ) -> Self {
        Self(Box::new(Closures { prepare, run, digest, state }))
    }

    pub fn prepare(&mut self) {
        self.0.prepare();
    }

    /// Does one pass of the measured work.
    pub fn run(&mut self) {
        self.0.run();
    }

    /// Sums up the outcome of all passes so far.
    pub fn digest(mut self) -> Digest {
        self.0.digest()
    }
}

trait Steps {
    fn prepare(&mut self);
    fn run(&mut self);
    fn digest(&mut self) -> Digest;
}

struct Closures<S, P, R, D> {
    prepare: P,
    run: R,
    digest: D,
    // Last, so that cached queries in the closures are dropped before their world.
    state: S,
}

impl<S, P, R, D> Steps for Closures<S, P, R, D>
where
    P: FnMut(&mut S),
    R: FnMut(&mut S),
    D: FnMut(&mut S) -> Digest,
{
    fn prepare(&mut self) {
        (self.prepare)(&mut self.state);
    }

    fn run(&mut self) {
        (self.run)(&mut self.state);
    }

    fn digest(&mut self) -> Digest {
        (self.digest)(&mut self.state)
    }
}
