//! Reading a comparison, and checking that its sides can be compared.

use super::QueryParser;
use super::subject::{Subject, starts_entity};
use crate::base::error::{Error, Result};
use crate::base::schema::{DataError, DataErrorKind, Scalar, Schema, Shape, Value, Variant};
use crate::query::dynamic::pattern::{Comparison, Condition, Filler, Operand, Operator};

const OPERATORS: [(&str, Operator); 6] = [
    ("==", Operator::Equal),
    ("!=", Operator::Unequal),
    ("<=", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("<", Operator::Less),
    (">", Operator::Greater),
];

/// One side of a comparison.
struct Typed {
    operand: Operand,
    sort: Sort,
    /// The type of a field, inside any options and structs of one unnamed field.
    schema: Option<Schema>,
    is_optional: bool,
    /// The condition that its component or its link exists.
    needs: Option<Condition>,
}

/// Two sides can be compared if they are of one sort.
#[derive(PartialEq)]
enum Sort {
    Number,
    Text,
    /// A type whose values are only equal or not, by its name.
    Unordered(String),
    /// It differs from value to value.
    Unknown,
}

impl Sort {
    fn of(scalar: Scalar) -> Self {
        match scalar {
            Scalar::String | Scalar::Char => Self::Text,
            Scalar::Bool | Scalar::Entity => Self::Unordered(scalar.name().to_owned()),
            _ => Self::Number,
        }
    }

    fn describe(&self) -> String {
        match self {
            Self::Number => "a number".to_owned(),
            Self::Text => "text".to_owned(),
            Self::Unordered(name) => format!("`{name}`"),
            Self::Unknown => "a value".to_owned(),
        }
    }
}

impl Typed {
    fn plain(operand: Operand, sort: Sort) -> Self {
        Self { operand, sort, schema: None, is_optional: false, needs: None }
    }

    fn literal(value: Value) -> Self {
        let sort = Scalar::of(&value).map_or(Sort::Unknown, Sort::of);
        Self::plain(Operand::Literal(value), sort)
    }

    fn field(operand: Operand, mut schema: Option<Schema>, needs: Condition) -> Self {
        let mut is_optional = false;
        let mut sort = Sort::Unknown;
        // A type can hold nothing but itself, so this gives up in time.
        for _ in 0..8 {
            let Some(outer) = schema.clone() else { break };
            match outer.shape() {
                Shape::Option(item) => (schema, is_optional) = (Some(item), true),
                Shape::Record(fields) if fields.len() == 1 && fields[0].name() == "0" => {
                    schema = Some(fields[0].schema());
                }
                Shape::Any => schema = None,
                Shape::Scalar(scalar) => sort = Sort::of(scalar),
                _ => sort = Sort::Unordered(outer.name().to_owned()),
            }
        }
        Self { operand, sort, schema, is_optional, needs: Some(needs) }
    }
}

impl QueryParser<'_> {
    /// A comparison such as `$a != $b`.
    pub(super) fn comparison_of_entity(&mut self) -> Result<Vec<Condition>> {
        self.words.rest();
        let start = self.words.at;
        let left = self.entity_side()?;
        self.compare(left, start)
    }

    /// The comparison that `subject` starts, or else the condition that it exists.
    pub(super) fn comparison_of(
        &mut self,
        subject: Subject,
        start: usize,
    ) -> Result<Vec<Condition>> {
        let mut ahead = self.words;
        let has_path = ahead.text[ahead.at..].starts_with(['.', '[']);
        if !has_path && !ahead.rest().starts_with(['<', '>', '=']) && !ahead.eat("!=") {
            return Ok(vec![subject.condition()]);
        }
        let left = self.field_side(subject, start)?;
        self.compare(left, start)
    }

    fn compare(&mut self, left: Typed, start: usize) -> Result<Vec<Condition>> {
        self.count_condition(start..self.words.at)?;
        let Some((_, operator)) = OPERATORS.into_iter().find(|(mark, _)| self.words.eat(mark))
        else {
            let help = "compare with `==`, `!=`, `<`, `<=`, `>` or `>=`";
            return Err(self.words.expected("a comparison", help));
        };
        let right = self.right_side(&left)?;
        let refuse = |problem, help| Err(self.words.error(start..self.words.at, problem, help));
        let sorts = [&left.sort, &right.sort];
        if left.sort != right.sort && !sorts.contains(&&Sort::Unknown) {
            let [left, right] = sorts.map(Sort::describe);
            let help = "give both sides one type; a path such as `.x` picks a field";
            return refuse(format!("cannot compare {left} with {right}"), help);
        }
        let is_none = matches!(right.operand, Operand::Literal(Value::Option(None)));
        if is_none && !left.is_optional && left.sort != Sort::Unknown {
            let help = "only an `Option` can be; `!A` tests that a component is absent";
            return refuse(format!("{} is never `None`", left.sort.describe()), help);
        }
        let unordered = sorts.into_iter().find(|sort| matches!(sort, Sort::Unordered(_)));
        let unordered = unordered.map(Sort::describe).or(is_none.then(|| "`None`".to_owned()));
        if let Some(name) = unordered
            && !matches!(operator, Operator::Equal | Operator::Unequal)
        {
            return refuse(format!("{name} has no order"), "compare it with `==` or `!=`");
        }
        let comparison = Comparison { sides: [left.operand, right.operand], operator };
        let has_wildcard = comparison.sides.iter().any(|side| {
            let is_wild =
                |(slot, filler)| side.slots() >> slot & 1 == 1 && filler == &Filler::Wildcard;
            self.fillers.iter().enumerate().any(is_wild)
        });
        let mut parts = Vec::from_iter(left.needs.into_iter().chain(right.needs));
        parts.push(Condition::Compare(comparison));
        // A wildcard stands for one entity only within one condition.
        Ok(if has_wildcard { vec![Condition::All(parts)] } else { parts })
    }

    fn entity_side(&mut self) -> Result<Typed> {
        Ok(Typed::plain(Operand::Entity(self.entity()?), Sort::of(Scalar::Entity)))
    }

    /// Reads the path after `subject`, which began at `start`.
    fn field_side(&mut self, subject: Subject, start: usize) -> Result<Typed> {
        let head = start..self.words.at;
        let path = self.words.path()?;
        let (operand, schema) = match &subject {
            Subject::Component(slot, info) => {
                let schema = info.kind.data().map(|data| data.schema());
                (Operand::Field(*slot, info.id(), path.into()), schema)
            }
            Subject::Link(link, Some(info)) if !link.transitive => {
                let schema = info.schema().ok_or_else(|| info.not_data());
                (Operand::Payload(link.ends, info.key(), path.into()), schema)
            }
            Subject::Link(..) => {
                let help = "compare one link of a named relation, as in `R($this, $other).field`";
                return Err(self.words.error(head, "this has no fields", help));
            }
        };
        let span = self.words.at - path.len()..self.words.at;
        let schema = schema.map_err(|error| self.words.locate(head, &error))?;
        let part = schema.type_at(path).map_err(|error| self.words.locate(span, &error))?;
        Ok(Typed::field(operand, part, subject.condition()))
    }

    fn right_side(&mut self, left: &Typed) -> Result<Typed> {
        let rest = self.words.rest();
        let start = self.words.at;
        if starts_entity(rest) {
            return self.entity_side();
        }
        if rest.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) {
            return self.number(left);
        }
        if rest.is_empty() || rest.starts_with([',', '|', '(', ')', '!', '?', '<', '>', '=']) {
            let help =
                "write a number, a \"string\", `true`, `None`, a variant, an entity or a field";
            return Err(self.words.expected("a value", help));
        }
        let name = self.name()?;
        let shape = left.schema.as_ref().map(Schema::shape);
        if !self.words.text[self.words.at..].starts_with(['.', '[', '(']) {
            let is_quoted = rest.starts_with('"');
            let variants =
                if let Some(Shape::Enum(variants)) = &shape { &variants[..] } else { &[] };
            let answers =
                |one: &&Variant| one.name() == name.text || one.aliases().contains(&name.text);
            if let Some(variant) = variants.iter().find(answers) {
                return Ok(Typed::plain(Operand::Literal(variant.name().into()), Sort::Unknown));
            }
            match &*name.text {
                "true" | "false" if !is_quoted => {
                    return Ok(Typed::literal((name.text == "true").into()));
                }
                "None" if !is_quoted => return Ok(Typed::literal(Value::Option(None))),
                unknown if !variants.is_empty() && !name.is_known => {
                    let known = variants.iter().map(Variant::name);
                    let owner = left.sort.describe();
                    let error =
                        DataError::unknown(DataErrorKind::UnknownVariant, unknown, owner, known);
                    return Err(self.words.locate(name.span, &Error::from(error)));
                }
                text if is_quoted => return Ok(Typed::literal(text.into())),
                text if !name.is_known && matches!(left.sort, Sort::Text | Sort::Unknown) => {
                    let help = format!("put text in double quotes: `\"{text}\"`");
                    return Err(self.words.error(
                        name.span,
                        format!("unknown name `{text}`"),
                        &help,
                    ));
                }
                _ => {}
            }
        }
        let subject = self.subject(name)?;
        self.field_side(subject, start)
    }

    /// A number is rounded as the field is, so that `0.1` equals the `f32` that was written so.
    fn number(&mut self, left: &Typed) -> Result<Typed> {
        let start = self.words.at;
        let word = self.words.word();
        let digits = word.replace('_', "");
        let whole = digits.parse().map(Value::I128).or_else(|_| digits.parse().map(Value::U128));
        let number = match left.schema.as_ref().map(Schema::shape) {
            Some(Shape::Scalar(Scalar::F32)) => digits.parse().map(Value::F32),
            _ => whole.or_else(|_| digits.parse().map(Value::F64)),
        };
        let help = "write one like `10`, `-0.5` or `1e6`";
        let refusal =
            |_| self.words.error(start..self.words.at, format!("`{word}` is not a number"), help);
        number.map(Typed::literal).map_err(refusal)
    }
}
