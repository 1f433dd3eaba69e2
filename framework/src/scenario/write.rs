//! Writes a scenario file.

use serde_json::{Value, json};

use super::cause::Cause;
use crate::model::Completion;
use crate::session::Act;

/// `file` has the keys of a scenario. Each value is written as JSON, which YAML reads as it is.
pub(super) fn yaml(comment: &str, file: Value) -> String {
    let lines = |fields: Value, indent: &str| {
        let fields = without_nulls(fields).as_object_mut().map(std::mem::take).unwrap_or_default();
        Vec::from_iter(fields.iter().map(|(key, value)| format!("{key}: {}", inline(value)))).join(indent)
    };
    let mut head = file;
    let turns = head["turns"].take().as_array_mut().map(std::mem::take).unwrap_or_default();
    let turns = turns.into_iter().map(|turn| match lines(turn, "\n    ") {
        lines if lines.is_empty() => "  - {}\n".into(),
        lines => format!("  - {lines}\n"),
    });
    format!("# {}\n{}\nturns:\n{}", escaped(comment), lines(head, "\n"), String::from_iter(turns))
}

fn inline(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Array(items) => format!("[{}]", joined(items.iter().map(inline).collect())),
        Value::Object(fields) => {
            format!(
                "{{{}}}",
                joined(fields.iter().map(|(key, it)| format!("{}: {}", inline(&json!(key)), inline(it))).collect())
            )
        }
        other => escaped(&other.to_string()),
    }
}

/// JSON leaves some characters as they are that YAML takes for line breaks, or refuses.
fn escaped(text: &str) -> String {
    let is_special =
        |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    text.chars().map(|c| if is_special(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

pub(super) fn without_nulls(mut fields: Value) -> Value {
    fields.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    fields
}

/// A turn with just its cause.
pub(super) fn turn(cause: &Cause) -> Value {
    match cause {
        Cause::Opening => json!({}),
        Cause::User(text) => json!({ "user": text }),
        Cause::Choose(label) => json!({ "choose": label }),
        Cause::Approve | Cause::Act(Act::Approve { .. }) => json!({ "operator": "approve" }),
        Cause::Deny(reason) | Cause::Act(Act::Deny { reason, .. }) => json!({ "operator": { "deny": reason } }),
        Cause::Act(Act::TakeOver { reason }) => json!({ "operator": { "take_over": reason } }),
        Cause::Act(Act::Write { text }) => json!({ "operator": { "write": text } }),
        Cause::Act(Act::Resume { step }) => json!({ "operator": { "resume": step } }),
        Cause::Act(Act::Deliver { event, value }) => json!({ "event": { event: value } }),
    }
}

pub(super) fn script(replies: &[Completion]) -> Value {
    let reply = |Completion { text, calls, .. }: &Completion| {
        let calls = calls
            .iter()
            .map(|it| json!({ &it.tool: serde_json::from_str::<Value>(&it.arguments).unwrap_or_default() }));
        match Vec::from_iter(calls) {
            calls if calls.is_empty() => json!({ "say": text }),
            calls => json!({ "call": calls }),
        }
    };
    if replies.is_empty() { Value::Null } else { replies.iter().map(reply).collect() }
}
