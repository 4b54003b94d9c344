//! Reading a query from text, and saying where it is wrong.

mod comparison;
mod subject;
mod words;

use self::subject::KnownRelations;
use self::words::Words;
use super::DynamicQuery;
use crate::base::error::{Error, Result};
use crate::query::TickKind;
use crate::query::dynamic::pattern::{Condition, Filler, Link, Pattern, THIS};
use crate::storage::component::{ComponentId, ComponentIndex};
use crate::world::World;

const MOST_BYTES: usize = 64 << 10;
const MOST_DEPTH: usize = 16;

impl World {
    /// Reads a query such as `Ship, DockedAt($this, $port), !Blockaded($port), Hull.armour < 10`.
    ///
    /// | Term | Holds if |
    /// |---|---|
    /// | `A`, `A($x)` | `$this`, or the variable `$x`, has `A` |
    /// | `?A` | always; `$this` may have `A` |
    /// | `added(A)`, `changed(A($x))` | it gained or changed `A` after [`DynamicQuery::since`] |
    /// | `R($x, $y)`, `R+($x, $y)`, `*($x, $y)` | a link of `R`, a chain of them, or any link leads from `$x` to `$y` |
    /// | `A.field < 10`, `A($x).field == B.field`, `R($x, $y).field != "text"`, `$x != $y` | the comparison does |
    /// | `!T`, `T \| U`, `(T, U)` | `T` does not; either does; both do |
    ///
    /// In place of a variable can stand `_` for any entity, `@key`, or an id such as `12v1`. Names are
    /// stable names or aliases. One with spaces or punctuation goes in double quotes. The manual's
    /// page `docs/runtime-queries.md` has the details.
    pub fn parse_query(&self, text: &str) -> Result<DynamicQuery> {
        if text.len() > MOST_BYTES {
            let start = Words { text: &text[..text.floor_char_boundary(60)], at: 0 };
            let problem =
                format!("the query has {} bytes, and the limit is {MOST_BYTES}", text.len());
            return Err(start.error(0..0, problem, "split it, or build it with `DynamicQuery`"));
        }
        let mut parser = QueryParser::new(self, text, "this");
        let mut parts = parser.terms(0)?;
        let first_variable = parser.fillers[1..].iter().find_map(|filler| match filler {
            Filler::Variable(name) if !parser.mentions_this => Some(name.clone()),
            _ => None,
        });
        if let Some(name) = first_variable {
            parser = QueryParser::new(self, text, &name);
            parts = parser.terms(0)?;
        }
        Ok(parser.finish(parts))
    }
}

struct QueryParser<'a> {
    world: &'a World,
    words: Words<'a>,
    relations: KnownRelations,
    /// What fills each slot so far.
    fillers: Vec<Filler>,
    mentions_this: bool,
    /// The components of `$this` that leave no entity out.
    optional: Vec<ComponentId>,
    /// How many links, comparisons and terms on variables it has read.
    conditions: usize,
}

impl<'a> QueryParser<'a> {
    /// `this` names the variable whose entities are selected.
    fn new(world: &'a World, text: &'a str, this: &str) -> Self {
        Self {
            world,
            words: Words { text, at: 0 },
            relations: KnownRelations::of(world),
            fillers: vec![Filler::Variable(this.into())],
            mentions_this: false,
            optional: Vec::new(),
            conditions: 0,
        }
    }

    /// Gives the terms that the components of `$this` decide to the tables, and the rest to a pattern.
    fn finish(self, parts: Vec<Condition>) -> DynamicQuery {
        let own = |part: &Condition| match part {
            Condition::Has(THIS, component) => Some(*component),
            _ => None,
        };
        let mut query = DynamicQuery::new().optional(self.optional);
        let mut rest = Vec::new();
        for part in parts {
            query = match &part {
                Condition::Has(THIS, component) => query.all([*component]),
                Condition::Ticked(THIS, component, TickKind::Added) => query.added(*component),
                Condition::Ticked(THIS, component, TickKind::Changed) => query.changed(*component),
                Condition::Not(inner) if own(inner).is_some() => query.not(own(inner)),
                Condition::Any(group) if group.iter().all(|one| own(one).is_some()) => {
                    query.any(group.iter().filter_map(own))
                }
                _ => {
                    rest.push(part);
                    continue;
                }
            };
        }
        if rest.is_empty() && self.fillers == [Filler::Variable("this".into())] {
            return query;
        }
        let disabled = rest.iter().find_map(disabled_of_this);
        query.optional(disabled).matching(Pattern::new(rest, self.fillers))
    }

    /// Terms with commas between them, up to the end of the text, or inside `depth` parentheses.
    fn terms(&mut self, depth: usize) -> Result<Vec<Condition>> {
        let is_done = |words: &mut Words| match depth {
            0 => words.rest().is_empty(),
            _ => words.eat(")"),
        };
        let mut parts = Vec::new();
        if depth == 0 && is_done(&mut self.words) {
            return Ok(parts);
        }
        loop {
            if depth == 0 && self.words.eat("?") {
                let name = self.name()?;
                self.optional.push(self.component(&name)?.id());
                self.mentions_this = true;
            } else {
                parts.extend(self.alternatives(depth)?);
            }
            let has_comma = self.words.eat(",");
            if is_done(&mut self.words) {
                return Ok(parts);
            }
            if !has_comma {
                return Err(self.missing_comma());
            }
        }
    }

    fn missing_comma(&mut self) -> Error {
        let (wanted, help) = match self.words.rest().chars().next() {
            None => ("`)`", "close each `(`"),
            Some('|') => ("`,`", "say what `!` applies to, as in `(!A) | B` or `!(A | B)`"),
            Some(_) => {
                ("`,`", "separate terms with commas, and put a name with spaces in double quotes")
            }
        };
        self.words.expected(wanted, help)
    }

    /// Terms with `|` between them, as conditions that must all hold.
    fn alternatives(&mut self, depth: usize) -> Result<Vec<Condition>> {
        let is_negated = self.words.rest().starts_with('!');
        let first = self.term(depth)?;
        if is_negated || !self.words.rest().starts_with('|') {
            return Ok(first);
        }
        let mut group = vec![all(first)];
        while self.words.eat("|") {
            // A doubled `|` means the same as a single one.
            self.words.eat("|");
            let next = all(self.term(depth)?);
            // Links with the same ends become one, which can then lead a search.
            if let (Some(Condition::Link(last)), Condition::Link(next)) = (group.last_mut(), &next)
                && let Link { relations: Some(known), ends, transitive: false } = last
                && let Link { relations: Some(more), transitive: false, .. } = next
                && *ends == next.ends
            {
                known.extend(more);
                continue;
            }
            group.push(next);
        }
        Ok(if group.len() == 1 { group } else { vec![Condition::Any(group)] })
    }

    /// One term, as conditions that must all hold.
    fn term(&mut self, depth: usize) -> Result<Vec<Condition>> {
        let is_negated = self.words.eat("!");
        let parts = if !self.words.eat("(") {
            self.atom()?
        } else if depth < MOST_DEPTH {
            self.terms(depth + 1)?
        } else {
            let problem = format!("parentheses nest more than {MOST_DEPTH} deep");
            let span = self.words.at - 1..self.words.at;
            return Err(self.words.error(span, problem, "leave out those that group nothing"));
        };
        Ok(if is_negated { vec![Condition::Not(Box::new(all(parts)))] } else { parts })
    }
}

fn all(mut parts: Vec<Condition>) -> Condition {
    if parts.len() == 1 { parts.remove(0) } else { Condition::All(parts) }
}

/// The id of `Disabled`, if the condition asks whether `$this` has it.
fn disabled_of_this(condition: &Condition) -> Option<ComponentId> {
    match condition {
        Condition::Has(THIS, one) => {
            Some(*one).filter(|one| one.index() == ComponentIndex::DISABLED)
        }
        Condition::All(parts) | Condition::Any(parts) => parts.iter().find_map(disabled_of_this),
        Condition::Not(inner) => disabled_of_this(inner),
        _ => None,
    }
}
