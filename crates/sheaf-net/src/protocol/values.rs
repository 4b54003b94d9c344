//! Work on encoded values that needs their type, and the values that the crate itself sends.

use std::sync::Arc;
use std::time::Duration;

use sheaf_ecs::prelude::*;
use sheaf_ecs::schema::{decode, encode};

use crate::{Error, Result};

/// Gives the handle at one end for a handle at the other.
pub(crate) type Map<'a> = &'a mut dyn FnMut(Entity) -> Entity;
/// Replaces the entities in an encoded value.
pub(crate) type Remap = Arc<dyn Fn(&[u8], Map<'_>) -> Result<Vec<u8>> + Send + Sync>;

pub(crate) fn encoded<T: Data>(value: &T) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    encode(value, &mut bytes)?;
    Ok(bytes)
}

pub(crate) fn remap<T: Data>(bytes: &[u8], map: Map<'_>) -> Result<Vec<u8>> {
    let mut value: T = decode(bytes)?;
    value.map_entities(map)?;
    encoded(&value)
}

/// Fails unless the bytes are a `T` that a server may take from a client.
pub(crate) fn check<T: Data>(bytes: &[u8]) -> Result {
    check_value(T::schema(), decode::<T>(bytes)?.to_value()?)
}

fn check_value(schema: &Schema, value: Value) -> Result {
    if !is_finite(&value) {
        let problem = format!("a `{}` holds a float that is not finite", schema.name());
        return Err(Error::misuse(problem, "a client can send neither NaN nor infinity"));
    }
    schema.conform(value)?;
    Ok(())
}

fn is_finite(value: &Value) -> bool {
    match value {
        Value::F32(number) => number.is_finite(),
        Value::F64(number) => number.is_finite(),
        Value::Option(item) => item.as_deref().is_none_or(is_finite),
        Value::List(items) | Value::Set(items) => items.iter().all(is_finite),
        Value::Map(entries) => entries.iter().all(|(key, item)| is_finite(key) && is_finite(item)),
        Value::Record(fields) | Value::Variant(_, fields) => {
            fields.iter().all(|(_, field)| is_finite(field))
        }
        _ => true,
    }
}

/// The listed states that are on a stack, from the bottom up. Each has its number, and how often
/// it has begun.
pub(crate) type Stack = Vec<(u16, u32)>;

/// How the server's `Time` follows from the number of a tick. It changes only when the server
/// changes its step, restores a snapshot or loads a save.
#[derive(Data, Clone, Copy, PartialEq)]
pub(crate) struct Clock {
    pub(crate) step: Duration,
    steps_ahead: i64,
    nanos_ahead: i64,
}

impl Clock {
    pub(crate) fn read(world: &World, tick: u64) -> Result<Self> {
        let time = world.time();
        let step = time.step();
        let stepped: Duration = time.get_path("stepped")?.to()?;
        Ok(Self {
            step,
            steps_ahead: time.steps().wrapping_sub(tick) as i64,
            nanos_ahead: nanos(stepped).wrapping_sub(nanos(step).wrapping_mul(tick)) as i64,
        })
    }

    /// Whether the server has gone back in time since its clock was `earlier`.
    pub(crate) fn is_behind(self, earlier: Self) -> bool {
        self.steps_ahead < earlier.steps_ahead
    }

    /// Gives the world the server's time at `tick`.
    pub(crate) fn write(self, world: &mut World, tick: u64) -> Result {
        if Self::read(world, tick)? == self {
            return Ok(());
        }
        world.init_resource::<Time>();
        let time = world.resource_mut::<Time>()?;
        let stepped = nanos(self.step).wrapping_mul(tick).wrapping_add_signed(self.nanos_ahead);
        time.set_step(self.step, time.max_steps())?;
        time.set_path("steps", tick.wrapping_add_signed(self.steps_ahead))?;
        time.set_path("stepped", Duration::from_nanos(stepped))?;
        Ok(())
    }
}

fn nanos(duration: Duration) -> u64 {
    duration.as_nanos() as u64
}

/// Appends a link to an encoded list of them.
pub(crate) fn push_link(list: &mut Vec<u8>, target: Entity, payload: &[u8]) {
    list.extend_from_slice(&target.to_bits().to_le_bytes());
    let mut length = payload.len();
    while length >= 0x80 {
        list.push(length as u8 | 0x80);
        length >>= 7;
    }
    list.push(length as u8);
    list.extend_from_slice(payload);
}

/// The targets and payloads of an encoded list of links, as far as it is whole.
pub(crate) fn links(mut list: &[u8]) -> impl Iterator<Item = (Entity, &[u8])> {
    std::iter::from_fn(move || {
        let (bits, rest) = list.split_first_chunk()?;
        let target = Entity::from_bits(u64::from_le_bytes(*bits)).ok()?;
        list = rest;
        let length = take_count(&mut list)?;
        Some((target, list.split_off(..length)?))
    })
}

/// Reads a count in LEB128 off the front of `bytes`.
pub(crate) fn take_count(bytes: &mut &[u8]) -> Option<usize> {
    let mut count = 0;
    for shift in [0, 7, 14, 21] {
        let byte = *bytes.split_off_first()?;
        count |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(count);
        }
    }
    None
}
