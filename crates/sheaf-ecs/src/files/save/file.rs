//! Replacing a file in one step, and reading one to its end.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::base::error::{Error, Result};

/// Lets `write` fill a new file beside `path`, syncs it, and renames it over `path`.
pub(crate) fn replace(path: &Path, write: &mut dyn FnMut(&mut File) -> Result<()>) -> Result<()> {
    let failed = |source| io_error("save to", path, source);
    // Renaming over a symbolic link would leave the file that it points to stale.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder =
        target.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let (mut file, temporary) = Temporary::create(folder).map_err(failed)?;
    if let Ok(old) = fs::metadata(&target) {
        file.set_permissions(old.permissions()).map_err(failed)?;
    }
    write(&mut file).map_err(|error| name_file(error, "save to", path))?;
    file.sync_all().map_err(failed)?;
    drop(file);
    fs::rename(&temporary.0, &target).map_err(failed)?;
    // The save is in place by now, and not every file system can sync a folder.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// Lets `read` read a save from `path`, and fails if anything follows it.
pub(super) fn read_whole<T>(
    path: &Path,
    read: impl FnOnce(&mut dyn Read) -> Result<T>,
) -> Result<T> {
    let failed = |source| io_error("load", path, source);
    let mut input = BufReader::new(File::open(path).map_err(failed)?);
    let value = read(&mut input).map_err(|error| name_file(error, "load", path))?;
    match input.bytes().next().transpose().map_err(failed)? {
        None => Ok(value),
        Some(_) => Err(Error::damaged("more bytes follow its end")),
    }
}

pub(crate) fn io_error(verb: &str, path: &Path, source: io::Error) -> Error {
    Error::Io { action: format!("{verb} `{}`", path.display()).into(), source }
}

fn name_file(error: Error, verb: &str, path: &Path) -> Error {
    if let Error::Io { source, .. } = error { io_error(verb, path, source) } else { error }
}

/// A file that is removed unless it was renamed.
struct Temporary(PathBuf);

impl Temporary {
    fn create(folder: &Path) -> io::Result<(File, Self)> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        loop {
            let name = format!(".sheaf-{}-{}.tmp", std::process::id(), NEXT.fetch_add(1, Relaxed));
            let path = folder.join(name);
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.map(|file| (file, Self(path))),
            }
        }
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}
