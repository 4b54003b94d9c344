//! Noticing that a scene's file has changed, and waiting until it is whole.
//!
//! Most programs empty a file and then fill it, and a TOML file that is cut short is often valid.
//! So a change is held back while its writer is seen to have the file open, and for a moment if it
//! looks like the start of a longer text.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64 as hash;

use super::Scene;
use super::read::TomlNode;
use super::source::{self, Source};
use crate::base::error::Result;

/// How long a file that looks cut short must stay the same before it counts as whole.
const SHORT_WAIT: Duration = Duration::from_millis(1500);
/// How long a file that a program keeps open for writing must stay the same before it counts as whole.
const LONG_WAIT: Duration = Duration::from_secs(10);

/// The hash of the scene that this process saved last. A file with those bytes is whole.
static LAST_SAVED: AtomicU64 = AtomicU64::new(0);

pub(super) fn note_saved(bytes: &[u8]) {
    LAST_SAVED.store(hash(bytes), Relaxed);
}

/// What is known about the file of one instance.
pub(super) struct Watch {
    path: PathBuf,
    /// `None` if the file was missing.
    stamp: Option<FileMetadata>,
    /// Whether the file was read so long after its last change that another must alter the stamp.
    trusts_stamp: bool,
    /// The hash of the bytes that were last read; `None` if they could not be.
    contents: Option<u64>,
    /// The hashes of the instance's own updates, oldest first, which are no news when they are saved.
    own_updates: Vec<u64>,
    looked_at: Instant,
    changed_at: Instant,
    pending: Option<PendingChange>,
}

/// A change that has been read, and not yet given out.
struct PendingChange {
    scene: Result<Scene>,
    looks_cut: bool,
    /// The link to the descriptor through which a program writes the file.
    writer: Option<PathBuf>,
}

impl Watch {
    /// `None` for a scene that has no file. Without an operating system there is no clock either.
    pub(super) fn of(scene: &Scene) -> Option<Self> {
        Some(Self {
            path: scene.path().filter(|_| !cfg!(target_os = "unknown"))?.to_owned(),
            stamp: None,
            trusts_stamp: false,
            contents: Some(hash(scene.as_bytes())),
            own_updates: Vec::new(),
            looked_at: Instant::now(),
            changed_at: Instant::now(),
            pending: None,
        })
    }

    pub(super) fn note_update(&mut self, scene: &Scene) {
        self.own_updates.push(hash(scene.as_bytes()));
        self.own_updates.dedup();
    }

    /// Gives the file's new scene, or its error, once. `current` gives the instance's scene.
    pub(super) fn poll<'s>(
        &mut self,
        current: impl FnOnce() -> &'s Scene,
    ) -> Option<Result<Scene>> {
        let now = Instant::now();
        let stamp = FileMetadata::of(&self.path);
        if stamp != self.stamp {
            // The file's time may come from another clock, so it only places the change between
            // the last look and this one.
            let age = stamp.and_then(|stamp| stamp.modified?.elapsed().ok()).unwrap_or_default();
            self.changed_at = now - age.min(now - self.looked_at);
            self.stamp = stamp;
            self.trusts_stamp = false;
        }
        self.looked_at = now;
        if !self.trusts_stamp {
            self.trusts_stamp = stamp.is_none_or(|stamp| now - self.changed_at > stamp.tick());
            self.read(current);
        }
        let pending = self.pending.as_mut()?;
        pending.writer.take_if(|writer| !leads_to(writer, &self.path));
        let wait = match pending {
            PendingChange { writer: Some(_), .. } => LONG_WAIT,
            PendingChange { looks_cut: true, .. } => SHORT_WAIT,
            _ => Duration::ZERO,
        };
        // The writer may have gone on, and closed the file, since that was read.
        let is_whole = now - self.changed_at >= wait && FileMetadata::of(&self.path) == stamp;
        let pending = self.pending.take_if(|_| is_whole)?;
        self.own_updates.clear();
        Some(pending.scene)
    }

    fn read<'s>(&mut self, current: impl FnOnce() -> &'s Scene) {
        let bytes = source::read(&self.path);
        let contents = bytes.as_deref().ok().map(hash);
        if std::mem::replace(&mut self.contents, contents) == contents {
            return;
        }
        self.pending = None;
        if let Some(seen) = self.own_updates.iter().rposition(|own| Some(*own) == contents) {
            // If the file goes back to one of these, another program has put it there.
            self.own_updates.drain(..=seen);
            return;
        }
        let current = current();
        if bytes.as_deref().is_ok_and(|bytes| bytes == current.as_bytes()) {
            return;
        }
        let scene = bytes.and_then(|bytes| Source::of_file(&self.path, bytes)).map(Scene::new);
        // Every file is empty for a moment while it is rewritten.
        let is_saved = contents == Some(LAST_SAVED.load(Relaxed)) && contents != Some(hash(b""));
        let looks_cut = !is_saved && scene.as_ref().is_ok_and(|new| looks_cut(current, new));
        self.pending = Some(PendingChange { scene, looks_cut, writer: writer_of(&self.path) });
    }
}

/// What a look at a file's metadata tells.
#[derive(Clone, Copy, PartialEq)]
struct FileMetadata {
    modified: Option<SystemTime>,
    len: u64,
    /// The inode and its time of change, which tell of a replacement that keeps the other two.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl FileMetadata {
    fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;

        let file = fs::metadata(path).ok()?;
        Some(Self {
            modified: file.modified().ok(),
            len: file.len(),
            #[cfg(unix)]
            inode: (file.ino(), file.ctime(), file.ctime_nsec()),
        })
    }

    /// How long after one change a second change can still get the same time. Some file systems
    /// count in twos of seconds, and the others follow the system's timer.
    fn tick(self) -> Duration {
        let time = self.modified.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        let is_fine = time.is_some_and(|time| time.subsec_nanos() != 0);
        if is_fine { Duration::from_millis(20) } else { Duration::from_secs(2) }
    }
}

/// Whether `new` could be the start of a longer edit of `old`.
fn looks_cut(old: &Scene, new: &Scene) -> bool {
    // A number or a comment at the very end could go on. A bracket or a quote could not.
    let ends: &[char] = if old.text().ends_with('\n') { &['\n'] } else { &['\n', '}', ']', '"'] };
    !new.text().ends_with(ends)
        || !covers(TomlNode::root(&new.source.parsed()), TomlNode::root(&old.source.parsed()))
}

/// Whether `new` has every header and assignment of `old`. A value is whole if it parses.
fn covers(new: TomlNode<'_>, old: TomlNode<'_>) -> bool {
    if old.is_inline() || new.is_inline() {
        return old.is_inline();
    }
    if let Some((new, old)) = new.entries().zip(old.entries()) {
        let new: HashMap<_, _> = new.iter().map(|entry| (entry.name, entry.value)).collect();
        return old.iter().all(|old| new.get(old.name).is_some_and(|new| covers(*new, old.value)));
    }
    new.items().zip(old.items()).is_some_and(|(mut new, mut old)| {
        old.all(|old| new.next().is_some_and(|new| covers(new, old)))
    })
}

/// The link in `/proc` to a descriptor that has the file open for writing. Only Linux has those,
/// and it shows them for the programs of the same user.
fn writer_of(path: &Path) -> Option<PathBuf> {
    let path = path.canonicalize().ok().filter(|_| cfg!(target_os = "linux"))?;
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let descriptors = entries("/proc".into()).flat_map(|entry| entries(entry.path().join("fd")));
    descriptors.map(|entry| entry.path()).find(|link| {
        fs::read_link(link).is_ok_and(|target| target == path)
            && fs::symlink_metadata(link).is_ok_and(|link| !link.permissions().readonly())
    })
}

fn leads_to(link: &Path, path: &Path) -> bool {
    fs::read_link(link).is_ok_and(|target| path.canonicalize().is_ok_and(|path| path == target))
}
