//! Reading a value that has no schema: a `Value` field, or one that goes through serde.
//!
//! What TOML has no form for is a table with one key that starts with `$`, such as `{ "$u8" = 3 }`.

use super::SceneReader;
use super::node::{NodeForm, TomlEntry, TomlNode};
use super::value::read_each;
use crate::base::schema::{Record, Scalar, Value};

impl SceneReader<'_> {
    pub(super) fn any(&mut self, node: TomlNode<'_>) -> Option<Value> {
        self.spend(0, 1, node.at)?;
        Some(match (node.form, node.entries().as_deref()) {
            (NodeForm::Text(text), _) => text.into(),
            (NodeForm::Integer(number), _) => number.into(),
            (NodeForm::Float(number), _) => number.into(),
            (NodeForm::Bool(flag), _) => flag.into(),
            (_, Some([only])) if only.name.starts_with('$') => self.tagged(*only)?,
            (_, Some(_)) => self.any_record(node)?.into(),
            _ => Value::List(self.any_list(node)?),
        })
    }

    fn any_list(&mut self, node: TomlNode<'_>) -> Option<Vec<Value>> {
        let items = node.items().or_else(|| self.expected(node, "an array", "write one"))?;
        read_each(items, |item| self.any(item))
    }

    fn any_record(&mut self, node: TomlNode<'_>) -> Option<Record> {
        let entries = node.entries().or_else(|| self.expected(node, "a table", "write one"))?;
        let field = |entry: &TomlEntry<'_>| self.any(entry.value);
        let values: Vec<_> = entries.iter().map(field).collect();
        entries.iter().zip(values).map(|(entry, value)| Some((entry.name, value?))).collect()
    }

    fn tagged(&mut self, TomlEntry { name, at, value }: TomlEntry<'_>) -> Option<Value> {
        let tag = &name[1..];
        if let Some(scalar) = Scalar::ALL.iter().find(|scalar| scalar.name() == tag) {
            return self.scalar(value, *scalar);
        }
        match (tag, value.few_items().as_deref()) {
            ("record", _) => self.any_record(value).map(Value::Record),
            ("set", _) => self.any_list(value).map(Value::Set),
            ("option", Some([])) => Some(Value::Option(None)),
            ("option", Some([inner])) => Some(Some(self.any(*inner)?).into()),
            ("variant", Some([TomlNode { form: NodeForm::Text(name), .. }, fields])) => {
                Some(Value::Variant((*name).into(), self.any_record(*fields)?))
            }
            ("map", Some(_)) => {
                let pair = |node: TomlNode<'_>| match node.few_items().as_deref() {
                    Some(&[key, item]) => self.any(key).zip(self.any(item)),
                    _ => self.expected(node, "a pair", "write `[key, value]`"),
                };
                value.items()?.map(pair).collect::<Option<_>>().map(Value::Map)
            }
            _ => {
                let help = "write a scalar's type such as `$u8` or `$Entity`, `$option = [x]`, \
                            `$set = [..]`, `$map = [[k, v]]`, `$variant = [name, {..}]` or `$record`";
                self.faults.fail(at, format_args!("`{name}` does not describe this value"), help)
            }
        }
    }
}
