//! Structured calls, made from inside a method and counted against its turn.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use serde_json::Value;

use crate::flow::{BoxError, Oracle};
use crate::model::{Message, Model, ModelError, Request};
use crate::session::Event;

/// A turn's model, and what is left of its cap on calls.
pub(super) struct Budget {
    pub model: Arc<dyn Model>,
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

    /// The structured calls since this was last asked.
    pub fn take_events(&self) -> Vec<Event> {
        std::mem::take(&mut self.events.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[async_trait]
impl Oracle for Budget {
    async fn ask(&self, system: &str, prompt: &str, schema: &Value) -> Result<String, BoxError> {
        self.spend()?;
        let request = Request { system, messages: &[Message::User(prompt)], tools: &[], ask: "", output: Some(schema) };
        let completion = self.model.complete(request).await?;
        let event = Event::Generated { text: completion.text.clone(), usage: completion.usage };
        self.events.lock().unwrap_or_else(PoisonError::into_inner).push(event);
        Ok(completion.text)
    }

    fn unusable(&self, fault: &str) -> BoxError {
        ModelError::new("of a structured call", format!("no answer fitted the schema; of the last, {fault}")).into()
    }
}
