//! What the three wire formats have in common.
//!
//! Answers are read from untyped JSON, because real providers leave fields out, add their own and change their types.

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::failure::{Cause, Failure};
use super::history::Said;
use crate::model::presets::Preset;
use crate::model::{Call, Dialect, Fitted, Request, Sink, ToolSpec};

/// A wire format. A value of it reads one answer, frame by frame. An answer that is not streamed is one frame.
pub(super) trait Wire: Default + Send {
    const PATH: &str;

    fn body(outgoing: &Outgoing) -> serde_json::Result<Box<RawValue>>;

    /// Gives whether this frame was the last.
    fn read(&mut self, frame: Value, sink: Option<&dyn Sink>) -> Result<bool, Failure>;

    /// `closed` says whether the stream ended with `[DONE]`.
    fn finish(self, closed: bool) -> Result<Received, Failure>;
}

/// A request, made ready for one provider.
pub(super) struct Outgoing<'a> {
    pub model: &'a str,
    pub preset: &'a Preset,
    pub system: &'a str,
    pub history: Vec<Said<'a>>,
    pub tools: Vec<(&'a ToolSpec, &'a Fitted)>,
    pub output: Option<Fitted>,
    pub stream: bool,
    pub wants_reasoning: bool,
    pub parameters: &'a Map<String, Value>,
}

impl<'a> Outgoing<'a> {
    pub fn new(
        request: &Request<'a>,
        history: Vec<Said<'a>>,
        model: &'a str,
        preset: &'a Preset,
        dialect: Dialect,
        parameters: &'a Map<String, Value>,
    ) -> Result<Self, Failure> {
        let unfit = |fault: String| Failure::new(Cause::Final, format!("a schema cannot be sent: {fault}"));
        let tools = request.tools.iter().map(|tool| Ok((*tool, tool.fitted(dialect)?))).collect::<Result<_, _>>();
        let output = request.output.map(|schema| dialect.fit(schema)).transpose().map_err(unfit)?;
        let (system, stream) = (request.system, request.sink.is_some());
        let tools = tools.map_err(unfit)?;
        Ok(Self { model, preset, system, history, tools, output, stream, wants_reasoning: true, parameters })
    }

    /// Lays the application's parameters over a body. Objects are merged, one level deep.
    pub fn with_parameters(&self, mut body: Value) -> Value {
        for (key, parameter) in self.parameters {
            match (&mut body[key], parameter) {
                (Value::Object(ours), Value::Object(theirs)) => ours.extend(theirs.clone()),
                (ours, _) => *ours = parameter.clone(),
            }
        }
        body
    }
}

/// One whole answer.
#[derive(Default)]
pub(super) struct Received {
    pub text: String,
    pub calls: Vec<Call>,
    pub truncated: bool,
    pub tokens: Option<Tokens>,
    pub opaque: Option<Value>,
    /// Whether the opaque data is only valid after the very same prompt, tools and history.
    pub is_bound: bool,
}

/// The four kinds of token that have prices. They do not overlap.
#[derive(Clone, Copy, Default)]
pub(super) struct Tokens {
    pub input: u64,
    pub cached: u64,
    pub written: u64,
    pub output: u64,
    /// What the provider says that the call cost.
    pub cost: Option<f64>,
}

impl Tokens {
    /// From a usage object of OpenAI's kind, whose count of input includes the cached tokens.
    pub fn within(usage: &Value, [input, details, output]: [&str; 3]) -> Option<Self> {
        let (all, details) = (usage[input].as_u64()?, &usage[details]);
        let cached = count(&details["cached_tokens"]).max(count(&usage["prompt_cache_hit_tokens"]));
        let written = count(&details["cache_write_tokens"]);
        let input = all.saturating_sub(cached).saturating_sub(written);
        // Some providers count thinking only in the total, though they bill it as output.
        let output = count(&usage[output]).max(count(&usage["total_tokens"]).saturating_sub(all));
        Some(Self { input, cached, written, output, cost: usage["cost"].as_f64() })
    }
}

pub(super) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A call's arguments as text, whether they came as text or as an object.
pub(super) fn arguments(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        object => object.to_string(),
    }
}

/// Adds a piece of a stream to a text field.
pub(super) fn append(field: &mut Value, piece: &str) {
    match field {
        Value::String(so_far) => so_far.push_str(piece),
        other => *other = piece.into(),
    }
}

pub(super) fn show(sink: Option<&dyn Sink>, piece: &str) {
    sink.inspect(|sink| sink.text(piece));
}
