//! Walking into a value beside its schema, and changing one part as an editor asks.

use std::str::FromStr;
use std::time::Duration;

use sheaf_ecs::schema::{Scalar, Shape};
use sheaf_ecs::{Entity, Schema, Value};

use crate::names::NamedWorld;
use crate::protocol::{Action, Refusal, Result, Step, refuse};

/// What the schema says of one place. Inside a `Value` field it says nothing.
#[derive(Default)]
pub(crate) struct About {
    schema: Option<Schema>,
    pub(crate) doc: String,
    pub(crate) min: Option<Value>,
    pub(crate) max: Option<Value>,
}

impl About {
    pub(crate) fn of(schema: &Schema) -> Self {
        Self { schema: Some(schema.clone()), ..Self::default() }
    }

    pub(crate) fn shape(&self) -> Shape<'_> {
        self.schema.as_ref().map_or(Shape::Any, Schema::shape)
    }

    /// What it says of the part of `value` that `step` leads to.
    pub(crate) fn after(&self, value: &Value, step: &Step) -> Self {
        let fields = match (self.shape(), value) {
            (Shape::Record(fields), _) => fields,
            (Shape::Enum(variants), Value::Variant(name, _)) => {
                let variant = variants.iter().find(|variant| variant.name() == &**name);
                variant.map(|variant| variant.fields()).unwrap_or_default()
            }
            (Shape::Option(inner) | Shape::List(inner) | Shape::Array(inner, _), _) => {
                return Self { min: self.min.clone(), max: self.max.clone(), ..Self::of(&inner) };
            }
            (Shape::Set(inner), _) => return Self::of(&inner),
            (Shape::Map(key, item), _) => {
                return Self::of(if let Step::Key(_) = step { &key } else { &item });
            }
            _ => Vec::new(),
        };
        let field = fields.iter().find(|f| matches!(step, Step::Field(name) if name == f.name()));
        field.map_or_else(Self::default, |field| Self {
            schema: Some(field.schema()),
            doc: field.doc().to_owned(),
            min: field.min().cloned(),
            max: field.max().cloned(),
        })
    }

    /// The type's default, or the nearest end of a range that leaves that out.
    fn fresh(&self) -> Result<Value> {
        let Some(schema) = &self.schema else { return refuse("this value has no type to follow") };
        let value = schema.default_value()?;
        let number = value.as_f64();
        let low = self.min.as_ref().filter(|min| number.is_some() && number < min.as_f64());
        let high = self.max.as_ref().filter(|max| number > max.as_f64());
        Ok(low.or(high).cloned().unwrap_or(value))
    }

    /// A value for a set or for a map's key that is none of `taken`.
    fn unused(&self, taken: &[&Value]) -> Result<Value> {
        let (default, tries) = (self.fresh()?, 1..=taken.len());
        let others: Vec<Value> = match self.shape() {
            Shape::Scalar(Scalar::Bool) => vec![true.into()],
            Shape::Scalar(Scalar::String) => tries.map(|n| format!("new {n}").into()).collect(),
            Shape::Scalar(Scalar::Char) => ('a'..).take(taken.len()).map(Value::from).collect(),
            Shape::Scalar(_) => tries.map(Value::from).collect(),
            Shape::Enum(all) => all.iter().map(|v| Value::variant(v.name(), [])).collect(),
            _ => Vec::new(),
        };
        let taken: std::collections::HashSet<_> = taken.iter().map(|v| v.to_string()).collect();
        let others = others.iter().filter_map(|v| self.schema.as_ref()?.conform(v).ok());
        let unused = [default].into_iter().chain(others).find(|v| !taken.contains(&v.to_string()));
        unused.ok_or_else(|| Refusal("the default key is in use: change that entry first".into()))
    }
}

impl Step {
    pub(crate) fn enter<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        match (self, value) {
            (Self::Field(name), Value::Record(all) | Value::Variant(_, all)) => all.get(name),
            (Self::Item(at), Value::List(items) | Value::Set(items)) => items.get(*at),
            (Self::Item(at), Value::Map(entries)) => Some(&entries.get(*at)?.1),
            (Self::Key(at), Value::Map(entries)) => Some(&entries.get(*at)?.0),
            (Self::Inside, Value::Option(inner)) => inner.as_deref(),
            _ => None,
        }
    }

    fn enter_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
        match (self, value) {
            (Self::Field(name), Value::Record(all) | Value::Variant(_, all)) => all.get_mut(name),
            (Self::Item(at), Value::List(items) | Value::Set(items)) => items.get_mut(*at),
            (Self::Item(at), Value::Map(entries)) => Some(&mut entries.get_mut(*at)?.1),
            (Self::Key(at), Value::Map(entries)) => Some(&mut entries.get_mut(*at)?.0),
            (Self::Inside, Value::Option(inner)) => inner.as_deref_mut(),
            _ => None,
        }
    }
}

fn gone() -> Refusal {
    Refusal("that field is gone: the value has changed since the page showed it".into())
}

/// The path and the new value of the smallest part of `whole` that must be written for `action`.
/// Writing no more than that keeps skipped fields, and what systems write to the other fields.
pub(crate) fn rewrite(
    world: &NamedWorld,
    schema: &Schema,
    whole: &Value,
    steps: &[Step],
    action: &Action,
) -> Result<(String, Value)> {
    let (mut about, mut value) = (About::of(schema), whole);
    let (mut path, mut part, mut rest) = (String::new(), whole, steps);
    let mut addressable = true;
    for (taken, step) in steps.iter().enumerate() {
        let key = key_in_path(value, step);
        // A set's element and a map's key are written with the whole, since they decide its order.
        addressable &= key.is_some() || !matches!(value, Value::Set(_) | Value::Map(_));
        addressable &= !matches!(about.shape(), Shape::Any);
        about = about.after(value, step);
        value = step.enter(value).ok_or_else(gone)?;
        match step {
            Step::Field(name) if addressable && path.is_empty() => path += name,
            Step::Field(name) if addressable => path += &format!(".{name}"),
            Step::Item(at) if addressable => {
                path += &format!("[{}]", key.unwrap_or(at.to_string()))
            }
            _ => continue,
        }
        (part, rest) = (value, &steps[taken + 1..]);
    }
    let mut part = part.clone();
    let place = rest.iter().try_fold(&mut part, |value, step| step.enter_mut(value));
    act(world, &about, place.ok_or_else(gone)?, action)?;
    Ok((path, part))
}

/// How a path names the entry of a map that `step` leads to, if it can.
fn key_in_path(value: &Value, step: &Step) -> Option<String> {
    let (Value::Map(entries), Step::Item(at)) = (value, step) else { return None };
    match &entries.get(*at)?.0 {
        Value::String(key) => {
            Some(format!("\"{}\"", key.replace('\\', "\\\\").replace('"', "\\\"")))
        }
        key @ (Value::Bool(_) | Value::Entity(_)) if *key != Entity::DANGLING.into() => {
            Some(key.to_string())
        }
        key => key.as_i128().map(|key| key.to_string()),
    }
}

fn act(world: &NamedWorld, about: &About, place: &mut Value, action: &Action) -> Result<()> {
    let (item, key) = (about.after(place, &Step::Item(0)), about.after(place, &Step::Key(0)));
    match (action, place) {
        (Action::Set(text), place) => *place = parse(world, place, text)?,
        (Action::Variant(new), Value::Variant(old, _)) if **old == **new => {}
        (Action::Variant(name), place @ Value::Variant(..)) => *place = Value::variant(name, []),
        (Action::Present(true), Value::Option(Some(_))) => {}
        (Action::Present(true), Value::Option(inner)) => *inner = Some(Box::new(item.fresh()?)),
        (Action::Present(false), Value::Option(inner)) => *inner = None,
        (Action::Push, Value::List(items)) => items.push(item.fresh()?),
        (Action::Push, Value::Set(items)) => {
            items.push(item.unused(&items.iter().collect::<Vec<_>>())?);
        }
        (Action::Push, Value::Map(entries)) => {
            let key = key.unused(&entries.iter().map(|(key, _)| key).collect::<Vec<_>>())?;
            entries.push((key, item.fresh()?));
        }
        (Action::Delete(at), Value::List(items) | Value::Set(items)) if *at < items.len() => {
            items.remove(*at);
        }
        (Action::Delete(at), Value::Map(entries)) if *at < entries.len() => {
            entries.remove(*at);
        }
        _ => return Err(gone()),
    }
    Ok(())
}

/// A scalar as its editor shows it. [`parse`] gives the same value back.
pub(crate) fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Char(letter) => letter.to_string(),
        Value::Entity(Entity::DANGLING) => String::new(),
        Value::Duration(time) => {
            let text = format!("{}.{:09}", time.as_secs(), time.subsec_nanos());
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        other => other.to_string(),
    }
}

/// Reads `text` as a scalar of the same type as `like`.
fn parse(world: &NamedWorld, like: &Value, text: &str) -> Result<Value> {
    fn read<T: FromStr + Into<Value>>(text: &str, expected: &str) -> Result<Value> {
        let problem = |_| Refusal(format!("`{text}` is not {expected}"));
        text.parse::<T>().map(Into::into).map_err(problem)
    }
    let word = text.trim();
    macro_rules! integer {
        ($ty:ty) => {
            read::<$ty>(word, &format!("a whole number from {} to {}", <$ty>::MIN, <$ty>::MAX))
        };
    }
    let value = match like {
        Value::Bool(_) => read::<bool>(word, "`true` or `false`"),
        Value::U8(_) => integer!(u8),
        Value::U16(_) => integer!(u16),
        Value::U32(_) => integer!(u32),
        Value::U64(_) => integer!(u64),
        Value::U128(_) => integer!(u128),
        Value::I8(_) => integer!(i8),
        Value::I16(_) => integer!(i16),
        Value::I32(_) => integer!(i32),
        Value::I64(_) => integer!(i64),
        Value::I128(_) => integer!(i128),
        Value::F32(_) => read::<f32>(word, "a number"),
        Value::F64(_) => read::<f64>(word, "a number"),
        Value::Char(_) => read::<char>(text, "one character"),
        Value::String(_) => Ok(text.into()),
        Value::Entity(_) if word.is_empty() => Ok(Entity::DANGLING.into()),
        Value::Entity(_) => world.entity_named(word).map(Value::from),
        Value::Duration(_) => match seconds(word) {
            Some(time) => Ok(time.into()),
            None => refuse(format!("`{word}` is not a number of seconds from 0 up")),
        },
        _ => Err(gone()),
    }?;
    if value.as_f64().is_some_and(f64::is_infinite) && word.contains(|c: char| c.is_ascii_digit()) {
        return refuse(format!("`{word}` is too large for this field; infinity is written `inf`"));
    }
    Ok(value)
}

/// Plain decimals are read exactly, which a float would not do for a long time.
fn seconds(text: &str) -> Option<Duration> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = fraction.len() <= 9 && fraction.bytes().all(|byte| byte.is_ascii_digit());
    match (whole.parse(), format!("{fraction:0<9}").parse()) {
        (Ok(seconds), Ok(nanos)) if digits => Some(Duration::new(seconds, nanos)),
        _ => Duration::try_from_secs_f64(text.parse().ok()?).ok(),
    }
}
