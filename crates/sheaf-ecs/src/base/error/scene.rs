//! What is wrong with a scene file, and where.

use std::fmt::{self, Display};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Everything that is wrong with a scene. It arrives as [`Error::Scene`](super::Error::Scene).
///
/// It displays each problem with its source line, as a compiler does.
#[derive(Clone)]
pub struct SceneError {
    pub(crate) file: String,
    pub(crate) problems: Vec<SceneProblem>,
}

/// One thing that is wrong with a scene.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SceneProblem {
    pub(crate) message: String,
    pub(crate) help: String,
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) excerpt: String,
    /// The bytes of `excerpt` that are at fault.
    pub(crate) marked: Range<usize>,
}

impl SceneError {
    /// The path or the name of the scene.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The problems, in the file's order. There is at least one.
    pub fn problems(&self) -> &[SceneProblem] {
        &self.problems
    }
}

impl SceneProblem {
    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The remedy.
    pub fn help(&self) -> &str {
        &self.help
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The text of the line; of a very long one, the part around the problem.
    pub fn source_line(&self) -> &str {
        &self.excerpt
    }

    fn render(&self, file: &str) -> String {
        let snippet = Snippet::source(&self.excerpt).line_start(self.line).path(file).fold(false);
        let report = (Level::ERROR.primary_title(&self.message))
            .element(snippet.annotation(AnnotationKind::Primary.span(self.marked.clone())))
            .element(Level::HELP.message(&self.help));
        // The renderer counts columns within the excerpt.
        let place = |column| format!(":{}:{column}\n", self.line);
        let counted = self.excerpt[..self.marked.start].chars().count() + 1;
        Renderer::plain().render(&[report]).replacen(&place(counted), &place(self.column), 1)
    }
}

impl Display for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, problem) in self.problems.iter().enumerate() {
            let gap = if position == 0 { "" } else { "\n\n" };
            write!(f, "{gap}{}", problem.render(&self.file))?;
        }
        Ok(())
    }
}

/// Shows the same text as `Display`, since this is what `unwrap` and a failing `main` print.
impl fmt::Debug for SceneError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}\n")
    }
}

impl std::error::Error for SceneError {}
