//! Fitting the `Local`s that a record holds to a system whose parameters may have changed.

use std::any::TypeId;

use super::SystemMemory;
use crate::base::schema::codec::{Decoder, Encoder, Evolution};
use crate::system::abilities::{Describe, Erased, KnownAbilities};
use crate::system::saved::{LoadedLocal, Origin, Vacant, vacancy};

/// The type in one of a system's `Local`s.
#[derive(Clone, Copy)]
pub(crate) struct LocalType {
    id: TypeId,
    abilities: fn(&KnownAbilities) -> Erased,
}

impl LocalType {
    pub(in crate::system) fn of<T: Send + Sync + 'static>() -> Self {
        Self { id: TypeId::of::<T>(), abilities: |catalogue| catalogue.abilities::<T>() }
    }

    fn is(self, origin: &Origin) -> bool {
        matches!(origin, Origin::Rust(kind) if kind.subject() == self.id)
    }
}

impl SystemMemory {
    /// Puts the record's locals in the order of `wanted`, and notes what has no place there.
    ///
    /// A value goes to a parameter of its own type, or else to one whose type it could become as a
    /// field. Values that could go to the same parameters keep their order.
    pub(super) fn arrange_locals(&mut self, record: usize, wanted: &[LocalType]) {
        let catalogue = &self.catalogue;
        let record = &mut self.records[record];
        let locals = &mut record.memory.get_mut().locals;
        let origins: Vec<_> = locals.iter().map(|local| local.origin(catalogue)).collect();
        let is_in_place = |(position, origin): (usize, &Origin)| {
            origin.is::<Vacant>() || wanted.get(position).is_some_and(|own| own.is(origin))
        };
        if origins.iter().enumerate().all(is_in_place) {
            return;
        }

        let mut old: Vec<_> = origins.into_iter().zip(std::mem::take(locals)).collect();
        old.retain(|(origin, _)| !origin.is::<Vacant>());
        let mut arranged: Vec<_> = wanted
            .iter()
            .map(|own| Some(old.remove(old.iter().position(|(origin, _)| own.is(origin))?).1))
            .collect();
        let mut dropped = Vec::new();
        for (origin, local) in old.iter().filter(|(origin, _)| !origin.is_transient()) {
            let mut open = arranged.iter_mut().zip(wanted).filter(|(place, _)| place.is_none());
            let has_found_place = open.any(|(place, own)| {
                *place = convert(&**local, (own.abilities)(catalogue), catalogue, &mut dropped);
                place.is_some()
            });
            dropped.extend((!has_found_place).then(|| origin.describe().name().to_owned()));
        }
        *locals = arranged.into_iter().map(|local| local.unwrap_or_else(vacancy)).collect();
        let system = &record.identity.name;
        self.dropped_locals.extend(dropped.iter().map(|what| format!("{system}: {what}")));
    }
}

/// The value of `local` as one of another type. Adds the fields that it loses to `dropped`.
fn convert(
    local: &dyn Describe,
    target: Erased,
    catalogue: &KnownAbilities,
    dropped: &mut Vec<String>,
) -> Option<Box<dyn Describe>> {
    let value = local.origin(catalogue).hold(local.kept_schema(), local.local()?)?;
    let fns = target.data().filter(|_| !target.is_transient())?;
    let mut evolution = Evolution::plan(value.schema(), fns.schema()).ok()?;
    let mut old = Encoder::new();
    value.encode(&mut old).ok()?;
    let mut new = Encoder::new();
    evolution.translate(1, &mut Decoder::new(old.bytes()), &mut new).ok()?;
    let value = target.sendable(fns.decode(&mut Decoder::new(new.bytes())).ok()?);
    dropped.extend(evolution.dropped().map(str::to_owned));
    Some(Box::new(LoadedLocal { origin: Origin::Rust(target), value }))
}
