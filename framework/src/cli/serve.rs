//! `serve`: the HTTP API on loopback.

use axum::serve::ListenerExt;
use tokio::net::{TcpSocket, lookup_host};

use super::Settings;
use crate::{BoxError, Engine, Flows, http};

/// The default of 1,024 would drop connections when thousands of clients arrive at once.
const BACKLOG: u32 = 4096;

#[derive(clap::Args)]
pub(super) struct Options {
    /// The loopback address and port to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:3000")]
    listen: String,
}

pub(super) async fn run(flows: &Flows, settings: &Settings, Options { listen }: &Options) -> Result<(), BoxError> {
    let model = settings
        .model
        .as_deref()
        .ok_or("`serve` needs a model: name one with --model PROVIDER:NAME, or --model offline")?;
    let model = settings.open_model(model, flows)?;
    let cannot_listen = |cause: &dyn std::fmt::Display| format!("cannot listen on {listen}: {cause}");
    let address = lookup_host(listen)
        .await
        .map_err(|error| cannot_listen(&format!("{error}; write it as 127.0.0.1:3000")))?
        .min();
    let address = address.filter(|address| address.ip().is_loopback());
    let address =
        address.ok_or_else(|| cannot_listen(&"the API checks no credentials, so it only listens on loopback"))?;
    let engine = Engine::new(flows.clone(), model, settings.open_store()?)?;

    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    let listener = socket.bind(address).and_then(|()| socket.listen(BACKLOG)).map_err(|error| cannot_listen(&error))?;
    eprintln!("Listening on http://{}", listener.local_addr()?);
    let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
    Ok(axum::serve(listener, http::loopback_router(engine)).await?)
}
