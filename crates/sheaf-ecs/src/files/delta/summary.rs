//! Hashes of a feed's data, by which a replica tells whether it loaded the save of a bookmark.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::types::{MatchedType, Resolver, read_kind};
use super::{damaged, unfit};
use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::Schema;
use crate::base::schema::codec::{Codec, Decoder, Encoder, Evolution};
use crate::files::baseline::{Baseline, Kind, View};
use crate::files::known_types::{KnownType, known_types};
use crate::storage::canonical::Choice;
use crate::world::World;

/// Each hash is a sum over items, so the order of storage does not matter and 0 stands for none.
pub(super) struct Summary {
    entities: u64,
    /// `None` if the feed leaves keys out.
    keys: Option<u64>,
    /// The hashes of each type, by its kind and its name.
    types: BTreeMap<(Kind, String), Sums>,
}

/// The hashes of one type.
#[derive(Clone, Copy, Default)]
struct Sums {
    /// The hash of where the type is used, which stays the same when the type evolves.
    places: u64,
    values: u64,
}

impl Sums {
    fn add(&mut self, place: u64, value: &[u8]) {
        self.places = self.places.wrapping_add(place);
        self.values = self.values.wrapping_add(xxh3_64_with_seed(value, place));
    }
}

impl Summary {
    /// Summarises what `baseline` has accepted of `world`. O(that data).
    pub(super) fn of(baseline: &Baseline, world: &World) -> Self {
        let mut entities = 0_u64;
        let mut sums = vec![Sums::default(); baseline.types.all.len()];
        for table in baseline.tables() {
            for page in table.pages.accepted() {
                for (row, entity) in page.entities.iter().enumerate() {
                    let place = hash_ids(0, [Some(*entity)]);
                    if !table.is_set {
                        entities = entities.wrapping_add(place);
                    }
                    for (at, column) in table.columns.iter().enumerate() {
                        sums[column.number].add(place, page.cell(at, row));
                    }
                }
            }
        }
        for (number, links) in &baseline.relations {
            for link in links.accepted() {
                let ids = link.ends.map(Some).into_iter().chain(link.leaders);
                sums[*number].add(hash_ids(0, ids), &link.payload);
            }
        }
        for (number, value) in baseline.resources.accepted() {
            sums[*number].add(1, value);
        }
        for ((tag, covered), depth) in baseline.states.accepted().flatten().zip(1..) {
            sums[*tag].add(hash_ids(depth, covered.iter().copied().map(Some)), &[]);
        }
        let mut keys = Sums::default();
        for (holder, key) in baseline.keys.accepted() {
            keys.add(hash_ids(0, [Some(*holder)]), key.as_bytes());
        }

        // A type that is no longer in use is listed too, since an earlier save may hold it.
        let mut types = BTreeMap::new();
        for known in data_types(world).filter(|known| baseline.choice.has(known.label)) {
            types
                .insert((Kind::of(known.label.kind), known.label.name.to_owned()), Sums::default());
        }
        for (one, sums) in baseline.types.introduced(View::Whole).iter().zip(sums) {
            types.insert((one.kind, one.name.to_string()), sums);
        }
        Self { entities, keys: baseline.choice.has_keys().then_some(keys.values), types }
    }

    pub(super) fn write(&self, out: &mut Encoder) -> Result<()> {
        (self.entities, self.keys).encode(out)?;
        out.count(self.types.len());
        for ((kind, name), sums) in &self.types {
            out.raw(&[*kind as u8]);
            name.encode(out)?;
            [sums.places, sums.values].encode(out)?;
        }
        Ok(())
    }

    pub(super) fn read(input: &mut Decoder<'_>) -> Result<Self> {
        let (entities, keys) = Codec::decode(input)?;
        let mut types = BTreeMap::new();
        for _ in 0..input.length()? {
            let key = (read_kind(input)?, String::decode(input)?);
            let [places, values] = Codec::decode(input)?;
            if types.insert(key, Sums { places, values }).is_some() {
                return Err(damaged("it sums up a type twice"));
            }
        }
        Ok(Self { entities, keys, types })
    }

    /// Fails unless the resolver's world holds the data that was summed up. O(that data).
    pub(super) fn check(&self, resolver: &mut Resolver<'_>) -> Result<()> {
        let world = resolver.world;
        // The feed's name for each type of this world that it follows.
        let mut their_names = HashMap::new();
        let mut choice = Choice::nothing().keys(self.keys.is_some());
        let current: HashSet<_> =
            data_types(world).map(|known| (known.label.kind, known.label.name)).collect();
        for known in data_types(world) {
            let kind = Kind::of(known.label.kind);
            let aliases = known.schema.into_iter().flat_map(Schema::aliases).map(String::as_str);
            let aliases = aliases.filter(|alias| !current.contains(&(known.label.kind, *alias)));
            let listed = |name: &str| self.types.get_key_value(&(kind, name.to_owned()));
            let names = std::iter::once(known.label.name).chain(aliases).filter_map(listed);
            // If a name and an alias are both listed, the one that is in use stands for this type.
            if let Some((theirs, _)) = names.min_by_key(|(_, sums)| sums.places == 0) {
                their_names.insert((kind, known.label.name), theirs);
                choice = choice.only(known.label.into());
            }
        }
        let mut baseline = Baseline::default();
        baseline.choice = choice;
        baseline.scan(world)?;
        baseline.accept();
        let own = Self::of(&baseline, world);

        let differs = |what: &str| {
            let problem = "the world is not the save that goes with this bookmark";
            Err(unfit(format_args!("{problem}, as it differs in {what}")))
        };
        if own.entities != self.entities {
            return differs("its entities");
        } else if own.keys != self.keys {
            return differs("its keys");
        }
        let mut in_use = HashMap::new();
        for one in &baseline.types.all {
            let sums = own.types[&(one.kind, one.name.to_string())];
            in_use.insert(their_names[&(one.kind, &*one.name)], (sums, &one.schema));
        }
        let numbers = resolver.glossary.numbers();
        for (key @ (kind, name), theirs) in &self.types {
            let agrees = match (in_use.get(key), numbers.get(key)) {
                // The load has converted the values of an evolved type, so their bytes prove nothing.
                (Some((own, schema)), Some(&number)) => {
                    let old = resolver.glossary.schema(number);
                    own.places == theirs.places
                        && (own.values == theirs.values || has_evolved(old, schema))
                }
                (None, Some(&number)) if theirs.places != 0 => {
                    matches!(resolver.get(*kind, number)?, (MatchedType::Dropped, _))
                }
                (own, _) => own.is_none() && theirs.places == 0,
            };
            if !agrees {
                return differs(&format!("`{name}`"));
            }
        }
        Ok(())
    }
}

/// The types of `world` that a feed can follow.
fn data_types(world: &World) -> impl Iterator<Item = KnownType<'_>> {
    known_types(world).into_iter().filter(|known| known.schema.is_some() && !known.is_transient)
}

fn has_evolved(old: &Schema, new: &Schema) -> bool {
    old != new && Evolution::plan(old, new).is_ok_and(|plan| !plan.is_identity())
}

fn hash_ids(seed: u64, ids: impl IntoIterator<Item = Option<Entity>>) -> u64 {
    let bytes = ids.into_iter().map(|id| id.map_or(0, Entity::to_bits).to_le_bytes());
    bytes.fold(seed, |hash, bytes| xxh3_64_with_seed(&bytes, hash))
}
