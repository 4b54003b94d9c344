//! Convergence and secrecy under random changes, interest, loss and reordering.

use std::collections::BTreeSet;

use sheaf_ecs::prelude::*;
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

/// The model of interest.
fn sees(world: &World, client: ClientId, entity: Entity) -> bool {
    world.has::<Replicated>(entity)
        && (owner(world, entity) == Some(client)
            || (rule(world, client, entity)
                && value::<VisibleTo>(world, entity).is_none_or(|set| set.0.contains(&client))
                && match replicated_parent(world, entity) {
                    Some(parent) => sees(world, client, parent),
                    None => world.parent(entity).is_none_or(|parent| admits(world, client, parent)),
                }))
}

/// Whether an entity above a gap in the line of replicated ones lets the client see those below.
fn admits(world: &World, client: ClientId, entity: Entity) -> bool {
    if world.has::<Replicated>(entity) {
        return sees(world, client, entity);
    }
    value::<VisibleTo>(world, entity).is_none_or(|set| set.0.contains(&client))
        && world.parent(entity).is_none_or(|parent| admits(world, client, parent))
}

fn everything(world: &World) -> Vec<Entity> {
    let all = world.query::<(Entity, Has<Disabled>)>().without::<Connection>();
    all.iter().map(|(entity, _)| entity).collect()
}

fn change(rig: &mut Rig, dice: &mut Dice, saved: &mut Option<Snapshot>) {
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
    // Some changes break a rule of the world, which then refuses them.
    _ = match dice.below(31) {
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
        26 => world.snapshot().map(|snapshot| *saved = Some(snapshot)),
        27 => saved.take().map_or(Ok(()), |snapshot| world.restore(&snapshot)),
        28 => rig.server.set_budget([64, 150, 1150, 4000][number as usize % 4]).map_err(Into::into),
        29 => return rig.network.set_conditions(stormy([0.0, 0.1, 0.3, 0.6][number as usize % 4])),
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
    let visible = sent.outgoing(source).filter(|(target, _)| sees(&rig.world, player.id, *target));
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
    let visible = |entity: &Entity| sees(world, player.id, *entity);
    // A handle that the client cannot reach is `None`.
    let expected = |entity: Entity| Some(entity).filter(visible).map(|one| player.copy(one));
    let found = |entity: Entity| Some(entity).filter(|one| player.world.contains(*one));
    let all = Vec::from_iter(everything(world).into_iter().filter(visible));
    assert_eq!(player.world.len(), all.len());
    for entity in all {
        let copy = player.copy(entity);
        let is_own = owner(world, entity) == Some(player.id);
        assert_eq!(player.value::<Position>(entity), value(world, entity));
        assert_eq!(player.value::<Hull>(entity), value(world, entity));
        assert_eq!(player.value::<Burning>(entity), value(world, entity));
        assert_eq!(player.value::<Disabled>(entity), value(world, entity));
        assert_eq!(player.value::<Cargo>(entity), value(world, entity));
        assert_eq!(player.value::<Plan>(entity), value(world, entity).filter(|_| is_own));
        assert_eq!(player.world.has::<Predicted>(copy), is_own);
        assert_eq!(player.world.key(copy), world.key(entity));
        let aim = value::<Aim>(world, entity).map(|aim| expected(aim.0));
        assert_eq!(player.value::<Aim>(entity).map(|aim| found(aim.0)), aim);
        let summary = |set: Option<Grudges>, map: &dyn Fn(Entity) -> Option<Entity>| {
            set.map(|set| (set.0.len(), BTreeSet::from_iter(set.0.into_iter().map(map))))
        };
        assert_eq!(summary(player.value(entity), &found), summary(value(world, entity), &expected));
        assert_links::<ChildOf>(rig, player, entity, true);
        assert_links::<Escorts>(rig, player, entity, true);
        assert_links::<Tows>(rig, player, entity, true);
        assert_links::<Allied>(rig, player, entity, false);
        assert!(player.world.children(copy).eq(world.children(entity).filter_map(expected)));
    }
    let leader = world.resource::<Leader>().ok().map(|leader| expected(leader.0));
    assert_eq!(player.world.resource::<Leader>().ok().map(|leader| found(leader.0)), leader);
}

fn new_rig(seed: u64) -> Rig {
    let mut rig = Rig::seeded(protocol(), seed);
    rig.server.limit_by_rule(rule);
    rig.network.set_conditions(stormy(0.2));
    rig
}

#[test]
fn every_client_converges_on_what_it_may_see() {
    for seed in seeds(4) {
        println!("seed {seed}");
        let mut rig = new_rig(seed);
        let dice = &mut Dice(seed);
        let mut saved = None;
        rig.join(ANN, None);
        rig.join(BOB, Some(rules()));
        for round in 0..3 {
            for _ in 0..60 {
                (0..dice.below(6)).for_each(|_| change(&mut rig, dice, &mut saved));
                rig.run(1);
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
    let hidden = Vec::from_iter(all.iter().copied().filter(|one| !sees(world, ANN, *one)));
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
    }
}

#[test]
fn what_a_client_may_not_see_changes_no_bit_that_it_is_sent() {
    for seed in seeds(4) {
        let [first, second] = [1, 2].map(|secret| {
            let mut rig = new_rig(seed);
            let dice = &mut Dice(seed);
            let secret = &mut Dice(secret);
            let mut saved = None;
            rig.join(ANN, None);
            for tick in 0..200 {
                (0..dice.below(4)).for_each(|_| change(&mut rig, dice, &mut saved));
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
