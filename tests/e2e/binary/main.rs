//! The built binary, from outside.
#![allow(clippy::unwrap_used)]

mod commands;
mod crashes;
mod data;
mod harness;
mod postgres;
mod serve;
mod suites;
