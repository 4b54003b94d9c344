//! Orders values, and names the places where two differ.

use std::cmp::Ordering;
use std::fmt;

use super::{KeyStep, Record, Value};
use crate::base::schema::error::join;
use crate::base::schema::{scalar, sort};

/// One place where two values differ; see [`Value::diff`].
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    path: String,
    left: Option<Value>,
    right: Option<Value>,
}

impl Difference {
    /// The field path; empty if the values differ as a whole.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What the first value has there, if anything.
    pub fn left(&self) -> Option<&Value> {
        self.left.as_ref()
    }

    /// What the second value has there, if anything.
    pub fn right(&self) -> Option<&Value> {
        self.right.as_ref()
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |side: Option<&Value>| side.map_or("nothing".to_owned(), Value::to_string);
        if !self.path.is_empty() {
            write!(f, "`{}`: ", self.path)?;
        }
        write!(f, "{} != {}", show(self.left()), show(self.right()))
    }
}

impl Value {
    /// The innermost places where `other` differs. All NaNs are equal here, and `-0.0` is not `0.0`.
    pub fn diff(&self, other: &Value) -> Vec<Difference> {
        let mut found = Vec::new();
        diff(Some(self), Some(other), &mut found);
        found
    }

    /// A total order, in which values are equal exactly if they hash alike.
    pub(crate) fn order(&self, other: &Value) -> Ordering {
        let fields = |a: &Record, b: &Record| {
            each(&a.0, &b.0, |a, b| a.0.cmp(&b.0).then_with(|| a.1.order(&b.1)))
        };
        match (self, other) {
            (Self::Option(a), Self::Option(b)) => {
                each(a.as_slice(), b.as_slice(), |a, b| a.order(b))
            }
            (Self::List(a), Self::List(b)) | (Self::Set(a), Self::Set(b)) => {
                each(a, b, Self::order)
            }
            (Self::Map(a), Self::Map(b)) => {
                each(a, b, |a, b| a.0.order(&b.0).then_with(|| a.1.order(&b.1)))
            }
            (Self::Record(a), Self::Record(b)) => fields(a, b),
            (Self::Variant(x, a), Self::Variant(y, b)) => x.cmp(y).then_with(|| fields(a, b)),
            _ => scalar::order(self, other).unwrap_or_else(|| self.tag().cmp(&other.tag())),
        }
    }
}

fn each<T>(a: &[T], b: &[T], order: fn(&T, &T) -> Ordering) -> Ordering {
    for position in 0..a.len().min(b.len()) {
        match order(&a[position], &b[position]) {
            Ordering::Equal => {}
            unequal => return unequal,
        }
    }
    a.len().cmp(&b.len())
}

fn diff(left: Option<&Value>, right: Option<&Value>, found: &mut Vec<Difference>) {
    match left.zip(right) {
        Some((Value::Option(Some(a)), Value::Option(Some(b)))) => diff(Some(a), Some(b), found),
        Some((Value::Record(a), Value::Record(b))) => diff_fields(a, b, found),
        Some((Value::Variant(x, a), Value::Variant(y, b))) if x == y => diff_fields(a, b, found),
        Some((Value::List(a), Value::List(b))) => {
            for index in 0..a.len().max(b.len()) {
                diff_within(&format_args!("[{index}]"), a.get(index), b.get(index), found);
            }
        }
        Some((Value::Map(a), Value::Map(b))) => diff_entries(a, b, found),
        Some((Value::Set(a), Value::Set(b)))
            if each(&sorted(a, |item| item), &sorted(b, |item| item), |a, b| a.order(b))
                .is_eq() => {}
        Some((a, b)) if a.order(b).is_eq() => {}
        _ => {
            let left = left.cloned();
            let right = right.cloned();
            found.push(Difference { path: String::new(), left, right });
        }
    }
}

/// Paths are built on the way out, so that equal parts cost no text.
fn diff_within(
    step: &dyn fmt::Display,
    left: Option<&Value>,
    right: Option<&Value>,
    found: &mut Vec<Difference>,
) {
    let start = found.len();
    diff(left, right, found);
    for difference in &mut found[start..] {
        difference.path = join(&step.to_string(), &difference.path);
    }
}

fn diff_fields(a: &Record, b: &Record, found: &mut Vec<Difference>) {
    if a.iter().map(|field| field.0).eq(b.iter().map(|field| field.0)) {
        for ((name, left), (_, right)) in a.iter().zip(b.iter()) {
            diff_within(&name, Some(left), Some(right), found);
        }
        return;
    }
    for (name, left) in a.iter() {
        diff_within(&name, Some(left), b.get(name), found);
    }
    for (name, right) in b.iter().filter(|(name, _)| a.get(name).is_none()) {
        diff_within(&name, None, Some(right), found);
    }
}

fn diff_entries(a: &[(Value, Value)], b: &[(Value, Value)], found: &mut Vec<Difference>) {
    let mut a = sorted(a, |entry| &entry.0).into_iter().peekable();
    let mut b = sorted(b, |entry| &entry.0).into_iter().peekable();
    loop {
        let order = a.peek().zip(b.peek()).map_or(Ordering::Equal, |(a, b)| a.0.order(&b.0));
        let left = a.next_if(|_| order.is_le());
        let right = b.next_if(|_| order.is_ge());
        let Some((key, _)) = left.or(right) else { return };
        diff_within(&KeyStep(key), left.map(|entry| &entry.1), right.map(|entry| &entry.1), found);
    }
}

fn sorted<T>(items: &[T], key: fn(&T) -> &Value) -> Vec<&T> {
    sort::by_key(items, key).into_iter().map(|position| &items[position]).collect()
}
