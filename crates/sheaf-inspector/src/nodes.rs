//! Turns a value and its schema into the tree of editors that the page draws.

use serde::Serialize;
use sheaf_ecs::schema::{Scalar, Shape};
use sheaf_ecs::{Entity, Schema, Value};

use crate::names::NamedWorld;
use crate::protocol::Step;
use crate::values::{About, text_of};

/// The most elements of one collection that a page can ask for.
const MAX_ITEMS: usize = 2000;
/// Longer text is shown in part, and cannot be edited.
const MAX_TEXT_BYTES: usize = 64 * 1024;

#[derive(Default, Serialize)]
pub(crate) struct Node {
    /// A scalar's Rust name, or `record`, `enum`, `option`, `array`, `list`, `map` or `other`.
    kind: &'static str,
    /// How to get here from the parent.
    step: Option<Step>,
    doc: String,
    /// A scalar's value, an enum's variant, or `Some` or `None`.
    text: String,
    /// Whether the selected entities differ here. The rest describes the first of them.
    mixed: bool,
    min: Option<String>,
    max: Option<String>,
    /// For an entity: its name or id, if it is alive.
    target: Option<String>,
    /// For an enum: each variant's name and doc comment.
    variants: Vec<(String, String)>,
    /// For a collection: how many elements it has, of which `children` are the first.
    length: usize,
    children: Vec<Node>,
}

pub(crate) struct Sketch<'w> {
    world: &'w NamedWorld<'w>,
    items: usize,
    /// How many more elements may be listed, in all collections together.
    budget: usize,
}

impl<'w> Sketch<'w> {
    /// Describes one or more values of a type, with the first `items` of each collection.
    pub(crate) fn of(
        world: &'w NamedWorld<'w>,
        schema: &Schema,
        values: &[Value],
        items: usize,
    ) -> Node {
        let items = items.min(MAX_ITEMS);
        let values: Vec<&Value> = values.iter().collect();
        Self { world, items, budget: 4 * items }.node(&About::of(schema), &values)
    }

    fn node(&mut self, about: &About, values: &[&Value]) -> Node {
        let first = values[0];
        let mut node = Node { doc: about.doc.clone(), ..Node::default() };
        let mut steps = Vec::new();
        let field = |(name, _): (&str, &Value)| Step::Field(name.to_owned());
        match first {
            Value::Record(fields) => {
                node.kind = "record";
                steps.extend(fields.iter().map(field));
            }
            Value::Variant(name, fields) => {
                (node.kind, node.text) = ("enum", name.to_string());
                node.mixed = values.iter().any(|v| !matches!(v, Value::Variant(n, _) if n == name));
                node.variants = match about.shape() {
                    Shape::Enum(all) => {
                        all.iter().map(|v| (v.name().to_owned(), v.doc().to_owned())).collect()
                    }
                    _ => vec![(name.to_string(), String::new())],
                };
                steps.extend(fields.iter().map(field));
            }
            Value::Option(inner) => {
                node.kind = "option";
                node.text = if inner.is_some() { "Some" } else { "None" }.into();
                node.mixed =
                    (values.iter()).any(|v| matches!(v, Value::Option(Some(_))) != inner.is_some());
                steps.extend(inner.is_some().then_some(Step::Inside));
            }
            Value::List(_) | Value::Set(_) | Value::Map(_) => {
                node.length = length(first);
                node.mixed = values.iter().any(|value| length(value) != node.length);
                let shown = node.length.min(self.items).min(self.budget);
                self.budget -= shown;
                if let Value::Map(_) = first {
                    node.kind = "map";
                    steps.extend((0..shown).flat_map(|at| [Step::Key(at), Step::Item(at)]));
                } else {
                    let fixed = matches!(about.shape(), Shape::Array(..));
                    node.kind = if fixed { "array" } else { "list" };
                    steps.extend((0..shown).map(Step::Item));
                }
            }
            scalar => self.scalar(&mut node, about, scalar, values),
        }
        // Values of different forms have no parts in common.
        for step in steps.into_iter().filter(|_| !node.mixed) {
            let parts: Vec<_> = values.iter().filter_map(|value| step.enter(value)).collect();
            let child = self.node(&about.after(first, &step), &parts);
            node.children.push(Node { step: Some(step), ..child });
        }
        node
    }

    fn scalar(&self, node: &mut Node, about: &About, first: &Value, values: &[&Value]) {
        node.kind = Scalar::of(first).map_or("other", Scalar::name);
        node.text = text_of(first);
        node.mixed = values[1..].iter().any(|value| *value != first && text_of(value) != node.text);
        (node.min, node.max) = (about.min.as_ref().map(text_of), about.max.as_ref().map(text_of));
        if node.text.len() > MAX_TEXT_BYTES {
            node.kind = "other";
            node.text = node.text.chars().take(200).chain(['…']).collect();
        }
        if let Value::Entity(entity) = *first
            && entity != Entity::DANGLING
            && self.world.contains(entity)
        {
            node.target = Some(self.world.name_or_id(entity));
        }
    }
}

fn length(value: &Value) -> usize {
    match value {
        Value::List(items) | Value::Set(items) => items.len(),
        Value::Map(entries) => entries.len(),
        _ => 0,
    }
}
