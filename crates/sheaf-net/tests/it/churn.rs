//! Convergence and secrecy under random changes, interest, loss and reordering.

use std::collections::BTreeSet;

use sheaf_ecs::prelude::*;
use sheaf_ecs::runtime::RelationDefinition;
use sheaf_net::prelude::*;

use crate::game::*;
use crate::rig::*;

const CLIENTS: [ClientId; 3] = [ANN, BOB, ClientId(3)];

fn rule(world: &World, client: ClientId, entity: Entity) -> bool {
    world.get::<Hull>(entity).map_or(true, |hull| hull.0 % 5 != client.0 as i32)
}

fn replicated_parent(world: &World, entity: Entity) -> Option<Entity> {
    world.parent(entity).filter(|parent| world.has::<Replicated>(*parent))
}

fn owner(world: &World, entity: Entity) -> Option<ClientId> {
    let own = value::<Owner>(world, entity).map(|owner| owner.0);
    own.or_else(|| owner(world, replicated_parent(world, entity)?))
}

/// The model of interest, for one client.
struct Sight<'a> {
    world: &'a World,
    client: ClientId,
    /// What the client saw a tick ago, or `None` if distance hides nothing.
    before: Option<&'a BTreeSet<Entity>>,
}

impl Sight<'_> {
    fn sees(&self, entity: Entity) -> bool {
        let world = self.world;
        let is_in_reach = || match replicated_parent(world, entity) {
            Some(parent) => self.sees(parent),
            None => self.is_near(entity),
        };
        world.has::<Replicated>(entity)
            && (self.owns(entity) || (self.admits(entity) && is_in_reach()))
    }

    fn owns(&self, entity: Entity) -> bool {
        self.world.has::<Replicated>(entity) && owner(self.world, entity) == Some(self.client)
    }

    /// Whether the entity and its ancestors pass their `VisibleTo` and the rule.
    fn admits(&self, entity: Entity) -> bool {
        let Self { world, client, .. } = *self;
        self.owns(entity)
            || (value::<VisibleTo>(world, entity).is_none_or(|set| set.0.contains(&client))
                && (!world.has::<Replicated>(entity) || rule(world, client, entity))
                && world.parent(entity).is_none_or(|parent| self.admits(parent)))
    }

    fn is_near(&self, entity: Entity) -> bool {
        let (Some(before), Some(own)) = (self.before, value::<Position>(self.world, entity)) else {
            return true;
        };
        let viewers = self.world.query::<(Entity, &Viewer, &Position)>();
        let mut viewers = viewers.iter().filter(|(viewer, ..)| self.owns(*viewer));
        self.world.has::<AlwaysNear>(entity)
            || viewers.any(|(_, viewer, at)| {
                let margin = if before.contains(&entity) { viewer.margin } else { 0.0 };
                (at.x - own.x).hypot(at.y - own.y) <= viewer.radius + margin
            })
    }
}

/// What the server has in the client's view.
fn in_view(rig: &Rig, client: ClientId, entities: &[Entity]) -> BTreeSet<Entity> {
    entities.iter().copied().filter(|entity| rig.server.is_visible(client, *entity)).collect()
}

/// Runs a tick, and checks each client's view against the model.
fn step(rig: &mut Rig) {
    let all = everything(&rig.world);
    let before = CLIENTS.map(|client| in_view(rig, client, &all));
    rig.run(1);
    for client in rig.server.clients() {
        let before = CLIENTS.iter().position(|one| *one == client).map(|place| &before[place]);
        let sight = Sight { world: &rig.world, client, before };
        let expected = all.iter().copied().filter(|entity| sight.sees(*entity));
        assert_eq!(in_view(rig, client, &all), expected.collect());
    }
}

fn everything(world: &World) -> Vec<Entity> {
    let all = world.query::<(Entity, Has<Disabled>)>().without::<Connection>();
    all.iter().map(|(entity, _)| entity).filter(|entity| !entity.is_transient()).collect()
}

/// What a test's changes can go back to, and whether they may add viewers.
#[derive(Default)]
struct Churn {
    snapshot: Option<Snapshot>,
    save: Option<Vec<u8>>,
    has_distance: bool,
}

fn change(rig: &mut Rig, dice: &mut Dice, churn: &mut Churn) {
    let world = &mut rig.world;
    let all = everything(world);
    if all.len() < 4 || (all.len() < 24 && dice.below(6) == 0) {
        world.spawn((
            Replicated,
            at(dice.below(1000) as f32 / 7.0, 0.0),
            Hull(dice.below(99) as i32),
        ));
        return;
    }
    let [one, other, third] = [(); 3].map(|()| all[dice.below(all.len())]);
    let client = CLIENTS[dice.below(3)];
    let number = dice.below(1000) as u32;
    let curse = world.component_named("Curse").unwrap().id();
    let omen = Value::record([("on", other.into()), ("strength", number.into())]);
    // Some changes break a rule of the world, which then refuses them.
    _ = match dice.below(50) {
        0 => world.despawn(one),
        1..=3 => world.insert(one, at(number as f32 / 3.0, dice.below(50) as f32)),
        4 => world.insert(one, Hull(number as i32)),
        5 => world.insert(one, (Burning, Plan(number.into()))),
        6 => world.remove::<Burning>(one).and(world.remove::<Position>(other)),
        7 => world.insert(one, Cargo(dice.bytes([3, 40, 700, 2500][number as usize % 4]))),
        8 => world.get_mut::<Cargo>(one).map(|cargo| {
            let place = dice.below(cargo.0.len());
            cargo.0.splice(place..=place, dice.bytes(1 + number as usize % 30));
        }),
        9 => world.insert(one, (Aim(other), Grudges([other, third].into()))),
        10 => world.remove::<Aim>(one).and(world.remove::<Cargo>(other)),
        11 | 12 => world.relate(one, ChildOf, other),
        13 => world.unrelate_all::<ChildOf>(one).and(world.move_child(other, 0)),
        14 | 15 => world.relate(one, Escorts(number), other),
        16 => world.relate(one, Allied(number), other),
        17 => world.relate(one, Tows(number), other),
        18 => world.unrelate_all::<Allied>(one).and(world.unrelate_all::<Escorts>(other)),
        19 => {
            let key = format!("key {}", number % 4);
            world.find(&key).map(|holder| world.remove_key(holder));
            world.set_key(one, key)
        }
        20 => world.insert(one, Owner(client)),
        21 => world.remove::<Owner>(one).and(world.remove::<VisibleTo>(other)),
        22 => world.insert(one, VisibleTo::from_iter([client, CLIENTS[dice.below(3)]])),
        23 => world.remove::<Replicated>(one).and(world.insert(other, Replicated)),
        24 => world.insert(one, Disabled).and(world.remove::<Disabled>(other)),
        25 => world.remove_resource_named("Leader").map(drop),
        26 => world.snapshot().map(|snapshot| churn.snapshot = Some(snapshot)),
        27 => churn.snapshot.take().map_or(Ok(()), |snapshot| world.restore(&snapshot)),
        28 => rig.server.set_budget([64, 150, 1150, 4000][number as usize % 4]).map_err(Into::into),
        29 => return rig.network.set_conditions(stormy([0.0, 0.1, 0.3, 0.6][number as usize % 4])),
        // The odd fraction keeps entities off the very edge.
        30..=32 if churn.has_distance => {
            world.insert(one, (Owner(client), Viewer::new(0.0037 + number as f32 / 8.0)))
        }
        33 => world.insert(one, AlwaysNear).and(world.remove::<(AlwaysNear, Viewer)>(other)),
        34 => world.insert(one, (Predicted, Importance(number as f32 / 100.0))),
        35 => world.remove::<Predicted>(one),
        36 if all.len() < 24 => world.clone_entity(one).map(drop),
        37 => world.spawn_child(one, (Transient, Replicated, at(0.0, 0.0))).map(drop),
        38 => return world.sort_rows_by_key(|hull: &Hull| hull.0 ^ number as i32),
        39 => {
            let mut transaction = world.transaction();
            transaction.insert(one, Hull(number as i32)).unwrap();
            transaction.despawn(other).unwrap();
            if number.is_multiple_of(2) {
                return transaction.rollback();
            }
            transaction.commit().map(drop)
        }
        40 => world.save(churn.save.insert(Vec::new())).map(drop),
        41 => churn.save.take().map_or(Ok(()), |save| world.load(&*save).map(drop)),
        42 => world.switch_state::<Battle>(),
        43 => world.push_state::<Pause>().or_else(|_| world.pop_state()),
        44 => world.insert_all::<With<Burning>>(Hull(number as i32)).map(drop),
        45 => world.take_entities([one]).map(|taken| _ = world.put_back_entities(taken, |one| one)),
        46 => world.insert_value(one, curse, omen).and(world.remove_ids(third, &[curse])),
        47 => world.relate_named(one, "Haunts", third, omen),
        48 if number.is_multiple_of(3) => world.remove_resource_named("Doom").map(drop),
        48 => world.insert_resource_value("Doom", omen),
        _ => {
            world.insert_resource(Leader(one));
            return;
        }
    };
}

fn assert_links<R: Relation + Copy + PartialEq + std::fmt::Debug>(
    rig: &Rig,
    player: &Player,
    source: Entity,
    is_ordered: bool,
) {
    let sent = rig.world.relations::<R>();
    let visible =
        sent.outgoing(source).filter(|(target, _)| rig.server.is_visible(player.id, *target));
    let mut wanted =
        Vec::from_iter(visible.map(|(target, payload)| (player.copy(target), *payload)));
    let arrived = player.world.relations::<R>();
    let mut found = Vec::from_iter(arrived.outgoing(player.copy(source)).map(|(a, b)| (a, *b)));
    if !is_ordered {
        wanted.sort_by_key(|link| link.0);
        found.sort_by_key(|link| link.0);
    }
    assert_eq!(found, wanted);
}

fn assert_converged(rig: &Rig, player: &Player) {
    let world = &rig.world;
    let visible = |entity: &Entity| rig.server.is_visible(player.id, *entity);
    // A handle that the client cannot reach is `None`.
    let expected = |entity: Entity| Some(entity).filter(visible).map(|one| player.copy(one));
    let found = |entity: Entity| Some(entity).filter(|one| player.world.contains(*one));
    let all = Vec::from_iter(everything(world).into_iter().filter(visible));
    assert_eq!(player.world.len(), all.len());
    let omen = |omen: sheaf_ecs::Result<Value>, map: &dyn Fn(Entity) -> Option<Entity>| {
        let omen = omen.ok()?;
        Some((map(omen.get("on").unwrap().to().unwrap()), omen.get("strength").unwrap().clone()))
    };
    let curse = |world: &World, entity| {
        world.get_value(entity, world.component_named("Curse").unwrap().id(), "")
    };
    for entity in all {
        let copy = player.copy(entity);
        let is_own = owner(world, entity) == Some(player.id);
        assert_eq!(player.value::<Position>(entity), value(world, entity));
        assert_eq!(player.value::<Hull>(entity), value(world, entity));
        assert_eq!(player.value::<Burning>(entity), value(world, entity));
        assert_eq!(player.value::<Disabled>(entity), value(world, entity));
        assert_eq!(player.value::<Cargo>(entity), value(world, entity));
        assert_eq!(player.value::<Plan>(entity), value(world, entity).filter(|_| is_own));
        assert_eq!(player.world.has::<Predicted>(copy), is_own || world.has::<Predicted>(entity));
        assert_eq!(player.value::<Paused>(entity), value(world, entity));
        assert_eq!(player.world.key(copy), world.key(entity));
        let aim = value::<Aim>(world, entity).map(|aim| expected(aim.0));
        assert_eq!(player.value::<Aim>(entity).map(|aim| found(aim.0)), aim);
        let summary = |set: Option<Grudges>, map: &dyn Fn(Entity) -> Option<Entity>| {
            set.map(|set| (set.0.len(), BTreeSet::from_iter(set.0.into_iter().map(map))))
        };
        assert_eq!(summary(player.value(entity), &found), summary(value(world, entity), &expected));
        assert_eq!(omen(curse(&player.world, copy), &found), omen(curse(world, entity), &expected));
        let haunts = |world: &World, source, map: &dyn Fn(Entity) -> Option<Entity>| {
            let target = world.targets_named(source, "Haunts").unwrap().next()?;
            Some((map(target)?, omen(world.get_relation_value(source, "Haunts", target, ""), map)))
        };
        assert_eq!(haunts(&player.world, copy, &found), haunts(world, entity, &expected));
        assert_links::<ChildOf>(rig, player, entity, true);
        assert_links::<Escorts>(rig, player, entity, true);
        assert_links::<Tows>(rig, player, entity, true);
        assert_links::<Allied>(rig, player, entity, false);
        assert!(player.world.children(copy).eq(world.children(entity).filter_map(expected)));
    }
    let leader = world.resource::<Leader>().ok().map(|leader| expected(leader.0));
    assert_eq!(player.world.resource::<Leader>().ok().map(|leader| found(leader.0)), leader);
    let doom = |world: &World| world.get_resource_value("Doom", "");
    assert_eq!(omen(doom(&player.world), &found), omen(doom(world), &expected));
    let stack = |world: &World| Vec::from_iter(world.states().map(|state| state.name().to_owned()));
    assert_eq!(stack(&player.world), stack(world));
}

/// Changes a copy in the world of a client that does not predict.
fn vandalise(world: &mut World, dice: &mut Dice) {
    let all = everything(world);
    let Some(&one) = all.get(dice.below(4 * all.len() + 1)) else { return };
    _ = match dice.below(4) {
        0 => world.despawn(one),
        1 => world.insert(one, Hull(-1)).and(world.remove::<Position>(one)),
        2 => world.clone_entity(one).map(drop),
        _ => world.relate(one, Escorts(0), all[dice.below(all.len())]),
    };
}

fn new_rig(seed: u64) -> Rig {
    let mut protocol = protocol();
    protocol.component_named("Curse");
    protocol.relation_named("Haunts");
    protocol.resource_named("Doom");
    let mut rig = Rig::with_set_up(protocol, seed, |world| {
        let omen = |name| Schema::record(name).field::<Entity>("on").field::<u32>("strength");
        world.define_component(omen("Curse")).unwrap();
        world.define_relation(RelationDefinition::new(omen("Haunts")).exclusive()).unwrap();
        world.define_resource(omen("Doom")).unwrap();
        world.define_state::<Battle>().while_covered(WhileCovered::Pause).register().unwrap();
    });
    rig.server.limit_by_rule(rule);
    rig.network.set_conditions(stormy(0.2));
    rig
}

#[test]
fn every_client_converges_on_what_it_may_see() {
    for seed in seeds(3) {
        println!("seed {seed}");
        let mut rig = new_rig(seed);
        let dice = &mut Dice(seed);
        let churn = &mut Churn { has_distance: true, ..Churn::default() };
        rig.server.limit_by_distance(&mut rig.world, |at: &Position| [at.x, at.y]).unwrap();
        rig.join(ANN, None);
        rig.join(BOB, Some(rules()));
        for round in 0..3 {
            for _ in 0..60 {
                (0..dice.below(6)).for_each(|_| change(&mut rig, dice, churn));
                step(&mut rig);
                vandalise(&mut rig.players[0].world, dice);
            }
            match round {
                0 => drop(rig.join(CLIENTS[2], None)),
                1 => {
                    let player = &mut rig.players[dice.below(3)];
                    player.client.reconnect(rig.network.connect(player.id));
                }
                _ => {}
            }
            // The network stays bad, and only the world comes to rest.
            rig.network.set_conditions(stormy(0.2));
            rig.server.set_budget(1150).unwrap();
            rig.run(130);
            rig.players.iter().for_each(|player| assert_converged(&rig, player));
        }
    }
}

/// Gives all that Ann may not see a value that depends on `secret`, and the rest one that does not.
fn hide(world: &mut World, secret: &mut Dice, tick: u64) {
    let all = everything(world);
    let sight = Sight { world, client: ANN, before: None };
    let hidden = Vec::from_iter(all.iter().copied().filter(|one| !sight.sees(*one)));
    for entity in all {
        let known = entity.to_bits() + tick / 16;
        let mut pick = |is_seen| if is_seen { known } else { secret.roll() };
        let is_seen = !hidden.contains(&entity);
        let plan = Plan(pick(is_seen && owner(world, entity) == Some(ANN)));
        let position = at((pick(is_seen) % 100) as f32, 0.0);
        let unlisted = Unlisted(pick(false));
        world.insert(entity, (plan, position, unlisted)).unwrap();
        world.unrelate_all::<Escorts>(entity).unwrap();
        if let Some(target) = hidden.get(secret.below(2 * hidden.len() + 1)) {
            world.relate(entity, Escorts(secret.roll() as u32), *target).unwrap();
        }
        // A dead entity must look like a hidden one.
        let dead = Entity::from_bits(9999 << 32).unwrap();
        let target = hidden.get(secret.below(hidden.len() + 1)).map_or(dead, |target| *target);
        world.insert(entity, (Aim(target), Grudges([target].into()))).unwrap();
        world.insert_resource(Leader(target));
    }
}

#[test]
fn what_a_client_may_not_see_changes_no_bit_that_it_is_sent() {
    for seed in seeds(4) {
        let [first, second] = [1, 2].map(|secret| {
            let mut rig = new_rig(seed);
            let dice = &mut Dice(seed);
            let secret = &mut Dice(secret);
            let churn = &mut Churn::default();
            rig.join(ANN, None);
            for tick in 0..200 {
                (0..dice.below(4)).for_each(|_| change(&mut rig, dice, churn));
                hide(&mut rig.world, secret, tick);
                rig.run(1);
            }
            assert!(rig.server.traffic().any(|traffic| traffic.name == "Position"));
            (std::mem::take(&mut *rig.sent.lock().unwrap()), rig.world.checksum().unwrap())
        });
        assert_ne!(first.1, second.1);
        assert!(first.0 == second.0, "seed {seed}");
    }
}
