//! The model's calls: which may run, and the result that each one gets.

use std::collections::HashSet;

use super::Update;
use super::door::Refusal;
use super::turn::{Stop, Turn};
use crate::flow::{Arguments, Decision};
use crate::model::Completion;
use crate::session::{Call, Event, Outcome};

const SKIPPED: &str = "Not run, because of the result of an earlier call in the same reply.";
const UNKNOWN: &str = "The outcome is unknown. Calling the tool again retries this same call, with these arguments.";

impl Turn<'_> {
    /// Runs calls in order until one stays, goes or is refused. Gives the reply if a tool said one.
    pub(super) async fn run_calls(&mut self, completion: Completion) -> Result<Option<String>, Stop> {
        let Completion { text, mut calls, truncated, usage, opaque } = completion;
        let arguments: Vec<_> = calls.iter_mut().map(take_arguments).collect();
        self.give_ids(&mut calls);
        self.record(Event::Model { text, calls: calls.iter().map(sendable).collect(), usage, opaque });

        for (Call { id: call, tool, .. }, arguments) in calls.into_iter().zip(arguments) {
            let arguments = if truncated { Err("your reply was cut off for its length".into()) } else { arguments };
            let (method, arguments) = match self.admit(&tool, arguments) {
                Ok(admitted) => admitted,
                Err(Refusal { outcome, text }) => {
                    self.announce(|| Update::Tool { name: tool, outcome });
                    self.record(Event::Result { call, outcome, text });
                    self.close_calls(SKIPPED);
                    return Ok(None);
                }
            };
            let retried = self.session.head.unsettled(&tool).map(|effect| effect.arguments.clone());
            let (outcome, mut text, said, then) = match self.invoke(method, arguments).await? {
                Decision::None => (Outcome::Told, "Done.".into(), None, None),
                Decision::Tell { data, say } => (Outcome::Told, data, say, None),
                Decision::Stay { reason, say } => (Outcome::Stayed, reason, say, None),
                Decision::Go(step) => (Outcome::Went, "Done.".into(), None, Some(Event::Go(step))),
                Decision::Rejected { reason, then } => (Outcome::Rejected, reason, None, then),
            };
            if let Some(arguments) = retried {
                text += &format!("\n(This retried the earlier call, with its arguments {arguments}.)");
            }
            self.announce(|| Update::Tool { name: tool, outcome });
            self.record(Event::Result { call, outcome, text });
            let is_last = outcome != Outcome::Told || said.is_some();
            if is_last {
                self.close_calls(SKIPPED);
            }
            then.into_iter().for_each(|event| self.record(event));
            self.commit_after(Some(method)).await?;
            if is_last {
                return Ok(self.finish_move().await?.or(said));
            }
        }
        Ok(None)
    }

    /// Some providers send no ids, or the same one again and again; others refuse a history that has such ids.
    fn give_ids(&self, calls: &mut [Call]) {
        let mut taken: HashSet<&str> = (self.events())
            .filter_map(|event| if let Event::Result { call, .. } = event { Some(call.as_str()) } else { None })
            .collect();
        let (record, event) = (self.session.head.version, self.pending.len());
        for (index, call) in calls.iter_mut().enumerate() {
            if call.id.is_empty() || taken.contains(call.id.as_str()) {
                call.id = format!("call_{record}_{event}_{index}");
            }
            taken.insert(&call.id);
        }
    }

    /// Gives a result to each of the model's latest calls that has none.
    pub(super) fn close_calls(&mut self, why: &str) {
        let mut answered = 0;
        let calls = self.events().rev().find_map(|event| {
            answered += usize::from(matches!(event, Event::Result { .. }));
            if let Event::Model { calls, .. } = event { Some(calls) } else { None }
        });
        let open: Vec<String> = calls.into_iter().flatten().skip(answered).map(|call| call.id.clone()).collect();
        for call in open {
            let (outcome, text) = match self.events().rfind(|event| !matches!(event, Event::Generated { .. })) {
                Some(Event::Effect(_)) => (Outcome::Unknown, UNKNOWN),
                _ => (Outcome::Skipped, why),
            };
            self.record(Event::Result { call, outcome, text: text.into() });
        }
    }
}

/// A name that the model made up may be one that providers refuse to be sent.
fn sendable(call: &Call) -> Call {
    let plain = call.tool.chars().take(64).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    Call { tool: if call.tool.is_empty() { "_".into() } else { plain.collect() }, ..call.clone() }
}

/// Parses a call's arguments. What is no JSON object is taken out of the call, as providers refuse to be sent it.
fn take_arguments(call: &mut Call) -> Result<Arguments, String> {
    // Some models encode the whole object twice.
    if let Ok(inner) = serde_json::from_str(&call.arguments) {
        call.arguments = inner;
    }
    serde_json::from_str(&call.arguments).or_else(|error| {
        let sent = std::mem::replace(&mut call.arguments, "{}".into());
        match sent.trim() {
            "" | "null" => Ok(Arguments::new()),
            sent => Err(format!("the arguments `{sent:.200}` are not a JSON object: {error}")),
        }
    })
}
