//! The recent values of a component, for testing hits against what a client saw.

use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;

use sheaf_ecs::prelude::*;
use sheaf_ecs::schema::decode;

use crate::ClientId;
use crate::protocol::Blend;
use crate::wire::row::Bytes;

/// The values that the replicated entities' `C` had in recent ticks.
///
/// It is a transient resource of the server and of each client, for every component that is
/// [`rewindable`](crate::ComponentOptions::rewindable).
#[derive(Resource)]
#[resource(transient)]
pub struct Past<C: 'static> {
    pub(crate) frames: Frames,
    component: PhantomData<fn() -> C>,
}

impl<C: Data> Past<C> {
    pub(crate) fn new(blend: Blend) -> Self {
        let frames = Frames { blend, recent: VecDeque::new(), moments: Vec::new() };
        Self { frames, component: PhantomData }
    }

    /// The values as they were on the screen of `client` when it gave this step's input.
    ///
    /// It goes no further back than [`Limits::rewind`](crate::Limits::rewind). For a client that has
    /// given no input, it has the values at the end of the last step.
    pub fn seen_by(&self, client: ClientId) -> PastView<'_, C> {
        let Frames { blend, recent, moments } = &self.frames;
        let found = moments.iter().find(|(other, _)| *other == client);
        let moment = found.map_or(f64::INFINITY, |(_, moment)| *moment);
        let next = recent.partition_point(|frame| frame.tick as f64 <= moment);
        let before = recent.get(next.saturating_sub(1));
        let after = recent.get(next).filter(|_| next > 0);
        let fraction = before.zip(after).map_or(0.0, |(before, after)| {
            (moment - before.tick as f64) / (after.tick - before.tick) as f64
        });
        PastView {
            before: before.map_or(&[], |frame| &frame.values),
            after: after.map_or(&[], |frame| &frame.values),
            fraction: fraction as f32,
            blend,
            component: PhantomData,
        }
    }
}

/// The values of a component at one moment. See [`Past::seen_by`].
pub struct PastView<'a, C> {
    before: &'a [(Entity, Bytes)],
    after: &'a [(Entity, Bytes)],
    fraction: f32,
    blend: &'a Blend,
    component: PhantomData<fn() -> C>,
}

impl<C: Data> PastView<'_, C> {
    /// The value that `entity` had, if it had one. O(log entities).
    pub fn get(&self, entity: Entity) -> Option<C> {
        let before = find(self.before, entity)?;
        match find(self.after, entity).filter(|after| *after != before) {
            Some(after) => decode(&(self.blend)(before, after, self.fraction).ok()?).ok(),
            None => decode(before).ok(),
        }
    }

    /// Every entity that had a value, in ascending order. Some may have died since.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, C)> {
        self.before.iter().filter_map(|(entity, _)| Some((*entity, self.get(*entity)?)))
    }
}

fn find(values: &[(Entity, Bytes)], entity: Entity) -> Option<&[u8]> {
    let position = values.binary_search_by_key(&entity, |(other, _)| *other).ok()?;
    Some(&values[position].1)
}

/// The part of a [`Past`] that does not depend on its type.
pub(crate) struct Frames {
    blend: Blend,
    /// The oldest is first.
    recent: VecDeque<Frame>,
    /// The tick, with its fraction, that each client was showing.
    pub(crate) moments: Vec<(ClientId, f64)>,
}

struct Frame {
    tick: u64,
    /// These are sorted by entity.
    values: Vec<(Entity, Bytes)>,
}

impl Frames {
    /// Adds the frame of `tick`, and forgets those more than `kept` ticks before it.
    pub(crate) fn push(&mut self, tick: u64, mut values: Vec<(Entity, Bytes)>, kept: u64) {
        values.sort_unstable_by_key(|(entity, _)| *entity);
        self.recent.retain(|frame| frame.tick < tick && tick - frame.tick <= kept);
        self.recent.push_back(Frame { tick, values });
    }
}

impl<C> fmt::Debug for Past<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Past").field("ticks", &self.frames.recent.len()).finish_non_exhaustive()
    }
}

impl<C> fmt::Debug for PastView<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PastView").field("entities", &self.before.len()).finish_non_exhaustive()
    }
}
