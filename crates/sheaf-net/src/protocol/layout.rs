//! Where the numbers lie in a type's encoded values, and how its floats are rounded.

use sheaf_ecs::Schema;
use sheaf_ecs::schema::{Field, Scalar, Shape};

use super::values::take_count;
use crate::{Error, Result};

/// A value of fixed size with at most this many numbers travels as numbers, and any other as bytes.
pub(crate) const MAX_WORDS: usize = 32;
/// Deeper values are refused by the library.
const MAX_DEPTH: u32 = 300;
/// A float that is this many times its precision or more is sent by its bits.
const MAX_MULTIPLE: i64 = 1 << 40;

/// The structure of a type's encoded values.
#[derive(Clone, Default)]
pub(crate) struct Layout {
    /// The first is the type itself. There are none if nothing is known of the bytes.
    nodes: Vec<Node>,
    /// The numbers of every value, if they are few and always the same.
    pub(crate) words: Option<Vec<Word>>,
    pub(crate) has_precision: bool,
}

#[derive(Clone)]
enum Node {
    Words(Vec<Word>),
    Text,
    Option(usize),
    List(usize),
    Array(usize, usize),
    /// A set has no values.
    Map(usize, Option<usize>),
    Record(Vec<usize>),
    Enum(Vec<Vec<usize>>),
    Any,
}

/// One number of up to eight bytes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Word {
    pub(crate) width: usize,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Unsigned,
    Signed,
    Float,
    Rounded { precision: f64 },
}

impl Word {
    /// The integer that stands for the number at the start of `bytes`.
    #[inline]
    pub(crate) fn read(self, bytes: &[u8]) -> i64 {
        let spare = 64 - 8 * self.width as u32;
        match self.form {
            Form::Unsigned => self.bits(bytes) as i64,
            Form::Signed | Form::Float => (self.bits(bytes) << spare) as i64 >> spare,
            Form::Rounded { precision } => to_multiple(self.float(bytes), precision),
        }
    }

    /// The reverse of [`read`](Self::read).
    #[inline]
    pub(crate) fn write(self, integer: i64, bytes: &mut [u8]) {
        match self.form {
            Form::Rounded { precision } => self.set_float(from_multiple(integer, precision), bytes),
            _ => bytes[..self.width].copy_from_slice(&integer.to_le_bytes()[..self.width]),
        }
    }

    #[inline]
    fn bits(self, bytes: &[u8]) -> u64 {
        match bytes[..self.width] {
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref other => other.iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte)),
        }
    }

    #[inline]
    fn float(self, bytes: &[u8]) -> f64 {
        let bits = self.bits(bytes);
        if self.width == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    #[inline]
    fn set_float(self, number: f64, bytes: &mut [u8]) {
        if self.width == 4 {
            bytes[..4].copy_from_slice(&(number as f32).to_le_bytes());
        } else {
            bytes[..8].copy_from_slice(&number.to_le_bytes());
        }
    }
}

/// The nearest multiple of `precision`. Larger numbers, infinity and NaN follow on by their bits.
#[inline]
fn to_multiple(number: f64, precision: f64) -> i64 {
    let limit = MAX_MULTIPLE as f64 * precision;
    let size = number.abs();
    let multiple = if size < limit {
        (size / precision + 0.5) as i64
    } else {
        // Machines disagree on the bits of a NaN that they convert.
        let bits = if size.is_nan() { 0x7ff8 << 48 } else { size.to_bits() };
        MAX_MULTIPLE + (bits - limit.to_bits()) as i64
    };
    if number < 0.0 { -multiple } else { multiple }
}

#[inline]
fn from_multiple(multiple: i64, precision: f64) -> f64 {
    match multiple.unsigned_abs().checked_sub(MAX_MULTIPLE as u64) {
        None => multiple as f64 * precision,
        Some(beyond) => {
            let limit = MAX_MULTIPLE as f64 * precision;
            f64::from_bits(limit.to_bits().wrapping_add(beyond)).copysign(multiple as f64)
        }
    }
}

impl Layout {
    pub(crate) fn new(schema: &Schema, precisions: &[(String, f64)]) -> Result<Self> {
        let name = schema.name();
        let mut builder = Builder {
            nodes: Vec::new(),
            known: Vec::new(),
            precisions,
            used: vec![false; precisions.len()],
            skipped: None,
        };
        builder.add(schema, Some(""), None);
        for ((path, precision), is_used) in precisions.iter().zip(builder.used) {
            let place = if path.is_empty() { name.to_owned() } else { format!("{name}.{path}") };
            if !(1e-30..=1e30).contains(precision) {
                let problem = format!("`{place}` has the precision {precision}");
                return Err(Error::misuse(problem, "give a positive number, such as 0.01"));
            } else if !is_used {
                let problem = format!("`{place}` has a precision, but no float that it applies to");
                let help = "name a field of a struct that is or holds an `f32` or an `f64`";
                return Err(Error::misuse(problem, help));
            } else if let Some(field) = &builder.skipped {
                let problem = format!("rounding `{name}` would reset its skipped field `{field}`");
                let help = "move that field to another component, or give no precision";
                return Err(Error::misuse(problem, help));
            }
        }
        let has_precision = !precisions.is_empty();
        let mut layout = Self { nodes: builder.nodes, words: None, has_precision };
        let mut words = Vec::new();
        layout.words = layout.flatten(0, &mut words).map(|()| words);
        Ok(layout)
    }

    fn flatten(&self, node: usize, words: &mut Vec<Word>) -> Option<()> {
        match &self.nodes[node] {
            Node::Words(own) => words.extend(own),
            Node::Record(fields) => fields.iter().try_for_each(|one| self.flatten(*one, words))?,
            Node::Array(item, len) => (0..*len).try_for_each(|_| self.flatten(*item, words))?,
            _ => return None,
        }
        (words.len() <= MAX_WORDS).then_some(())
    }

    /// Writes the value with its floats rounded to `rounded`, and says whether that changed it.
    pub(crate) fn round(&self, value: &[u8], rounded: &mut Vec<u8>) -> bool {
        rounded.clear();
        rounded.extend_from_slice(value);
        self.each_float(value, |offset, word| {
            word.write(word.read(&value[offset..]), &mut rounded[offset..]);
        });
        rounded != value
    }

    /// Moves each float of `from` part of the way to that of `to`, if they have the same floats.
    pub(crate) fn blend(&self, from: &[u8], to: &[u8], fraction: f32) -> Vec<u8> {
        let [floats, others] = [from, to].map(|value| {
            let mut floats = smallvec::SmallVec::<[_; 8]>::new();
            self.each_float(value, |offset, word| floats.push((offset, word)));
            floats
        });
        let mut blended = from.to_vec();
        if floats == others {
            for (offset, word) in floats {
                let start = word.float(&from[offset..]);
                let number = start + (word.float(&to[offset..]) - start) * f64::from(fraction);
                if number.is_finite() {
                    word.set_float(number, &mut blended[offset..]);
                }
            }
        }
        blended
    }

    /// How unlike two values are. Only equal ones give 0, and nearer numbers give less.
    pub(crate) fn distance(&self, a: &[u8], b: &[u8]) -> f64 {
        let Some(words) = &self.words else { return if a == b { 0.0 } else { 64.0 } };
        let mut offset = 0;
        let bits = words.iter().map(|word| {
            let gap = word.read(&a[offset..]).abs_diff(word.read(&b[offset..]));
            offset += word.width;
            (gap as f64).ln_1p()
        });
        bits.sum()
    }

    /// Visits each float with its offset, apart from those in keys and in serde fields.
    fn each_float(&self, value: &[u8], mut visit: impl FnMut(usize, Word)) {
        let mut walk = Walk { nodes: &self.nodes, len: value.len(), rest: value, depth: 0 };
        if let Some(words) = &self.words {
            walk.words(words, &mut visit);
        } else if !self.nodes.is_empty() {
            walk.value(0, &mut visit);
        }
    }
}

fn words_of(scalar: Scalar, precision: Option<f64>) -> Option<Vec<Word>> {
    let float = precision.map_or(Form::Float, |precision| Form::Rounded { precision });
    let (form, widths): (_, &[_]) = match scalar {
        Scalar::Bool | Scalar::U8 => (Form::Unsigned, &[1]),
        Scalar::U16 => (Form::Unsigned, &[2]),
        Scalar::U32 | Scalar::Char => (Form::Unsigned, &[4]),
        Scalar::U64 => (Form::Unsigned, &[8]),
        Scalar::I8 => (Form::Signed, &[1]),
        Scalar::I16 => (Form::Signed, &[2]),
        Scalar::I32 => (Form::Signed, &[4]),
        Scalar::I64 => (Form::Signed, &[8]),
        Scalar::U128 | Scalar::I128 => (Form::Signed, &[8, 8]),
        Scalar::F32 => (float, &[4]),
        Scalar::F64 => (float, &[8]),
        Scalar::Entity => (Form::Signed, &[4, 4]),
        Scalar::Duration => (Form::Unsigned, &[8, 4]),
        _ => return None,
    };
    Some(widths.iter().map(|&width| Word { width, form }).collect())
}

struct Builder<'a> {
    nodes: Vec<Node>,
    /// The types so far, each with the rule of precision that it is under. This ends recursion.
    known: Vec<(Schema, Option<usize>, usize)>,
    precisions: &'a [(String, f64)],
    used: Vec<bool>,
    skipped: Option<String>,
}

impl Builder<'_> {
    /// `path` is `None` where no precision names this place or one inside it.
    fn add(&mut self, schema: &Schema, path: Option<&str>, outer: Option<usize>) -> usize {
        let named = || self.precisions.iter().map(|(path, _)| path.as_str());
        let path = path.filter(|path| named().any(|other| other.starts_with(path)));
        let rule = named().position(|other| Some(other) == path).or(outer);
        let position = self.nodes.len();
        if path.is_none() {
            let is_same = |(other, other_rule, _): &&(Schema, _, _)| {
                *other_rule == rule && other.name() == schema.name() && other == schema
            };
            if let Some((.., known)) = self.known.iter().find(is_same) {
                return *known;
            }
            self.known.push((schema.clone(), rule, position));
        }
        self.nodes.push(Node::Any);
        self.nodes[position] = match schema.shape() {
            Shape::Scalar(scalar) => {
                if let (Scalar::F32 | Scalar::F64, Some(rule)) = (scalar, rule) {
                    self.used[rule] = true;
                }
                let precision = rule.map(|rule| self.precisions[rule].1);
                words_of(scalar, precision).map_or(Node::Text, Node::Words)
            }
            Shape::Option(item) => Node::Option(self.add(&item, path, rule)),
            Shape::List(item) => Node::List(self.add(&item, path, rule)),
            Shape::Array(item, len) => Node::Array(self.add(&item, path, rule), len),
            Shape::Set(key) => Node::Map(self.add(&key, None, None), None),
            Shape::Map(key, item) => {
                Node::Map(self.add(&key, None, None), Some(self.add(&item, path, rule)))
            }
            Shape::Record(fields) => {
                Node::Record(self.fields(&fields, schema.skipped(), path, rule))
            }
            Shape::Enum(variants) => Node::Enum(Vec::from_iter(
                variants
                    .iter()
                    .map(|variant| self.fields(&variant.fields(), variant.skipped(), path, rule)),
            )),
            _ => Node::Any,
        };
        position
    }

    fn fields(
        &mut self,
        fields: &[Field<'_>],
        skipped: &[String],
        path: Option<&str>,
        rule: Option<usize>,
    ) -> Vec<usize> {
        self.skipped = self.skipped.take().or(skipped.first().cloned());
        let add = |field: &Field<'_>| {
            let path = path.map(|path| format!("{path}.{}", field.name()));
            self.add(
                &field.schema(),
                path.as_deref().map(|path| path.trim_start_matches('.')),
                rule,
            )
        };
        fields.iter().map(add).collect()
    }
}

/// A pass over an encoded value. It ends early if the bytes are no such value.
struct Walk<'a> {
    nodes: &'a [Node],
    len: usize,
    rest: &'a [u8],
    depth: u32,
}

type VisitFloat<'a> = &'a mut dyn FnMut(usize, Word);

impl Walk<'_> {
    #[inline]
    fn words(&mut self, words: &[Word], mut visit: impl FnMut(usize, Word)) -> Option<()> {
        for word in words {
            let offset = self.len - self.rest.len();
            self.rest.split_off(..word.width)?;
            if matches!(word.form, Form::Float | Form::Rounded { .. }) {
                visit(offset, *word);
            }
        }
        Some(())
    }

    fn value(&mut self, node: usize, visit: VisitFloat<'_>) -> Option<()> {
        let nodes = self.nodes;
        self.nested(|walk| match &nodes[node] {
            Node::Words(words) => walk.words(words, visit),
            Node::Text => walk.text(),
            Node::Option(item) => walk.optional(|walk| walk.value(*item, visit)),
            Node::List(item) => walk.list(|walk| walk.value(*item, visit)),
            Node::Array(item, len) => (0..*len).try_for_each(|_| walk.value(*item, visit)),
            Node::Map(key, item) => walk.list(|walk| {
                walk.value(*key, &mut |_, _| {})?;
                item.map_or(Some(()), |item| walk.value(item, visit))
            }),
            Node::Record(fields) => fields.iter().try_for_each(|field| walk.value(*field, visit)),
            Node::Enum(variants) => {
                let fields = variants.get(take_count(&mut walk.rest)?)?;
                fields.iter().try_for_each(|field| walk.value(*field, visit))
            }
            Node::Any => walk.tagged(),
        })
    }

    /// Passes over what `docs/formats.md` calls any value.
    fn tagged(&mut self) -> Option<()> {
        const WIDTHS: [usize; 17] = [1, 1, 2, 4, 8, 16, 1, 2, 4, 8, 16, 4, 8, 4, 0, 8, 12];
        let fields = |walk: &mut Self| walk.list(|walk| walk.text().and_then(|()| walk.tagged()));
        self.nested(|walk| match *walk.rest.split_off_first()? {
            14 => walk.text(),
            64 => walk.optional(Self::tagged),
            65 | 66 => walk.list(Self::tagged),
            67 => walk.list(|walk| walk.tagged().and_then(|()| walk.tagged())),
            68 => fields(walk),
            69 => walk.text().and_then(|()| fields(walk)),
            scalar => walk.rest.split_off(..*WIDTHS.get(usize::from(scalar))?).map(drop),
        })
    }

    fn nested(&mut self, walk: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.depth = Some(self.depth + 1).filter(|depth| *depth <= MAX_DEPTH)?;
        walk(self)?;
        self.depth -= 1;
        Some(())
    }

    fn text(&mut self) -> Option<()> {
        let length = take_count(&mut self.rest)?;
        self.rest.split_off(..length).map(drop)
    }

    fn optional(&mut self, item: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        if *self.rest.split_off_first()? == 0 { Some(()) } else { item(self) }
    }

    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        for _ in 0..take_count(&mut self.rest)? {
            let before = self.rest.len();
            item(self)?;
            // An element that would take no bytes takes one.
            if self.rest.len() == before {
                self.rest.split_off_first()?;
            }
        }
        Some(())
    }
}
