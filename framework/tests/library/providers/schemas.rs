//! Schemas from schemars, as each provider gets them.
#![expect(dead_code, reason = "the types are here for their schemas")]

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use staygo::Engine;
use staygo::prelude::*;
use staygo::session::Outcome::{Refused, Told};
use staygo::store::SledStore;

use super::answers::{calls, says};
use super::mock::Mock;
use super::portable::PRESETS;
use crate::harness::Chat;

#[derive(Deserialize, JsonSchema)]
enum Size {
    /// For one.
    Small,
    /// For two.
    Large,
}

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Payment {
    /// At the door.
    Cash,
    Card {
        last: String,
    },
}

#[derive(Deserialize, JsonSchema)]
struct Guest {
    name: String,
    /// What they eat.
    size: Option<Size>,
    #[serde(default)]
    age: u8,
}

#[derive(Deserialize, JsonSchema)]
struct Bill {
    total: f64,
    #[serde(flatten)]
    payment: Payment,
}

#[derive(Deserialize, JsonSchema)]
struct Tree {
    /// The one below.
    child: Option<Box<Tree>>,
}

#[step(ask = "?")]
struct Many;

#[tools]
impl Many {
    /// Every kind that strict mode can express.
    #[tool]
    fn kinds(
        &self,
        #[schemars(range(max = 9))] count: u32,
        tags: Option<Vec<String>>,
        _pair: (u8, String),
        _size: Size,
        _bill: Option<Bill>,
    ) -> Next<Self> {
        tell((count, tags))
    }

    /// A map, and anything at all.
    #[tool]
    fn loose(&self, _extras: BTreeMap<String, u8>, _any: Value) -> Next<Self> {
        tell("")
    }

    /// No parameters.
    #[tool]
    fn bare(&self) -> Next<Self> {
        tell("")
    }

    /// A struct beside text.
    #[tool]
    fn invite(&self, guest: Guest, note: String) -> Next<Self> {
        tell(format!("{} {} {note}", guest.name, guest.age))
    }

    /// A structured call.
    #[tool(lookup)]
    async fn guess(&self, cx: &Context) -> Result<Next<Self>, BoxError> {
        Ok(tell(cx.generate::<Guest>("Invent a guest.").await?.name))
    }
}

#[step(ask = "?")]
struct Deep;

#[tools]
impl Deep {
    /// A recursive type.
    #[tool]
    fn plant(&self, _tree: Tree) -> Next<Self> {
        tell("")
    }
}

#[tokio::test]
async fn every_provider_accepts_every_kind_of_schema_and_its_bounds_still_hold() {
    for provider in PRESETS {
        let (mock, chat) = (Mock::new().await, Chat::of(Flow::new("f", Many)).await);
        let kinds = |count| json!({ "count": count, "tags": null, "pair": [1, "a"], "size": "Small" });
        mock.serve([calls("c1", "kinds", kinds(10)), calls("c2", "kinds", kinds(9)), calls("c3", "guess", json!({}))]);
        mock.serve([says(r#"{"value":{"name":"Bo","size":null,"age":null}}"#), says("Done.")]);
        chat.engine.clone().with_model(mock.model(&format!("{provider}:m"))).send(&chat.id, "hi").await.unwrap();
        assert_eq!(chat.outcomes().await, [Refused, Told, Told]);

        let sent = mock.last();
        let strict =
            sent["tools"].as_array().unwrap().iter().map(|tool| tool.get("function").unwrap_or(tool)["strict"] == true);
        let has_mode = ["openai", "openai-chat", "azure", "anthropic", "mistral"].contains(&provider);
        assert_eq!(Vec::from_iter(strict), [has_mode, false, has_mode, has_mode, has_mode], "{provider}");
    }
}

#[tokio::test]
async fn documented_variants_are_inlined_and_dropped_bounds_are_described() {
    let (mock, chat) = (Mock::new().await, Chat::of(Flow::new("f", Many)).await);
    mock.serve([says("Hi.")]);
    chat.engine.clone().with_model(mock.model("openai:m")).send(&chat.id, "hi").await.unwrap();
    let tools = &mock.last()["tools"];
    let kinds = &tools[0]["parameters"]["properties"];
    assert_eq!(kinds["count"], json!({ "type": "integer", "description": "(minimum: 0, maximum: 9)" }));
    assert_eq!(
        kinds["size"],
        json!({ "type": "string", "enum": ["Small", "Large"], "description": "\"Small\": For one. \"Large\": For two." })
    );
    assert_eq!(
        kinds["tags"],
        json!({ "anyOf": [{ "type": "array", "items": { "type": "string" } }, { "type": "null" }] })
    );
    assert!(kinds["bill"].to_string().contains(r#""required":["total","kind"]"#), "{}", kinds["bill"]);
    assert_eq!(
        tools[2]["parameters"],
        json!({ "type": "object", "properties": {}, "required": [], "additionalProperties": false })
    );
    assert!(
        tools[3]["parameters"]["properties"]["guest"]["properties"]["size"]["description"]
            .as_str()
            .unwrap()
            .contains("What they eat.")
    );
}

#[tokio::test]
async fn a_recursive_type_is_a_build_error_only_where_the_dialect_has_none() {
    let (mock, chat) = (Mock::new().await, Chat::of(Flow::new("f", Deep)).await);
    for provider in PRESETS {
        let engine = Engine::new(
            chat.engine.flows().clone(),
            mock.model(&format!("{provider}:m")),
            SledStore::temporary().unwrap(),
        );
        if provider == "gemini" {
            assert!(
                engine
                    .err()
                    .unwrap()
                    .to_string()
                    .contains("`Deep::plant` cannot be offered to gemini:m: it has a recursive type")
            );
        } else {
            mock.serve([says("Hi.")]);
            engine.unwrap().start("f").await.unwrap();
        }
    }
}

#[tokio::test]
async fn json_inside_a_string_is_decoded_only_where_no_text_is_wanted() {
    let chat = Chat::of(Flow::new("f", Many)).await;
    let arguments = json!({ "guest": r#"{"name":"Bo","age":"7.0"}"#, "note": "[1]" });
    let twice = Value::from(arguments.to_string());
    let made = [arguments, twice].map(|it| staygo::model::Completion::call("invite", it));
    chat.turn("hi", made.into_iter().chain([crate::harness::say(".")])).await;
    assert_eq!(chat.results().await, [(Told, "Bo 7 [1]".into()), (Told, "Bo 7 [1]".into())]);
}
