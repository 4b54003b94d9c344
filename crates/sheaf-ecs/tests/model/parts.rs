//! The components of the model test: one or more of every storage kind, each holding a number.
//!
//! Their stable names have a prefix, so that no other test finds one of them by name.

use std::cell::Cell;
use std::collections::BTreeMap;

use proptest::prelude::*;
use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::Definition;

thread_local! {
    static ALIVE: Cell<isize> = const { Cell::new(0) };
    /// When a counted value will panic, and how many such moments pass before that.
    static FUSE: Cell<Option<(Moment, u32)>> = const { Cell::new(None) };
}

/// The payload of a panic that a test has asked for.
pub struct PlannedPanic;

impl PlannedPanic {
    /// Unwinds without the panic hook, so that the output shows only real failures.
    pub fn raise() -> ! {
        std::panic::resume_unwind(Box::new(Self))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    /// In `Default` or `Clone`.
    Making,
    Dropping,
}

/// Counts itself, also when a load makes it. It owns memory, so a sanitizer sees a second drop too.
pub struct Counted(#[allow(dead_code)] Box<u8>);

impl Counted {
    pub fn alive() -> isize {
        ALIVE.get()
    }

    /// Makes one counted value panic, after `delay` others have passed the same moment.
    pub fn arm(moment: Moment, delay: u32) {
        FUSE.set(Some((moment, delay)));
    }

    pub fn disarm() {
        FUSE.set(None);
    }

    fn pass(moment: Moment) {
        let Some((_, delay)) = FUSE.get().filter(|(armed, _)| *armed == moment) else { return };
        FUSE.set(delay.checked_sub(1).map(|rest| (moment, rest)));
        if delay == 0 {
            PlannedPanic::raise();
        }
    }
}

impl Default for Counted {
    fn default() -> Self {
        Self::pass(Moment::Making);
        ALIVE.set(ALIVE.get() + 1);
        Self(Box::new(0))
    }
}

impl Clone for Counted {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
        Self::pass(Moment::Dropping);
    }
}

#[derive(Component, Data, Clone)]
#[component(tracked, name = "ModelPlain")]
pub struct Plain(pub u32);

#[derive(Component, Data, Clone)]
#[component(name = "ModelOwned")]
pub struct Owned(
    pub u32,
    #[allow(dead_code)]
    #[data(skip)]
    Counted,
);

#[derive(Component, Data, Clone, Copy)]
#[component(soa, tracked, name = "ModelHalves")]
pub struct Halves(pub u32, u8);

#[derive(Component, Data, Clone)]
#[component(sparse, tracked, name = "ModelLoose")]
pub struct Loose(pub u32);

#[derive(Component, Data, Clone)]
#[component(sparse, requires(Plain = Plain(12)), name = "ModelLooseOwned")]
pub struct LooseOwned(
    pub u32,
    #[allow(dead_code)]
    #[data(skip)]
    Counted,
);

#[derive(Component, Data, Clone)]
#[component(requires(Loose = Loose(2), Halves = Halves(0, 3)), name = "ModelFlag")]
pub struct Flag;

#[derive(Component, Data, Clone)]
#[component(sparse, requires(Flag = Flag, Plain = Plain(1), Loose = Loose(4)), name = "ModelNeedy")]
pub struct Needy(pub u32);

/// Four rows fill a chunk, so that small tables have several.
#[derive(Component, Data, Clone, Copy)]
#[component(name = "ModelWide")]
pub struct Wide(
    pub u32,
    #[allow(dead_code)]
    #[data(skip)]
    [[u32; 32]; 17],
);

#[derive(Component, Clone)]
#[component(transient, name = "ModelFleeting")]
pub struct Fleeting(pub u32, #[allow(dead_code)] Counted);

/// It holds no number, so the oracle keeps it with the links.
#[derive(Component, Data, Clone)]
#[component(name = "ModelAim")]
pub struct Aim(pub Entity);

#[derive(Resource, Data, Clone)]
#[data(name = "ModelScore")]
pub struct Score(
    pub u32,
    #[allow(dead_code)]
    #[data(skip)]
    pub Counted,
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Plain,
    Owned,
    Halves,
    Loose,
    LooseOwned,
    Flag,
    Needy,
    Wide,
    Fleeting,
    /// Defined at run time, with a column for its field.
    Flat,
    /// Defined at run time, as whole values in a sparse set.
    Whole,
    /// Defined at run time, with a column for its number and another for its text.
    Mixed,
}

/// Evaluates `$body` with `$C` as the component type of `$kind`, or `$other` if it has none.
macro_rules! with_type {
    ($kind:expr, |$C:ident| $body:expr, $other:expr) => {
        with_type!($kind, $C, $body, $other, Plain Owned Halves Loose LooseOwned Flag Needy Wide Fleeting)
    };
    ($kind:expr, $C:ident, $body:expr, $other:expr, $($name:ident)*) => {
        match $kind {
            $(Kind::$name => {
                type $C = $name;
                $body
            })*
            Kind::Flat | Kind::Whole | Kind::Mixed => $other,
        }
    };
}
pub(super) use with_type;

/// Gives a world the model's types. It takes the run-time ones from `sibling`, if there is one.
pub fn define(world: &mut World, sibling: Option<&World>) {
    for kind in Kind::ALL {
        with_type!(kind, |C| _ = world.component_id::<C>(), {});
    }
    super::named::define(world);
    if let Some(sibling) = sibling {
        let info = |kind: Kind| sibling.component_info(kind.id(sibling)).unwrap();
        return [Kind::Flat, Kind::Whole, Kind::Mixed]
            .into_iter()
            .for_each(|kind| _ = world.adopt_component(info(kind)));
    }
    let schema = |kind: Kind| Schema::record(&format!("Model{kind:?}")).field::<u32>("n");
    world.define_component(Definition::new(schema(Kind::Flat)).tracked()).unwrap();
    world.define_component(Definition::new(schema(Kind::Whole)).sparse().whole()).unwrap();
    world.define_component(schema(Kind::Mixed).field::<String>("text").default("owned")).unwrap();
}

/// The value of a run-time component.
pub fn record(value: u32) -> Value {
    Value::record([("n", value.into())])
}

impl Kind {
    pub const ALL: [Self; 12] = [
        Self::Plain,
        Self::Owned,
        Self::Halves,
        Self::Loose,
        Self::LooseOwned,
        Self::Flag,
        Self::Needy,
        Self::Wide,
        Self::Fleeting,
        Self::Flat,
        Self::Whole,
        Self::Mixed,
    ];

    pub fn any() -> impl Strategy<Value = Self> {
        prop::sample::select(&Self::ALL[..])
    }

    pub fn is_runtime(self) -> bool {
        self >= Self::Flat
    }

    pub fn id(self, world: &World) -> ComponentId {
        world.component_named(&format!("Model{self:?}")).unwrap().id()
    }

    /// What the `requires` option of the type says.
    pub fn requires(self) -> &'static [(Self, u32)] {
        match self {
            Self::LooseOwned => &[(Self::Plain, 12)],
            Self::Flag => &[(Self::Loose, 2), (Self::Halves, 3)],
            Self::Needy => &[(Self::Flag, 0), (Self::Plain, 1), (Self::Loose, 4)],
            _ => &[],
        }
    }

    pub fn read(self, world: &World, entity: Entity) -> Option<u32> {
        with_type!(self, |C| world.get::<C>(entity).ok().map(|part| part.value()), {
            match world.get_value(entity, self.id(world), "n").ok()? {
                Value::U32(value) => Some(value),
                other => panic!("{other} is not a `u32`"),
            }
        })
    }
}

pub trait Part: Component {
    const KIND: Kind;
    fn make(value: u32) -> Self;
    /// Always 0 for the tag.
    fn value(&self) -> u32;
}

macro_rules! parts {
    ($($name:ident: |$value:pat_param| $make:expr, |$this:pat_param| $read:expr;)*) => {$(
        impl Part for $name {
            const KIND: Kind = Kind::$name;

            fn make($value: u32) -> Self {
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
    Plain: |n| Self(n), |part| part.0;
    Owned: |n| Self(n, Counted::default()), |part| part.0;
    Halves: |n| Self(n & !0xff, n as u8), |part| part.0 | u32::from(part.1);
    Loose: |n| Self(n), |part| part.0;
    LooseOwned: |n| Self(n, Counted::default()), |part| part.0;
    Flag: |_| Self, |_| 0;
    Needy: |n| Self(n), |part| part.0;
    Wide: |n| Self(n, [[0; 32]; 17]), |part| part.0;
    Fleeting: |n| Self(n, Counted::default()), |part| part.0;
}

/// A bundle that can hold any of the Rust components, in the order of [`Kind`].
#[derive(Bundle, Clone)]
pub struct Kit(
    pub Option<Plain>,
    pub Option<Owned>,
    pub (Option<Halves>, Option<Loose>, Option<LooseOwned>),
    pub Option<Flag>,
    pub Option<Needy>,
    pub (Option<Wide>, Option<Fleeting>),
);

/// Some components, as the oracle sees them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parts(pub BTreeMap<Kind, u32>);

impl Parts {
    pub fn any() -> impl Strategy<Value = Self> {
        prop::collection::btree_map(Kind::any(), 10..100_000_u32, 0..6).prop_map(|mut parts| {
            parts.entry(Kind::Flag).and_modify(|value| *value = 0);
            Self(parts)
        })
    }

    /// Those that a [`Kit`] can hold.
    pub fn any_typed() -> impl Strategy<Value = Self> {
        Self::any().prop_map(|mut parts| {
            parts.0.retain(|kind, _| !kind.is_runtime());
            parts
        })
    }

    pub fn make<C: Part>(&self) -> Option<C> {
        self.0.get(&C::KIND).map(|value| C::make(*value))
    }

    pub fn typed(&self) -> Kit {
        let (middle, last) = ((self.make(), self.make(), self.make()), (self.make(), self.make()));
        Kit(self.make(), self.make(), middle, self.make(), self.make(), last)
    }

    pub fn dynamic(&self, world: &World) -> DynamicBundle {
        let mut bundle = DynamicBundle::new().with(self.typed());
        for (kind, value) in self.0.range(Kind::Flat..) {
            let info = world.component_info(kind.id(world)).unwrap();
            bundle.add_value(info, record(*value)).unwrap();
        }
        bundle
    }
}
