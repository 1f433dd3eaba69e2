//! The language model, behind one small trait.

mod chat;
mod offline;
mod provider;
mod scripted;

use std::sync::Arc;

use async_trait::async_trait;

pub use chat::ChatCompletions;
pub use offline::Offline;
pub use provider::{UnusableModel, named};
pub use scripted::Scripted;

pub use crate::flow::ToolSpec;
pub use crate::session::{Call, Message, Usage};

/// Anything that can continue a conversation.
#[async_trait]
pub trait Model: Send + Sync + 'static {
    /// Answers one request.
    async fn complete(&self, request: Request<'_>) -> Result<Completion, ModelError>;
}

#[async_trait]
impl<M: Model + ?Sized> Model for Arc<M> {
    async fn complete(&self, request: Request<'_>) -> Result<Completion, ModelError> {
        (**self).complete(request).await
    }
}

/// What a model is asked, in no provider's format.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The leading system message.
    pub system: &'a str,
    /// The window of history. It is empty when the flow speaks first.
    pub messages: &'a [Message<'a>],
    /// The current step's tools.
    pub tools: &'a [ToolSpec],
    /// The current step's `ask` line, for models that cannot word their own.
    pub ask: &'a str,
    /// In a structured call, the schema of the JSON object that the answer's text must be.
    pub output: Option<&'a serde_json::Value>,
}

/// What a model answered.
#[derive(Clone, Debug, Default)]
pub struct Completion {
    /// Its words.
    pub text: String,
    /// Its calls, in order.
    pub calls: Vec<Call>,
    /// Whether it stopped at a limit on length. Nothing in such an answer is run or delivered.
    pub truncated: bool,
    /// What it cost.
    pub usage: Usage,
}

impl Completion {
    /// An answer in words.
    pub fn say(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// An answer to a structured call.
    pub fn value(value: impl Into<serde_json::Value>) -> Self {
        Self::say(serde_json::json!({ "value": value.into() }).to_string())
    }

    /// An answer that calls one tool.
    pub fn call(tool: impl Into<String>, arguments: impl ToString) -> Self {
        Self::default().and_call(tool, arguments)
    }

    /// Adds a call.
    pub fn and_call(mut self, tool: impl Into<String>, arguments: impl ToString) -> Self {
        self.calls.push(Call { id: String::new(), tool: tool.into(), arguments: arguments.to_string() });
        self
    }
}

/// A model gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the model {model} failed: {message}")]
pub struct ModelError {
    /// The provider and the model's name.
    pub model: String,
    /// The cause, in the server's own words if it had any. It never holds a key.
    pub message: String,
    /// Whether it took too long.
    pub timed_out: bool,
}

impl ModelError {
    /// A failure other than a timeout.
    pub fn new(model: impl Into<String>, message: impl Into<String>) -> Self {
        Self { model: model.into(), message: message.into(), timed_out: false }
    }
}
