//! Finding the losses that two schemas do not show: fields that a serde type passes over, and
//! numbers that are rounded. It reads each value twice, so a load asks for it only for serde fields.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use crate::base::schema::codec::{Decoder, Outcome, decode_value, encoded};
use crate::base::schema::erased::DataFns;
use crate::base::schema::{Schema, Value};
use crate::storage::component::ComponentType;
use crate::storage::relation::Store;
use crate::storage::resource::ResourceType;
use crate::system::Erased;

/// Compares the saved values of one type with what the program makes of them.
pub(super) struct Audit {
    current: Schema,
    /// The functions of the Rust type, if it may have serde fields.
    serde: Option<&'static DataFns>,
    /// The path of each loss, from the name of the type on, without positions in lists and maps.
    pub(super) lost: BTreeSet<String>,
}

impl Audit {
    pub(super) fn new(current: &Schema, of: &impl Audited) -> Self {
        let serde = of.rust_data().filter(|_| current.has_free_form());
        Self { current: current.clone(), serde, lost: BTreeSet::new() }
    }

    /// Examines `count` values as they were saved with `schema`, and as `translated` to the current
    /// schema if that took a change.
    pub(super) fn check(
        &mut self,
        count: usize,
        schema: &Schema,
        saved: &[u8],
        translated: Option<&[u8]>,
    ) -> Outcome {
        if let Some(translated) = translated {
            self.check_migration(count, schema, saved, translated)?;
        }
        self.check_serde(count, translated.unwrap_or(saved))
    }

    /// Finds the numbers that a migration has rounded.
    fn check_migration(
        &mut self,
        count: usize,
        schema: &Schema,
        saved: &[u8],
        migrated: &[u8],
    ) -> Outcome {
        let mut saved = Decoder::new(saved);
        let mut migrated = Decoder::new(migrated);
        // What a migration removes is its own decision, and what it leaves behind is reported.
        let mut search = Search { lost: &mut self.lost, counts_fields: false };
        for _ in 0..count {
            let before = decode_value(schema, &mut saved)?;
            let after = decode_value(&self.current, &mut migrated)?;
            search.compare(self.current.name(), &before, &after);
        }
        Ok(())
    }

    /// Finds what `count` values of the current schema lose on the way through their Rust type.
    fn check_serde(&mut self, count: usize, bytes: &[u8]) -> Outcome {
        let Some(fns) = self.serde else { return Ok(()) };
        let mut input = Decoder::new(bytes);
        let mut search = Search { lost: &mut self.lost, counts_fields: true };
        for _ in 0..count {
            let rest = input.rest();
            let value = fns.decode(&mut input)?;
            let before = &rest[..rest.len() - input.rest().len()];
            let after = encoded(|out| fns.encode(&*value, out))?;
            if before != after {
                let before = decode_value(&self.current, &mut Decoder::new(before))?;
                let after = decode_value(&self.current, &mut Decoder::new(&after))?;
                search.compare(self.current.name(), &before, &after);
            }
        }
        Ok(())
    }
}

/// It counts only fields that vanish and numbers that are rounded. Any other difference can come
/// from an unchanged program, whose type tidies or recomputes a value as it is read.
struct Search<'a> {
    lost: &'a mut BTreeSet<String>,
    counts_fields: bool,
}

impl Search<'_> {
    fn compare(&mut self, path: &str, before: &Value, after: &Value) {
        if let Some((before, after)) = entries(before).zip(entries(after)) {
            return self.maps(path, before, after);
        }
        match (before, after) {
            (Value::Option(Some(before)), _) => self.compare(path, before, after),
            (_, Value::Option(Some(after))) => self.compare(path, before, after),
            (Value::Record(before), Value::Record(after)) => {
                self.fields(path, before.iter().collect(), after.iter().collect(), true);
            }
            // A struct that writes no fields is an empty map.
            (Value::Record(before), Value::Map(after)) if after.is_empty() => {
                self.fields(path, before.iter().collect(), FieldValues::new(), true);
            }
            (Value::Variant(name, before), Value::Variant(other, after)) if name == other => {
                let path = format!("{path}::{name}");
                self.fields(&path, before.iter().collect(), after.iter().collect(), true);
            }
            (Value::List(before) | Value::Set(before), Value::List(after) | Value::Set(after)) => {
                self.items(path, before.iter().collect(), after.iter().collect());
            }
            _ if is_rounded(before, after) => _ = self.lost.insert(path.to_owned()),
            _ => {}
        }
    }

    fn maps(&mut self, path: &str, before: MapEntries<'_>, after: MapEntries<'_>) {
        match (by_name(&before), by_name(&after)) {
            _ if after.is_empty() => {}
            // serde writes a struct that has a flattened field as a map.
            (Some(before), Some(after)) => self.fields(path, before, after, false),
            _ => {
                let [before, after] = [before, after]
                    .map(|map| map.into_iter().flat_map(|(key, value)| [key, value]).collect());
                self.items(path, before, after);
            }
        }
    }

    /// The names of a map's entries may be data, so they do not `extend_path` on the way down.
    fn fields(
        &mut self,
        path: &str,
        before: FieldValues<'_>,
        after: FieldValues<'_>,
        extend_path: bool,
    ) {
        let added = after.iter().filter(|(name, _)| !before.contains_key(*name));
        let added: HashSet<String> = added.map(|(_, value)| value.to_string()).collect();
        for (name, value) in before {
            match after.get(name) {
                Some(now) if extend_path => self.compare(&format!("{path}.{name}"), value, now),
                Some(now) => self.compare(path, value, now),
                None if !self.counts_fields || *value == Value::Option(None) => {}
                // A value that comes back under a new name went through an alias.
                None if added.contains(&value.to_string()) => {}
                None => _ = self.lost.insert(format!("{path}.{name}")),
            }
        }
    }

    fn items(&mut self, path: &str, before: Vec<&Value>, after: Vec<&Value>) {
        // A container may give the same items back in another order.
        let sorted = |items: &[&Value]| {
            let mut texts: Vec<_> = items.iter().map(|item| format!("{item:?}")).collect();
            texts.sort_unstable();
            texts
        };
        if before.len() == after.len() && before != after && sorted(&before) != sorted(&after) {
            before.iter().zip(after).for_each(|(before, after)| self.compare(path, before, after));
        }
    }
}

type FieldValues<'v> = HashMap<&'v str, &'v Value>;
type MapEntries<'v> = Vec<(&'v Value, &'v Value)>;

/// The entries of a map, be it sorted or in the form that keeps its order.
fn entries(map: &Value) -> Option<MapEntries<'_>> {
    match map {
        Value::Map(entries) => Some(entries.iter().map(|(key, value)| (key, value)).collect()),
        Value::Variant(_, lists) => match (lists.get("$keys")?, lists.get("$values")?) {
            (Value::List(keys), Value::List(values)) => Some(keys.iter().zip(values).collect()),
            _ => None,
        },
        _ => None,
    }
}

/// The entries of a map whose keys are all strings.
fn by_name<'v>(entries: &MapEntries<'v>) -> Option<FieldValues<'v>> {
    entries.iter().map(|&(key, value)| Some((key.as_str()?, value))).collect()
}

/// Whether `after` is the float that is nearest to `before`, but not equal to it.
fn is_rounded(before: &Value, after: &Value) -> bool {
    let Some(number) = before.as_f64() else { return false };
    let rounded = match *after {
        Value::F32(float) if float == number as f32 => f64::from(float),
        Value::F64(float) if float == number => float,
        _ => return false,
    };
    before.as_i128().map_or(rounded != number, |whole| rounded as i128 != whole)
}

/// A type that a name in a save can stand for.
pub(super) trait Audited {
    /// `None` unless it is a Rust type that is `Data`.
    fn rust_data(&self) -> Option<&'static DataFns>;
}

impl Audited for ComponentType {
    fn rust_data(&self) -> Option<&'static DataFns> {
        match self {
            Self::Rust(descriptor) => descriptor.data.map(|data| data.fns),
            Self::Defined(_) => None,
        }
    }
}

impl Audited for &Store {
    fn rust_data(&self) -> Option<&'static DataFns> {
        self.info.data
    }
}

impl Audited for ResourceType {
    fn rust_data(&self) -> Option<&'static DataFns> {
        self.descriptor.data.map(|data| data.fns)
    }
}

impl Audited for Erased {
    fn rust_data(&self) -> Option<&'static DataFns> {
        self.data()
    }
}
