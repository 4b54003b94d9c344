//! Field paths, such as `items[2].name`: their syntax.

mod in_schema;
mod in_type;
mod in_value;

use std::borrow::Cow;

pub(super) use in_type::{get_typed, set_typed};
pub(super) use in_value::{get, get_mut, set};

use super::codec::Outcome;
use super::{DataError, DataErrorKind};

/// One name, index or key. Which of them it is depends on the value that it is applied to.
pub(super) struct PathSegment<'p> {
    text: Cow<'p, str>,
    /// The path up to this step.
    before: &'p str,
    /// The path up to the next step.
    through: &'p str,
}

pub(super) fn parse(path: &str) -> Outcome<Vec<PathSegment<'_>>> {
    let mut steps = Vec::new();
    let mut rest = path;
    while !rest.is_empty() {
        let before = &path[..path.len() - rest.len()];
        let Some((text, after)) = step(rest, steps.is_empty()) else {
            return Err(DataError::new(DataErrorKind::BadPath, format!("`{path}` is not a path"))
                .with_help("write one like `pos.x`, `items[2].name` or `prices[\"ore\"]`"));
        };
        rest = after;
        steps.push(PathSegment { text, before, through: &path[..path.len() - rest.len()] });
    }
    Ok(steps)
}

/// The step at the start of `rest`, and what follows it.
fn step(rest: &str, first: bool) -> Option<(Cow<'_, str>, &str)> {
    if let Some(quoted) = rest.strip_prefix("[\"") {
        let mut text = String::new();
        let mut letters = quoted.chars();
        loop {
            match letters.next()? {
                '"' => return Some((text.into(), letters.as_str().strip_prefix(']')?)),
                '\\' => text.push(letters.next()?),
                letter => text.push(letter),
            }
        }
    }
    let (text, after) = match rest.strip_prefix('[') {
        Some(inside) => inside.split_once(']')?,
        None => {
            let name = if first { rest } else { rest.strip_prefix('.')? };
            name.split_at(name.find(['.', '[', ']']).unwrap_or(name.len()))
        }
    };
    (!text.is_empty()).then_some((text.into(), after))
}
