//! The edits that no file has yet.

/// Oldest first, each with the number of its step in the history.
#[derive(Default)]
pub(crate) struct Unsaved(Vec<(u64, String)>);

impl Unsaved {
    pub(crate) fn push(&mut self, step: u64, label: String) {
        self.0.push((step, label));
    }

    /// Forgets the latest edit if it is of this step, which has just been reversed in full. Says
    /// whether it did.
    pub(crate) fn cancel(&mut self, step: u64) -> bool {
        self.0.pop_if(|(latest, _)| *latest == step).is_some()
    }

    pub(crate) fn labels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(|(_, label)| &**label)
    }
}
