//! The order of a schedule's phases.

use crate::base::error::{Error, Phase, Result};

/// A schedule's phases in order, and whether each is part of the fixed step. Those are adjacent.
pub(super) struct Phases(Vec<(Phase, bool)>);

impl Default for Phases {
    fn default() -> Self {
        let all = [
            Phase::Startup,
            Phase::First,
            Phase::FixedUpdate,
            Phase::Update,
            Phase::PostUpdate,
            Phase::Last,
        ];
        Self(all.map(|phase| (phase, phase == Phase::FixedUpdate)).into())
    }
}

impl Phases {
    pub(super) fn iter(&self) -> impl Iterator<Item = (Phase, bool)> {
        self.0.iter().copied()
    }

    pub(super) fn position(&self, phase: Phase) -> Result<usize> {
        self.0.iter().position(|(known, _)| *known == phase).ok_or(Error::NoSuchPhase { phase })
    }

    /// Adds `phase` at `offset` from the position of `neighbour`.
    pub(super) fn insert(&mut self, phase: Phase, neighbour: Phase, offset: usize) -> Result<()> {
        let position = self.position(neighbour)?;
        if neighbour == Phase::Startup {
            return Err(Error::NextToStartup { phase });
        }
        if self.position(phase).is_ok() {
            return Err(Error::PhaseInUse { phase });
        }
        self.0.insert(position + offset, (phase, self.0[position].1));
        Ok(())
    }

    pub(super) fn remove(&mut self, phase: Phase) {
        self.0.retain(|(known, _)| *known != phase);
    }
}
