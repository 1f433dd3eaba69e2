//! Settings: flags beat the environment, which beats `staygo.toml`.

use std::io::ErrorKind;
use std::path::Path;

use serde::Deserialize;

use crate::BoxError;
use crate::store::SledStore;

const FILE: &str = "staygo.toml";

#[derive(clap::Args, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    /// `offline` or PROVIDER:NAME [env: STAYGO_MODEL]
    #[arg(long, global = true, value_name = "PROVIDER:NAME")]
    pub model: Option<String>,
    /// Where sessions are kept [env: STAYGO_STORE] [default: .staygo/sessions]
    #[arg(long, global = true, value_name = "DIR")]
    store: Option<String>,
}

impl Settings {
    /// Fills in what the flags left open.
    pub fn completed(self) -> Result<Self, BoxError> {
        let file: Self = match std::fs::read_to_string(FILE) {
            Ok(text) => toml::from_str(&text).map_err(|error| format!("{FILE}: {error}"))?,
            Err(error) if error.kind() == ErrorKind::NotFound => Self::default(),
            Err(error) => return Err(format!("{FILE}: {error}").into()),
        };
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        Ok(Self {
            model: self.model.or_else(|| variable("STAYGO_MODEL")).or(file.model),
            store: self.store.or_else(|| variable("STAYGO_STORE")).or(file.store),
        })
    }

    pub fn folder(&self) -> Result<&Path, BoxError> {
        match self.store.as_deref().unwrap_or(".staygo/sessions") {
            "" => Err("the store's name is empty".into()),
            // A URL may hold a password, so it is not repeated.
            url if url.contains("://") => Err("the store must be a folder, not a URL".into()),
            folder => Ok(Path::new(folder)),
        }
    }

    pub fn open_store(&self) -> Result<SledStore, BoxError> {
        Ok(SledStore::open(self.folder()?)?)
    }
}
