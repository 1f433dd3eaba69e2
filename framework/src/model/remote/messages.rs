//! Anthropic's Messages.

use std::collections::BTreeMap;

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use super::failure::Failure;
use super::history::{Said, verbatim};
use super::wire::{Outgoing, Received, Tokens, Wire, append, arguments, count, list, show, text};
use crate::model::{Call, Sink};

/// The format demands a cap, and every model takes this one.
const MAX_TOKENS: u32 = 4096;
/// What strict mode takes in one request. The tools past that are sent without it.
const STRICT_TOOLS: usize = 20;
const STRICT_CHOICES: usize = 16;

#[derive(Default)]
pub(super) struct Messages {
    /// Each block by its index, with the pieces of its arguments.
    blocks: BTreeMap<u64, (Value, String)>,
    usage: Map<String, Value>,
    stop_reason: Option<String>,
}

/// A list of one text block, up to which the provider is asked to cache the request.
pub(super) fn cached_text(text: &str) -> Value {
    json!([{ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } }])
}

impl Wire for Messages {
    const PATH: &str = "/v1/messages";

    fn body(outgoing: &Outgoing) -> serde_json::Result<Box<RawValue>> {
        let mut body = json!({ "model": outgoing.model, "max_tokens": MAX_TOKENS });
        if !outgoing.tools.is_empty() {
            let mut choices = 0;
            let tools = outgoing.tools.iter().enumerate().map(|(index, (tool, fitted))| {
                let mut offered =
                    json!({ "name": tool.name, "description": tool.description, "input_schema": fitted.schema });
                if fitted.strict && index < STRICT_TOOLS && choices + fitted.choices <= STRICT_CHOICES {
                    choices += fitted.choices;
                    offered["strict"] = true.into();
                }
                offered
            });
            body["tools"] = tools.collect();
        }
        if !outgoing.system.is_empty() {
            body["system"] = cached_text(outgoing.system);
        }
        body["messages"] = messages(&outgoing.history);
        if let Some(output) =
            outgoing.output.as_ref().filter(|output| output.strict && output.choices <= STRICT_CHOICES)
        {
            body["output_config"]["format"] = json!({ "type": "json_schema", "schema": output.schema });
        }
        if outgoing.stream {
            body["stream"] = true.into();
        }
        to_raw_value(&outgoing.with_parameters(body))
    }

    fn read(&mut self, frame: Value, sink: Option<&dyn Sink>) -> Result<bool, Failure> {
        let (index, delta) = (count(&frame["index"]), &frame["delta"]);
        let mut start = |index, block: &Value| {
            show(sink, text(&block["text"]));
            self.blocks.extend(block.is_object().then(|| (index, (block.clone(), String::new()))));
        };
        match text(&frame["type"]) {
            "content_block_start" => start(index, &frame["content_block"]),
            "content_block_delta" => {
                // Some servers leave out the start of a text block.
                let (block, input) =
                    self.blocks.entry(index).or_insert_with(|| (json!({ "type": "text" }), String::new()));
                *input += text(&delta["partial_json"]);
                for key in ["text", "thinking", "signature"] {
                    delta[key].as_str().inspect(|piece| append(&mut block[key], piece));
                }
                show(sink, text(&delta["text"]));
            }
            "message_start" => self.note(&frame["message"]["usage"], &Value::Null),
            "message_delta" => self.note(&frame["usage"], &delta["stop_reason"]),
            "message_stop" => _ = self.stop_reason.get_or_insert_default(),
            _ if frame["content"].is_array() => {
                (0..).zip(list(&frame["content"])).for_each(|(index, block)| start(index, block));
                self.note(&frame["usage"], &text(&frame["stop_reason"]).into());
            }
            _ => {}
        }
        Ok(frame["type"] == "message_stop")
    }

    fn finish(self, _: bool) -> Result<Received, Failure> {
        let reason = self.stop_reason.ok_or_else(Failure::stopped)?;
        if reason == "refusal" {
            return Err(Failure::refused(&reason));
        }
        let truncated = matches!(&*reason, "max_tokens" | "model_context_window_exceeded");
        let (mut received, mut blocks) = (Received { truncated, is_bound: true, ..Received::default() }, Vec::new());
        for (mut block, input) in self.blocks.into_values() {
            match text(&block["type"]) {
                "text" => {
                    received.text += text(&block["text"]);
                    // The provider refuses a blank block that it sent itself.
                    if text(&block["text"]).trim().is_empty() {
                        continue;
                    }
                }
                "tool_use" => {
                    let arguments = if input.is_empty() { arguments(&block["input"]) } else { input };
                    block["input"] = serde_json::from_str::<Map<_, _>>(&arguments).unwrap_or_default().into();
                    received.calls.push(Call {
                        id: text(&block["id"]).into(),
                        tool: text(&block["name"]).into(),
                        arguments,
                    });
                }
                _ => {}
            }
            blocks.push(block);
        }
        received.opaque = blocks.iter().any(|block| text(&block["type"]).ends_with("thinking")).then(|| blocks.into());
        let usage = Value::Object(self.usage);
        received.tokens = usage["input_tokens"].as_u64().map(|input| Tokens {
            input,
            cached: count(&usage["cache_read_input_tokens"]),
            written: count(&usage["cache_creation_input_tokens"]),
            output: count(&usage["output_tokens"]),
            cost: usage["cost"].as_f64(),
        });
        Ok(received)
    }
}

impl Messages {
    /// Later counts replace earlier ones.
    fn note(&mut self, usage: &Value, stop_reason: &Value) {
        let counts = usage.as_object().into_iter().flatten().filter(|(_, count)| count.is_number());
        self.usage.extend(counts.map(|(name, count)| (name.clone(), count.clone())));
        self.stop_reason = stop_reason.as_str().map(String::from).or(self.stop_reason.take());
    }
}

/// Neighbours of one role become one message, as the results of a reply's calls must. The last block asks for caching.
fn messages(history: &[Said]) -> Value {
    let is_assistant = |said: &Said| matches!(said, Said::Assistant { .. });
    let grouped = history.chunk_by(|one, other| is_assistant(one) == is_assistant(other));
    let role = |group: &[Said]| if is_assistant(&group[0]) { "assistant" } else { "user" };
    let mut messages: Vec<(&str, Vec<Value>)> =
        grouped.map(|group| (role(group), group.iter().flat_map(blocks).collect())).collect();
    if let Some(last) = messages.last_mut().and_then(|(_, blocks)| blocks.last_mut()) {
        last["cache_control"] = json!({ "type": "ephemeral" });
    }
    messages
        .into_iter()
        .map(|(role, content)| Value::from_iter([("role", Value::from(role)), ("content", content.into())]))
        .collect()
}

fn blocks(said: &Said) -> Vec<Value> {
    match said {
        Said::User(text) => vec![json!({ "type": "text", "text": text })],
        Said::Result { call, text, is_error } => {
            vec![json!({ "type": "tool_result", "tool_use_id": call, "content": text, "is_error": is_error })]
        }
        Said::Assistant { text, calls, opaque } => {
            if let Some(blocks) = verbatim(opaque, calls, "tool_use", ["id", "input"]) {
                return blocks.into();
            }
            let calls = calls.iter().map(|(id, call)| {
                let input: Map<_, _> = serde_json::from_str(&call.arguments).unwrap_or_default();
                json!({ "type": "tool_use", "id": id, "name": call.tool, "input": input })
            });
            (!text.is_empty()).then(|| json!({ "type": "text", "text": text })).into_iter().chain(calls).collect()
        }
    }
}
