//! A flow, built: its steps found by walking the edges, and its templates checked against their state.

use std::any::TypeId;
use std::collections::HashMap;

use jiff::civil::Date;
use serde_json::{Value, json};

use super::app::{APOLOGY, ContextType};
use super::shape::Shape;
use super::wording::{Scope, Template, Wording};
use super::{AnyStep, Definition, Flow, Node};
use crate::session::{Json, Session};

/// A fault in a flow that the compiler could not see.
#[derive(Debug, thiserror::Error)]
#[error("in the flow `{flow}`: {fault}")]
pub struct BuildError {
    pub(super) flow: String,
    pub(super) fault: String,
}

/// The steps and edges of a flow.
pub struct Graph {
    name: String,
    nodes: Vec<Node>,
    by_name: HashMap<&'static str, usize>,
    context: Option<ContextType>,
    wording: Wording,
    role: Template,
    apology: Template,
}

impl Graph {
    pub(super) fn build(flow: Flow, has_service: impl Fn(TypeId) -> bool) -> Result<Self, String> {
        check_name(&flow.name)?;
        let steps = walk(flow.first)?;
        for (step, definition) in &steps {
            for signature in definition.methods.iter().map(|method| &method.signature) {
                if let Some((_, missing)) = signature.services.iter().find(|(id, _)| !has_service(*id)) {
                    let (step, method) = (step.name, signature.name);
                    return Err(format!("`{step}::{method}` needs a `{missing}`; add one with `App::service`"));
                }
            }
        }

        let schemas: Vec<Value> = steps.iter().map(|(step, _)| (step.schema)()).collect();
        let date = json!({ "type": "string" });
        let mut scope: Scope = steps.iter().zip(&schemas).map(|((step, _), it)| (step.name, Shape::new(it))).collect();
        scope.insert("today", Shape::new(&date));
        scope.extend(flow.context.as_ref().map(|context| ("context", Shape::new(&context.schema))));

        let mut wording = Wording::new();
        let role = wording.add(&flow.role, "the role", &scope)?;
        let apology = wording.add(&flow.apology, "the apology", &scope)?;
        let nodes = (steps.into_iter().zip(&schemas))
            .map(|((step, definition), schema)| Node::new(step, definition, schema.clone(), &mut wording, &scope))
            .collect::<Result<Vec<_>, _>>()?;
        let by_name = nodes.iter().enumerate().map(|(index, node)| (node.name(), index)).collect();
        Ok(Self { name: flow.name, nodes, by_name, context: flow.context, wording, role, apology })
    }

    /// The flow's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its steps, the first one first.
    pub fn steps(&self) -> &[Node] {
        &self.nodes
    }

    /// The step of this name.
    pub fn step(&self, name: &str) -> Option<&Node> {
        self.by_name.get(name).map(|&index| &self.nodes[index])
    }

    /// The JSON schema of its start-up context, if it declares one.
    pub fn context_schema(&self) -> Option<&Value> {
        self.context.as_ref().map(|context| &context.schema)
    }

    pub(crate) fn check_context(&self, context: &Value) -> serde_json::Result<()> {
        self.context.as_ref().map_or(Ok(()), |declared| (declared.check)(context))
    }

    /// The wording of one step, for one session.
    pub(crate) fn words<'a>(&'a self, node: &'a Node, session: &'a Session, today: Date) -> Words<'a> {
        Words { graph: self, node, session, today }
    }
}

/// Finds every step, breadth first.
fn walk(first: AnyStep) -> Result<Vec<(AnyStep, Definition)>, String> {
    let (mut found, mut steps) = (HashMap::new(), Vec::new());
    let mut waiting = std::collections::VecDeque::from([first]);
    while let Some(step) = waiting.pop_front() {
        match found.insert(step.name, step) {
            Some(other) if other.id == step.id => {}
            Some(other) => {
                return Err(format!(
                    "`{}` and `{}` are both stored as `{}`; give one another name with `#[step(name = \"...\")]`",
                    other.type_name, step.type_name, step.name
                ));
            }
            None => {
                check_name(step.name)?;
                let definition = (step.definition)();
                waiting.extend(&definition.next);
                steps.push((step, definition));
            }
        }
    }
    Ok(steps)
}

/// Names end up in URLs, diagrams and store keys.
fn check_name(name: &str) -> Result<(), String> {
    let plain = name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    if plain && (1..=64).contains(&name.len()) {
        return Ok(());
    }
    Err(format!("the name `{name}` must be 1 to 64 bytes of letters, digits, `_` and `-`"))
}

/// Renders a step's templates from a session.
pub(crate) struct Words<'a> {
    graph: &'a Graph,
    node: &'a Node,
    session: &'a Session,
    today: Date,
}

impl Words<'_> {
    /// The leading system message: the role, the step's prompt, and what the move there added.
    pub fn system(&self, ask: &str) -> Result<String, minijinja::Error> {
        let prompt = match &self.node.prompt {
            Some(prompt) => self.render(prompt, Some(self.node))?,
            None => format!("Ask the customer: {ask}\nPass the answer to a tool as soon as you have it.").into(),
        };
        let instruction = self.session.head.instruction.as_deref().unwrap_or_default();
        let parts = [&*self.render(&self.graph.role, None)?, &prompt, instruction];
        Ok(join(&parts, "\n\n"))
    }

    /// The step's question, or nothing.
    pub fn ask(&self) -> Result<std::borrow::Cow<'_, str>, minijinja::Error> {
        self.node.ask.as_ref().map_or(Ok("".into()), |ask| self.render(ask, Some(self.node)))
    }

    /// The reply of a turn that is cut short, which must not fail.
    pub fn apology(&self, ask: &str) -> String {
        let apology = self.render(&self.graph.apology, None).unwrap_or_else(|error| {
            tracing::error!(%error, "the apology cannot be rendered");
            APOLOGY.into()
        });
        join(&[&apology, ask], " ")
    }

    /// The fields of `own` come first, and hide the flow's variables of the same name.
    fn render<'t>(
        &self,
        template: &'t Template,
        own: Option<&Node>,
    ) -> Result<std::borrow::Cow<'t, str>, minijinja::Error> {
        let parse = |json: &Json| serde_json::from_str::<Value>(json.get()).unwrap_or_default();
        let state = |node: &Node| parse(node.state(&self.session.states));
        let fields = std::cell::LazyCell::new(|| own.map(state).unwrap_or_default());
        self.graph.wording.render(template, |name| match (name, self.graph.step(name)) {
            _ if own.is_some_and(|own| own.schema()["properties"].get(name).is_some()) => fields[name].clone(),
            (_, Some(node)) => state(node),
            ("today", _) => self.today.to_string().into(),
            ("context", _) => self.session.context.as_ref().map_or_else(|| json!({}), parse),
            _ => fields[name].clone(),
        })
    }
}

fn join(parts: &[&str], separator: &str) -> String {
    parts.iter().copied().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}
