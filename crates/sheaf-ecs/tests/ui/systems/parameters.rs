use sheaf_ecs::prelude::*;

#[derive(Resource)]
struct Score(u32);

#[derive(Component)]
struct Hull(u32);

fn fine(_: Res<Score>) {}
fn bare_resource(_: Query<&Hull>, _: Score) {}

fn main() {
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, (fine, bare_resource));
    schedule.add(Phase::Update, bare_resource.after(fine));
    World::new().run(bare_resource);
}
