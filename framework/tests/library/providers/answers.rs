//! Well-formed answers in each format, with each provider's opaque data.

use serde_json::{Value, json};

use super::mock::{Seen, Served, events};
use super::refusals::signature;

#[derive(Clone)]
pub struct Answer {
    text: String,
    /// The id, the tool and the arguments.
    call: Option<(String, String, Value)>,
}

pub fn says(text: &str) -> Served {
    Served::Answer(Answer { text: text.into(), call: None })
}

pub fn calls(id: &str, tool: &str, arguments: Value) -> Served {
    Served::Answer(Answer { text: String::new(), call: Some((id.into(), tool.into(), arguments)) })
}

impl Answer {
    /// Each uses 100 tokens of input, 60 of them cached, and 5 of output.
    pub fn render(&self, path: &str, seen: &Seen) -> String {
        let (whole, frames) = match path {
            "chat/completions" => self.chat(&seen.provider),
            "responses" => self.responses(),
            _ => self.messages(&seen.body),
        };
        if seen.body["stream"] == true { events(frames) } else { format!("{whole:#}") }
    }

    fn chat(&self, provider: &str) -> (Value, Vec<Value>) {
        let mut message = json!({ "role": "assistant", "content": self.text });
        if let Some((id, name, arguments)) = &self.call {
            message["tool_calls"] =
                json!([{ "id": id, "function": { "name": name, "arguments": arguments.to_string() } }]);
            if provider == "gemini" {
                message["tool_calls"][0]["extra_content"] =
                    json!({ "google": { "thought_signature": "opaque-gemini" } });
            }
        }
        if provider == "deepseek" {
            message["reasoning_content"] = "opaque-deepseek".into();
        }
        let usage =
            json!({ "prompt_tokens": 100, "prompt_tokens_details": { "cached_tokens": 60 }, "completion_tokens": 5 });
        let frames = vec![
            json!({ "choices": [{ "delta": message }] }),
            json!({ "choices": [{ "finish_reason": "stop" }] }),
            json!({ "choices": [], "usage": usage }),
        ];
        (json!({ "choices": [{ "message": message, "finish_reason": "stop" }], "usage": usage }), frames)
    }

    fn responses(&self) -> (Value, Vec<Value>) {
        let item = match &self.call {
            Some((id, name, arguments)) => {
                json!({ "type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string() })
            }
            None => {
                json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": self.text }] })
            }
        };
        let reasoning =
            json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "opaque-openai" });
        let usage = json!({ "input_tokens": 100, "input_tokens_details": { "cached_tokens": 60 }, "output_tokens": 5 });
        let whole = json!({ "status": "completed", "error": null, "output": [reasoning, item], "usage": usage });
        let delta = json!({ "type": "response.output_text.delta", "delta": self.text });
        (whole.clone(), vec![delta, json!({ "type": "response.completed", "response": whole })])
    }

    fn messages(&self, request: &Value) -> (Value, Vec<Value>) {
        let signature = signature(request, request["messages"].as_array().unwrap().len());
        let thinking = json!({ "type": "thinking", "thinking": "opaque-anthropic", "signature": signature });
        let (block, start, delta) = match &self.call {
            Some((id, name, input)) => (
                json!({ "type": "tool_use", "id": id, "name": name, "input": input }),
                json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
                json!({ "partial_json": input.to_string() }),
            ),
            None => (
                json!({ "type": "text", "text": self.text }),
                json!({ "type": "text", "text": "" }),
                json!({ "text": self.text }),
            ),
        };
        let usage = json!({ "input_tokens": 30, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 60, "output_tokens": 5 });
        let frames = vec![
            json!({ "type": "message_start", "message": { "usage": usage } }),
            json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "thinking", "thinking": "opaque-" } }),
            json!({ "type": "content_block_delta", "index": 0, "delta": { "thinking": "anthropic" } }),
            json!({ "type": "content_block_delta", "index": 0, "delta": { "signature": signature } }),
            json!({ "type": "content_block_start", "index": 1, "content_block": start }),
            json!({ "type": "content_block_delta", "index": 1, "delta": delta }),
            json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" }, "usage": { "input_tokens": null, "output_tokens": 5 } }),
        ];
        (json!({ "type": "message", "content": [thinking, block], "stop_reason": "end_turn", "usage": usage }), frames)
    }
}
