//! Each file under `scenarios/` is a test.

fn main() -> std::process::ExitCode {
    staygo::scenario::harness(staygo_demo::app(), "../scenarios")
}
