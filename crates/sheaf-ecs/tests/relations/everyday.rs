//! The everyday forms of relations, events and modules, as a newcomer writes them with the prelude alone.

use std::time::Duration;

use sheaf_ecs::prelude::*;

#[derive(Relation)]
#[relation(one_to_one)]
struct Possesses;
#[derive(Relation)]
#[relation(symmetric)]
struct Allied;
#[derive(Relation)]
#[relation(exclusive)]
struct DockedAt;
#[derive(Relation)]
struct Escorts;

#[derive(Component)]
struct Cargo(u32);
#[derive(Component)]
struct Port(u32);
#[derive(Component)]
struct Offset(u32);
#[derive(Component)]
struct Team(u32);
#[derive(Component, Data)]
struct Hull {
    armour: u32,
}
#[derive(Component)]
struct Shield(u32);
#[derive(Component)]
struct Tanker;
#[derive(Component)]
struct Ship;
#[derive(Component)]
struct Blockaded;

#[test]
fn a_new_link_replaces_the_old_at_both_ends_or_holds_both_ways() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    let [ann, bob, knight, rook] = [(); 4].map(|()| world.spawn(()));
    world.relate(ann, Possesses, knight)?;
    world.relate(bob, Possesses, rook)?;
    world.relate(ann, Possesses, rook)?;
    assert!(world.sources::<Possesses>(rook).eq([ann]));
    assert_eq!(world.relations::<Possesses>().len(), 1);
    world.relate(ann, Allied, bob)?;
    assert!(world.targets::<Allied>(bob).eq([ann]));
    Ok(())
}

#[test]
fn terms_and_filters_follow_links() -> sheaf_ecs::Result<()> {
    fn load(ships: Query<(&mut Cargo, Target<DockedAt, &Port>)>) {
        for (cargo, port) in ships {
            cargo.0 += port.0;
        }
    }
    fn teams(parts: Query<(&Offset, Ancestor<ChildOf, &Team>)>) -> Vec<(u32, u32)> {
        parts.iter().map(|(offset, team)| (offset.0, team.0)).collect()
    }
    fn counts(
        guards: Query<&Hull, AnyTarget<Escorts, With<Tanker>>>,
        guarded: Query<&Hull, AnySource<Escorts, AnyTarget<DockedAt, With<Port>>>>,
        aboard: Query<&Offset, AnyAncestor<ChildOf, With<Ship>>>,
        idle: Query<&Hull, Not<AnyTarget<Escorts, With<Tanker>>>>,
    ) -> [usize; 4] {
        [guards.count(), guarded.count(), aboard.count(), idle.count()]
    }

    let mut world = World::new();
    let port = world.spawn(Port(5));
    let ship = world.spawn((Ship, Cargo(1), Team(7), Hull { armour: 3 }));
    let tanker = world.spawn((Tanker, Hull { armour: 9 }));
    world.spawn(Hull { armour: 1 });
    let deck = world.spawn_child(ship, ())?;
    world.spawn_child(deck, Offset(2))?;
    world.relate(ship, DockedAt, port)?;
    world.relate(ship, Escorts, tanker)?;
    world.run(load)?;
    assert_eq!(world.get::<Cargo>(ship)?.0, 6);
    assert_eq!(world.call(teams)?, [(2, 7)]);
    assert_eq!(world.call(counts)?, [1, 1, 1, 2]);
    Ok(())
}

#[test]
fn a_text_says_it_in_one_query() -> sheaf_ecs::Result<()> {
    let mut world = World::new();
    let open = world.spawn(Port(0));
    let closed = world.spawn((Port(0), Blockaded));
    for (armour, port) in [(3, open), (30, open), (3, closed)] {
        let ship = world.spawn((Ship, Hull { armour }));
        world.relate(ship, DockedAt, port)?;
        let deck = world.spawn_child(ship, ())?;
        world.spawn_child(deck, Offset(0))?;
    }
    let pattern =
        world.parse_query("Ship, DockedAt($this, $port), !Blockaded($port), Hull.armour < 10")?;
    assert_eq!(world.select(&pattern)?.len(), 1);
    for (text, count) in [
        ("Ship($this)", 3),
        ("ChildOf+($this, $ship), Ship($ship)", 6),
        ("DockedAt(_, $this)", 2),
        ("*($this, _)", 9),
    ] {
        let pattern = world.parse_query(text)?;
        assert_eq!(world.select(&pattern)?.len(), count, "{text}");
    }
    Ok(())
}

#[test]
fn events_and_links_are_observed() -> sheaf_ecs::Result<()> {
    struct Damage(u32);

    let mut world = World::new();
    world.on_event::<Damage>(|target, damage, world, commands| {
        let armour = world.get::<Hull>(target).unwrap().armour - damage.0;
        commands.insert(target, Hull { armour });
    });
    world.on_relate::<ChildOf>(|source, target, world, commands| {
        commands.insert(source, Team(world.get::<Team>(target).unwrap().0));
    });
    world.on_unrelate::<ChildOf>(|source, _, _, commands| commands.remove::<Team>(source));

    let ship = world.spawn((Hull { armour: 10 }, Team(7)));
    world.trigger(ship, Damage(3));
    world.run(move |mut commands: Commands| commands.trigger(ship, Damage(3)))?;
    assert_eq!(world.get::<Hull>(ship)?.armour, 4);
    let boat = world.spawn_child(ship, ())?;
    assert_eq!(world.get::<Team>(boat)?.0, 7);
    world.unrelate::<ChildOf>(boat, ship)?;
    assert!(!world.has::<Team>(boat));
    Ok(())
}

#[test]
fn a_module_brings_a_start_up_system_a_single_and_a_derived_term() -> sheaf_ecs::Result<()> {
    #[derive(Component)]
    struct Velocity(u32);
    #[derive(Component)]
    struct Player;
    #[derive(Resource)]
    struct Wind(u32);
    #[derive(Term)]
    struct Fighter<'a> {
        id: Entity,
        hull: &'a mut Hull,
        shield: Option<&'a Shield>,
    }
    struct Physics;

    impl Module for Physics {
        fn install(self, world: &mut World, schedule: &mut Schedule) -> sheaf_ecs::Result<()> {
            world.insert_resource(Wind(2));
            schedule.add(Phase::Update, (steer, repair));
            Ok(())
        }
    }
    fn set_up(mut commands: Commands) {
        commands.spawn((Player, Velocity(0), Hull { armour: 0 }, Shield(5)));
    }
    fn steer(mut player: Single<&mut Velocity, With<Player>>, wind: Res<Wind>) {
        if wind.is_changed() {
            player.0 += wind.0;
        }
    }
    fn repair(fighters: Query<Fighter>, player: Single<Entity, With<Player>>) {
        for fighter in fighters {
            assert_eq!(fighter.id, *player);
            fighter.hull.armour += fighter.shield.map_or(0, |shield| shield.0);
        }
    }

    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.install(&mut world, Physics)?;
    schedule.install(&mut world, Physics)?;
    schedule.add(Phase::Startup, set_up);
    for _ in 0..3 {
        schedule.run(&mut world, Duration::ZERO)?;
    }
    let players = world.query::<(&Velocity, &Hull)>();
    let (velocity, hull) = players.single()?;
    assert_eq!((velocity.0, hull.armour), (2, 15));
    Ok(())
}

/// Were it to join the state on top, a thing that is put down from a menu would end with the menu.
#[test]
fn an_entity_that_leaves_its_parent_stays_in_that_state() -> sheaf_ecs::Result<()> {
    #[derive(Component)]
    struct Level;
    #[derive(Component)]
    struct Menu;

    let mut world = World::new();
    world.push_state::<Level>()?;
    let ship = world.spawn(Ship);
    world.push_state::<Menu>()?;
    let purchase = world.spawn(Cargo(1));
    world.relate(purchase, ChildOf, ship)?;
    world.unrelate::<ChildOf>(purchase, ship)?;
    world.pop_state()?;
    assert!(world.has::<Level>(purchase));
    world.pop_state()?;
    assert!(world.is_empty());
    Ok(())
}
