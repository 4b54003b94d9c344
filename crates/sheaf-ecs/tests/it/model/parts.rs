//! The components of the model test: one or more of every storage kind, each holding a number.

use std::collections::BTreeMap;

use proptest::prelude::*;
use sheaf_ecs::prelude::*;

use crate::fixtures::{Census, Token};

#[derive(Component, Clone)]
#[component(tracked)]
pub struct Plain(pub u32);

#[derive(Component, Clone)]
pub struct Owned(pub u32, #[allow(dead_code)] Token);

#[derive(Component, Clone, Copy)]
#[component(soa, tracked)]
pub struct Halves(pub u32, u8);

#[derive(Component, Clone)]
#[component(sparse, tracked)]
pub struct Loose(pub u32);

#[derive(Component, Clone)]
#[component(sparse)]
pub struct LooseOwned(pub u32, #[allow(dead_code)] Token);

#[derive(Component, Clone)]
#[component(requires(Loose = Loose(2), Halves = Halves(3, 0)))]
pub struct Flag;

#[derive(Component, Clone)]
#[component(sparse, requires(Flag = Flag, Plain = Plain(1), Loose = Loose(4)))]
pub struct Needy(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Plain,
    Owned,
    Halves,
    Loose,
    LooseOwned,
    Flag,
    Needy,
}

/// Evaluates `$body` with `$C` as the component type of `$kind`.
macro_rules! with_type {
    ($kind:expr, |$C:ident| $body:expr) => {
        with_type!($kind, $C, $body, Plain Owned Halves Loose LooseOwned Flag Needy)
    };
    ($kind:expr, $C:ident, $body:expr, $($name:ident)*) => {
        match $kind {
            $(Kind::$name => {
                type $C = $name;
                $body
            })*
        }
    };
}
pub(super) use with_type;

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::Plain,
        Self::Owned,
        Self::Halves,
        Self::Loose,
        Self::LooseOwned,
        Self::Flag,
        Self::Needy,
    ];

    pub fn any() -> impl Strategy<Value = Self> {
        prop::sample::select(&Self::ALL[..])
    }

    /// What the `requires` option of the type says.
    pub fn requires(self) -> &'static [(Self, u32)] {
        match self {
            Self::Flag => &[(Self::Loose, 2), (Self::Halves, 3)],
            Self::Needy => &[(Self::Flag, 0), (Self::Plain, 1), (Self::Loose, 4)],
            _ => &[],
        }
    }
}

pub trait Part: Component {
    const KIND: Kind;
    fn make(value: u32, census: &Census) -> Self;
    /// Always 0 for the tag.
    fn value(&self) -> u32;
}

macro_rules! parts {
    ($($name:ident: |$value:pat_param, $census:pat_param| $make:expr, |$this:pat_param| $read:expr;)*) => {$(
        impl Part for $name {
            const KIND: Kind = Kind::$name;

            fn make($value: u32, $census: &Census) -> Self {
                $make
            }

            fn value(&self) -> u32 {
                let $this = self;
                $read
            }
        }
    )*};
}

parts! {
    Plain: |n, _| Self(n), |part| part.0;
    Owned: |n, census| Self(n, census.token()), |part| part.0;
    Halves: |n, _| Self(n & !0xff, n as u8), |part| part.0 | u32::from(part.1);
    Loose: |n, _| Self(n), |part| part.0;
    LooseOwned: |n, census| Self(n, census.token()), |part| part.0;
    Flag: |_, _| Self, |_| 0;
    Needy: |n, _| Self(n), |part| part.0;
}

/// A bundle that can hold any of the components, in the order of [`Kind`].
#[derive(Bundle)]
pub struct Kit(
    Option<Plain>,
    Option<Owned>,
    (Option<Halves>, Option<Loose>, Option<LooseOwned>),
    Option<Flag>,
    Option<Needy>,
);

/// Some components, as the oracle sees them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parts(pub BTreeMap<Kind, u32>);

impl Parts {
    pub fn any() -> impl Strategy<Value = Self> {
        prop::collection::btree_map(Kind::any(), 10..100_000_u32, 0..5).prop_map(|mut parts| {
            parts.entry(Kind::Flag).and_modify(|value| *value = 0);
            Self(parts)
        })
    }

    fn make<C: Part>(&self, census: &Census) -> Option<C> {
        self.0.get(&C::KIND).map(|value| C::make(*value, census))
    }

    pub fn typed(&self, census: &Census) -> Kit {
        let middle = (self.make(census), self.make(census), self.make(census));
        Kit(self.make(census), self.make(census), middle, self.make(census), self.make(census))
    }

    pub fn dynamic(&self, census: &Census) -> DynamicBundle {
        DynamicBundle::new().with(self.typed(census))
    }
}
