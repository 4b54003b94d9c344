use sheaf_ecs::prelude::*;

#[derive(Component)]
struct Hull(u32);

fn both(mut set: ParamSet<(Query<&mut Hull>, Query<&Hull>)>) {
    let written = set.p0();
    let read = set.p1();
    drop((written, read));
}

#[derive(SystemParam)]
struct Forever(Res<'static, Time>);

fn main() {
    let (mut world, mut kept) = (World::new(), None);
    let _ = world.run(|time: Res<Time>| kept = Some(time.into_inner()));
    let _ = world.run(|_: Res<'static, Time>| {});
}
