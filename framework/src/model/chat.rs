//! OpenAI's Chat Completions, which most providers also speak.
//!
//! async-openai's own types refuse real replies from compatible providers, so these are lenient ones.

use std::time::Duration;

use async_openai::config::Config;
use async_openai::error::OpenAIError;
use async_openai::middleware::HttpRequestFactory;
use async_trait::async_trait;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Call, Completion, Message, Model, ModelError, Request, ToolSpec, UnusableModel, Usage};

const CONNECT_TIME: Duration = Duration::from_secs(10);
const ANSWER_TIME: Duration = Duration::from_secs(90);

/// A model behind a Chat Completions endpoint.
pub struct ChatCompletions {
    client: async_openai::Client<Endpoint>,
    label: String,
    name: String,
}

struct Endpoint {
    url: String,
    key: SecretString,
    headers: HeaderMap,
}

impl Config for Endpoint {
    fn headers(&self) -> HeaderMap {
        self.headers.clone()
    }
    fn url(&self, path: &str) -> String {
        [&self.url, path].concat()
    }
    fn query(&self) -> Vec<(&str, &str)> {
        Vec::new()
    }
    fn api_base(&self) -> &str {
        &self.url
    }
    fn api_key(&self) -> &SecretString {
        &self.key
    }
}

impl ChatCompletions {
    /// The model `name` at a base URL such as `http://localhost:8080/v1`. `provider` only labels errors.
    pub fn new(provider: &str, name: &str, url: &str, key: Option<&str>) -> Result<Self, UnusableModel> {
        let label = format!("{provider}:{name}");
        let unusable = |fault: &str| UnusableModel { model: label.clone(), fault: fault.into() };
        if !reqwest::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
            return Err(unusable("its base URL must begin with http:// or https://"));
        }
        let mut headers = HeaderMap::new();
        if let Some(key) = key {
            let mut bearer =
                HeaderValue::try_from(format!("Bearer {key}")).map_err(|_| unusable("its key is malformed"))?;
            bearer.set_sensitive(true);
            headers.insert(AUTHORIZATION, bearer);
        }
        let http = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIME)
            .timeout(ANSWER_TIME)
            .build()
            .map_err(|error| unusable(&crate::causes(&error)))?;
        let endpoint = Endpoint { url: url.trim_end_matches('/').into(), key: key.unwrap_or_default().into(), headers };
        // Our own service replaces async-openai's retries, and keeps the status and body of any error.
        let client = async_openai::Client::build(http.clone(), endpoint)
            .with_http_service(tower::service_fn(move |request| send(http.clone(), request)));
        Ok(Self { client, label, name: name.into() })
    }

    fn error(&self, message: String, timed_out: bool) -> ModelError {
        let key = self.client.config().key.expose_secret();
        let message = if key.is_empty() { message } else { message.replace(key, "[key]") };
        ModelError { model: self.label.clone(), message: message.chars().take(1000).collect(), timed_out }
    }
}

async fn send(http: reqwest::Client, request: HttpRequestFactory) -> Result<reqwest::Response, OpenAIError> {
    let response = http.execute(request.build().await?).await?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    Err(OpenAIError::Boxed(format!("{status}: {}", response.text().await?).into()))
}

#[async_trait]
impl Model for ChatCompletions {
    async fn complete(&self, request: Request<'_>) -> Result<Completion, ModelError> {
        let answer: Answer =
            self.client.chat().create_byot(Body::new(&self.name, &request)).await.map_err(|error| match error {
                OpenAIError::Reqwest(error) => self.error(crate::causes(&error), error.is_timeout()),
                other => self.error(other.to_string(), false),
            })?;
        let Some(Choice { message, finish_reason }) = answer.choices.into_iter().next() else {
            return Err(self.error(format!("its answer has no choices: {}", answer.error), false));
        };
        let calls = message.tool_calls.into_iter().flatten().map(|call| Call {
            id: call.id.unwrap_or_default(),
            tool: call.function.name,
            arguments: call.function.arguments.unwrap_or_default(),
        });
        let usage = answer.usage.unwrap_or_default();
        Ok(Completion {
            text: message.content.unwrap_or_default(),
            calls: calls.collect(),
            truncated: finish_reason.as_deref() == Some("length"),
            usage: Usage { input_tokens: usage.prompt_tokens, output_tokens: usage.completion_tokens },
        })
    }
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Function<'a, &'a ToolSpec>>,
    messages: Vec<Sent<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Value>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Function<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    function: T,
}

#[derive(Serialize)]
struct Called<'a> {
    name: &'a str,
    arguments: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
enum Sent<'a> {
    System {
        content: &'a str,
    },
    User {
        content: &'a str,
    },
    Assistant {
        content: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Function<'a, Called<'a>>>,
    },
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
}

impl<'a> Body<'a> {
    fn new(model: &'a str, request: &Request<'a>) -> Self {
        let tools = request.tools.iter().map(|tool| Function { id: None, function: tool });
        let called = |call: &'a Call| Function {
            id: Some(&call.id),
            function: Called { name: &call.tool, arguments: &call.arguments },
        };
        let history = request.messages.iter().map(|message| match *message {
            Message::User(content) => Sent::User { content },
            Message::Assistant { text, calls } => {
                Sent::Assistant { content: text, tool_calls: calls.iter().map(called).collect() }
            }
            Message::Result { call, text, .. } => Sent::Tool { tool_call_id: call, content: text },
        });
        let messages = [Sent::System { content: request.system }].into_iter().chain(history).collect();
        let format = |schema| serde_json::json!({ "type": "json_schema", "json_schema": { "name": "answer", "schema": schema } });
        Self { model, tools: tools.collect(), messages, response_format: request.output.map(format) }
    }
}

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    choices: Vec<Choice>,
    usage: Option<Tokens>,
    #[serde(default)]
    error: Value,
}

#[derive(Deserialize)]
struct Choice {
    message: Received,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Received {
    content: Option<String>,
    tool_calls: Option<Vec<ReceivedCall>>,
}

#[derive(Deserialize)]
struct ReceivedCall {
    id: Option<String>,
    function: ReceivedFunction,
}

#[derive(Deserialize)]
struct ReceivedFunction {
    name: String,
    arguments: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    prompt_tokens: u64,
    completion_tokens: u64,
}
