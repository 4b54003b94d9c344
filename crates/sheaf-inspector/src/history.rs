//! Undo and redo. A step reverses only what an edit wrote, so the simulation can run on meanwhile.

use std::collections::VecDeque;

use serde::Serialize;

use crate::change::{Effects, Subject};
use crate::edit::Plan;
use crate::protocol::{Id, Refusal, Result, refuse};
use crate::successors::Successors;
use crate::unsaved::Unsaved;

const MAX_STEPS: usize = 200;

#[derive(Default)]
pub(crate) struct History {
    undo: VecDeque<Step>,
    redo: VecDeque<Step>,
    /// The drag that the latest step came from.
    gesture: Option<String>,
    ids: Successors,
    steps_made: u64,
    unsaved: Unsaved,
}

struct Step {
    number: u64,
    /// What reverses the edit, with its changes in the order to apply them.
    plan: Plan,
}

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Undo,
    Redo,
}

#[derive(Serialize)]
pub(crate) struct Outcome {
    spawned: Vec<Id>,
    lost: Vec<String>,
    /// Whether the tree may have changed.
    #[serde(skip)]
    pub(crate) structural: bool,
}

impl History {
    /// Applies all the changes or none. With `afresh`, success forgets the earlier steps.
    pub(crate) fn apply(
        &mut self,
        subject: &mut Subject,
        Plan { label, changes, needs_saving }: Plan,
        gesture: Option<String>,
        afresh: bool,
    ) -> Result<Outcome> {
        // The page names entities as they are now, even if they had successors in another past.
        let mut ids = Successors::default();
        let mut effects = Effects::default();
        let mut reverse = Vec::new();
        for change in changes {
            match change.apply(subject, &mut ids, &mut effects) {
                Ok(back) => reverse.push(back),
                Err(refusal) => {
                    let done = reverse.into_iter().rev();
                    done.for_each(|back| _ = back.apply(subject, &mut ids, &mut effects));
                    return Err(refusal);
                }
            }
        }
        reverse.reverse();
        if afresh {
            self.forget_steps();
        }
        if !reverse.is_empty() {
            self.record(Plan { label, changes: reverse, needs_saving }, gesture);
        }
        Ok(effects.into())
    }

    /// Applies as much of the next step as still fits the world, and reports the rest as lost. A
    /// step of which nothing fits is dropped, so that it does not block those before it.
    pub(crate) fn replay(
        &mut self,
        subject: &mut Subject,
        direction: Direction,
    ) -> Result<Outcome> {
        self.gesture = None;
        let (from, to, verb) = match direction {
            Direction::Undo => (&mut self.undo, &mut self.redo, "undo"),
            Direction::Redo => (&mut self.redo, &mut self.undo, "redo"),
        };
        let Some(Step { number, plan: Plan { label, changes, needs_saving } }) = from.pop_back()
        else {
            return refuse(format!("there is nothing to {verb}"));
        };
        let mut effects = Effects::default();
        let mut reverse = Vec::new();
        let mut reasons = Vec::new();
        for change in changes {
            match change.apply(subject, &mut self.ids, &mut effects) {
                Ok(back) => reverse.push(back),
                Err(Refusal(reason)) => reasons.push(reason),
            }
        }
        if let Some(reason) = reasons.first() {
            if reverse.is_empty() {
                return refuse(format!("cannot {verb} \"{label}\", so it was skipped: {reason}"));
            }
            let all = reverse.len() + reasons.len();
            effects.lost.insert(format!("{} of {all} changes ({reason})", reasons.len()));
        }
        if needs_saving && !(effects.lost.is_empty() && self.unsaved.cancel(number)) {
            self.unsaved.push(number, format!("{verb} \"{label}\""));
        }
        reverse.reverse();
        to.push_back(Step { number, plan: Plan { label, changes: reverse, needs_saving } });
        Ok(effects.into())
    }

    /// For a world that goes on from its past, where the steps no longer apply.
    pub(crate) fn forget_steps(&mut self) {
        let unsaved = std::mem::take(&mut self.unsaved);
        *self = Self { unsaved, steps_made: self.steps_made, ..Self::default() };
    }

    pub(crate) fn saved(&mut self) {
        self.unsaved = Unsaved::default();
        // The rest of a drag must count as an edit of its own.
        self.gesture = None;
    }

    pub(crate) fn unsaved(&self) -> impl ExactSizeIterator<Item = &str> {
        self.unsaved.labels()
    }

    pub(crate) fn next_undo(&self) -> Option<&str> {
        self.undo.back().map(|step| &*step.plan.label)
    }

    pub(crate) fn next_redo(&self) -> Option<&str> {
        self.redo.back().map(|step| &*step.plan.label)
    }

    fn record(&mut self, reverse: Plan, gesture: Option<String>) {
        self.redo.clear();
        let continues = |last: &Step| {
            let earlier = &last.plan.changes;
            earlier.len() == reverse.changes.len()
                && earlier.iter().zip(&reverse.changes).all(|(old, new)| new.overwrites(old))
        };
        if gesture.is_none() || gesture != self.gesture || !self.undo.back().is_some_and(continues)
        {
            self.steps_made += 1;
            if reverse.needs_saving {
                self.unsaved.push(self.steps_made, reverse.label.clone());
            }
            self.undo.push_back(Step { number: self.steps_made, plan: reverse });
            if self.undo.len() > MAX_STEPS {
                self.undo.pop_front();
            }
        }
        self.gesture = gesture;
    }
}

impl From<Effects> for Outcome {
    fn from(effects: Effects) -> Self {
        Self {
            spawned: effects.spawned.into_iter().map(Id).collect(),
            lost: effects.lost.into_iter().collect(),
            structural: effects.structural,
        }
    }
}
