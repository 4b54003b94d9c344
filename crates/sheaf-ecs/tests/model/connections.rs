//! Operations on links, keys and value indexes, and their comparison with the oracle.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use sheaf_ecs::prelude::*;

use super::graph::{Link, Tie};
use super::oracle::Oracle;
use super::parts::*;
use super::{Operation, Trial};
use crate::fixtures::sorted;

pub trait Payload: Relation {
    fn new(value: u32) -> Self;
    fn value(&self) -> u32;
}

impl Payload for ChildOf {
    fn new(_: u32) -> Self {
        ChildOf
    }

    fn value(&self) -> u32 {
        0
    }
}

macro_rules! payloads {
    ($($(#[$options:meta])? $name:ident($holder:ty) as $stable:literal;)*) => {$(
        #[derive(Relation, Data, Clone)]
        #[data(name = $stable)]
        $(#[$options])?
        pub struct $name($holder);

        impl Payload for $name {
            fn new(value: u32) -> Self {
                Self([value].into())
            }

            fn value(&self) -> u32 {
                self.0[0]
            }
        }
    )*};
}

payloads! {
    Free(Vec<u32>) as "ModelFree";
    #[relation(exclusive)] Exclusive(Vec<u32>) as "ModelExclusive";
    #[relation(acyclic)] Acyclic([u32; 1]) as "ModelAcyclic";
    #[relation(cascade)] Cascading([u32; 1]) as "ModelCascading";
    #[relation(one_to_one)] OneToOne(Vec<u32>) as "ModelOneToOne";
    #[relation(symmetric)] Symmetric(Vec<u32>) as "ModelSymmetric";
    #[relation(symmetric, exclusive)] Paired([u32; 1]) as "ModelPaired";
}

macro_rules! for_tie {
    ($tie:expr, $function:ident $arguments:tt) => {
        match $tie {
            Tie::Child => $function::<ChildOf> $arguments,
            Tie::Free => $function::<super::connections::Free> $arguments,
            Tie::Exclusive => $function::<super::connections::Exclusive> $arguments,
            Tie::Acyclic => $function::<super::connections::Acyclic> $arguments,
            Tie::Cascading => $function::<super::connections::Cascading> $arguments,
            Tie::OneToOne => $function::<super::connections::OneToOne> $arguments,
            Tie::Symmetric => $function::<super::connections::Symmetric> $arguments,
            Tie::Paired => $function::<super::connections::Paired> $arguments,
            Tie::Defined => return,
        }
    };
}
pub(super) use for_tie;

#[derive(Clone, Debug)]
pub enum Connection {
    /// Several at once, so that short sequences make dense graphs. The flag stages them.
    Relate(Tie, Vec<(Index, Index, u32)>, bool),
    /// Picks among the links that exist.
    Unrelate(Index),
    UnrelateAll(Tie, Index),
    SpawnChildren(Index, Vec<Parts>),
    MoveChild(Index, usize),
    SetKey(Index, u8),
    RemoveKey(Index),
    Aim(Index, Index),
    /// An operation and not a standing check, so that writes pile up between refreshes.
    ReadIndexes,
    /// Writes a value through its grid, or else through its spatial index.
    Relocate(Index, Kind, u32, bool),
}

pub fn strategy() -> impl Strategy<Value = Connection> {
    use Connection::*;
    let (who, tie) = (any::<Index>, || select(&Tie::ALL[..]));
    let pairs = prop::collection::vec((who(), who(), 0..100_u32), 1..10);
    prop_oneof![
        8 => (tie(), pairs, any::<bool>()).prop_map(|(tie, pairs, staged)| Relate(tie, pairs, staged)),
        3 => who().prop_map(Unrelate),
        1 => (tie(), who()).prop_map(|(tie, who)| UnrelateAll(tie, who)),
        3 => (who(), prop::collection::vec(Parts::any_typed(), 1..5)).prop_map(|(who, all)| SpawnChildren(who, all)),
        3 => (who(), 0..4_usize).prop_map(|(who, position)| MoveChild(who, position)),
        3 => (who(), 0..4_u8).prop_map(|(who, key)| SetKey(who, key)),
        1 => who().prop_map(RemoveKey),
        3 => (who(), who()).prop_map(|(who, target)| Connection::Aim(who, target)),
        4 => Just(ReadIndexes),
        3 => (who(), Kind::any(), 0..999_u32, any::<bool>()).prop_map(|(who, kind, n, by_grid)| Relocate(who, kind, n, by_grid)),
    ]
}

impl Operation for Connection {
    fn apply(&self, trial: &mut Trial) {
        let is_alive = |trial: &Trial, entity| trial.oracle.entities.contains_key(&entity);
        match *self {
            Self::Relate(tie, ref pairs, staged) => {
                for_tie!(tie, relate(trial, tie, pairs, staged))
            }
            Self::Unrelate(which) => {
                if !trial.oracle.graph.links.is_empty() {
                    let link = *which.get(&trial.oracle.graph.links);
                    for_tie!(link.tie, unrelate(trial, link));
                }
            }
            Self::UnrelateAll(tie, who) => {
                let source = trial.pick(who);
                assert_eq!(for_tie!(tie, unrelate_all(trial, source)), is_alive(trial, source));
                trial.oracle.graph.unrelate_all(tie, source);
            }
            Self::SpawnChildren(who, ref children) => {
                let target = trial.pick(who);
                for parts in children {
                    let child = trial.world.spawn_child(target, parts.typed());
                    assert_eq!(child.is_ok(), is_alive(trial, target));
                    let Ok(source) = child else { return };
                    trial.issue(source);
                    trial.oracle.spawn(source, parts);
                    trial.oracle.graph.relate(Link { tie: Tie::Child, source, target, value: 0 });
                }
            }
            Self::MoveChild(who, position) => {
                let child = trial.pick(who);
                let moved = trial.world.move_child(child, position).is_ok();
                assert_eq!(moved, trial.oracle.graph.move_child(child, position));
            }
            Self::SetKey(who, key) => {
                let (entity, key) = (trial.pick(who), key.to_string());
                assert_eq!(
                    trial.world.set_key(entity, &key).is_ok(),
                    trial.oracle.set_key(entity, key)
                );
            }
            Self::RemoveKey(who) => {
                let entity = trial.pick(who);
                let old = trial.oracle.graph.keys.extract_if(.., |(_, e)| *e == entity).next();
                let expected = is_alive(trial, entity).then(|| old.map(|(key, _)| key));
                assert_eq!(trial.world.remove_key(entity).ok(), expected);
            }
            Self::Aim(who, target) => {
                let (entity, target) = (trial.pick(who), trial.pick(target));
                if trial.world.insert(entity, Aim(target)).is_ok() {
                    trial.oracle.graph.aims.insert(entity, target);
                }
            }
            Self::ReadIndexes => read_indexes(&mut trial.world, &trial.oracle),
            #[cfg(feature = "space")]
            Self::Relocate(who, kind, value, by_grid) => {
                with_type!(kind, |C| relocate::<C>(trial, trial.pick(who), value, by_grid), {});
            }
            #[cfg(not(feature = "space"))]
            Self::Relocate(..) => {}
        }
    }
}

#[cfg(feature = "space")]
fn relocate<C: Part>(trial: &mut Trial, entity: Entity, value: u32, by_grid: bool) {
    let Trial { world, oracle, .. } = trial;
    add_places::<C>(world);
    let part = C::make(value);
    let value = part.value();
    let done = match by_grid {
        true => world.grid_mut::<C, 2>().unwrap().set(entity, part),
        false => world.spatial_index_mut::<C, [f32; 2]>().unwrap().set(entity, part),
    };
    assert_eq!(done.is_ok(), oracle.value(entity, C::KIND).is_some());
    if let Some(stored) = oracle.entities.get_mut(&entity).and_then(|row| row.get_mut(&C::KIND)) {
        stored.value = value;
        stored.changed = true;
    }
}

fn relate<R: Payload>(trial: &mut Trial, tie: Tie, pairs: &[(Index, Index, u32)], staged: bool) {
    let mut refused = 0;
    for &(source, target, value) in pairs {
        let (source, target, payload) = (trial.pick(source), trial.pick(target), R::new(value));
        let allowed = trial.oracle.relate(Link { tie, source, target, value: tie.payload(value) });
        if staged {
            trial.world.commands().relate(source, payload, target);
            refused += usize::from(!allowed);
        } else {
            assert_eq!(trial.world.relate(source, payload, target).is_ok(), allowed);
        }
    }
    if staged {
        assert_eq!(trial.world.flush().unwrap().skipped().len(), refused);
    }
}

fn unrelate<R: Payload>(trial: &mut Trial, Link { tie, source, target, .. }: Link) {
    let payload = trial.world.unrelate::<R>(source, target).unwrap();
    assert_eq!(payload.map(|p| p.value()), trial.oracle.graph.unrelate(tie, source, target));
}

fn unrelate_all<R: Payload>(trial: &mut Trial, source: Entity) -> bool {
    trial.world.unrelate_all::<R>(source).is_ok()
}

pub fn read_indexes(world: &mut World, oracle: &Oracle) {
    for kind in Kind::ALL {
        let found = with_type!(kind, |C| read_index::<C>(world), continue);
        let expected =
            oracle.entities.keys().filter_map(|e| Some((oracle.value(*e, kind)? % 5, *e)));
        assert_eq!(found, sorted(expected), "{kind:?}");
    }
}

fn read_index<C: Part>(world: &mut World) -> Vec<(u32, Entity)> {
    if world.value_index::<C, u32>().is_err() {
        world.add_value_index(|part: &C| part.value() % 5).unwrap();
    }
    let index = world.value_index::<C, u32>().unwrap();
    let found: Vec<_> = index.iter().map(|(key, entity)| (*key, entity)).collect();
    drop(index);
    #[cfg(feature = "space")]
    compare_places::<C>(world, &found);
    found
}

/// Adds a grid and a spatial index that put each entity at its key, unless the world has them.
#[cfg(feature = "space")]
fn add_places<C: Part>(world: &mut World) {
    if world.grid::<C, 2>().is_err() {
        world.add_grid([5, 1], |part: &C| [(part.value() % 5) as i32, 0]).unwrap();
        world.add_spatial_index(|part: &C| [(part.value() % 5) as f32, 0.0]).unwrap();
    }
}

#[cfg(feature = "space")]
fn compare_places<C: Part>(world: &mut World, by_key: &[(u32, Entity)]) {
    add_places::<C>(world);
    let grid = world.grid::<C, 2>().unwrap();
    assert!(grid.within([2, 0], 2).eq(by_key.iter().map(|(_, entity)| *entity)));
    let space = world.spatial_index::<C, [f32; 2]>().unwrap();
    let outward = space.nearest([0.0, 0.0], usize::MAX);
    assert!(
        outward.iter().map(|near| (near.offset[0] as u32, near.entity)).eq(by_key.iter().copied())
    );
}

pub fn compare(world: &World, oracle: &Oracle, ids: &[Entity]) {
    for tie in Tie::ALL {
        for_tie!(tie, compare_links(world, oracle, ids, tie));
    }
    let keys = &oracle.graph.keys;
    assert!(world.keys().iter().eq(keys.iter().map(|(key, holder)| (key.as_str(), *holder))));
    for key in ["0", "1", "2", "3"] {
        assert_eq!(world.find(key), oracle.graph.holder(key));
    }
    for entity in ids {
        assert_eq!(world.key(entity), oracle.graph.key(*entity));
    }
}

fn compare_links<R: Payload>(world: &World, oracle: &Oracle, ids: &[Entity], tie: Tie) {
    let relations = world.relations::<R>();
    let all = Vec::from_iter(oracle.graph.of(tie));
    let links = || all.iter();
    let count = oracle.graph.links.iter().filter(|link| link.tie == tie).count();
    assert_eq!((relations.len(), relations.iter().count()), (count, count), "{tie:?}");
    let plain = |(entity, payload): (Entity, &R)| (entity, payload.value());
    for &entity in ids {
        let targets = links().filter(|l| l.source == entity).map(|l| (l.target, l.value));
        assert!(relations.outgoing(entity).map(plain).eq(targets), "{tie:?} from {entity}");
        let sources = links().filter(|l| l.target == entity).map(|l| (l.source, l.value));
        assert!(relations.incoming(entity).map(plain).eq(sources), "{tie:?} to {entity}");
    }
    for link in links() {
        assert_eq!(relations.get(link.source, link.target).unwrap().value(), link.value);
        let found = world.query::<Entity>().related_to::<R>(link.target);
        assert_eq!(sorted(found), sorted(relations.sources(link.target)));
    }
    let mut sources = sorted(links().map(|link| link.source));
    sources.dedup();
    assert_eq!(sorted(world.query::<Entity>().filter::<Related<R>>()), sources);
}
