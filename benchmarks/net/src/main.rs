//! Runs the cases "crowd" and "loss" for sheaf-net and for bevy_replicon, and checks their targets.

mod on_replicon;
mod on_sheaf;
mod scene;

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use scene::{CLIENTS, Scene, Sight, TICKS_PER_SECOND};
use sheaf_net::transport::{MemoryNetwork, NetworkConditions};

/// The ticks before measuring starts, those that are measured, and those at rest before the digest.
const WARM_UP: usize = 60;
const MEASURED: usize = 240;
const SETTLING: usize = 45;
/// How many clients have the ages of their entities sampled.
const SAMPLED: usize = 10;

/// A server with its clients.
trait Contender {
    /// Gives the server's world the scene's latest moves. This is not timed.
    fn write(&mut self, scene: &Scene);
    /// Takes in the clients' packets and sends a tick. Returns the time that took.
    fn serve(&mut self, scene: &Scene) -> Duration;
    fn update_clients(&mut self);
    /// The bytes that the server has sent so far.
    fn bytes(&self) -> u64;
    /// The server's tick, and the newest that a client has had a packet of.
    fn ticks(&mut self, client: usize) -> [u64; 2];
    /// The tick of what a client has of one of the crowd.
    fn tick_of(&self, client: usize, member: usize) -> Option<u64>;
    fn sights(&mut self, client: usize) -> Vec<Sight>;
}

#[derive(Default)]
struct Record {
    times: Vec<f64>,
    bytes: u64,
    /// For each sample of a moving entity, how many ticks it was behind the newest packet, and the server.
    ages: [Vec<u64>; 2],
}

fn quantile<T: Copy + PartialOrd>(samples: &[T], part: f64) -> T {
    let mut sorted = samples.to_vec();
    sorted.sort_by(|a, b| a.partial_cmp(b).expect("no sample is NaN"));
    sorted[((sorted.len() - 1) as f64 * part).round() as usize]
}

/// Plays one scene for both contenders, which take turns tick by tick.
fn play(loss: f64, jitter: Duration) -> Result<[Record; 2], String> {
    let mut scene = Scene::new();
    let [first, second] = [(); 2].map(|()| MemoryNetwork::new(1));
    let mut contenders: [Box<dyn Contender>; 2] = [
        Box::new(on_sheaf::Game::new(&scene, &first)),
        Box::new(on_replicon::Game::new(&scene, &second)),
    ];
    let delay = Duration::from_millis(50);
    for network in [first, second] {
        network.set_conditions(NetworkConditions { delay, jitter, loss, duplication: 0.0 });
    }
    let mut records = [(); 2].map(|()| Record::default());
    for tick in 0..WARM_UP + MEASURED + SETTLING {
        scene.advance(tick < WARM_UP + MEASURED);
        for (contender, record) in contenders.iter_mut().zip(&mut records) {
            let bytes_before = contender.bytes();
            contender.write(&scene);
            let time = contender.serve(&scene);
            contender.update_clients();
            if (WARM_UP..WARM_UP + MEASURED).contains(&tick) {
                record.times.push(time.as_secs_f64() * 1e3);
                record.bytes += contender.bytes() - bytes_before;
                sample_ages(&mut **contender, &scene, record);
            }
        }
    }
    let seen: usize = (0..CLIENTS).map(|client| scene.sights(client).len()).sum();
    println!("\nloss {loss}, jitter {jitter:?}, {} entities for each client", seen / CLIENTS);
    let [ours, theirs] = contenders.map(|mut contender| count_wrong(&mut *contender, &scene));
    if ours != [0; 2] || (theirs != [0; 2] && loss == 0.0) {
        return Err(format!("the clients have not converged: {ours:?} and {theirs:?} are wrong"));
    } else if theirs != [0; 2] {
        let [positions, headings] = theirs;
        println!(
            "bevy_replicon ends with {positions} wrong positions and {headings} wrong headings"
        );
    }
    Ok(records)
}

/// How many positions are missing or extra at the clients, and how many right ones have a wrong heading.
fn count_wrong(contender: &mut dyn Contender, scene: &Scene) -> [usize; 2] {
    let mut wrong = [0; 2];
    for client in 0..CLIENTS {
        let mut expected = BTreeMap::from_iter(scene.sights(client));
        for (position, heading) in contender.sights(client) {
            match expected.remove(&position) {
                Some(right) => wrong[1] += usize::from(heading != right),
                None => wrong[0] += 1,
            }
        }
        wrong[0] += expected.len();
    }
    wrong
}

fn sample_ages(contender: &mut dyn Contender, scene: &Scene, record: &mut Record) {
    for client in 0..SAMPLED {
        let [present, newest] = contender.ticks(client);
        for tick in scene.seen_walkers(client).filter_map(|one| contender.tick_of(client, one)) {
            record.ages[0].push(newest - tick);
            record.ages[1].push(present - tick);
        }
    }
}

fn report(records: &[Record; 2]) -> [f64; 2] {
    println!(
        "| | kbit/s per client | server's ms per tick | 99% behind the newest packet | 99% behind the server |"
    );
    let seconds = MEASURED as f64 / TICKS_PER_SECOND;
    let rates = records.each_ref().map(|one| one.bytes as f64 * 8e-3 / seconds / CLIENTS as f64);
    for ((record, name), rate) in records.iter().zip(["sheaf-net", "bevy_replicon"]).zip(rates) {
        let [low, middle, high] = [0.25, 0.5, 0.75].map(|part| quantile(&record.times, part));
        let [packet, server] = record.ages.each_ref().map(|ages| quantile(ages, 0.99));
        println!(
            "| {name} | {rate:.1} | {middle:.2} ({low:.2} to {high:.2}) | {packet} | {server} |"
        );
    }
    rates
}

fn target(words: &str, measured: f64, is_met: bool) {
    println!("{words}: {measured:.2}, {}", if is_met { "met" } else { "MISSED" });
}

fn run(cases: &[String]) -> Result<(), String> {
    if let Some(unknown) = cases.iter().find(|case| !["crowd", "loss"].contains(&case.as_str())) {
        return Err(format!("unknown case `{unknown}`\nhelp: the cases are `crowd` and `loss`"));
    }
    let is_chosen = |name| cases.is_empty() || cases.iter().any(|case| case == name);
    if is_chosen("crowd") {
        let records = play(0.0, Duration::ZERO)?;
        let [ours, theirs] = report(&records);
        let times = records[0].times.iter().zip(&records[1].times);
        let speed = quantile(&Vec::from_iter(times.map(|(ours, theirs)| theirs / ours)), 0.5);
        target("at most 50 kbit/s", ours, ours <= 50.0);
        target("at most a third of the peer's bytes", ours / theirs, 3.0 * ours <= theirs);
        target("3 times the peer's speed", speed, speed >= 3.0);
    }
    for (loss, most) in [(0.05, 3), (0.2, 5)].into_iter().filter(|_| is_chosen("loss")) {
        let records = play(loss, Duration::from_millis(70))?;
        report(&records);
        let age = quantile(&records[0].ages[0], 0.99);
        target(&format!("99% within {most} ticks of the newest packet"), age as f64, age <= most);
    }
    Ok(())
}

fn main() -> ExitCode {
    match run(&Vec::from_iter(std::env::args().skip(1))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
