//! A world that follows the client through deltas, and the picture that it keeps from what it is told.

use std::collections::BTreeMap;

use sheaf_ecs::delta::{Feed, Replica};
use sheaf_ecs::prelude::*;

use super::agents::Walk;
use super::game::*;

pub struct Spectator {
    feed: Feed,
    replica: Replica,
    world: World,
    weather: Option<u32>,
    /// How many children each entity had when its links last counted as changed.
    families: BTreeMap<u64, usize>,
}

type News = (Option<u32>, Vec<Entity>);

fn news(
    weather: Res<Weather>,
    parents: Query<(Entity, Has<Disabled>), SourcesChanged<ChildOf>>,
) -> News {
    (weather.is_changed().then_some(weather.0), parents.iter().map(|(id, _)| id).collect())
}

impl Spectator {
    pub fn new() -> Self {
        let mut world = World::new();
        world.track_links::<ChildOf>();
        Self {
            feed: Feed::new(),
            replica: Replica::new(),
            world,
            weather: None,
            families: BTreeMap::new(),
        }
    }

    pub fn follow(&mut self, source: &World, walk: &Walk) {
        let world = &mut self.world;
        self.replica.apply(world, &self.feed.delta(source).unwrap()).unwrap();
        let tallies = [source, world].map(|one| one.resource::<Tally>().unwrap().to_value());
        let [theirs, own] = tallies.map(Result::unwrap);
        assert_eq!(theirs, own);
        walk.check(world);

        let (weather, parents) = world.call(news).unwrap();
        self.weather = weather.or(self.weather);
        assert_eq!(self.weather, Some(source.resource::<Weather>().unwrap().0));
        self.families.retain(|bits, _| world.contains(Entity::from_bits(*bits).unwrap()));
        for parent in parents {
            self.families.insert(parent.to_bits(), world.children(parent).count());
        }
        for &entity in ids(source) {
            let children = self.families.get(&entity.to_bits()).copied().unwrap_or(0);
            assert_eq!(children, source.children(entity).filter(|it| !it.is_transient()).count());
            assert_eq!(world.has::<Medal>(entity), source.has::<Medal>(entity));
        }
    }
}
