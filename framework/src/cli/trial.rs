//! `check --model`: tries a model for real, at each thing that flows need of it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::{Value, json};

use super::print;
use crate::model::{Call, Completion, Message, Model, Request, Sink, ToolSpec};
use crate::session::Outcome;
use crate::transcript::printable;

#[derive(Default)]
struct Pieces(AtomicUsize);

impl Sink for Pieces {
    fn text(&self, piece: &str) {
        self.0.fetch_add(usize::from(!piece.is_empty()), Relaxed);
    }

    fn discard(&self) {
        self.0.store(0, Relaxed);
    }
}

/// A name, a request, and how to tell that its answer is right.
type Trial<'a> = (&'a str, Request<'a>, &'a dyn Fn(&Completion) -> bool);

/// Gives whether everything worked.
pub(super) async fn run(model: &dyn Model) -> bool {
    let object = |name: &str, kind: &str| json!({ "type": "object", "properties": { name: { "type": kind } }, "required": [name] });
    let tools = &[&ToolSpec::new("temperature", "Get the temperature in a city.", object("city", "string"))];
    let calls = &[Call { id: "call_1".into(), tool: "temperature".into(), arguments: r#"{"city":"Oslo"}"#.into() }];
    let weather = &[
        Message::User("What is the temperature in Oslo?"),
        Message::Assistant { text: "", calls, opaque: None },
        Message::Result { call: "call_1", outcome: Outcome::Told, text: "It is 17 degrees." },
    ];
    let plain =
        Request { system: "Be brief.", messages: &[Message::User("Greet me in five words.")], ..Request::default() };
    let (pieces, schema) = (Pieces::default(), object("value", "integer"));
    let sum = Request {
        system: r#"Answer with only a JSON object, as {"value": NUMBER}."#,
        messages: &[Message::User("What is 2 + 3?")],
        output: Some(&schema),
        ..plain
    };
    let field = |json: &str, name: &str| serde_json::from_str::<Value>(json).unwrap_or_default()[name].clone();

    let trials: [Trial; 5] = [
        ("plain reply", plain, &|answer| !answer.text.trim().is_empty()),
        ("tool call", Request { messages: &weather[..1], tools, ..plain }, &|answer| {
            answer.calls.iter().any(|call| call.tool == "temperature" && field(&call.arguments, "city").is_string())
        }),
        ("tool result", Request { messages: weather, tools, ..plain }, &|answer| answer.text.contains("17")),
        ("streaming", Request { sink: Some(&pieces), ..plain }, &|_| pieces.0.load(Relaxed) > 1),
        ("structured output", sum, &|answer| field(&answer.text, "value").is_number()),
    ];
    let mut all_work = true;
    for (name, request, works) in trials {
        let began = std::time::Instant::now();
        let fault = match model.complete(request).await {
            Ok(answer) if works(&answer) && !answer.truncated => None,
            Ok(Completion { text, calls, .. }) => Some(format!("it answered {text:?}, with {} calls", calls.len())),
            Err(error) => Some(error.to_string()),
        };
        all_work &= fault.is_none();
        let verdict =
            fault.map_or(format!("works ({:.1?})", began.elapsed()), |fault| format!("FAILS: {}", printable(&fault)));
        _ = print(format_args!("{name:<18} {verdict}"));
    }
    all_work
}
