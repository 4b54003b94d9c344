//! What `#[derive(Event)]` says about a type that a `Local` has no use for.

use std::any::{Any, TypeId};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::base::schema::codec::Encoder;
use crate::base::schema::erased::DataFns;
use crate::system::saved::Origin;

/// Hashes a value of one particular type.
type HashFn = fn(&dyn Any, &mut DefaultHasher);

/// The options of one event type.
#[allow(missing_debug_implementations, missing_docs, reason = "no part of the API")]
pub struct EventOptions {
    pub subject: fn() -> TypeId,
    pub lifetime: Option<u32>,
    pub hash: Option<HashFn>,
}

inventory::collect!(EventOptions);

impl EventOptions {
    /// O(derived event types).
    pub(super) fn of(subject: TypeId) -> Option<&'static Self> {
        inventory::iter::<Self>().find(|options| (options.subject)() == subject)
    }
}

/// Finds out whether a concrete `T` is `Hash`: an inherent constant hides that of [`LacksHash`].
#[allow(missing_debug_implementations, reason = "no part of the API")]
pub struct HashProbe<T>(PhantomData<T>);

/// The answer of a [`HashProbe`] for a type that is not `Hash`.
#[allow(missing_docs)]
pub trait LacksHash {
    const HASH: Option<HashFn> = None;
}

impl<T> LacksHash for HashProbe<T> {}

#[allow(missing_docs)]
impl<T: Hash + 'static> HashProbe<T> {
    pub const HASH: Option<HashFn> = Some(|event, hasher| event.downcast_ref::<T>().hash(hasher));
}

/// How to tell whether a replay has sent the same event again.
#[derive(Clone, Copy, Default)]
pub(super) enum Fingerprinter {
    Hash(HashFn),
    Data(&'static DataFns),
    /// All events of the type count as the same.
    #[default]
    Unknown,
}

impl Fingerprinter {
    pub(super) fn of(origin: &Origin) -> Self {
        let Origin::Rust(kind) = origin else { return Self::Unknown };
        let hash = EventOptions::of(kind.subject()).and_then(|options| options.hash);
        hash.map(Self::Hash).or_else(|| kind.data().map(Self::Data)).unwrap_or_default()
    }

    /// A number that is equal for events that are the same.
    pub(super) fn fingerprint(self, event: &dyn Any) -> u64 {
        let mut hasher = DefaultHasher::new();
        // A restore calls this while the world is not whole, so the user's code must not unwind.
        _ = catch_unwind(AssertUnwindSafe(|| match self {
            Self::Hash(hash) => hash(event, &mut hasher),
            Self::Data(fns) => {
                let mut out = Encoder::hashing();
                // An event that cannot be encoded is known by the part that could.
                _ = fns.encode(event, &mut out);
                hasher.write(out.bytes());
            }
            Self::Unknown => {}
        }));
        hasher.finish()
    }
}
