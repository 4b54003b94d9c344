//! Hands every contender to the runner. Kept thin, since it is relinked on each change to Sheaf.

use bench_harness::floor;
use bench_harness::heap::CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

fn main() -> anyhow::Result<()> {
    let contenders = [floor::contenders(), bench_sheaf::contenders(), bench_peers::contenders()];
    bench_runner::main(&contenders.concat())
}
