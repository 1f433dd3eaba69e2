//! Faults that do not stop a flow from running, and can be found without a conversation.

use std::collections::{HashMap, HashSet};

use super::{Edge, Graph, Kind, Node};

impl Graph {
    /// Gates with no predicate, rules never used, and steps that cannot reach an end.
    pub fn faults(&self) -> Vec<String> {
        let used: HashSet<&str> = self.all_gates().flat_map(|gates| gates.named_rules()).collect();
        let ending = self.steps_that_can_end();
        let idle = self.all_gates().flat_map(|gates| gates.without_predicate());
        let unused = self.rules.keys().filter(|rule| !used.contains(*rule));
        let stuck = self
            .steps()
            .iter()
            .filter(|step| step.kind() == Kind::Step)
            .map(Node::name)
            .filter(|step| !ending.contains(step));
        (idle.map(|target| format!("the gate on `{target}` has no predicate, so it passes everything")))
            .chain(unused.map(|rule| format!("the rule `{rule}` is never used")))
            .chain(stuck.map(|step| format!("the step `{step}` cannot reach an end")))
            .collect()
    }

    /// Walks the edges backwards from the steps that end a flow. A way to cancel the whole flow does not count.
    fn steps_that_can_end(&self) -> HashSet<&'static str> {
        let mut sources: HashMap<&str, Vec<&str>> = HashMap::new();
        for step in self.steps() {
            let onward = step.edges().into_iter().filter(Edge::is_within_flow);
            onward.for_each(|edge| sources.entry(edge.to).or_default().push(step.name()));
        }
        let mut waiting: Vec<&str> =
            self.steps().iter().filter(|step| step.is_terminal() || step.returns()).map(Node::name).collect();
        let mut found = HashSet::new();
        while let Some(step) = waiting.pop() {
            found.insert(step);
            waiting.extend(sources.remove(step).into_iter().flatten());
        }
        found
    }
}
