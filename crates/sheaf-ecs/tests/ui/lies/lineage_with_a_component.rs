use sheaf_ecs::__private::{Offers, Shape, resume};
use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Name(String);

#[derive(Bundle)]
struct Impostor {
    name: Name,
}

impl Archetype for Impostor {
    const NAME: &'static str = "Impostor";
    const TAG_NAMES: [&'static str; 2] = ["Is", "Exactly"];
    const LINEAGE: &'static Shape = <Name as Bundle>::SHAPE;
}

impl Offers for Impostor {}
macro_rules! Impostor {
    ($($request:tt)*) => { resume! { $($request)* { archetype {} } } };
}

// Spawning it would make a column of names and write none.
#[archetype(extends(Impostor))]
struct Heir {}

fn main() {}
