//! The types that a replica was told of, each matched with the program's when it is first used.

use hashbrown::{HashMap, HashSet};

use super::{damaged, unfit};
use crate::base::error::Result;
use crate::base::schema::Schema;
use crate::base::schema::codec::{Codec, Decoder};
use crate::files::baseline::Kind;
use crate::files::save::{Conversion, Found, Policy, TypeEntry, Types};
use crate::storage::canonical::flags;
use crate::storage::component::ComponentType;
use crate::storage::relation::Store;
use crate::storage::resource::ResourceType;
use crate::world::World;

/// The program's type for one of the feed's.
pub(super) enum MatchedType {
    Component(ComponentType),
    /// It has no links.
    Relation(Box<Store>),
    Resource(ResourceType),
    /// It is transient here, so its values are passed over.
    Dropped,
}

struct Told {
    kind: Kind,
    entry: TypeEntry,
    matched: Option<(MatchedType, Conversion)>,
}

/// The types that a feed has introduced, in the order of their numbers.
#[derive(Default)]
pub(super) struct Glossary(Vec<Told>);

impl Glossary {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    /// The number of each type, by its kind and its name in the feed.
    pub(super) fn numbers(&self) -> HashMap<(Kind, String), usize> {
        self.0.iter().map(|one| (one.kind, one.entry.name.clone())).zip(0..).collect()
    }

    /// The schema that the feed's values of a type have.
    pub(super) fn schema(&self, number: usize) -> &Schema {
        &self.0[number].entry.schema
    }

    /// The match of a type that a [`Resolver`] has given out.
    pub(super) fn matched(&self, number: usize) -> &MatchedType {
        &self.0[number].matched.as_ref().expect("it was resolved").0
    }

    /// Reads the types that a delta introduces.
    pub(super) fn extend(&mut self, input: &mut Decoder<'_>) -> Result<()> {
        let earlier = self.len();
        for _ in 0..input.length()? {
            let kind = read_kind(input)?;
            let allowed = [flags::SPARSE | flags::TRACKED, flags::RULES, 0][kind as usize];
            self.0.push(Told { kind, entry: TypeEntry::read(input, allowed)?, matched: None });
        }
        let mut names = HashSet::new();
        let mut all = self.0.iter().filter(|_| self.len() > earlier);
        match all.find(|one| !names.insert((one.kind, &one.entry.name))) {
            Some(one) => Err(damaged(format_args!("`{}` is introduced twice", one.entry.name))),
            None => Ok(()),
        }
    }
}

pub(super) struct Resolver<'a> {
    pub(super) glossary: &'a mut Glossary,
    pub(super) world: &'a World,
    /// Made when it is first needed, since it lists every type of the world.
    types: Option<Types<'a>>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(glossary: &'a mut Glossary, world: &'a World) -> Self {
        Self { glossary, world, types: None }
    }

    /// The match is of this kind, or dropped. No two numbers have the same match.
    pub(super) fn get(
        &mut self,
        kind: Kind,
        number: usize,
    ) -> Result<&mut (MatchedType, Conversion)> {
        let told = self.glossary.0.get(number).filter(|told| told.kind == kind);
        let told =
            told.ok_or_else(|| damaged(format_args!("it has no {} {number}", kind.word())))?;
        if told.matched.is_none() {
            let types = self.types.get_or_insert_with(|| Types::new(self.world, Policy::default()));
            let entry = told.entry.clone();
            let matched = match kind {
                Kind::Component => known(types.component(entry)?, MatchedType::Component),
                Kind::Resource => known(types.resource(entry)?, MatchedType::Resource),
                Kind::Relation => known(types.relation(entry)?, |store| {
                    MatchedType::Relation(Box::new(store.empty_copy(0, 0)))
                }),
            };
            let is_same =
                |one: &&Told| one.matched.as_ref().is_some_and(|one| one.0.is(&matched.0));
            if let Some(other) = self.glossary.0.iter().find(is_same) {
                let one = &told.entry.name;
                let other = &other.entry.name;
                return Err(unfit(format_args!("one type here answers to `{one}` and `{other}`")));
            }
            self.glossary.0[number].matched = Some(matched);
        }
        Ok(self.glossary.0[number].matched.as_mut().expect("it was just matched"))
    }
}

impl MatchedType {
    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Component(a), Self::Component(b)) => a == b,
            (Self::Relation(a), Self::Relation(b)) => a.info.key() == b.info.key(),
            (Self::Resource(a), Self::Resource(b)) => a == b,
            _ => false,
        }
    }
}

fn known<T>(
    (found, conversion): (Found<T>, Conversion),
    wrap: impl FnOnce(T) -> MatchedType,
) -> (MatchedType, Conversion) {
    (if let Found::Known(item) = found { wrap(item) } else { MatchedType::Dropped }, conversion)
}

pub(super) fn read_kind(input: &mut Decoder<'_>) -> Result<Kind> {
    let kind = Kind::ALL.get(usize::from(u8::decode(input)?));
    kind.copied().ok_or_else(|| damaged("a type is of no known kind"))
}

/// Reads a type's number, and whether a value of it follows.
pub(super) fn read_slot(input: &mut Decoder<'_>) -> Result<(usize, bool)> {
    let slot = input.count()?;
    Ok((slot / 2, slot % 2 == 1))
}
