//! The entities that one instance of a scene owns.

use crate::base::entity::{Directory, Entity};
use crate::base::schema::codec::{Codec, Encoder, Outcome};
#[cfg(feature = "save")]
use crate::base::{
    error::{Error, Result},
    schema::codec::Decoder,
};

/// Tells instances apart, alike on every peer. A restore hands ids out again, so an id alone would not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct InstanceKey {
    /// The first entity that the instance spawned.
    pub(crate) first: Entity,
    /// A hash of the names and the values that it then gave its entities.
    pub(crate) contents: u64,
}

/// A set of ids, alive or not.
pub(crate) struct Members {
    /// Ascending. Each is an id, and how many of the following ones come with it.
    runs: Vec<(Entity, u8)>,
    /// A hash of the name of the scene's file. Peers may differ in it, so no checksum has it.
    pub(crate) file: Option<u64>,
}

impl Members {
    pub(crate) fn new(mut entities: Vec<Entity>, file: Option<u64>) -> Self {
        entities.sort_unstable();
        entities.dedup();
        let mut runs = Vec::new();
        entities.into_iter().for_each(|entity| push(&mut runs, entity));
        Self { runs, file }
    }

    /// The same set with `added`. O(its runs, and its ids after the least new one).
    #[cfg(feature = "scene")]
    pub(crate) fn with(&self, mut added: Vec<Entity>, file: Option<u64>) -> Self {
        // The runs before the first new id stay as they are, and the others are formed anew.
        let least = added.iter().min();
        let earlier = self.runs.partition_point(|(first, _)| least.is_none_or(|id| first < id));
        let (kept, later) = self.runs.split_at(earlier.saturating_sub(1));
        added.extend(Self { runs: later.to_vec(), file }.iter());
        Self { runs: [kept, &Self::new(added, file).runs].concat(), file }
    }

    pub(crate) fn contains(&self, entity: Entity) -> bool {
        let earlier = &self.runs[..self.runs.partition_point(|(first, _)| *first <= entity)];
        earlier.last().is_some_and(|(first, more)| following(*first, *more) >= Some(entity))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Entity> {
        let run = |&(first, more): &(Entity, u8)| {
            (0..=more).filter_map(move |step| following(first, step))
        };
        self.runs.iter().flat_map(run)
    }

    pub(crate) fn any_alive(&self, ids: &Directory) -> bool {
        self.iter().any(|entity| ids.find(entity).is_some())
    }

    pub(crate) fn write(&self, out: &mut Encoder) -> Outcome {
        self.runs.encode(out)?;
        self.file.filter(|_| !out.is_hashing()).encode(out)
    }

    #[cfg(feature = "save")]
    pub(crate) fn read(input: &mut Decoder<'_>) -> Result<Self> {
        let (runs, file): (Vec<(Entity, u8)>, _) = Codec::decode(input)?;
        let mut last = None;
        for &(first, more) in &runs {
            let end = following(first, more).filter(|_| last < Some(first));
            last = Some(end.ok_or_else(|| Error::damaged("a scene's entities are out of order"))?);
        }
        Ok(Self { runs, file })
    }
}

/// Adds an id that is higher than all in `runs`.
fn push(runs: &mut Vec<(Entity, u8)>, entity: Entity) {
    match runs.last_mut() {
        Some((first, more)) if *more < u8::MAX && following(*first, *more + 1) == Some(entity) => {
            *more += 1
        }
        _ => runs.push((entity, 0)),
    }
}

/// The id of the same generation whose index is so many `steps` higher.
fn following(first: Entity, steps: u8) -> Option<Entity> {
    Some(Entity::new(first.index().checked_add(steps.into())?, first.generation()))
}
