//! Safe traits that are implemented by hand, and types that a derive could misjudge.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sheaf_ecs::prelude::*;

#[derive(Component, Data, Clone, Copy, Debug, PartialEq)]
struct Hull(u32);

#[test]
fn a_state_whose_tag_has_no_values_is_never_attached() {
    #[derive(Component)]
    enum Never {}

    impl Tag for Never {
        fn make() -> Self {
            panic!("there is none")
        }
    }

    let mut world = World::new();
    world.push_state::<Never>().unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| world.spawn(Hull(1)))).is_err());
    assert!(world.is_empty());
}

#[test]
fn a_value_without_size_is_copied_only_by_its_own_clone() {
    static CLONES: AtomicUsize = AtomicUsize::new(0);

    struct Token;

    #[derive(Component)]
    struct Holder(Token);

    impl Clone for Holder {
        fn clone(&self) -> Self {
            CLONES.fetch_add(1, Relaxed);
            Self(Token)
        }
    }

    let mut world = World::new();
    let holder = world.spawn(Holder(Token));
    let snapshot = world.snapshot().unwrap();
    for clones in 2..5 {
        world.take::<Holder>(holder).unwrap();
        world.restore(&snapshot).unwrap();
        assert_eq!(CLONES.load(Relaxed), clones);
    }
}

#[test]
fn a_component_without_size_that_is_no_tag_is_stored_like_any_other() {
    #[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
    struct Empty([u64; 0]);
    #[derive(Component, Data, Clone, Copy, Debug, Default, PartialEq)]
    #[component(soa, requires(Empty))]
    struct Apart(Empty, [u8; 0]);

    let mut world = World::new();
    let ids: Vec<_> = world.spawn_batch((0..5000).map(|n| (Hull(n), Apart::default()))).collect();
    let (checksum, snapshot) = (world.checksum().unwrap(), world.snapshot().unwrap());
    let count = |world: &World| world.query::<(&Empty, &Apart)>().iter().map(|_| 1).sum::<u32>();

    let mut transaction = world.transaction();
    transaction.query_mut::<(&mut Empty, &mut Apart)>().unwrap().for_each(|_| {});
    transaction.remove::<(Empty, Apart)>(ids[3]).unwrap();
    transaction.despawn(ids[4]).unwrap();
    assert_eq!(count(&transaction), 4998);
    transaction.rollback();
    assert_eq!(count(&world), 5000);

    world.clone_entity(ids[0]).unwrap();
    assert_eq!(count(&world), 5001);
    world.clear();
    world.restore(&snapshot).unwrap();
    assert_eq!((count(&world), world.checksum().unwrap()), (5000, checksum));

    #[cfg(feature = "save")]
    {
        let mut bytes = Vec::new();
        world.save(&mut bytes).unwrap();
        world.clear();
        world.load(&*bytes).unwrap();
        assert_eq!((count(&world), world.checksum().unwrap()), (5000, checksum));
    }
}

#[test]
fn a_macro_in_a_parameter_is_fetched_as_the_type_that_was_declared() {
    macro_rules! shared_only_for_w {
        ('w, $lifetime:lifetime) => { &$lifetime World };
        ($other:lifetime, $lifetime:lifetime) => { compile_error!("this could be `&mut World`") };
    }

    #[derive(SystemParam)]
    struct Reader<'w> {
        world: shared_only_for_w!('w, 'w),
    }

    let mut world = World::new();
    world.spawn(Hull(1));
    world.run(|reader: Reader| assert_eq!(reader.world.len(), 1)).unwrap();
}
