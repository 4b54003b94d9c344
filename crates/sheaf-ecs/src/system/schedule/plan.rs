//! A schedule's nodes, checked and laid out in the order of one thread.

use std::cmp::Reverse;

use super::batch::TaskBatch;
use super::formula::Formula;
use super::node::{NodeRole, SystemNode};
use super::seats::DEFAULT_SEATS;
use super::{Phase, Schedule, order};
use crate::base::error::{Error, Result};
use crate::base::sort::ColdSort;
use crate::world::staging::Seated;

/// The phases that have systems. It holds nothing of any world.
pub(super) struct FramePlan {
    /// The tasks of `Phase::Startup`, each a stage of its own so that it can be passed over.
    pub(super) start_up: Vec<(usize, Stage)>,
    /// The phases before, in and after the fixed step.
    pub(super) early: Vec<PhasePlan>,
    pub(super) fixed: Vec<PhasePlan>,
    pub(super) late: Vec<PhasePlan>,
    /// The nodes in the order of one thread. A set's condition comes once for each of its phases.
    pub(super) order: Vec<usize>,
    /// The nodes that are tied to a thread.
    pub(super) pinned: Vec<usize>,
}

pub(super) struct PhasePlan {
    #[cfg(feature = "tracing")]
    pub(super) phase: Phase,
    pub(super) stages: Vec<Stage>,
}

pub(super) enum Stage {
    Batch(TaskBatch),
    Barrier(Task),
}

/// A node's turn in a phase.
pub(super) struct Task {
    pub(super) node: usize,
    /// What must hold of the conditions, which come earlier in the phase.
    pub(super) gates: Vec<Formula>,
    /// The nodes that the rules put before it, and the one that has its seat before it.
    pub(super) after: Vec<usize>,
    pub(super) seated: Seated,
}

impl Task {
    #[inline]
    pub(super) fn is_due(&self, nodes: &[SystemNode]) -> bool {
        self.gates.iter().all(|gate| gate.holds(nodes))
    }
}

impl FramePlan {
    pub(super) fn new(schedule: &Schedule) -> Result<Self> {
        let nodes = &schedule.nodes;
        for SystemNode { name, access, .. } in nodes {
            access.check(name)?;
            match schedule.presentation {
                Some(_) => access.check_presentation(name, None)?,
                None => access.check_simulation(name)?,
            }
        }
        let earlier = order::predecessors(schedule)?;
        let pinned = (0..nodes.len()).filter(|node| nodes[*node].body.is_pinned()).collect();
        let mut plan = Self {
            start_up: Vec::new(),
            early: Vec::new(),
            fixed: Vec::new(),
            late: Vec::new(),
            order: Vec::new(),
            pinned,
        };
        let mut past_fixed = false;
        for (phase, is_fixed) in schedule.phases.iter() {
            past_fixed |= is_fixed;
            let systems = (0..nodes.len()).filter(|node| nodes[*node].phase() == Some(phase));
            let systems = order::sort(systems, &earlier, nodes)?;
            let tasks = with_conditions(&systems, &earlier, nodes);
            plan.order.extend(tasks.iter().map(|task| task.node));
            if phase == Phase::Startup {
                for task in tasks {
                    let node = task.node;
                    let stages = PhasePlan::new(phase, vec![task], nodes, 1).stages;
                    plan.start_up.extend(stages.into_iter().map(|stage| (node, stage)));
                }
                continue;
            }
            let list = match (is_fixed, past_fixed) {
                _ if systems.is_empty() => continue,
                (true, _) if schedule.presentation.is_some() => return Err(Error::NoFixedStep),
                (true, _) => &mut plan.fixed,
                (false, false) => &mut plan.early,
                (false, true) => &mut plan.late,
            };
            list.push(PhasePlan::new(phase, tasks, nodes, schedule.seats.unwrap_or(DEFAULT_SEATS)));
        }
        Ok(plan)
    }

    #[inline]
    pub(super) fn has_only_unfixed_systems(&self) -> bool {
        self.fixed.is_empty() && !(self.early.is_empty() && self.late.is_empty())
    }
}

impl PhasePlan {
    #[cfg_attr(not(feature = "tracing"), expect(unused_variables))]
    fn new(phase: Phase, tasks: Vec<Task>, nodes: &[SystemNode], seats: u8) -> Self {
        let mut stages = Vec::new();
        for task in tasks {
            let node = &nodes[task.node];
            let alone = nodes[task.node].access.runs_alone();
            match stages.last_mut() {
                _ if node.is_barrier() => stages.push(Stage::Barrier(task)),
                Some(Stage::Batch(batch)) if !alone && !batch.is_alone() => batch.push(task),
                _ => stages.push(Stage::Batch(TaskBatch::new(task, alone))),
            }
        }
        for stage in &mut stages {
            if let Stage::Batch(batch) = stage {
                batch.assign_seats(nodes, seats);
            }
        }
        Self {
            #[cfg(feature = "tracing")]
            phase,
            stages,
        }
    }
}

/// The tasks of one phase's `systems`, with each condition before the first system that it gates.
fn with_conditions(systems: &[usize], earlier: &[Vec<usize>], nodes: &[SystemNode]) -> Vec<Task> {
    let gated = |(index, node): (usize, &SystemNode)| {
        let NodeRole::Condition { subject, formula: Some(formula) } = &node.role else {
            return None;
        };
        let gated = systems.iter().copied().filter(|system| nodes[*system].has(subject));
        Some((formula.starting_at(index), gated.collect::<Vec<_>>()))
    };
    let mut conditions: Vec<_> = nodes.iter().enumerate().filter_map(gated).collect();
    // A set's condition is asked before its members' own.
    conditions.cold_sort_by_key(|(_, gated)| Reverse(gated.len()));

    let mut tasks = Vec::new();
    for &system in systems {
        let task = |node, gates| Task {
            node,
            gates,
            after: earlier[system].clone(),
            seated: Seated::default(),
        };
        let own: Vec<_> = conditions.iter().filter(|(_, gated)| gated.contains(&system)).collect();
        for (position, (condition, gated)) in own.iter().enumerate() {
            if gated[0] == system {
                // A condition need not be asked once a wider condition has stopped all that it gates.
                let covers = |wider: &[usize]| gated.iter().all(|system| wider.contains(system));
                let wider = own[..position].iter().filter(|(_, wider)| covers(wider));
                let questions = condition.questions(wider.map(|(gate, _)| gate.clone()).collect());
                tasks.extend(questions.into_iter().map(|(node, gates)| task(node, gates)));
            }
        }
        tasks.push(task(system, own.iter().map(|(gate, _)| gate.clone()).collect()));
    }
    tasks
}
