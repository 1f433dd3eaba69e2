//! The loop of a turn: ask the model and run its calls until there is a reply.

use tokio::time::timeout_at;

use super::Error;
use super::anchors::Cleared;
use super::offers::explain;
use super::turn::{Heard, Stop, Turn};
use crate::flow::join;
use crate::model::{Completion, ErrorKind, Request, Sink};
use crate::session::{CutShort, Event};

const EMPTY_REPLY: &str = "Your last reply was empty. Answer the customer, or call a tool.";
const TRUNCATED_REPLY: &str = "Your last reply was cut off, and nobody saw it. Be much briefer.";

impl Turn<'_> {
    pub(super) async fn converse(&mut self, heard: Option<Heard>) -> Result<Cleared, Stop> {
        // A step's fixed question is no answer to a message that nothing has looked at yet.
        self.go_on(heard.is_none()).await?;
        if let Some(Heard { text, chosen }) = heard.filter(|_| self.said.is_none()) {
            self.hear(&text, chosen).await?;
            self.go_on(true).await?;
        }
        let (mut mistake, mut breaches) = (String::new(), Vec::new());
        loop {
            if self.said.is_some() && self.take_way_out(true) {
                self.go_on(true).await?;
            }
            if let Some(said) = self.said.take() {
                return Ok(self.clear(said));
            }
            let completion = self.ask_model(&std::mem::take(&mut mistake)).await?;
            let text = completion.text.trim();
            if !completion.calls.is_empty() {
                self.withdraw();
                self.run_calls(completion).await?;
                self.go_on(true).await?;
                continue;
            }
            self.record(Event::Model { text: String::new(), calls: Vec::new(), usage: completion.usage, opaque: None });
            if completion.truncated || text.is_empty() {
                self.withdraw();
                mistake += if completion.truncated { TRUNCATED_REPLY } else { EMPTY_REPLY };
                continue;
            }
            if self.take_way_out(true) {
                self.withdraw();
                self.go_on(true).await?;
                continue;
            }
            let Some(built) = self.breached(text) else {
                return Ok(Cleared { text: text.into(), replaced: false, opaque: completion.opaque });
            };
            breaches.push(built.anchor.name);
            if breaches.iter().filter(|name| **name == built.anchor.name).count() > built.anchor.refine as usize {
                return Ok(self.mend(text.into(), Some(built)));
            }
            mistake = format!("Your last reply was not sent, because it broke this rule: {}", built.anchor.description);
        }
    }

    /// Goes on as far as code can. A step in fixed wording that is reached then asks its own question, if it `may_ask`.
    async fn go_on(&mut self, may_ask: bool) -> Result<(), Stop> {
        if self.proceed().await? && may_ask && self.node.is_fixed() && self.said.is_none() {
            self.said = Some(self.words().ask().map_err(unrenderable)?.into());
        }
        Ok(())
    }

    fn withdraw(&self) {
        self.watcher.as_deref().inspect(|watcher| watcher.discard());
    }

    async fn ask_model(&mut self, mistake: &str) -> Result<Completion, Stop> {
        self.budget.spend().map_err(|_| Stop::Cut(CutShort::ModelCalls))?;
        self.slide_window();
        match self.request(mistake).await {
            Err(Stop::Failed(Error::Model(error)))
                if error.kind == ErrorKind::Overflow && self.session.shrink_window() =>
            {
                self.request(mistake).await
            }
            answer => answer,
        }
    }

    /// A `mistake` that has no call to answer goes in the system message: the engine never writes for the customer.
    async fn request(&self, mistake: &str) -> Result<Completion, Stop> {
        self.check_time()?;
        let (words, offers, messages) = (self.words(), self.offers(), self.history());
        let ask = words.ask().map_err(unrenderable)?;
        let instruction = self.session.head.instruction.as_deref().unwrap_or_default();
        let system =
            join([&*words.prompt(&ask).map_err(unrenderable)?, &explain(&offers), instruction, mistake], "\n\n");
        let tools: Vec<_> = offers.iter().map(|offer| &offer.method.spec).collect();
        let request = Request {
            system: &system,
            messages: &messages,
            tools: &tools,
            own_tools: self.node.tools().count(),
            ask: &ask,
            output: None,
            alias: self.node.alias(),
            // Text that an anchor has yet to pass is held back.
            sink: self.watcher.as_deref().filter(|_| self.graph.anchors.is_empty()).map(|it| it as &dyn Sink),
        };
        Ok(timeout_at(self.deadline, self.budget.complete(request)).await.map_err(|_| Stop::Cut(CutShort::Time))??)
    }
}

fn unrenderable(error: minijinja::Error) -> Error {
    Error::Template(error.to_string())
}
