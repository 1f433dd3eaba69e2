//! The demo's binary: chat, test, graph, sessions and serve, all from `staygo::main`.

use staygo::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    staygo::main(staygo_demo::app())
}
