//! `Data` for sets and maps. Nothing here depends on the order in which a hash table iterates.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};

use crate::base::entity::Entity;
use crate::base::schema::DataError;
use crate::base::schema::codec::{
    Access, Codec, Decoder, Encoder, Lend, LendMut, Outcome, Remap, Visit, encoded,
};
use crate::base::schema::describe::Describer;
use crate::base::schema::graph::{Kind, NodeId};
use crate::base::sort;

macro_rules! keyed {
    ($set:ident, $map:ident, [$($key:tt)*] $(, $hasher:ident)?) => {
        impl<K: Codec + $($key)* $(, $hasher: BuildHasher + Default + 'static)?> Codec
            for $set<K $(, $hasher)?>
        {
            fn describe(types: &mut Describer) -> NodeId {
                types.plain::<$set<K>>(|types| Kind::Set(K::describe(types)))
            }

            fn encode(&self, out: &mut Encoder) -> Outcome {
                out.set(self.iter())
            }

            fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
                let mut set = Self::default();
                input.each(|input| is_new(set.insert(K::decode(input)?)))?;
                Ok(set)
            }

            fn visit_entities(&self, visit: Visit<'_>) {
                visit_entries(self.iter().map(|key| (key, &())), visit);
            }

            fn remap_entities(&mut self, map: Remap<'_>) -> Outcome {
                if !K::ENTITIES {
                    return Ok(());
                }
                let entries = std::mem::take(self).into_iter().map(|key| (key, ()));
                remap_entries(entries, map, |key, ()| _ = self.insert(key))
            }
        }

        impl<K: Codec + $($key)*, V: Codec $(, $hasher: BuildHasher + Default + 'static)?> Codec
            for $map<K, V $(, $hasher)?>
        {
            fn describe(types: &mut Describer) -> NodeId {
                types.plain::<$map<K, V>>(|types| Kind::Map(K::describe(types), V::describe(types)))
            }

            fn encode(&self, out: &mut Encoder) -> Outcome {
                out.map(self.iter())
            }

            fn decode(input: &mut Decoder<'_>) -> Outcome<Self> {
                let mut map = Self::default();
                input.each(|input| is_new(map.insert(K::decode(input)?, V::decode(input)?).is_none()))?;
                Ok(map)
            }

            fn visit_entities(&self, visit: Visit<'_>) {
                visit_entries(self.iter(), visit);
            }

            fn remap_entities(&mut self, map: Remap<'_>) -> Outcome {
                if !K::ENTITIES && !V::ENTITIES {
                    return Ok(());
                }
                let entries = std::mem::take(self).into_iter();
                remap_entries(entries, map, |key, value| _ = self.insert(key, value))
            }

            fn lend_part(&self, at: Access<'_>, to: Lend<'_>) -> Option<Outcome> {
                Some(to(self.get(&key_at(at)?)?))
            }

            fn lend_part_mut(&mut self, at: Access<'_>, to: LendMut<'_>) -> Option<Outcome> {
                Some(to(self.get_mut(&key_at(at)?)?))
            }
        }
    };
}

keyed!(HashSet, HashMap, [Hash + Eq], S);
keyed!(BTreeSet, BTreeMap, [Ord]);

fn is_new(new: bool) -> Outcome {
    if new { Ok(()) } else { Err(DataError::corrupt("a set or a map has a key twice")) }
}

fn key_at<K: Codec>(at: Access<'_>) -> Option<K> {
    let Access::Key(bytes) = at else { return None };
    K::decode(&mut Decoder::new(bytes)).ok()
}

/// Sorts the entries by the bytes of their keys.
fn sort_entries<E, K: Codec>(entries: &mut [E], key: fn(&E) -> &K) {
    let ranks: Vec<_> =
        entries.iter().map(|entry| encoded(|out| key(entry).encode(out)).ok()).collect();
    sort::arrange(entries, sort::positions(ranks.len(), &|a, b| ranks[a].cmp(&ranks[b])));
}

fn visit_entries<'a, K: Codec, V: Codec>(
    entries: impl Iterator<Item = (&'a K, &'a V)>,
    visit: Visit<'_>,
) {
    if K::ENTITIES || V::ENTITIES {
        let mut entries: Vec<_> = entries.collect();
        sort_entries(&mut entries, |entry| entry.0);
        for (key, value) in entries {
            key.visit_entities(visit);
            value.visit_entities(visit);
        }
    }
}

/// Hands every entry to `insert`, also after an error, so that none is lost.
fn remap_entries<K: Codec, V: Codec>(
    entries: impl Iterator<Item = (K, V)>,
    map: Remap<'_>,
    mut insert: impl FnMut(K, V),
) -> Outcome {
    let mut entries: Vec<_> = entries.collect();
    sort_entries(&mut entries, |entry| &entry.0);
    let remapped = plan_keys(&entries, map).and_then(|planned| {
        entries.remap_entities(&mut |old| planned.get(&old).copied().unwrap_or_else(|| map(old)))
    });
    entries.into_iter().for_each(|(key, value)| insert(key, value));
    remapped
}

/// What each entity in the keys becomes. Fails, before any key has changed, if two would be equal.
fn plan_keys<K: Codec, V>(entries: &[(K, V)], map: Remap<'_>) -> Outcome<BTreeMap<Entity, Entity>> {
    let mut planned = BTreeMap::new();
    for (key, _) in entries {
        key.visit_entities(&mut |old| _ = planned.entry(old).or_insert_with(|| map(old)));
    }
    if BTreeSet::from_iter(planned.values()).len() < planned.len() {
        // Keys whose entities become one may still differ in another part, so copies are tried.
        let mut keys = BTreeSet::new();
        for (key, _) in entries {
            let mut copy = K::decode(&mut Decoder::new(&encoded(|out| key.encode(out))?))?;
            copy.remap_entities(&mut |old| planned.get(&old).copied().unwrap_or(old))?;
            if !keys.insert(encoded(|out| copy.encode(out))?) {
                return Err(DataError::keys_collide());
            }
        }
    }
    Ok(planned)
}
