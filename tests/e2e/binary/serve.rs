//! `serve`, killed under load.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::harness::Demo;

async fn post(url: String, message: &str) -> reqwest::Result<Value> {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
    client.post(url).json(&json!({ "message": message })).send().await?.error_for_status()?.json().await
}

#[tokio::test]
async fn no_acknowledged_turn_is_lost_when_the_server_is_killed() {
    let demo = Demo::new();
    let (mut server, mut url) = demo.serve("offline");
    let mut sessions = Vec::new();
    for _ in 0..8 {
        let answer = post(format!("{url}/v1/flows/profile/sessions"), "Ada Lovelace").await.unwrap();
        sessions.push((answer["session"].as_str().unwrap().to_owned(), 1));
    }
    for _ in 0..5 {
        let (answered, mut users) = (Arc::new(Semaphore::new(0)), tokio::task::JoinSet::new());
        for (id, mut acknowledged) in sessions {
            let (url, answered) = (format!("{url}/v1/sessions/{id}/messages"), answered.clone());
            users.spawn(async move {
                for _ in 0..1000 {
                    match post(url.clone(), "soon").await {
                        Ok(answer) => {
                            assert!(
                                answer["turn"].as_u64() > Some(acknowledged) && answer["step"] == "DobStep",
                                "{answer}"
                            );
                            acknowledged = answer["turn"].as_u64().unwrap();
                            answered.add_permits(1);
                        }
                        Err(error) => {
                            assert!(!error.is_status(), "{error}");
                            break;
                        }
                    }
                }
                (id, acknowledged)
            });
        }
        tokio::select! {
            _ = answered.acquire_many(50) => drop(server),
            early = users.join_next() => panic!("a user stopped early: {early:?}"),
        }
        sessions = users.join_all().await;
        (server, url) = demo.serve("offline");
    }
}
