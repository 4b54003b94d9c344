//! Plans' values as compact bytes. They never leave the process, and any value comes back exactly.

use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;

use super::error::Span;
use crate::base::entity::Entity;
use crate::base::schema::{Record, Value};

#[derive(Default)]
pub(super) struct Packer {
    pub(super) bytes: Vec<u8>,
    /// Each entity that was packed. The bytes have its position here, so it can be replaced.
    pub(super) entities: Vec<Entity>,
    names: Vec<Arc<str>>,
    name_numbers: HashMap<Arc<str>, usize>,
}

/// Reads what a [`Packer`] wrote, by the same calls in the same order.
#[derive(Clone)]
pub(super) struct Unpacker<'a> {
    packer: &'a Packer,
    pub(super) offset: usize,
}

/// Gives `$then!` each kind of number, with its tag. The other values have the tags from 12 on.
macro_rules! with_numbers {
    ($then:ident) => {
        $then!(
            0 U8 u8, 1 U16 u16, 2 U32 u32, 3 U64 u64, 4 U128 u128, 5 I8 i8, 6 I16 i16, 7 I32 i32,
            8 I64 i64, 9 I128 i128, 10 F32 f32, 11 F64 f64
        )
    };
}

const BOOL: u8 = 12;
const CHAR: u8 = 13;
const STRING: u8 = 14;
const ENTITY: u8 = 15;
const DURATION: u8 = 16;
const OPTION: u8 = 17;
const LIST: u8 = 18;
const SET: u8 = 19;
const MAP: u8 = 20;
const RECORD: u8 = 21;
const VARIANT: u8 = 22;

impl Packer {
    pub(super) fn unpack_at(&self, offset: usize) -> Unpacker<'_> {
        Unpacker { packer: self, offset }
    }

    /// Seven bits to a byte, the lowest first.
    pub(super) fn count(&mut self, mut count: usize) {
        while count >= 0x80 {
            self.bytes.push(count as u8 | 0x80);
            count >>= 7;
        }
        self.bytes.push(count as u8);
    }

    pub(super) fn span(&mut self, at: Span) {
        self.count(at.range().start);
        self.count(at.range().len());
    }

    pub(super) fn text(&mut self, text: &str) {
        self.count(text.len());
        self.bytes.extend_from_slice(text.as_bytes());
    }

    /// A text that is likely to come again, and so is kept once.
    pub(super) fn name(&mut self, name: &str) {
        let number = self.name_numbers.get(name).copied().unwrap_or_else(|| {
            let name = Arc::<str>::from(name);
            self.name_numbers.insert(name.clone(), self.names.len());
            self.names.push(name);
            self.names.len() - 1
        });
        self.count(number);
    }

    pub(super) fn entity(&mut self, entity: Entity) {
        self.count(self.entities.len());
        self.entities.push(entity);
    }

    pub(super) fn list<T>(&mut self, items: &[T], mut pack: impl FnMut(&mut Self, &T)) {
        self.count(items.len());
        items.iter().for_each(|item| pack(self, item));
    }

    fn tag(&mut self, tag: u8) -> &mut Self {
        self.bytes.push(tag);
        self
    }

    pub(super) fn value(&mut self, value: &Value) {
        macro_rules! pack {
            ($($tag:literal $variant:ident $ty:ty),*) => {
                match value {
                    $(Value::$variant(number) => self.tag($tag).bytes.extend(number.to_ne_bytes()),)*
                    Value::Bool(flag) => self.tag(BOOL).count(usize::from(*flag)),
                    Value::Char(letter) => self.tag(CHAR).count(*letter as usize),
                    Value::String(text) => self.tag(STRING).text(text),
                    Value::Entity(entity) => self.tag(ENTITY).entity(*entity),
                    Value::Duration(span) => self.tag(DURATION).bytes.extend(span.as_nanos().to_ne_bytes()),
                    Value::Option(inner) => self.tag(OPTION).list(inner.as_slice(), |this, one| this.value(one)),
                    Value::List(items) => self.tag(LIST).list(items, Self::value),
                    Value::Set(items) => self.tag(SET).list(items, Self::value),
                    Value::Map(entries) => self.tag(MAP).list(entries, |this, (key, item)| {
                        this.value(key);
                        this.value(item);
                    }),
                    Value::Record(fields) => self.tag(RECORD).record(fields),
                    Value::Variant(name, fields) => {
                        self.tag(VARIANT).name(name);
                        self.record(fields);
                    }
                }
            };
        }
        with_numbers!(pack);
    }

    fn record(&mut self, fields: &Record) {
        self.count(fields.len());
        for (name, field) in fields.iter() {
            self.name(name);
            self.value(field);
        }
    }
}

impl<'a> Unpacker<'a> {
    fn take(&mut self, len: usize) -> &'a [u8] {
        self.offset += len;
        &self.packer.bytes[self.offset - len..self.offset]
    }

    fn array<const N: usize>(&mut self) -> [u8; N] {
        self.take(N).try_into().expect("that many were taken")
    }

    pub(super) fn count(&mut self) -> usize {
        let mut count = 0;
        for shift in (0..).step_by(7) {
            let [byte] = self.array();
            count |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
        }
        count
    }

    pub(super) fn span(&mut self) -> Span {
        let start = self.count();
        Span::from(start..start + self.count())
    }

    pub(super) fn text(&mut self) -> &'a str {
        let len = self.count();
        str::from_utf8(self.take(len)).expect("a text was packed here")
    }

    pub(super) fn name(&mut self) -> Arc<str> {
        self.packer.names[self.count()].clone()
    }

    pub(super) fn entity(&mut self) -> Entity {
        self.packer.entities[self.count()]
    }

    pub(super) fn list<T>(&mut self, mut unpack: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.count()).map(|_| unpack(self)).collect()
    }

    /// Sets and maps come sorted, since the entities among their keys may have been replaced.
    pub(super) fn value(&mut self) -> Value {
        let [tag] = self.array();
        macro_rules! unpack {
            ($($tag:literal $variant:ident $ty:ty),*) => {
                match tag {
                    $($tag => Value::$variant(<$ty>::from_ne_bytes(self.array())),)*
                    BOOL => Value::Bool(self.count() == 1),
                    CHAR => Value::Char(char::from_u32(self.count() as u32).expect("it was a `char`")),
                    STRING => Value::String(self.text().to_owned()),
                    ENTITY => Value::Entity(self.entity()),
                    DURATION => Value::Duration(Duration::from_nanos_u128(u128::from_ne_bytes(self.array()))),
                    OPTION => Value::Option((self.count() == 1).then(|| Box::new(self.value()))),
                    LIST => Value::List(self.list(Self::value)),
                    SET => {
                        let mut items = self.list(Self::value);
                        items.sort_by(Value::order);
                        Value::Set(items)
                    }
                    MAP => {
                        let mut entries = self.list(|this| (this.value(), this.value()));
                        entries.sort_by(|a, b| a.0.order(&b.0));
                        Value::Map(entries)
                    }
                    RECORD => Value::Record(self.record()),
                    _ => Value::Variant(self.name(), self.record()),
                }
            };
        }
        with_numbers!(unpack)
    }

    fn record(&mut self) -> Record {
        Record::of_distinct(self.list(|this| (this.name(), this.value())))
    }
}
