//! The loop of a turn: ask the model and run its calls until there is a reply.

use tokio::time::timeout_at;

use super::Error;
use super::anchors::Cleared;
use super::turn::{Stop, Turn};
use crate::flow::join;
use crate::model::{Completion, ErrorKind, Request, Sink};
use crate::session::{CutShort, Event, Message};

const EMPTY_REPLY: &str = "Your last reply was empty. Answer the customer, or call a tool.";
const TRUNCATED_REPLY: &str = "Your last reply was cut off, and nobody saw it. Be much briefer.";

impl Turn<'_> {
    pub(super) async fn converse(&mut self) -> Result<Cleared, Stop> {
        let mut said = self.finish_move().await?;
        let (mut mistake, mut breaches) = (String::new(), Vec::new());
        loop {
            if let Some(said) = said {
                return Ok(self.clear(said));
            }
            let completion = self.ask_model(&std::mem::take(&mut mistake)).await?;
            let text = completion.text.trim();
            let is_reply = completion.calls.is_empty() && !completion.truncated && !text.is_empty();
            self.watcher.as_deref().filter(|_| !is_reply).inspect(|watcher| watcher.discard());
            if !completion.calls.is_empty() {
                said = self.run_calls(completion).await?;
                continue;
            }
            self.record(Event::Model { text: String::new(), calls: Vec::new(), usage: completion.usage, opaque: None });
            if !is_reply {
                mistake += if completion.truncated { TRUNCATED_REPLY } else { EMPTY_REPLY };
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

    async fn ask_model(&mut self, mistake: &str) -> Result<Completion, Stop> {
        self.budget.spend().map_err(|_| Stop::Cut(CutShort::ModelCalls))?;
        self.session.slide_window(&self.pending, self.engine.flows().limits().window);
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
        let (words, template) = (self.words(), |error: minijinja::Error| Error::Template(error.to_string()));
        let ask = words.ask().map_err(template)?;
        let instruction = self.session.head.instruction.as_deref().unwrap_or_default();
        let system = join([&*words.prompt(&ask).map_err(template)?, instruction, mistake], "\n\n");
        let messages: Vec<Message> = self.events().filter_map(Event::message).collect();
        let request = Request {
            system: &system,
            messages: &messages,
            tools: self.node.tools(),
            ask: &ask,
            output: None,
            alias: self.node.alias(),
            // Text that an anchor has yet to pass is held back.
            sink: self.watcher.as_deref().filter(|_| self.graph.anchors.is_empty()).map(|it| it as &dyn Sink),
        };
        Ok(timeout_at(self.deadline, self.budget.complete(request)).await.map_err(|_| Stop::Cut(CutShort::Time))??)
    }
}
