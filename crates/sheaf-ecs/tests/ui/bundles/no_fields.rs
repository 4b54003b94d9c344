use sheaf_ecs::prelude::*;

#[derive(Bundle)]
struct Ship {}

fn main() {}
