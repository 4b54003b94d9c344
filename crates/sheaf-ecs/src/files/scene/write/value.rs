//! Writing a value as TOML, with only the fields in which it differs from the one that it inherits.

use std::time::Duration;

use toml_edit::{Array, InlineTable, Value as Toml};

use crate::base::entity::Entity;
use crate::base::error::Result;
use crate::base::schema::{Field, Record, Scalar, Schema, Shape, Value};
use crate::files::scene::plan::same;
use crate::files::scene::read::{NONE, SOME, is_newtype};

/// Holds the function that says what the file calls an entity.
#[derive(Clone, Copy)]
pub(in crate::files::scene) struct TomlEncoder<'a>(
    pub(in crate::files::scene) &'a dyn Fn(Entity) -> Result<String>,
);

pub(super) fn single(key: &str, value: impl Into<Toml>) -> Toml {
    InlineTable::from_iter([(key, value.into())]).into()
}

fn array(items: impl Iterator<Item = Result<Toml>>) -> Result<Toml> {
    items.collect::<Result<Array>>().map(Toml::from)
}

fn has_only_keys(value: &Toml, key: &str) -> bool {
    value.as_inline_table().is_some_and(|table| table.iter().all(|(name, _)| name == key))
}

impl TomlEncoder<'_> {
    /// This mirrors the reader, which takes whatever is left out from the same `base`.
    pub(in crate::files::scene) fn value(
        self,
        value: &Value,
        schema: &Schema,
        base: Option<&Value>,
    ) -> Result<Toml> {
        match (schema.shape(), value) {
            (Shape::Option(_), Value::Option(None)) => Ok(NONE.into()),
            (Shape::Option(item), Value::Option(Some(inner))) => {
                let base =
                    if let Some(Value::Option(base)) = base { base.as_deref() } else { None };
                let inner = self.value(inner, &item, base)?;
                let is_wrapper =
                    inner.as_inline_table().is_some_and(|table| table.contains_key(SOME));
                Ok(if is_wrapper || inner.as_str() == Some(NONE) {
                    single(SOME, inner)
                } else {
                    inner
                })
            }
            (
                Shape::List(item) | Shape::Array(item, _) | Shape::Set(item),
                Value::List(items) | Value::Set(items),
            ) => array(items.iter().map(|one| self.value(one, &item, None))),
            (Shape::Map(key, item), Value::Map(entries)) => {
                let pair = |(k, v): &(Value, Value)| {
                    Ok([self.value(k, &key, None)?, self.value(v, &item, None)?])
                };
                Ok(map(entries.iter().map(pair).collect::<Result<_>>()?, &key))
            }
            (Shape::Record(fields), Value::Record(record)) => {
                let default = base.is_none().then(|| schema.default_value().ok()).flatten();
                self.fields(
                    record,
                    &fields,
                    base.or(default.as_ref()).and_then(|base| base.fields().ok()),
                )
            }
            (Shape::Enum(variants), Value::Variant(name, record)) => {
                let variant = variants.iter().find(|variant| variant.name() == &**name);
                let base = match base {
                    Some(Value::Variant(other, fields)) if other == name => Some(fields),
                    _ => None,
                };
                let payload =
                    self.fields(record, &variant.map_or(Vec::new(), |one| one.fields()), base)?;
                let is_bare = payload.as_inline_table().is_some_and(InlineTable::is_empty);
                Ok(if is_bare { (&**name).into() } else { single(name, payload) })
            }
            (Shape::Scalar(_), _) => self.scalar(value),
            _ => self.any(value),
        }
    }

    fn fields(self, record: &Record, fields: &[Field<'_>], base: Option<&Record>) -> Result<Toml> {
        if is_newtype(fields) {
            let inner = self.field(record, &fields[0], base)?.0;
            return Ok(if has_only_keys(&inner, "0") { single("0", inner) } else { inner });
        }
        if fields.first().is_some_and(|first| first.name() == "0") {
            return self.by_position(record, fields, base);
        }
        let mut table = InlineTable::new();
        for field in fields {
            if let (value, false) = self.field(record, field, base)? {
                table.insert(field.name(), value);
            }
        }
        Ok(table.into())
    }

    pub(super) fn by_position(
        self,
        record: &Record,
        fields: &[Field<'_>],
        base: Option<&Record>,
    ) -> Result<Toml> {
        array(fields.iter().map(|field| Ok(self.field(record, field, base)?.0)))
    }

    /// Writes one field, and says whether its value is the one that it inherits.
    fn field(
        self,
        record: &Record,
        field: &Field<'_>,
        base: Option<&Record>,
    ) -> Result<(Toml, bool)> {
        let value = record.get(field.name()).expect("a value has every field of its schema");
        let default = base.is_none().then(|| field.default_value().ok()).flatten();
        let base = base.and_then(|base| base.get(field.name())).or(default.as_ref());
        Ok((self.value(value, &field.schema(), base)?, base.is_some_and(|base| same(base, value))))
    }

    pub(in crate::files::scene) fn scalar(self, value: &Value) -> Result<Toml> {
        Ok(match *value {
            Value::Bool(flag) => flag.into(),
            Value::F32(number) => {
                // `0.1`, not the double that `0.1f32` is, unless rounding twice would miss it.
                let short =
                    number.to_string().parse().ok().filter(|short: &f64| *short as f32 == number);
                short.unwrap_or(number.into()).into()
            }
            Value::F64(number) => number.into(),
            Value::Char(letter) => letter.to_string().into(),
            Value::String(ref text) => text.into(),
            Value::Entity(entity) => self.0(entity)?.into(),
            Value::Duration(time) => match format!("{}.{:09}", time.as_secs(), time.subsec_nanos())
                .parse()
            {
                Ok(seconds) if Duration::try_from_secs_f64(seconds) == Ok(time) => seconds.into(),
                _ => {
                    let secs = self.scalar(&time.as_secs().into())?;
                    let nanos = i64::from(time.subsec_nanos());
                    InlineTable::from_iter([("secs", secs), ("nanos", nanos.into())]).into()
                }
            },
            _ => match value.as_i128().and_then(|number| i64::try_from(number).ok()) {
                Some(number) => number.into(),
                None => value.to_string().into(),
            },
        })
    }

    fn any(self, value: &Value) -> Result<Toml> {
        let list = |items: &[Value]| array(items.iter().map(|item| self.any(item)));
        let record = |fields: &Record| {
            let entries = fields.iter().map(|(name, field)| Ok((name, self.any(field)?)));
            entries.collect::<Result<InlineTable>>().map(Toml::from)
        };
        Ok(match value {
            Value::Bool(_) | Value::I64(_) | Value::F64(_) | Value::String(_) => {
                self.scalar(value)?
            }
            Value::List(items) => list(items)?,
            Value::Set(items) => single("$set", list(items)?),
            Value::Option(inner) => {
                single("$option", array(inner.iter().map(|one| self.any(one)))?)
            }
            Value::Map(entries) => {
                let pair =
                    |(key, item): &(_, _)| array([key, item].into_iter().map(|one| self.any(one)));
                single("$map", array(entries.iter().map(pair))?)
            }
            Value::Record(fields) if fields.iter().any(|(name, _)| name.starts_with('$')) => {
                single("$record", record(fields)?)
            }
            Value::Record(fields) => record(fields)?,
            Value::Variant(name, fields) => {
                single("$variant", Array::from_iter([(&**name).into(), record(fields)?]))
            }
            _ => single(
                &format!("${}", Scalar::of(value).map_or("", Scalar::name)),
                self.scalar(value)?,
            ),
        })
    }
}

/// A table if every key can be a table's, and otherwise an array of pairs.
fn map(pairs: Vec<[Toml; 2]>, key: &Schema) -> Toml {
    let is_simple = matches!(key.shape(), Shape::Scalar(_) | Shape::Enum(_));
    let text = |[key, _]: &[Toml; 2]| {
        let text = key.as_str().map(str::to_owned).or(key.as_integer().map(|n| n.to_string()));
        text.filter(|_| is_simple)
    };
    match pairs.iter().map(text).collect::<Option<Vec<_>>>() {
        Some(keys) => {
            InlineTable::from_iter(keys.into_iter().zip(pairs.into_iter().map(|[_, item]| item)))
                .into()
        }
        None => Array::from_iter(pairs.into_iter().map(Array::from_iter)).into(),
    }
}
