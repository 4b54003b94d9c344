use sheaf_ecs::prelude::*;

#[derive(Relation)]
#[relation(exlusive)]
struct Aims;

#[derive(Relation)]
#[relation(transient)]
struct Hovers;

fn main() {}
