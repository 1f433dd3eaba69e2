//! The part of the log that the model sees.

use super::{Call, Event, Outcome, Session};

/// One message of the history, in no provider's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message<'a> {
    /// What the customer typed.
    User(&'a str),
    /// What the customer was told, or the model's calls.
    Assistant {
        /// The words, which may be empty beside calls.
        text: &'a str,
        /// The calls. A result for each follows, in order.
        calls: &'a [Call],
    },
    /// The result of a call.
    Result {
        /// The call's id.
        call: &'a str,
        /// How it went.
        outcome: Outcome,
        /// What the model is told.
        text: &'a str,
    },
}

impl Event {
    /// The event as a message of the history, if it is one.
    pub fn message(&self) -> Option<Message<'_>> {
        match self {
            Event::Message { text, .. } => Some(Message::User(text)),
            Event::Model { text, calls, .. } if !calls.is_empty() => Some(Message::Assistant { text, calls }),
            Event::Result { call, outcome, text } => Some(Message::Result { call, outcome: *outcome, text }),
            Event::Reply(reply) => Some(Message::Assistant { text: &reply.text, calls: &[] }),
            _ => None,
        }
    }
}

fn count<'a>(events: impl IntoIterator<Item = &'a Event>) -> usize {
    events.into_iter().filter_map(Event::message).count()
}

impl Session {
    /// Drops old turns once the window and `pending` together pass `most` messages.
    ///
    /// Only whole, finished turns go, so no call loses its result. They go in a block, down to about half, so that
    /// the start of the request stays the same for many turns and providers can cache it. The latest one stays, because
    /// it holds the question that the customer is answering.
    pub(crate) fn slide_window(&mut self, pending: &[Event], most: usize) {
        let mut total = count(self.events()) + count(pending);
        if total <= most {
            return;
        }
        let (mut dropped, mut in_turn) = (0, 0);
        let latest = self.recent.iter().rposition(|record| record.ends_turn()).unwrap_or(0);
        for (index, record) in self.recent[..latest].iter().enumerate() {
            in_turn += count(&record.events);
            if record.ends_turn() {
                if total <= most && total - in_turn < most / 2 {
                    break;
                }
                (dropped, total, in_turn) = (index + 1, total - in_turn, 0);
            }
        }
        self.recent.drain(..dropped);
        self.head.window += dropped as u64;
    }
}
