//! The stack that spawning a large value takes.

use std::hint::black_box;
use std::{fs, thread};

use crate::{Digest, Trial, gauge};

/// The bytes in the large value.
pub const LARGE: usize = 256 << 10;

/// Calls `spawn` on a new thread, and reports the stack that it touched, in multiples of [`LARGE`].
/// It spawns a nested bundle whose large value is filled with the given byte, and reads one back.
pub fn stack_use(spawn: fn(u8) -> u8) -> Trial {
    let measure = move || {
        let before = resident_stack();
        let byte = spawn(black_box(7));
        (byte, resident_stack() - before)
    };
    Trial::new(
        0,
        move |read_back| {
            let thread = thread::Builder::new().stack_size(256 * LARGE).spawn(measure);
            let (byte, used) = thread.expect("a thread can start").join().expect("the spawn works");
            *read_back = byte;
            gauge::report(used as f64 / LARGE as f64);
        },
        |read_back| Digest::default().and(u64::from(*read_back)),
    )
}

/// The bytes of this thread's stack that have been touched. Rust probes each page of a frame.
fn resident_stack() -> usize {
    let local = 0_u8;
    let address = (&raw const local).addr();
    let holds_stack = |line: &str| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        Some(range.contains(&address))
    };
    let mappings = fs::read_to_string("/proc/self/smaps").expect("this case needs Linux");
    let mut lines = mappings.lines().skip_while(|line| holds_stack(line) != Some(true));
    let resident = lines.find_map(|line| line.strip_prefix("Rss:")?.strip_suffix("kB"));
    let kilobytes: usize = resident.and_then(|text| text.trim().parse().ok()).expect("an Rss line");
    kilobytes << 10
}
