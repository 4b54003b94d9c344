//! The values of cells are state like any other.

use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prelude::*;

use crate::{Dice, seeds};

#[derive(Resource, Data, Clone, Debug, PartialEq)]
struct Field(CellValues<u32>);

const SIZE: [i32; 2] = [150, 70];

fn values(world: &World) -> Vec<u32> {
    world.resource::<Field>().unwrap().0.iter().copied().collect()
}

#[test]
fn they_follow_a_plain_list_through_snapshots_transactions_saves_and_deltas() {
    for seed in seeds(3) {
        let dice = &mut Dice(seed);
        let mut world = World::new();
        let mut client = World::new();
        let mut feed = Feed::new();
        let mut replica = Replica::new();
        world.insert_resource(Field(CellValues::from_fn(SIZE, |[x, y]| (y * SIZE[0] + x) as u32)));
        client.insert_resource(Field(CellValues::new([1, 1], 0)));
        let mut plain: Vec<_> = (0..(SIZE[0] * SIZE[1]) as u32).collect();
        let mut past = vec![(world.snapshot().unwrap(), plain.clone())];
        for step in 0..40 {
            let number = dice.below(plain.len());
            let cell = [number as i32 % SIZE[0], number as i32 / SIZE[0]];
            match dice.below(8) {
                0 => past.push((world.snapshot().unwrap(), plain.clone())),
                1 => {
                    let (snapshot, then) = &past[dice.below(past.len())];
                    world.restore(snapshot).unwrap();
                    plain.clone_from(then);
                }
                2 => world.transaction().resource_mut::<Field>().unwrap().0[cell] = 0,
                3 => {
                    let mut bytes = Vec::new();
                    world.save(&mut bytes).unwrap();
                    let checksum = world.checksum().unwrap();
                    world.resource_mut::<Field>().unwrap().0[cell] += 1;
                    assert_ne!(world.checksum().unwrap(), checksum);
                    world.load(bytes.as_slice()).unwrap();
                    assert_eq!(world.checksum().unwrap(), checksum);
                }
                4 => {
                    world.resource_mut::<Field>().unwrap().0.iter_mut().for_each(|it| *it += 1);
                    plain.iter_mut().for_each(|it| *it += 1);
                }
                _ => {
                    world.resource_mut::<Field>().unwrap().0[cell] = step;
                    plain[number] = step;
                }
            }
            replica.apply(&mut client, &feed.delta(&world).unwrap()).unwrap();
            assert!(values(&world) == plain && values(&client) == plain);
            assert_eq!(world.resource::<Field>().unwrap().0[cell], plain[number]);
        }
    }
}

#[test]
fn a_size_that_does_not_fit_the_values_is_refused() {
    let mut field = Field(CellValues::new([2, 3], 1));
    field.set_path("0.values[4]", 9).unwrap();
    assert_eq!((field.0[[0, 2]], field.0.get([2, 0]), field.0.get([0, -1])), (9, None, None));
    assert!(field.set_path("0.size[0]", 4).is_err());
    assert_eq!(field.0.size(), [2, 3]);
}

#[test]
fn entities_in_cells_are_found_and_replaced() {
    let mut world = World::new();
    let [old, new] = [(); 2].map(|()| world.spawn(()));
    let mut owners = CellValues::from_fn([2, 1], |[x, _]| (x == 1).then_some(old));
    let copy = owners.clone();
    owners.map_entities(|_| new).unwrap();
    let mut found = Vec::new();
    [owners, copy].for_each_entity(|entity| found.push(entity));
    assert_eq!(found, [new, old]);
}
