//! Running each system of `Phase::Startup` once for each world.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::batch::Runner;
use super::node::SystemNode;
use super::plan::Stage;
use crate::base::memory::Tick;
use crate::system::memory::SystemRecord;
use crate::world::World;

// The names of the simulation's start-up systems that have had their turn. A doc comment would be
// part of the schema in every save.
#[derive(crate::Resource, crate::Data, Clone, Default)]
#[resource(name = "sheaf::Started")]
struct Started(BTreeSet<String>);

impl World {
    fn lists_as_started(&self, record: &SystemRecord) -> bool {
        let started = self.resource::<Started>();
        record.identity.is_state && started.is_ok_and(|all| all.0.contains(&*record.identity.name))
    }

    /// Whether the world knows that a start-up system has had its turn.
    fn has_started(&self, node: &SystemNode) -> bool {
        let record = &self.systems().records[node.record];
        // No list has a presentation's systems, and a replica's is replaced by its source's.
        record.memory.get().last_run != Tick::START || self.lists_as_started(record)
    }

    /// Whether the same function has run as a start-up system of another schedule.
    fn has_started_elsewhere(&self, node: &SystemNode, schedule: &[SystemNode]) -> bool {
        let records = &self.systems().records;
        let own = &records[node.record];
        let is_foreign = |at| schedule.iter().all(|one| one.is_barrier() || one.record != at);
        node.kind.is_some_and(|kind| kind.is_plain)
            && own.identity.is_state
            && records.iter().enumerate().any(|(at, other)| {
                other.system == own.system && self.lists_as_started(other) && is_foreign(at)
            })
    }

    fn list_as_started(&mut self, node: &SystemNode) {
        let record = &self.systems().records[node.record];
        if record.identity.is_state && !self.lists_as_started(record) {
            let name = record.identity.name.to_string();
            self.init_resource::<Started>();
            self.resource_mut::<Started>().expect("it was just added").0.insert(name);
        }
    }
}

impl Runner<'_> {
    /// Gives a turn to each start-up system that has not had one. One that fails, or whose conditions
    /// do not hold, gets no second.
    pub(super) fn start_up(&mut self, stages: &mut [(usize, Stage)]) {
        // A command may have loaded a save since the nodes were bound.
        self.bind();
        let is_system = |node: &SystemNode| node.phase().is_some() && !node.is_barrier();
        let nodes = stages.iter().map(|(node, _)| &self.nodes[*node]);
        if nodes.filter(|node| is_system(node)).all(|node| self.world.has_started(node)) {
            return;
        }
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!("phase", name = %super::Phase::Startup).entered();
        for (node, stage) in stages {
            match is_system(&self.nodes[*node]) {
                true => self.start_system(*node, stage),
                false => self.run_stage(stage),
            }
        }
        self.barrier();
    }

    fn start_system(&mut self, index: usize, stage: &mut Stage) {
        self.bind();
        let node = &self.nodes[index];
        if self.world.has_started(node) {
            return;
        }
        let is_due = !self.world.has_started_elsewhere(node, self.nodes);
        // The system may take a snapshot, and a restore of that must not run it again.
        self.world.list_as_started(node);
        let outcome = catch_unwind(AssertUnwindSafe(|| is_due.then(|| self.run_stage(stage))));

        // It may also have loaded a save that lacks it.
        self.bind();
        let node = &self.nodes[index];
        self.world.list_as_started(node);
        let now = self.world.guard().take_ticks(1).tick;
        let memory = self.world.guard().systems_mut().memory_mut(node.record);
        if memory.last_run == Tick::START {
            memory.last_run = now;
        }
        outcome.unwrap_or_else(|payload| resume_unwind(payload));
    }
}
