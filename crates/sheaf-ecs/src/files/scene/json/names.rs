//! Saying in JSON Schema which names a table takes: its own, their aliases, and any letter case.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json, json};

/// The entries of one kind of table.
#[derive(Default)]
pub(super) struct Entries {
    /// Editors offer these.
    exact: Map<String, Json>,
    /// For each name in lower case, its exact spellings, and what it may stand for in any other.
    folded: BTreeMap<String, (Vec<String>, Vec<Json>)>,
}

impl Entries {
    /// Of two entries with one name, the first is meant.
    pub(super) fn add(&mut self, name: &str, schema: &Json) {
        let (spellings, schemas) = self.folded.entry(name.to_lowercase()).or_default();
        if !self.exact.contains_key(name) {
            self.exact.insert(name.to_owned(), schema.clone());
            spellings.push(literal(name));
        }
        let mut bare = schema.clone();
        if let Some(keywords) = bare.as_object_mut() {
            keywords.retain(|keyword, _| keyword != "description" && keyword != "default");
        }
        if !schemas.contains(&bare) {
            schemas.push(bare);
        }
    }

    /// The schema of a table that has nothing else.
    pub(super) fn into_table(self) -> Json {
        let mut patterns = Map::new();
        for (name, (spellings, mut schemas)) in self.folded {
            // A validator would check an exact name twice, and report each mistake twice.
            let pattern = format!("^(?!({})$){}$", spellings.join("|"), in_any_case(&name));
            let schema =
                if schemas.len() == 1 { schemas.remove(0) } else { json!({ "anyOf": schemas }) };
            patterns.insert(pattern, schema);
        }
        let mut table =
            json!({ "type": "object", "properties": self.exact, "additionalProperties": false });
        if !patterns.is_empty() {
            table["patternProperties"] = patterns.into();
        }
        table
    }
}

/// A regular expression for `name` in any letter case. Those of JSON Schema take no flags.
pub(super) fn in_any_case(name: &str) -> String {
    let letter = |letter: char| {
        let lower = letter.to_lowercase().to_string();
        let upper = letter.to_uppercase().to_string();
        let has_two_cases = lower != upper && lower.chars().chain(upper.chars()).count() == 2;
        if has_two_cases { format!("[{upper}{lower}]") } else { literal(&letter.to_string()) }
    };
    name.chars().map(letter).collect()
}

/// A regular expression for exactly `name`.
fn literal(name: &str) -> String {
    let escape = |letter| r"\^$.|?*+()[]{}".contains(letter).then_some('\\');
    name.chars().flat_map(|letter| escape(letter).into_iter().chain([letter])).collect()
}
