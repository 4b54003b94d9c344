use sheaf_ecs::prelude::*;

#[derive(SystemParam)]
struct TwoLives<'w, 's>(Res<'w, Time>, Local<'s, u32>);

#[derive(SystemParam)]
enum Choice {}

#[derive(SystemParam)]
struct Stray<'w> {
    time: Res<'w, Time>,
    count: u32,
}

#[derive(Event)]
struct Generic<T>(T);

#[derive(Local)]
#[local(sparse)]
struct Unknown;

fn main() {}
