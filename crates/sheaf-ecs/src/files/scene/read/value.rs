//! Reading a TOML value as its schema says, over the value that it inherits.

use std::time::Duration;

use super::node::{NodeForm, TomlEntry, TomlNode};
use super::{ReadFor, SceneReader};
use crate::base::entity::Entity;
use crate::base::schema::{Field, Record, Scalar, Schema, Shape, Value, Variant};
use crate::files::scene::plan::weight;
use crate::files::scene::types::Type;
use crate::files::scene::{MAX_NESTING, MAX_VALUES};

/// An empty option is this string.
pub(in crate::files::scene) const NONE: &str = "None";
/// A full one is its contents, or a table with this key where those would be mistaken.
pub(in crate::files::scene) const SOME: &str = "Some";

/// Whether the fields are those of a struct with one unnamed field, which stands for the struct.
pub(in crate::files::scene) fn is_newtype(fields: &[Field<'_>]) -> bool {
    matches!(fields, [only] if only.name() == "0")
}

/// The position of the field that `name` means, or else of all that it could.
pub(in crate::files::scene) fn find_field(
    fields: &[Field<'_>],
    name: &str,
) -> Result<usize, Vec<usize>> {
    find(fields.iter().map(|field| (field.name(), field.aliases())), name)
}

fn find<'s>(
    labels: impl Iterator<Item = (&'s str, &'s [String])> + Clone,
    name: &str,
) -> Result<usize, Vec<usize>> {
    let answers = |(own, aliases): (&str, &[String]), test: &dyn Fn(&str) -> bool| {
        test(own) || aliases.iter().any(|alias| test(alias))
    };
    if let Some(exact) = labels.clone().position(|label| answers(label, &|one| one == name)) {
        return Ok(exact);
    }
    let folded = name.to_lowercase();
    let alike =
        labels.zip(0..).filter(|(label, _)| answers(*label, &|one| one.to_lowercase() == folded));
    let alike: Vec<usize> = alike.map(|(_, position)| position).collect();
    if let [only] = *alike { Ok(only) } else { Err(alike) }
}

/// `None` if any item is bad. Those after a bad one are read too, to find their faults.
pub(super) fn read_each<'a>(
    items: impl Iterator<Item = TomlNode<'a>> + Clone,
    read: impl FnMut(TomlNode<'a>) -> Option<Value>,
) -> Option<Vec<Value>> {
    let count = items.clone().count();
    let mut values = Vec::with_capacity(count.min(MAX_VALUES));
    values.extend(items.filter_map(read));
    (values.len() == count).then_some(values)
}

/// What a value is read as.
#[derive(Clone, Copy)]
struct ExpectedType<'s> {
    schema: &'s Schema,
    /// The field whose range binds the numbers in it.
    holder: Option<Field<'s>>,
    /// What the parts that the file leaves out are.
    base: Option<&'s Value>,
}

impl<'s> ExpectedType<'s> {
    fn of(schema: &'s Schema) -> Self {
        Self { schema, holder: None, base: None }
    }
}

impl SceneReader<'_> {
    /// A component, a resource or a link's payload.
    pub(super) fn whole(
        &mut self,
        node: TomlNode<'_>,
        ty: &Type,
        base: Option<&Value>,
    ) -> Option<Value> {
        let base = base.or(ty.default_value());
        self.spend(0, base.map_or(0, weight), node.at)?;
        self.needs_building = false;
        let value = self.value(node, ExpectedType { base, ..ExpectedType::of(ty.data()) })?;
        if !self.needs_building {
            return Some(value);
        }
        ty.build(&value).map_err(|error| self.faults.add_error(node.at, &error)).ok()
    }

    fn value(&mut self, node: TomlNode<'_>, slot: ExpectedType<'_>) -> Option<Value> {
        // Options and newtypes nest without the file doing so, for ever if they are recursive.
        if self.depth > 2 * MAX_NESTING {
            let name = slot.schema.name();
            return self.expected(node, format_args!("`{name}`"), "give a value that ends");
        }
        self.spend(0, 1, node.at)?;
        self.depth += 1;
        let value = self.shaped(node, slot);
        self.depth -= 1;
        value
    }

    fn shaped(&mut self, node: TomlNode<'_>, slot: ExpectedType<'_>) -> Option<Value> {
        let name = slot.schema.name();
        let item_slot = |schema| ExpectedType { holder: slot.holder, ..ExpectedType::of(schema) };
        let shape = slot.schema.shape();
        self.needs_building |= matches!(shape, Shape::Set(_) | Shape::Map(..) | Shape::Any);
        match &shape {
            Shape::Scalar(scalar) => self.number_in_range(node, *scalar, slot.holder),
            Shape::Option(item) => {
                let inner = match (node.form, node.entries().as_deref()) {
                    (NodeForm::Text(NONE), _) => return Some(Value::Option(None)),
                    (_, Some([only])) if only.name == SOME => only.value,
                    _ => node,
                };
                let base =
                    if let Some(Value::Option(base)) = slot.base { base.as_deref() } else { None };
                Some(Some(self.value(inner, ExpectedType { base, ..item_slot(item) })?).into())
            }
            Shape::List(item) => self.list(node, name, item_slot(item)).map(Value::List),
            Shape::Set(item) => self.list(node, name, ExpectedType::of(item)).map(Value::Set),
            Shape::Array(item, len) if node.items().is_some_and(|all| all.count() == *len) => {
                self.list(node, name, item_slot(item)).map(Value::List)
            }
            Shape::Array(_, len) => self.expected(
                node,
                format_args!("`{name}`"),
                format_args!("give an array of {len}"),
            ),
            Shape::Map(key, item) => self.map(node, name, key, item),
            Shape::Record(fields) => {
                let default =
                    slot.base.is_none().then(|| slot.schema.default_value().ok()).flatten();
                self.spend(0, default.as_ref().map_or(0, weight), node.at)?;
                let base = slot.base.or(default.as_ref()).and_then(|base| base.fields().ok());
                self.fields(node, name, fields, slot.schema.skipped(), base).map(Value::Record)
            }
            Shape::Enum(variants) => self.variant(node, slot, variants),
            Shape::Any => self.any(node),
        }
    }

    fn list(
        &mut self,
        node: TomlNode<'_>,
        name: &str,
        item: ExpectedType<'_>,
    ) -> Option<Vec<Value>> {
        let help = "give an array, in square brackets";
        let items = node.items().or_else(|| self.expected(node, format_args!("`{name}`"), help))?;
        read_each(items, |node| self.value(node, item))
    }

    fn map(
        &mut self,
        node: TomlNode<'_>,
        name: &str,
        key: &Schema,
        item: &Schema,
    ) -> Option<Value> {
        let help = "give a table, or an array of `[key, value]` pairs";
        let mut pairs = Vec::new();
        for entry in node.entries().into_iter().flatten() {
            // A table's keys are text, whatever they stand for.
            let form = match key.shape() {
                Shape::Scalar(Scalar::String | Scalar::Char | Scalar::Entity) => None,
                _ => (entry.name.parse().map(NodeForm::Integer).ok()).or(entry
                    .name
                    .parse()
                    .map(NodeForm::Bool)
                    .ok()),
            };
            pairs.push(Some((
                form.map_or(entry.key(), |form| TomlNode { form, at: entry.at }),
                entry.value,
            )));
        }
        if !matches!(node.form, NodeForm::Table(_)) {
            for pair in
                node.items().or_else(|| self.expected(node, format_args!("`{name}`"), help))?
            {
                pairs.push(match pair.few_items().as_deref() {
                    Some(&[key, item]) => Some((key, item)),
                    _ => self.expected(pair, "a pair", help),
                });
            }
        }
        let mut read = |(k, v)| {
            self.value(k, ExpectedType::of(key)).zip(self.value(v, ExpectedType::of(item)))
        };
        let entries: Vec<_> = pairs.into_iter().map(|pair| read(pair?)).collect();
        entries.into_iter().collect::<Option<_>>().map(Value::Map)
    }

    /// Fields that are given by name, by position, or bare if there is one with no name.
    fn fields(
        &mut self,
        node: TomlNode<'_>,
        owner: &str,
        fields: &[Field<'_>],
        skipped: &[String],
        base: Option<&Record>,
    ) -> Option<Record> {
        let mut given = vec![None; fields.len()];
        let mut is_valid = true;
        let entries = node.entries();
        let names_field = |all: &Vec<TomlEntry<'_>>| all.iter().all(|entry| entry.name == "0");
        match (entries, node.items()) {
            (entries, _) if is_newtype(fields) && !entries.as_ref().is_some_and(names_field) => {
                given[0] = Some(node);
            }
            (Some(entries), _) => {
                for entry in entries {
                    match find_field(fields, entry.name) {
                        Ok(position) if given[position].is_none() => {
                            given[position] = Some(entry.value);
                            continue;
                        }
                        Ok(position) => self.given_twice(fields[position].name(), entry.at),
                        Err(_) if skipped.iter().any(|name| name == entry.name) => {
                            let problem = format!("`{owner}.{}` is not data", entry.name);
                            self.faults.add(entry.at, problem, "it is marked `#[data(skip)]`");
                        }
                        Err(alike) => {
                            let known: Vec<_> = fields.iter().map(Field::name).collect();
                            self.unknown(entry.key(), entry.name, "field", owner, &known, &alike);
                        }
                    }
                    is_valid = false;
                }
            }
            (_, Some(items)) if items.clone().count() == fields.len() => {
                given = items.map(Some).collect();
            }
            _ if fields.is_empty() && matches!(node.form, NodeForm::Bool(true)) => {}
            _ => {
                let help = match fields {
                    [] => "it has no fields, so write `{}`".to_owned(),
                    [first, ..] => format!(
                        "give a table such as `{{ {} = ... }}`, or an array of all its fields",
                        first.name()
                    ),
                };
                return self.expected(node, format_args!("`{owner}`"), help);
            }
        }
        let mut record = base.cloned().unwrap_or_else(|| Record::with_capacity(fields.len()));
        for (field, given) in fields.iter().zip(given) {
            let base = record.get(field.name());
            let default = base.is_none().then(|| field.default_value().ok()).flatten();
            let value = match (given, base) {
                (Some(node), _) => {
                    let schema = &field.schema();
                    let base = base.or(default.as_ref());
                    self.value(node, ExpectedType { schema, holder: Some(*field), base })
                }
                (None, Some(_)) => continue,
                (None, None) => default.or_else(|| {
                    let problem = format!("`{owner}.{}` has no default", field.name());
                    self.faults.fail(node.at, problem, "give it a value")
                }),
            };
            is_valid &= value.map(|value| record.insert(field.name(), value)).is_some();
        }
        is_valid.then_some(record)
    }

    fn variant(
        &mut self,
        node: TomlNode<'_>,
        slot: ExpectedType<'_>,
        variants: &[Variant<'_>],
    ) -> Option<Value> {
        let owner = slot.schema.name();
        let (name, named_at, payload) = match (node.form, node.entries().as_deref()) {
            (NodeForm::Text(name), _) => (name, node, None),
            (_, Some([only])) => (only.name, only.key(), Some(only.value)),
            (_, Some([])) if slot.base.is_some() => return slot.base.cloned(),
            _ => {
                let help =
                    "give a variant's name in quotes, or `{ Variant = ... }` with its fields";
                return self.expected(node, format_args!("`{owner}`"), help);
            }
        };
        let variant = match find(variants.iter().map(|one| (one.name(), one.aliases())), name) {
            Ok(position) => variants[position],
            Err(alike) => {
                let known: Vec<_> = variants.iter().map(Variant::name).collect();
                self.unknown(named_at, name, "variant", owner, &known, &alike);
                return None;
            }
        };
        let base = match slot.base {
            Some(Value::Variant(name, fields)) if **name == *variant.name() => Some(fields),
            _ => None,
        };
        let payload =
            payload.unwrap_or(TomlNode { form: NodeForm::Table(Default::default()), at: node.at });
        let fields =
            self.fields(payload, variant.name(), &variant.fields(), variant.skipped(), base)?;
        Some(Value::Variant(variant.name().into(), fields))
    }

    /// `alike` are the positions of the `known` names that differ from `name` only in case.
    fn unknown(
        &mut self,
        node: TomlNode<'_>,
        name: &str,
        noun: &str,
        owner: &str,
        known: &[&str],
        alike: &[usize],
    ) {
        if let [first, second, ..] = *alike {
            let problem = format!("`{name}` could be `{}` or `{}`", known[first], known[second]);
            return self.faults.add(node.at, problem, "write the name exactly");
        }
        let help =
            self.faults.suggest(name, known.iter().copied()).unwrap_or_else(|| match known {
                [] => format!("it has no {noun}s"),
                _ if known.len() > 12 => {
                    format!("its {noun}s include `{}`", known[..12].join("`, `"))
                }
                _ => format!("its {noun}s are `{}`", known.join("`, `")),
            });
        self.faults.add(node.at, format_args!("unknown {noun} `{name}` in `{owner}`"), help);
    }

    fn number_in_range(
        &mut self,
        node: TomlNode<'_>,
        scalar: Scalar,
        holder: Option<Field<'_>>,
    ) -> Option<Value> {
        let value = self.scalar(node, scalar)?;
        match holder
            .filter(|_| self.purpose != ReadFor::Import)
            .map(|field| (field, field.admit(&value)))
        {
            Some((field, Err(error))) => {
                let problem = format!("{} for `{}`", error.problem(), field.name());
                self.faults.fail(node.at, problem, error.help().unwrap_or_default())
            }
            _ => Some(value),
        }
    }

    pub(super) fn scalar(&mut self, node: TomlNode<'_>, scalar: Scalar) -> Option<Value> {
        let is_integer = (Scalar::U8..=Scalar::I128).contains(&scalar);
        let is_wide = matches!(scalar, Scalar::U64 | Scalar::U128 | Scalar::I64 | Scalar::I128);
        let written = match (scalar, node.form) {
            (Scalar::Entity, NodeForm::Text("")) => Some(Entity::DANGLING.into()),
            (Scalar::Entity, NodeForm::Text(name)) => Some(self.mention(name, node.at).into()),
            (Scalar::Duration, NodeForm::Table(_)) => return self.exact_duration(node),
            (Scalar::String, NodeForm::Text(text)) => Some(text.into()),
            (Scalar::Char, NodeForm::Text(text)) => text.parse::<char>().ok().map(Value::from),
            (_, NodeForm::Text(digits)) if is_wide => {
                (digits.parse().map(Value::I128).ok()).or(digits.parse().map(Value::U128).ok())
            }
            (Scalar::Bool, NodeForm::Bool(flag)) => Some(flag.into()),
            (Scalar::Bool | Scalar::Char | Scalar::String | Scalar::Entity, _) => None,
            (_, NodeForm::Integer(number)) => Some(number.into()),
            // Beyond 2^53 a float may no longer be the integer that was written.
            (_, NodeForm::Float(number)) if is_integer => (number.fract() == 0.0
                && number.abs() <= 2f64.powi(53))
            .then(|| (number as i64).into()),
            (_, NodeForm::Float(number)) => Some(number.into()),
            _ => None,
        };
        let Some(written) = written else {
            let (what, help) = match scalar {
                Scalar::Bool => ("`true` or `false`", "write it in lower case, without quotes"),
                Scalar::Char => ("one character", "write it in double quotes"),
                Scalar::String => ("a string", "write it in double quotes"),
                Scalar::Entity => {
                    ("an entity", "write its name in double quotes, or \"\" for none")
                }
                Scalar::Duration => ("a duration", "write a number of seconds, such as `1.5`"),
                _ if is_integer => ("a whole number", "write one such as `3`, without quotes"),
                _ => ("a number", "write one such as `1.5`, without quotes"),
            };
            return self.expected(node, what, help);
        };
        scalar.convert(&written).map_err(|error| self.faults.add_error(node.at, &error)).ok()
    }

    fn exact_duration(&mut self, node: TomlNode<'_>) -> Option<Value> {
        match node.entries().as_deref() {
            Some([a, b] | [b, a]) if (a.name, b.name) == ("secs", "nanos") => {
                let parts = (self.scalar(a.value, Scalar::U64), self.scalar(b.value, Scalar::U32));
                match parts {
                    (Some(Value::U64(secs)), Some(Value::U32(nanos @ ..1_000_000_000))) => {
                        Some(Duration::new(secs, nanos).into())
                    }
                    (Some(_), Some(_)) => {
                        self.faults.fail(b.value.at, "that is a second or more", "add it to `secs`")
                    }
                    _ => None,
                }
            }
            _ => self.expected(node, "a duration", "write seconds, or `{ secs = 1, nanos = 500 }`"),
        }
    }
}
