//! Schemas, values, paths and the codec.

mod bad_bytes;
mod builder;
mod codec;
mod derive;
mod entities;
mod erased;
mod evolution;
#[cfg(feature = "glam")]
mod glam;
mod paths;
mod sample;
#[cfg(feature = "serde")]
mod serde;
mod values;

use sheaf_ecs::__private::data::{Decoder, Outcome, encoded};
use sheaf_ecs::schema::DataError;
use sheaf_ecs::{Data, Entity, Error};

fn entity(index: u32) -> Entity {
    Entity::from_bits(1 << 32 | u64::from(index)).unwrap()
}

fn bytes<T: Data>(value: &T) -> Vec<u8> {
    encoded(|out| value.encode(out)).unwrap()
}

fn decode<T: Data>(bytes: &[u8]) -> Outcome<T> {
    let mut input = Decoder::new(bytes);
    let value = T::decode(&mut input)?;
    input.finish().map(|()| value)
}

#[track_caller]
fn fault<T>(result: Result<T, impl Into<Error>>) -> DataError {
    match result.map_err(Into::into) {
        Err(Error::Data(error)) => error,
        Err(other) => panic!("not a data error: {other}"),
        Ok(_) => panic!("no error"),
    }
}
