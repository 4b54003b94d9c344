//! Reading what a term is about: a component of an entity, or a link between two.

use std::ops::Range;

use super::QueryParser;
use super::words::Name;
use crate::base::entity::Entity;
use crate::base::error::{Error, Result, TypeKind};
use crate::base::schema::closest;
use crate::query::TickKind;
use crate::query::dynamic::pattern::{Condition, Filler, Link, MOST_SLOTS, Slot, THIS};
use crate::storage::component::{ComponentInfo, Names, RESERVED_PREFIX};
use crate::storage::relation::{ChildOf, RelationInfo};
use crate::world::World;

const MOST_CONDITIONS: usize = 256;

/// A world's relations, and `ChildOf` even before its first link.
pub(super) struct KnownRelations {
    infos: Vec<RelationInfo>,
    names: Names,
}

impl KnownRelations {
    pub(super) fn of(world: &World) -> Self {
        let mut infos = Vec::from_iter(world.relation_types().cloned());
        let built_in = RelationInfo::of::<ChildOf>();
        if infos.iter().all(|info| info.name() != built_in.name()) {
            infos.push(built_in);
        }
        Self { names: Names::of(infos.iter().map(|info| (info.name(), info.schema()))), infos }
    }
}

pub(super) enum Subject<'a> {
    Component(Slot, &'a ComponentInfo),
    /// The relation is `None` for `*`.
    Link(Link, Option<Box<RelationInfo>>),
}

impl Subject<'_> {
    /// The condition that it exists.
    pub(super) fn condition(&self) -> Condition {
        match self {
            Self::Component(slot, info) => Condition::Has(*slot, info.id()),
            Self::Link(link, _) => Condition::Link(link.clone()),
        }
    }
}

/// How `name` is listed among `names`. The library's own types need no prefix, unless a user's type
/// has their name.
fn listed(names: &Names, name: &str) -> Option<String> {
    let spellings = [name.to_owned(), format!("{RESERVED_PREFIX}{name}")];
    spellings.into_iter().find(|spelling| !names.holders(spelling).is_empty())
}

impl<'a> QueryParser<'a> {
    /// A term with no `!`, `|` or group, as conditions that must all hold.
    pub(super) fn atom(&mut self) -> Result<Vec<Condition>> {
        let before = self.words;
        let name = self.name()?;
        let mut ahead = self.words;
        let has_arguments = ahead.eat("(");
        if !name.is_known && starts_entity(&name.text) && !has_arguments {
            self.words = before;
            return self.comparison_of_entity();
        }
        let takes_entities = starts_entity(ahead.rest());
        let kind = match &*name.text.to_ascii_lowercase() {
            "added" => Some(TickKind::Added),
            "changed" => Some(TickKind::Changed),
            _ => None,
        };
        if has_arguments && let Some(kind) = kind.filter(|_| !(name.is_known && takes_entities)) {
            self.words = ahead;
            return Ok(vec![self.change_test(kind)?]);
        }
        if has_arguments && !(name.is_known || takes_entities || name.text == "*") {
            let help = "the tests are `added(..)` and `changed(..)`";
            return Err(self.words.error(name.span, format!("unknown test `{}`", name.text), help));
        }
        let start = name.span.start;
        let subject = self.subject(name)?;
        self.comparison_of(subject, start)
    }

    /// The rest of `added(A)` or `changed(A($x))`.
    fn change_test(&mut self, kind: TickKind) -> Result<Condition> {
        let name = self.name()?;
        let span = name.span.clone();
        let Subject::Component(slot, info) = self.subject(name)? else {
            return Err(self.words.error(span, "this is a relation", "a test takes one component"));
        };
        if !info.is_tracked() {
            return Err(self
                .words
                .locate(span, &Error::NotTracked { component: info.type_name() }));
        }
        if !self.words.eat(")") {
            return Err(self.words.expected("`)`", "a test takes one component"));
        }
        Ok(Condition::Ticked(slot, info.id(), kind))
    }

    pub(super) fn name(&mut self) -> Result<Name> {
        let lists = [self.world.storage().components.names(), &self.relations.names];
        self.words.name(|name| lists.iter().any(|names| listed(names, name).is_some()))
    }

    /// What follows `name` in `A`, `A($x)`, `R($x, $y)` or `R+($x, $y)`.
    pub(super) fn subject(&mut self, name: Name) -> Result<Subject<'a>> {
        let transitive = self.words.eat("+");
        if !self.words.eat("(") {
            if transitive {
                return Err(self
                    .words
                    .expected("`(`", "write a chain like `ChildOf+($this, $top)`"));
            }
            self.mentions_this = true;
            // A path follows its name at once.
            self.words.at = name.span.end;
            return Ok(Subject::Component(THIS, self.component(&name)?));
        }
        self.count_condition(name.span.clone())?;
        let first = self.entity()?;
        let second = if self.words.eat(",") { Some(self.entity()?) } else { None };
        if !self.words.eat(")") {
            return Err(self
                .words
                .expected("`)`", "a component takes one entity, and a relation two"));
        }
        let whole = name.span.start..self.words.at;
        let is_any = name.text == "*" && !name.is_known;
        match second {
            _ if is_any && transitive => {
                let help = "name the relation, as in `ChildOf+($this, $top)`";
                Err(self.words.error(whole, "a chain cannot be of any relation", help))
            }
            None if transitive || is_any => {
                let help = "give its source and its target, as in `($this, _)`";
                Err(self.words.error(whole, "a link has two ends", help))
            }
            None => Ok(Subject::Component(first, self.component(&name)?)),
            Some(second) => {
                let info = if is_any { None } else { Some(Box::new(self.relation(&name)?)) };
                let relations = info.as_ref().map(|info| vec![info.key()]);
                Ok(Subject::Link(Link { relations, ends: [first, second], transitive }, info))
            }
        }
    }

    pub(super) fn component(&self, Name { text, span, .. }: &Name) -> Result<&'a ComponentInfo> {
        let spelling = listed(self.world.storage().components.names(), text);
        if spelling.is_none() && listed(&self.relations.names, text).is_some() {
            let problem = format!("`{text}` is a relation, not a component");
            let help = format!("give both ends of the link, as in `{text}($this, _)`");
            return Err(self.words.error(span.clone(), problem, &help));
        }
        let found = self.world.component_named(spelling.as_ref().unwrap_or(text));
        found.map_err(|error| self.words.locate(span.clone(), &error))
    }

    fn relation(&self, Name { text, span, is_known }: &Name) -> Result<RelationInfo> {
        let KnownRelations { infos, names } = &self.relations;
        let spelling = listed(names, text);
        if spelling.is_none() && *is_known {
            let problem = format!("`{text}` is a component, not a relation");
            let help = format!("give it one entity, as in `{text}($this)`");
            return Err(self.words.error(span.clone(), problem, &help));
        }
        let name = spelling.as_ref().unwrap_or(text);
        let found = names.find(name, |position| infos[position].path, TypeKind::Relation);
        Ok(infos[found.map_err(|error| self.words.locate(span.clone(), &error))?].clone())
    }

    /// The slot of `$name`, `_`, `@key` or an id.
    pub(super) fn entity(&mut self) -> Result<Slot> {
        let help =
            "write `$name` for a variable, `_` for any entity, `@key`, or an id such as `12v1`";
        self.words.rest();
        let start = self.words.at;
        let filler = if self.words.eat("$") {
            match self.words.take_while(|c| c.is_alphanumeric() || c == '_') {
                "" => return Err(self.words.expected("the name of a variable", help)),
                name => Filler::Variable(name.into()),
            }
        } else if self.words.eat("@") {
            let key = self.words.quoted()?.unwrap_or_else(|| self.words.word().to_owned());
            self.check_key(&key, start..self.words.at)?;
            Filler::Key(key.into())
        } else {
            match self.words.word() {
                "" => return Err(self.words.expected("an entity", help)),
                "_" => Filler::Wildcard,
                word => Filler::Id(word.parse().map_err(|_| {
                    self.words.error(
                        start..self.words.at,
                        format!("`{word}` is not an entity"),
                        help,
                    )
                })?),
            }
        };
        let earlier =
            self.fillers.iter().position(|own| *own == filler && *own != Filler::Wildcard);
        self.mentions_this |= earlier == Some(THIS);
        if earlier.is_none() && self.fillers.len() == MOST_SLOTS {
            let problem =
                format!("the query has more than {MOST_SLOTS} variables, wildcards and entities");
            return Err(self.words.error(start..self.words.at, problem, "split it into several"));
        }
        self.fillers.extend(earlier.is_none().then_some(filler));
        Ok(earlier.unwrap_or(self.fillers.len() - 1))
    }

    fn check_key(&self, key: &str, span: Range<usize>) -> Result<()> {
        if self.world.find(key).is_some() {
            return Ok(());
        }
        let known = Vec::from_iter(self.world.keys().iter().map(|(key, _)| key).take(10_000));
        let help = match closest(key, &known) {
            Some(meant) => format!("did you mean `@{meant}`?"),
            None => "give it to one with `set_key`, or write the entity's id".to_owned(),
        };
        Err(self.words.error(span, format!("no entity has the key `{key}`"), &help))
    }

    pub(super) fn count_condition(&mut self, span: Range<usize>) -> Result<()> {
        self.conditions += 1;
        if self.conditions <= MOST_CONDITIONS {
            return Ok(());
        }
        let problem = format!(
            "the query has more than {MOST_CONDITIONS} links, comparisons and terms on variables"
        );
        Err(self.words.error(span, problem, "split it into several"))
    }
}

/// Whether `text` starts with what [`QueryParser::entity`] reads.
pub(super) fn starts_entity(text: &str) -> bool {
    let word = text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or("");
    text.starts_with(['$', '@']) || word == "_" || word.parse::<Entity>().is_ok()
}
