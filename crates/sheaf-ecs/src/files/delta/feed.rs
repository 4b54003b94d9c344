//! Making deltas.

use std::fmt;
use std::hash::{BuildHasher, RandomState};

use super::envelope::{Envelope, HAS_SCENES, HAS_STATES, Position, Rank, rank, write_id};
use super::scenes::scene_changes;
use super::summary::Summary;
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::schema::codec::Encoder;
use crate::files::baseline::{Baseline, MirroredPage, View, differences};
use crate::storage::canonical::{Choice, TypePick};
use crate::storage::component::Component;
use crate::storage::relation::Relation;
use crate::storage::resource::Resource;
use crate::world::World;

/// Follows one world, and tells what has changed in it as a series of deltas.
///
/// It holds an encoded copy of the data that it follows. A [`Replica`](super::Replica) applies the
/// deltas, and any number of replicas can share one feed.
pub struct Feed {
    /// Drawn with the first delta.
    id: u64,
    position: Position,
    /// The builder's choice, until there is a world in which to look its names up.
    unresolved: Option<Choice>,
    baseline: Baseline,
}

/// Chooses the types that a [`Feed`] follows. The ids of all entities are always followed.
#[derive(Debug)]
#[must_use = "call `build` to get the feed"]
pub struct FeedBuilder(Choice);

impl FeedBuilder {
    /// Follows the component `C`. Once anything is chosen by an `only` method, all other types are
    /// left out, and so are keys unless [`with_keys`](Self::with_keys) is called.
    pub fn only<C: Component>(self) -> Self {
        Self(self.0.only(TypePick::component::<C>()))
    }

    /// As [`only`](Self::only), for the relation `R`.
    pub fn only_relation<R: Relation>(self) -> Self {
        Self(self.0.only(TypePick::relation::<R>()))
    }

    /// As [`only`](Self::only), for the resource `R`.
    pub fn only_resource<R: Resource>(self) -> Self {
        Self(self.0.only(TypePick::resource::<R>()))
    }

    /// As [`only`](Self::only), for any component, relation or resource with this stable name or
    /// alias. If there is none, [`Feed::delta`] fails.
    pub fn only_type(self, name: &str) -> Self {
        Self(self.0.only(TypePick::named(name)))
    }

    /// Leaves out the component `C`.
    pub fn without<C: Component>(self) -> Self {
        Self(self.0.without(TypePick::component::<C>()))
    }

    /// Leaves out the relation `R`.
    pub fn without_relation<R: Relation>(self) -> Self {
        Self(self.0.without(TypePick::relation::<R>()))
    }

    /// Leaves out the resource `R`.
    pub fn without_resource<R: Resource>(self) -> Self {
        Self(self.0.without(TypePick::resource::<R>()))
    }

    /// Leaves out any component, relation or resource that has this stable name or alias. If there
    /// is none, [`Feed::delta`] fails.
    pub fn without_type(self, name: &str) -> Self {
        Self(self.0.without(TypePick::named(name)))
    }

    /// Leaves out every resource.
    pub fn without_resources(self) -> Self {
        Self(self.0.without_resources())
    }

    /// Follows keys, also beside types that an `only` method chooses.
    pub fn with_keys(self) -> Self {
        Self(self.0.keys(true))
    }

    /// Leaves out every key.
    pub fn without_keys(self) -> Self {
        Self(self.0.keys(false))
    }

    /// The feed, at point 0.
    pub fn build(self) -> Feed {
        let position = Position::default();
        Feed { id: 0, position, unresolved: Some(self.0), baseline: Baseline::default() }
    }
}

impl Default for Feed {
    fn default() -> Self {
        Self::builder().build()
    }
}

impl Feed {
    /// A feed of every type that a save would hold, at point 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts a feed of some types only. What is left out need not be [`Data`](crate::Data).
    pub fn builder() -> FeedBuilder {
        FeedBuilder(Choice::default())
    }

    /// How many deltas it has made.
    pub fn point(&self) -> u64 {
        self.position.point
    }

    /// What differs in `world` since the previous delta; the first holds everything.
    /// O(chunks + the bytes of those that were written).
    ///
    /// Fails, and stays at its point, if a followed type is neither [`Data`](crate::Data) nor
    /// transient, if the builder was given an unknown name, or if `world` is not the one of the
    /// earlier deltas.
    pub fn delta(&mut self, world: &World) -> Result<Vec<u8>> {
        self.scan(world)?;
        let mut out = self.types(View::Changes);
        self.changes(View::Changes, &mut out);
        self.baseline.accept();
        let from = self.position;
        self.position = from.after(out.bytes());
        if from.point == 0 {
            // Where there is no randomness, the content still makes the ids of most runs differ.
            self.id = RandomState::new().hash_one(self.position.lineage);
        }
        let envelope = Envelope { feed: self.id, from, to: self.position, has_summary: false };
        Ok(envelope.seal(out.bytes()))
    }

    /// One delta that does the work of all so far, for a late joiner. O(the followed data).
    ///
    /// `None` at point 0, where a joiner needs nothing.
    pub fn catch_up(&self) -> Option<Vec<u8>> {
        let mut out = self.types(View::Whole);
        self.changes(View::Whole, &mut out);
        (self.point() > 0).then(|| self.introduction(&out, false))
    }

    /// As [`catch_up`](Self::catch_up) without the data, for a joiner that loads a save of `world`
    /// as it is now. A replica refuses it on any other data. O(the followed data).
    ///
    /// Fails unless the latest delta was made of `world` as it is now.
    pub fn bookmark(&mut self, world: &World) -> Result<Vec<u8>> {
        self.scan(world)?;
        let mut changes = Encoder::new();
        self.changes(View::Changes, &mut changes);
        // Every section begins with a count or a flag, which is 0 if it has nothing.
        if self.point() == 0 || changes.bytes().iter().any(|byte| *byte != 0) {
            return Err(Error::FeedBehind);
        }
        let mut out = self.types(View::Whole);
        out.raw(changes.bytes());
        Summary::of(&self.baseline, world).write(&mut out)?;
        Ok(self.introduction(&out, true))
    }

    fn scan(&mut self, world: &World) -> Result<()> {
        if let Some(choice) = &self.unresolved {
            self.baseline.choice = choice.resolved(world)?;
            self.unresolved = None;
        }
        self.baseline.scan(world)
    }

    fn introduction(&self, body: &Encoder, has_summary: bool) -> Vec<u8> {
        let from = Position::default();
        Envelope { feed: self.id, from, to: self.position, has_summary }.seal(body.bytes())
    }

    fn types(&self, view: View) -> Encoder {
        let mut out = Encoder::new();
        let types = self.baseline.types.introduced(view);
        out.count(types.len());
        for one in types {
            out.raw(&[one.kind as u8]);
            out.raw(&one.entry);
        }
        out
    }

    fn changes(&self, view: View, out: &mut Encoder) {
        let despawned = self.entities(view, out);
        let survives = |entity: Entity| despawned.binary_search(&rank(entity)).is_err();
        self.links(view, &survives, out);

        let keys = self.baseline.keys.sides(view, |(holder, key)| [(rank(*holder), &**key)]);
        let mut keys = differences(keys);
        keys.retain(|(holder, _)| survives(id(*holder)));
        out.count(keys.len());
        for (holder, key) in keys {
            write_id(id(holder), out);
            out.raw(&[key.is_some().into()]);
            key.inspect(|key| out.count(key.len())).inspect(|key| out.raw(key.as_bytes()));
        }

        let resources = &self.baseline.resources;
        let resources = differences(resources.sides(view, |(number, value)| [(*number, value)]));
        out.count(resources.len());
        for (number, value) in resources {
            write_slot(number, value.map(|value| &**value), out);
        }

        let states = self.baseline.states.pairs(view).next();
        let scenes = self.baseline.scenes.pairs(view).next().and_then(|(_, [old, new])| {
            let changes =
                scene_changes(old.unwrap_or(&Default::default()), new?, &self.baseline.choice);
            changes.expect("the scan has encoded these records before")
        });
        out.raw(&[
            u8::from(states.is_some()) * HAS_STATES + u8::from(scenes.is_some()) * HAS_SCENES
        ]);
        if let Some((_, [_, stack])) = states {
            out.count(stack.map_or(0, Vec::len));
            for (tag, covered) in stack.into_iter().flatten() {
                out.count(*tag);
                out.count(covered.len());
                covered.iter().for_each(|entity| write_id(*entity, out));
            }
        }
        scenes.inspect(|scenes| out.raw(scenes.bytes()));
    }

    /// Writes the despawns and then the other entities that differ. Returns the former.
    fn entities(&self, view: View, out: &mut Encoder) -> Vec<Rank> {
        // A cell without a type says that its entity is alive.
        let mut sides: [Vec<(_, &[u8])>; 2] = Default::default();
        for table in self.baseline.tables() {
            for (_, pair) in table.pages.pairs(view) {
                for (row, stays) in MirroredPage::rows(pair) {
                    for (side, page) in sides.iter_mut().zip(pair) {
                        let Some(page) = page.filter(|page| row < page.entities.len()) else {
                            continue;
                        };
                        let entity = rank(page.entities[row]);
                        if stays.is_none() && !table.is_set {
                            side.push(((entity, None), &[]));
                        }
                        for (at, column) in table.columns.iter().enumerate() {
                            if !stays.is_some_and(|[old, new]| old.agrees(new, at, row)) {
                                side.push(((entity, Some(column.number)), page.cell(at, row)));
                            }
                        }
                    }
                }
            }
        }
        let cells = differences(sides);
        let (despawned, changed): (Vec<_>, Vec<_>) = (cells.chunk_by(|a, b| a.0.0 == b.0.0))
            .partition(|cells| matches!(cells[0], ((_, None), None)));
        let despawned: Vec<_> = despawned.iter().map(|cells| cells[0].0.0).collect();
        out.count(despawned.len());
        despawned.iter().for_each(|entity| write_id(id(*entity), out));
        out.count(changed.len());
        for cells in changed {
            let ((entity, first), _) = cells[0];
            write_id(id(entity), out);
            out.raw(&[first.is_none().into()]);
            out.count(cells.len() - usize::from(first.is_none()));
            for &((_, number), value) in cells {
                number.inspect(|number| write_slot(*number, value, out));
            }
        }
        despawned
    }

    fn links(&self, view: View, survives: &dyn Fn(Entity) -> bool, out: &mut Encoder) {
        let mut all = Vec::new();
        for (number, links) in &self.baseline.relations {
            let mut links = differences(links.sides(view, |link| [(link.ends.map(rank), link)]));
            links.retain(|(ends, _)| ends.iter().all(|end| survives(id(*end))));
            all.extend((!links.is_empty()).then_some((*number, links)));
        }
        all.sort_unstable_by_key(|(number, _)| *number);
        out.count(all.len());
        for (number, links) in all {
            out.count(number);
            out.count(links.len());
            for (ends, link) in links {
                ends.into_iter().for_each(|end| write_id(id(end), out));
                out.raw(&[link.is_some().into()]);
                let Some(link) = link else { continue };
                for leader in link.leaders {
                    out.raw(&[leader.is_some().into()]);
                    leader.inspect(|leader| write_id(*leader, out));
                }
                out.raw(&link.payload);
            }
        }
    }
}

impl fmt::Debug for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Feed").field("point", &self.point()).finish_non_exhaustive()
    }
}

fn id((index, generation): Rank) -> Entity {
    Entity::new(index, generation)
}

/// A type's number, doubled and plus one if a value follows.
fn write_slot(number: usize, value: Option<&[u8]>, out: &mut Encoder) {
    out.count(2 * number + usize::from(value.is_some()));
    out.raw(value.unwrap_or_default());
}
