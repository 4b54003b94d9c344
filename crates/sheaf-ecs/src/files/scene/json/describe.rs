//! Saying in JSON Schema how a scene writes the values of a type.

use serde_json::{Map, Value as Json, json};
use toml_edit::Value as Toml;

use super::export::with_doc;
use super::names::{Entries, in_any_case};
use crate::base::schema::{Field, Scalar, Schema, Shape, Value};
use crate::files::scene::MAX_NESTING;
use crate::files::scene::read::{NONE, SOME, is_newtype};
use crate::files::scene::write::TomlEncoder;

#[derive(Default)]
pub(super) struct JsonDescriber {
    pub(super) definitions: Map<String, Json>,
    /// The structs and enums among `definitions`, with their names there.
    defined: Vec<(Schema, String)>,
    depth: usize,
}

impl JsonDescriber {
    pub(super) fn describe(&mut self, schema: &Schema) -> Json {
        self.within(schema, None)
    }

    /// `holder` is the field whose range binds the numbers inside.
    fn within(&mut self, schema: &Schema, holder: Option<&Field<'_>>) -> Json {
        if self.depth > MAX_NESTING {
            return json!({});
        }
        self.depth += 1;
        let described = match schema.shape() {
            Shape::Scalar(scalar) => describe_scalar(scalar, holder),
            Shape::Option(item) => {
                let item = self.within(&item, holder);
                json!({ "anyOf": [item, { "const": NONE }, { "type": "object", "required": [SOME] }] })
            }
            Shape::List(item) => json!({ "type": "array", "items": self.within(&item, holder) }),
            Shape::Array(item, len) => {
                let items = self.within(&item, holder);
                json!({ "type": "array", "items": items, "minItems": len, "maxItems": len })
            }
            Shape::Set(item) => json!({ "type": "array", "items": self.describe(&item) }),
            Shape::Map(key, item) => {
                let key = self.describe(&key);
                let item = self.describe(&item);
                let table = json!({ "type": "object", "additionalProperties": item });
                json!({ "anyOf": [table, { "type": "array", "items": tuple(vec![key, item]) }] })
            }
            Shape::Record(_) | Shape::Enum(_) => self.reference(schema),
            Shape::Any => json!({}),
        };
        self.depth -= 1;
        described
    }

    fn reference(&mut self, schema: &Schema) -> Json {
        let known =
            self.defined.iter().find(|(other, _)| other.name() == schema.name() && other == schema);
        let name = known.map(|(_, name)| name.clone()).unwrap_or_else(|| {
            let mut name =
                schema.name().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
            while self.definitions.contains_key(&name) {
                name.push('_');
            }
            // Listed before it is described, as it may contain itself.
            self.defined.push((schema.clone(), name.clone()));
            self.definitions.insert(name.clone(), Json::Null);
            let definition = self.definition(schema);
            self.definitions.insert(name.clone(), with_doc(definition, schema.doc()));
            name
        });
        json!({ "$ref": format!("#/definitions/{name}") })
    }

    fn definition(&mut self, schema: &Schema) -> Json {
        let Shape::Enum(variants) = schema.shape() else { return self.fields(&schema.fields()) };
        let mut forms = Vec::new();
        let mut patterns = Vec::new();
        let mut payloads = Entries::default();
        for variant in variants {
            forms.push(with_doc(json!({ "const": variant.name() }), variant.doc()));
            let payload = with_doc(self.fields(&variant.fields()), variant.doc());
            for name in variant.aliases().iter().map(String::as_str).chain([variant.name()]) {
                patterns.push(in_any_case(name));
                payloads.add(name, &payload);
            }
        }
        forms.push(json!({ "type": "string", "pattern": format!("^({})$", patterns.join("|")) }));
        let mut one_of_them = payloads.into_table();
        one_of_them["maxProperties"] = 1.into();
        forms.push(one_of_them);
        json!({ "anyOf": forms })
    }

    fn fields(&mut self, fields: &[Field<'_>]) -> Json {
        let described: Vec<_> =
            fields.iter().map(|field| self.within(&field.schema(), Some(field))).collect();
        let mut entries = Entries::default();
        for (field, described) in fields.iter().zip(&described) {
            let mut described = with_doc(described.clone(), field.doc());
            if let Some(default) = default_of(field).filter(|_| described.get("$ref").is_none()) {
                described["default"] = default;
            }
            let names = field.aliases().iter().map(String::as_str).chain([field.name()]);
            names.for_each(|name| entries.add(name, &described));
        }
        let other_form = match &*described {
            [] => json!({ "enum": [true, []] }),
            [only] if is_newtype(fields) => only.clone(),
            _ => tuple(described),
        };
        json!({ "anyOf": [entries.into_table(), other_form] })
    }
}

fn tuple(items: Vec<Json>) -> Json {
    json!({ "type": "array", "minItems": items.len(), "maxItems": items.len(), "items": items })
}

fn describe_scalar(scalar: Scalar, holder: Option<&Field<'_>>) -> Json {
    let whole = |min: i64, max: i64| json!({ "type": "integer", "minimum": min, "maximum": max });
    let mut described = match scalar {
        Scalar::Bool => json!({ "type": "boolean" }),
        Scalar::U8 => whole(0, u8::MAX.into()),
        Scalar::U16 => whole(0, u16::MAX.into()),
        Scalar::U32 => whole(0, u32::MAX.into()),
        Scalar::I8 => whole(i8::MIN.into(), i8::MAX.into()),
        Scalar::I16 => whole(i16::MIN.into(), i16::MAX.into()),
        Scalar::I32 => whole(i32::MIN.into(), i32::MAX.into()),
        Scalar::U64 | Scalar::U128 => {
            json!({ "type": ["integer", "string"], "minimum": 0, "pattern": r"^(\+?[0-9]+|-0+)$" })
        }
        Scalar::I64 | Scalar::I128 => {
            json!({ "type": ["integer", "string"], "pattern": "^[-+]?[0-9]+$" })
        }
        Scalar::F32 | Scalar::F64 => json!({ "type": "number" }),
        Scalar::Char => json!({ "type": "string", "minLength": 1, "maxLength": 1 }),
        Scalar::String | Scalar::Entity => json!({ "type": "string" }),
        Scalar::Duration => json!({ "type": ["number", "object"], "minimum": 0 }),
    };
    let bounds =
        [("minimum", holder.and_then(Field::min)), ("maximum", holder.and_then(Field::max))];
    for (keyword, bound) in bounds {
        if let Some(bound) = bound.and_then(|bound| as_json(bound, None)).filter(Json::is_number) {
            described[keyword] = bound;
        }
    }
    // JSON has no `inf` or `nan`, so editors check those as `null`.
    let is_bounded = ["minimum", "maximum"].iter().all(|bound| described.get(bound).is_some());
    if matches!(scalar, Scalar::F32 | Scalar::F64) && !is_bounded {
        described["type"] = json!(["number", "null"]);
    }
    described
}

fn default_of(field: &Field<'_>) -> Option<Json> {
    as_json(&field.default_value().ok()?, Some(&field.schema()))
}

/// A value as a scene has it, if that is a single number, string or flag.
fn as_json(value: &Value, schema: Option<&Schema>) -> Option<Json> {
    let encoder = TomlEncoder(&|_| Ok(String::new()));
    match schema
        .map_or_else(|| encoder.scalar(value), |schema| encoder.value(value, schema, None))
        .ok()?
    {
        Toml::String(text) => Some(text.into_value().into()),
        Toml::Integer(number) => Some(number.into_value().into()),
        Toml::Float(number) => serde_json::Number::from_f64(number.into_value()).map(Json::Number),
        Toml::Boolean(flag) => Some(flag.into_value().into()),
        _ => None,
    }
}
