//! Comparing fields, entities and constants.

use std::cmp::Ordering;

use super::{Slot, Slots};
use crate::base::schema::Value;
use crate::storage::component::ComponentId;
use crate::storage::relation::RelationKey;

#[derive(Clone)]
pub(crate) struct Comparison {
    pub(crate) sides: [Operand; 2],
    pub(crate) operator: Operator,
}

#[derive(Clone)]
pub(crate) enum Operand {
    Entity(Slot),
    /// The part of a component at a path.
    Field(Slot, ComponentId, Box<str>),
    /// The part of a link's payload at a path.
    Payload([Slot; 2], RelationKey, Box<str>),
    /// A variant is given as a string.
    Literal(Value),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operator {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Operand {
    pub(crate) fn slots(&self) -> Slots {
        match self {
            Self::Entity(slot) | Self::Field(slot, ..) => 1 << slot,
            Self::Payload([source, target], ..) => 1 << source | 1 << target,
            Self::Literal(_) => 0,
        }
    }
}

impl Operator {
    pub(super) fn holds(self, left: &Value, right: &Value) -> bool {
        let order = order(contents(left), contents(right));
        match self {
            Self::Equal => order.is_some_and(Ordering::is_eq),
            Self::Unequal => !order.is_some_and(Ordering::is_eq),
            Self::Less => order.is_some_and(Ordering::is_lt),
            Self::AtMost => order.is_some_and(Ordering::is_le),
            Self::Greater => order.is_some_and(Ordering::is_gt),
            Self::AtLeast => order.is_some_and(Ordering::is_ge),
        }
    }
}

/// What is inside any `Some`s and structs of one unnamed field.
pub(super) fn contents(value: &Value) -> &Value {
    match value {
        Value::Option(Some(inner)) => contents(inner),
        Value::Record(fields) if fields.len() == 1 => fields.get("0").map_or(value, contents),
        _ => value,
    }
}

/// `None` if the values differ and have no order, as is so for NaN.
fn order(left: &Value, right: &Value) -> Option<Ordering> {
    let number = |value: &Value| match value {
        Value::Duration(time) => Some(time.as_secs_f64()),
        other => other.as_f64(),
    };
    if let Some((left, right)) = left.as_i128().zip(right.as_i128()) {
        return Some(left.cmp(&right));
    }
    match (left, right) {
        (Value::U128(left), Value::U128(right)) => Some(left.cmp(right)),
        (Value::Duration(left), Value::Duration(right)) => Some(left.cmp(right)),
        (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
        (Value::Char(left), _) => order(&left.to_string().into(), right),
        (_, Value::Char(right)) => order(left, &right.to_string().into()),
        (Value::Variant(name, _), Value::String(text)) => {
            (**name == **text).then_some(Ordering::Equal)
        }
        _ => match number(left).zip(number(right)) {
            Some((left, right)) => left.partial_cmp(&right),
            None => (left == right).then_some(Ordering::Equal),
        },
    }
}
