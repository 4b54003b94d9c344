//! Turning a file's bytes into TOML, and an edited text into bytes of the same style.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::error::{Faults, Span};
use super::parsed::{self, Parsed};
use super::read;
use super::{MAX_BYTES, MAX_ENTITIES, parser, syntax};
use crate::base::error::Result;
use crate::files::save::file::io_error;

/// A longer text is parsed again for each use after the first, since its tree takes over twice its memory.
const LONGEST_KEPT_PARSED: usize = 64 << 10;

#[derive(Clone)]
pub(super) struct Source {
    pub(super) name: String,
    pub(super) path: Option<PathBuf>,
    text: Arc<String>,
    /// The file's contents, unless they are those of `text`.
    bytes: Option<Vec<u8>>,
    kept: OnceLock<Arc<Parsed>>,
    /// The tree that checking the text gave, until it is first used.
    unused: Arc<Mutex<Option<Parsed>>>,
    has_crlf: bool,
}

/// A file's contents; of one that is too large, only enough to tell.
pub(super) fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = |file: File| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
    File::open(path).and_then(read).map_err(|cause| io_error("read", path, cause))?;
    Ok(bytes)
}

impl Source {
    pub(super) fn of_file(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        Self::new(path.display().to_string(), Some(path.to_owned()), bytes)
    }

    pub(super) fn new(name: String, path: Option<PathBuf>, bytes: Vec<u8>) -> Result<Self> {
        let mut faults = Faults::default();
        if bytes.len() > MAX_BYTES {
            let problem = format!("the file is larger than {} MiB", MAX_BYTES >> 20);
            faults.add(Span::default(), problem, "split it into several scenes");
            return Err(faults.into_error(&name, ""));
        }
        let (decoded, encoding, is_malformed) = UTF_8.decode(&bytes);
        let has_crlf = decoded.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
        let mut text = decoded.replace("\r\n", "\n");
        text.shrink_to_fit();
        if let Some(at) = text.find(if is_malformed { '\u{fffd}' } else { '\0' }) {
            let problem = format!("the file is not {} text", encoding.name());
            let help = "save it as UTF-8, or as UTF-16 with a byte-order mark";
            faults.add(Span::from(at..at), problem, help);
            return Err(faults.into_error(&name, &text));
        }
        let bytes = (bytes != text.as_bytes()).then_some(bytes);
        // Parsing that many entities takes seconds. Only a multi-line string can hide a header.
        if let Some(header) = parsed::entity_headers(&text).nth(MAX_ENTITIES)
            && !(text.contains("'''") || text.contains("\"\"\""))
        {
            read::report_excess(&mut faults, MAX_ENTITIES, "entities", header.into());
            return Err(faults.into_error(&name, &text));
        }
        let text = Arc::new(text);
        let parsed = parser::parse(&text)
            .map_err(|mistakes| syntax::errors(&text, *mistakes).into_error(&name, &text))?;
        let unused = Arc::new(Mutex::new(Some(parsed)));
        Ok(Self { name, path, text, bytes, kept: OnceLock::new(), unused, has_crlf })
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn bytes(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or(self.text.as_bytes())
    }

    pub(super) fn parsed(&self) -> Arc<Parsed> {
        if self.text.len() <= LONGEST_KEPT_PARSED || self.kept.get().is_some() {
            return self.keep_parsed().clone();
        }
        self.parse()
    }

    /// As [`parsed`](Self::parsed), for a caller that will ask often.
    pub(super) fn keep_parsed(&self) -> &Arc<Parsed> {
        self.kept.get_or_init(|| self.parse())
    }

    fn parse(&self) -> Arc<Parsed> {
        let unused = self.unused.lock().unwrap_or_else(PoisonError::into_inner).take();
        let parsed = unused.or_else(|| parser::parse(&self.text).ok());
        Arc::new(parsed.expect("the text was found to be TOML"))
    }

    pub(super) fn edited(&self, text: String) -> Result<Self> {
        let mark = Encoding::for_bom(self.bytes()).map(|(encoding, _)| encoding);
        let mut styled = if self.has_crlf { text.replace('\n', "\r\n") } else { text };
        styled.insert_str(0, if mark.is_some() { "\u{feff}" } else { "" });
        let bytes = if mark == Some(UTF_16LE) {
            styled.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if mark == Some(UTF_16BE) {
            styled.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            styled.into_bytes()
        };
        Self::new(self.name.clone(), self.path.clone(), bytes)
    }
}
