//! What providers really send.

use serde_json::{Value, json};
use staygo::model::Completion;
use staygo::session::Outcome::{Refused, Told};

use super::answers::says;
use super::mock::{KEY, Mock, Served, events, greet, raw};
use crate::harness::Chat;

const ONCE: &str = "providers.groq.tries = 1\nproviders.openai.tries = 1\nproviders.anthropic.tries = 1";

fn delta(calls: Value) -> Value {
    json!({ "choices": [{ "delta": { "tool_calls": calls } }] })
}

fn piece(index: Option<u8>, id: &str, name: Option<&str>, arguments: &str) -> Value {
    delta(json!([{ "index": index, "id": id, "function": { "name": name, "arguments": arguments } }]))
}

fn stream(frames: impl IntoIterator<Item = Value>) -> String {
    events(frames.into_iter().chain([json!({ "choices": [{ "delta": {}, "finish_reason": "stop" }] })]))
}

fn summary(Completion { text, calls, .. }: Completion) -> String {
    calls.iter().fold(text, |so_far, call| format!("{so_far}{}({})", call.tool, call.arguments))
}

#[tokio::test]
async fn odd_but_whole_answers_are_read_as_usual() {
    let mock = Mock::new().await;
    let whole = |message: Value, reason: &str| {
        json!({ "service_tier": "on_demand", "choices": [{ "message": message, "finish_reason": reason }] }).to_string()
    };
    let text = |text: &str| json!({ "choices": [{ "delta": { "content": text }, "finish_reason": "" }] });
    let (a, zero) = (Some("a"), Some(0));
    for (body, expected) in [
        (whole(json!({ "content": "Hi" }), ""), "Hi"),
        (whole(json!({ "content": [{ "type": "thinking" }, { "type": "text", "text": "Hi" }] }), "eos_token"), "Hi"),
        (
            whole(json!({ "tool_calls": [{ "function": { "name": "a", "arguments": { "n": 1 } } }] }), "stop"),
            r#"a({"n":1})"#,
        ),
        (whole(json!({ "content": null, "refusal": "No." }), "stop"), "No."),
        (stream([piece(None, "", a, "{}"), piece(None, "", Some("b"), "{"), piece(None, "", None, "}")]), "a({})b({})"),
        (stream([piece(zero, "1", a, r#"{"n":1}"#), piece(zero, "2", a, r#"{"n":2}"#)]), r#"a({"n":1})a({"n":2})"#),
        (stream([piece(zero, "1", a, ""), piece(zero, "2", a, "")]), "a()a()"),
        (
            stream([piece(zero, "1", a, ""), piece(zero, "2", a, r#"{"n":{}"#), piece(zero, "3", a, "}")]),
            r#"a({"n":{}})"#,
        ),
        (
            stream([piece(zero, "1", a, "{"), piece(zero, "2", None, r#""n":1"#), piece(zero, "3", Some(""), "}")]),
            r#"a({"n":1})"#,
        ),
        (
            stream([
                piece(zero, "1", a, "["),
                piece(Some(1), "2", a, "{"),
                piece(zero, "", None, "]"),
                piece(Some(1), "", None, "}"),
            ]),
            "a([])a({})",
        ),
        (
            format!(
                ": hi\r\n\r\ndata:\n\n{}",
                stream([json!({ "choices": [] }), json!({ "choices": [{}] }), text("Zoë "), text("😀")])
            ),
            "Zoë 😀",
        ),
        (events([text("Hi")]) + "data: [DONE]", "Hi"),
    ] {
        for streamed in [false, true] {
            // One byte at a time splits every character that can be split.
            mock.serve([Served::Raw {
                status: 200,
                header: None,
                pieces: body.bytes().map(|byte| vec![byte]).collect(),
            }]);
            assert_eq!(greet(&*mock.model_with("groq:m", ONCE, None), streamed).await.map(summary).unwrap(), expected);
        }
    }
}

#[tokio::test]
async fn an_error_in_any_shape_is_given_in_the_servers_words_and_without_the_key() {
    let mock = Mock::new().await;
    let half = json!({ "choices": [{ "delta": { "content": "Half" } }] });
    let half_responses = json!({ "type": "response.output_text.delta", "delta": "Half" });
    let half_messages = json!({ "type": "content_block_delta", "delta": { "text": "Half" } });
    let failed =
        json!({ "type": "response.failed", "response": { "error": { "code": "server_error", "message": "Oops" } } });
    let ended = |reason| raw(200, events([half.clone(), json!({ "choices": [{ "finish_reason": reason }] })]));
    let filtered =
        json!({ "output": [], "status": "incomplete", "incomplete_details": { "reason": "content_filter" } });
    let overloaded = json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } });
    for (model, served, expected) in [
        (
            "groq:m",
            raw(200, json!({ "error": { "code": 429, "message": "Slow down" } })),
            "inside HTTP 200: Slow down (429)",
        ),
        ("groq:m", raw(200, events([half.clone(), json!({ "error": "Gone" })])), "Gone"),
        ("groq:m", raw(200, events([half.clone()])), "stopped before its end"),
        ("groq:m", raw(200, events([half.clone()]) + "data: {\"choi"), "stopped before its end"),
        ("groq:m", raw(200, json!({ "choices": [] })), "no choices"),
        ("groq:m", ended("abort"), "ended with `abort`"),
        ("groq:m", ended("content_filter"), "would not answer"),
        ("openai:m", raw(200, filtered), "would not answer"),
        ("anthropic:m", raw(200, json!({ "content": [], "stop_reason": "refusal" })), "would not answer"),
        ("groq:m", raw(200, "<html>"), "not JSON: <html>"),
        ("groq:m", raw(400, json!([{ "error": { "message": "In a list" } }])), "HTTP 400: In a list"),
        ("groq:m", raw(422, json!({ "object": "error", "message": "Bare" })), "HTTP 422: Bare"),
        ("groq:m", raw(502, format!("Bad gateway for {KEY}")), "HTTP 502: Bad gateway for [key]"),
        (
            "groq:m",
            Served::Raw { status: 307, header: Some(("location", "/groq/elsewhere")), pieces: vec![] },
            "HTTP 307",
        ),
        ("groq:m", raw(200, format!("{{\"x\":\"{}", "x".repeat(17 << 20))), "limit of 16 MiB"),
        (
            "groq:m",
            Served::Raw {
                status: 200,
                header: None,
                pieces: vec![events([json!({ "x": "x".repeat(1 << 20) })]).into(); 17],
            },
            "limit of 16 MiB",
        ),
        ("openai:m", raw(200, events([half_responses.clone(), failed])), "Oops"),
        ("openai:m", raw(200, events([half_responses])), "stopped before its end"),
        ("anthropic:m", raw(200, events([half_messages.clone(), overloaded])), "Overloaded (overloaded_error)"),
        ("anthropic:m", raw(200, events([half_messages])), "stopped before its end"),
    ] {
        mock.serve([served]);
        let error = greet(&*mock.model_with(model, ONCE, None), true).await.unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("the model {model} failed: ")) && error.contains(expected),
            "{expected}: {error}"
        );
    }
}

#[tokio::test]
async fn an_answer_ends_at_its_last_frame_though_the_connection_stays_open() {
    let mock = Mock::new().await;
    let message = |phase, text| json!({ "type": "message", "phase": phase, "content": [{ "text": text }] });
    let output = [message("commentary", "Let me think."), message("final_answer", "Hi")];
    let responses = events([json!({ "type": "response.completed", "response": { "output": output } })]);
    let delta = json!({ "type": "content_block_delta", "delta": { "text": "Hi" } });
    for (model, body) in [("openai", responses), ("anthropic", events([delta, json!({ "type": "message_stop" })]))] {
        mock.serve([Served::Stalling(body)]);
        let model = mock.model_with(&format!("{model}:m"), &format!("providers.{model}.total_seconds = 5"), None);
        assert_eq!(greet(&*model, false).await.unwrap().text, "Hi");
    }
}

#[tokio::test]
async fn a_call_that_was_mended_is_not_replayed_as_it_came() {
    let (mock, chat) = (Mock::new().await, Chat::new().await);
    let broken = json!({ "type": "function_call", "call_id": "c1", "name": "add", "arguments": r#"{"item":"# });
    let output = json!([{ "type": "reasoning", "encrypted_content": "sealed" }, broken]);
    mock.serve([raw(200, json!({ "output": output })), says("Again?")]);
    chat.engine.clone().with_model(mock.model("openai:m")).send(&chat.id, "hi").await.unwrap();
    let sent = mock.last()["input"].as_array().unwrap().iter().find(|item| item["type"] == "function_call").cloned();
    assert_eq!(sent.unwrap()["arguments"], "{}");
}

#[tokio::test]
async fn missing_ids_are_minted_and_only_whole_arguments_run() {
    let (mock, chat) = (Mock::new().await, Chat::new().await);
    let call = |name: &str, arguments: Value| json!({ "id": "", "function": { "name": name, "arguments": arguments } });
    let made = [
        call("find", json!("")),
        call("find", Value::Null),
        call("find", json!("null")),
        call("add", json!(r#"{"item":"#)),
    ];
    let answer = |calls: &[Value]| raw(200, json!({ "choices": [{ "message": { "tool_calls": calls } }] }));
    mock.serve([answer(&made), answer(&[call("multi_tool_use.parallel", json!("{}"))]), says("Done.")]);
    chat.engine.clone().with_model(mock.model("openai-chat:m")).send(&chat.id, "hi").await.unwrap();
    assert_eq!(chat.outcomes().await, [Told, Told, Told, Refused, Refused]);
}

#[tokio::test]
async fn half_a_reply_is_never_stored() {
    let (mock, chat) = (Mock::new().await, Chat::new().await);
    mock.serve([raw(200, events([json!({ "choices": [{ "delta": { "content": "Half" } }] })]))]);
    let before = chat.stored().await;
    assert!(chat.engine.clone().with_model(mock.model_with("groq:m", ONCE, None)).send(&chat.id, "hi").await.is_err());
    assert_eq!(chat.stored().await, before);
}
