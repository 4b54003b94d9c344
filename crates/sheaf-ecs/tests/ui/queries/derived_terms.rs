use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

#[derive(Term)]
struct Forgetful<'a> {
    id: Entity,
    hull: Hull,
    other: Option<&'a Hull>,
}

#[derive(Term)]
enum Either<'a> {
    Hull(&'a Hull),
}

#[derive(Term)]
struct Fighter<'a>(&'a mut Hull);

fn main() {
    World::new().query::<Fighter>();
}
