use sheaf_ecs::prelude::*;

fn answer() -> u32 {
    42
}

fn main() {
    let mut schedule = Schedule::new();
    schedule.add(Phase::Update, answer);
    schedule.add(Phase::Update, Barrier.run_if(answer));
    schedule.add(Phase::Update, Barrier.after(3));
}
