//! What a turn can be expected to have done.

use serde_json::Value;

use super::value::{Misfit, is_set, to_json};
use super::yaml::{Fault, Kind, Node};
use crate::flow::shape::Shape;
use crate::session::AuditRow;
use crate::{Answer, Graph, Snapshot};

pub(super) struct Expectation {
    pub line: usize,
    pub check: Check,
}

pub(super) enum Check {
    Step(String),
    Status(String),
    Stayed(String),
    CutShort(bool),
    /// The labels of the reply's options.
    Choices(Vec<String>),
    /// Text in the turn's last request to the model.
    Request {
        text: String,
        present: bool,
    },
    /// Rows that must be there in this order: each name, with a part of its detail.
    Audit(Vec<(String, String)>),
    Reply {
        text: String,
        present: bool,
    },
    /// One value, at a path of names from the step down.
    State {
        path: Vec<String>,
        value: Value,
    },
}

/// What a turn did, as read back from the store.
pub(super) struct Observed<'a> {
    pub answer: &'a Answer,
    pub stored: &'a Snapshot,
    pub audit: &'a [AuditRow],
    /// The system message and history of the turn's last model call.
    pub request: Option<String>,
}

pub(super) struct Mismatch {
    pub subject: String,
    pub expected: String,
    pub actual: String,
}

pub(super) fn parse(node: &Node, graph: &Graph) -> Result<Vec<Expectation>, Fault> {
    let [step, status, stayed, cut_short, reply, request, choices, state, audit] =
        node.fields(["step", "status", "stayed", "cut_short", "reply", "request", "choices", "state", "audit"])?;
    let steps = graph.steps().iter().map(|step| step.name());
    let mut all = Vec::new();
    let mut add = |node: &Node, check| all.push(Expectation { line: node.line, check });
    if let Some(step) = step {
        add(step, Check::Step(step.one_of("step", steps.clone())?.into()));
    }
    if let Some(status) = status {
        add(status, Check::Status(status.one_of("status", ["running", "waiting", "completed", "failed"])?.into()));
    }
    if let Some(reason) = stayed {
        add(reason, Check::Stayed(phrase(reason)?));
    }
    if let Some(cut) = cut_short {
        add(cut, Check::CutShort(is_set(cut)?));
    }
    for (node, is_reply) in reply.map(|it| (it, true)).into_iter().chain(request.map(|it| (it, false))) {
        for (texts, present) in node.fields(["contains", "lacks"])?.into_iter().zip([true, false]) {
            for node in texts.map_or(&[][..], Node::items) {
                let text = phrase(node)?;
                add(node, if is_reply { Check::Reply { text, present } } else { Check::Request { text, present } });
            }
        }
    }
    if let Some(labels) = choices {
        add(labels, Check::Choices(labels.items().iter().map(phrase).collect::<Result<_, _>>()?));
    }
    if let Some(rows) = audit.filter(|rows| !rows.items().is_empty()) {
        add(rows, Check::Audit(rows.items().iter().map(audit_row).collect::<Result<_, _>>()?));
    }
    for (step, fields) in state.map_or(Ok(&[][..]), Node::entries)? {
        let node = graph.step(step.text()?).ok_or_else(|| step.unknown("step", steps.clone()))?;
        let expected = to_json(fields, &Shape::new(node.schema()), Misfit::Refuse)?;
        if !fields.entries()?.is_empty() {
            leaves(fields, expected, vec![node.name().into()], &mut add);
        }
    }
    Ok(all)
}

/// A row's name, or `{NAME: part of its detail}`.
fn audit_row(row: &Node) -> Result<(String, String), Fault> {
    match row.entries() {
        Ok([(name, detail)]) => Ok((phrase(name)?, phrase(detail)?)),
        _ => Ok((phrase(row)?, String::new())),
    }
}

/// Text to look for. Empty text is in everything, so it could not fail.
fn phrase(node: &Node) -> Result<String, Fault> {
    Some(node.text()?.trim())
        .filter(|text| !text.is_empty())
        .map(String::from)
        .ok_or_else(|| node.fault("this text is empty"))
}

/// Splits nested fields into one check each, so that a failure points at its own line.
fn leaves(node: &Node, value: Value, path: Vec<String>, add: &mut impl FnMut(&Node, Check)) {
    match (&node.kind, value) {
        (Kind::Map(entries), Value::Object(fields)) if !fields.is_empty() => {
            for ((_, node), (name, value)) in entries.iter().zip(fields) {
                leaves(node, value, [&path[..], &[name]].concat(), add);
            }
        }
        (_, value) => add(node, Check::State { path, value }),
    }
}

impl Check {
    pub fn mismatch(&self, Observed { answer, stored, audit, request }: &Observed) -> Option<Mismatch> {
        let (holds, subject, expected, actual) = match self {
            Self::Step(step) => (stored.step == *step, "step".into(), step.clone(), stored.step.clone()),
            Self::Status(status) => {
                (stored.status.to_string() == *status, "status".into(), status.clone(), stored.status.to_string())
            }
            Self::Stayed(part) => {
                let stays = audit.iter().filter(|row| row.name.starts_with("stay:"));
                let reasons: Vec<&str> = stays.map(|row| row.detail.as_str()).collect();
                let actual = if reasons.is_empty() { "no tool stayed".into() } else { reasons.join(" | ") };
                let holds = reasons.iter().any(|reason| contains(reason, part));
                (holds, "stayed".into(), format!("a reason with {part:?}"), actual)
            }
            Self::Audit(expected) => {
                let mut rows = audit.iter();
                let missing = expected
                    .iter()
                    .find(|(name, part)| !rows.any(|row| row.name == *name && contains(&row.detail, part)));
                let shown = |name: &str, detail: &str| format!("{name} {detail}").trim_end().to_owned();
                let actual =
                    audit.iter().map(|row| shown(&row.name, &row.detail)).collect::<Vec<_>>().join("\n            ");
                let expected = missing.map(|(name, part)| format!("in its place, the row {}", shown(name, part)));
                (missing.is_none(), "audit".into(), expected.unwrap_or_default(), actual)
            }
            Self::Choices(expected) => {
                let actual = Vec::from_iter(answer.choices.iter().map(|choice| choice.label.clone()));
                (actual == *expected, "choices".into(), format!("{expected:?}"), format!("{actual:?}"))
            }
            Self::Request { text, present } => {
                let expected = format!("a request {} {text:?}", if *present { "with" } else { "without" });
                let holds = request.as_ref().is_some_and(|request| contains(request, text) == *present);
                (holds, "request".into(), expected, request.clone().unwrap_or("the model was not called".into()))
            }
            Self::CutShort(cut) => {
                let actual = answer.cut_short.map_or("false".into(), |why| format!("true ({why})"));
                (answer.cut_short.is_some() == *cut, "cut_short".into(), cut.to_string(), actual)
            }
            Self::Reply { text, present } => {
                let expected = format!("a reply {} {text:?}", if *present { "with" } else { "without" });
                (contains(&answer.reply, text) == *present, "reply".into(), expected, answer.reply.clone())
            }
            Self::State { path, value } => {
                let step = stored.state.get(&path[0]).unwrap_or(&Value::Null);
                // A field of something that is not there is not `null`: that would pass with nothing stored.
                let actual = path[1..].iter().try_fold(step, |outer, name| outer.is_object().then(|| &outer[name]));
                let shown = actual.map_or("nothing: what holds it is null".into(), Value::to_string);
                (actual.is_some_and(|actual| is_subset(value, actual)), path.join("."), value.to_string(), shown)
            }
        };
        (!holds).then_some(Mismatch { subject, expected, actual })
    }
}

fn contains(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}

/// Objects may have more fields than expected. Lists must have just the items expected.
fn is_subset(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::Object(fields), Value::Object(_)) => fields.iter().all(|(name, field)| is_subset(field, &actual[name])),
        (Value::Array(expected), Value::Array(actual)) => {
            expected.len() == actual.len() && expected.iter().zip(actual).all(|(one, other)| is_subset(one, other))
        }
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => one.as_f64() == other.as_f64(),
        _ => expected == actual,
    }
}
