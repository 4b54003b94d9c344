//! Running the inspector until Ctrl+C, which does not discard edits unasked.

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use clap::{Arg, ArgMatches, value_parser};
use sheaf_inspector::{Inspector, InspectorBuilder};
use signal_hook::consts::SIGINT;
use signal_hook::{flag, low_level};

use crate::failure::{Failure, Outcome, note, print};

/// How many of the unsaved edits are listed.
const MAX_LISTED: usize = 20;

pub fn port_option() -> Arg {
    let option = Arg::new("port").long("port").short('p').value_name("N");
    option.help("The port on 127.0.0.1 [default: a free one]").value_parser(value_parser!(u16))
}

/// Starts on the port of the [`port_option`], prints the URL, and runs one `frame` after another.
pub fn serve(
    options: InspectorBuilder,
    arguments: &ArgMatches,
    mut frame: impl FnMut(&mut Inspector) -> Outcome,
) -> Outcome<ExitCode> {
    let port = arguments.get_one("port").copied().unwrap_or(0);
    let mut inspector = options.port(port).quiet().start().map_err(Failure::trouble)?;
    let interrupted = Arc::new(AtomicBool::new(false));
    // During a long save nothing clears the flag, and a second Ctrl+C then ends the program.
    flag::register_conditional_default(SIGINT, interrupted.clone()).map_err(Failure::trouble)?;
    flag::register(SIGINT, interrupted.clone()).map_err(Failure::trouble)?;
    note("Open this address in a browser. Ctrl+C stops the server.");
    print(|out| writeln!(out, "{}", inspector.url()))?;

    // The edits that the user was last warned of, and may now discard.
    let mut warned_of: Vec<String> = Vec::new();
    loop {
        frame(&mut inspector)?;
        if inspector.unsaved_edits().len() == 0 {
            warned_of.clear();
        }
        if interrupted.swap(false, Relaxed) {
            if inspector.unsaved_edits().eq(&warned_of) {
                // A shell expects an interrupted program to end by the signal.
                low_level::emulate_default_handler(SIGINT).map_err(Failure::trouble)?;
            }
            warned_of = inspector.unsaved_edits().map(str::to_owned).collect();
            note(warning(&warned_of));
        }
    }
}

fn warning(edits: &[String]) -> String {
    let mut text = "\nThese edits are not saved:\n".to_owned();
    let unlisted = edits.len().saturating_sub(MAX_LISTED);
    if unlisted > 0 {
        text += &format!("  ({unlisted} earlier ones)\n");
    }
    for edit in &edits[unlisted..] {
        // Names come from the file, and must not steer the terminal.
        text += &format!("  {}\n", edit.replace(char::is_control, "\u{fffd}"));
    }
    text + "The page is still open. Press Ctrl+C again to discard them and quit."
}
