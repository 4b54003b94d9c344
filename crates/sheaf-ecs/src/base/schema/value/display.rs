//! Shows values much as Rust writes them.

use std::fmt::{self, Display, Formatter};

use super::{Record, Value};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::U128(value) => value.fmt(f),
            Self::F32(value) => write!(f, "{value:?}"),
            Self::F64(value) => write!(f, "{value:?}"),
            Self::Char(value) => write!(f, "{value:?}"),
            Self::String(value) => write!(f, "{value:?}"),
            Self::Entity(value) => value.fmt(f),
            Self::Duration(value) => write!(f, "{value:?}"),
            Self::Option(None) => f.write_str("None"),
            Self::Option(Some(value)) => write!(f, "Some({value})"),
            Self::List(items) => series(f, "[", items, "]", |f, item| item.fmt(f)),
            Self::Set(items) => series(f, "{", items, "}", |f, item| item.fmt(f)),
            Self::Map(entries) => series(f, "{", entries, "}", |f, (k, v)| write!(f, "{k}: {v}")),
            Self::Record(fields) => record(f, "{ ", fields),
            Self::Variant(name, fields) if fields.is_empty() => f.write_str(name),
            Self::Variant(name, fields) => {
                f.write_str(name).and_then(|()| record(f, " { ", fields))
            }
            integer => integer.as_i128().iter().try_for_each(|number| number.fmt(f)),
        }
    }
}

fn record(f: &mut Formatter<'_>, open: &str, fields: &Record) -> fmt::Result {
    if fields.iter().all(|(name, _)| name.starts_with(|first: char| first.is_ascii_digit())) {
        return series(f, "(", &fields.0, ")", |f, (_, value)| value.fmt(f));
    }
    series(f, open, &fields.0, " }", |f, (name, value)| write!(f, "{name}: {value}"))
}

fn series<T>(
    f: &mut Formatter<'_>,
    open: &str,
    items: &[T],
    close: &str,
    show: fn(&mut Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(open)?;
    for (position, item) in items.iter().enumerate() {
        f.write_str(if position == 0 { "" } else { ", " })?;
        show(f, item)?;
    }
    f.write_str(close)
}

/// A map's key as a step of a path, in its brackets.
pub(in crate::base::schema) struct KeyStep<'a>(pub(in crate::base::schema) &'a Value);

impl KeyStep<'_> {
    /// What the step says once its brackets and quotes are gone.
    pub(in crate::base::schema) fn text(&self) -> String {
        match self.0 {
            Value::String(text) => text.clone(),
            Value::Char(letter) => letter.to_string(),
            other => other.to_string(),
        }
    }
}

impl Display for KeyStep<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = self.text();
        if matches!(self.0, Value::String(_)) || text.contains([']', '"']) {
            write!(f, "[\"{}\"]", text.replace('\\', "\\\\").replace('"', "\\\""))
        } else {
            write!(f, "[{text}]")
        }
    }
}
