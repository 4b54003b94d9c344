use sheaf_ecs::prelude::*;

#[derive(Relation)]
#[relation(exclusive)]
struct Follows;

fn main() {
    World::new().query::<Entity>().propagate::<Follows>(|_, _| {});
}
