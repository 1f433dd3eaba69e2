//! OpenAI's Responses.

use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::failure::{Cause, Failure};
use super::history::{Said, verbatim};
use super::wire::{Outgoing, Received, Tokens, Wire, arguments, list, show, text};
use crate::model::{Call, Sink};

#[derive(Default)]
pub(super) struct Responses {
    /// The items that a stream has finished. Some providers do not repeat them at its end.
    items: Vec<Value>,
    response: Option<Value>,
}

impl Wire for Responses {
    const PATH: &str = "/responses";

    fn body(outgoing: &Outgoing) -> serde_json::Result<Box<RawValue>> {
        let mut body = json!({ "model": outgoing.model, "store": false });
        if outgoing.wants_reasoning {
            // With nothing stored at the provider, reasoning can only come back if it is sent to us.
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
        if !outgoing.tools.is_empty() {
            let tools = outgoing.tools.iter().map(|(tool, fitted)| {
                let (name, description) = (tool.name, tool.description);
                json!({ "type": "function", "name": name, "description": description, "parameters": fitted.schema, "strict": fitted.strict })
            });
            body["tools"] = tools.collect();
        }
        body["instructions"] = outgoing.system.into();
        body["input"] = outgoing.history.iter().flat_map(items).collect();
        if let Some(output) = &outgoing.output {
            body["text"]["format"] =
                json!({ "type": "json_schema", "name": "answer", "schema": output.schema, "strict": output.strict });
        }
        if outgoing.stream {
            body["stream"] = true.into();
        }
        to_raw_value(&outgoing.with_parameters(body))
    }

    fn read(&mut self, mut frame: Value, sink: Option<&dyn Sink>) -> Result<bool, Failure> {
        match text(&frame["type"]) {
            "response.output_text.delta" | "response.refusal.delta" => show(sink, text(&frame["delta"])),
            "response.output_item.done" => self.items.push(frame["item"].take()),
            "response.completed" | "response.incomplete" | "response.failed" | "response.done" => {
                self.response = Some(frame["response"].take());
            }
            "" if frame["output"].is_array() => self.response = Some(frame),
            _ => {}
        }
        Ok(self.response.is_some())
    }

    fn finish(self, _: bool) -> Result<Received, Failure> {
        let response = self.response.ok_or_else(Failure::stopped)?;
        let status = text(&response["status"]);
        if matches!(status, "failed" | "cancelled" | "queued" | "in_progress") {
            return Err(Failure::new(Cause::Passing, format!("its answer has the status `{status}`")));
        }
        if response["incomplete_details"]["reason"] == "content_filter" {
            return Err(Failure::refused("content_filter"));
        }
        let items = Some(list(&response["output"])).filter(|items| !items.is_empty()).unwrap_or(&self.items);
        let of_type = |kind: &'static str| items.iter().filter(move |item| item["type"] == kind);
        // Commentary is what a model says on its way to the answer.
        let has_answer = of_type("message").any(|message| message["phase"] == "final_answer");
        let messages = of_type("message").filter(|message| !has_answer || message["phase"] != "commentary");
        let parts = messages.flat_map(|message| list(&message["content"]));
        let calls = of_type("function_call").map(|call| Call {
            id: text(&call["call_id"]).into(),
            tool: text(&call["name"]).into(),
            arguments: arguments(&call["arguments"]),
        });
        // Reasoning without its content would be looked up by its id, in a store that does not have it.
        let is_sealed = |item: &Value| !text(&item["encrypted_content"]).is_empty();
        let returnable = items.iter().filter(|item| item["type"] != "reasoning" || is_sealed(item));
        Ok(Received {
            text: parts.map(|part| part["text"].as_str().unwrap_or(text(&part["refusal"]))).collect(),
            calls: calls.collect(),
            truncated: status == "incomplete",
            tokens: Tokens::within(&response["usage"], ["input_tokens", "input_tokens_details", "output_tokens"]),
            opaque: of_type("reasoning").any(is_sealed).then(|| returnable.cloned().collect()),
            is_bound: false,
        })
    }
}

fn items(said: &Said) -> Vec<Value> {
    match said {
        Said::User(text) => vec![json!({ "role": "user", "content": text })],
        Said::Result { call, text, .. } => {
            vec![json!({ "type": "function_call_output", "call_id": call, "output": text })]
        }
        Said::Assistant { text, calls, opaque } => {
            if let Some(items) = verbatim(opaque, calls, "function_call", ["call_id", "arguments"]) {
                return items.into();
            }
            let message = (!text.is_empty()).then(|| json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] }));
            let calls = calls.iter().map(|(id, call)| json!({ "type": "function_call", "call_id": id, "name": call.tool, "arguments": call.arguments }));
            message.into_iter().chain(calls).collect()
        }
    }
}
