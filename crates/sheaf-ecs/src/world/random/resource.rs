//! The resource that holds a world's seed, and gives out streams of random numbers.

use std::convert::Infallible;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rand::TryRng;
use rand::rand_core::utils::fill_bytes_via_next_word;

use super::Occasion;
use super::stream::{RandomStream, number_at, scramble};
use crate::base::entity::Entity;
use crate::world::World;
use crate::world::staging::Activity;

/// A world's random numbers. As a resource, it is saved and rolled back with the rest of the state.
///
/// [`stream`](Self::stream) gives each entity numbers of its own, which no order of rows and no
/// thread can change. The resource is also a [`rand`] generator itself, whose numbers come in one
/// sequence and take `ResMut<Random>`.
///
/// A clone has the streams of the system that made it, which a save does not record. So a component
/// that needs numbers of its own keeps a [`RandomStream`].
///
/// ```
/// # use sheaf_ecs::prelude::*;
/// # #[derive(Component)] struct Height(f32);
/// fn grow(mut trees: Query<(Entity, &mut Height)>, random: Res<Random>) {
///     trees.par_for_each(|(tree, height)| {
///         let mut dice = random.stream(tree);
///         height.0 += dice.random_range(0.0..0.5);
///     });
/// }
///
/// let mut world = World::new();
/// world.insert_resource(Random::new(7));
/// world.run(grow)?;
/// # Ok::<(), sheaf_ecs::Error>(())
/// ```
#[derive(crate::Resource, crate::Data, Clone, Debug, Default, PartialEq, Eq)]
#[resource(name = "sheaf::Random")]
pub struct Random {
    seed: u64,
    step: u64,
    // How many numbers of its own sequence were drawn.
    draws: u64,
    // How many one-off systems have borrowed it since the step began.
    one_offs: u64,
    #[data(skip)]
    borrower: Borrower,
}

/// What sets the streams of the code that is running apart from those of other code. It is no state,
/// since the world sets it whenever it lends the resource.
#[derive(Default)]
struct Borrower(AtomicU64);

impl Clone for Borrower {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

impl PartialEq for Borrower {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Borrower {}

impl fmt::Debug for Borrower {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Random {
    /// The numbers of this seed, at step 0.
    pub fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    /// The seed that it was made with.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// How many steps have begun since it was made.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// Begins the next step, which has new streams. Each fixed step of a schedule does this, so only
    /// a loop that runs no systems has to.
    pub fn advance(&mut self) {
        self.step = self.step.wrapping_add(1);
        self.one_offs = 0;
    }

    /// The numbers that `entity` has in this step and this system.
    ///
    /// A second call starts the same numbers again. So keep the stream while drawing from it, or use
    /// [`stream_for`](Self::stream_for).
    #[inline]
    pub fn stream(&self, entity: impl Into<Entity>) -> RandomStream {
        RandomStream::new(number_at(self.key(), entity.into().to_bits()))
    }

    /// Another of the entity's streams for each `purpose`. For a pair of entities, pass the
    /// [bits](Entity::to_bits) of the second.
    #[inline]
    pub fn stream_for(&self, entity: impl Into<Entity>, purpose: u64) -> RandomStream {
        RandomStream::new(number_at(number_at(self.key(), entity.into().to_bits()), purpose))
    }

    /// As [`stream`](Self::stream), for what is no entity: a cell of a grid, or the system itself.
    #[inline]
    pub fn numbered_stream(&self, number: u64) -> RandomStream {
        // No entity has the bits 0.
        RandomStream::new(number_at(number_at(self.key(), 0), number))
    }

    /// All that the streams depend on besides their entity: the seed, the step and the system. Code
    /// in another language can derive the same streams from it.
    #[inline]
    pub fn key(&self) -> u64 {
        number_at(self.seed, self.step) ^ self.borrower.0.load(Relaxed)
    }

    /// Makes the streams those of `system`. Everyone who shares one value must pass the same.
    #[inline]
    pub(super) fn lend_to(&self, system: u64, occasion: &Occasion, activity: &Activity) {
        self.borrower.0.store(borrower_of(system, occasion.frame), Relaxed);
        if !activity.is_observing() {
            occasion.was_lent.store(true, Relaxed);
        }
    }
}

/// It is 0 outside every system and frame.
#[inline]
fn borrower_of(system: u64, frame: u64) -> u64 {
    scramble(system ^ scramble(frame))
}

impl TryRng for Random {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.try_next_u64()? >> 32) as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        let number = number_at(self.seed, self.draws);
        self.draws = self.draws.wrapping_add(1);
        Ok(number)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

impl World {
    #[inline]
    fn change_random(&mut self, change: impl FnOnce(&mut Random)) {
        if self.has_resource::<Random>() {
            let now = self.guard().now();
            change(self.resources.get_mut(now).expect("the world has it"));
        }
    }

    #[inline]
    pub(crate) fn begin_random_step(&mut self) {
        self.change_random(Random::advance);
    }

    /// Goes back by the steps that another schedule is about to repeat.
    pub(crate) fn rewind_random(&mut self, steps: u32) {
        self.change_random(|random| random.step = random.step.wrapping_sub(steps.into()));
    }

    /// The key of the next one-off system with a name that has this hash.
    #[inline]
    pub(crate) fn key_of_one_off(&self, name: u64) -> u64 {
        number_at(name, self.resources.find::<Random>().map_or(0, |random| random.one_offs))
    }

    /// Time stands still between one-off systems, so this is what gives the next one new numbers.
    pub(crate) fn count_one_off(&mut self) {
        self.change_random(|random| random.one_offs = random.one_offs.wrapping_add(1));
    }
}
