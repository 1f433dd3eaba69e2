//! The providers that need no set-up. Each is a row of data.

use serde::Deserialize;

use super::Dialect;

/// A wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Format {
    Chat,
    Responses,
    Messages,
}

#[derive(Clone, Copy)]
pub(super) struct Preset {
    pub name: &'static str,
    /// Its variables are this with `_BASE_URL` and with `_API_KEY`.
    pub variables: &'static str,
    pub url: &'static str,
    pub needs_key: bool,
    pub format: Format,
    pub dialect: Dialect,
    /// Its name for the cap on an answer's length, in Chat Completions.
    pub max_tokens: &'static str,
    /// Whether the history must begin with a user message.
    pub needs_opener: bool,
    /// Whether call ids must be exactly nine letters or digits.
    pub short_ids: bool,
    /// Whether it takes `stream_options`, without which most send no usage in a stream.
    pub stream_options: bool,
    /// Whether every model of it takes a schema for the answer, and not just the wish for JSON.
    pub output_schema: bool,
    /// The prefix of those models' names for which Chat Completions must ask for caching.
    pub asks_to_cache: Option<&'static str>,
    /// What it demands in place of its own opaque data, on calls that came from another provider.
    pub foreign_calls: Option<&'static str>,
}

const HOSTED: Preset = Preset {
    name: "openai-chat",
    variables: "OPENAI",
    url: "https://api.openai.com/v1",
    needs_key: true,
    format: Format::Chat,
    dialect: Dialect::Plain,
    max_tokens: "max_tokens",
    needs_opener: false,
    short_ids: false,
    stream_options: true,
    output_schema: true,
    asks_to_cache: None,
    foreign_calls: None,
};
const OPENAI: Preset = Preset { dialect: Dialect::OpenAi, max_tokens: "max_completion_tokens", ..HOSTED };
/// Many chat templates refuse a history that begins with the assistant.
pub(super) const LOCAL: Preset = Preset { needs_key: false, needs_opener: true, ..HOSTED };

#[rustfmt::skip]
pub(super) const PRESETS: [Preset; 12] = [
    Preset { name: "openai", format: Format::Responses, ..OPENAI },
    OPENAI,
    Preset { name: "azure", variables: "AZURE_OPENAI", url: "", format: Format::Responses, ..OPENAI },
    Preset { name: "anthropic", variables: "ANTHROPIC", url: "https://api.anthropic.com",
        format: Format::Messages, dialect: Dialect::Anthropic, ..HOSTED },
    Preset { name: "gemini", variables: "GEMINI", url: "https://generativelanguage.googleapis.com/v1beta/openai",
        dialect: Dialect::Gemini, needs_opener: true,
        foreign_calls: Some(r#"{"calls":[{"google":{"thought_signature":"skip_thought_signature_validator"}}]}"#), ..HOSTED },
    Preset { name: "mistral", variables: "MISTRAL", url: "https://api.mistral.ai/v1",
        dialect: Dialect::OpenAi, needs_opener: true, short_ids: true, stream_options: false, ..HOSTED },
    Preset { name: "groq", variables: "GROQ", url: "https://api.groq.com/openai/v1",
        max_tokens: "max_completion_tokens", output_schema: false, ..HOSTED },
    Preset { name: "deepseek", variables: "DEEPSEEK", url: "https://api.deepseek.com",
        output_schema: false, foreign_calls: Some(r#"{"message":{"reasoning_content":" "}}"#), ..HOSTED },
    Preset { name: "openrouter", variables: "OPENROUTER", url: "https://openrouter.ai/api/v1",
        needs_opener: true, asks_to_cache: Some("anthropic/"), ..HOSTED },
    Preset { name: "ollama", variables: "OLLAMA", url: "http://localhost:11434/v1", ..LOCAL },
    Preset { name: "vllm", variables: "VLLM", url: "http://localhost:8000/v1", ..LOCAL },
    Preset { name: "llamacpp", variables: "LLAMACPP", url: "http://localhost:8080/v1", ..LOCAL },
];
