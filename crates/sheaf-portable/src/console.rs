//! Prints lines, also on WebAssembly, which has no standard output.

#[cfg(not(target_family = "wasm"))]
pub fn print(line: &str) {
    println!("{line}");
}

#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
pub fn print(line: &str) {
    // SAFETY: .ci/portable.sh supplies this function, which only reads the module's memory.
    #[link(wasm_import_module = "console")]
    unsafe extern "C" {
        safe fn print(start: *const u8, len: usize);
    }
    print(line.as_ptr(), line.len());
}
