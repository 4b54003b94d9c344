//! Times `Inspector::poll` while no page is open. The argument is the number of polls in a round.

use std::hint::black_box;
use std::time::Instant;

use sheaf_ecs::World;
use sheaf_inspector::Inspector;

const ROUNDS: usize = 21;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let polls: u32 = std::env::args().nth(1).map_or(Ok(100_000), |count| count.parse())?;
    let (mut world, mut inspector) = (World::new(), Inspector::builder().quiet().start()?);
    let mut rounds = [(); ROUNDS].map(|()| {
        let start = Instant::now();
        for _ in 0..polls {
            black_box(inspector.poll(black_box(&mut world)));
        }
        start.elapsed().as_secs_f64() * 1e9 / f64::from(polls)
    });
    rounds.sort_by(f64::total_cmp);
    println!("{:.1} ns per poll, the median of {ROUNDS} rounds", rounds[ROUNDS / 2]);
    Ok(())
}
