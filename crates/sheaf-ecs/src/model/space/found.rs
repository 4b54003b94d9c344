//! The results of one search, which stay on the stack unless they are many.

/// A list that has spare items past its end. A search writes every candidate there and then keeps
/// some, so that it has no branch on what it finds.
#[derive(Clone)]
pub(super) struct Found<T, const N: usize> {
    few: [T; N],
    /// All items, once there has been no room among the few. Until then it is empty.
    many: Vec<T>,
    len: usize,
}

impl<T: Copy + Default, const N: usize> Found<T, N> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { few: [T::default(); N], many: Vec::new(), len: 0 }
    }

    /// The `count` spare items that follow the list.
    #[inline(always)]
    pub(super) fn spare(&mut self, count: usize) -> &mut [T] {
        let spare = self.len..self.len + count;
        if self.many.is_empty() && spare.end <= N {
            return &mut self.few[spare];
        }
        if spare.end > self.many.len() {
            self.grow(2 * spare.end);
        }
        &mut self.many[spare]
    }

    #[cold]
    fn grow(&mut self, room: usize) {
        if self.many.is_empty() {
            self.many.reserve(room);
            self.many.extend_from_slice(&self.few);
        }
        self.many.resize(room, T::default());
    }

    /// Adds the first `count` spare items to the list.
    #[inline(always)]
    pub(super) fn keep(&mut self, count: usize) {
        self.len += count;
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(super) fn as_slice(&self) -> &[T] {
        if self.many.is_empty() { &self.few[..self.len] } else { &self.many[..self.len] }
    }

    #[inline(always)]
    pub(super) fn as_mut_slice(&mut self) -> &mut [T] {
        if self.many.is_empty() { &mut self.few[..self.len] } else { &mut self.many[..self.len] }
    }
}
