//! Reads a cell as a value of a schema. The library then checks its ranges and fills in defaults.

use sheaf_ecs::schema::{Field, Record, Scalar, Shape, Variant};
use sheaf_ecs::{Entity, Schema, Value};

use super::cell::{Cell, too_deep};
use super::labels::Label;
use super::numbers::{Notation, flag, number};
use crate::error::{Quoted, TableError};
use crate::layout::{SCALARS, SOME, VARIANT, is_nullable, only_field, schemas_of};

/// A little more than any value can have, so that the library's own limit is the one that binds.
const MOST_DEPTH: usize = 300;

type Read<T = Value> = Result<T, TableError>;

/// Finds the entity that a label stands for. The flag says that it may be a key of a set or a map.
pub(super) type Resolve<'a> = &'a dyn Fn(&Label, bool) -> Read<Entity>;

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    notation: Notation,
    resolve: Resolve<'a>,
    is_in_key: bool,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(notation: Notation, resolve: Resolve<'a>) -> Self {
        Self { notation, resolve, is_in_key: false, depth: 0 }
    }

    pub(super) fn read(mut self, schema: &Schema, cell: &Cell<'_>) -> Read {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err(too_deep());
        }
        let shape = schema.shape();
        match (&shape, cell) {
            (Shape::Record(fields), _) => self.record(fields, cell).map(Value::Record),
            (Shape::Option(_), Cell::Null) => Ok(Value::Option(None)),
            (Shape::Option(item), _) if !is_nullable(item) => {
                Ok(Some(self.read(item, cell)?).into())
            }
            (Shape::Scalar(scalar), _) => self.scalar(*scalar, cell),
            (Shape::Any, _) => Self { is_in_key: true, ..self }.any_or_json(cell),
            (Shape::Enum(_), Cell::Text(name) | Cell::String(name)) if !starts_as_json(name) => {
                self.composite(&shape, &Cell::Object(vec![(name.trim().into(), Cell::Missing)]))
            }
            (_, Cell::Text(text) | Cell::String(text)) => match Cell::of_json(text)? {
                Cell::String(_) if matches!(shape, Shape::Enum(_)) => {
                    self.read(schema, &Cell::of_json(text)?)
                }
                parsed => self.composite(&shape, &parsed),
            },
            _ => self.composite(&shape, cell),
        }
    }

    fn composite(self, shape: &Shape<'_>, cell: &Cell<'_>) -> Read {
        let in_key = Self { is_in_key: true, ..self };
        match (shape, cell) {
            (Shape::Option(item), Cell::Object(members)) => match &**members {
                [(name, inner)] if name == SOME => Ok(Some(self.read(item, inner)?).into()),
                _ => Err(expected(r#"`{"Some": ...}`"#, cell)),
            },
            (Shape::Option(_), _) => Err(expected(r#"`{"Some": ...}`"#, cell)),
            (Shape::List(item) | Shape::Array(item, _), Cell::List(items)) => {
                self.list(item, items)
            }
            (Shape::Set(item), Cell::List(items)) => in_key.list(item, items),
            (Shape::Map(key, item), Cell::Object(members)) => {
                let entries = members.iter().map(|(name, member)| {
                    let name = Cell::String(name.as_ref().into());
                    Ok((in_key.read(key, &name)?, self.read(item, member)?))
                });
                entries.collect::<Read<_>>().map(Value::Map)
            }
            (Shape::Map(key, item), Cell::List(entries)) => {
                let entries = entries.iter().map(|entry| {
                    let [first, second] = pair(entry)?;
                    Ok((in_key.read(key, first)?, self.read(item, second)?))
                });
                entries.collect::<Read<_>>().map(Value::Map)
            }
            (Shape::Enum(variants), _) => self.variant(variants, cell),
            (Shape::Map(..), _) => Err(expected("a map", cell)),
            _ => Err(expected("a list", cell)),
        }
    }

    fn list(self, item: &Schema, cells: &[Cell<'_>]) -> Read {
        let mut items = Vec::with_capacity(cells.len());
        for cell in cells {
            items.push(self.read(item, cell)?);
        }
        Ok(Value::List(items))
    }

    fn record(self, fields: &[Field<'_>], cell: &Cell<'_>) -> Read<Record> {
        if let Some(only) = only_field(fields) {
            return Ok(Record::from_iter([("0", self.read(&only, cell)?)]));
        }
        let mut record = Vec::with_capacity(fields.len());
        match cell {
            Cell::Object(members) => {
                for (name, member) in members {
                    let field = field_named(fields, name)?;
                    record.push((field.name(), self.read(&field.schema(), member)?));
                }
            }
            Cell::List(items) if items.len() == fields.len() => {
                for (field, item) in fields.iter().zip(items) {
                    record.push((field.name(), self.read(&field.schema(), item)?));
                }
            }
            Cell::Text(text) | Cell::String(text) if text.trim_start().starts_with(['{', '[']) => {
                return self.record(fields, &Cell::of_json(text)?);
            }
            _ if fields.is_empty() && flag(cell).is_ok_and(|flag| flag) => {}
            _ => return Err(expected(&format!("a struct of {} fields", fields.len()), cell)),
        }
        Ok(record.into_iter().collect())
    }

    /// The member that names the variant can be left out, as in `{"Sail": payload}`.
    fn variant(self, variants: &[Variant<'_>], cell: &Cell<'_>) -> Read {
        let Cell::Object(members) = cell else { return Err(expected("a variant", cell)) };
        let member = |name: &str| members.iter().find(|one| one.0 == name).map(|one| &one.1);
        let tag = member(VARIANT).filter(|_| variants.iter().all(|one| one.name() != VARIANT));
        let name = match (tag, &**members) {
            (Some(tag), _) => tag.text().ok_or_else(|| expected("a variant's name", tag))?,
            (None, [(name, _)]) => name,
            (None, _) => return Err(expected("a variant", cell)),
        };
        let is_other = |own: &str| own != name && own != VARIANT;
        if let Some((other, _)) = members.iter().find(|one| is_other(&one.0) && !one.1.is_blank()) {
            let problem = format!("the variant is {}, but {} is set", Quoted(name), Quoted(other));
            return Err(TableError::new(problem, "leave the other variants null"));
        }
        let answers =
            |one: &&Variant<'_>| one.name() == name || one.aliases().iter().any(|a| a == name);
        let fields = variants.iter().find(answers).map(Variant::fields).unwrap_or_default();
        // The library knows best what to say of an unknown variant.
        let is_known = variants.iter().any(|one| answers(&one));
        let payload = match member(name).filter(|_| is_known) {
            None | Some(Cell::Missing) => Record::default(),
            Some(Cell::Null) if fields.is_empty() => Record::default(),
            Some(payload) => self.record(&fields, payload)?,
        };
        Ok(Value::Variant(name.into(), payload))
    }

    fn scalar(self, scalar: Scalar, cell: &Cell<'_>) -> Read {
        match (scalar, cell) {
            (Scalar::Bool, _) => flag(cell).map(Value::Bool),
            (Scalar::Entity, _) => self.entity(cell).map(Value::Entity),
            (Scalar::String | Scalar::Char, _) => string(cell).map(Value::String),
            _ => number(cell, scalar, self.notation),
        }
    }

    pub(super) fn entity(self, cell: &Cell<'_>) -> Read<Entity> {
        (self.resolve)(&Label::of(cell, self.notation)?, self.is_in_key)
    }

    fn any_or_json(self, cell: &Cell<'_>) -> Read {
        let Cell::Text(text) = cell else { return self.any(cell) };
        match Cell::of_json(text) {
            Ok(parsed) => self.any(&parsed),
            Err(error) if starts_as_json(text) => Err(error),
            Err(_) => self.any(cell),
        }
    }

    /// A value that has no schema.
    fn any(self, cell: &Cell<'_>) -> Read {
        match cell {
            Cell::Missing | Cell::Null => Ok(Value::Option(None)),
            Cell::Bool(flag) => Ok(Value::Bool(*flag)),
            Cell::Float(number) => Ok(Value::F64(*number)),
            Cell::Digits(digits) if digits.contains(['.', 'e', 'E']) => {
                self.scalar(Scalar::F64, cell)
            }
            Cell::Integer(_) | Cell::Digits(_) => {
                let wide = self.scalar(Scalar::I128, cell)?;
                let narrow = wide.to().map(Value::I64).or_else(|_| wide.to().map(Value::U64));
                Ok(narrow.unwrap_or(wide))
            }
            Cell::Text(text) | Cell::String(text) => Ok(text.as_ref().into()),
            Cell::List(items) => self.any_list(items).map(Value::List),
            Cell::Object(members) => match &**members {
                [(tag, inner)] if tag.starts_with('$') => self.tagged(&tag[1..], inner),
                _ => self.any_record(cell).map(Value::Record),
            },
        }
    }

    fn tagged(self, tag: &str, cell: &Cell<'_>) -> Read {
        match (tag, cell) {
            ("none", _) => Ok(Value::Option(None)),
            ("some", _) => Ok(Some(self.any(cell)?).into()),
            ("set", Cell::List(items)) => self.any_list(items).map(Value::Set),
            ("map", Cell::List(entries)) => {
                let entries = entries.iter().map(|entry| {
                    let [key, item] = pair(entry)?;
                    Ok((self.any(key)?, self.any(item)?))
                });
                entries.collect::<Read<_>>().map(Value::Map)
            }
            ("record", _) => self.any_record(cell).map(Value::Record),
            ("variant", Cell::Object(members)) if members.len() == 1 => {
                Ok(Value::Variant(members[0].0.as_ref().into(), self.any_record(&members[0].1)?))
            }
            _ => {
                let scalar =
                    SCALARS.iter().find(|scalar| scalar.name() == tag).ok_or_else(|| {
                        let problem = format!("{} is not a tag that {cell} can have", Quoted(tag));
                        TableError::new(
                            problem,
                            r#"write a record with such a name as `{"$record": ...}`"#,
                        )
                    })?;
                Ok(schemas_of(*scalar).0.conform(self.scalar(*scalar, cell)?)?)
            }
        }
    }

    fn any_list(self, cells: &[Cell<'_>]) -> Read<Vec<Value>> {
        let mut items = Vec::with_capacity(cells.len());
        for cell in cells {
            items.push(self.any(cell)?);
        }
        Ok(items)
    }

    fn any_record(self, cell: &Cell<'_>) -> Read<Record> {
        let Cell::Object(members) = cell else { return Err(expected("an object", cell)) };
        let mut fields = Vec::with_capacity(members.len());
        for (name, member) in members {
            fields.push((&**name, self.any(member)?));
        }
        Ok(fields.into_iter().collect())
    }
}

/// A tool that guesses types makes integers of some text, and those spell it still.
pub(super) fn string(cell: &Cell<'_>) -> Read<String> {
    match cell {
        Cell::Text(text) | Cell::String(text) | Cell::Digits(text) => Ok(text.to_string()),
        Cell::Integer(number) => Ok(number.to_string()),
        _ => Err(expected("text", cell)),
    }
}

fn starts_as_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[', '"'])
}

/// The key and the value of a map's entry.
fn pair<'c, 'a>(entry: &'c Cell<'a>) -> Read<[&'c Cell<'a>; 2]> {
    match entry {
        Cell::List(parts) if parts.len() == 2 => Ok([&parts[0], &parts[1]]),
        Cell::Object(parts) if parts.len() == 2 && parts[0].0 == "value" => {
            Ok([&parts[1].1, &parts[0].1])
        }
        Cell::Object(parts) if parts.len() == 2 => Ok([&parts[0].1, &parts[1].1]),
        _ => Err(expected("a key and a value", entry)),
    }
}

fn field_named<'f, 's>(fields: &'f [Field<'s>], name: &str) -> Read<&'f Field<'s>> {
    let answers = |one: &&Field<'_>| one.name() == name || one.aliases().iter().any(|a| a == name);
    fields.iter().find(answers).ok_or_else(|| {
        let known: Vec<_> = fields.iter().map(Field::name).collect();
        let help = format!("the fields are `{}`", known.join("`, `"));
        TableError::new(format!("unknown field {}", Quoted(name)), help)
    })
}

pub(super) fn expected(what: &str, cell: &Cell<'_>) -> TableError {
    TableError::new(format!("expected {what}, found {cell}"), "an export shows how to write one")
}
