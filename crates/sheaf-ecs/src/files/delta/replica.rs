//! Applying deltas.

use std::fmt;

use hashbrown::HashSet;

use super::entities::EntityChanges;
use super::envelope::{Envelope, HAS_SCENES, HAS_STATES, Position, rank, read_id, read_list};
use super::links::LinkChanges;
use super::scenes::SceneChanges;
use super::summary::Summary;
use super::types::{Glossary, MatchedType, Resolver, read_slot};
use super::{damaged, unfit};
use crate::base::entity::Entity;
use crate::base::error::{Error, Format, Result};
use crate::base::schema::Schema;
use crate::base::schema::codec::{Codec, Decoder};
use crate::files::baseline::Kind;
use crate::storage::canonical::is_marker;
use crate::storage::component::{ComponentIndex, Factory};
use crate::storage::resource::{Boxed, ResourceType};
use crate::world::{Guard, Unannounced, World};

/// Applies the deltas of one [`Feed`](super::Feed) to one world, in order.
#[derive(Default)]
pub struct Replica {
    /// The feed and the world, once a delta was applied.
    bound: Option<(u64, u64)>,
    position: Position,
    /// Stays set if user code panics while a delta is applied.
    interrupted: bool,
    glossary: Glossary,
    /// The states on the world's stack that are the source's. The others are the world's own.
    mirrored_states: Vec<ComponentIndex>,
}

impl Replica {
    /// A replica at point 0. It takes a feed's first delta, a catch-up or a bookmark.
    pub fn new() -> Self {
        Self::default()
    }

    /// The [`point`](super::Feed::point) of the feed that it has reached.
    pub fn point(&self) -> u64 {
        self.position.point
    }

    /// Makes the delta's changes in `world`. The observers of what goes run before any of them, and
    /// the others after all of them.
    /// O(the delta), plus the length of each list of links whose order changed.
    ///
    /// Fails, changing nothing, if the delta is damaged, out of order, of another feed, or does not
    /// fit the world or the program's types, as a bookmark does not fit another save than its own.
    /// It also fails after the world has loaded a save, or restored a snapshot from another point.
    pub fn apply(&mut self, world: &mut World, delta: &[u8]) -> Result<()> {
        let mut world = world.guard();
        let (envelope, mut input) = Envelope::open(delta)?;
        let identity = world.storage().clock.identity();
        let Position { point, lineage } = self.position;
        match self.bound {
            Some((feed, _)) if feed != envelope.feed => return Err(Error::OtherFeed),
            Some((_, own)) if own != identity => return Err(Error::NotItsWorld),
            _ if self.interrupted => return Err(unfit("a panic left an earlier one half applied")),
            Some((feed, _)) if !world.followed().0.contains(&(feed, lineage)) => {
                return Err(Error::ReplicaDisplaced { point });
            }
            _ if envelope.from.point != point => {
                return Err(Error::DeltaOutOfOrder { from: envelope.from.point, point });
            }
            _ if envelope.from.lineage != lineage => return Err(Error::OtherFeed),
            _ => {}
        }
        let known = self.glossary.len();
        self.interrupted = true;
        let changes = Changes::read(&mut input, envelope.has_summary, &mut self.glossary, &world);
        let outcome = changes.map(|changes| {
            if envelope.may_be_bookmark() {
                // The states that came with a bookmark's save are the source's.
                let names = self.glossary.numbers();
                let is_fed = |name: &str| names.contains_key(&(Kind::Component, name.to_owned()));
                let fed = world.states().filter(|tag| {
                    let aliases = tag.schema().into_iter().flat_map(Schema::aliases);
                    is_fed(tag.name()) || aliases.into_iter().any(|alias| is_fed(alias))
                });
                self.mirrored_states = fed.map(|tag| tag.index()).collect();
            }
            changes.apply(&self.glossary, &mut self.mirrored_states, &mut world);
        });
        self.interrupted = false;
        match outcome {
            Ok(()) => {
                self.bound = Some((envelope.feed, identity));
                self.position = envelope.to;
                let followed = &mut world.reborrow().followed_mut().0;
                followed.retain(|(feed, _)| *feed != envelope.feed);
                followed.push((envelope.feed, envelope.to.lineage));
            }
            Err(_) => self.glossary.truncate(known),
        }
        outcome.map(|()| world.finish()).map_err(|error| match error {
            Error::Damaged { format: Format::Save, problem, .. } => damaged(problem),
            Error::NoSuchType { kind, name, suggestion, format: Some(_) } => {
                Error::NoSuchType { kind, name, suggestion, format: Some(Format::Delta) }
            }
            other => other,
        })
    }
}

impl fmt::Debug for Replica {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replica").field("point", &self.point()).finish_non_exhaustive()
    }
}

/// A delta that was read and found valid for one world, which is still untouched.
struct Changes {
    entities: EntityChanges,
    links: Vec<(usize, LinkChanges)>,
    keys: Vec<(Entity, Option<String>)>,
    resources: Vec<(ResourceType, Option<Boxed>)>,
    states: Option<Vec<State>>,
    scenes: Option<SceneChanges>,
}

/// What makes a state's tag, and the entities that covering it has paused or disabled.
type State = (Factory, Vec<Entity>);

impl Changes {
    fn read(
        input: &mut Decoder<'_>,
        has_summary: bool,
        glossary: &mut Glossary,
        world: &World,
    ) -> Result<Self> {
        glossary.extend(input)?;
        let types = &mut Resolver::new(glossary, world);
        let entities = EntityChanges::read(input, types)?;
        let links = read_list(input, |input| {
            let number = input.count()?;
            Ok((number, LinkChanges::read(number, input, types, &entities)?))
        })?;
        let keys = read_keys(input, &entities, world)?;
        let resources = read_resources(input, types)?;
        world
            .resources()
            .check_none_lent(&|info| resources.iter().any(|(changed, _)| *changed == info.kind))?;
        let last_parts = u8::decode(input)?;
        if last_parts & !(HAS_STATES | HAS_SCENES) != 0 {
            return Err(damaged("it announces a part of no known kind"));
        }
        let states =
            (last_parts & HAS_STATES != 0).then(|| read_states(input, types)).transpose()?;
        let scenes =
            (last_parts & HAS_SCENES != 0).then(|| SceneChanges::read(input)).transpose()?;
        if has_summary {
            Summary::read(input)?.check(types)?;
        }
        input.finish()?;
        Ok(Self { entities, links, keys, resources, states, scenes })
    }

    fn apply(self, glossary: &Glossary, mirrored: &mut Vec<ComponentIndex>, world: &mut Guard<'_>) {
        let changes = self.entities.apply(glossary, world, &|entities, world| {
            self.links.iter().for_each(|(_, links)| links.forewarn(glossary, entities, world));
        });
        self.links.into_iter().for_each(|(_, links)| links.apply(glossary, world));
        self.keys.iter().for_each(|(holder, _)| world.swap_key(*holder, None));
        self.keys.iter().for_each(|(holder, key)| world.swap_key(*holder, key.as_deref()));
        for (kind, value) in self.resources {
            let position = world.register_resource(kind);
            world.set_resource_at(position, value);
        }
        self.scenes.into_iter().for_each(|scenes| scenes.apply(world));
        let has_new_stack = self.states.is_some();
        let former_states = if has_new_stack { mirrored.clone() } else { Vec::new() };
        self.states.into_iter().for_each(|stack| world.mirror_states(stack.into_iter(), mirrored));
        let has_own_states = world.states().len() > mirrored.len();
        let changed: Option<Vec<_>> =
            has_own_states.then(|| changes.iter().map(Unannounced::entity).collect());
        world.announce_all(changes);
        former_states.into_iter().for_each(|state| world.purge_mirrored(state));
        if let Some(changed) = changed {
            world.cover_mirrored(mirrored, (!has_new_stack).then_some(&changed));
        }
    }
}

fn read_keys(
    input: &mut Decoder<'_>,
    entities: &EntityChanges,
    world: &World,
) -> Result<Vec<(Entity, Option<String>)>> {
    let keys = read_list(input, |input| {
        let holder = read_id(input)?;
        entities.check_alive(holder, world)?;
        Ok((rank(holder), (holder, Option::<String>::decode(input)?)))
    })?;
    let keeps_it = |holder: Entity| {
        entities.survives(holder, world)
            && keys.binary_search_by_key(&rank(holder), |(rank, _)| *rank).is_err()
    };
    let mut given = HashSet::new();
    for key in keys.iter().filter_map(|(_, (_, key))| key.as_ref()) {
        if !given.insert(key) || world.find(key).is_some_and(keeps_it) {
            return Err(unfit(format_args!("two entities would hold the key {key:?}")));
        }
    }
    drop(given);
    Ok(keys.into_iter().map(|(_, key)| key).collect())
}

fn read_resources(
    input: &mut Decoder<'_>,
    types: &mut Resolver<'_>,
) -> Result<Vec<(ResourceType, Option<Boxed>)>> {
    let all = read_list(input, |input| {
        let (number, is_given) = read_slot(input)?;
        let mut value = None;
        let (matched, conversion) = types.get(Kind::Resource, number)?;
        let MatchedType::Resource(kind) = matched else {
            conversion.skip(is_given.into(), input)?;
            return Ok((number, None));
        };
        if is_given {
            conversion
                .read(1, input, &mut |input| kind.decode(input).map(|one| value = Some(one)))?;
        }
        Ok((number, Some((kind.clone(), value))))
    })?;
    Ok(all.into_iter().filter_map(|(_, resource)| resource).collect())
}

fn read_states(input: &mut Decoder<'_>, types: &mut Resolver<'_>) -> Result<Vec<State>> {
    let mut stack = Vec::new();
    let mut seen = HashSet::new();
    for _ in 0..input.length()? {
        let number = input.count()?;
        let covered = (0..input.length()?).map(|_| read_id(input)).collect::<Result<_>>()?;
        if !seen.insert(number) {
            return Err(damaged("a state is on the stack twice"));
        }
        let (MatchedType::Component(tag), _) = types.get(Kind::Component, number)? else {
            continue;
        };
        if tag.layout().size() != 0 || !is_marker(tag.data()?.schema()) {
            return Err(unfit(format_args!("the state `{}` is not a tag", tag.name())));
        }
        stack.push((tag.factory(None)?, covered));
    }
    Ok(stack)
}
