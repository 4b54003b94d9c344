//! Why a subcommand stopped, with the exit status that says so.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use sheaf_ecs::Error;

pub type Outcome<T = ()> = Result<T, Failure>;

/// The exit status for a file with errors, and for saves that differ.
pub const INVALID: u8 = 1;
/// The exit status for work that could not be done.
pub const TROUBLE: u8 = 2;

pub struct Failure {
    text: String,
    status: u8,
}

impl Failure {
    pub fn trouble(problem: impl Display) -> Self {
        Self { text: format!("error: {problem}"), status: TROUBLE }
    }

    pub fn unreadable(path: &Path, cause: &io::Error) -> Self {
        Self::trouble(format_args!("cannot read `{}`: {cause}", path.display()))
    }

    pub fn unwritable(path: &Path, cause: &io::Error) -> Self {
        Self::trouble(format_args!("cannot write `{}`: {cause}", path.display()))
    }

    pub fn exists(path: &Path) -> Self {
        let problem = "it exists already\nhelp: remove it, or choose another place";
        Self::unwritable(path, &io::Error::other(problem))
    }

    /// An error from importing the table at `path`.
    pub fn in_table(path: &Path, error: sheaf_arrow::Error) -> Self {
        // The library's remedies name its calls, for which the command has options.
        let text = (error.to_string())
            .replace(
                "`ReadOptions::decimal_point` or `decimal_comma`",
                "`--decimal .` or `--decimal ,`",
            )
            .replace("`ReadOptions::encoding`", "`--encoding`")
            .replace("give it to `ignore`", "give it to `--ignore`");
        Self { text: format!("error: {}: {text}", path.display()), status: INVALID }
    }

    /// An error from working on the file at `path`.
    pub fn in_file(path: &Path, error: Error) -> Self {
        let text = match error {
            Error::Io { .. } | Error::StoreInUse { .. } => return Self::trouble(error),
            Error::Scene(error) => match error.problems().len() {
                1 => error.to_string(),
                count => format!("{error}\n\n{}: {count} errors", error.file()),
            },
            // These name their file already.
            Error::WrongFormat { path: Some(_), .. }
            | Error::NewerFormat { path: Some(_), .. }
            | Error::Damaged { path: Some(_), .. } => format!("error: {error}"),
            other => format!("error: {}: {other}", path.display()),
        };
        Self { text, status: INVALID }
    }

    /// For a file that the subcommand needs, and does not judge.
    pub fn into_trouble(self) -> Self {
        Self { status: TROUBLE, ..self }
    }

    /// Prints it, and returns the exit status.
    pub fn report(self) -> u8 {
        note(&self.text);
        self.status
    }
}

/// Prints a line on standard error, if anyone is listening.
pub fn note(text: impl Display) {
    _ = writeln!(io::stderr(), "{text}");
}

/// Lets `write` print to standard output. A reader that has left is no failure.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::trouble(format_args!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}
