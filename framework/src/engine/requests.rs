//! The ways into a turn: start a session, open one by a channel's key, or send a message.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use super::stream::{Updates, Watcher};
use super::turn::Turn;
use super::{Answer, Engine, Error};
use crate::session::{Event, Head, Record, Session, Status, to_json};
use crate::store::{Claim, StoreError};

/// The most bytes in a message id or a channel's key.
const NAME_BYTES: usize = 512;

impl Engine {
    /// Starts a session and runs its first turn. With no [`message`](Starting::message), the flow speaks first.
    pub fn start(&self, flow: impl Into<String>) -> Starting {
        Starting { engine: self.clone(), flow: flow.into(), message: None, context: None, id: None }
    }

    /// Runs one turn. Once it has begun, it goes on to its end even if this future is dropped.
    pub fn send(&self, session: impl Into<String>, message: impl Into<String>) -> Sending {
        Sending { engine: self.clone(), session: session.into(), message: message.into(), id: None }
    }

    /// Gives the id of the live session for a channel's own key, such as a phone number. If there is none, or it has
    /// finished or been idle too long, this creates one, atomically. It runs no turn.
    pub fn open(&self, flow: impl Into<String>, key: impl Into<String>) -> Opening {
        let idle = Duration::from_secs(24 * 60 * 60);
        Opening { engine: self.clone(), flow: flow.into(), key: key.into(), context: None, idle }
    }

    /// A session's first turn, before anything has happened in it.
    fn create(&self, flow: &str, key: Option<String>, context: Option<Value>) -> Result<Turn<'_>, Error> {
        let graph = self.flows().get(flow)?;
        let bad = |error: serde_json::Error| Error::BadContext(error.to_string());
        let stored = context.as_ref().map(to_json).transpose().map_err(bad)?;
        if let Some(stored) = &stored {
            check_text("context", stored.get(), self.flows().limits().context_bytes)?;
        }
        let verdict = graph.check_context(&context.unwrap_or_else(|| json!({}))).map_err(bad)?;
        let head = Head::new((self.0.ids)(), flow.into(), key, (self.0.clock)().timestamp());
        let session = Session { head, context: None, states: Default::default(), recent: Vec::new() };
        Ok(Turn::first(self, graph, session, stored, verdict))
    }

    fn check_message(&self, message: &str) -> Result<(), Error> {
        check_text("message", message, self.flows().limits().message_bytes)
    }

    /// The answer that the request of this claim got the first time, if it came before.
    async fn answered(&self, claim: &str, id: &str, message: Option<&str>) -> Result<Option<Answer>, Error> {
        let Some(place) = self.store().claimed(claim).await? else { return Ok(None) };
        let log = self.log_until(&place.session, place.record, Record::ends_turn).await?;
        let events = log.iter().flat_map(|record| &record.events);
        let mut turn = events.clone().take_while(|event| !matches!(event, Event::Reply(_)));
        if turn.find_map(|event| if let Event::Message { text, .. } = event { Some(&**text) } else { None }) != message
        {
            return Err(Error::IdReused(id.into()));
        }
        if let Some(answer) = Answer::of(&place.session, events) {
            return Ok(Some(answer));
        }
        // The turn crashed in another session than the caller's, so nothing has closed it yet.
        let _ticket = self.0.queues.wait(&place.session).await;
        Turn::next(self, self.load(&place.session).await?).await?;
        let log = self.log_until(&place.session, place.record, Record::ends_turn).await?;
        Ok(Answer::of(&place.session, log.iter().flat_map(|record| &record.events)))
    }
}

fn check_text(what: &'static str, text: &str, limit: usize) -> Result<(), Error> {
    match text.len() {
        bytes if bytes > limit => Err(Error::TooLarge { what, bytes, limit }),
        _ if text.trim().is_empty() => Err(Error::Empty(what)),
        _ => Ok(()),
    }
}

/// Runs a turn as a task of its own, so that a caller who goes away cannot cut it in half.
async fn detached(turn: impl Future<Output = Result<Answer, Error>> + Send + 'static) -> Result<Answer, Error> {
    tokio::spawn(turn).await.unwrap_or(Err(Error::Aborted))
}

/// A request made by [`Engine::start`]. Await it.
#[must_use = "nothing happens until it is awaited"]
pub struct Starting {
    engine: Engine,
    flow: String,
    message: Option<String>,
    context: Option<Value>,
    id: Option<String>,
}

impl Starting {
    /// An id for the request, which must be unique in the whole flow. A repeat starts nothing and gets the first answer.
    pub fn id<'a>(self, id: impl Into<Option<&'a str>>) -> Self {
        Self { id: id.into().map(String::from), ..self }
    }

    /// The customer's first message.
    pub fn message<'a>(self, message: impl Into<Option<&'a str>>) -> Self {
        Self { message: message.into().map(String::from), ..self }
    }

    /// What the application knows from the start, for tools and prompts to read.
    pub fn context(self, context: impl Into<Option<Value>>) -> Self {
        Self { context: context.into(), ..self }
    }

    /// Runs the turn, and tells of it as it happens.
    pub fn stream(self) -> Updates {
        Watcher::watch(|watcher| self.begin(Some(watcher)))
    }

    fn begin(self, watcher: Option<Arc<Watcher>>) -> BoxFuture<'static, Result<Answer, Error>> {
        let Self { engine, flow, message, context, id } = self;
        Box::pin(detached(async move {
            message.as_deref().map_or(Ok(()), |message| engine.check_message(message))?;
            let mut turn = engine.create(&flow, None, context)?;
            turn.watcher = watcher;
            let mut tickets = Vec::new();
            if let Some(id) = &id {
                check_text("message id", id, NAME_BYTES)?;
                let name = json!(["start", flow, id]).to_string();
                tickets.push(engine.0.queues.wait(&name).await);
                if let Some(answer) = engine.answered(&name, id, message.as_deref()).await? {
                    return Ok(answer);
                }
                turn.claims.push(Claim { name, replaces: None });
            }
            // An effect's commit makes the session visible before this turn is over.
            tickets.push(engine.0.queues.wait(&turn.session.head.id).await);
            if let Some(text) = message {
                turn.record(Event::Message { text, id });
            }
            turn.run().await
        }))
    }
}

impl IntoFuture for Starting {
    type Output = Result<Answer, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.begin(None)
    }
}

/// A request made by [`Engine::send`]. Await it.
#[must_use = "nothing happens until it is awaited"]
pub struct Sending {
    engine: Engine,
    session: String,
    message: String,
    id: Option<String>,
}

impl Sending {
    /// The channel's id for the message. A repeat runs nothing and gets the first answer.
    pub fn id<'a>(self, id: impl Into<Option<&'a str>>) -> Self {
        Self { id: id.into().map(String::from), ..self }
    }

    /// Runs the turn, and tells of it as it happens.
    pub fn stream(self) -> Updates {
        Watcher::watch(|watcher| self.begin(Some(watcher)))
    }

    fn begin(self, watcher: Option<Arc<Watcher>>) -> BoxFuture<'static, Result<Answer, Error>> {
        Box::pin(async move {
            self.engine.check_message(&self.message)?;
            self.id.as_deref().map_or(Ok(()), |id| check_text("message id", id, NAME_BYTES))?;
            // Tasks start in any order, so the place in the queue is taken first.
            let ticket = self.engine.0.queues.wait(&self.session).await;
            detached(async move {
                let _ticket = ticket;
                self.run(watcher).await
            })
            .await
        })
    }

    async fn run(self, watcher: Option<Arc<Watcher>>) -> Result<Answer, Error> {
        let Self { engine, session, message, id } = self;
        let mut turn = Turn::next(&engine, engine.load(&session).await?).await?;
        if let Some(id) = &id {
            // A channel may repeat a message after its session has ended and the key has moved on to a new one.
            let head = &turn.session.head;
            let scope = head.key.as_ref().map_or_else(|| json!(head.id), |key| json!([head.flow, key]));
            let name = json!(["message", scope, id]).to_string();
            if let Some(answer) = engine.answered(&name, id, Some(&message)).await? {
                return Ok(answer);
            }
            turn.claims.push(Claim { name, replaces: None });
        }
        if turn.session.head.status != Status::Running {
            return Err(Error::Finished(session));
        }
        turn.watcher = watcher;
        turn.record(Event::Message { text: message, id });
        turn.run().await
    }
}

impl IntoFuture for Sending {
    type Output = Result<Answer, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        self.begin(None)
    }
}

/// A request made by [`Engine::open`]. Await it.
#[must_use = "nothing happens until it is awaited"]
pub struct Opening {
    engine: Engine,
    flow: String,
    key: String,
    context: Option<Value>,
    idle: Duration,
}

impl Opening {
    /// The start-up context, if a session has to be created.
    pub fn context(self, context: impl Into<Option<Value>>) -> Self {
        Self { context: context.into(), ..self }
    }

    /// How long a session may go without a turn and still count as live. Default: 24 hours.
    pub fn idle(self, idle: Duration) -> Self {
        Self { idle, ..self }
    }

    async fn attempt(&self, name: String) -> Result<String, Error> {
        let engine = &self.engine;
        let place = engine.store().claimed(&name).await?;
        if let Some(place) = &place
            && let Some(Session { head, .. }) = engine.store().load(&place.session).await?
            && head.status == Status::Running
            && (engine.0.clock)().timestamp().duration_since(head.updated).as_secs_f64() <= self.idle.as_secs_f64()
        {
            return Ok(head.id);
        }
        let mut turn = engine.create(&self.flow, Some(self.key.clone()), self.context.clone())?;
        turn.claims.push(Claim { name, replaces: place });
        turn.commit().await?;
        Ok(turn.session.head.id)
    }
}

impl IntoFuture for Opening {
    type Output = Result<String, Error>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            check_text("key", &self.key, NAME_BYTES)?;
            let name = json!(["key", self.flow, self.key]).to_string();
            let _ticket = self.engine.0.queues.wait(&name).await;
            match self.attempt(name.clone()).await {
                // Another engine on the same store was first, so its session is the live one.
                Err(Error::Store(StoreError::Conflict)) => self.attempt(name).await,
                done => done,
            }
        })
    }
}
