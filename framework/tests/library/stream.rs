//! A turn's updates.

use futures_util::StreamExt;
use serde_json::json;
use staygo::model::{Completion, Model, ModelError, Request, Scripted};
use staygo::session::Outcome;
use staygo::{Anchor, Update};

use crate::harness::{Chat, add, call, say};

/// Streams its script word by word.
struct Typist(Scripted);

#[staygo::async_trait]
impl Model for Typist {
    async fn complete(&self, request: Request<'_>) -> Result<Completion, ModelError> {
        let completion = self.0.complete(request).await?;
        completion.text.split_inclusive(' ').for_each(|word| _ = request.sink.inspect(|sink| sink.text(word)));
        if completion.text.contains("crash") { Err(ModelError::new("typist", "crashed")) } else { Ok(completion) }
    }
}

async fn updates(chat: &Chat, replies: impl IntoIterator<Item = Completion>) -> Vec<String> {
    chat.model.script.push(replies);
    let engine = chat.engine.clone().with_model(Typist(chat.model.script.clone()));
    let shown = engine.send(&chat.id, "hi").id("m1").stream().then(async |update| match update {
        Ok(Update::Text(text)) => text,
        Ok(Update::Done(answer)) => {
            assert_eq!(engine.session(&chat.id).await.unwrap().turn, answer.turn);
            format!("done: {}", answer.reply)
        }
        Ok(other) => json!(other).to_string(),
        Err(_) => "error".into(),
    });
    shown.collect().await
}

const DISCARD: &str = "\"discard\"";

#[tokio::test]
async fn text_is_provisional_and_adds_up_to_the_reply() {
    let chat = Chat::new().await;
    let musing = Completion { text: "Adding".into(), ..add("tea") };
    let tool = |name: &str, outcome: Outcome| json!({ "tool": { "name": name, "outcome": outcome } }).to_string();
    assert_eq!(
        updates(&chat, [musing, call("checkout"), say(" Confirm  it? ")]).await,
        [
            "Adding",
            DISCARD,
            &tool("add", Outcome::Told),
            &tool("checkout", Outcome::Went),
            r#"{"move":"Review"}"#,
            "Confirm",
            "  it?",
            "done: Confirm  it?"
        ]
    );
    assert_eq!(updates(&chat, []).await, ["Confirm  it?", "done: Confirm  it?"]);
}

#[tokio::test]
async fn text_that_is_not_the_reply_is_withdrawn() {
    let half = Completion { truncated: true, ..say("Half") };
    assert_eq!(updates(&Chat::new().await, [half, say("crash")]).await, ["Half", DISCARD, "crash", DISCARD, "error"]);
    let after_effect =
        updates(&Chat::new().await, [Completion::call("charge", json!({ "amount": 1 })), say("crash")]).await;
    assert_eq!(
        after_effect[1..],
        ["crash", DISCARD, "Sorry. What would you like?", "done: Sorry. What would you like?"]
    );
}

#[tokio::test]
async fn a_flow_with_an_anchor_holds_text_until_it_has_passed() {
    let chat =
        Chat::of(crate::shop::flow().anchor(Anchor::new("calm", "No.", |reply, _| !reply.contains('!')).refine(1)))
            .await;
    assert_eq!(updates(&chat, [say("Buy it now!"), say("As you like.")]).await, ["As you like.", "done: As you like."]);
}
