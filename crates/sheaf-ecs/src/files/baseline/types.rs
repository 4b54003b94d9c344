//! The types that a baseline has met, by number.

use hashbrown::HashMap;

use crate::base::error::{Error, Result, TypeKind};
use crate::base::schema::Schema;
use crate::base::schema::codec::{Encoder, Outcome, encode_schema};
use crate::storage::canonical::{Frame, Sink, Writer, flags};
use crate::storage::component::{ComponentIndex, ComponentInfo};
use crate::storage::relation::RelationKey;

use super::View;

/// The kinds of type, in the order of their numbers in deltas and stores.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
    Component,
    Relation,
    Resource,
}

impl Kind {
    pub(crate) const ALL: [Self; 3] = [Self::Component, Self::Relation, Self::Resource];

    /// The inverse of [`word`](Self::word).
    pub(crate) fn of(word: TypeKind) -> Self {
        Self::ALL.into_iter().find(|kind| kind.word() == word).expect("a baseline has this kind")
    }

    pub(crate) fn word(self) -> TypeKind {
        [TypeKind::Component, TypeKind::Relation, TypeKind::Resource][self as usize]
    }
}

/// What tells namesakes apart within one world.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TypeIdentity {
    Component(ComponentIndex),
    Relation(RelationKey),
    Resource(usize),
}

impl TypeIdentity {
    fn kind(self) -> Kind {
        match self {
            Self::Component(_) => Kind::Component,
            Self::Relation(_) => Kind::Relation,
            Self::Resource(_) => Kind::Resource,
        }
    }
}

pub(crate) struct NumberedType {
    pub(crate) kind: Kind,
    pub(crate) name: Box<str>,
    /// The type's entry, in the bytes that a delta has for it.
    pub(crate) entry: Box<[u8]>,
    /// The entry that a save has instead for a component, which also lists its requirements.
    #[cfg_attr(not(feature = "store"), allow(dead_code, reason = "only a store writes it"))]
    pub(crate) saved_entry: Option<Box<[u8]>>,
    pub(crate) schema: Schema,
    identity: TypeIdentity,
}

/// Types are only ever added, so a number stays valid even if its scan is not accepted.
///
/// A scan numbers its new sparse components, relations and resources in the order of their names,
/// since the linker or a presentation can decide the order in which the world met them.
#[derive(Default)]
pub(crate) struct TypeNumbers {
    pub(crate) all: Vec<NumberedType>,
    /// For each kind of type, the number of the type that has each name.
    numbers: [HashMap<Box<str>, usize>; 3],
    /// How many there were when a scan was last accepted.
    accepted: usize,
}

impl TypeNumbers {
    /// The types that `view` has to introduce. Their numbers follow those of all earlier ones.
    pub(crate) fn introduced(&self, view: View) -> &[NumberedType] {
        match view {
            View::Changes => &self.all[self.accepted..],
            View::Whole => &self.all[..self.accepted],
        }
    }

    /// Fails if there are more components than a load would take.
    #[cfg(feature = "store")]
    pub(crate) fn check_fit_for_save(&self) -> Result<()> {
        match self.numbers[Kind::Component as usize].len() <= crate::files::save::MAX_COMPONENTS {
            true => Ok(()),
            false => Err(crate::files::save::too_many_components()),
        }
    }

    pub(super) fn end_scan(&mut self, keep: bool) {
        if keep {
            self.accepted = self.all.len();
        }
    }

    pub(super) fn find(&self, name: &str, identity: TypeIdentity) -> Option<usize> {
        let number = *self.numbers[identity.kind() as usize].get(name)?;
        (self.all[number].identity == identity).then_some(number)
    }

    pub(super) fn component(&mut self, info: &ComponentInfo) -> Result<usize> {
        let flags = flags::of_component(info);
        let number =
            self.number(TypeIdentity::Component(info.index()), info.name(), flags, info.schema())?;
        if self.all[number].saved_entry.is_none() {
            let mut sink = Describing;
            let mut writer = Writer::new(Encoder::new(), &mut sink);
            writer.component_entry(info)?;
            self.all[number].saved_entry = Some(writer.out.bytes().into());
        }
        Ok(number)
    }

    /// Fails if the type is not `Data`, or if another has had its name.
    pub(super) fn number(
        &mut self,
        identity: TypeIdentity,
        name: &str,
        flags: u8,
        schema: Option<&Schema>,
    ) -> Result<usize> {
        let kind = identity.kind();
        let schema = schema.ok_or_else(|| kind.word().unsavable(name))?;
        match self.numbers[kind as usize].get(name) {
            Some(&number) if self.all[number].identity == identity => return Ok(number),
            Some(&number) => return Err(self.shared_name(number)),
            None => {}
        }
        let mut sink = Describing;
        let mut writer = Writer::new(Encoder::new(), &mut sink);
        writer.type_entry(name, flags, schema)?;
        let entry = writer.out.bytes().into();
        let schema = schema.clone();
        self.numbers[kind as usize].insert(name.into(), self.all.len());
        self.all.push(NumberedType {
            kind,
            name: name.into(),
            entry,
            saved_entry: None,
            identity,
            schema,
        });
        Ok(self.all.len() - 1)
    }

    fn shared_name(&self, number: usize) -> Error {
        let NumberedType { kind, name, .. } = &self.all[number];
        kind.word().ambiguous(name, &[])
    }
}

/// The sink of a writer whose caller takes the bytes itself, and wants type entries with their
/// schemas.
pub(crate) struct Describing;

impl Sink for Describing {
    fn frame(&mut self, _: Frame, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn describe(&mut self, schema: &Schema, out: &mut Encoder) -> Outcome {
        encode_schema(schema, out)
    }
}
