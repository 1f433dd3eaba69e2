//! Which tools are on offer: the step's own, those of its sets, and those that other steps lend.

use super::turn::Turn;
use crate::flow::{Method, Node};
use crate::session::Hold;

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
        if self.session.head.hold.is_some() {
            // A customer who is waiting for an approval can still cancel, or ask a side question.
            if let Some(Hold::Approval(_)) = self.session.head.hold {
                graph.sets.iter().for_each(|&set| add(&graph.steps()[set], Origin::FlowSet, |it| !it.needs_consent()));
            }
            return offers;
        }
        add(self.node, Origin::Own, |_| true);
        graph.links(self.node).sets.iter().for_each(|&set| add(&graph.steps()[set], Origin::Set, |_| true));
        if !self.node.is_terminal() {
            graph.sets.iter().for_each(|&set| add(&graph.steps()[set], Origin::FlowSet, |_| true));
            let levels = || self.session.head.path.levels();
            let behind = levels().flat_map(|path| &path.trail).filter_map(|visit| graph.step(&visit.step));
            behind.for_each(|step| add(step, Origin::Behind, |method| method.signature.options.correctable));
            // What a correction is getting back to, and what a sub-flow under way has passed, is not still to come.
            let furthest = levels().map(|path| path.ahead.last().unwrap_or(&path.now));
            let ahead = furthest.filter_map(|visit| {
                let links = graph.links(graph.step(&visit.step)?);
                Some(if visit.callee.is_some() { &links.after } else { &links.ahead })
            });
            let ahead = ahead.flatten();
            ahead.for_each(|&step| add(&graph.steps()[step], Origin::Ahead, |method| method.signature.options.early));
        }
        offers
    }

    /// The hook for an event: the step's own, or else that of one of its sets or the flow's.
    pub(super) fn event_hook(&self, event: &str) -> Option<Offer<'a>> {
        let graph = &**self.graph;
        let sets = |sets: &'a [usize], origin| sets.iter().map(move |&set| (&graph.steps()[set], origin));
        let own = [(self.node, Origin::Own)].into_iter().chain(sets(&graph.links(self.node).sets, Origin::Set));
        own.chain(sets(&graph.sets, Origin::FlowSet)).find_map(|(owner, origin)| {
            owner.event_hooks().find(|(name, _)| *name == event).map(|(_, method)| Offer { owner, method, origin })
        })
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
