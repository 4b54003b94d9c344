//! Deciding whether the order in which serde presents a collection is part of its value.
//!
//! A hash table's order is an accident, and must reach neither a save nor a checksum. Any other
//! order must survive. Mostly the name of the collection's type tells which it is. Where serde
//! hides that, as it does for a flattened field, the type is tried out.

use crate::base::schema::Value;
use crate::base::schema::codec::{Outcome, sort_keys};
use crate::base::sort::ColdSort;

/// The variant that holds a map while it is not known whether its order matters.
const DOUBTFUL: &str = "$doubtful";

/// How often a map must come back in its own order. A hash table of two keys does so every other
/// time, so it passes once in 2⁴⁰.
const TRIALS: usize = 40;

/// What a collection's type says about its order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    Hashed,
    /// The collection puts its entries in order itself.
    ByKey,
    Chosen,
    Unknown,
}

impl Order {
    /// Only the outermost type counts, once references and simple iterator adapters are peeled off.
    pub(super) fn of(type_name: &str) -> Self {
        const ADAPTERS: [&str; 4] = ["Map", "Cloned", "Copied", "Filter"];
        const CHOSEN: [&str; 5] =
            ["indexmap::", "serde_json::", "hashlink::", "alloc::vec::", "core::slice::"];
        let type_name = type_name.trim_start_matches('&');
        let (path, arguments) = type_name.split_once('<').unwrap_or((type_name, ""));
        let name = path.rsplit("::").next().unwrap_or(path);
        let lies_in = |module| path.starts_with(module);
        if lies_in("core::iter::adapters::") && ADAPTERS.contains(&name) {
            Self::of(arguments)
        } else if lies_in("std::collections::hash::")
            || lies_in("hashbrown::")
            || (["HashMap", "HashSet", "DashMap", "DashSet"].contains(&name) && !lies_in("["))
        {
            Self::Hashed
        } else if lies_in("alloc::collections::btree::") {
            Self::ByKey
        } else if CHOSEN.into_iter().any(lies_in) {
            Self::Chosen
        } else {
            Self::Unknown
        }
    }

    pub(super) fn list(self, mut items: Vec<Value>) -> Value {
        if self == Self::Hashed {
            items.cold_sort_by(Value::order);
        }
        Value::List(items)
    }

    pub(super) fn map(self, entries: Vec<(Value, Value)>) -> Outcome<Value> {
        Ok(match self {
            _ if entries.is_sorted_by(|a, b| a.0.order(&b.0).is_lt()) => Value::Map(entries),
            Self::Hashed | Self::ByKey => Value::Map(sort_keys(entries, |entry| &entry.0)?),
            Self::Chosen => Value::ordered_map(Value::ORDERED, entries),
            Self::Unknown => Value::ordered_map(DOUBTFUL, entries),
        })
    }
}

pub(super) fn is_doubtful(value: &Value) -> bool {
    matches!(value, Value::Variant(name, _) if **name == *DOUBTFUL)
}

/// Sorts each doubtful map of `value` whose order its type does not remember, and keeps the others.
/// `round_trip` deserialises a value and serialises the result.
pub(super) fn resolve_doubts(value: &mut Value, round_trip: &dyn Fn(&Value) -> Option<Value>) {
    let mut sorted = value.clone();
    sort_maps(&mut sorted, None, Echo::IsNeeded);
    // An order that comes back even from sorted entries, as a struct's does, need not be stored.
    let mut doubts = sort_maps(value, round_trip(&sorted).as_mut(), Echo::IsHarmful);
    for _ in 0..TRIALS {
        let Some(mut back) = doubts.then(|| round_trip(value)).flatten() else { break };
        doubts = sort_maps(value, Some(&mut back), Echo::IsNeeded);
    }
    if doubts {
        keep_order(value);
    }
}

/// What it means for a map's order if the map comes back in that order.
#[derive(Clone, Copy, PartialEq)]
enum Echo {
    IsNeeded,
    IsHarmful,
}

/// Compares each doubtful map with its counterpart in `back`, which is used up, and sorts it unless
/// it passes. Returns whether any is left.
fn sort_maps(value: &mut Value, back: Option<&mut Value>, echo: Echo) -> bool {
    let mut doubts = false;
    let Some(mut entries) = value.take_entries() else {
        let mut counterparts = back.map(Value::parts_mut).into_iter().flatten();
        for part in value.parts_mut() {
            doubts |= sort_maps(part, counterparts.next(), echo);
        }
        return doubts;
    };
    let mut returned = back.and_then(Value::take_entries).unwrap_or_default();
    let echoes = entries.len() == returned.len()
        && entries.iter().zip(&returned).all(|(own, other)| own.0.order(&other.0).is_eq());
    returned.cold_sort_by(|a, b| a.0.order(&b.0));
    for (key, part) in &mut entries {
        let position = returned.binary_search_by(|entry| entry.0.order(key)).ok();
        doubts |= sort_maps(part, position.map(|position| &mut returned[position].1), echo);
        // The key is matched by its present form, so its own doubts are settled in favour of order.
        keep_order(key);
    }
    *value = match &*value {
        _ if is_doubtful(value) && echoes == (echo == Echo::IsNeeded) => {
            doubts = true;
            Value::ordered_map(DOUBTFUL, entries)
        }
        _ if is_doubtful(value) => match sort_keys(entries.clone(), |entry| &entry.0) {
            Ok(sorted) => Value::Map(sorted),
            // Only a list of pairs can have a key twice.
            Err(_) => Value::ordered_map(Value::ORDERED, entries),
        },
        Value::Variant(..) => Value::ordered_map(Value::ORDERED, entries),
        _ => Value::Map(entries),
    };
    doubts
}

fn keep_order(value: &mut Value) {
    if let Value::Variant(name, _) = value
        && **name == *DOUBTFUL
    {
        *name = Value::ORDERED.into();
    }
    value.parts_mut().into_iter().for_each(keep_order);
}

/// Whether the two are equal once every map in them is sorted.
pub(super) fn differ_only_in_order(mut left: Value, mut right: Value) -> bool {
    fn sort(value: &mut Value) {
        value.parts_mut().into_iter().for_each(sort);
        if let Some(mut entries) = value.take_entries() {
            entries.cold_sort_by(|a, b| a.0.order(&b.0).then_with(|| a.1.order(&b.1)));
            *value = Value::Map(entries);
        }
    }
    sort(&mut left);
    sort(&mut right);
    left.order(&right).is_eq()
}
