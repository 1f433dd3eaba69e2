//! Turns `PROVIDER:NAME` into a model.

use std::sync::Arc;

use super::{ChatCompletions, Model, Offline};
use crate::names::suggest;

struct Provider {
    name: &'static str,
    url: &'static str,
    url_variable: &'static str,
    key_variable: &'static str,
    needs_key: bool,
}

const PROVIDERS: [Provider; 2] = [
    Provider {
        name: "openai-chat",
        url: "https://api.openai.com/v1",
        url_variable: "OPENAI_BASE_URL",
        key_variable: "OPENAI_API_KEY",
        needs_key: true,
    },
    Provider {
        name: "llamacpp",
        url: "http://localhost:8080/v1",
        url_variable: "LLAMACPP_BASE_URL",
        key_variable: "LLAMACPP_API_KEY",
        needs_key: false,
    },
];

/// A model cannot be set up.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the model `{model}`: {fault}")]
pub struct UnusableModel {
    pub(super) model: String,
    pub(super) fault: String,
}

/// The model called `offline` or `PROVIDER:NAME`. Only the named provider's environment variables are read.
pub fn named(model: &str) -> Result<Arc<dyn Model>, UnusableModel> {
    if model == "offline" {
        return Ok(Arc::new(Offline));
    }
    let unusable = |fault: String| UnusableModel { model: model.into(), fault };
    let Some((provider, name)) = model.split_once(':').filter(|(_, name)| !name.is_empty()) else {
        return Err(unusable("write `offline` or PROVIDER:NAME, such as `openai-chat:gpt-4.1-mini`".into()));
    };
    let provider = PROVIDERS.iter().find(|known| known.name == provider).ok_or_else(|| {
        unusable(format!("there is no provider `{provider}`{}", suggest(provider, PROVIDERS.map(|known| known.name))))
    })?;
    let variable = |name| std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|it| !it.is_empty());
    let key = variable(provider.key_variable);
    if key.is_none() && provider.needs_key {
        return Err(unusable(format!("{} is not set", provider.key_variable)));
    }
    let url = variable(provider.url_variable).unwrap_or_else(|| provider.url.into());
    Ok(Arc::new(ChatCompletions::new(provider.name, name, &url, key.as_deref())?))
}
