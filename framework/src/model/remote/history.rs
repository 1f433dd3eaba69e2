//! Mends provider-neutral history into what one provider accepts.

use std::borrow::Cow;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::wire::{arguments, text};
use crate::model::presets::{Format, Preset};
use crate::model::{Call, Message, Opaque, Request};
use crate::session::Outcome;

const OPENER: &str = "(The customer has opened the chat.)";
/// Some providers want the customer and the model to take turns. These stand in where one of them said nothing.
const SILENCE: &str = "…";
const PAUSE: &str = "(The customer has said nothing more.)";

pub(super) enum Said<'a> {
    User(&'a str),
    Assistant { text: &'a str, calls: Vec<(Cow<'a, str>, &'a Call)>, opaque: Option<Value> },
    Result { call: Cow<'a, str>, text: &'a str, is_error: bool },
}

pub(super) struct History<'a> {
    request: &'a Request<'a>,
    preset: &'a Preset,
    source: &'a str,
}

impl<'a> History<'a> {
    pub fn new(request: &'a Request<'a>, preset: &'a Preset, source: &'a str) -> Self {
        Self { request, preset, source }
    }

    pub fn messages(&self) -> Vec<Said<'a>> {
        let messages = self.request.messages;
        let bindings = std::cell::LazyCell::new(|| self.bindings());
        let said = messages.iter().enumerate().map(|(index, message)| match *message {
            Message::User(text) => Said::User(text),
            Message::Assistant { text, calls, opaque } => {
                let is_ours = |opaque: &&Opaque| {
                    opaque.source == self.source && opaque.binding.as_ref().is_none_or(|to| *to == bindings[index])
                };
                let stand_in = self.preset.foreign_calls.filter(|_| !calls.is_empty());
                let opaque = opaque.filter(is_ours).map(|opaque| opaque.data.get()).or(stand_in);
                Said::Assistant {
                    text: if text.trim().is_empty() { if calls.is_empty() { SILENCE } else { "" } } else { text },
                    calls: calls.iter().map(|call| (self.id(&call.id), call)).collect(),
                    opaque: opaque.and_then(|data| serde_json::from_str(data).ok()),
                }
            }
            Message::Result { call, outcome, text } => {
                Said::Result { call: self.id(call), text, is_error: outcome == Outcome::Refused }
            }
        });
        if self.preset.format == Format::Chat && !self.preset.needs_opener { said.collect() } else { alternating(said) }
    }

    /// What an answer to this request is bound to.
    pub fn binding(&self) -> String {
        self.bindings().pop().unwrap_or_default()
    }

    /// A digest of all that comes before each message, and then of everything.
    fn bindings(&self) -> Vec<String> {
        let Request { system, tools, messages, .. } = self.request;
        let mut hasher = Sha256::new_with_prefix(serde_json::json!([system, tools]).to_string());
        let mut digests = vec![letters(hasher.clone(), 16)];
        for message in *messages {
            match message {
                Message::User(text) | Message::Result { text, .. } => hasher.update(text),
                Message::Assistant { text, calls, .. } => hasher.update(serde_json::json!([text, calls]).to_string()),
            }
            hasher.update([0]);
            digests.push(letters(hasher.clone(), 16));
        }
        digests
    }

    /// An id that the provider would refuse becomes nine letters, the same ones every time.
    fn id(&self, id: &'a str) -> Cow<'a, str> {
        let (lengths, signs) = match self.preset.format {
            _ if self.preset.short_ids => (9..=9, ""),
            Format::Chat => (1..=40, "_-"),
            _ => (1..=64, "_-"),
        };
        let fits = lengths.contains(&id.len()) && id.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c));
        if fits { id.into() } else { letters(Sha256::new_with_prefix(id), 9).into() }
    }
}

fn alternating<'a>(history: impl Iterator<Item = Said<'a>>) -> Vec<Said<'a>> {
    let mut mended = Vec::new();
    // After the last message it is the model's turn.
    for next in history.map(Some).chain([None]) {
        let filler = match (mended.last(), &next) {
            (None, None | Some(Said::Assistant { .. })) => Some(Said::User(OPENER)),
            (Some(Said::Assistant { .. }), None | Some(Said::Assistant { .. })) => Some(Said::User(PAUSE)),
            (Some(Said::User(_) | Said::Result { .. }), Some(Said::User(_))) => {
                Some(Said::Assistant { text: SILENCE, calls: Vec::new(), opaque: None })
            }
            _ => None,
        };
        mended.extend(filler.into_iter().chain(next));
    }
    mended
}

fn letters(hasher: Sha256, length: usize) -> String {
    hasher.finalize().iter().take(length).map(|byte| char::from(b'a' + byte % 26)).collect()
}

/// The parts of an answer as they came, unless the engine has mended its calls. The parts of this `kind` are calls.
pub(super) fn verbatim<'v>(
    opaque: &'v Option<Value>,
    calls: &[(Cow<str>, &Call)],
    kind: &str,
    [id, input]: [&str; 2],
) -> Option<&'v [Value]> {
    let parts = opaque.as_ref()?.as_array()?;
    let read = |json: &str| serde_json::from_str::<Value>(json).ok();
    let sent = parts.iter().filter(|part| part["type"] == kind);
    let sent = sent.map(|part| (text(&part[id]), text(&part["name"]), read(&arguments(&part[input]))));
    sent.eq(calls.iter().map(|(id, call)| (&**id, &*call.tool, read(&call.arguments)))).then_some(parts)
}
