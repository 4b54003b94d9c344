//! Undo and redo. A step reverses only what an edit wrote, so the simulation can run on meanwhile.

use std::collections::VecDeque;

use serde::Serialize;
use sheaf_ecs::{Entity, World};

use crate::change::{Change, Effects, Successors};
use crate::protocol::{Id, Refusal, Result, refuse};

const MAX_STEPS: usize = 200;

#[derive(Default)]
pub(crate) struct History {
    undo: VecDeque<Step>,
    redo: VecDeque<Step>,
    /// The drag that the latest step came from.
    gesture: Option<String>,
    ids: Successors,
}

struct Step {
    label: String,
    /// In the order to apply them.
    changes: Vec<Change>,
}

#[derive(Serialize)]
pub(crate) struct Outcome {
    pub(crate) spawned: Vec<Id>,
    lost: Vec<String>,
    /// Whether the tree may have changed.
    #[serde(skip)]
    pub(crate) structural: bool,
}

impl History {
    /// Applies all the changes or none. With `afresh`, success forgets the earlier steps.
    pub(crate) fn apply(
        &mut self,
        world: &mut World,
        label: String,
        changes: Vec<Change>,
        gesture: Option<String>,
        afresh: bool,
    ) -> Result<Outcome> {
        // The page names entities as they are now, even if they had successors in another past.
        let mut ids = Successors::default();
        let (reverse, outcome) = run(world, &mut ids, changes)?;
        if afresh {
            *self = Self::default();
        }
        if reverse.is_empty() {
            return Ok(outcome);
        }
        self.redo.clear();
        let continues = |last: &Step| {
            last.changes.len() == reverse.len()
                && last.changes.iter().zip(&reverse).all(|(old, new)| new.overwrites(old))
        };
        if gesture.is_none() || gesture != self.gesture || !self.undo.back().is_some_and(continues)
        {
            self.undo.push_back(Step { label, changes: reverse });
            if self.undo.len() > MAX_STEPS {
                self.undo.pop_front();
            }
        }
        self.gesture = gesture;
        Ok(outcome)
    }

    pub(crate) fn undo(&mut self, world: &mut World) -> Result<Outcome> {
        self.gesture = None;
        replay(world, &mut self.ids, &mut self.undo, &mut self.redo, "undo")
    }

    pub(crate) fn redo(&mut self, world: &mut World) -> Result<Outcome> {
        self.gesture = None;
        replay(world, &mut self.ids, &mut self.redo, &mut self.undo, "redo")
    }

    /// The id that `entity` has now, if an undo or a redo brought it back.
    pub(crate) fn successor(&self, entity: Entity) -> Entity {
        self.ids.of(entity)
    }

    pub(crate) fn next_undo(&self) -> Option<&str> {
        self.undo.back().map(|step| &*step.label)
    }

    pub(crate) fn next_redo(&self) -> Option<&str> {
        self.redo.back().map(|step| &*step.label)
    }
}

/// Applies the last step of `from`, and puts its reverse on `to`. A step that no longer fits the
/// world is dropped, so that it does not block those before it.
fn replay(
    world: &mut World,
    ids: &mut Successors,
    from: &mut VecDeque<Step>,
    to: &mut VecDeque<Step>,
    verb: &str,
) -> Result<Outcome> {
    let Some(Step { label, changes }) = from.pop_back() else {
        return refuse(format!("there is nothing to {verb}"));
    };
    let (changes, outcome) = run(world, ids, changes).map_err(|Refusal(reason)| {
        Refusal(format!("cannot {verb} \"{label}\", so it was skipped: {reason}"))
    })?;
    to.push_back(Step { label, changes });
    Ok(outcome)
}

fn run(
    world: &mut World,
    ids: &mut Successors,
    changes: Vec<Change>,
) -> Result<(Vec<Change>, Outcome)> {
    let structural = changes.iter().any(|change| !matches!(change, Change::Set(..)));
    let (mut reverse, mut effects) = (Vec::new(), Effects::default());
    for change in changes {
        match change.apply(world, ids, &mut effects) {
            Ok(back) => reverse.push(back),
            Err(refusal) => {
                reverse.into_iter().rev().for_each(|back| _ = back.apply(world, ids, &mut effects));
                return Err(refusal);
            }
        }
    }
    reverse.reverse();
    let spawned = effects.spawned.into_iter().map(Id).collect();
    Ok((reverse, Outcome { spawned, lost: effects.lost.into_iter().collect(), structural }))
}
