//! Writes a file that appears whole or not at all, and never in the place of another.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::error::{Error, Result};

/// Lets `fill` write a hidden file, which is then synced and given the name `path`.
pub(crate) fn write_new(
    path: &Path,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let failed = |source| Error::io("write", path, source);
    // The rename checks this too, but only after all the work.
    if path.symlink_metadata().is_ok() {
        let problem = "it exists already\nhelp: remove it, or choose another place";
        return Err(failed(io::Error::new(io::ErrorKind::AlreadyExists, problem)));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    // Readers of a folder of Parquet files skip those whose names start with a dot.
    let mut builder = tempfile::Builder::new();
    builder.prefix(".sheaf-").suffix(".partial");
    let create = |path: &Path| std::fs::File::create_new(path);
    let file = builder.make_in(folder.unwrap_or(Path::new(".")), create).map_err(failed)?;

    let mut out = BufWriter::with_capacity(1 << 16, file.as_file());
    fill(&mut out)?;
    out.flush().map_err(failed)?;
    drop(out);
    file.as_file().sync_data().map_err(failed)?;
    file.persist_noclobber(path).map(drop).map_err(|refusal| failed(refusal.error))
}
