//! The ways between steps.

use serde::Serialize;

use super::checks::Gates;
use super::{AnyStep, Node};

/// A way from one step to another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Edge {
    /// The target's name.
    pub to: &'static str,
    /// What takes it.
    pub kind: EdgeKind,
    /// That in words, unless it is a plain `go`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

/// The kinds of [`Edge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EdgeKind {
    /// `go`.
    Go,
    /// A failed gate.
    Fallback,
    /// Too many turns or rejections.
    WayOut,
    /// `call`. The target begins a sub-flow, which comes back.
    Call,
    /// No move: the target is a tool set on offer, whose own edges lead on.
    Offers,
    /// No move: this step is done again when the target is corrected.
    DependsOn,
}

impl Edge {
    pub(super) fn new(to: &'static str, kind: EdgeKind, label: &str) -> Self {
        Self { to, kind, label: (!label.is_empty()).then(|| label.into()) }
    }

    /// Whether following it stays within one flow or sub-flow.
    pub(super) fn is_within_flow(&self) -> bool {
        !matches!(self.kind, EdgeKind::Call | EdgeKind::DependsOn)
    }
}

/// The edges to the fallback steps of some gates.
pub(super) fn fallbacks(gates: &Gates) -> impl Iterator<Item = Edge> {
    gates.fallbacks().map(|(target, to)| Edge::new(to, EdgeKind::Fallback, &format!("{target} fails")))
}

impl Node {
    /// Every edge that starts here.
    pub fn edges(&self) -> Vec<Edge> {
        let declared = &self.definition;
        let each =
            |steps: &[AnyStep], kind, label| Vec::from_iter(steps.iter().map(|step| Edge::new(step.name, kind, label)));
        let way_out = declared.way_out.iter().map(|way| {
            let limits = [(way.turns, "turns"), (way.rejections, "rejections")];
            let limits = Vec::from_iter(limits.iter().filter_map(|(most, of)| Some(format!("{} {of}", (*most)?))));
            Edge::new(way.to.name, EdgeKind::WayOut, &format!("after {}", limits.join(" or ")))
        });
        [
            each(&declared.next, EdgeKind::Go, ""),
            fallbacks(&self.gates).chain(way_out).collect(),
            each(&declared.calls, EdgeKind::Call, "calls"),
            each(&declared.tools, EdgeKind::Offers, "offers"),
            each(&declared.depends_on, EdgeKind::DependsOn, "depends on"),
        ]
        .concat()
    }
}
