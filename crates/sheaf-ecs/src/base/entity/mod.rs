//! Entity handles.

mod directories;
mod directory;
mod realm;

use std::fmt;
use std::num::NonZeroU64;

pub(crate) use directories::Directories;
pub(crate) use directory::DirectoryImage;
pub(crate) use directory::{Directory, Hand, Location, NearSlots, Reserved, Seat, TableId};
pub(crate) use realm::{Realm, Realms, index_ranges};

use crate::base::error::{Error, Result};

/// A handle to an entity: an index and a generation in 8 bytes, also inside an `Option`.
///
/// Once its entity is despawned, a handle never reaches another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Entity(NonZeroU64);

impl Entity {
    /// A handle that is never alive, for a reference that points nowhere yet.
    pub const DANGLING: Self = Self(NonZeroU64::MAX);

    /// Panics for generation 0, with which a handle would find a vacant slot of the directory.
    #[inline(always)]
    pub(crate) const fn new(index: u32, generation: u32) -> Self {
        assert!(generation != 0);
        Self(NonZeroU64::new((generation as u64) << 32 | index as u64).unwrap())
    }

    /// Whether each has the index after that of the one before, and the same generation.
    #[inline]
    pub(crate) fn are_consecutive(entities: &[Self]) -> bool {
        let [first, .., last] = entities else { return true };
        if last.to_bits().wrapping_sub(first.to_bits()) != entities.len() as u64 - 1 {
            return false;
        }
        // This test has no early exit, so that it is vectorised.
        let gap = |pair: &[Self]| pair[0].to_bits().wrapping_add(1) ^ pair[1].to_bits();
        entities.windows(2).fold(0, |gaps, pair| gaps | gap(pair)) == 0
    }

    /// The slot that the entity occupies. No two of a world's simulated entities share one, nor do
    /// two of its transient ones, whose indexes start three quarters into the world's range.
    #[inline(always)]
    pub const fn index(self) -> u32 {
        self.0.get() as u32
    }

    /// Tells apart the entities that have used this index. It is never 0.
    #[inline(always)]
    pub const fn generation(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// The generation in the high 32 bits and the index in the low 32.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The reverse of [`to_bits`](Self::to_bits). Fails if the generation is 0.
    #[inline]
    pub fn from_bits(bits: u64) -> Result<Self> {
        match (bits >> 32) as u32 {
            0 => Err(Error::InvalidBits { bits }),
            generation => Ok(Self::new(bits as u32, generation)),
        }
    }
}

impl From<&Entity> for Entity {
    #[inline(always)]
    fn from(entity: &Entity) -> Self {
        *entity
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index(), self.generation())
    }
}

/// Reads what `Display` writes, such as `12v3`.
impl std::str::FromStr for Entity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |digits: &str| digits.parse().ok().filter(|_| !digits.starts_with('+'));
        match text.split_once('v').map(|(index, generation)| (number(index), number(generation))) {
            Some((Some(index), Some(generation @ 1..))) => Ok(Self::new(index, generation)),
            _ => Err(Error::InvalidEntityText { text: text.into() }),
        }
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
