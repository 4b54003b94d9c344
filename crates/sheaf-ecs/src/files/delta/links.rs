//! The links of one relation in a delta: read and checked first, and then applied.

use std::any::Any;

use hashbrown::{HashMap, HashSet};

use super::entities::EntityChanges;
use super::envelope::{Rank, rank, read_id, read_list};
use super::types::{Glossary, MatchedType, Resolver};
use super::{damaged, unfit};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::codec::{Codec, Decoder};
use crate::files::baseline::Kind;
use crate::files::save::{Form, unbox_value};
use crate::storage::canonical::flags;
use crate::storage::relation::{Side, Store};
use crate::world::Guard;
use crate::world::observer::LinkTurn;

pub(super) struct LinkChanges {
    number: usize,
    /// The changed links, sorted by the ranks of their ends.
    links: Vec<([Rank; 2], LinkChange)>,
}

struct LinkChange {
    ends: [Entity; 2],
    /// For the source and then the target, the neighbour that its previous link leads to.
    leaders: [Option<Entity>; 2],
    /// `None` if the link is removed.
    payload: Option<Box<dyn Any>>,
}

impl LinkChanges {
    pub(super) fn read(
        number: usize,
        input: &mut Decoder<'_>,
        types: &mut Resolver<'_>,
        entities: &EntityChanges,
    ) -> Result<Self> {
        let world = types.world;
        let (MatchedType::Relation(blank), conversion) = types.get(Kind::Relation, number)? else {
            return Err(damaged("a relation is transient"));
        };
        let schema = blank.info.schema().expect("the relation is `Data`");
        let form = blank.info.data.map_or(Form::Value(schema), Form::Rust);
        let links = read_list(input, |input| {
            let ends = [read_id(input)?, read_id(input)?];
            let mut change = LinkChange { ends, leaders: [None; 2], payload: None };
            if bool::decode(input)? {
                ends.iter().try_for_each(|end| entities.check_alive(*end, world))?;
                for leader in &mut change.leaders {
                    *leader = bool::decode(input)?.then(|| read_id(input)).transpose()?;
                }
                let payload = conversion.read_one(input, form)?;
                change.payload = Some(match form {
                    Form::Rust(_) => payload,
                    Form::Value(_) => blank.info.defined_payload(unbox_value(payload)),
                });
            }
            Ok((ends.map(rank), change))
        })?;
        let changes = Self { number, links };
        if blank.info.is_symmetric() {
            changes.check_symmetric(blank.info.name(), conversion.entry.flags)?;
        }
        let own = world.storage().relations.iter().find(|own| own.info.key() == blank.info.key());
        changes.check(own.unwrap_or(blank), &|entity| entities.survives(entity, world))?;
        Ok(changes)
    }

    fn made(&self) -> impl Iterator<Item = &LinkChange> {
        self.links.iter().map(|(_, change)| change).filter(|change| change.payload.is_some())
    }

    fn change(&self, ends: [Entity; 2]) -> Option<&LinkChange> {
        let position = self.links.binary_search_by_key(&ends.map(rank), |(ranks, _)| *ranks);
        position.ok().map(|position| &self.links[position].1)
    }

    /// Fails unless each change is made both ways. The source gave the relation these `flags`.
    fn check_symmetric(&self, name: &str, flags: u8) -> Result<()> {
        if flags & flags::SYMMETRIC == 0 {
            return Err(unfit(format_args!("`{name}` is `symmetric`, but not at the source")));
        }
        for (_, LinkChange { ends: [source, target], payload, .. }) in &self.links {
            let back = self.change([*target, *source]);
            if back.is_none_or(|back| back.payload.is_some() != payload.is_some()) {
                return Err(damaged(format_args!("`{name}` changes one way only at {source}")));
            }
        }
        Ok(())
    }

    /// The targets that `source` will have.
    fn targets(
        &self,
        source: Entity,
        store: &Store,
        survives: &dyn Fn(Entity) -> bool,
    ) -> impl Iterator<Item = Entity> {
        let first = self.links.partition_point(|(ends, _)| ends[0] < rank(source));
        let own = &self.links[first..];
        let own = &own[..own.partition_point(|(ends, _)| ends[0] == rank(source))];
        let stays = move |target: &Entity| {
            survives(*target) && own.binary_search_by_key(&rank(*target), |one| one.0[1]).is_err()
        };
        let made = own.iter().filter(|(_, change)| change.payload.is_some());
        let kept = store.links.neighbours(source, Side::Source).filter(stays);
        kept.chain(made.map(|(_, change)| change.ends[1]))
    }

    /// Fails if the links would break the relation's rules.
    fn check(&self, store: &Store, survives: &dyn Fn(Entity) -> bool) -> Result<()> {
        let info = &store.info;
        let name = store.info.name();
        let targets = |source| self.targets(source, store, survives);
        let mut sources = self.made().map(|change| change.ends[0]).filter(|_| info.is_exclusive());
        if let Some(source) = sources.find(|source| targets(*source).nth(1).is_some()) {
            let problem =
                format!("{source} would have several targets, but `{name}` is `exclusive`");
            return Err(unfit(problem));
        }
        let mut claimed = HashSet::new();
        for [_, target] in self.made().map(|change| change.ends).filter(|_| info.is_one_to_one()) {
            let stays = |source| survives(source) && self.change([source, target]).is_none();
            if !claimed.insert(target) || store.links.neighbours(target, Side::Target).any(stays) {
                let problem =
                    format!("{target} would have several sources, but `{name}` is `one_to_one`");
                return Err(unfit(problem));
            }
        }
        // A search in depth from each new link. An entity is `true` here while it is on the path.
        let mut seen = HashMap::new();
        let mut path = Vec::new();
        let is_new = |[source, target]: &[Entity; 2]| store.links.find(*source, *target).is_none();
        let new =
            self.made().map(|change| change.ends).filter(|_| info.is_acyclic()).filter(is_new);
        for [start, _] in new {
            let mut next = Some(start);
            while next.is_some() || !path.is_empty() {
                match next.map(|entity| (entity, seen.get(&entity))) {
                    Some((entity, Some(true))) => {
                        return Err(unfit(format_args!(
                            "`{name}` would lead from {entity} to itself"
                        )));
                    }
                    Some((entity, None)) => {
                        seen.insert(entity, true);
                        path.push((entity, targets(entity)));
                    }
                    Some(_) => {}
                    None => seen.extend(path.pop().map(|(done, _)| (done, false))),
                }
                next = path.last_mut().and_then(|(_, targets)| targets.next());
            }
        }
        Ok(())
    }

    fn relation<'g>(&self, glossary: &'g Glossary) -> &'g Store {
        let MatchedType::Relation(blank) = glossary.matched(self.number) else {
            unreachable!("it was read as a relation")
        };
        blank
    }

    /// Calls the observers of the links that are removed while their ends stay alive.
    pub(super) fn forewarn(
        &self,
        glossary: &Glossary,
        entities: &EntityChanges,
        world: &mut Guard<'_>,
    ) {
        let relation = self.relation(glossary).info.key();
        if !world.are_links_heard(relation) {
            return;
        }
        for (_, LinkChange { ends, payload, .. }) in &self.links {
            let survive = ends.iter().all(|end| entities.survives(*end, world));
            if payload.is_none() && survive && world.has_link(relation, *ends) {
                world.notify_link(relation, *ends, LinkTurn::Unrelate);
            }
        }
    }

    /// The entities' changes were applied since these were read, and no others.
    pub(super) fn apply(self, glossary: &Glossary, world: &mut Guard<'_>) {
        let blank = self.relation(glossary);
        let relation = blank.info.key();
        if world.are_links_heard(relation) {
            let made = self.made().map(|change| change.ends);
            let new: Vec<_> = made.filter(|ends| !world.has_link(relation, *ends)).collect();
            world.note_new_links(relation, new);
        }
        let now = world.stamp();
        world.link_in_bulk(&blank.info, |store, reach, displaced| {
            for (_, change) in self.links.iter().filter(|(_, change)| change.payload.is_none()) {
                store.cut(change.ends, displaced, now);
            }
            let mut places = Vec::new();
            for (_, LinkChange { ends, leaders, payload }) in self.links {
                if let Some(payload) = payload {
                    store.set(ends, payload, reach, now);
                    places.push((ends, leaders));
                }
            }
            store.arrange(&places, now);
        });
    }
}
