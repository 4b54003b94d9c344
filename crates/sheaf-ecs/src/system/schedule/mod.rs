//! Schedules: systems in phases, put in order and run a frame at a time.

mod batch;
mod body;
mod formula;
mod frame;
mod identity;
mod label;
mod module;
mod node;
mod order;
#[cfg(feature = "parallel")]
mod parallel;
mod phase;
mod plan;
mod seats;
mod sets;
mod startup;
mod surroundings;
mod systems;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashSet;

pub use crate::base::error::Phase;
pub use formula::{Condition, not};
pub use frame::Frame;
pub use label::{Label, SetName, SystemSet};
pub use module::Module;
pub(crate) use module::WorldModules;
pub use sets::SetRules;
pub use systems::{Barrier, IntoSystems, Systems};

use self::batch::Executor;
use self::identity::identify;
use self::label::LabelKey;
use self::module::ScheduleModules;
use self::node::{NodeRole, SystemNode};
use self::order::Rule;
use self::phase::Phases;
use self::plan::FramePlan;
use self::systems::{Build, Sendable};
use super::time::Reading;
use crate::base::error::Result;

/// Systems in phases. Those that do not conflict may run in parallel, and those that do run in
/// the order added, so the result is the same on any number of threads.
///
/// What systems remember lives in the world, so one schedule can run on several worlds.
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// # use std::time::Duration;
/// #[derive(Component)]
/// struct Fuel(f32);
///
/// fn burn(mut tanks: Query<&mut Fuel>, time: Res<Time>) {
///     tanks.for_each(|fuel| fuel.0 -= time.delta_secs());
/// }
///
/// let mut world = World::new();
/// let ship = world.spawn(Fuel(10.0));
/// let mut schedule = Schedule::new();
/// schedule.add(Phase::Update, burn);
/// schedule.run(&mut world, Duration::from_secs(2))?;
/// assert_eq!(world.get::<Fuel>(ship)?.0, 8.0);
/// # Ok::<(), sheaf_ecs::Error>(())
/// ```
#[derive(Default)]
pub struct Schedule {
    name: Option<Box<str>>,
    /// The clock of a presentation schedule, which leaves the world's alone.
    presentation: Option<Reading>,
    phases: Phases,
    /// Systems, barriers and conditions, in the order added.
    nodes: Vec<SystemNode>,
    rules: Vec<Rule>,
    /// Every label that was ever given, so that a rule may name a system that was removed.
    labels: HashSet<LabelKey>,
    /// The names that nodes have now.
    names: HashSet<Box<str>>,
    /// The checked order of the nodes. Every change discards it.
    plan: Option<FramePlan>,
    /// The epoch of the records that the nodes point to; 0 for none.
    epoch: u64,
    /// Tells a world which of its records are of this schedule.
    token: Arc<()>,
    modules: ScheduleModules,
    executor: Executor,
    /// What the user has set in the place of [`seats::DEFAULT_SEATS`].
    seats: Option<u8>,
    frame: Frame,
}

impl Schedule {
    /// A schedule with the built-in [phases](Phase) and no systems.
    pub fn new() -> Self {
        Self::default()
    }

    /// A schedule for drawing and sound, which watches the simulation without being part of it.
    ///
    /// Its systems' `Local`s and their places among changes, events and removals are outside the
    /// world's state. It has a clock of its own and no fixed step. A system that would write
    /// anything but what is transient is an error, unless it takes `&mut World`.
    pub fn presentation() -> Self {
        Self { presentation: Some(Reading::default()), ..Self::default() }
    }

    /// Puts `name` before the stable names of its systems, to tell them from the same systems in
    /// the world's other schedules. A world cannot be saved while two unnamed schedules have the
    /// same system with something to remember.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.name = Some(name.into());
        self.nodes.iter_mut().for_each(SystemNode::disown);
        self.changed();
        self
    }

    /// Adds a system, a [`Barrier`], or a tuple of them to a phase.
    ///
    /// Mistakes in parameters and ordering come out of [`check`](Self::check) or the next run.
    pub fn add<S, M>(&mut self, phase: Phase, systems: S) -> &mut Self
    where
        S: IntoSystems<M> + Sendable,
        M: Build<S>,
    {
        self.insert(Some(phase), systems.into_systems());
        self
    }

    /// Gives ordering and conditions to all systems of a set, present and future.
    pub fn configure_set<N>(&mut self, set: impl SetName<N>) -> SetRules<'_> {
        let key = set.set_key();
        self.labels.insert(key.clone());
        self.changed();
        SetRules { schedule: self, key }
    }

    fn insert(&mut self, phase: Option<Phase>, Systems { nodes, rules, .. }: Systems) {
        if self.modules.is_repeating() {
            return;
        }
        for mut node in nodes {
            if let NodeRole::System { phase: place, labels } = &mut node.role {
                *place = phase.unwrap_or(*place);
                labels.push(LabelKey::Name(node.name.as_ref().into()));
                self.labels.extend(labels.iter().cloned());
            }
            let base = node.name.clone();
            node.label = base.clone();
            let mut count = 1;
            while !self.names.insert(node.name.clone()) {
                count += 1;
                node.name = format!("{base}#{count}").into();
            }
            if let NodeRole::System { labels, .. } = &mut node.role
                && count > 1
            {
                labels.push(LabelKey::Name(node.name.as_ref().into()));
                self.labels.extend(labels.last().cloned());
            }
            if let Some(module) = self.modules.current() {
                module.nodes.push(node.name.clone());
            }
            self.nodes.push(node);
        }
        self.modules.current().map_or(&mut self.rules, |module| &mut module.rules).extend(rules);
        self.changed();
    }

    /// Removes the systems that `label` names, and returns how many there were. Events stop waiting
    /// for them when the schedule next runs.
    pub fn remove<M>(&mut self, label: impl Label<M>) -> usize {
        self.remove_labelled(&label.key())
    }

    fn remove_labelled(&mut self, key: &LabelKey) -> usize {
        if self.modules.is_repeating() {
            return 0;
        }
        self.changed();
        let mut removed: Vec<_> = self.nodes.extract_if(.., |node| node.has(key)).collect();
        let count = removed.len();
        let used: HashSet<LabelKey> =
            self.nodes.iter().flat_map(SystemNode::labels).cloned().collect();
        // A set keeps its rules for later members; a tuple can get no more.
        let is_spent =
            |subject: &LabelKey| matches!(subject, LabelKey::Group(_)) && !used.contains(subject);
        self.rules.retain(|rule| !is_spent(&rule.subject));
        removed.extend(self.nodes.extract_if(.., |node| node.subject().is_some_and(is_spent)));
        removed.iter().for_each(|node| _ = self.names.remove(&node.name));
        count
    }

    /// Adds `phase` right before `next`. Next to a phase of the fixed step, it is part of the step.
    pub fn add_phase_before(&mut self, next: Phase, phase: Phase) -> Result<&mut Self> {
        self.add_phase(phase, next, 0)
    }

    /// Adds `phase` right after `previous`. Next to a phase of the fixed step, it is part of the
    /// step.
    pub fn add_phase_after(&mut self, previous: Phase, phase: Phase) -> Result<&mut Self> {
        self.add_phase(phase, previous, 1)
    }

    fn add_phase(&mut self, phase: Phase, neighbour: Phase, offset: usize) -> Result<&mut Self> {
        if !self.modules.is_repeating() {
            self.phases.insert(phase, neighbour, offset)?;
            if let Some(module) = self.modules.current() {
                module.phases.push(phase);
            }
            self.changed();
        }
        Ok(self)
    }

    /// Sets how many systems that take [`Commands`](crate::Commands) may run at once. The default is 4.
    ///
    /// Ids are dealt among that many, on any number of threads, so peers must agree on it. With 1 they
    /// are handed out in the order of the systems.
    pub fn set_parallel_commands(&mut self, systems: u8) -> &mut Self {
        self.seats = Some(systems);
        self.changed();
        self
    }

    /// Sets how many threads work at once, on systems and on the `par_` loops inside them.
    ///
    /// With 1, everything runs on the calling thread. With 0, the default, the schedule uses the
    /// current rayon pool. Without the `parallel` feature this has no effect.
    #[cfg_attr(not(feature = "parallel"), expect(unused_variables))]
    pub fn set_threads(&mut self, threads: usize) -> &mut Self {
        #[cfg(feature = "parallel")]
        self.executor.workers.set_count(threads);
        self
    }

    /// How many threads may work at once.
    pub fn threads(&self) -> usize {
        #[cfg(feature = "parallel")]
        return self.executor.workers.count();
        #[cfg(not(feature = "parallel"))]
        1
    }

    /// Hands systems to other threads even when they are too quick to gain from it. This is for
    /// testing that a program does not depend on the order of systems that do not conflict.
    pub fn set_always_parallel(&mut self, always: bool) -> &mut Self {
        self.executor.always_parallel = always;
        self
    }

    /// Measures every run of every system. See [`timings`](Self::timings).
    pub fn set_always_timed(&mut self, always: bool) -> &mut Self {
        self.executor.always_timed = always;
        self
    }

    /// How long each system took when it was last measured, in the order added.
    ///
    /// Reading the clock can cost more than a small system, so a phase that takes under 100 µs is
    /// measured only now and then, unless [`set_always_timed`](Self::set_always_timed) says so.
    pub fn timings(&self) -> impl Iterator<Item = Timing<'_>> {
        self.nodes.iter().filter(|node| !node.is_barrier()).filter_map(|node| {
            Some(Timing { name: &node.name, phase: node.phase()?, duration: node.last_duration() })
        })
    }

    /// Finds conflicting parameters and impossible orders now, instead of in the next run.
    pub fn check(&mut self) -> Result<()> {
        if self.plan.is_none() {
            let plan = self.plan.insert(FramePlan::new(self)?);
            plan.order.iter().enumerate().for_each(|(turn, node)| self.nodes[*node].turn = turn);
            identify(&mut self.nodes, self.name.as_deref(), self.presentation.is_some());
        }
        Ok(())
    }

    fn changed(&mut self) {
        self.plan = None;
        self.epoch = 0;
    }
}

impl fmt::Debug for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let systems = |phase| {
            let nodes = self.nodes.iter().filter(move |node| node.phase() == Some(phase));
            (phase, nodes.map(|node| &node.name).collect::<Vec<_>>())
        };
        f.debug_map().entries(self.phases.iter().map(|(phase, _)| systems(phase))).finish()
    }
}

/// How long one system took. See [`Schedule::timings`].
#[derive(Clone, Copy, Debug)]
pub struct Timing<'a> {
    name: &'a str,
    phase: Phase,
    duration: Duration,
}

impl<'a> Timing<'a> {
    /// The system's name in its schedule.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The system's phase.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// The wall time of one run; zero if the system has not run, or its conditions did not hold.
    pub fn duration(&self) -> Duration {
        self.duration
    }
}
