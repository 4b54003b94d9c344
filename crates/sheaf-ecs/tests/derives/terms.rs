//! `#[derive(Term)]`, in every loop and with every kind of field.

use sheaf_ecs::prelude::*;

#[derive(Component, Debug, PartialEq)]
#[component(tracked)]
struct Hull(u32);
#[derive(Component, Debug)]
struct Shield(u32);
#[derive(Component, Clone, Copy)]
#[component(soa)]
struct Position {
    x: f32,
}
#[derive(Component)]
#[component(sparse)]
struct Burning(u32);
#[derive(Bundle)]
struct Armour {
    hull: Hull,
    shield: Shield,
}

#[derive(Term, Debug)]
struct Fighter<'a> {
    id: Entity,
    hull: &'a mut Hull,
    shield: Option<&'a Shield>,
}

impl Fighter<'_> {
    fn repair(&mut self) {
        self.hull.0 += 1 + self.shield.map_or(0, |shield| shield.0);
    }
}

#[derive(Term, Clone, Copy)]
struct Sighting<'a>(Entity, &'a Hull);

fn duel() -> (World, [Entity; 2]) {
    let mut world = World::new();
    let bare = world.spawn((Hull(0), Position { x: 0.0 }));
    let shielded = world.spawn((Hull(0), Position { x: 0.0 }, Shield(10), Burning(3)));
    (world, [bare, shielded])
}

fn hulls(world: &World, ships: [Entity; 2]) -> [u32; 2] {
    ships.map(|ship| world.get::<Hull>(ship).unwrap().0)
}

#[test]
fn every_loop_that_writes_yields_the_struct_itself() {
    let (mut world, ships) = duel();
    let mut query = world.query_mut::<Fighter>();
    query.for_each(|mut fighter| fighter.repair());
    query.par_for_each(|mut fighter| fighter.repair());
    query.iter_mut().for_each(|mut fighter| fighter.repair());
    query.for_each_many(ships, |mut fighter| fighter.repair());
    query.sorted_by_key_mut(|fighter| fighter.id).for_each(|mut fighter| fighter.repair());
    query.for_each_pair(|a, b| [a, b].iter_mut().for_each(Fighter::repair));
    query.get_many_mut(ships).unwrap().iter_mut().for_each(Fighter::repair);
    for Fighter { hull, .. } in query {
        hull.0 *= 2;
    }
    assert_eq!(hulls(&world, ships), [14, 154]);
}

#[test]
fn shared_reads_and_slices_have_the_same_field_names() {
    let (mut world, ships) = duel();
    let mut query = world.query_mut::<Fighter>();
    query.for_each_chunk(|fighters| {
        assert_eq!(fighters.id.len(), 1);
        fighters.hull[0].0 = fighters.shield.map_or(1, |shields| shields[0].0);
    });
    assert_eq!(query.iter().map(|fighter| fighter.hull.0).sum::<u32>(), 11);
    let shown = format!("{:?}", query.get(ships[0]).unwrap());
    assert_eq!(shown, format!("{:?}", query.get_mut(ships[0]).unwrap()));
}

#[test]
fn a_struct_that_only_reads_needs_only_a_shared_world() {
    let (world, ships) = duel();
    let Sighting(id, hull) = world.query::<Sighting>().get(ships[1]).unwrap();
    assert_eq!((id, hull), (ships[1], &Hull(0)));
    let seen: Vec<Sighting> = world.query::<Sighting>().iter().collect();
    assert_eq!(seen.len(), 2);
}

#[test]
fn writes_are_seen_by_change_filters_and_snapshots() {
    #[derive(Term)]
    struct Careful<'a> {
        hull: Mut<'a, Hull>,
        is_shielded: Has<Shield>,
    }

    let (mut world, ships) = duel();
    let since = world.tick();
    world.query_mut::<Careful>().for_each(|mut one| {
        if one.is_shielded {
            one.hull.0 = 5;
        }
    });
    let changed = |world: &World| {
        Vec::from_iter(world.query::<Entity>().filter::<Changed<Hull>>().since(since))
    };
    assert_eq!(changed(&world), [ships[1]]);
    world.query_mut::<Fighter>().for_each(|mut fighter| fighter.repair());
    assert_eq!(changed(&world).len(), 2);

    #[derive(Component, Clone)]
    struct Fuel(u32);
    #[derive(Term)]
    struct Tank<'a>(&'a mut Fuel);

    let mut world = World::new();
    let ship = world.spawn(Fuel(1));
    let full = world.snapshot().unwrap();
    world.query_mut::<Tank>().for_each(|Tank(fuel)| fuel.0 = 0);
    world.restore(&full).unwrap();
    assert_eq!(world.get::<Fuel>(ship).unwrap().0, 1);
}

#[test]
fn fields_can_be_of_every_storage_kind_and_bundles() {
    #[derive(Term)]
    struct Drifter<'a, 'b> {
        position: &'a mut Position,
        burning: &'b Burning,
    }
    #[derive(Term)]
    struct Plated {
        armour: &'static mut Armour,
    }

    let (mut world, ships) = duel();
    world.query_mut::<Drifter>().for_each(|Drifter { position, .. }| position.x += 1.0);
    for mut drifter in world.query_mut::<Drifter>() {
        drifter.position.x += drifter.burning.0 as f32;
    }
    assert_eq!(ships.map(|ship| world.get::<Position>(ship).unwrap().x), [0.0, 4.0]);
    world.query_mut::<Plated>().for_each(|one| one.armour.hull.0 = one.armour.shield.0);
    assert_eq!(hulls(&world, ships), [0, 10]);
}

#[test]
fn terms_nest() {
    #[derive(Term)]
    struct Fire<'a>(&'a Burning);
    #[derive(Term)]
    struct Casualty<'a> {
        fighter: Fighter<'a>,
        rest: (Entity, Option<Fire<'a>>),
    }

    let (mut world, ships) = duel();
    for (Casualty { mut fighter, rest }, _) in world.query_mut::<(Casualty, &Position)>() {
        assert_eq!(fighter.id, rest.0);
        fighter.repair();
        fighter.hull.0 -= rest.1.map_or(0, |Fire(burning)| burning.0);
    }
    assert_eq!(hulls(&world, ships), [1, 8]);
}

#[test]
fn a_struct_can_be_generic_over_components_and_terms() {
    #[derive(Term)]
    struct Slot<'a, T: Component> {
        id: Entity,
        value: &'a T,
    }
    #[derive(Term)]
    struct Beside<'a, B, Q>(&'a B, Q);

    fn holders<T: Component>(slots: Query<Slot<T>>) -> Vec<Entity> {
        slots.iter().map(|slot| slot.id).collect()
    }
    fn mend(mut ships: Query<Beside<Shield, &mut Hull>>) {
        ships.for_each(|ship| ship.1.0 = ship.0.0);
    }

    let (mut world, ships) = duel();
    assert_eq!(holders::<Burning>(world.query()), [ships[1]]);
    world.run(mend).unwrap();
    let slot: Slot<Hull> = world.query::<Slot<Hull>>().get(ships[1]).unwrap().into();
    assert_eq!((slot.id, slot.value), (ships[1], &Hull(10)));

    #[derive(Term)]
    struct Outer<'a> {
        slot: Slot<'a, Hull>,
    }
    assert_eq!(world.query::<Outer>().get(ships[1]).unwrap().slot.value, &Hull(10));
}

#[test]
fn fields_can_follow_links() {
    #[derive(Term)]
    struct Turret<'a> {
        hull: &'a mut Hull,
        cover: Target<ChildOf, &'a Shield>,
    }
    #[derive(Term)]
    struct Cover<'a>(Ancestor<ChildOf, &'a Shield>);

    let mut world = World::new();
    let ships = [3, 4].map(|strength| world.spawn(Shield(strength)));
    let turrets = ships.map(|ship| world.spawn_child(ship, Hull(0)).unwrap());
    world.spawn(Hull(0));
    let mut query = world.query_mut::<Turret>();
    query.for_each(|turret| turret.hull.0 += turret.cover.0);
    query.iter_mut().for_each(|turret| turret.hull.0 += turret.cover.0);
    assert_eq!(hulls(&world, turrets), [6, 8]);
    assert_eq!(world.query::<Cover>().iter().map(|cover| cover.0.0).sum::<u32>(), 7);
}

#[test]
fn conflicts_are_found_as_for_a_tuple() {
    let (mut world, _) = duel();
    let error = world.run(|_: Query<Fighter>, _: Query<Sighting>| {}).unwrap_err();
    assert!(error.to_string().contains("`Hull`"), "{error}");
    world.run(|mut one: Single<Fighter, With<Shield>>, _: Query<&Shield>| one.repair()).unwrap();
}

#[test]
#[should_panic = "Hull"]
fn a_struct_that_aliases_is_refused() {
    #[derive(Term)]
    struct Twice<'a>(Fighter<'a>, &'a Hull);

    _ = World::new().query_mut::<Twice>();
}
