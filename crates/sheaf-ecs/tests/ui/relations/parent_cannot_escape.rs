use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Depth(u32);

fn main() {
    let mut kept = None;
    World::new().query_mut::<&mut Depth>().propagate::<ChildOf>(|_, parent| kept = parent);
}
