//! Sends a message, or a chosen option, to a session.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde_json::json;

use super::error::{NAME_BYTES, check_text};
use super::stream::{Updates, Watcher};
use super::turn::{Heard, Turn};
use super::{Answer, Choice, Engine, Error};
use crate::session::Status;

impl Engine {
    /// Runs one turn. Once it has begun, it goes on to its end even if this future is dropped.
    pub fn send(&self, session: impl Into<String>, message: impl Into<String>) -> Sending {
        Sending { engine: self.clone(), session: session.into(), sent: message.into(), is_choice: false, id: None }
    }

    /// Runs the turn in which the customer chose the option with this [id](Choice::id).
    pub fn choose(&self, session: impl Into<String>, choice: impl Into<String>) -> Sending {
        Sending { is_choice: true, ..self.send(session, choice) }
    }
}

/// Runs a turn as a task of its own, so that a caller who goes away cannot cut it in half.
pub(super) async fn detached(
    turn: impl Future<Output = Result<Answer, Error>> + Send + 'static,
) -> Result<Answer, Error> {
    tokio::spawn(turn).await.unwrap_or(Err(Error::Aborted))
}

/// A request made by [`Engine::send`] or [`Engine::choose`]. Await it.
#[must_use = "nothing happens until it is awaited"]
pub struct Sending {
    engine: Engine,
    session: String,
    sent: String,
    is_choice: bool,
    id: Option<String>,
}

impl Sending {
    /// The channel's id for the message. A repeat runs nothing and gets the first answer.
    pub fn id<'a>(self, id: impl Into<Option<&'a str>>) -> Self {
        Self { id: id.into().map(String::from), ..self }
    }

    /// Runs the turn, and tells of it as it happens.
    pub fn stream(self) -> Updates {
        Watcher::watch(|watcher| Box::pin(self.queue(Some(watcher))))
    }

    async fn queue(self, watcher: Option<Arc<Watcher>>) -> Result<Answer, Error> {
        check_text("message", &*self.sent, self.engine.flows().limits().message_bytes)?;
        check_text("message id", self.id.as_deref(), NAME_BYTES)?;
        // Tasks start in any order, so the place in the queue is taken first.
        let ticket = self.engine.0.queues.wait(&self.session).await;
        detached(async move {
            let _ticket = ticket;
            self.run(watcher).await
        })
        .await
    }

    async fn run(self, watcher: Option<Arc<Watcher>>) -> Result<Answer, Error> {
        let Self { engine, session, sent, is_choice, id } = self;
        let mut turn = Turn::next(&engine, engine.load(&session).await?).await?;
        if let Some(id) = &id {
            // A channel may repeat a message after its session has ended and the key has moved on to a new one.
            let head = &turn.session.head;
            let scope = head.key.as_ref().map_or_else(|| json!(head.id), |key| json!([head.flow, key]));
            if let Some(answer) = turn.claim(json!(["message", scope, id]).to_string(), id, Some(&sent)).await? {
                return Ok(answer);
            }
        }
        if turn.session.head.status != Status::Running {
            return Err(Error::Finished(session));
        }
        turn.watcher = watcher;
        if !is_choice {
            return turn.run(Some(Heard { text: sent, chosen: None }), id, None).await;
        }
        let shown = turn.buttons_shown();
        let index = Choice::all(turn.session.head.turn, shown).position(|choice| choice.id == sent);
        let chosen = shown[index.ok_or_else(|| Error::StaleChoice(sent.clone()))?].clone();
        turn.run(Some(Heard { text: chosen.label.clone(), chosen: Some(chosen) }), id, Some(sent)).await
    }
}

impl IntoFuture for Sending {
    type Output = Result<Answer, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.queue(None))
    }
}
