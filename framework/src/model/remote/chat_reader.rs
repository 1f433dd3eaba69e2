//! Chat Completions: the answer, whole or streamed.

use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::failure::{Cause, Failure};
use super::wire::{Outgoing, Received, Tokens, Wire, append, arguments, list, show, text};
use crate::model::{Call, Sink};

#[derive(Default)]
pub(super) struct Chat {
    text: String,
    calls: Vec<Partial>,
    /// The fields of the message that go back to the provider.
    opaque: Map<String, Value>,
    tokens: Option<Tokens>,
    has_choice: bool,
    is_over: bool,
    truncated: bool,
}

struct Partial {
    index: Option<u64>,
    call: Call,
    extra: Value,
}

impl Wire for Chat {
    const PATH: &str = "/chat/completions";

    fn body(outgoing: &Outgoing) -> serde_json::Result<Box<RawValue>> {
        super::chat::body(outgoing)
    }

    fn read(&mut self, frame: Value, sink: Option<&dyn Sink>) -> Result<bool, Failure> {
        let names = ["prompt_tokens", "prompt_tokens_details", "completion_tokens"];
        let usages = [&frame["usage"], &frame["x_groq"]["usage"]];
        self.tokens = usages.iter().find_map(|usage| Tokens::within(usage, names)).or(self.tokens);
        let Some(choice) = list(&frame["choices"]).iter().find(|it| it["index"].as_u64().unwrap_or(0) == 0) else {
            return Ok(false);
        };
        let is_whole = choice["message"].is_object() && !choice["delta"].is_object();
        let part = &choice[if is_whole { "message" } else { "delta" }];

        let listed = list(&part["content"]).iter().filter(|item| item["type"] == "text").map(|item| &item["text"]);
        for piece in [&part["content"]].into_iter().chain(listed).chain([&part["refusal"]]).filter_map(Value::as_str) {
            self.text += piece;
            show(sink, piece);
        }
        list(&part["tool_calls"]).iter().for_each(|piece| self.add_to_calls(piece, is_whole));
        self.keep_opaque(part);

        let reason = text(&choice["finish_reason"]);
        if matches!(reason, "error" | "abort" | "insufficient_system_resource") {
            return Err(Failure::new(Cause::Passing, format!("its answer ended with `{reason}`")));
        }
        if reason.starts_with("content_filter") {
            return Err(Failure::refused(reason));
        }
        self.truncated |= matches!(reason, "length" | "model_length");
        self.is_over |= is_whole || !reason.is_empty();
        self.has_choice = true;
        // The usage may follow the reason for finishing.
        Ok(false)
    }

    fn finish(self, closed: bool) -> Result<Received, Failure> {
        if !self.has_choice {
            return Err(Failure::new(Cause::Passing, "its answer has no choices"));
        }
        if !(self.is_over || closed) {
            return Err(Failure::stopped());
        }
        let (calls, extras): (Vec<_>, Vec<_>) = self.calls.into_iter().map(|it| (it.call, it.extra)).unzip();
        let details = self.opaque.get("reasoning_details").map_or(&[][..], list);
        let is_bound = details.iter().any(|detail| text(&detail["format"]).starts_with("anthropic"));
        let has_opaque = !self.opaque.is_empty() || extras.iter().any(|extra| !extra.is_null());
        let opaque = has_opaque.then(|| json!({ "message": self.opaque, "calls": extras }));
        Ok(Received { text: self.text, calls, truncated: self.truncated, tokens: self.tokens, opaque, is_bound })
    }
}

impl Chat {
    /// Neither index nor id tells reliably where a call begins: some providers leave them out, and some repeat them.
    fn add_to_calls(&mut self, piece: &Value, is_whole: bool) {
        let (index, id, name) = (piece["index"].as_u64(), text(&piece["id"]), text(&piece["function"]["name"]));
        let more = arguments(&piece["function"]["arguments"]);
        let continues = |Partial { call, .. }: &&mut Partial| {
            let is_other_id = !id.is_empty() && id != call.id;
            let is_complete = || {
                call.arguments.trim_end().ends_with('}') && serde_json::from_str::<&RawValue>(&call.arguments).is_ok()
            };
            match name {
                _ if is_whole => false,
                _ if name.is_empty() || call.tool.is_empty() => true,
                _ if name != call.tool => false,
                _ if more.is_empty() => !(is_other_id && (call.arguments.is_empty() || is_complete())),
                _ => !is_complete(),
            }
        };
        let by_id = self.calls.iter().rposition(|it| index.is_none() && !id.is_empty() && it.call.id == id);
        let latest = by_id.or_else(|| self.calls.iter().rposition(|it| index.is_none() || it.index == index));
        match latest.map(|at| &mut self.calls[at]).filter(continues) {
            Some(Partial { call, extra, .. }) => {
                call.arguments += &more;
                for (field, given) in [(&mut call.id, id), (&mut call.tool, name)] {
                    if field.is_empty() {
                        *field = given.into();
                    }
                }
                if extra.is_null() {
                    *extra = piece["extra_content"].clone();
                }
            }
            None => {
                let call = Call { id: id.into(), tool: name.into(), arguments: more };
                self.calls.push(Partial { index, call, extra: piece["extra_content"].clone() });
            }
        }
    }

    fn keep_opaque(&mut self, part: &Value) {
        if let Some(piece) = part["reasoning_content"].as_str() {
            append(self.opaque.entry("reasoning_content").or_insert(Value::Null), piece);
        }
        if part["extra_content"].is_object() {
            self.opaque.insert("extra_content".into(), part["extra_content"].clone());
        }
        for piece in list(&part["reasoning_details"]).iter().filter_map(Value::as_object) {
            let Value::Array(details) = self.opaque.entry("reasoning_details").or_insert(json!([])) else { continue };
            let is_same = |last: &&mut Value| ["type", "index"].iter().all(|key| last.get(key) == piece.get(*key));
            // Encrypted details come whole. Text and summaries come in pieces.
            let Some(last) = details.last_mut().filter(is_same).filter(|_| !piece.contains_key("data")) else {
                details.push(piece.clone().into());
                continue;
            };
            for (key, value) in piece.iter().filter(|(_, value)| !value.is_null()) {
                match key.as_str() {
                    "text" | "summary" | "signature" => append(&mut last[key], text(value)),
                    _ => last[key] = value.clone(),
                }
            }
        }
    }
}
