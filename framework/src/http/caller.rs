//! Gives a turn's answer whole or as a stream, and to a widget only what its customer may see.

use std::convert::Infallible;

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::header::ACCEPT;
use axum::http::request::Parts;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Serialize;
use serde_json::{Value, json};

use super::Problem;
use super::access::Widget;
use crate::{Answer, Error, Update, Updates};

/// How a caller wants its turn answered.
pub(super) struct Caller {
    pub id: Option<String>,
    streams: bool,
    pub is_widget: bool,
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(Parts { headers, extensions, .. }: &mut Parts, _: &S) -> Result<Self, Problem> {
        let not_ascii = |_| Problem(StatusCode::BAD_REQUEST, "the Idempotency-Key must be ASCII".into());
        Ok(Self {
            id: headers
                .get("idempotency-key")
                .map(|key| key.to_str().map(String::from).map_err(not_ascii))
                .transpose()?,
            streams: headers
                .get(ACCEPT)
                .and_then(|it| it.to_str().ok())
                .is_some_and(|it| it.contains("text/event-stream")),
            is_widget: extensions.get::<Widget>().is_some(),
        })
    }
}

impl Caller {
    pub async fn answer<T>(self, status: StatusCode, turn: T, stream: fn(T) -> Updates) -> Result<Response, Problem>
    where
        T: IntoFuture<Output = Result<Answer, Error>>,
    {
        if !self.streams {
            let answer = turn.await.map_err(|error| self.problem(error))?;
            return Ok((status, self.shown(answer)).into_response());
        }
        // A request that is refused outright still gets its status.
        let mut updates = stream(turn);
        let first = updates.next().await.unwrap_or(Err(Error::Aborted)).map_err(|error| self.problem(error))?;
        let events = stream::iter([Ok(first)]).chain(updates).filter_map(move |it| std::future::ready(self.event(it)));
        Ok((status, Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default())).into_response())
    }

    fn shown(&self, answer: Answer) -> Json<Shown> {
        let Answer { session, reply, status, turn, choices, .. } = &answer;
        Json(match self.is_widget {
            true => Shown::Part(
                json!({ "session": session, "reply": reply, "status": status, "turn": turn, "choices": choices }),
            ),
            false => Shown::Whole(answer),
        })
    }

    pub fn problem(&self, error: Error) -> Problem {
        match Problem::from(error) {
            Problem(status, _) if self.is_widget && status.is_server_error() => {
                Problem(status, "please try again".into())
            }
            problem => problem,
        }
    }

    fn event(&self, update: Result<Update, Error>) -> Option<Event> {
        let (name, data) = match update {
            Ok(Update::Text(text)) => ("text", json!({ "text": text })),
            Ok(Update::Discard) => ("discard", json!({})),
            Ok(Update::Done(answer)) => ("done", json!(self.shown(answer).0)),
            Err(error) => ("error", self.problem(error).json()),
            Ok(_) if self.is_widget => return None,
            Ok(Update::Tool { name, outcome }) => ("tool", json!({ "name": name, "outcome": outcome })),
            Ok(Update::Move(step)) => ("move", json!({ "step": step })),
        };
        Some(Event::default().event(name).data(data.to_string()))
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Shown {
    Whole(Answer),
    Part(Value),
}
