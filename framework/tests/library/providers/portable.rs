//! A stored session moves between providers, and opaque data goes only home.

use futures_util::StreamExt;
use serde_json::json;
use staygo::session::Act;
use staygo::store::SledStore;
use staygo::{Anchor, Limits};

use super::answers::{calls, says};
use super::mock::Mock;
use crate::harness::{Chat, add, say};
use crate::shop::Bank;

pub const PRESETS: [&str; 12] = [
    "openai",
    "openai-chat",
    "azure",
    "anthropic",
    "gemini",
    "mistral",
    "groq",
    "deepseek",
    "openrouter",
    "ollama",
    "vllm",
    "llamacpp",
];

#[tokio::test]
async fn one_conversation_passes_through_every_provider_twice_with_a_restart_between() {
    let (mock, folder) = (Mock::new().await, tempfile::tempdir().unwrap());
    let limits = Limits { window: 200, ..Limits::default() };
    let id = Chat::with(limits.clone(), SledStore::open(folder.path()).unwrap()).await.id;
    for (number, provider) in PRESETS.into_iter().chain(PRESETS).enumerate() {
        let chat = Chat::resume(limits.clone(), SledStore::open(folder.path()).unwrap(), Bank::default(), id.clone());
        let call_id = [format!("call_abc_{number}"), format!("functions.add:{number}"), "x".repeat(50 + number)];
        mock.serve([calls(&call_id[number % 3], "add", json!({ "item": provider })), says("Added.")]);
        let send = chat.engine.clone().with_model(mock.model(&format!("{provider}:m"))).send(&id, "more");
        if number < PRESETS.len() {
            send.await.unwrap();
        } else {
            send.stream().for_each(async |update| drop(update.unwrap())).await;
        }
        assert_eq!(chat.items().await[number], provider);
    }
}

#[tokio::test]
async fn every_provider_takes_a_history_with_an_operator_in_it() {
    let (mock, chat) = (Mock::new().await, Chat::new().await);
    for provider in PRESETS {
        let engine = chat.engine.clone().with_model(mock.model(&format!("{provider}:m")));
        engine.act(&chat.id, Act::TakeOver { reason: "Upset".into() }).await.unwrap();
        for _ in 0..2 {
            engine.send(&chat.id, "hello?").await.unwrap();
        }
        engine.act(&chat.id, Act::Write { text: "Sorry!".into() }).await.unwrap();
        mock.serve([calls("c1", "find", json!({})), says("Back.")]);
        assert_eq!(engine.act(&chat.id, Act::Resume { step: "Cart".into() }).await.unwrap().reply, "Back.");
    }
}

#[tokio::test]
async fn opaque_data_outlives_a_restart_and_returns_only_to_its_own_model() {
    for (provider, streamed) in
        ["openai", "anthropic", "gemini", "deepseek"].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let (mock, folder) = (Mock::new().await, tempfile::tempdir().unwrap());
        let chat = Chat::with(Limits::default(), SledStore::open(folder.path()).unwrap()).await;
        mock.serve([calls("c1", "find", json!({})), says("One."), says("Two."), says("Three.")]);
        let send = chat.engine.clone().with_model(mock.model(&format!("{provider}:m"))).send(&chat.id, "look");
        if streamed {
            send.stream().for_each(async |update| drop(update.unwrap())).await
        } else {
            drop(send.await.unwrap())
        }

        let id = chat.id.clone();
        drop(chat);
        let chat = Chat::resume(Limits::default(), SledStore::open(folder.path()).unwrap(), Bank::default(), id);
        for (model, expected) in [("m", if provider == "gemini" { 1 } else { 2 }), ("other", 0)] {
            chat.engine
                .clone()
                .with_model(mock.model(&format!("{provider}:{model}")))
                .send(&chat.id, "and?")
                .await
                .unwrap();
            assert_eq!(
                mock.last().to_string().matches(&format!("\"opaque-{provider}\"")).count(),
                expected,
                "{provider}"
            );
        }
    }
}

#[tokio::test]
async fn signed_thinking_is_dropped_when_the_prefix_changes_and_only_then() {
    let mock = Mock::new().await;
    let chat = Chat::with(Limits { window: 12, ..Limits::default() }, SledStore::temporary().unwrap()).await;
    let engine = chat.engine.clone().with_model(mock.model("anthropic:m"));
    mock.serve([calls("c1", "find", json!({})), calls("c2", "to", json!({ "step": "review" }))]);
    mock.serve(vec![says("Confirm?"); 6]);
    for _ in 0..6 {
        engine.send(&chat.id, "hm").await.unwrap();
    }
    let thoughts =
        Vec::from_iter(mock.seen().iter().map(|seen| seen.body.to_string().matches("opaque-anthropic").count()));
    // The move changes the prompt, and later the window slides.
    assert_eq!(thoughts, [0, 1, 0, 1, 2, 3, 0, 1]);
}

#[tokio::test]
async fn an_empty_reply_after_a_result_is_mended_for_those_that_refuse_it() {
    let mock = Mock::new().await;
    let chat = Chat::of(
        crate::shop::flow().anchor(Anchor::new("only", "No.", |reply, _| ["Hello.", "Fine."].contains(&reply))),
    )
    .await;
    assert_eq!(chat.turn("tea", [add("tea"), say("Breach")]).await.reply, "");
    for provider in ["mistral", "anthropic"] {
        mock.serve([says("Fine.")]);
        chat.engine.clone().with_model(mock.model(&format!("{provider}:m"))).send(&chat.id, "well?").await.unwrap();
    }
}

#[tokio::test]
async fn the_flow_can_speak_first_and_only_a_provider_that_demands_one_gets_an_opener() {
    let (mock, chat) = (Mock::new().await, Chat::new().await);
    for provider in PRESETS {
        mock.serve([says("Hello.")]);
        chat.engine.clone().with_model(mock.model(&format!("{provider}:m"))).start("shop").await.unwrap();
        assert_eq!(
            mock.last().to_string().contains("\"user\""),
            !["openai-chat", "groq", "deepseek"].contains(&provider)
        );
    }
}

#[tokio::test]
async fn the_prefix_is_stable_within_a_step_and_caching_is_asked_for_where_it_must_be() {
    for (model, marks) in
        [("openai-chat:m", 0), ("anthropic:m", 2), ("openrouter:anthropic/m", 1), ("openrouter:other/m", 0)]
    {
        let (mock, chat) = (Mock::new().await, Chat::new().await);
        mock.serve([says("One."), says("Two.")]);
        let engine = chat.engine.clone().with_model(mock.model(model));
        for text in ["one", "two"] {
            engine.send(&chat.id, text).await.unwrap();
        }
        assert_eq!(mock.last().to_string().matches("cache_control").count(), marks);
        let sent = Vec::from_iter(
            mock.seen()
                .iter()
                .map(|seen| seen.body.to_string().replace(r#","cache_control":{"type":"ephemeral"}"#, "")),
        );
        assert!(sent[1].starts_with(sent[0].trim_end_matches([']', '}'])), "{sent:#?}");
    }
}
