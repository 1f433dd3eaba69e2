//! Real wire formats, against a mock on loopback that refuses what each provider refuses.

mod answers;
mod mock;
mod portable;
mod recorded;
mod refusals;
mod replies;
mod retries;
mod schemas;
