//! Follows a path through a schema, with no value at hand.

use super::parse;
use crate::base::error::Result;
use crate::base::schema::codec::Outcome;
use crate::base::schema::{DataError, DataErrorKind, Field, Schema, Shape};

impl Schema {
    /// The type of the part at `path`; `None` if that differs from value to value.
    ///
    /// Fails if no value has such a part.
    pub(crate) fn type_at(&self, path: &str) -> Result<Option<Self>> {
        let mut schema = self.clone();
        for step in self.report(parse(path))? {
            match self
                .report(enter(schema, &step.text).map_err(|error| error.within(step.before)))?
            {
                Some(part) => schema = part,
                None => return Ok(None),
            }
        }
        Ok(Some(schema))
    }
}

fn enter(mut schema: Schema, step: &str) -> Outcome<Option<Schema>> {
    // An option takes no step of its own. A type can be an option of itself, so this gives up in time.
    for _ in 0..8 {
        let Shape::Option(item) = schema.shape() else { break };
        schema = item;
    }
    let fields: Vec<Field> = match schema.shape() {
        Shape::Any | Shape::Option(_) => return Ok(None),
        Shape::Map(_, item) => return Ok(Some(item)),
        Shape::List(item) | Shape::Array(item, _) | Shape::Set(item) => {
            let refusal =
                DataError::new(DataErrorKind::BadPath, format!("`{step}` is not an index"));
            let refusal = refusal.with_help("pick an element first, as in `[0]`");
            return step.parse::<usize>().map(|_| Some(item)).map_err(|_| refusal);
        }
        Shape::Scalar(_) => Vec::new(),
        Shape::Record(fields) => fields,
        Shape::Enum(variants) => variants.iter().flat_map(|variant| variant.fields()).collect(),
    };
    let answers =
        |field: &&Field| field.name() == step || field.aliases().iter().any(|old| old == step);
    let mut types = fields.iter().filter(answers).map(Field::schema);
    let Some(first) = types.next() else {
        let owner = format!("`{}`", schema.name());
        let known = fields.iter().map(Field::name);
        return Err(DataError::unknown(DataErrorKind::UnknownField, step, owner, known));
    };
    Ok(types.all(|other| other.name() == first.name()).then_some(first))
}
