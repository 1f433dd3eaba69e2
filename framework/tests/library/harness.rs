//! One conversation, with the shop unless another flow is given, on a real store and a scripted model that checks every request.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use staygo::model::{Completion, Message, Model, ModelError, Request, Scripted};
use staygo::session::{Event, Outcome};
use staygo::store::{SledStore, Store};
use staygo::{Answer, App, Engine, Error, Flow, Limits};

use crate::shop::{self, Bank};

pub fn say(text: &str) -> Completion {
    Completion::say(text)
}

pub fn call(tool: &str) -> Completion {
    Completion::call(tool, "{}")
}

pub fn add(item: &str) -> Completion {
    Completion::call("add", json!({ "item": item }))
}

pub fn to(step: &str) -> Completion {
    Completion::call("to", json!({ "step": step }))
}

/// One reply with the calls of several.
pub fn together(replies: impl IntoIterator<Item = Completion>) -> Completion {
    Completion { calls: replies.into_iter().flat_map(|reply| reply.calls).collect(), ..Completion::default() }
}

#[derive(Clone, Debug)]
pub struct Seen {
    pub system: String,
    pub tools: Vec<&'static str>,
    pub messages: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Spy {
    pub script: Scripted,
    pub seen: Arc<Mutex<Vec<Seen>>>,
}

#[staygo::async_trait]
impl Model for Spy {
    async fn complete(&self, request: Request<'_>) -> Result<Completion, ModelError> {
        assert_well_formed(request.messages);
        self.seen.lock().unwrap().push(Seen {
            system: request.system.into(),
            tools: request.tools.iter().map(|tool| tool.name).collect(),
            messages: request.messages.iter().map(|message| format!("{message:?}")).collect(),
        });
        // Lets other turns overtake this one, if the engine would let them.
        tokio::task::yield_now().await;
        self.script.complete(request).await
    }
}

/// Providers refuse a call without its result, a result without its call, an id used twice and broken arguments.
fn assert_well_formed(messages: &[Message]) {
    let (mut open, mut ids) = (Vec::new(), std::collections::HashSet::new());
    for message in messages {
        match message {
            Message::Result { call, .. } => assert_eq!(open.pop(), Some(*call), "{messages:#?}"),
            _ if !open.is_empty() => panic!("a call has no result: {messages:#?}"),
            Message::Assistant { calls, .. } => {
                for call in calls.iter().rev() {
                    assert!(
                        ids.insert(&call.id) && serde_json::from_str::<Value>(&call.arguments).unwrap().is_object()
                    );
                    open.push(call.id.as_str());
                }
            }
            Message::User(_) => {}
        }
    }
    assert!(open.is_empty(), "{messages:#?}");
}

pub struct Chat {
    pub engine: Engine,
    pub model: Spy,
    pub bank: Bank,
    pub id: String,
}

impl Chat {
    /// A session in which the shop has greeted the customer.
    pub async fn new() -> Self {
        Self::with(Limits::default(), SledStore::temporary().unwrap()).await
    }

    pub async fn with(limits: Limits, store: impl Store) -> Self {
        Self::resume(limits, store, Bank::default(), String::new()).greeted().await
    }

    pub async fn of(flow: Flow) -> Self {
        Self::of_with(flow, Limits::default()).await
    }

    pub async fn of_with(flow: Flow, limits: Limits) -> Self {
        Self::build(flow, limits, SledStore::temporary().unwrap(), Bank::default()).greeted().await
    }

    pub fn resume(limits: Limits, store: impl Store, bank: Bank, id: String) -> Self {
        Self { id, ..Self::build(shop::flow(), limits, store, bank) }
    }

    pub fn build(flow: Flow, limits: Limits, store: impl Store, bank: Bank) -> Self {
        let flows = App::new().flow(flow).service(bank.clone()).limits(limits).build().unwrap();
        let model = Spy::default();
        Self { engine: Engine::new(flows, model.clone(), store).unwrap(), model, bank, id: String::new() }
    }

    async fn greeted(mut self) -> Self {
        self.model.script.push([say("Hello.")]);
        let flow = self.engine.flows().iter().next().unwrap().name();
        self.id = self.engine.start(flow).await.unwrap().session;
        self
    }

    /// Runs a turn in which the model gives just these replies.
    pub async fn try_turn(&self, text: &str, replies: impl IntoIterator<Item = Completion>) -> Result<Answer, Error> {
        self.model.script.push(replies);
        let result = self.engine.send(&self.id, text).await;
        assert_eq!(self.model.script.left(), 0, "replies are left over after {result:?}");
        result
    }

    pub async fn turn(&self, text: &str, replies: impl IntoIterator<Item = Completion>) -> Answer {
        self.try_turn(text, replies).await.unwrap()
    }

    pub async fn state(&self, step: &str) -> Value {
        self.engine.session(&self.id).await.unwrap().state[step].clone()
    }

    pub async fn items(&self) -> Value {
        self.state("Cart").await["items"].clone()
    }

    /// Every result in the log.
    pub async fn results(&self) -> Vec<(Outcome, String)> {
        let events = self.engine.log(&self.id).await.unwrap().into_iter().flat_map(|record| record.events);
        events
            .filter_map(
                |event| if let Event::Result { outcome, text, .. } = event { Some((outcome, text)) } else { None },
            )
            .collect()
    }

    pub async fn outcomes(&self) -> Vec<Outcome> {
        self.results().await.into_iter().map(|(outcome, _)| outcome).collect()
    }

    /// The audit rows whose names begin with `kind`, each with its detail.
    pub async fn rows(&self, kind: &str) -> Vec<String> {
        let rows = staygo::session::audit(&self.engine.log(&self.id).await.unwrap()).into_iter();
        rows.filter(|row| row.name.starts_with(kind))
            .map(|row| format!("{} {}", row.name, row.detail).trim().into())
            .collect()
    }

    /// All that is stored, as text.
    pub async fn stored(&self) -> String {
        serde_json::to_string(&(self.engine.session(&self.id).await.unwrap(), self.engine.log(&self.id).await.unwrap()))
            .unwrap()
    }

    pub fn last_request(&self) -> Seen {
        self.model.seen.lock().unwrap().last().unwrap().clone()
    }
}
