//! The real router, in process.

use axum::body::Body;
use axum::http::Request;
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::harness::{Chat, add, say, to};

/// Sends a request such as `GET /healthz`, and gives the status and body of the response.
async fn ask(shop: &Chat, line: &str, headers: &[(&str, &str)], body: &str) -> (u16, Value) {
    let (method, path) = line.split_once(' ').unwrap();
    let request = Request::builder().method(method).uri(path.replace("ID", &shop.id));
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let router = staygo::http::loopback_router(shop.engine.clone());
    let response = router.oneshot(request.body(Body::from(body.to_owned())).unwrap()).await.unwrap();
    let status = response.status();
    assert!(status.is_success() || response.headers()["content-type"] == "application/problem+json");
    let body = axum::body::to_bytes(response.into_body(), usize::MAX).await.unwrap();
    (status.as_u16(), serde_json::from_slice(&body).unwrap_or_default())
}

#[tokio::test]
async fn a_conversation_runs_over_the_four_routes() {
    let mut shop = Chat::new().await;
    shop.model.script.push([say("Hello."), add("tea"), to("end"), say("Bye.")]);
    assert_eq!(ask(&shop, "GET /healthz", &[("host", "[::1]:3000")], "").await.0, 200);
    let (status, started) = ask(&shop, "POST /v1/flows/shop/sessions", &[("host", "localhost")], "").await;
    shop.id = started["session"].as_str().unwrap().into();
    let latency = &started["usage"]["latency_ms"];
    let usage = json!({ "calls": 1, "input_tokens": 0, "cached_tokens": 0, "output_tokens": 0, "latency_ms": latency, "cost": 0.0 });
    let expected = json!({ "session": shop.id, "reply": "Hello.", "step": "Cart", "status": "running", "turn": 1, "usage": usage });
    assert_eq!((status, started), (201, expected));

    let send = async |key| {
        ask(&shop, "POST /v1/sessions/ID/messages", &[("idempotency-key", key)], r#"{"message":"tea"}"#).await
    };
    let (status, answer) = send("k1").await;
    assert_eq!((status, &answer["status"], &answer["turn"]), (200, &json!("completed"), &json!(2)));
    assert_eq!((send("k1").await, send("k2").await.0), ((200, answer), 409));
    let (status, stored) = ask(&shop, "GET /v1/sessions/ID", &[], "").await;
    assert_eq!((status, &stored["flow"], &stored["state"]["Cart"]["items"]), (200, &json!("shop"), &json!(["tea"])));
}

#[tokio::test]
async fn every_error_is_a_problem_that_names_its_cause() {
    let shop = Chat::new().await;
    let (send, message) = ("POST /v1/sessions/ID/messages", |text: &str| json!({ "message": text }).to_string());
    for (line, body, expected, cause) in [
        ("POST /v1/flows/nope/sessions", "{}".into(), 404, "no flow `nope`"),
        ("GET /v1/sessions/nope", String::new(), 404, "no session `nope`"),
        ("GET /v1/sessions/%FF", String::new(), 400, "UTF-8"),
        ("GET /nope", String::new(), 404, "route"),
        ("DELETE /healthz", String::new(), 405, "method"),
        (send, "{".into(), 400, "EOF"),
        (send, r#"{"text":"hi"}"#.into(), 422, "unknown field `text`"),
        (send, message(""), 422, "empty"),
        (send, message(&"x".repeat(40_000)), 413, "32768"),
        (send, message(&"x".repeat(1_000_000)), 413, "limit"),
        (send, message("hi"), 502, "no reply left"),
    ] {
        let (status, problem) = ask(&shop, line, &[], &body).await;
        assert!(status == expected && problem["detail"].as_str().unwrap().contains(cause), "{line}: {problem}");
    }
    for foreign in [("host", "shop.example"), ("origin", "https://localhost.example"), ("origin", "null")] {
        assert_eq!(ask(&shop, "GET /v1/sessions/ID", &[foreign], "").await.0, 403);
    }
}
