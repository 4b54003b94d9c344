//! Every kind of bundle, and handing one to a world, to commands or to a transaction.

use proptest::prelude::*;
use proptest::sample::select;
use sheaf_ecs::prelude::*;

use super::graph::{Link, Tie};
use super::oracle::Oracle;
use super::parts::*;

#[derive(Bundle)]
struct Rig {
    owners: (Owned, Fleeting),
    loose: LooseOwned,
    flag: Flag,
}

#[archetype(name = "ModelHulk")]
pub struct Hulk {
    pub plain: Plain,
    pub halves: Halves,
}

#[archetype(extends(Hulk), name = "ModelBarge")]
struct Barge {
    owned: Owned,
    loose: Loose,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Optional,
    /// Of table-stored components only, so that a batch of them fills whole columns.
    Tuple,
    Derived,
    Archetype,
    Dynamic,
    Named,
    Prefab,
    /// A prefab with a child that aims at it.
    Tree,
}

impl Form {
    pub const ALL: &[Self] = &[
        Self::Optional,
        Self::Tuple,
        Self::Derived,
        Self::Archetype,
        Self::Dynamic,
        Self::Named,
        Self::Prefab,
        Self::Tree,
    ];
    /// A staged tree would keep its child's id to itself until the barrier.
    pub const STAGED: &[Self] = Self::ALL.split_at(7).0;
    pub const INSERTED: &[Self] = Self::ALL.split_at(5).0;

    /// What the caller passes, unless that is up to the caller.
    fn arguments(self) -> Option<&'static [Kind]> {
        use Kind::*;
        match self {
            Self::Tuple => Some(&[Plain, Halves, Wide]),
            Self::Derived => Some(&[Owned, Fleeting, LooseOwned, Flag]),
            Self::Archetype => Some(&[Plain, Halves, Owned, Loose]),
            Self::Named => Some(&[Plain, Needy]),
            _ => None,
        }
    }

    /// What [`define`] has it supply.
    fn supplied(self) -> &'static [(Kind, u32)] {
        use Kind::*;
        match self {
            Self::Named => &[(Owned, 5), (Fleeting, 6), (Flat, 7)],
            Self::Prefab | Self::Tree => &[(Owned, 8), (Halves, 9), (Flat, 10)],
            _ => &[],
        }
    }
}

pub fn define(world: &mut World) {
    let flat = Kind::Flat.id(world);
    let named = world.define_bundle::<(Plain, Needy)>("named").with(|| Owned::make(5));
    named.with(|| Fleeting::make(6)).with_value(flat, record(7)).register().unwrap();
    let prefab = world.define_prefab("prefab").with((Owned::make(8), Halves::make(9)));
    prefab.with_value(flat, record(10)).register().unwrap();
    let mast = (LooseOwned::make(11), Aim(Prefab::ROOT));
    world.define_prefab("tree").extends("prefab").child("mast", mast).register().unwrap();
}

/// A bundle of some form, with the values that its caller passes.
#[derive(Clone, Debug)]
pub struct Cargo {
    pub form: Form,
    pub parts: Parts,
}

impl Cargo {
    pub fn any(forms: &'static [Form]) -> impl Strategy<Value = Self> {
        (select(forms), Parts::any(), 10..100_000_u32).prop_map(|(form, mut parts, value)| {
            if let Some(kinds) = form.arguments() {
                let value = |kind| if kind == Kind::Flag { 0 } else { value + kind as u32 };
                parts = Parts(kinds.iter().map(|kind| (*kind, value(*kind))).collect());
            }
            parts.0.retain(|kind, _| form == Form::Dynamic || !kind.is_runtime());
            Self { form, parts }
        })
    }

    /// What a [`Door`] needs besides. It is made first, since commands cannot read the world.
    pub fn dynamic(&self, world: &World) -> DynamicBundle {
        if self.form == Form::Dynamic { self.parts.dynamic(world) } else { DynamicBundle::new() }
    }

    fn part<C: Part>(&self) -> C {
        self.parts.make().expect("the form has this argument")
    }

    pub fn tuple(&self) -> (Plain, Halves, Wide) {
        (self.part(), self.part(), self.part())
    }

    fn derived(&self) -> Rig {
        Rig::new((self.part(), self.part()), self.part(), Flag)
    }

    fn archetype(&self) -> Barge {
        Barge::new(self.part(), self.part(), self.part(), self.part())
    }

    /// Tells the oracle of a spawn, and returns the ids that it took. `child` is that of a tree.
    pub fn spawned(&self, oracle: &mut Oracle, root: Entity, child: Option<Entity>) -> Vec<Entity> {
        let values = self.form.supplied().iter().copied().chain(self.parts.0.clone());
        oracle.spawn(root, &Parts(values.collect()));
        oracle.graph.members.extend((self.form == Form::Archetype).then_some(root));
        assert_eq!(child.is_some(), self.form == Form::Tree);
        if let Some(child) = child {
            oracle.spawn(child, &Parts([(Kind::LooseOwned, 11)].into()));
            oracle.graph.relate(Link { tie: Tie::Child, source: child, target: root, value: 0 });
            oracle.graph.aims.insert(child, root);
        }
        [root].into_iter().chain(child).collect()
    }
}

/// A way into a world.
pub trait Door {
    type Outcome;
    fn spawn_cargo(&mut self, cargo: &Cargo, dynamic: DynamicBundle) -> Entity;
    fn insert_cargo(&mut self, to: Entity, cargo: &Cargo, dynamic: DynamicBundle) -> Self::Outcome;
}

macro_rules! doors {
    ($($door:ty => $outcome:ty,)*) => {$(
        impl Door for $door {
            type Outcome = $outcome;

            fn spawn_cargo(&mut self, cargo: &Cargo, mut dynamic: DynamicBundle) -> Entity {
                match cargo.form {
                    Form::Optional => self.spawn(cargo.parts.typed()),
                    Form::Tuple => self.spawn(cargo.tuple()),
                    Form::Derived => self.spawn(cargo.derived()),
                    Form::Archetype => self.spawn(cargo.archetype()),
                    Form::Dynamic => self.spawn_dynamic(&mut dynamic),
                    Form::Named => {
                        self.spawn_named::<(Plain, Needy)>("named", (cargo.part(), cargo.part())).unwrap()
                    }
                    Form::Prefab => self.spawn_prefab("prefab", cargo.parts.typed()).unwrap(),
                    Form::Tree => self.spawn_prefab("tree", cargo.parts.typed()).unwrap(),
                }
            }

            fn insert_cargo(&mut self, to: Entity, cargo: &Cargo, mut dynamic: DynamicBundle) -> $outcome {
                match cargo.form {
                    Form::Optional => self.insert(to, cargo.parts.typed()),
                    Form::Tuple => self.insert(to, cargo.tuple()),
                    Form::Derived => self.insert(to, cargo.derived()),
                    Form::Archetype => self.insert(to, cargo.archetype()),
                    Form::Dynamic => self.insert_dynamic(to, &mut dynamic),
                    other => unreachable!("{other:?} is only spawned"),
                }
            }
        }
    )*};
}

doors! {
    World => sheaf_ecs::Result<()>,
    Commands<'_> => (),
    Transaction<'_> => sheaf_ecs::Result<()>,
}
