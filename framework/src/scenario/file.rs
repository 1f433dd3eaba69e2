//! Reads a scenario file, and checks it against its flow before anything runs.

use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use serde_json::{Value, json};

use super::BadScenario;
use super::cause::Cause;
use super::expect::{self, Expectation};
use super::value::{Misfit, is_set, to_json};
use super::yaml::{self, Fault, Kind, Node};
use crate::flow::shape::Shape;
use crate::model::Completion;
use crate::{Flows, Graph};

const MAX_BYTES: u64 = 8 << 20;

/// One conversation, with what is expected after each turn.
pub struct Scenario {
    pub(super) path: PathBuf,
    pub(super) flow: String,
    pub(super) today: Option<Date>,
    pub(super) context: Option<Value>,
    pub(super) locale: Option<String>,
    pub(super) turns: Vec<Turn>,
}

pub(super) struct Turn {
    pub line: usize,
    pub cause: Cause,
    /// Whether the engine restarts before it.
    pub restart: bool,
    pub script: Option<Vec<Completion>>,
    pub expectations: Vec<Expectation>,
}

impl Scenario {
    /// Reads the file at `path`. Any key, step or state field that `flows` does not have is an error.
    pub fn read(path: &Path, flows: &Flows) -> Result<Self, BadScenario> {
        let file = std::fs::File::open(path).map_err(|error| BadScenario::new(path, error))?;
        if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
            return Err(BadScenario::new(path, "the file is larger than 8 MiB"));
        }
        let text = std::io::read_to_string(file.take(MAX_BYTES)).map_err(|error| BadScenario::new(path, error))?;
        yaml::parse(&text)
            .and_then(|root| Self::parse(path, &root, flows))
            .map_err(|Fault { line, message }| BadScenario { path: path.into(), line: Some(line), message })
    }

    /// The file that it was read from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn parse(path: &Path, root: &Node, flows: &Flows) -> Result<Self, Fault> {
        let [flow, today, context, locale, turns] = root.fields(["flow", "today", "context", "locale", "turns"])?;
        let flow = flow.ok_or_else(|| root.fault("`flow` is missing"))?;
        let graph = flows.get(flow.text()?).map_err(|error| flow.fault(error.to_string()))?;
        let today = today.map(|day| day.text()?.parse().map_err(|_| day.fault("write the date as YYYY-MM-DD")));
        let context_shape = graph.context_schema().map_or_else(Shape::anything, Shape::new);
        let context = context.map(|context| to_json(context, &context_shape, Misfit::Refuse));
        let listed = turns.ok_or_else(|| root.fault("`turns` is missing"))?;
        let turns: Vec<Turn> = listed.items().iter().map(|turn| Turn::parse(turn, graph)).collect::<Result<_, _>>()?;
        if let Some(silent) = turns.iter().skip(1).find(|turn| matches!(turn.cause, Cause::Opening)) {
            return Err(Fault { line: silent.line, message: "only the first turn can do without `user`".into() });
        }
        if let Some(first) = turns.first().filter(|turn| !matches!(turn.cause, Cause::Opening | Cause::User(_))) {
            return Err(Fault { line: first.line, message: "the first turn can only have `user`, or nothing".into() });
        }
        if turns.iter().all(|turn| turn.expectations.is_empty()) {
            return Err(listed.fault("no turn has an expectation, so the scenario could not fail; add `expect`"));
        }
        Ok(Self {
            path: path.into(),
            flow: graph.name().into(),
            today: today.transpose()?,
            context: context.transpose()?,
            locale: locale.map(Node::text).transpose()?.map(String::from),
            turns,
        })
    }
}

impl Turn {
    fn parse(node: &Node, graph: &Graph) -> Result<Self, Fault> {
        let [user, choose, operator, event, restart, model, expect] =
            node.fields(["user", "choose", "operator", "event", "restart", "model", "expect"])?;
        let script = model.map(|replies| replies.items().iter().map(|reply| parse_reply(reply, graph)).collect());
        Ok(Self {
            line: node.line,
            cause: Cause::parse([user, choose, operator, event], graph)?,
            restart: restart.map_or(Ok(false), is_set)?,
            script: script.transpose()?,
            expectations: expect.map_or(Ok(Vec::new()), |expect| expect::parse(expect, graph))?,
        })
    }
}

/// `call` is a tool's name, a map of tools to their arguments, or a list of either.
fn parse_reply(node: &Node, graph: &Graph) -> Result<Completion, Fault> {
    let [say, calls, value] = node.fields(["say", "call", "value"])?;
    match value {
        Some(value) if say.or(calls).is_some() => return Err(value.fault("`value` is a whole reply of its own")),
        Some(value) => return Ok(Completion::value(to_json(value, &Shape::anything(), Misfit::Keep)?)),
        None => {}
    }
    let mut reply = Completion::say(say.map_or(Ok(""), Node::text)?);
    for call in calls.map_or(&[][..], Node::items) {
        if let Kind::Scalar { text: tool, .. } = &call.kind {
            reply = reply.and_call(tool.as_ref(), json!({}));
            continue;
        }
        for (tool, arguments) in call.entries()? {
            // Which step will be current is not known yet, so every tool of this name has a say in the types.
            let tool = tool.text()?;
            let specs = graph.steps().iter().flat_map(|step| step.tools()).filter(|spec| spec.name == tool);
            let schemas: Vec<&Value> = specs.map(|spec| &spec.parameters).collect();
            reply = reply.and_call(tool, to_json(arguments, &Shape::any_of(&schemas), Misfit::Keep)?);
        }
    }
    Ok(reply)
}
