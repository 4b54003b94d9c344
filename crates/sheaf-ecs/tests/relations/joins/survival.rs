//! What must hold for any text that is given as a query. The fuzzer runs this too.

use std::sync::LazyLock;

use sheaf_ecs::Error;
use sheaf_ecs::prelude::*;

#[rustfmt::skip]
pub const WORDS: &[&str] = &[
    "Hull", "Hull.armour", "Hull($x).cargo", "Docked($this, $x)", "ChildOf+($x, _)", "Docked",
    "changed(", "Mark", "$this", "$x", "@port", "1v1", "_", "*", "+", ",", ", ", "|", "!", "?", "(",
    ")", "<", " == ", "!=", ">", ".", "[0]", "[", "\"", "\\", "-1.5", "None", "é", " ",
];

#[derive(Component, Data, Clone)]
#[component(tracked)]
struct Hull {
    armour: f32,
    cargo: Vec<Option<Entity>>,
}

#[derive(Component, Data, Clone)]
#[component(sparse)]
struct Mark(u8);

#[derive(Relation, Data, Clone)]
struct Docked(String);

static WORLD: LazyLock<World> = LazyLock::new(|| {
    let mut world = World::new();
    let port = world.spawn(Mark(0));
    world.set_key(port, "port").unwrap();
    let mut parent = port;
    for number in 0..6 {
        let hull = Hull { armour: number as f32, cargo: vec![Some(parent), None] };
        let ship = world.spawn_child(parent, (hull, (number < 2).then_some(Mark(number)))).unwrap();
        world.relate(ship, Docked("quay".into()), port).unwrap();
        world.relate(parent, Docked(String::new()), ship).unwrap();
        parent = ship;
    }
    world
});

/// The text is refused at a place within it, or its selection and its bindings agree. Says
/// whether it is a query.
pub fn survive(text: &str) -> bool {
    let query = match WORLD.parse_query(text) {
        Ok(query) => query.work_limit(50_000),
        Err(Error::QueryText(error)) => {
            assert!(text.get(error.span()).is_some() && error.to_string().contains('^'));
            return false;
        }
        Err(other) => panic!("an error has no place: {other}"),
    };
    match (WORLD.select(&query), WORLD.bindings(&query)) {
        (Ok(matches), Ok(bindings)) => {
            let mut firsts = Vec::from_iter(bindings.iter().map(|binding| binding.entities()[0]));
            firsts.dedup();
            assert!(matches.entities().eq(firsts));
        }
        (_, bindings) => assert!(matches!(bindings, Err(Error::QueryTooCostly { .. }))),
    }
    true
}
