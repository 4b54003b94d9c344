//! Birds fly towards their neighbours, keep their distance from them, and match their headings.

use glam::DVec2;
use sheaf_ecs::{Result, prelude::*};

#[derive(Clone, Copy)]
pub struct Sky {
    pub side: f64,
    pub birds: usize,
    pub habits: Habits,
}

#[derive(Component, Data, Clone, Copy)]
pub struct Habits {
    pub speed: f64,
    pub sight: f64,
    /// A bird steers away from those that are closer than this.
    pub personal_space: f64,
    /// The weights of the three rules.
    pub cohesion: f64,
    pub separation: f64,
    pub alignment: f64,
}

#[derive(Component, Data, Clone)]
pub struct Place(pub DVec2);

/// It has the length 1.
#[derive(Component, Data, Clone)]
pub struct Heading(pub DVec2);

pub fn set_up(world: &mut World, sky: Sky) -> Result<()> {
    for _ in 0..sky.birds {
        let random = world.resource_mut::<Random>()?;
        let place = DVec2::from_array(random.random()) * sky.side;
        let heading = (DVec2::from_array(random.random()) - 0.5).normalize_or(DVec2::X);
        world.spawn((Place(place), Heading(heading), sky.habits));
    }
    world
        .define_spatial_index(|place: &Place| place.0.to_array())
        .wrapping([sky.side; 2])
        .register()
}

pub fn fly(
    birds: Query<&Habits>,
    mut headings: Query<&mut Heading>,
    mut sky: SpatialIndexMut<Place, [f64; 2]>,
    mut random: ResMut<Random>,
) -> Result<()> {
    for bird in birds.shuffled(&mut random) {
        let place = sky.get(bird)?.0;
        let habits = birds.get(bird)?;
        let [mut towards, mut away, mut along] = [DVec2::ZERO; 3];
        let mut seen = 0;
        let nearby = sky.within(place.into(), habits.sight).matching(&headings);
        nearby.filter(|(near, _)| near.entity != bird).for_each(|(near, heading)| {
            seen += 1;
            towards += DVec2::from(near.offset);
            along += heading.0;
            if near.distance_squared < habits.personal_space.powi(2) {
                away -= DVec2::from(near.offset);
            }
        });
        let pull = towards * habits.cohesion + away * habits.separation + along * habits.alignment;
        let Heading(heading) = headings.get_mut(bird)?;
        *heading = (*heading + pull / f64::from(seen.max(1))).normalize_or(*heading);
        let next = sky.wrap((place + *heading * habits.speed).into());
        sky.set(bird, Place(next.into()))?;
    }
    Ok(())
}
