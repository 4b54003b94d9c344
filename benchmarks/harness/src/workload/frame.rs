//! A whole frame of a game: loops, writes by id and staged structural changes together.

use std::ops::Range;

use crate::kernel::time_step;
use crate::{Digest, Trial};

/// The health that every entity starts with.
pub const HEALTH: u32 = 1_000_000;

/// What happens to single entities in one frame.
pub struct Script<Id> {
    pub dt: f32,
    /// Each loses a point of health.
    pub hit: Vec<Id>,
    /// Each gains the tag, which it lacks.
    pub stunned: Vec<Id>,
    /// Each loses the tag.
    pub recovered: Vec<Id>,
    /// Each is despawned. None gains or loses the tag in this frame.
    pub doomed: Vec<Id>,
    /// The indexes of the standard entities to spawn, with [`HEALTH`], and a second tag if they
    /// [`orbit`](orbits).
    pub born: Range<usize>,
}

impl<Id> Default for Script<Id> {
    fn default() -> Self {
        let (hit, stunned, recovered, doomed) = Default::default();
        Self { dt: time_step(), hit, stunned, recovered, doomed, born: 0..0 }
    }
}

/// Whether the entity with this index is one of the tenth that are steered.
pub fn orbits(index: usize) -> bool {
    index.is_multiple_of(10)
}

/// A world with its systems.
pub trait Game: 'static {
    type Id: Copy + 'static;

    fn new() -> Self;

    /// The script of the next frame.
    fn script(&mut self) -> &mut Script<Self::Id>;

    /// Steers the entities that orbit by [`orbit`](crate::kernel::orbit), moves all by
    /// [`advance`](crate::kernel::advance), and follows the script. Structural changes are staged.
    fn frame(&mut self);

    /// Lists each entity with its matrix. Not measured, so that spawning need not return ids.
    fn roster(&mut self, visit: impl FnMut(Self::Id, &[f32; 16]));

    /// Digests every standard entity, and a record of its index, health and whether it is stunned.
    fn digest(&mut self) -> Digest;
}

/// The index that a standard entity was made from.
pub fn index_of(matrix: &[f32; 16]) -> usize {
    matrix[12] as usize
}

/// Repeats a frame of `n` entities in which 5% are hit, 1% are spawned, 1% are despawned and 1% gain
/// or lose a tag, all chosen at random.
pub fn whole_frame<G: Game>(n: usize) -> Trial {
    let mut game = G::new();
    game.script().born = 0..n;
    game.frame();
    let mut director =
        Director { free: Vec::new(), stunned: Vec::new(), rng: fastrand::Rng::with_seed(1) };
    Trial::with_prepare(game, move |game| director.direct(game, n), G::frame, G::digest)
}

/// Picks the same entities in every library, whatever their ids and order.
struct Director<Id> {
    free: Vec<Id>,
    stunned: Vec<Id>,
    rng: fastrand::Rng,
}

impl<Id: Copy> Director<Id> {
    fn direct(&mut self, game: &mut impl Game<Id = Id>, n: usize) {
        let born = game.script().born.clone();
        let mut newcomers = Vec::new();
        game.roster(|id, matrix| {
            if born.contains(&index_of(matrix)) {
                newcomers.push((index_of(matrix), id));
            }
        });
        newcomers.sort_unstable_by_key(|(index, _)| *index);
        self.free.extend(newcomers.into_iter().map(|(_, id)| id));

        let Self { free, stunned, rng } = self;
        let mut draw = |ids: &mut Vec<Id>, count: usize| -> Vec<Id> {
            (0..count.min(ids.len())).map(|_| ids.swap_remove(rng.usize(..ids.len()))).collect()
        };
        let script = game.script();
        script.hit = draw(free, n / 20);
        free.extend(&script.hit);
        script.doomed = draw(free, n / 100);
        script.recovered = draw(stunned, n / 200);
        script.stunned = draw(free, n / 100 - script.recovered.len());
        free.extend(&script.recovered);
        stunned.extend(&script.stunned);
        script.born = born.end..born.end + n / 100;
    }
}
