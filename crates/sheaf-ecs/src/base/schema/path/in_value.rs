//! Follows a path through a `Value`, and says why when it leads nowhere.

use super::PathSegment;
use crate::base::schema::codec::{self, Outcome};
use crate::base::schema::graph::{Fields, Kind, Ty};
use crate::base::schema::value::KeyStep;
use crate::base::schema::{DataError, DataErrorKind, Record, Value};

pub(in crate::base::schema) fn get<'v>(
    ty: Ty<'_>,
    value: &'v Value,
    steps: &[PathSegment<'_>],
) -> Outcome<&'v Value> {
    locate(ty, value, steps, &mut |_| {}).map(|(part, _)| part)
}

pub(in crate::base::schema) fn get_mut<'v, 'g>(
    ty: Ty<'g>,
    value: &'v mut Value,
    steps: &[PathSegment<'_>],
) -> Outcome<(&'v mut Value, Ty<'g>)> {
    let mut route = Vec::new();
    let (_, ty) = locate(ty, value, steps, &mut |position| route.push(position))?;
    let part = route.into_iter().fold(value, |value, position| match value {
        Value::Option(Some(inner)) => inner,
        Value::List(items) | Value::Set(items) => &mut items[position],
        Value::Map(entries) => &mut entries[position].1,
        Value::Record(fields) | Value::Variant(_, fields) => &mut fields.0[position].1,
        _ => unreachable!("the route was found in this value"),
    });
    Ok((part, ty))
}

pub(in crate::base::schema) fn set(
    ty: Ty<'_>,
    value: &mut Value,
    steps: &[PathSegment<'_>],
    new: &Value,
) -> Outcome {
    let (part, ty) = get_mut(ty, value, steps)?;
    let path = steps.last().map_or("", |step| step.through);
    *part = codec::conform(ty, new).map_err(|error| error.within(path))?;
    Ok(())
}

/// Finds the part and its type, and tells `passed` the position of each part on the way.
fn locate<'v, 'g>(
    mut ty: Ty<'g>,
    mut value: &'v Value,
    steps: &[PathSegment<'_>],
    passed: &mut dyn FnMut(usize),
) -> Outcome<(&'v Value, Ty<'g>)> {
    for step in steps {
        loop {
            if let Some((keys, values)) = value.as_ordered_map()
                && let Some(position) = keys.iter().position(|key| KeyStep(key).text() == step.text)
            {
                // The values are the second field of the ordered form.
                passed(1);
                passed(position);
                value = &values[position];
                break;
            }
            // An option takes no step of its own.
            let optional = matches!(value, Value::Option(_));
            let position;
            (position, value, ty) =
                enter(ty, value, &step.text).map_err(|error| error.within(step.before))?;
            passed(position);
            if !optional {
                break;
            }
        }
    }
    Ok((value, ty))
}

type FoundPart<'v, 'g> = Outcome<(usize, &'v Value, Ty<'g>)>;

fn enter<'v, 'g>(ty: Ty<'g>, value: &'v Value, step: &str) -> FoundPart<'v, 'g> {
    match (ty.kind(), value) {
        (Kind::Option(item), Value::Option(inner)) => contents(ty.item(*item), inner, step),
        (Kind::Any, Value::Option(inner)) => contents(ty, inner, step),
        (Kind::List(item) | Kind::Array(item, _), Value::List(items))
        | (Kind::Set(item), Value::Set(items)) => element(ty.item(*item), items, step),
        (Kind::Any, Value::List(items) | Value::Set(items)) => element(ty, items, step),
        (Kind::Map(_, item), Value::Map(entries)) => entry(ty.graph.ty(*item), entries, step),
        (Kind::Any, Value::Map(entries)) => entry(ty, entries, step),
        (Kind::Record(fields), Value::Record(given)) => field(ty, ty.name(), fields, given, step),
        (Kind::Enum(variants), Value::Variant(name, given)) => {
            let variant = variants.iter().find(|variant| variant.label.answers_to(name));
            let fields = &variant.ok_or_else(|| not_conforming(ty, value))?.fields;
            field(ty, &format!("{}::{name}", ty.name()), fields, given, step)
        }
        (Kind::Any, Value::Record(given) | Value::Variant(_, given)) => {
            match given.position(step) {
                Some(position) => Ok((position, &given.0[position].1, ty)),
                None => {
                    let known = given.iter().map(|(name, _)| name);
                    Err(DataError::unknown(
                        DataErrorKind::UnknownField,
                        step,
                        value.summary(),
                        known,
                    ))
                }
            }
        }
        (Kind::Scalar(_) | Kind::Any, _) => {
            let problem = format!("{} has no part `{step}`", value.summary());
            Err(DataError::new(DataErrorKind::UnknownField, problem).with_help("end the path here"))
        }
        _ => Err(not_conforming(ty, value)),
    }
}

fn contents<'v, 'g>(ty: Ty<'g>, option: &'v Option<Box<Value>>, step: &str) -> FoundPart<'v, 'g> {
    match option {
        Some(inner) => Ok((0, inner, ty)),
        None => Err(absent(format!("`None` has no part `{step}`"), "set the option as a whole")),
    }
}

fn element<'v, 'g>(ty: Ty<'g>, items: &'v [Value], step: &str) -> FoundPart<'v, 'g> {
    let Ok(index) = step.parse::<usize>() else {
        return Err(DataError::new(DataErrorKind::BadPath, format!("`{step}` is not an index"))
            .with_help("pick an element first, as in `[0]`"));
    };
    let past_end = || format!("index {index} is past the end of {} elements", items.len());
    let item = items.get(index).ok_or_else(|| absent(past_end(), "to add one, set the whole list"));
    Ok((index, item?, ty))
}

fn entry<'v, 'g>(ty: Ty<'g>, entries: &'v [(Value, Value)], step: &str) -> FoundPart<'v, 'g> {
    match entries.iter().position(|(key, _)| KeyStep(key).text() == step) {
        Some(position) => Ok((position, &entries[position].1, ty)),
        None => {
            Err(absent(format!("the map has no key `{step}`"), "to add one, set the whole map"))
        }
    }
}

fn field<'v, 'g>(
    ty: Ty<'g>,
    owner: &str,
    fields: &'g Fields,
    given: &'v Record,
    step: &str,
) -> FoundPart<'v, 'g> {
    let field = &fields.list[fields.position(step).ok_or_else(|| fields.unknown(step, owner))?];
    match given.iter().position(|(name, _)| field.label.answers_to(name)) {
        Some(position) => Ok((position, &given.0[position].1, ty.field(field))),
        None => Err(absent(format!("the value leaves out `{step}`"), CONFORM)),
    }
}

const CONFORM: &str = "pass the value through `Schema::conform` first";

fn not_conforming(ty: Ty<'_>, value: &Value) -> DataError {
    value.mismatch(format_args!("`{}`", ty.name()), CONFORM)
}

fn absent(problem: String, help: &str) -> DataError {
    DataError::new(DataErrorKind::Absent, problem).with_help(help)
}
