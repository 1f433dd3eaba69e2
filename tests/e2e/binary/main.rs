//! The built binary, from outside.
#![allow(clippy::unwrap_used)]

mod commands;
mod crashes;
mod harness;
mod serve;
mod suites;
