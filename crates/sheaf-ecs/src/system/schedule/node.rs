//! One system, condition or barrier of a schedule.

use std::any::{TypeId, type_name};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::label::Key;
use super::{Barrier, Phase};
use crate::base::error::{Error, Result};
use crate::system::Access;
use crate::system::callable::{Prepare, Runnable, Signature, prepare, system_name};
use crate::system::memory::Identity;
use crate::world::World;

/// The fields that every run touches come first, in one cache line.
#[repr(C, align(64))]
pub(super) struct Node {
    /// Where its memory is, in the world of the schedule's epoch.
    pub(super) record: usize,
    /// Whether it ran and gave true, the last time that its turn came.
    pub(super) passed: AtomicBool,
    /// The schedule never lets two threads want this at once; the lock only proves it.
    pub(super) body: Mutex<Body>,
    /// Unique in its schedule.
    pub(super) name: Box<str>,
    pub(super) role: Role,
    pub(super) access: Access,
    /// The only thread that may touch the body, if it is pinned.
    pub(super) home: Option<ThreadId>,
    /// The type of the system with its signature, and what prepares it. A barrier has neither.
    kind: Option<(TypeId, Prepare)>,
    /// Its claim on a record in each world that it ran on.
    owner: Arc<()>,
    /// The latest two measurements, in nanoseconds.
    nanos: [AtomicU64; 2],
}

pub(super) enum Role {
    /// A barrier is placed as a system is.
    System { phase: Phase, labels: Vec<Key> },
    /// Decides whether the systems with the label `subject` run.
    Condition { subject: Key },
}

/// `None` for a barrier.
pub(super) struct Body(Option<Box<dyn Runnable>>);

// SAFETY: a body that is not `Send` is in a pinned node, which runs and drops it only at home.
unsafe impl Send for Body {}

impl Body {
    /// # Safety
    /// The node is not pinned, or this is its thread.
    #[inline]
    pub(super) unsafe fn get(&mut self) -> &mut dyn Runnable {
        self.0.as_deref_mut().expect("a barrier is not run as a system")
    }
}

impl Node {
    /// # Safety
    /// `body` calls an `S` with the signature `M`. `S` is `Send`, or the caller pins the node.
    pub(super) unsafe fn new<S: 'static, M: Signature<S> + 'static>(
        body: Box<dyn Runnable>,
        role: Role,
    ) -> Self {
        let kind = (TypeId::of::<(S, M)>(), prepare::<M::Params> as Prepare);
        Self::assemble(type_name::<S>(), role, Access::of::<M::Params>(), Some((body, kind)))
    }

    pub(super) fn barrier() -> Self {
        let role = Role::System { phase: Phase::Update, labels: Vec::new() };
        Self::assemble(type_name::<Barrier>(), role, Access::default(), None)
    }

    fn assemble(
        path: &str,
        role: Role,
        access: Access,
        system: Option<(Box<dyn Runnable>, (TypeId, Prepare))>,
    ) -> Self {
        let (body, kind) = system.unzip();
        Self {
            name: system_name(path).into(),
            role,
            access,
            record: 0,
            passed: AtomicBool::new(false),
            body: Mutex::new(Body(body)),
            home: None,
            kind,
            owner: Arc::default(),
            nanos: Default::default(),
        }
    }

    /// Ties the node to this thread, unless it has a home already.
    pub(super) fn pin(&mut self) {
        self.home.get_or_insert_with(|| thread::current().id());
    }

    pub(super) fn check_thread(&self) -> Result<()> {
        match self.home {
            Some(home) if home != thread::current().id() => {
                Err(Error::WrongThread { system: self.name.clone() })
            }
            _ => Ok(()),
        }
    }

    pub(super) fn is_barrier(&self) -> bool {
        self.kind.is_none()
    }

    /// `None` for a condition.
    pub(super) fn phase(&self) -> Option<Phase> {
        match self.role {
            Role::System { phase, .. } => Some(phase),
            Role::Condition { .. } => None,
        }
    }

    /// `None` unless it is a condition.
    pub(super) fn subject(&self) -> Option<&Key> {
        match &self.role {
            Role::System { .. } => None,
            Role::Condition { subject } => Some(subject),
        }
    }

    pub(super) fn labels(&self) -> &[Key] {
        match &self.role {
            Role::System { labels, .. } => labels,
            Role::Condition { .. } => &[],
        }
    }

    pub(super) fn has(&self, label: &Key) -> bool {
        self.labels().contains(label)
    }

    /// Finds or makes the node's record in `world`, and prepares it.
    pub(super) fn bind(&mut self, world: &mut World, schedule: Option<&str>, presentation: bool) {
        let Some((system, prepare)) = self.kind else { return };
        let name = match schedule {
            Some(schedule) => format!("{schedule}/{}", self.name).into(),
            None => self.name.as_ref().into(),
        };
        self.record = world.systems.claim(&Identity { name, presentation }, system, &self.owner);
        world.prepare_system(self.record, prepare);
    }

    /// Gives up its records in every world.
    pub(super) fn disown(&mut self) {
        self.owner = Arc::default();
    }

    #[inline]
    pub(super) fn body_mut(&mut self) -> &mut Body {
        self.body.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn record_duration(&self, duration: Duration) {
        self.nanos[1].store(self.nanos[0].load(Relaxed), Relaxed);
        self.nanos[0].store(duration.as_nanos() as u64, Relaxed);
    }

    pub(super) fn last_duration(&self) -> Duration {
        Duration::from_nanos(self.nanos[0].load(Relaxed))
    }

    /// What the next run should take. One slow run may only mean that the thread was interrupted.
    #[cfg(feature = "parallel")]
    pub(super) fn expected_duration(&self) -> Duration {
        self.last_duration().min(Duration::from_nanos(self.nanos[1].load(Relaxed)))
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if self.check_thread().is_err() {
            std::mem::forget(self.body_mut().0.take());
        }
    }
}
