//! A turn's model calls, counted and timed, those that its methods make included.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use serde_json::Value;
use tokio::time::Instant;

use crate::flow::{BoxError, Oracle};
use crate::model::{Completion, Message, Model, ModelError, Request};
use crate::session::Event;

/// A turn's model, and what is left of its cap on calls.
pub(super) struct Budget {
    model: Arc<dyn Model>,
    calls_left: AtomicU32,
    events: Mutex<Vec<Event>>,
}

#[derive(Debug, thiserror::Error)]
#[error("the turn has reached its cap on model calls")]
pub(super) struct Exhausted;

impl Budget {
    pub fn new(model: Arc<dyn Model>, calls: u32) -> Self {
        Self { model, calls_left: calls.into(), events: Mutex::default() }
    }

    pub fn spend(&self) -> Result<(), Exhausted> {
        self.calls_left.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).map(drop).map_err(|_| Exhausted)
    }

    /// Calls the model, and times it.
    pub async fn complete(&self, request: Request<'_>) -> Result<Completion, ModelError> {
        let began = Instant::now();
        let mut completion = self.model.complete(request).await?;
        (completion.usage.calls, completion.usage.latency_ms) = (1, began.elapsed().as_millis() as u64);
        Ok(completion)
    }

    /// The structured calls since this was last asked.
    pub fn take_events(&self) -> Vec<Event> {
        std::mem::take(&mut crate::lock(&self.events))
    }
}

#[async_trait]
impl Oracle for Budget {
    async fn ask(&self, system: &str, prompt: &str, schema: &Value, alias: Option<&str>) -> Result<String, BoxError> {
        self.spend()?;
        let messages = &[Message::User(prompt)];
        let completion =
            self.complete(Request { system, messages, output: Some(schema), alias, ..Request::default() }).await?;
        let event = Event::Generated { text: completion.text.clone(), usage: completion.usage };
        crate::lock(&self.events).push(event);
        // Half an answer may hold a draft that would pass for a whole one.
        Ok(if completion.truncated { String::new() } else { completion.text })
    }

    fn unusable(&self, fault: &str) -> BoxError {
        ModelError::new("of a structured call", format!("no answer fitted the schema; of the last, {fault}")).into()
    }
}
