use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

#[derive(Component)]
struct Docked;

fn filter_among_the_terms(_: Query<(&mut Hull, With<Docked>)>) {}

fn bare_component(_: Query<Hull>) {}

fn main() {}
