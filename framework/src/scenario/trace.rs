//! Follows a log, and notes the steps that it enters, the edges that it takes and the tools that run.

use std::collections::VecDeque;

use serde_json::Value;

use super::coverage::{Covered, Part};
use crate::session::{Act, Call, Event, Head, Hold, MoveKind, Outcome, Source};
use crate::{EdgeKind, Graph, Node};

#[derive(Default)]
pub(super) struct Trace {
    head: Head,
    /// The calls that have no result yet, with whether each can have run.
    open: VecDeque<(Call, bool)>,
    /// The latest call, with the step or set that its method belongs to.
    latest: Option<(Call, &'static str)>,
    /// The kind of the next move's edge, where the move itself does not show it. An operator's has none.
    cause: Option<Option<EdgeKind>>,
    pub covered: Covered,
    /// These two are taken after each turn.
    pub path: Vec<&'static str>,
    pub ran: Vec<(String, Value)>,
}

impl Trace {
    pub fn follow(&mut self, event: &Event, graph: &Graph) {
        let Some(here) = graph.step(&self.head.step).or(graph.steps().first()) else { return };
        match event {
            Event::Model { .. } | Event::Code { .. } => {
                let can_run = !matches!(event, Event::Code { source: Source::Denied, .. });
                self.open = event.calls().iter().map(|call| (call.clone(), can_run)).collect();
            }
            Event::Result { outcome, .. } => {
                let ran = self.open.pop_front().filter(|(_, can_run)| *can_run).map(|(call, _)| call);
                if let Some(call) =
                    ran.filter(|_| !matches!(outcome, Outcome::Refused | Outcome::Skipped | Outcome::Noted))
                {
                    self.latest = Some((call.clone(), owner(&call.tool, here, graph).name()));
                    self.cause = (*outcome == Outcome::Rejected).then_some(Some(EdgeKind::Fallback));
                    if *outcome != Outcome::Held {
                        self.count_call(graph);
                    }
                }
            }
            Event::Held(Hold::Operator { .. }) => self.count_call(graph),
            Event::Check(check) if !check.passed && self.head.moving.is_some() => {
                self.cause.get_or_insert(Some(EdgeKind::Fallback));
            }
            Event::Check(check) if check.passed && self.cause == Some(Some(EdgeKind::Fallback)) => self.cause = None,
            Event::Stuck => (self.cause, self.latest) = (Some(Some(EdgeKind::WayOut)), None),
            Event::Outside { act: Act::Resume { .. }, .. } => self.cause = Some(None),
            Event::Go(step) => {
                let plain = if step.kind == MoveKind::Call { EdgeKind::Call } else { EdgeKind::Go };
                let from = self.latest.take().map_or(here.name(), |(_, owner)| owner);
                let edge = self.cause.take().unwrap_or(Some(plain)).zip(graph.step(&step.to));
                self.covered.extend(edge.map(|(kind, to)| Part::Edge { from, to: to.name(), kind }));
            }
            Event::Started { step, .. } if step != here.name() => {
                self.covered.extend(graph.step(step).map(|to| Part::Edge {
                    from: "",
                    to: to.name(),
                    kind: EdgeKind::Fallback,
                }));
            }
            Event::Reply(_) | Event::Entered => (self.latest, self.cause) = (None, None),
            _ => {}
        }
        let visit = self.head.visit;
        self.head.apply(event);
        if let Some(step) = graph.step(&self.head.step).filter(|_| self.head.visit != visit) {
            self.path.push(step.name());
            self.covered.insert(Part::Step(step.name()));
        }
    }

    fn count_call(&mut self, graph: &Graph) {
        let Some((call, owner)) = &self.latest else { return };
        let tool = graph.step(owner).and_then(|owner| owner.tools().find(|tool| tool.name == call.tool));
        self.covered.extend(tool.map(|tool| Part::Tool { step: owner, tool: tool.name }));
        self.ran.push((call.tool.clone(), serde_json::from_str(&call.arguments).unwrap_or_default()));
    }
}

/// Methods that are on offer together have different names, so the nearest one is the one that ran.
fn owner<'a>(method: &str, here: &'a Node, graph: &'a Graph) -> &'a Node {
    let sets = graph.links(here).sets.iter().chain(&graph.sets).map(|&set| &graph.steps()[set]);
    let near = [here].into_iter().chain(sets).find(|node| node.methods().any(|it| it.signature.name == method));
    let lends = |node: &&Node| node.methods().any(|it| it.signature.name == method && it.signature.options.correctable);
    near.or_else(|| graph.steps().iter().find(lends)).unwrap_or(here)
}
