//! The crowd, which moves the same for every contender, and a plain model of who sees whom.

use std::time::Duration;

pub const TICKS_PER_SECOND: f64 = 30.0;
pub const STEP: Duration = Duration::from_nanos(1_000_000_000 / 30);
pub const MEMBERS: usize = 5000;
/// The first members walk, and the first of those are the clients.
pub const WALKERS: usize = MEMBERS / 5;
pub const CLIENTS: usize = 100;
pub const RADIUS: f32 = 62.0;
pub const MARGIN: f32 = 3.0;
/// Half the side of the square, in metres.
const EDGE: f32 = 250.0;

/// A position in centimetres and a heading in degrees.
pub type Sight = ([i32; 3], i32);

pub fn sight(position: [f32; 3], heading: f32) -> Sight {
    (position.map(|metres| (f64::from(metres) / 0.01).round() as i32), heading.round() as i32)
}

pub struct Member {
    /// Where the last step has put it, before rounding. The second coordinate is the height.
    pub position: [f32; 3],
    pub heading: f32,
    pub has_turned: bool,
    speed: f32,
}

impl Member {
    pub fn sight(&self) -> Sight {
        sight(self.position, self.heading)
    }

    fn rounded(&self) -> [f32; 3] {
        self.sight().0.map(|centimetres| (f64::from(centimetres) * 0.01) as f32)
    }
}

pub struct Scene {
    pub members: Vec<Member>,
    pub is_moving: bool,
    /// For each client, whether it sees each member.
    pub seen: Vec<Vec<bool>>,
    /// The clients and members whose entry in `seen` has changed in the last step.
    pub crossings: Vec<(usize, usize)>,
    dice: u64,
}

fn roll(dice: &mut u64, low: f32, high: f32) -> f32 {
    *dice = dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    low + (high - low) * (*dice >> 40) as f32 / (1 << 24) as f32
}

fn on_ground(x: f32, z: f32) -> [f32; 3] {
    [x, 3.0 * (x / 40.0).sin() * (z / 50.0).cos(), z]
}

impl Scene {
    pub fn new() -> Self {
        let mut dice = 1;
        let mut roll = |low, high| roll(&mut dice, low, high);
        let members = Vec::from_iter((0..MEMBERS).map(|number| {
            let reach = if number < CLIENTS { EDGE - RADIUS } else { EDGE };
            let position = on_ground(roll(-reach, reach), roll(-reach, reach));
            Member { position, heading: roll(0.0, 359.0), has_turned: false, speed: roll(0.5, 5.0) }
        }));
        let seen = vec![vec![false; MEMBERS]; CLIENTS];
        let mut scene = Self { members, is_moving: false, seen, crossings: Vec::new(), dice };
        scene.look();
        scene
    }

    pub fn advance(&mut self, is_moving: bool) {
        self.is_moving = is_moving;
        for walker in self.members[..WALKERS].iter_mut().filter(|_| is_moving) {
            walker.has_turned = roll(&mut self.dice, 0.0, 1.0) < STEP.as_secs_f32();
            if walker.has_turned {
                walker.heading = roll(&mut self.dice, 0.0, 359.0);
            }
            let [x, _, z] = walker.rounded();
            let (sine, cosine) = walker.heading.round().to_radians().sin_cos();
            let stride = walker.speed * STEP.as_secs_f32();
            walker.position = on_ground(x + cosine * stride, z + sine * stride);
        }
        self.look();
    }

    fn look(&mut self) {
        self.crossings.clear();
        let places = Vec::from_iter(self.members.iter().map(Member::rounded));
        for (client, seen) in self.seen.iter_mut().enumerate() {
            let eye = places[client];
            for (member, (is_seen, place)) in seen.iter_mut().zip(&places).enumerate() {
                let reach = if *is_seen { RADIUS + MARGIN } else { RADIUS };
                let squared = (place[0] - eye[0]).powi(2) + (place[2] - eye[2]).powi(2);
                if *is_seen != (squared <= reach * reach) {
                    *is_seen = !*is_seen;
                    self.crossings.push((client, member));
                }
            }
        }
    }

    pub fn seen_walkers(&self, client: usize) -> impl Iterator<Item = usize> {
        (0..WALKERS).filter(move |walker| self.seen[client][*walker])
    }

    /// What a client should have.
    pub fn sights(&self, client: usize) -> Vec<Sight> {
        let seen = self.members.iter().zip(&self.seen[client]).filter(|(_, is_seen)| **is_seen);
        seen.map(|(member, _)| member.sight()).collect()
    }
}
