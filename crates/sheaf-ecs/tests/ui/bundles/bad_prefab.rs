use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Default)]
struct Hull;

#[derive(Bundle)]
#[bundle(prefab = "sloop")]
struct NoDefault(Hull);

#[derive(Bundle, Default)]
#[bundle(prefab = "")]
struct Nameless(Hull);

#[derive(Bundle, Default)]
#[bundle(prefab = "carrier")]
struct Generic<C: Component>(C);

#[derive(Bundle, Default)]
#[bundle(prefab = "a", prefab = "b")]
struct Twice(Hull);

fn main() {}
