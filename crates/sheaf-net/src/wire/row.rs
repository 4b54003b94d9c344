//! The replicated values of one entity, and how they are written against earlier ones.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;

use super::bits::{BitReader, BitWriter, signed_bits};
use super::{MAX_ROW, Parsed, patch};
use crate::protocol::Kind;
use crate::protocol::layout::{MAX_WORDS, Word};

/// An encoded value. A small one needs no allocation, and copies of a large one share theirs.
#[derive(Clone)]
pub(crate) enum Bytes {
    Inline(u8, [u8; 22]),
    Shared(Arc<[u8]>),
}

impl Bytes {
    #[inline]
    pub(crate) fn new(bytes: &[u8]) -> Self {
        let mut inline = [0; 22];
        match inline.get_mut(..bytes.len()) {
            Some(room) => room.copy_from_slice(bytes),
            None => return Self::Shared(bytes.into()),
        }
        Self::Inline(bytes.len() as u8, inline)
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Inline(len, bytes) => &bytes[..usize::from(*len)],
            Self::Shared(bytes) => bytes,
        }
    }
}

impl PartialEq for Bytes {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Inline(len, a), Self::Inline(other_len, b)) => len == other_len && a == b,
            (Self::Shared(a), Self::Shared(b)) => Arc::ptr_eq(a, b) || a == b,
            _ => false,
        }
    }
}

/// The value of one kind.
#[derive(Clone, PartialEq)]
pub(crate) struct Part {
    pub(crate) kind: u16,
    pub(crate) value: Bytes,
}

/// A list of parts, sorted by kind.
pub(crate) type Parts = SmallVec<[Part; 3]>;

/// The parts that an entity or a resource had at some tick. Cloning it is cheap.
#[derive(Clone)]
pub(crate) struct Row {
    /// No other row has this number, and it is not 0.
    pub(crate) serial: u64,
    parts: Arc<[Part]>,
}

impl Row {
    pub(crate) fn new(parts: &[Part]) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self { serial: NEXT.fetch_add(1, Relaxed), parts: parts.into() }
    }

    pub(crate) fn get(&self, kind: u16) -> Option<&Bytes> {
        find(&self.parts, kind)
    }
}

impl Deref for Row {
    type Target = [Part];

    #[inline]
    fn deref(&self) -> &[Part] {
        &self.parts
    }
}

#[inline]
fn find(parts: &[Part], kind: u16) -> Option<&Bytes> {
    parts.binary_search_by_key(&kind, |part| part.kind).ok().map(|at| &parts[at].value)
}

/// A row with the tick at which it was sent.
#[derive(Clone)]
pub(crate) struct Dated {
    pub(crate) tick: u64,
    pub(crate) row: Row,
}

/// What a row of `tick` is written against: up to two earlier rows that the client is known to have.
#[derive(Clone, Copy)]
pub(crate) struct Baselines<'a> {
    pub(crate) tick: u64,
    pub(crate) newer: Option<&'a Dated>,
    pub(crate) older: Option<&'a Dated>,
}

impl Baselines<'_> {
    fn parts(&self) -> &[Part] {
        self.newer.map_or(&[], |newer| &newer.row)
    }

    /// Writes each number's value in the newer baseline, and what follows if it goes on changing as it
    /// did between the two. Says whether there are two.
    fn guess(&self, kind: u16, words: &[Word], guesses: &mut [Guess]) -> bool {
        let Some(newer) = self.newer else { return false };
        let Some(latest) = newer.row.get(kind) else { return false };
        for (guess, number) in guesses.iter_mut().zip(numbers(words, latest)) {
            guess.latest = number;
        }
        let Some(older) = self.older else { return false };
        let ahead = (self.tick - newer.tick) as i64;
        let between = (newer.tick - older.tick) as i64;
        let mut earlier = older.row.get(kind).map(|value| numbers(words, value));
        for guess in guesses {
            let earlier = earlier.as_mut().and_then(Iterator::next).unwrap_or(0);
            let change = guess.latest.wrapping_sub(earlier).wrapping_mul(ahead);
            let change = if between == 1 { change } else { change / between };
            guess.extrapolated = guess.latest.wrapping_add(change);
        }
        true
    }
}

/// The two things that a number can be written against.
#[derive(Clone, Copy, Default)]
struct Guess {
    latest: i64,
    extrapolated: i64,
}

impl Guess {
    fn pick(self, extrapolates: bool) -> i64 {
        if extrapolates { self.extrapolated } else { self.latest }
    }
}

#[inline]
fn numbers<'a>(words: &'a [Word], mut value: &'a [u8]) -> impl Iterator<Item = i64> {
    words.iter().map(move |word| {
        let number = word.read(value);
        value = &value[word.width..];
        number
    })
}

/// Writes `row`, and tells `spent` how many bits each of its values took.
pub(crate) fn write(
    kinds: &[Kind],
    row: &Row,
    baselines: Baselines<'_>,
    out: &mut BitWriter,
    mut spent: impl FnMut(u16, usize),
) {
    let old = baselines.parts();
    let mut toggled = SmallVec::<[u16; 8]>::new();
    if !row.iter().map(|part| part.kind).eq(old.iter().map(|part| part.kind)) {
        toggled.extend(row.iter().map(|part| part.kind).filter(|kind| find(old, *kind).is_none()));
        toggled.extend(old.iter().map(|part| part.kind).filter(|kind| row.get(*kind).is_none()));
        toggled.sort_unstable();
    }
    out.count(toggled.len());
    let mut next = 0;
    for kind in toggled {
        out.count(usize::from(kind - next));
        next = kind + 1;
    }

    for Part { kind, value } in row.iter() {
        let words = kinds[usize::from(*kind)].layout.words.as_deref();
        if words.is_some_and(<[Word]>::is_empty) {
            continue;
        }
        let start = out.len();
        let before = find(old, *kind);
        let has_changed = before != Some(value);
        if before.is_some() {
            out.flag(has_changed);
        }
        match words {
            _ if !has_changed => continue,
            Some(words) => write_numbers(*kind, words, value, baselines, out),
            None => patch::write(before.map_or(&[], Deref::deref), value, out),
        }
        spent(*kind, out.len() - start);
    }
}

fn write_numbers(
    kind: u16,
    words: &[Word],
    value: &Bytes,
    baselines: Baselines<'_>,
    out: &mut BitWriter,
) {
    let guesses = &mut [Guess::default(); MAX_WORDS][..words.len()];
    let can_extrapolate = baselines.guess(kind, words, guesses);
    let actual = &mut [0; MAX_WORDS][..words.len()];
    actual.iter_mut().zip(numbers(words, value)).for_each(|(place, number)| *place = number);
    let errors = |extrapolates| {
        let pairs = actual.iter().zip(&*guesses);
        pairs.map(move |(number, guess)| number.wrapping_sub(guess.pick(extrapolates)))
    };
    let mut extrapolates = false;
    if can_extrapolate {
        let is_exact = errors(true).all(|error| error == 0);
        out.flag(is_exact);
        if is_exact {
            return;
        }
        let cost = |extrapolates| errors(extrapolates).map(signed_bits).sum::<usize>();
        extrapolates = cost(true) < cost(false);
        out.flag(extrapolates);
    }
    errors(extrapolates).for_each(|error| out.signed(error));
}

/// Reads what [`write`] wrote.
pub(crate) fn read(
    kinds: &[Kind],
    baselines: Baselines<'_>,
    input: &mut BitReader<'_>,
) -> Parsed<Row> {
    let old = baselines.parts();
    let mut present = SmallVec::<[u16; 8]>::from_iter(old.iter().map(|part| part.kind));
    let mut next = 0;
    for _ in 0..input.count()? {
        let kind = next + input.count()?;
        if kind >= kinds.len() {
            return Err("it has a type that the protocol lacks");
        }
        match present.binary_search(&(kind as u16)) {
            Ok(position) => drop(present.remove(position)),
            Err(position) => present.insert(position, kind as u16),
        }
        next = kind + 1;
    }

    let mut parts = Parts::new();
    let mut room = MAX_ROW;
    for kind in present {
        let before = find(old, kind);
        let value = match (kinds[usize::from(kind)].layout.words.as_deref(), before) {
            (Some([]), _) => Bytes::new(&[]),
            (_, Some(before)) if !input.flag()? => before.clone(),
            (Some(words), _) => read_numbers(kind, words, baselines, input)?,
            (None, _) => Bytes::new(&patch::read(before.map_or(&[], Deref::deref), room, input)?),
        };
        room = room.checked_sub(value.len()).ok_or("an entity is too large")?;
        parts.push(Part { kind, value });
    }
    Ok(Row::new(&parts))
}

fn read_numbers(
    kind: u16,
    words: &[Word],
    baselines: Baselines<'_>,
    input: &mut BitReader<'_>,
) -> Parsed<Bytes> {
    let guesses = &mut [Guess::default(); MAX_WORDS][..words.len()];
    let can_extrapolate = baselines.guess(kind, words, guesses);
    let is_exact = can_extrapolate && input.flag()?;
    let extrapolates = is_exact || (can_extrapolate && input.flag()?);
    let mut bytes = [0; 8 * MAX_WORDS];
    let mut len = 0;
    for (word, guess) in words.iter().zip(guesses) {
        let error = if is_exact { 0 } else { input.signed()? };
        word.write(guess.pick(extrapolates).wrapping_add(error), &mut bytes[len..]);
        len += word.width;
    }
    Ok(Bytes::new(&bytes[..len]))
}
