//! Holds a world for Python: one call uses it at a time, and none moves what a NumPy view shows.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use sheaf_ecs::runtime::DynamicQuery;
use sheaf_ecs::{ChildOf, ComponentId, Disabled, World};

use crate::error::{BusyError, Result, ViewError};
use crate::kernel::Copies;
use crate::memory::{Memory, Region};
use crate::query::lend_columns;

/// How long a call works or waits before it looks for Ctrl+C.
const PATIENCE: Duration = Duration::from_millis(50);

/// Locks a mutex whose contents stay valid when a panic passes through, as a world does.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyclass(frozen, module = "sheaf_ecs._native")]
pub struct Home {
    /// The thread whose call is using the world. Only that thread locks `state`.
    user: Mutex<Option<ThreadId>>,
    vacated: Condvar,
    /// How many threads wait for that. Notifying none would still be a call into the system.
    waiting: AtomicUsize,
    state: Mutex<State>,
}

/// A world, and what Python has borrowed from it.
pub struct State {
    pub world: World,
    pub copies: Copies,
    /// Goes up whenever rows may move, which ends every chunk.
    pub epoch: u64,
    pub is_in_frame: bool,
    leases: Vec<Weak<Lease>>,
    /// The components whose spatial index or grid was read in this epoch.
    searched: Vec<ComponentId>,
    /// Those of them that a view may have written since, of which the index knows nothing.
    unstamped: Vec<ComponentId>,
}

/// Keeps a world alive, and its rows in place, for as long as a view lives.
struct Lease {
    _home: Py<Home>,
    /// What is viewed, and where the program asked for it.
    description: String,
    writes: Option<ComponentId>,
}

/// One call's use of a world.
pub struct Turn<'h> {
    state: MutexGuard<'h, State>,
    // This is dropped after `state`, so the next user finds that unlocked.
    _claim: Claim<'h>,
}

/// Keeps other calls away from a world until it is dropped.
pub struct Claim<'h>(&'h Home);

#[pymethods]
impl Home {
    #[new]
    pub fn empty() -> Result<Self> {
        let mut world = World::new();
        world.register_relation::<ChildOf>()?;
        Ok(Self::holding(world))
    }
}

impl Home {
    pub fn holding(world: World) -> Self {
        let state = State {
            world,
            copies: Copies::default(),
            epoch: 0,
            is_in_frame: false,
            leases: Vec::new(),
            searched: Vec::new(),
            unstamped: Vec::new(),
        };
        Self {
            user: Mutex::new(None),
            vacated: Condvar::new(),
            waiting: AtomicUsize::new(0),
            state: Mutex::new(state),
        }
    }

    /// For a call that neither reads nor writes the values of components, and moves no rows.
    pub fn beside_values(&self, py: Python<'_>) -> Result<Turn<'_>> {
        let claim = self.claim(py)?;
        Ok(Turn { state: lock(&self.state), _claim: claim })
    }

    /// For a call that only reads them.
    pub fn read(&self, py: Python<'_>) -> Result<Turn<'_>> {
        let mut turn = self.beside_values(py)?;
        turn.store_copies(py)?;
        Ok(turn)
    }

    /// For a call that moves no rows and relies on no stamps. Views and chunks stay valid.
    pub fn share(&self, py: Python<'_>) -> Result<Turn<'_>> {
        let mut turn = self.read(py)?;
        turn.copies = Copies::default();
        Ok(turn)
    }

    /// For any other call. It fails while a view lives, and ends every chunk.
    pub fn own(&self, py: Python<'_>, action: &str) -> Result<Turn<'_>> {
        let mut turn = self.own_for_kernels(py, action)?;
        turn.store_copies(py)?;
        turn.copies = Copies::default();
        Ok(turn)
    }

    /// As [`own`](Self::own), but the [`Copies`] stay as they are.
    pub fn own_for_kernels(&self, py: Python<'_>, action: &str) -> Result<Turn<'_>> {
        let mut turn = self.beside_values(py)?;
        if turn.has_views() {
            // A view that only garbage refers to is not in use.
            drop(turn);
            py.import("gc")?.call_method0("collect")?;
            turn = self.beside_values(py)?;
        }
        if let Some(lease) = turn.leases.iter().find_map(Weak::upgrade) {
            let text = format!(
                "cannot {action} while a NumPy view of {} is alive\n\
                 help: `del` the view and its slices first, or keep a `.copy()` instead; \
                 a traceback or a notebook's output can hold one too",
                lease.description
            );
            return Err(ViewError::new_err(text).into());
        }
        turn.stamp_unstamped()?;
        turn.searched.clear();
        turn.epoch += 1;
        Ok(turn)
    }

    fn claim(&self, py: Python<'_>) -> Result<Claim<'_>> {
        let this = thread::current().id();
        loop {
            match &mut *lock(&self.user) {
                Some(user) if *user == this => {
                    let text = "the world is in the middle of another call on this thread\n\
                                help: do not use it from a kernel, a signal handler or `__del__`";
                    return Err(BusyError::new_err(text).into());
                }
                Some(_) => {}
                vacant => {
                    *vacant = Some(this);
                    return Ok(Claim(self));
                }
            }
            self.wait(py);
            py.check_signals()?;
        }
    }

    /// Waits a while for the world to become vacant. Its user may need the GIL to finish.
    fn wait(&self, py: Python<'_>) {
        py.detach(|| {
            let is_used = |user: &mut Option<ThreadId>| user.is_some();
            self.waiting.fetch_add(1, SeqCst);
            drop(self.vacated.wait_timeout_while(lock(&self.user), PATIENCE, is_used));
            self.waiting.fetch_sub(1, SeqCst);
        });
    }

    fn vacate(&self) {
        *lock(&self.user) = None;
        if self.waiting.load(SeqCst) > 0 {
            self.vacated.notify_all();
        }
    }

    /// Lets Python use `world` as this home's while `call` runs. This thread must hold a [`Claim`], and
    /// holds it again afterwards.
    pub fn host<T>(&self, py: Python<'_>, world: &mut World, call: impl FnOnce() -> T) -> T {
        std::mem::swap(world, &mut lock(&self.state).world);
        self.vacate();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(call));
        let this = thread::current().id();
        while *lock(&self.user).get_or_insert(this) != this {
            self.wait(py);
        }
        std::mem::swap(world, &mut lock(&self.state).world);
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.vacate();
    }
}

impl<'h> Turn<'h> {
    /// Runs `frame` on the world, for which `spare` stands in, so that it can be [hosted](Home::host).
    pub fn lend_for_frame<T>(self, spare: &mut World, frame: impl FnOnce(&mut World) -> T) -> T {
        let Self { mut state, _claim: claim } = self;
        std::mem::swap(spare, &mut state.world);
        state.is_in_frame = true;
        drop(state);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| frame(spare)));
        let mut state = lock(&claim.0.state);
        std::mem::swap(spare, &mut state.world);
        state.is_in_frame = false;
        drop(state);
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// Runs `work` without the GIL.
    pub fn detached<T: Send>(
        &mut self,
        py: Python<'_>,
        work: impl FnOnce(&mut World) -> T + Send,
    ) -> T {
        let world = &mut self.state.world;
        py.detach(|| work(world))
    }
}

impl Deref for Turn<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Turn<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}

impl State {
    fn store_copies(&mut self, py: Python<'_>) -> Result {
        let Self { world, copies, .. } = self;
        if copies.are_ahead() { py.detach(|| copies.store(world)) } else { Ok(()) }
    }

    pub fn has_views(&mut self) -> bool {
        self.leases.retain(|lease| lease.strong_count() > 0);
        !self.leases.is_empty()
    }

    /// A view of `region`, which the world lent in this epoch. `component` is whose column it is.
    pub fn lease(
        &mut self,
        home: &Bound<'_, Home>,
        region: Region,
        component: Option<ComponentId>,
        description: String,
    ) -> Memory {
        let writes = component.filter(|_| region.is_writable);
        if let Some(component) = writes.filter(|component| self.searched.contains(component)) {
            add_once(&mut self.unstamped, component);
        }
        if self.leases.len() == self.leases.capacity() {
            self.has_views();
            self.leases.reserve(self.leases.len());
        }
        let lease = Arc::new(Lease { _home: home.clone().unbind(), description, writes });
        self.leases.push(Arc::downgrade(&lease));
        Memory::kept_by(lease, region)
    }

    /// Makes sure that the index of `component` sees what views have written, now and the next time.
    ///
    /// Rows are stamped when their chunks are made. That is too early if an index is read in between.
    pub fn prepare_search(&mut self, component: ComponentId) -> Result {
        self.stamp_unstamped()?;
        add_once(&mut self.searched, component);
        self.unstamped = (self.leases.iter().filter_map(Weak::upgrade))
            .filter_map(|lease| lease.writes.filter(|written| self.searched.contains(written)))
            .fold(Vec::new(), |mut written, component| {
                add_once(&mut written, component);
                written
            });
        Ok(())
    }

    fn stamp_unstamped(&mut self) -> Result {
        for component in std::mem::take(&mut self.unstamped) {
            let holders = all_holders(&mut self.world, component);
            lend_columns(&mut self.world, &holders, &[component], true)?;
        }
        Ok(())
    }
}

/// The query for every entity with the component, disabled or not.
pub fn all_holders(world: &mut World, component: ComponentId) -> DynamicQuery {
    DynamicQuery::new().all([component]).optional([world.component_id::<Disabled>()])
}

fn add_once(components: &mut Vec<ComponentId>, component: ComponentId) {
    if !components.contains(&component) {
        components.push(component);
    }
}

/// Lets a loop that has released the GIL heed Ctrl+C.
pub struct Signals {
    checked: Instant,
    turns: u32,
}

impl Signals {
    pub fn new() -> Self {
        Self { checked: Instant::now(), turns: 0 }
    }

    /// Call it on each turn of the loop.
    #[inline]
    pub fn check(&mut self) -> Result {
        self.turns = self.turns.wrapping_add(1);
        // Reading the clock costs as much as a short turn.
        if self.turns.is_multiple_of(64) { self.check_now() } else { Ok(()) }
    }

    /// For a loop whose turns are long.
    #[inline(never)]
    pub fn check_now(&mut self) -> Result {
        if self.checked.elapsed() < PATIENCE {
            return Ok(());
        }
        let outcome = Python::attach(|py| py.check_signals());
        self.checked = Instant::now();
        Ok(outcome?)
    }
}
