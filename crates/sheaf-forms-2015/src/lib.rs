//! Shows that the derives work in the oldest edition, with the library behind another crate.

#![cfg(test)]
#![deny(warnings)]

extern crate sheaf_forms as engine;

mod with_the_prelude {
    use engine::ecs::prelude::*;

    // Later editions reserve these names.
    #[derive(Component, Resource, Relation, Event, Local, Data, Clone, Copy, Default)]
    #[component(soa, default, requires(::engine::public::Docked))]
    pub struct Job {
        #[data(range = 0..=9)]
        gen: u8,
        #[data(default)]
        async: bool,
        try: ::std::time::Duration,
    }

    #[derive(Bundle, Clone, Default)]
    #[bundle(prefab = "worker")]
    struct Worker {
        dyn: Option<::with_the_prelude::Job>,
    }

    #[mixin(Job, ::engine::public::Body)]
    #[derive(Component, Clone)]
    struct Errand {
        await: u8,
    }

    #[archetype(extends(::engine::public::Vessel))]
    struct Tender {
        gen: Job,
    }

    #[derive(SystemParam)]
    struct Timed<'w, P>(Res<'w, Time>, P);

    #[test]
    fn the_derives_need_no_attribute() {
        let mut world = World::new();
        let job = Job { gen: 3, ..Job::default() };
        let tender = world.spawn(Tender::new(::engine::public::Hull(1), job));
        assert_eq!(
            world.take::<Worker>(tender).ok().and_then(|one| one.dyn).map(|job| job.gen),
            Some(3)
        );
        let errand = Errand::new(1, true, job.try, Default::default(), 2.0, 3);
        assert_eq!((Job::from(&errand).gen, errand.await), (1, 3));
        world.run(|timed: Timed<Commands>| _ = (timed.0, timed.1)).unwrap();
    }

    #[test]
    fn a_public_archetype_may_be_declared_in_a_function() {
        #[archetype]
        pub struct Crew {
            job: Job,
        }

        assert_eq!(Crew::new(Job::default()).job.gen, 0);
    }
}

mod with_the_root {
    use engine::ecs::*;

    #[derive(Component)]
    struct Docked;

    #[test]
    fn the_derives_need_no_attribute() {
        let mut world = World::new();
        let ship = world.spawn(Docked);
        assert!(world.has::<Docked>(ship));
    }
}

mod with_no_import {
    #[derive(::engine::ecs::Component, ::engine::ecs::Data)]
    #[sheaf(crate = ::engine::ecs)]
    struct Hull {
        armour: u8,
    }

    #[::engine::ecs::mixin(Hull)]
    #[derive(::engine::ecs::Component)]
    #[sheaf(crate = ::engine::ecs)]
    struct Plated;

    #[::engine::ecs::archetype]
    #[sheaf(crate = ::engine::ecs)]
    struct Vessel {
        hull: Hull,
    }

    #[test]
    fn an_attribute_names_the_library() {
        let mut world = ::engine::ecs::World::new();
        let ship = world.spawn(Vessel::new(Plated::new(2).into()));
        assert_eq!(world.get::<Hull>(ship).unwrap().armour, 2);
    }
}
