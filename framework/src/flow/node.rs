//! One step of a built flow.

use std::any::TypeId;

use serde_json::Value;

use super::shape::Shape;
use super::wording::{Scope, Template, Wording};
use super::{AnyStep, Definition, Method, Step, ToolSpec, Trigger};
use crate::session::{Json, States};

const CLOSING: &str = "The conversation is complete. Say so, and thank the customer, in one or two sentences.";

/// A step as part of a [`Graph`](super::Graph).
pub struct Node {
    step: AnyStep,
    definition: Definition,
    schema: Value,
    empty: Json,
    tools: Vec<ToolSpec>,
    pub(super) prompt: Option<Template>,
    pub(super) ask: Option<Template>,
}

impl Node {
    pub(super) fn new(
        step: AnyStep,
        definition: Definition,
        schema: Value,
        wording: &mut Wording,
        shared: &Scope,
    ) -> Result<Self, String> {
        let own = Shape::new(&schema);
        let mut scope = shared.clone();
        scope.extend(own.field_names().filter_map(|name| Some((name, own.field(name)?))));
        let closing = definition.terminal.then(|| CLOSING.into());
        let mut add = |prompt: Option<_>, part| {
            prompt.map(|prompt| wording.add(&prompt, &format!("the {part} of {}", step.name), &scope)).transpose()
        };
        let (prompt, ask) = (add(definition.prompt.or(closing), "prompt")?, add(definition.ask, "ask line")?);
        let empty = (step.empty)().map_err(|error| format!("`{}` cannot be stored: {error}", step.name))?;
        (step.check)(&empty).map_err(|fault| format!("`{}` cannot read its own default state: {fault}", step.name))?;
        let tools = definition.methods.iter().filter(|method| method.is_tool()).map(Method::spec).collect();
        Ok(Self { step, definition, schema, empty, tools, prompt, ask })
    }

    /// The name under which sessions store the step.
    pub fn name(&self) -> &'static str {
        self.step.name
    }

    /// Whether reaching it completes the session.
    pub fn is_terminal(&self) -> bool {
        self.definition.terminal
    }

    /// The steps that it may go to.
    pub fn next(&self) -> impl Iterator<Item = &'static str> {
        self.definition.next.iter().map(|step| step.name)
    }

    /// The tools that it offers.
    pub fn tools(&self) -> &[ToolSpec] {
        &self.tools
    }

    /// The JSON schema of its state.
    pub fn schema(&self) -> &Value {
        &self.schema
    }

    pub(super) fn is<S: Step>(&self) -> bool {
        self.step.id == TypeId::of::<S>()
    }

    /// Its state in a session.
    pub(crate) fn state<'a>(&'a self, states: &'a States) -> &'a Json {
        states.get(self.name()).unwrap_or(&self.empty)
    }

    /// The state that a plain `go` puts in place of what it held.
    pub(crate) fn state_on_entry(&self) -> Option<&Json> {
        self.definition.fresh.then_some(&self.empty)
    }

    /// Checks that the step can read all of `state`.
    pub(crate) fn check(&self, state: &Json) -> Result<(), String> {
        (self.step.check)(state)
    }

    pub(crate) fn tool(&self, name: &str) -> Option<&Method> {
        self.definition.methods.iter().find(|method| method.is_tool() && method.signature.name == name)
    }

    pub(crate) fn hook(&self, trigger: Trigger) -> Option<&Method> {
        self.definition.methods.iter().find(|method| method.signature.trigger == trigger)
    }
}
