//! A second simulation: fish that gather, graze and find each other by every kind of search.
//!
//! x86-64 has searches of its own for AVX2, so the other targets run different code here.

use std::time::Duration;

use sheaf_ecs::Result;
use sheaf_ecs::prelude::*;
use sheaf_ecs::space::Point;

const FISH: usize = 500;
const SEA: f32 = 64.0;
const REEF: [i32; 2] = [25, 24];

#[derive(Component, Data, Clone, Copy)]
struct Body {
    place: [f64; 3],
    radius: f64,
}

#[derive(Component, Data, Clone, Copy)]
struct Cell([i32; 2]);

/// A hash of all that a fish has found, which keeps the order and every bit.
#[derive(Component, Data, Clone, Copy)]
struct Seen(u64);

impl Seen {
    fn note(&mut self, entity: Entity, number: impl Into<f64>) {
        for word in [entity.to_bits(), number.into().to_bits()] {
            self.0 = (self.0.rotate_left(23) ^ word).wrapping_mul(0x100_0000_01b3);
        }
    }

    fn note_near<P: Point>(&mut self, near: Near<P>) {
        self.note(near.entity, near.distance_squared);
        (0..P::AXES).for_each(|axis| self.note(near.entity, near.offset[axis]));
    }
}

#[derive(Resource, Data, Clone)]
struct Algae(CellValues<u8>);

#[derive(Relation, Data, Clone)]
#[relation(one_to_one, symmetric)]
struct Paired;

/// The indexes have each type of point. Two of them wrap, and two have radii.
pub fn world() -> Result<World> {
    let mut world = World::new();
    world.register_all()?;
    world
        .define_spatial_index(|body: &Body| [body.place[0] as f32, body.place[1] as f32])
        .wrapping([SEA; 2])
        .register()?;
    world
        .define_spatial_index(|body: &Body| body.place.map(|along| along as f32))
        .radius(|body: &Body| body.radius as f32)
        .register()?;
    world.add_spatial_index(|body: &Body| [body.place[0], body.place[2]])?;
    world
        .define_spatial_index(|body: &Body| body.place)
        .wrapping([SEA.into(); 3])
        .radius(|body: &Body| body.radius)
        .register()?;
    world.define_grid(REEF, |cell: &Cell| cell.0).wrapping().register()?;

    let mut random = Random::new(2);
    for cell in random_cells(REEF, FISH, &mut random)? {
        let place = [(); 3].map(|()| random.random_range(0.0..SEA.into()));
        world.spawn((Body { place, radius: random.random() }, Cell(cell), Seen(0)));
    }
    world.insert_resource(random);
    world.insert_resource(Algae(CellValues::new(REEF, 3)));
    Ok(world)
}

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(Phase::FixedUpdate, (look::<[f32; 2]>, look::<[f32; 3]>));
    schedule.add(Phase::FixedUpdate, (look::<[f64; 2]>, look::<[f64; 3]>));
    schedule.add(Phase::FixedUpdate, (gather, graze, rank));
    schedule.add(Phase::FixedUpdate, pair.run_if(every(Duration::from_millis(50))));
    schedule
}

/// Some fish search around a random point, which may lie outside the sea.
fn look<P: Point<Coordinate: From<f32>>>(
    mut shoal: Query<(Entity, &mut Seen)>,
    sea: SpatialIndex<Body, P>,
    random: Res<Random>,
) {
    shoal.par_for_each(|(fish, seen)| {
        let mut dice = random.stream(fish);
        if !dice.random_bool(0.1) {
            return;
        }
        let reach = P::Coordinate::from(dice.random_range(0.0..20.0_f32));
        let [mut centre, mut corner, mut heading] = [P::default(); 3];
        for axis in 0..P::AXES {
            centre[axis] = dice.random_range(-4.0..SEA + 4.0).into();
            corner[axis] = centre[axis] + reach;
            heading[axis] = dice.random_range(-1.0..1.0_f32).into();
        }
        let found = sea.within(centre, reach).chain(sea.in_box(centre, corner));
        found.chain(sea.nearest(centre, 6)).for_each(|near| seen.note_near(near));
        for hit in sea.ray(Ray::new(centre, heading).radius(1.0.into())).take(3) {
            seen.note(hit.entity, hit.distance);
        }
    });
}

/// Each fish in turn swims towards its neighbours, so the sea becomes uneven.
fn gather(
    shoal: Query<Entity, With<Cell>>,
    mut sea: SpatialIndexMut<Body, [f32; 2]>,
    mut random: ResMut<Random>,
) -> Result<()> {
    for fish in shoal.shuffled(&mut random) {
        let mut body = *sea.get(fish)?;
        let centre = [body.place[0] as f32, body.place[1] as f32];
        for near in sea.within(centre, 4.0) {
            body.place[0] += f64::from(near.offset[0]) / 30.0;
            body.place[1] += f64::from(near.offset[1]) / 30.0;
        }
        sea.set(fish, body)?;
    }
    Ok(())
}

/// A fish eats where it is, and then leaves for an empty cell if it is crowded.
fn graze(
    shoal: Query<Entity, With<Body>>,
    mut reef: GridMut<Cell>,
    mut algae: ResMut<Algae>,
    mut random: ResMut<Random>,
) -> Result<()> {
    for fish in shoal.ids() {
        let Cell(cell) = *reef.get(fish)?;
        algae.0[cell] = algae.0[cell].saturating_sub(1);
        let next = match reef.neighbours(cell, 1).count() {
            0..8 => reef.random_neighbour(cell, &mut random),
            _ => reef.random_empty(&mut random).unwrap_or(cell),
        };
        reef.set(fish, Cell(next))?;
    }
    Ok(())
}

/// Many fish have equal keys, so this also shows the order of ties.
fn rank(mut shoal: Query<(Entity, &Cell, &mut Seen)>) {
    for (place, (fish, _, seen)) in (0_u32..).zip(shoal.sorted_by_key_mut(|(_, cell, _)| cell.0[0]))
    {
        seen.note(fish, place);
    }
}

/// A later pair replaces the links of an earlier one, so the order of the pairs decides.
fn pair(sea: SpatialIndex<Body, [f32; 2]>, mut commands: Commands) {
    for (fish, other) in sea.pairs(1.5) {
        commands.relate(fish, Paired, other.entity);
    }
}
