//! Keeps what a model was last asked, for a scenario to look at.

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;

use crate::model::{Completion, Message, Model, ModelError, Request};

pub(super) struct Witness {
    model: Arc<dyn Model>,
    last: Mutex<Option<String>>,
}

impl Witness {
    pub fn new(model: Arc<dyn Model>) -> Self {
        Self { model, last: Mutex::default() }
    }

    /// The last request as text, if there has been one since this was last called.
    pub fn take(&self) -> Option<String> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

#[async_trait]
impl Model for Witness {
    async fn complete(&self, request: Request<'_>) -> Result<Completion, ModelError> {
        let tools = Vec::from_iter(request.tools.iter().map(|tool| format!("{}()", tool.name)));
        let mut lines = vec![request.system.to_owned(), tools.join(" ")];
        for message in request.messages {
            match message {
                Message::User(text) | Message::Result { text, .. } => lines.push((*text).into()),
                Message::Assistant { text, calls, .. } => {
                    lines.extend([(*text).into()].into_iter().chain(calls.iter().map(|call| call.arguments.clone())));
                }
            }
        }
        lines.retain(|line| !line.is_empty());
        *self.last.lock().unwrap_or_else(PoisonError::into_inner) = Some(lines.join("\n"));
        self.model.complete(request).await
    }
}
