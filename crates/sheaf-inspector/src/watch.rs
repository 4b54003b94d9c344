//! Noticing that something else has written a file which the page is about to replace.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::Read;
use std::path::Path;

use crate::protocol::{Result, refuse};

/// A store changes with every commit, and the library never replaces one, so it is not watched.
const STORE_SIGNATURE: &[u8] = b"\x89SHFST";
const BLOCK_BYTES: usize = 1 << 16;

pub(crate) struct Watch {
    /// A hash of the contents that the world came from, or that the page last wrote.
    known: Option<u64>,
    /// The page whose save was last refused, and the contents that it was told of.
    warned: Option<(String, u64)>,
}

impl Watch {
    /// Takes the file as it is now for known.
    pub(crate) fn of_file(path: &Path) -> Self {
        Self { known: hash_file(path), warned: None }
    }

    pub(crate) fn of_contents(contents: &[u8]) -> Self {
        Self { known: hash(contents), warned: None }
    }

    /// Fails if the file has other contents, unless `page` has been told of those already.
    pub(crate) fn check(&mut self, path: &Path, page: &str) -> Result<()> {
        let Some(found) = hash_file(path).filter(|found| self.known != Some(*found)) else {
            return Ok(());
        };
        let warning = (page.to_owned(), found);
        if self.warned.as_ref() == Some(&warning) {
            return Ok(());
        }
        self.warned = Some(warning);
        refuse(format!(
            "nothing was saved, since another program has changed {}\n\
             help: move that file away to keep it, or save again to overwrite it",
            path.display()
        ))
    }
}

fn hash_file(path: &Path) -> Option<u64> {
    // Opening a pipe would wait for its writer.
    hash(path.is_file().then(|| File::open(path))?.ok()?)
}

/// `None` for a store, and for what cannot be read.
fn hash(mut input: impl Read) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    let mut block = Vec::with_capacity(BLOCK_BYTES);
    input.by_ref().take(STORE_SIGNATURE.len() as u64).read_to_end(&mut block).ok()?;
    if block == STORE_SIGNATURE {
        return None;
    }
    while !block.is_empty() {
        hasher.write(&block);
        block.clear();
        input.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block).ok()?;
    }
    Some(hasher.finish())
}
