//! Checks between steps and on replies: gates, probes and anchors, and the rules that they apply.

mod anchor;
mod constraints;
mod gate;
mod gates;
mod rule;

pub use anchor::Anchor;
pub(crate) use anchor::BuiltAnchor;
pub(crate) use constraints::{Constraints, holds_non_finite};
pub use gate::{Gate, Probe, Target};
pub(crate) use gates::{Breach, Gates, Rules, Verdict};
pub(crate) use rule::AnyRule;
pub use rule::{Checked, Rule};
