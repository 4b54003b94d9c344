//! The `#:schema` comment, which points editors and the `sheaf` command to a scene's schema file.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use super::Scene;
use crate::base::error::Result;

const DIRECTIVE: &str = "#:schema ";

/// Where the file's name is, in a `#:schema` line among the comments at the top of `text`.
pub(super) fn find(text: &str) -> Option<Range<usize>> {
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        let comment = line.trim();
        if let Some(name) = comment.strip_prefix(DIRECTIVE) {
            end += line.trim_end().len();
            return Some(end - name.trim_start().len()..end);
        }
        if !comment.is_empty() && !comment.starts_with('#') {
            break;
        }
        end += line.len();
    }
    None
}

/// The line for `schema`, and a blank one that sets it apart from what follows.
pub(super) fn naming(schema: &str) -> String {
    format!("{DIRECTIVE}{schema}\n\n")
}

impl Scene {
    /// The [schema file](crate::World::to_json_schema) that its `#:schema` line names. A relative
    /// path there starts at the folder of the scene's [`path`](Self::path).
    pub fn schema_path(&self) -> Option<PathBuf> {
        let folder = self.path().and_then(Path::parent).unwrap_or(Path::new(""));
        Some(folder.join(&self.text()[find(self.text())?]))
    }

    /// The same scene with a `#:schema` line that names `schema`, as seen from the scene's folder.
    pub fn with_schema(&self, schema: &str) -> Result<Self> {
        let mut text = self.text().to_owned();
        match find(&text) {
            Some(name) => text.replace_range(name, schema),
            None => text.insert_str(0, &naming(schema)),
        }
        self.edited(text)
    }

    /// The same scene, with a `#:schema` line that leads to the same file from the folder of `path`.
    pub(super) fn with_schema_seen_from(&self, path: &Path) -> Result<Self> {
        let name = find(self.text()).map(|name| &self.text()[name]);
        let name = name.filter(|name| Path::new(name).is_relative() && !name.contains("://"));
        match (name, self.path().and_then(folder_of), folder_of(path)) {
            (Some(name), Some(old), Some(new)) if old != new => {
                self.with_schema(&relative_path(&new, &old.join(name)))
            }
            _ => Ok(self.clone()),
        }
    }
}

/// The absolute path of the folder that holds `file`. Links in it are followed, as `..` follows them.
fn folder_of(file: &Path) -> Option<PathBuf> {
    let folder = std::path::absolute(file).ok()?.parent()?.to_owned();
    Some(folder.canonicalize().unwrap_or(folder))
}

/// The way from the folder `from` to `target`, with the `/` that every system reads.
fn relative_path(from: &Path, target: &Path) -> String {
    let mut steps = Vec::new();
    for step in target.components() {
        match step {
            Component::ParentDir if steps.len() > 1 => _ = steps.pop(),
            step => steps.push(step),
        }
    }
    let shared = from.components().zip(&steps).take_while(|(own, other)| own == *other).count();
    // No relative path leads to another drive.
    if shared == 0 {
        return target.display().to_string();
    }
    let up = from.components().skip(shared).map(|_| "..".into());
    let down = steps[shared..].iter().map(|step| step.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}
