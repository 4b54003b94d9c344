use sheaf_ecs::prelude::*;

#[derive(Component, Clone, Copy)]
struct Hull(u32);

#[derive(Bundle)]
struct Ship {
    hull: Hull,
}

// This would run, and could panic, while the entity's row is half written.
impl Drop for Ship {
    fn drop(&mut self) {}
}

fn main() {}
