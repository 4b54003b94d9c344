//! Checks a scene against a JSON Schema as a TOML editor does, for the keywords that Sheaf exports.

use std::iter::Peekable;
use std::str::Chars;

use serde_json::Value as Json;
use toml_edit::Item;

pub fn accepts(schema: &Json, scene: &str) -> bool {
    let document: toml_edit::DocumentMut = scene.parse().unwrap();
    Validator { root: schema }.accepts(schema, &as_json(document.as_item()))
}

/// As for Taplo, `inf` and `nan` become `null`.
fn as_json(item: &Item) -> Json {
    if let Some(table) = item.as_table_like() {
        return table.iter().map(|(name, item)| (name, as_json(item))).collect();
    }
    if item.is_array() || item.is_array_of_tables() {
        return (0..).map_while(|position| item.get(position)).map(as_json).collect();
    }
    let number = item.as_integer().map(Json::from).or(item.as_float().map(Json::from));
    number.or(item.as_bool().map(Json::from)).unwrap_or_else(|| item.as_str().unwrap().into())
}

fn matches(pattern: &str, text: &str) -> bool {
    let starts: Vec<_> = (0..=text.len()).filter_map(|at| text.get(at..)).collect();
    !rests(&mut pattern.chars().peekable(), text, &starts).is_empty()
}

/// Reads a regular expression up to its closing bracket, and gives what is left of `starts` after
/// each match. Those are ends of `text`.
fn rests<'t>(pattern: &mut Peekable<Chars<'_>>, text: &str, starts: &[&'t str]) -> Vec<&'t str> {
    let mut matched = Vec::new();
    let mut current = starts.to_vec();
    while let Some(symbol) = pattern.next().filter(|symbol| *symbol != ')') {
        match symbol {
            '|' => matched.extend(std::mem::replace(&mut current, starts.to_vec())),
            '^' => current.retain(|rest| rest.len() == text.len()),
            '$' => current.retain(|rest| rest.is_empty()),
            '(' if pattern.next_if_eq(&'?').is_some() => {
                assert_eq!(pattern.next(), Some('!'));
                current.retain(|rest| rests(&mut pattern.clone(), text, &[rest]).is_empty());
                rests(pattern, text, &[]);
            }
            '(' => current = rests(pattern, text, &current),
            '.' | '*' | '{' => panic!("the validator does not know `{symbol}`"),
            _ => {
                let letters: String = match symbol {
                    '[' => pattern.by_ref().take_while(|letter| *letter != ']').collect(),
                    '\\' => pattern.next().into_iter().collect(),
                    letter => letter.into(),
                };
                let letters = letters.replace("0-9", "0123456789");
                let step = |rest: &&'t str| rest.strip_prefix(|letter| letters.contains(letter));
                let next = current.iter().map(step);
                current = match pattern.next_if(|symbol| "?+".contains(*symbol)) {
                    Some('?') => next.flatten().chain(current.iter().copied()).collect(),
                    Some(_) => next.flat_map(|first| std::iter::successors(first, step)).collect(),
                    None => next.flatten().collect(),
                };
            }
        }
    }
    [matched, current].concat()
}

fn has_type(value: &Json, name: &Json) -> bool {
    match name.as_str() {
        Some("null") => value.is_null(),
        Some("boolean") => value.is_boolean(),
        Some("integer") => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        Some("number") => value.is_number(),
        Some("string") => value.is_string(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        _ => name.as_array().unwrap().iter().any(|name| has_type(value, name)),
    }
}

struct Validator<'s> {
    root: &'s Json,
}

impl Validator<'_> {
    fn accepts(&self, schema: &Json, value: &Json) -> bool {
        let Some(keywords) = schema.as_object() else { return schema.as_bool().unwrap() };
        let entries = value.as_object().into_iter().flatten();
        keywords.iter().all(|(keyword, given)| self.holds(keyword, given, value))
            && entries.into_iter().all(|(name, value)| self.accepts_entry(schema, name, value))
    }

    fn accepts_entry(&self, table: &Json, name: &str, value: &Json) -> bool {
        let patterns = table["patternProperties"].as_object().into_iter().flatten();
        let matching = patterns.filter(|(pattern, _)| matches(pattern, name));
        let mut schemas: Vec<_> = matching.map(|(_, schema)| schema).collect();
        schemas.extend(table["properties"].get(name));
        if schemas.is_empty() {
            schemas.extend(table.get("additionalProperties"));
        }
        schemas.iter().all(|schema| self.accepts(schema, value))
    }

    fn holds(&self, keyword: &str, given: &Json, value: &Json) -> bool {
        let list = || given.as_array().unwrap().iter();
        let at_least = |size: Option<f64>| size.is_none_or(|size| size >= given.as_f64().unwrap());
        let at_most = |size: Option<f64>| size.is_none_or(|size| size <= given.as_f64().unwrap());
        let length = value.as_str().map(|text| text.chars().count() as f64);
        let count = value.as_array().map(|items| items.len() as f64);
        let mut items = value.as_array().into_iter().flatten();
        match keyword {
            "$ref" => {
                self.accepts(self.root.pointer(&given.as_str().unwrap()[1..]).unwrap(), value)
            }
            "allOf" => list().all(|schema| self.accepts(schema, value)),
            "anyOf" => list().any(|schema| self.accepts(schema, value)),
            "type" => has_type(value, given),
            "const" => given == value,
            "enum" => list().any(|one| one == value),
            "minimum" => at_least(value.as_f64()),
            "maximum" => at_most(value.as_f64()),
            "minLength" => at_least(length),
            "maxLength" => at_most(length),
            "minItems" => at_least(count),
            "maxItems" => at_most(count),
            "maxProperties" => at_most(value.as_object().map(|entries| entries.len() as f64)),
            "pattern" => value.as_str().is_none_or(|text| matches(given.as_str().unwrap(), text)),
            "required" => {
                !value.is_object() || list().all(|name| value.get(name.as_str().unwrap()).is_some())
            }
            "items" if given.is_array() => list().zip(items).all(|(a, b)| self.accepts(a, b)),
            "items" => items.all(|item| self.accepts(given, item)),
            "properties" | "patternProperties" | "additionalProperties" => true,
            "$schema" | "title" | "description" | "default" | "examples" => true,
            "definitions" | "x-sheaf" => true,
            _ => panic!("the validator does not know `{keyword}`"),
        }
    }
}
