//! Replacing or creating a file in one step, and reading one to its end.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::NamedTempFile;

use crate::base::error::{Error, Result};

/// How a store begins. Even a program without the feature `store` must not save over one.
pub(crate) const STORE_SIGNATURE: [u8; 8] = *b"\x89SHFST\r\n";
/// A temporary file's name is random letters and digits between this prefix and this suffix.
const PREFIX: &str = ".sheaf-";
const SUFFIX: &str = ".tmp";
const RANDOM_LETTERS: usize = 12;
/// The longest chain of symbolic links that is followed, as on Linux.
const MAX_LINKS: usize = 40;
/// How many of a folder's entries a save may look at for leftovers, on average.
const ENTRIES_PER_SAVE: usize = 1024;

/// Lets `write` fill a new file beside `path`, syncs it, and renames it to `path`. It follows links,
/// and replaces only a writable, regular file that is no store.
pub(crate) fn replace(path: &Path, write: &mut dyn FnMut(&mut File) -> Result<()>) -> Result<()> {
    let failed = |source| io_error("save to", path, source);
    let old = replaceable(path).map_err(failed)?;
    let target = follow_links(path).map_err(failed)?;
    let mut temporary = temporary_beside(&target).map_err(failed)?;
    if let Some(old) = old {
        copy_access(&old, temporary.as_file()).map_err(failed)?;
    }
    write(temporary.as_file_mut()).map_err(|error| name_file(error, "save to", path))?;
    temporary.as_file().sync_all().map_err(failed)?;
    // Writing takes time, in which a store may have been made at the path.
    replaceable(&target).map_err(failed)?;
    let file = temporary.persist(&target).map_err(|failure| failed(failure.error))?;
    // Closing is not enough while a child process that is being started shares the file.
    _ = file.unlock();
    sync_folder(&target);
    Ok(())
}

/// Makes a locked file at `path` that holds `bytes` from the moment that it appears. `None` if
/// another file got there first.
#[cfg(feature = "store")]
pub(crate) fn create(path: &Path, bytes: &[u8]) -> io::Result<Option<File>> {
    let target = follow_links(path)?;
    let mut temporary = temporary_beside(&target)?;
    io::Write::write_all(temporary.as_file_mut(), bytes)?;
    temporary.as_file().sync_all()?;
    match temporary.persist_noclobber(&target) {
        Ok(file) => {
            sync_folder(&target);
            Ok(Some(file))
        }
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(None),
        Err(failure) => Err(failure.error),
    }
}

/// Opens a regular file to read and write it.
pub(crate) fn open_writable(path: &Path) -> io::Result<File> {
    // The system would let an administrator write to it.
    if regular_file(path)?.permissions().readonly() {
        let problem = "it is write-protected\nhelp: make it writable, or choose another path";
        return Err(io::Error::new(ErrorKind::PermissionDenied, problem));
    }
    File::options().read(true).write(true).open(path)
}

/// Fails for a folder, a device or a pipe, which even opening could block on.
pub(crate) fn regular_file(path: &Path) -> io::Result<fs::Metadata> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        let problem = "it is not a regular file\nhelp: choose another path";
        return Err(io::Error::new(ErrorKind::InvalidInput, problem));
    }
    Ok(metadata)
}

/// Lets `read` read a save from `path`, and fails if anything follows it.
pub(super) fn read_whole<T>(
    path: &Path,
    read: impl FnOnce(&mut dyn Read) -> Result<T>,
) -> Result<T> {
    let failed = |source| io_error("load", path, source);
    let mut input = BufReader::new(File::open(path).map_err(failed)?);
    let value = read(&mut input).map_err(|error| name_file(error, "load", path).in_file(path))?;
    match input.bytes().next().transpose().map_err(failed)? {
        None => Ok(value),
        Some(_) => Err(Error::damaged("more bytes follow its end").in_file(path)),
    }
}

pub(crate) fn io_error(verb: &str, path: &Path, source: io::Error) -> Error {
    Error::Io { action: format!("{verb} `{}`", path.display()).into(), source }
}

fn name_file(error: Error, verb: &str, path: &Path) -> Error {
    if let Error::Io { source, .. } = error { io_error(verb, path, source) } else { error }
}

/// The metadata of the file at `path`, if there is one. Fails if it must not be replaced.
fn replaceable(path: &Path) -> io::Result<Option<fs::Metadata>> {
    let file = match open_writable(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    let mut start = Vec::new();
    (&file).take(STORE_SIGNATURE.len() as u64).read_to_end(&mut start)?;
    if start == STORE_SIGNATURE {
        let problem = "it is a store\nhelp: choose another path, or delete the store first";
        return Err(io::Error::new(ErrorKind::AlreadyExists, problem));
    }
    file.metadata().map(Some)
}

/// Where the chain of symbolic links at `path` ends, whether or not a file is there.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..=MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = folder_of(&path).join(fs::read_link(&path)?);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Makes a file's new name outlast a crash. The file is in place by now, and not every file system
/// can sync a folder, so a failure is ignored.
fn sync_folder(path: &Path) {
    _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}

/// Gives `new` the permissions of the file that it replaces, and its owners where that is allowed.
fn copy_access(old: &fs::Metadata, new: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        _ = fchown(new, None, Some(old.gid()));
        _ = fchown(new, Some(old.uid()), None);
    }
    new.set_permissions(old.permissions())
}

/// A new file in the folder of `target`. Its lock tells it from the leftover of a killed process.
fn temporary_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = folder_of(target);
    remove_leftovers(folder);
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).rand_bytes(RANDOM_LETTERS).suffix(SUFFIX).make_in(folder, |path| {
        let file = File::create_new(path)?;
        // Another save may have taken it for a leftover before it was locked. This error makes
        // `tempfile` try another name.
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || !path.try_exists()? {
            return Err(ErrorKind::AlreadyExists.into());
        }
        Ok(file)
    })
}

/// Removes the temporary files that no process has locked.
fn remove_leftovers(folder: &Path) {
    // For each large folder, how many more saves skip this search. Otherwise filling one would take
    // quadratic time.
    static SKIPS: Mutex<BTreeMap<PathBuf, usize>> = Mutex::new(BTreeMap::new());
    let skips = || SKIPS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(left @ 1..) = skips().get_mut(folder) {
        *left -= 1;
        return;
    }
    let mut entries = 0;
    for entry in fs::read_dir(folder).into_iter().flatten().map_while(Result::ok) {
        entries += 1;
        if is_temporary(&entry.file_name())
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock_shared().is_ok()
        {
            _ = fs::remove_file(entry.path());
        }
    }
    if entries >= ENTRIES_PER_SAVE {
        skips().insert(folder.to_owned(), entries / ENTRIES_PER_SAVE);
    }
}

fn is_temporary(name: &OsStr) -> bool {
    let middle = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX));
    middle.is_some_and(|middle| match middle.split_once('-') {
        // The first release named them by a process id and a counter.
        Some((process, count)) => process.parse::<u32>().is_ok() && count.parse::<u64>().is_ok(),
        None => middle.len() == RANDOM_LETTERS && middle.chars().all(char::is_alphanumeric),
    })
}
