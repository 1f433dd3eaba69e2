//! An application: its flows, the services that they use, and its limits.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::checks::AnyRule;
use super::{Anchor, AnyStep, BuildError, Checked, Gate, Graph, Prompt, Rule, Step, StepId, Target, ToolSpec, shape};

/// A conversation: a first step, and every step that its edges lead to.
pub struct Flow {
    pub(super) name: String,
    pub(super) first: AnyStep,
    pub(super) role: Prompt,
    pub(super) apology: Prompt,
    pub(super) failure: Prompt,
    pub(super) context: Option<ContextType>,
    pub(super) context_gate: Option<(Target, Gate)>,
    pub(super) rules: Vec<(&'static str, AnyRule)>,
    pub(super) anchors: Vec<Anchor>,
}

/// The apology of a flow that has none of its own, or whose own cannot be rendered.
pub(super) const APOLOGY: &str = "Sorry, I could not finish that.";

pub(super) struct ContextType {
    pub schema: Value,
    pub read: fn(&Value) -> serde_json::Result<Box<dyn Any>>,
}

impl Flow {
    /// A flow that begins with `first`.
    pub fn new<S: Step>(name: impl Into<String>, _first: StepId<S>) -> Self {
        Self {
            name: name.into(),
            first: AnyStep::of::<S>(),
            role: "".into(),
            apology: APOLOGY.into(),
            failure: "Sorry, we cannot go on with this.".into(),
            context: None,
            context_gate: None,
            rules: Vec::new(),
            anchors: Vec::new(),
        }
    }

    /// What the model is told in every step, before the step's own prompt.
    pub fn role(mut self, role: impl Into<Prompt>) -> Self {
        self.role = role.into();
        self
    }

    /// What the customer is told when a turn is cut short, before the step's `ask` line.
    pub fn apology(mut self, apology: impl Into<Prompt>) -> Self {
        self.apology = apology.into();
        self
    }

    /// The type of the start-up context. A session with any other does not start, and prompts can use `context`.
    pub fn context<T: DeserializeOwned + JsonSchema + 'static>(mut self) -> Self {
        let read = |context: &Value| Ok(Box::new(T::deserialize(context)?) as Box<dyn Any>);
        (self.context, self.context_gate) = (Some(ContextType { schema: shape::read::<T>(), read }), None);
        self
    }

    /// Declares the start-up context as [`context`](Self::context) does, and puts a gate on it.
    pub fn validate<T: DeserializeOwned + Checked>(self, gate: Gate) -> Self {
        let target = Target::new::<T, T>(None, shape::stored::<T>(), |context| Some(context), |_| {});
        Self { context_gate: Some((target, gate)), ..self.context::<T>() }
    }

    /// Defines a rule that gates can name.
    pub fn rule<T>(mut self, name: &'static str, rule: Rule<T>) -> Self {
        self.rules.push((name, rule.0));
        self
    }

    /// Adds a check on every reply.
    pub fn anchor(mut self, anchor: Anchor) -> Self {
        self.anchors.push(anchor);
        self
    }

    /// What the customer is told when a gate ends the session.
    pub fn failure(mut self, failure: impl Into<Prompt>) -> Self {
        self.failure = failure.into();
        self
    }
}

/// The caps on a message and a turn.
#[derive(Clone, Debug)]
pub struct Limits {
    /// The most bytes in a customer's message. Default: 32 KiB.
    pub message_bytes: usize,
    /// The most bytes in a start-up context, as JSON. Default: 64 KiB.
    pub context_bytes: usize,
    /// The most model calls in a turn. Default: 12.
    pub model_calls: u32,
    /// The most moves in a turn. The first one past the cap is completed, and cuts the turn short. Default: 8.
    pub moves: u32,
    /// The longest that a turn waits for its model and tools. Default: 2 minutes.
    pub turn_time: Duration,
    /// The most messages that the model sees. Past that, old turns are dropped until about half are left. Default: 40.
    pub window: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            message_bytes: 32 << 10,
            context_bytes: 64 << 10,
            model_calls: 12,
            moves: 8,
            turn_time: Duration::from_secs(120),
            window: 40,
        }
    }
}

type Services = HashMap<TypeId, Box<dyn Any + Send + Sync>>;

/// Collects what an application is made of. [`App::build`] checks it.
#[derive(Default)]
pub struct App {
    flows: Vec<Flow>,
    services: Services,
    limits: Limits,
}

impl App {
    /// An application with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a flow. The first is the one that `chat` starts by default.
    pub fn flow(mut self, flow: Flow) -> Self {
        self.flows.push(flow);
        self
    }

    /// Adds a service, such as a pool or a client. An `async fn` gets it by taking a `&T` parameter.
    pub fn service<T: Send + Sync + 'static>(mut self, service: T) -> Self {
        self.services.insert(TypeId::of::<T>(), Box::new(service));
        self
    }

    /// Replaces the default limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Walks each flow's edges and checks its names, templates and services.
    pub fn build(self) -> Result<Flows, BuildError> {
        let mut graphs: Vec<Arc<Graph>> = Vec::new();
        for flow in self.flows {
            let name = flow.name.clone();
            let built = if graphs.iter().any(|graph| graph.name() == name) {
                Err("two flows have this name".into())
            } else {
                Graph::build(flow, |service| self.services.contains_key(&service))
            };
            graphs.push(Arc::new(built.map_err(|fault| BuildError { flow: name, fault })?));
        }
        Ok(Flows(Arc::new(Built { graphs, services: self.services, limits: self.limits })))
    }
}

/// An application's flows, checked and ready for an [`Engine`](crate::Engine). Cheap to clone.
#[derive(Clone)]
pub struct Flows(Arc<Built>);

struct Built {
    graphs: Vec<Arc<Graph>>,
    services: Services,
    limits: Limits,
}

/// A flow was asked for that the application does not have.
#[derive(Debug, thiserror::Error)]
#[error("there is no flow `{name}`{suggestion}")]
pub struct UnknownFlow {
    name: String,
    suggestion: String,
}

impl Flows {
    /// The flow of this name.
    pub fn get(&self, name: &str) -> Result<&Arc<Graph>, UnknownFlow> {
        self.0.graphs.iter().find(|graph| graph.name() == name).ok_or_else(|| UnknownFlow {
            name: name.into(),
            suggestion: crate::names::suggest(name, self.iter().map(Graph::name)),
        })
    }

    /// All flows, in the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = &Graph> {
        self.0.graphs.iter().map(Arc::as_ref)
    }

    /// The application's limits.
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// Asks `accepts` about each tool, with the alias of its step.
    pub(crate) fn check_tools(
        &self,
        accepts: impl Fn(&ToolSpec, Option<&str>) -> Result<(), String>,
    ) -> Result<(), BuildError> {
        for (graph, step) in self.iter().flat_map(|graph| graph.steps().iter().map(move |step| (graph, step))) {
            for tool in step.tools() {
                let fault = |fault| format!("`{}::{}` cannot be offered to {fault}", step.name(), tool.name);
                accepts(tool, step.alias()).map_err(|it| BuildError { flow: graph.name().into(), fault: fault(it) })?;
            }
        }
        Ok(())
    }

    pub(super) fn service<T: 'static>(&self) -> Option<&T> {
        self.0.services.get(&TypeId::of::<T>())?.downcast_ref()
    }
}
