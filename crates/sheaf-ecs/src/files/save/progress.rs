//! Telling a program how far a save or a load has come, and letting it stop there.

use std::io::{self, Read, Write};

/// Takes the number of bytes so far. Its error ends the save or the load.
pub(super) type Report<'r> = &'r (dyn Fn(u64) -> io::Result<()> + Sync);

/// A stream that reports before each read or write.
pub(super) struct Reporting<'r, S> {
    stream: S,
    report: Option<Report<'r>>,
    bytes: u64,
}

impl<'r, S> Reporting<'r, S> {
    pub(super) fn new(stream: S, report: Option<Report<'r>>) -> Self {
        Self { stream, report, bytes: 0 }
    }

    fn pass(&mut self, transfer: impl FnOnce(&mut S) -> io::Result<usize>) -> io::Result<usize> {
        if let Some(report) = self.report {
            // Callers try again after `Interrupted`, which is the likeliest kind for a cancellation.
            report(self.bytes).map_err(|error| match error.kind() {
                io::ErrorKind::Interrupted => io::Error::other(error),
                _ => error,
            })?;
        }
        transfer(&mut self.stream).inspect(|count| self.bytes += *count as u64)
    }
}

impl<S: Read> Read for Reporting<'_, S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.pass(|stream| stream.read(buffer))
    }
}

impl<S: Write> Write for Reporting<'_, S> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.pass(|stream| stream.write(buffer))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
