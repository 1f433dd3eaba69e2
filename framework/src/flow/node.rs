//! One step of a built flow.

use std::any::TypeId;

use serde_json::Value;

use super::checks::{Gates, Rules};
use super::shape::Shape;
use super::wording::{Scope, Template, Wording};
use super::{AnyStep, Definition, Method, Step, ToolSpec, Trigger};
use crate::session::{Json, States};

const CLOSING: &str = "The conversation is complete. Say so, and thank the customer, in one or two sentences.";

/// A step as part of a [`Graph`](super::Graph).
pub struct Node {
    pub(crate) index: usize,
    step: AnyStep,
    definition: Definition,
    schema: Value,
    empty: Json,
    tools: Vec<ToolSpec>,
    pub(super) gates: Gates,
    pub(super) prompt: Option<Template>,
    pub(super) ask: Option<Template>,
}

/// A way from one step to another.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Edge {
    /// The target's name.
    pub to: &'static str,
    /// When the engine takes it. An edge without this is taken by `go`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
}

/// The edges to the fallback steps of some gates.
pub(super) fn fallback_edges(gates: &Gates) -> impl Iterator<Item = Edge> {
    gates.fallbacks().map(|(target, to)| Edge { to, when: Some(format!("{target} fails")) })
}

/// What all steps of a flow are built with.
pub(super) struct Shared<'a> {
    pub wording: &'a mut Wording,
    pub scope: &'a Scope<'a>,
    pub rules: &'a Rules,
}

impl Node {
    pub(super) fn new(
        index: usize,
        step: AnyStep,
        mut definition: Definition,
        schema: Value,
        shared: &mut Shared,
    ) -> Result<Self, String> {
        let own = Shape::new(&schema);
        let mut scope = shared.scope.clone();
        scope.extend(own.field_names().filter_map(|name| Some((name, own.field(name)?))));
        let closing = definition.terminal.then(|| CLOSING.into());
        let mut add = |prompt: Option<_>, part| {
            let label = format!("the {part} of {}", step.name);
            prompt.map(|prompt| shared.wording.add(&prompt, &label, &scope)).transpose()
        };
        let (prompt, ask) = (add(definition.prompt.or(closing), "prompt")?, add(definition.ask, "ask line")?);
        let empty = (step.empty)().map_err(|error| format!("`{}` cannot be stored: {error}", step.name))?;
        (step.check)(&empty).map_err(|fault| format!("`{}` cannot read its own default state: {fault}", step.name))?;
        for method in &definition.methods {
            let faulty = |fault| format!("`{}::{}`: {fault}", step.name, method.signature.name);
            method.constraints.as_ref().map_err(faulty)?;
        }
        let tools = definition.methods.iter().filter(|method| method.is_tool()).map(Method::spec).collect();
        let (gates, probes) = (std::mem::take(&mut definition.gates), std::mem::take(&mut definition.probes));
        let gates = Gates::build(step.name, gates, probes, shared.rules)?;
        let node = Self { index, step, definition, schema, empty, tools, gates, prompt, ask };
        node.check_hooks().map_err(|fault| format!("`{}` {fault}", step.name))?;
        Ok(node)
    }

    fn check_hooks(&self) -> Result<(), &'static str> {
        let entries = self.definition.methods.iter().filter(|method| method.signature.trigger == Trigger::Enter);
        match entries.count() {
            0 if !self.can_speak() => Err("has nothing to say or do: give it `ask`, `prompt` or an `#[enter]` hook"),
            2.. => Err("cannot have an `#[enter]` hook, because `#[generate]` is one"),
            _ => Ok(()),
        }
    }

    /// The name under which sessions store the step.
    pub fn name(&self) -> &'static str {
        self.step.name
    }

    /// Whether reaching it completes the session.
    pub fn is_terminal(&self) -> bool {
        self.definition.terminal
    }

    /// The alias of the model that it asks for.
    pub fn alias(&self) -> Option<&'static str> {
        self.definition.model
    }

    /// Every way out of it.
    pub fn edges(&self) -> impl Iterator<Item = Edge> {
        let declared = self.definition.next.iter().map(|step| Edge { to: step.name, when: None });
        declared.chain(fallback_edges(&self.gates))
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

    /// A step that cannot is a code step, whose entry hook must move on or say something itself.
    pub(crate) fn can_speak(&self) -> bool {
        self.prompt.is_some() || self.ask.is_some()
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
