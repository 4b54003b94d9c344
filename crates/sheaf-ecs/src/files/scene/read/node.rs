//! One view of a TOML value, whether it was written inline, with dots or under a header.

use toml_edit::{Array, ArrayOfTables, Document, Item, TableLike, Value};

use crate::files::scene::error::Span;

#[derive(Clone, Copy)]
pub(in crate::files::scene) struct TomlNode<'a> {
    pub(super) form: NodeForm<'a>,
    pub(in crate::files::scene) at: Span,
}

#[derive(Clone, Copy)]
pub(super) enum NodeForm<'a> {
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
pub(in crate::files::scene) struct TomlEntry<'a> {
    pub(super) name: &'a str,
    /// Where the name is.
    pub(super) at: Span,
    pub(in crate::files::scene) value: TomlNode<'a>,
}

impl<'a> TomlNode<'a> {
    pub(in crate::files::scene) fn root(document: &'a Document<String>) -> Self {
        Self { form: NodeForm::Table(document.as_table()), at: Span::default() }
    }

    /// `near` is for a table that is only implied.
    fn of_item(item: &'a Item, near: Span) -> Self {
        match item {
            Item::Value(value) => Self::of_value(value, near),
            Item::Table(table) => Self { form: NodeForm::Table(table), at: near },
            Item::ArrayOfTables(tables) => Self { form: NodeForm::Tables(tables), at: near },
            Item::None => unreachable!("a table does not list empty items"),
        }
    }

    fn of_value(value: &'a Value, near: Span) -> Self {
        let form = match value {
            Value::String(text) => NodeForm::Text(text.value()),
            Value::Integer(number) => NodeForm::Integer(*number.value()),
            Value::Float(number) => NodeForm::Float(*number.value()),
            Value::Boolean(flag) => NodeForm::Bool(*flag.value()),
            Value::Datetime(_) => NodeForm::Date,
            Value::Array(items) => NodeForm::Array(items),
            Value::InlineTable(table) => NodeForm::Table(table),
        };
        Self { form, at: value.span().map_or(near, Span::from) }
    }

    pub(in crate::files::scene) fn entries(self) -> Option<Vec<TomlEntry<'a>>> {
        let NodeForm::Table(table) = self.form else { return None };
        let entry = |(name, item)| {
            let at = table.key(name).and_then(|key| key.span()).map_or(self.at, Span::from);
            TomlEntry { name, at, value: Self::of_item(item, at) }
        };
        Some(table.iter().map(entry).collect())
    }

    pub(in crate::files::scene) fn items(self) -> Option<Vec<Self>> {
        match self.form {
            NodeForm::Array(items) => {
                Some(items.iter().map(|v| Self::of_value(v, self.at)).collect())
            }
            NodeForm::Tables(tables) => {
                let at = |table: &toml_edit::Table| table.span().map_or(self.at, Span::from);
                Some(
                    tables
                        .iter()
                        .map(|one| Self { form: NodeForm::Table(one), at: at(one) })
                        .collect(),
                )
            }
            _ => None,
        }
    }

    /// A few words on what it is.
    pub(super) fn summary(self) -> String {
        match self.form {
            NodeForm::Table(_) => "a table".to_owned(),
            NodeForm::Array(items) => format!("an array of {}", items.len()),
            NodeForm::Tables(_) => "an array of tables".to_owned(),
            NodeForm::Text(text) if text.len() > 40 => "a string".to_owned(),
            NodeForm::Text(text) => format!("the string {text:?}"),
            NodeForm::Integer(number) => format!("the number {number}"),
            NodeForm::Float(number) => format!("the number {number:?}"),
            NodeForm::Bool(flag) => format!("`{flag}`"),
            NodeForm::Date => "a date or a time".to_owned(),
        }
    }
}

impl<'a> TomlEntry<'a> {
    /// The name, as if it were a string value.
    pub(super) fn key(self) -> TomlNode<'a> {
        TomlNode { form: NodeForm::Text(self.name), at: self.at }
    }
}
