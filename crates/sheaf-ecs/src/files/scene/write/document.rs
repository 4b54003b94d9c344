//! Changing a TOML document, such that the comments and the layout around a change stay.

use std::collections::BTreeMap;

use toml_edit::{Decor, DocumentMut, InlineTable, Item, RawString, Table, TableLike, Value};

/// The key under which `table` has what `is_it` accepts, and otherwise `name`.
pub(super) fn key_in(table: &Item, name: &str, is_it: impl Fn(&str) -> bool) -> String {
    let mut keys = table.as_table_like().into_iter().flat_map(TableLike::iter);
    keys.find(|(key, _)| is_it(key)).map_or(name, |(key, _)| key).to_owned()
}

fn entries(table: &mut Item) -> &mut dyn TableLike {
    table.as_table_like_mut().expect("the reader found a table here")
}

/// The table at `key`, which is added if there is none. A `hidden` one needs no header of its own.
pub(super) fn subtable<'t>(table: &'t mut Item, key: &str, hidden: bool) -> &'t mut Item {
    if !table.get(key).is_some_and(Item::is_table_like) {
        let mut new = Table::new();
        new.set_implicit(hidden);
        insert(table, key, Item::Table(new));
    }
    entries(table).get_mut(key).expect("it was just looked for")
}

fn insert(table: &mut Item, key: &str, item: Item) {
    entries(table).insert(key, item);
    tidy(table);
}

/// The spaces in an inline table belong to its entries, and are wrong once those change.
fn tidy(table: &mut Item) {
    let Some(table) = table.as_inline_table_mut() else { return };
    let mut keys = table.iter().filter_map(|(name, _)| table.key(name));
    if keys.all(|key| !prefix(key.leaf_decor()).contains('\n')) {
        drop(keys);
        table.fmt();
        table.set_trailing("");
    }
}

/// Sets `key`, and leaves alone every part of its old value that is the same.
pub(super) fn set(table: &mut Item, key: &str, new: Value) {
    match (entries(table).get_mut(key), new) {
        (Some(old), Value::InlineTable(new)) if old.is_table_like() => {
            let names = entries(old).iter().map(|(name, _)| name.to_owned());
            let names: Vec<_> = names.filter(|name| !new.contains_key(name)).collect();
            names.iter().for_each(|name| _ = remove(old, name));
            new.into_iter().for_each(|(name, value)| set(old, &name, value));
            show(table, key);
        }
        (Some(Item::Value(old)), new) => replace(old, new),
        (_, new) => {
            let comment = remove(table, key)
                .as_ref()
                .and_then(Item::as_table)
                .map(|old| prefix(old.decor()).to_owned());
            insert(table, key, Item::Value(new));
            if let (Some(comment), Some(mut key)) = (comment, entries(table).key_mut(key)) {
                key.leaf_decor_mut().set_prefix(comment.trim_start());
            }
        }
    }
}

fn replace(old: &mut Value, mut new: Value) {
    let number = |value: &Value| value.as_float().or(value.as_integer().map(|n| n as f64));
    match (&mut *old, &mut new) {
        (Value::Array(old), Value::Array(new)) if !old.is_empty() && !new.is_empty() => {
            let last = old.get(old.len() - 1).map(|last| prefix(last.decor()).to_owned());
            let indent = last.as_deref().and_then(|last| last.rfind('\n').map(|at| &last[at..]));
            (new.len()..old.len()).rev().for_each(|position| _ = old.remove(position));
            for (position, item) in std::mem::take(new).into_iter().enumerate() {
                match old.get_mut(position) {
                    Some(old) => replace(old, item),
                    None => old.push_formatted(item.decorated(indent.unwrap_or(" "), "")),
                }
            }
        }
        (Value::String(old), Value::String(new)) if old.value() == new.value() => {}
        (Value::Integer(old), Value::Integer(new)) if old.value() == new.value() => {}
        (old, Value::Float(new))
            if number(old).map(f64::to_bits) == Some(new.value().to_bits()) => {}
        _ => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
    }
}

pub(super) fn remove(table: &mut Item, key: &str) -> Option<Item> {
    let old = entries(table).remove(key)?;
    tidy(table);
    Some(old)
}

/// Removes the entries whose keys `is_gone` picks, in one pass.
pub(super) fn remove_all(table: &mut Item, is_gone: impl Fn(&str) -> bool) {
    let before = entries(table).len();
    match table {
        Item::Table(table) => table.retain(|key, _| !is_gone(key)),
        Item::Value(Value::InlineTable(table)) => table.retain(|key, _| !is_gone(key)),
        _ => {}
    }
    if entries(table).len() < before {
        tidy(table);
    }
}

/// Keeps the table at `key` in the text if it has become empty, and only its entries showed it.
pub(super) fn show(table: &mut Item, key: &str) {
    let Some(item) = entries(table).get_mut(key) else { return };
    match item {
        Item::Table(inner) if inner.is_empty() && !inner.is_dotted() => inner.set_implicit(false),
        _ if item.as_table_like().is_some_and(|inner| inner.is_empty() && inner.is_dotted()) => {
            *item = Item::Value(InlineTable::new().into());
        }
        _ => {}
    }
}

fn prefix(decor: &Decor) -> &str {
    decor.prefix().and_then(RawString::as_str).unwrap_or_default()
}

/// Whether there is a comment on the entry at `key`, or inside it.
pub(super) fn has_comment(table: &Item, key: &str) -> bool {
    let Some((key, item)) = table.as_table_like().and_then(|table| table.get_key_value(key)) else {
        return false;
    };
    let header = item.as_table().map_or("", |inner| prefix(inner.decor()));
    [prefix(key.leaf_decor()), header, &item.to_string()].iter().any(|text| text.contains('#'))
}

/// The comments that a blank line sets apart from the header below them, by that header's position.
/// They are about the file or a part of it, so they outlast the table.
pub(super) struct Headings(BTreeMap<isize, String>);

impl Headings {
    pub(super) fn of(document: &mut DocumentMut) -> Self {
        let mut headings = BTreeMap::new();
        each_header(document.as_table_mut(), &mut |position, decor| {
            let text = prefix(decor);
            let apart = text.rfind("\n\n").map_or("", |at| &text[..at + 1]);
            headings.extend(apart.contains('#').then(|| (position, apart.to_owned())));
        });
        Self(headings)
    }

    /// Moves those whose table has gone to the next that is left.
    pub(super) fn restore(self, document: &mut DocumentMut) {
        let mut moved = BTreeMap::from([(isize::MAX, String::new())]);
        each_header(document.as_table_mut(), &mut |position, _| {
            _ = moved.insert(position, String::new())
        });
        for (position, heading) in self.0 {
            let next = moved.range_mut(position..).next().filter(|(next, _)| **next != position);
            next.into_iter().for_each(|(_, text)| text.push_str(&heading));
        }
        each_header(document.as_table_mut(), &mut |position, decor| {
            if !moved[&position].is_empty() {
                decor.set_prefix(format!("{}{}", moved[&position], prefix(decor)));
            }
        });
        let trailing = document.trailing().as_str().unwrap_or_default();
        document.set_trailing(format!("{}{trailing}", moved[&isize::MAX]));
    }
}

fn each_header(table: &mut Table, visit: &mut dyn FnMut(isize, &mut Decor)) {
    for inner in table.iter_mut().filter_map(|(_, item)| item.as_table_mut()) {
        if let Some(position) =
            inner.position().filter(|_| !inner.is_implicit() && !inner.is_dotted())
        {
            visit(position, inner.decor_mut());
        }
        each_header(inner, visit);
    }
}
