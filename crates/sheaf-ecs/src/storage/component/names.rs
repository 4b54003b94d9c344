//! Finding a type by its stable name or by an alias.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::base::error::{Result, TypeKind};
use crate::base::schema::{Schema, closest};
use crate::base::sort::ColdSort;

/// What the names of the library's own types start with. No other name may.
pub(crate) const RESERVED_PREFIX: &str = "sheaf::";

/// The positions of the types that answer to each name.
#[derive(Clone, Default)]
pub(crate) struct Names(HashMap<String, Holders>);

#[derive(Clone, Default)]
struct Holders {
    by_name: SmallVec<[u32; 2]>,
    by_alias: SmallVec<[u32; 2]>,
}

impl Names {
    /// Lists types by their position in `types`.
    pub(crate) fn of<'a>(types: impl Iterator<Item = (&'a str, Option<&'a Schema>)>) -> Self {
        let mut names = Self::default();
        types.enumerate().for_each(|(position, (name, schema))| names.add(position, name, schema));
        names
    }

    pub(crate) fn add(&mut self, position: usize, name: &str, schema: Option<&Schema>) {
        let position = position as u32;
        self.0.entry_ref(name).or_default().by_name.push(position);
        for alias in schema.map_or(&[][..], Schema::aliases) {
            let holders = &mut self.0.entry_ref(alias.as_str()).or_default().by_alias;
            if holders.last() != Some(&position) {
                holders.push(position);
            }
        }
    }

    /// The types called `name`, or failing that the ones that once were.
    pub(crate) fn holders(&self, name: &str) -> &[u32] {
        match self.0.get(name) {
            Some(holders) if holders.by_name.is_empty() => &holders.by_alias,
            Some(holders) => &holders.by_name,
            None => &[],
        }
    }

    /// The one holder of `name`. `path` describes a type.
    pub(crate) fn find(
        &self,
        name: &str,
        path: impl Fn(usize) -> &'static str,
        kind: TypeKind,
    ) -> Result<usize> {
        match self.holders(name) {
            [only] => Ok(*only as usize),
            [] => Err(kind.unknown(name, self.suggest(name), None)),
            several => {
                let mut types: Box<[_]> = several.iter().map(|one| path(*one as usize)).collect();
                types.cold_sort();
                Err(kind.ambiguous(name, &types))
            }
        }
    }

    /// The current name that was most likely meant by an unknown one.
    pub(crate) fn suggest(&self, name: &str) -> Option<Box<str>> {
        let current = self.0.iter().filter(|(_, holders)| !holders.by_name.is_empty());
        let mut known: Vec<&str> = current.map(|(name, _)| &**name).collect();
        known.cold_sort();
        let built_in = known.iter().find(|known| known.strip_prefix(RESERVED_PREFIX) == Some(name));
        built_in.copied().or_else(|| closest(name, &known)).map(Into::into)
    }
}
