//! One system, condition or barrier of a schedule.

use std::any::type_name;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::body::{Affinity, Body};
use super::formula::Formula;
use super::identity::NodeIdentity;
use super::label::LabelKey;
use super::{Barrier, Phase};
use crate::base::error::{Error, Result};
use crate::system::callable::{Signature, SystemType, Verdict, system_name};
use crate::system::{Access, Outcome};

/// The fields that every run touches come first, in one cache line.
#[repr(C, align(64))]
pub(super) struct SystemNode {
    /// Where its memory is, in the world of the schedule's epoch.
    pub(super) record: usize,
    /// Whether the node ran and gave true, the last time that its turn came.
    pub(super) passed: AtomicBool,
    pub(super) body: Body,
    /// A name that no other node of its schedule has.
    pub(super) name: Box<str>,
    pub(super) role: NodeRole,
    pub(super) access: Access,
    /// A barrier has none.
    pub(super) kind: Option<SystemType>,
    /// The node's name without the number that tells it from its namesakes.
    pub(super) label: Box<str>,
    /// Whether the program gave it its name.
    pub(super) is_named: bool,
    /// `None` for a barrier, and until the schedule is checked.
    pub(super) identity: Option<NodeIdentity>,
    /// Its position in the order of one thread, once the schedule is checked.
    pub(super) turn: usize,
    /// The node's claim on a record in each world that it ran on.
    pub(super) owner: Arc<()>,
    /// The latest two measurements, in nanoseconds.
    nanos: [AtomicU64; 2],
}

pub(super) enum NodeRole {
    /// A barrier is placed as a system is.
    System { phase: Phase, labels: Vec<LabelKey> },
    /// Decides whether the systems with the label `subject` run. The parts of a joined condition
    /// follow one another, and the first has the `formula`, which numbers them from 0.
    Condition { subject: LabelKey, formula: Option<Formula> },
}

impl SystemNode {
    pub(super) fn system<S: 'static, M>(system: S, affinity: Affinity<S>) -> Self
    where
        M: Signature<S, Output: Outcome> + 'static,
    {
        let role = NodeRole::System { phase: Phase::Update, labels: vec![LabelKey::of::<S>()] };
        Self::typed::<S, M>(Body::system::<S, M>(system, affinity), role)
    }

    /// Passes if `condition` returns `wanted`. The caller gives it its subject.
    pub(super) fn condition<C: Send + 'static, N>(condition: C, wanted: bool) -> Self
    where
        N: Signature<C, Output: Verdict> + 'static,
    {
        let role = NodeRole::Condition { subject: LabelKey::Group(0), formula: None };
        Self::typed::<C, N>(Body::condition::<C, N>(condition, wanted), role)
    }

    pub(super) fn barrier() -> Self {
        let role = NodeRole::System { phase: Phase::Update, labels: Vec::new() };
        Self::new(type_name::<Barrier>(), role, Access::default(), Body::default(), None)
    }

    fn typed<S: 'static, M: Signature<S> + 'static>(body: Body, role: NodeRole) -> Self {
        let kind = SystemType::of::<S, M>();
        Self::new(kind.path, role, (kind.access)(), body, Some(kind))
    }

    fn new(
        path: &str,
        role: NodeRole,
        access: Access,
        body: Body,
        kind: Option<SystemType>,
    ) -> Self {
        Self {
            record: 0,
            passed: AtomicBool::new(false),
            body,
            name: system_name(path).into(),
            role,
            access,
            kind,
            label: Box::default(),
            is_named: false,
            identity: None,
            turn: 0,
            owner: Arc::default(),
            nanos: Default::default(),
        }
    }

    pub(super) fn check_thread(&self) -> Result<()> {
        let error = || Error::WrongThread { system: self.name.clone() };
        self.body.may_run_here().then_some(()).ok_or_else(error)
    }

    pub(super) fn is_barrier(&self) -> bool {
        self.kind.is_none()
    }

    /// The phase of a system or a barrier.
    pub(super) fn phase(&self) -> Option<Phase> {
        match self.role {
            NodeRole::System { phase, .. } => Some(phase),
            NodeRole::Condition { .. } => None,
        }
    }

    /// The label of the systems that a condition gates.
    pub(super) fn subject(&self) -> Option<&LabelKey> {
        match &self.role {
            NodeRole::System { .. } => None,
            NodeRole::Condition { subject, .. } => Some(subject),
        }
    }

    pub(super) fn labels(&self) -> &[LabelKey] {
        match &self.role {
            NodeRole::System { labels, .. } => labels,
            NodeRole::Condition { .. } => &[],
        }
    }

    pub(super) fn has(&self, label: &LabelKey) -> bool {
        self.labels().contains(label)
    }

    /// Gives up its records in every world.
    pub(super) fn disown(&mut self) {
        self.owner = Arc::default();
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
