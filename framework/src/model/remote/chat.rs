//! OpenAI's Chat Completions, which most providers also speak: the request.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

pub(super) use super::chat_reader::Chat;
use super::history::Said;
use super::wire::Outgoing;

/// Borrows all that is large, since this is built for every call of every turn.
#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<'a, Offered<'a>>>,
    messages: Vec<Message<'a>>,
    #[serde(flatten)]
    rest: Value,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Function<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    function: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<&'a Value>,
}

#[derive(Serialize)]
struct Offered<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
}

#[derive(Serialize)]
struct Called<'a> {
    name: &'a str,
    arguments: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
enum Message<'a> {
    System {
        content: Value,
    },
    User {
        content: &'a str,
    },
    Assistant {
        content: Option<&'a str>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Function<'a, Called<'a>>>,
        #[serde(flatten)]
        opaque: Option<&'a Map<String, Value>>,
    },
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
}

pub(super) fn body(outgoing: &Outgoing) -> serde_json::Result<Box<RawValue>> {
    let Outgoing { model, preset, system, .. } = *outgoing;
    let tools = outgoing.tools.iter().map(|(tool, fitted)| Function {
        id: None,
        function: Offered {
            name: tool.name,
            description: tool.description,
            parameters: &fitted.schema,
            strict: fitted.strict,
        },
        extra_content: None,
    });
    let content = match preset.asks_to_cache {
        Some(prefix) if model.starts_with(prefix) => super::messages::cached_text(system),
        _ => system.into(),
    };
    let messages = [Message::System { content }].into_iter().chain(outgoing.history.iter().map(message)).collect();

    let mut rest = Map::new();
    if let Some(output) = &outgoing.output {
        let schema = json!({ "name": "answer", "schema": output.schema, "strict": output.strict });
        let format = if preset.output_schema {
            json!({ "type": "json_schema", "json_schema": schema })
        } else {
            json!({ "type": "json_object" })
        };
        rest.insert("response_format".into(), format);
    }
    if outgoing.stream {
        rest.insert("stream".into(), true.into());
        rest.extend(preset.stream_options.then(|| ("stream_options".into(), json!({ "include_usage": true }))));
    }
    let rest = outgoing.with_parameters(rest.into());
    to_raw_value(&Body { model, tools: tools.collect(), messages, rest })
}

/// Opaque data is `{"message": more fields, "calls": [each call's extra_content]}`.
fn message<'a>(said: &'a Said) -> Message<'a> {
    match said {
        Said::User(content) => Message::User { content },
        Said::Result { call, text, .. } => Message::Tool { tool_call_id: call, content: text },
        Said::Assistant { text, calls, opaque } => {
            let opaque = opaque.as_ref().unwrap_or(&Value::Null);
            let calls = calls.iter().enumerate().map(|(index, (id, call))| Function {
                id: Some(id),
                function: Called { name: &call.tool, arguments: &call.arguments },
                extra_content: Some(&opaque["calls"][index]).filter(|extra| !extra.is_null()),
            });
            let content = Some(*text).filter(|text| !text.is_empty());
            Message::Assistant { content, tool_calls: calls.collect(), opaque: opaque["message"].as_object() }
        }
    }
}
