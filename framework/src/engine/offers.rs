//! Which tools are on offer: the step's own, those of its sets, and those that other steps lend.

use super::turn::Turn;
use crate::flow::{Method, Node};

#[derive(Clone, Copy)]
pub(super) struct Offer<'a> {
    /// The step or tool set whose state it runs on.
    pub owner: &'a Node,
    pub method: &'a Method,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Own,
    Set,
    /// A set of the whole flow, whose `go` also leaves any sub-flow.
    FlowSet,
    /// A step that has been left. A call to it is a correction.
    Behind,
    /// A step still to come. A call to it is an early answer.
    Ahead,
}

impl<'a> Turn<'a> {
    pub(super) fn offers(&self) -> Vec<Offer<'a>> {
        let (graph, mut offers) = (&**self.graph, Vec::new());
        let mut add = |owner: &'a Node, origin, wanted: fn(&Method) -> bool| {
            for method in owner.tool_methods().filter(|method| wanted(method)) {
                if !offers.iter().any(|offer: &Offer| std::ptr::eq(offer.method, method)) {
                    offers.push(Offer { owner, method, origin });
                }
            }
        };
        add(self.node, Origin::Own, |_| true);
        graph.links(self.node).sets.iter().for_each(|&set| add(&graph.steps()[set], Origin::Set, |_| true));
        if !self.node.is_terminal() {
            graph.sets.iter().for_each(|&set| add(&graph.steps()[set], Origin::FlowSet, |_| true));
            let levels = || self.session.head.path.levels();
            let behind = levels().flat_map(|path| &path.trail).filter_map(|visit| graph.step(&visit.step));
            behind.for_each(|step| add(step, Origin::Behind, |method| method.signature.options.correctable));
            let ahead =
                levels().filter_map(|path| graph.step(&path.now.step)).flat_map(|step| &graph.links(step).ahead);
            ahead.for_each(|&step| add(&graph.steps()[step], Origin::Ahead, |method| method.signature.options.early));
        }
        offers
    }

    /// A hook of the current step.
    pub(super) fn own(&self, method: &'a Method) -> Offer<'a> {
        Offer { owner: self.node, method, origin: Origin::Own }
    }
}

/// Tells the model what the lent tools are for, so that it does not ask their questions.
pub(super) fn explain(offers: &[Offer]) -> String {
    let note = |origin, when: &str| {
        let names: Vec<_> =
            offers.iter().filter(|offer| offer.origin == origin).map(|offer| offer.method.signature.name).collect();
        if names.is_empty() {
            String::new()
        } else {
            format!("Only if the customer {when}, call: {}.", names.join(", "))
        }
    };
    let notes = [note(Origin::Behind, "changes an earlier answer"), note(Origin::Ahead, "answers before being asked")];
    crate::flow::join(notes.iter().map(String::as_str), "\n")
}
