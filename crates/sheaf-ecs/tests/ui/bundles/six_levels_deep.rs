use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

#[derive(Bundle)]
struct One(Hull);
#[derive(Bundle)]
struct Two(One);
#[derive(Bundle)]
struct Three(Two);
#[derive(Bundle)]
struct Four(Three);
#[derive(Bundle)]
struct Five(Four);
#[derive(Bundle)]
struct Six(Five);

fn main() {}
