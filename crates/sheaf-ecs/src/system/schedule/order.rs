//! Turning `before` and `after` into one order of the systems.

use hashbrown::HashMap;

use super::Schedule;
use super::label::LabelKey;
use super::node::SystemNode;
use crate::base::error::{Error, Result};
use crate::base::graph::{Finding, depth_first};
use crate::base::sort::ColdSort;

/// The systems labelled `subject` run on one side of those labelled `target`.
pub(super) struct Rule {
    pub(super) subject: LabelKey,
    pub(super) side: OrderSide,
    pub(super) target: LabelKey,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OrderSide {
    Before,
    After,
}

/// For each node, the systems of its phase that the rules put before it, in the order added.
pub(super) fn predecessors(schedule: &Schedule) -> Result<Vec<Vec<usize>>> {
    let nodes = &schedule.nodes;
    let mut members: HashMap<&LabelKey, Vec<usize>> = HashMap::new();
    let mut phases = vec![0; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node.labels().iter().for_each(|label| members.entry(label).or_default().push(index));
        phases[index] = node.phase().map_or(Ok(0), |phase| schedule.phases.position(phase))?;
    }
    let members = |label| members.get(label).map_or(&[][..], Vec::as_slice);

    let mut earlier = vec![Vec::new(); nodes.len()];
    for Rule { subject, side, target } in &schedule.rules {
        for &system in members(subject) {
            let refuse = |problem: String| {
                let side = if *side == OrderSide::Before { "before" } else { "after" };
                let problem = format!("{side} `{target}`, {problem}").into();
                Err(Error::ImpossibleOrder { system: nodes[system].name.clone(), problem })
            };
            if !schedule.labels.contains(target) {
                return refuse(
                    "which is not in the schedule\n\
                     help: add that system, or declare that set with `Schedule::configure_set`"
                        .into(),
                );
            }
            // A system that is part of its own target is ordered against the rest of it.
            let all = members(target);
            let others = all.iter().filter(|other| **other != system || all.len() == 1);
            let mut possible = false;
            let mut impossible = None;
            for &other in others {
                let (first, second) =
                    if *side == OrderSide::Before { (system, other) } else { (other, system) };
                if phases[first] == phases[second] {
                    earlier[second].push(first);
                }
                match phases[first] <= phases[second] {
                    true => possible = true,
                    false => impossible = nodes[other].phase().zip(nodes[system].phase()),
                }
            }
            if let Some((theirs, own)) = impossible.filter(|_| !possible) {
                return refuse(format!(
                    "as that is in the phase `{theirs}` and the system in `{own}`\n\
                     help: move one of them, or drop the ordering"
                ));
            }
        }
    }
    for list in &mut earlier {
        list.cold_sort();
        list.dedup();
    }
    Ok(earlier)
}

/// Orders `systems` as they were added, except that a system moves up to just before the first
/// that must follow it.
pub(super) fn sort(
    systems: impl Iterator<Item = usize>,
    earlier: &[Vec<usize>],
    nodes: &[SystemNode],
) -> Result<Vec<usize>> {
    let mut order = Vec::new();
    let waits_for = |system: usize| earlier[system].iter().map(|other| (*other, ()));
    depth_first(nodes.len(), systems, waits_for, |finding| match finding {
        Finding::Finished(system) => {
            order.push(system);
            Ok(())
        }
        Finding::Cycle(cycle, ()) => {
            let systems = cycle.iter().map(|system| (*nodes[*system].name).into()).collect();
            Err(Error::OrderCycle { systems })
        }
    })?;
    Ok(order)
}
