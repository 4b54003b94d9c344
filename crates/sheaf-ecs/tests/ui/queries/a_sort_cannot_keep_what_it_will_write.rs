use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

fn weakest_first(mut hulls: Query<&mut Hull>) {
    let mut seen: Vec<&Hull> = Vec::new();
    for hull in hulls.sorted_by_key_mut(|hull| seen.push(*hull)) {
        hull.0 += 1;
    }
}

fn main() {}
