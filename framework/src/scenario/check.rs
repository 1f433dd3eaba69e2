//! Holds an expectation against what a turn did.

use regex::Regex;
use serde_json::{Value, json};

use super::matcher::matches;
use super::stage::Played;
use super::witness::Witness;
use crate::session::{Record, Usage, audit};

pub(super) enum Check {
    Step {
        step: &'static str,
        present: bool,
    },
    Path(Vec<&'static str>),
    Status(String),
    Stayed(String),
    CutShort(bool),
    /// A part of the error with which the turn fails.
    Error(String),
    /// The labels of the reply's options.
    Choices(Vec<String>),
    Reply(Text),
    /// The turn's last request to the model.
    Request(Text),
    /// Rows that must be there in this order: each name, with a part of its detail.
    Audit(Vec<(String, String)>),
    /// One value, at a path of names from the step down.
    State {
        path: Vec<String>,
        value: Value,
    },
    Called {
        tool: String,
        arguments: Value,
        present: bool,
    },
    NeverStored(String),
    NeverSent(String),
    ModelCalls(u64),
    Tokens(u64),
    /// A criterion. Only a judge can tell.
    Judge(String),
}

pub(super) enum Text {
    Contains(String),
    Lacks(String),
    Pattern(Regex),
}

/// What a turn did, as read back from the store.
pub(super) struct Observed<'a> {
    pub played: &'a Played,
    /// The whole log so far.
    pub log: &'a [Record],
    pub witness: &'a Witness,
    pub usage: Usage,
}

pub(super) struct Mismatch {
    pub subject: String,
    pub expected: String,
    pub actual: String,
}

impl Mismatch {
    pub fn new(subject: impl ToString, expected: impl ToString, actual: impl ToString) -> Self {
        Self { subject: subject.to_string(), expected: expected.to_string(), actual: actual.to_string() }
    }
}

impl Text {
    fn mismatch(&self, subject: &str, actual: Option<&str>) -> Option<Mismatch> {
        let (holds, how, text) = match self {
            Self::Contains(text) => (actual.is_some_and(|it| contains(it, text)), "with", &**text),
            Self::Lacks(text) => (actual.is_some_and(|it| !contains(it, text)), "without", &**text),
            Self::Pattern(regex) => (actual.is_some_and(|it| regex.is_match(it)), "that matches", regex.as_str()),
        };
        (!holds)
            .then(|| Mismatch::new(subject, format!("a {subject} {how} {text:?}"), actual.unwrap_or("there was none")))
    }
}

impl Check {
    /// Whether it needs the text of the model's requests, which costs time to make.
    pub fn reads_requests(&self) -> bool {
        matches!(self, Self::Request(_) | Self::NeverSent(_))
    }

    pub fn mismatch(&self, Observed { played, log, witness, usage }: &Observed) -> Option<Mismatch> {
        let (answer, stored) = (played.result.as_ref().ok(), played.stored.as_ref());
        let rows = || audit(&log[played.first_record..]);
        let unless = |holds: bool, subject: &str, expected: &dyn ToString, actual: &dyn ToString| {
            (!holds).then(|| Mismatch::new(subject, expected.to_string(), actual.to_string()))
        };
        match self {
            Self::Step { step, present } => {
                let actual = stored.map_or("no session", |it| &it.step);
                let expected = if *present { (*step).into() } else { format!("any step but {step}") };
                unless((actual == *step) == *present, "step", &expected, &actual)
            }
            Self::Path(steps) => unless(
                played.path == *steps,
                "path",
                &format!("[{}]", steps.join(", ")),
                &format!("[{}]", played.path.join(", ")),
            ),
            Self::Status(status) => {
                let actual = stored.map_or("no session".into(), |it| it.status.to_string());
                unless(actual == *status, "status", status, &actual)
            }
            Self::Stayed(part) => {
                let reasons =
                    Vec::from_iter(rows().into_iter().filter(|it| it.name.starts_with("stay:")).map(|it| it.detail));
                let actual = if reasons.is_empty() { "no tool stayed".into() } else { reasons.join(" | ") };
                unless(
                    reasons.iter().any(|it| contains(it, part)),
                    "stayed",
                    &format!("a reason with {part:?}"),
                    &actual,
                )
            }
            Self::CutShort(cut) => {
                let why = answer.and_then(|answer| answer.cut_short);
                unless(
                    why.is_some() == *cut,
                    "cut_short",
                    cut,
                    &why.map_or("false".into(), |why| format!("true ({why})")),
                )
            }
            Self::Error(part) => Text::Contains(part.clone()).mismatch("failure", played.failure().as_deref()),
            Self::Choices(expected) => {
                let actual =
                    Vec::from_iter(answer.iter().flat_map(|it| &it.choices).map(|choice| choice.label.clone()));
                unless(actual == *expected, "choices", &format!("{expected:?}"), &format!("{actual:?}"))
            }
            Self::Reply(text) => text.mismatch("reply", answer.map(|answer| &*answer.reply)),
            Self::Request(text) => text.mismatch("request", witness.last_request().as_deref()),
            Self::Audit(expected) => {
                let all = rows();
                let mut rest = all.iter();
                let (name, part) = expected
                    .iter()
                    .find(|(name, part)| !rest.any(|row| row.name == *name && contains(&row.detail, part)))?;
                let shown = |name: &str, detail: &str| format!("{name} {detail}").trim_end().to_owned();
                let actual = Vec::from_iter(all.iter().map(|row| shown(&row.name, &row.detail))).join("\n");
                Some(Mismatch::new("audit", format!("after the rows before it, the row {}", shown(name, part)), actual))
            }
            Self::State { path, value } => {
                let step = stored.and_then(|stored| stored.state.get(&path[0])).unwrap_or(&Value::Null);
                let actual = path[1..].iter().try_fold(step, |outer, name| outer.is_object().then(|| &outer[name]));
                let shown = || actual.map_or("nothing: what holds it is null".into(), Value::to_string);
                (!matches(value, actual)).then(|| Mismatch::new(path.join("."), value, shown()))
            }
            Self::Called { tool, arguments, present } => {
                let is_found = played.ran.iter().any(|it| it.method == tool && matches(arguments, Some(&it.arguments)));
                let expected = format!("{} of {tool} {arguments}", if *present { "a call" } else { "no call" });
                let actual =
                    Vec::from_iter(played.ran.iter().map(|it| format!("{} {}", it.method, it.arguments))).join("\n");
                unless(
                    is_found == *present,
                    "called",
                    &expected,
                    &if actual.is_empty() { "no tool ran" } else { &actual },
                )
            }
            Self::NeverStored(text) => {
                let found =
                    log.iter().flat_map(|it| &it.events).map(|it| json!(it)).find(|event| holds_text(event, text))?;
                Some(Mismatch::new("never_stored", format!("nothing with {text:?}"), found))
            }
            Self::NeverSent(text) => {
                let found = witness.find_sent(|line| contains(line, text))?;
                Some(Mismatch::new("never_sent", format!("nothing with {text:?}"), found))
            }
            Self::ModelCalls(most) => {
                unless(usage.calls <= *most, "model calls", &format!("at most {most}"), &usage.calls)
            }
            Self::Tokens(most) => {
                unless(usage.tokens() <= *most, "tokens", &format!("at most {most}"), &usage.tokens())
            }
            Self::Judge(_) => None,
        }
    }
}

fn contains(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}

fn holds_text(value: &Value, part: &str) -> bool {
    match value {
        Value::String(text) => contains(text, part),
        Value::Array(items) => items.iter().any(|item| holds_text(item, part)),
        Value::Object(fields) => fields.values().any(|field| holds_text(field, part)),
        other => other.is_number() && other.to_string().contains(part),
    }
}
