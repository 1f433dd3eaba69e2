//! Renders a step's templates from a session's state.

use std::borrow::Cow;
use std::cell::LazyCell;

use jiff::civil::Date;
use minijinja::Error;
use serde_json::{Value, json};

use super::app::APOLOGY;
use super::wording::Template;
use super::{Graph, Node};
use crate::session::{Json, States};

pub(crate) struct Words<'a> {
    pub graph: &'a Graph,
    pub node: &'a Node,
    pub states: &'a States,
    pub context: Option<&'a Json>,
    pub today: Date,
}

impl Words<'_> {
    /// The role and the step's prompt.
    pub fn prompt(&self, ask: &str) -> Result<String, Error> {
        let prompt = match &self.node.prompt {
            Some(prompt) => self.render(prompt, Some(self.node))?,
            None => format!("Ask the customer: {ask}\nPass the answer to a tool as soon as you have it.").into(),
        };
        Ok(join([&*self.render(&self.graph.role, None)?, &prompt], "\n\n"))
    }

    /// The step's question, or nothing.
    pub fn ask(&self) -> Result<Cow<'_, str>, Error> {
        self.node.ask.as_ref().map_or(Ok("".into()), |ask| self.render(ask, Some(self.node)))
    }

    /// Wording for when something has gone wrong, which must not go wrong itself.
    pub fn last_resort(&self, template: &Template) -> String {
        self.render(template, None).map(String::from).unwrap_or_else(|error| {
            tracing::error!(%error, "a template cannot be rendered");
            APOLOGY.into()
        })
    }

    /// The fields of `own` come first, and hide the flow's variables of the same name.
    fn render<'t>(&self, template: &'t Template, own: Option<&Node>) -> Result<Cow<'t, str>, Error> {
        let parse = |json: &Json| serde_json::from_str::<Value>(json.get()).unwrap_or_default();
        let state = |node: &Node| parse(node.state(self.states));
        let fields = LazyCell::new(|| own.map(state).unwrap_or_default());
        self.graph.wording.render(template, |name| match (name, self.graph.step(name)) {
            _ if own.is_some_and(|own| own.schema()["properties"].get(name).is_some()) => fields[name].clone(),
            (_, Some(node)) => state(node),
            ("today", _) => self.today.to_string().into(),
            ("context", _) => self.context.map_or_else(|| json!({}), parse),
            _ => fields[name].clone(),
        })
    }
}

/// Joins the parts that are not empty.
pub(crate) fn join<'a>(parts: impl IntoIterator<Item = &'a str>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}
