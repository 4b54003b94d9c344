//! Changing how a scene's text names its entities, in their tables and in every reference.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use toml_edit::{Item, Key, Value as Toml};

use super::draft::{Draft, Placing};
use super::unfit;
use crate::base::error::{Error, Result};
use crate::files::scene::error::Span;
use crate::files::scene::plan::{Plan, ROOT, below_root, last_name};

/// The new text of the keys and strings at some places in a scene.
#[derive(Default)]
pub(super) struct Respelling(HashMap<Span, Spelling>);

#[derive(Clone)]
struct Spelling {
    full: String,
    /// The new text for a reference that starts at `.`.
    relative: String,
}

impl Spelling {
    fn plain(name: &str) -> Self {
        Self { full: name.to_owned(), relative: name.to_owned() }
    }
}

impl Respelling {
    /// `new_names` has the new last name of some entities, by their paths.
    pub(super) fn of_names(plan: &Plan, new_names: &HashMap<&str, &str>) -> Result<Self> {
        let mut places = HashMap::new();
        let mut paths: Vec<Spelling> = Vec::new();
        for part in plan.entities.iter() {
            let new_name = new_names.get(part.path()).copied();
            places.extend(new_name.map(|name| (part.unpack().named_at, Spelling::plain(name))));
            paths.push(match part.owner().map(|owner| &paths[owner.position]) {
                Some(Spelling { full, relative }) => {
                    let name = new_name.unwrap_or(last_name(part.path()));
                    Spelling {
                        full: format!("{full}/{name}"),
                        relative: format!("{relative}/{name}"),
                    }
                }
                None => {
                    Spelling { full: new_name.unwrap_or(part.path()).into(), relative: ROOT.into() }
                }
            });
        }
        let mut taken = HashSet::new();
        if let Some(path) = paths.iter().find(|path| !taken.insert(&path.full)) {
            return Err(namesakes(&path.full));
        }
        for (entity, at) in &plan.mentions {
            let path = plan.references.text(*entity).unwrap_or_default();
            let new = plan.entities.find(path).map(|position| &paths[position]);
            places.extend(new.filter(|new| new.full != path).map(|new| (*at, new.clone())));
        }
        Ok(Self(places))
    }

    /// Names by its path each entity that the scene names by a key which it `has_lost`.
    pub(super) fn of_lost_keys(plan: &Plan, has_lost: impl Fn(usize, &str) -> bool) -> Self {
        let place = |(entity, at): &(_, Span)| {
            let key = plan.references.text(*entity)?.strip_prefix('@')?;
            let holder = plan.keys.get(key).filter(|holder| has_lost(**holder, key))?;
            Some((*at, Spelling::plain(plan.entities.at(*holder).path())))
        };
        Self(plan.mentions.iter().filter_map(place).collect())
    }

    /// The draft has not been changed yet.
    pub(super) fn apply(&self, draft: &mut Draft<'_>) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut starts: Vec<_> = self.0.keys().map(|at| at.range().start).collect();
        starts.sort_unstable();
        let has_place = |bytes: &Range<usize>| {
            let next = starts.get(starts.partition_point(|start| *start < bytes.start));
            next.is_some_and(|start| bytes.contains(start))
        };
        draft.edit_by_place(has_place, |old, place, new| self.respell(old, place, new))
    }

    /// `new` is a copy of `old`, which alone knows the places.
    fn respell(&self, old: &Item, place: &Placing<'_>, new: &mut Item) -> Result<()> {
        let new_text = |at: Option<Range<usize>>, old: &str| {
            let start = place(at.as_ref()?.start)?;
            self.new_text(Span::from(start..start + at?.len()), old)
        };
        if let Some(name) = old.as_str().and_then(|name| new_text(old.span(), name)) {
            let decor = new.as_value().map(|value| value.decor().clone()).unwrap_or_default();
            let mut value = Toml::from(name);
            *value.decor_mut() = decor;
            *new = Item::Value(value);
        }
        let mut position = 0;
        while let Some((old, new)) = old.get(position).zip(new.get_mut(position)) {
            self.respell(old, place, new)?;
            position += 1;
        }
        let Some((old, new)) = old.as_table_like().zip(new.as_table_like_mut()) else {
            return Ok(());
        };
        for ((_, old), (_, new)) in old.iter().zip(new.iter_mut()) {
            self.respell(old, place, new)?;
        }
        let new_name = |name: &str| new_text(old.key(name)?.span(), name);
        if old.iter().all(|(name, _)| new_name(name).is_none()) {
            return Ok(());
        }
        // A key cannot change in place, and the entries must keep their order.
        let mut entries = Vec::new();
        for (name, _) in old.iter() {
            let mut key = new.key(name).cloned().expect("the copy has the same keys");
            if let Some(name) = new_name(name) {
                key = Key::new(name)
                    .with_leaf_decor(key.leaf_decor().clone())
                    .with_dotted_decor(key.dotted_decor().clone());
            }
            entries.push((key, new.get_mut(name).map(std::mem::take).unwrap_or_default()));
        }
        new.clear();
        for (key, item) in entries {
            if new.contains_key(key.get()) {
                return Err(namesakes(key.get()));
            }
            new.entry_format(&key).or_insert(item);
        }
        Ok(())
    }

    fn new_text(&self, at: Span, old: &str) -> Option<&str> {
        let Spelling { full, relative } = self.0.get(&at)?;
        let new = if below_root(old).is_some() { relative } else { full };
        (new != old).then_some(new)
    }
}

fn namesakes(name: &str) -> Error {
    unfit(format_args!("two entities are called `{name}`"), "rename one of them")
}
