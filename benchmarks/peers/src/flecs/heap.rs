//! flecs_ecs: counts the C library's allocations, which bypass Rust's allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_void;
use std::ptr;
use std::sync::Once;

use bench_harness::heap;
use flecs_ecs::core::ecs_os_api;

/// Each block starts with its size, padded to `malloc`'s alignment. The header is not counted.
const HEADER: usize = 16;

/// Must precede the first world. In timed cases flecs keeps its own allocation functions.
pub fn count_if_asked() {
    static HOOK: Once = Once::new();
    if heap::is_counting() {
        HOOK.call_once(|| {
            ecs_os_api::add_init_hook(Box::new(|api| {
                api.malloc_ = Some(allocate);
                api.calloc_ = Some(allocate);
                api.realloc_ = Some(reallocate);
                api.free_ = Some(free);
            }));
        });
    }
}

fn layout(size: usize) -> Layout {
    Layout::from_size_align(HEADER + size, HEADER).unwrap()
}

extern "C-unwind" fn allocate(size: i32) -> *mut c_void {
    let size = usize::try_from(size).unwrap();
    heap::record(0, size);
    // SAFETY: the layout is not empty, and starts with an aligned header.
    unsafe {
        let start = System.alloc_zeroed(layout(size));
        assert!(!start.is_null(), "out of memory");
        start.cast::<usize>().write(size);
        start.add(HEADER).cast()
    }
}

unsafe extern "C-unwind" fn reallocate(old: *mut c_void, size: i32) -> *mut c_void {
    let new = allocate(size);
    if !old.is_null() {
        // SAFETY: flecs passes blocks from `allocate`; the copy fits both, and they are distinct.
        unsafe {
            let kept = old.byte_sub(HEADER).cast::<usize>().read().min(size as usize);
            ptr::copy_nonoverlapping(old.cast::<u8>(), new.cast(), kept);
            free(old);
        }
    }
    new
}

unsafe extern "C-unwind" fn free(block: *mut c_void) {
    if !block.is_null() {
        // SAFETY: flecs passes blocks from `allocate`, whose header holds the layout's size.
        unsafe {
            let start = block.byte_sub(HEADER);
            let size = start.cast::<usize>().read();
            heap::record(size, 0);
            System.dealloc(start.cast(), layout(size));
        }
    }
}
