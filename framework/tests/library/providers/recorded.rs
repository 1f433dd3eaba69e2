//! Recorded traffic, since made-up fixtures share their author's assumptions.

use serde_json::{Value, json};

use super::mock::{Mock, Served, greet};

/// Each line has `id`, `api`, `streamed`, `status`, `body` and `expect`.
#[tokio::test]
#[ignore = "needs a file of recorded replies in STAYGO_REPLIES"]
async fn recorded_replies() {
    let file = std::fs::read_to_string(std::env::var("STAYGO_REPLIES").unwrap()).unwrap();
    let (mock, mut random) = (Mock::new().await, fastrand::Rng::with_seed(1));
    let names = ["openai-chat", "openai", "anthropic"];
    let models =
        names.map(|name| mock.model_with(&format!("{name}:m"), &format!("providers.{name} = {{ tries = 1 }}"), None));
    let mut wrong = Vec::new();
    for line in file.lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        let (mut rest, mut pieces) = (row["body"].as_str().unwrap().as_bytes(), Vec::new());
        while !rest.is_empty() {
            let most = [3, 60, 2000][random.usize(..3)];
            pieces.push(rest.split_off(..random.usize(1..=most).min(rest.len())).unwrap().to_vec());
        }
        mock.serve([Served::Raw { status: row["status"].as_u64().unwrap() as u16, header: None, pieces }]);
        let model = &models[["chat", "responses", "anthropic"].iter().position(|api| row["api"] == *api).unwrap()];
        let actual = match greet(&**model, row["streamed"] == true).await {
            Err(error) if error.message.starts_with(&format!("HTTP {}", row["status"])) || row["status"] == 200 => {
                json!({ "outcome": "error" })
            }
            Err(error) => json!(error.message),
            Ok(answer) if answer.truncated => json!({ "outcome": "truncated" }),
            Ok(answer) => {
                let arguments = |text: &str| {
                    if ["", "null"].contains(&text) {
                        json!({})
                    } else {
                        serde_json::from_str(text).unwrap_or(json!(text))
                    }
                };
                let calls = Value::from_iter(
                    answer
                        .calls
                        .iter()
                        .map(|call| json!({ "name": call.tool, "arguments": arguments(&call.arguments) })),
                );
                json!({ "outcome": "ok", "text": answer.text, "calls": calls })
            }
        };
        if actual != row["expect"] {
            wrong.push(format!("{}: expected {}, got {actual}", row["id"], row["expect"]));
        }
    }
    println!(
        "{} of {} recorded replies give the expected result",
        file.lines().count() - wrong.len(),
        file.lines().count()
    );
    assert!(wrong.is_empty() && !file.is_empty(), "{wrong:#?}");
}
