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

type Integers = [i64; MAX_WORDS];

impl Baselines<'_> {
    fn parts(&self) -> &[Part] {
        self.newer.map_or(&[], |newer| &newer.row)
    }

    /// The numbers that follow if they go on changing as they did between the baselines.
    fn extrapolate(&self, kind: u16, words: &[Word], latest: &Integers) -> Option<Integers> {
        let newer = self.newer?;
        let older = self.older?;
        newer.row.get(kind)?;
        let mut numbers = integers(words, older.row.get(kind));
        let ahead = (self.tick - newer.tick) as i64;
        let between = (newer.tick - older.tick) as i64;
        for (number, latest) in numbers.iter_mut().zip(latest).take(words.len()) {
            let change = latest.wrapping_sub(*number).wrapping_mul(ahead);
            *number = latest.wrapping_add(if between == 1 { change } else { change / between });
        }
        Some(numbers)
    }
}

#[inline]
fn integers(words: &[Word], value: Option<&Bytes>) -> Integers {
    let mut numbers = [0; MAX_WORDS];
    if let Some(mut bytes) = value.map(Deref::deref) {
        for (number, word) in numbers.iter_mut().zip(words) {
            *number = word.read(bytes);
            bytes = &bytes[word.width..];
        }
    }
    numbers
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
    let numbers = integers(words, Some(value));
    let numbers = &numbers[..words.len()];
    let latest = integers(words, find(baselines.parts(), kind));
    let extrapolated = baselines.extrapolate(kind, words, &latest);
    let mut guess = &latest;
    if let Some(extrapolated) = &extrapolated {
        let is_exact = numbers == &extrapolated[..words.len()];
        out.flag(is_exact);
        if is_exact {
            return;
        }
        let cost = |guess: &Integers| -> usize {
            numbers.iter().zip(guess).map(|(a, b)| signed_bits(a.wrapping_sub(*b))).sum()
        };
        let is_nearer = cost(extrapolated) < cost(&latest);
        out.flag(is_nearer);
        if is_nearer {
            guess = extrapolated;
        }
    }
    numbers.iter().zip(guess).for_each(|(number, guess)| out.signed(number.wrapping_sub(*guess)));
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
    let mut guess = integers(words, find(baselines.parts(), kind));
    let mut is_exact = false;
    if let Some(extrapolated) = baselines.extrapolate(kind, words, &guess) {
        is_exact = input.flag()?;
        if is_exact || input.flag()? {
            guess = extrapolated;
        }
    }
    let mut bytes = [0; 8 * MAX_WORDS];
    let mut len = 0;
    for (word, guess) in words.iter().zip(guess) {
        let error = if is_exact { 0 } else { input.signed()? };
        word.write(guess.wrapping_add(error), &mut bytes[len..]);
        len += word.width;
    }
    Ok(Bytes::new(&bytes[..len]))
}
