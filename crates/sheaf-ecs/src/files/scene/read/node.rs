//! One view of a TOML value, whether it was written inline, with dots or under a header.

use toml_edit::{Array, ArrayOfTables, Document, Item, TableLike, Value};

use crate::files::scene::error::Span;

#[derive(Clone, Copy)]
pub(in crate::files::scene) struct Node<'a> {
    pub(super) form: Form<'a>,
    pub(in crate::files::scene) at: Span,
}

#[derive(Clone, Copy)]
pub(super) enum Form<'a> {
    Table(&'a dyn TableLike),
    Array(&'a Array),
    Tables(&'a ArrayOfTables),
    Text(&'a str),
    Integer(i64),
    Float(f64),
    Bool(bool),
    Date,
}

#[derive(Clone, Copy)]
pub(in crate::files::scene) struct Entry<'a> {
    pub(super) name: &'a str,
    /// Where the name is.
    pub(super) at: Span,
    pub(in crate::files::scene) value: Node<'a>,
}

impl<'a> Node<'a> {
    pub(in crate::files::scene) fn root(document: &'a Document<String>) -> Self {
        Self { form: Form::Table(document.as_table()), at: Span::default() }
    }

    /// `near` is for a table that is only implied.
    fn of_item(item: &'a Item, near: Span) -> Self {
        match item {
            Item::Value(value) => Self::of_value(value, near),
            Item::Table(table) => Self { form: Form::Table(table), at: near },
            Item::ArrayOfTables(tables) => Self { form: Form::Tables(tables), at: near },
            Item::None => unreachable!("a table does not list empty items"),
        }
    }

    fn of_value(value: &'a Value, near: Span) -> Self {
        let form = match value {
            Value::String(text) => Form::Text(text.value()),
            Value::Integer(number) => Form::Integer(*number.value()),
            Value::Float(number) => Form::Float(*number.value()),
            Value::Boolean(flag) => Form::Bool(*flag.value()),
            Value::Datetime(_) => Form::Date,
            Value::Array(items) => Form::Array(items),
            Value::InlineTable(table) => Form::Table(table),
        };
        Self { form, at: value.span().map_or(near, Span::from) }
    }

    pub(in crate::files::scene) fn entries(self) -> Option<Vec<Entry<'a>>> {
        let Form::Table(table) = self.form else { return None };
        let entry = |(name, item)| {
            let at = table.key(name).and_then(|key| key.span()).map_or(self.at, Span::from);
            Entry { name, at, value: Self::of_item(item, at) }
        };
        Some(table.iter().map(entry).collect())
    }

    pub(in crate::files::scene) fn items(self) -> Option<Vec<Self>> {
        match self.form {
            Form::Array(items) => Some(items.iter().map(|v| Self::of_value(v, self.at)).collect()),
            Form::Tables(tables) => {
                let at = |table: &toml_edit::Table| table.span().map_or(self.at, Span::from);
                Some(
                    tables.iter().map(|one| Self { form: Form::Table(one), at: at(one) }).collect(),
                )
            }
            _ => None,
        }
    }

    /// A few words on what it is.
    pub(super) fn summary(self) -> String {
        match self.form {
            Form::Table(_) => "a table".to_owned(),
            Form::Array(items) => format!("an array of {}", items.len()),
            Form::Tables(_) => "an array of tables".to_owned(),
            Form::Text(text) if text.len() > 40 => "a string".to_owned(),
            Form::Text(text) => format!("the string {text:?}"),
            Form::Integer(number) => format!("the number {number}"),
            Form::Float(number) => format!("the number {number:?}"),
            Form::Bool(flag) => format!("`{flag}`"),
            Form::Date => "a date or a time".to_owned(),
        }
    }
}

impl<'a> Entry<'a> {
    /// The name, as if it were a string value.
    pub(super) fn key(self) -> Node<'a> {
        Node { form: Form::Text(self.name), at: self.at }
    }
}
