//! The commands that every application gets.

mod chat;
mod check;
mod data;
mod diagram;
mod explore;
mod operate;
mod serve;
mod sessions;
mod settings;
mod test;
mod trial;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use self::settings::{Flags, Settings};
use crate::transcript::printable;
use crate::{App, BoxError};

#[derive(Parser)]
#[command(about = "Chat with this application's flows, test them, and serve them.", long_about = None)]
struct Cli {
    #[command(flatten)]
    flags: Flags,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Talk to a flow in the terminal (the default command)
    Chat(chat::Options),
    /// Run scenario files
    Test(test::Options),
    /// Look for conversations that break a flow, with a careless model and no LLM
    Explore(explore::Options),
    /// Print the JSON Schema of scenario files
    Schema,
    /// Print a flow's steps and edges
    Graph(diagram::Options),
    /// Find faults that need no conversation; with --model, also try that model; with --store, its sessions
    Check,
    /// Look at stored sessions, and act on them
    #[command(subcommand)]
    Sessions(sessions::Command),
    /// Serve the HTTP API
    Serve(serve::Options),
}

/// Runs the command line for an application. Exit codes: 0 fine, 1 a check failed, 2 bad usage or input.
pub fn main(app: App) -> ExitCode {
    match run(app, Cli::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        // The reader of a pipe, such as `head`, has seen enough.
        Err(error)
            if error.downcast_ref().is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            complain(&error);
            ExitCode::from(2)
        }
    }
}

/// Gives whether all checks passed.
fn run(app: App, Cli { flags, command }: Cli) -> Result<bool, BoxError> {
    // `explore` provokes errors, and reports them itself.
    start_log(if let Some(Command::Explore(_)) = command { "off" } else { "warn" })?;
    if flags.model.len() > 1 && !matches!(command, Some(Command::Test(_))) {
        return Err("only `test` takes --model more than once".into());
    }
    let flows = app.build()?;
    // Only the flag makes a test or a check live, never the environment or the file.
    let checks_store = flags.store.is_some();
    let (live, settings) = (flags.model.clone(), Settings::read(flags)?);
    let open_live = || live.first().map(|name| settings.open_model(name, &flows)).transpose();
    tokio::runtime::Runtime::new()?.block_on(async {
        match command.unwrap_or(Command::Chat(chat::Options::default())) {
            Command::Test(options) => return test::run(&flows, &settings, &live, options).await,
            Command::Explore(options) => return explore::run(&flows, options).await,
            Command::Schema => print(format_args!("{:#}", crate::scenario::schema::schema(&flows)))?,
            Command::Check if checks_store => {
                if let Some(absent) = settings.missing_store() {
                    return Err(absent.into());
                }
                let engine = crate::Engine::new(flows.clone(), crate::model::Offline, settings.open_store().await?)?;
                return Ok(check::run(&flows, open_live()?).await? & data::check(&engine).await?);
            }
            Command::Check => return check::run(&flows, open_live()?).await,
            Command::Chat(options) => chat::run(&flows, &settings, options).await?,
            Command::Graph(options) => diagram::run(&flows, &options)?,
            Command::Sessions(command) => sessions::run(&flows, &settings, command).await?,
            Command::Serve(options) => serve::run(&flows, &settings, &options).await?,
        }
        Ok(true)
    })
}

/// Logs to standard error, unless the application has set up a log of its own.
fn start_log(default: &str) -> Result<(), BoxError> {
    let levels = std::env::var("STAYGO_LOG").unwrap_or_else(|_| default.into());
    let levels: Targets = levels.parse().map_err(|error| format!("STAYGO_LOG: {error}"))?;
    let rest = levels.default_level().unwrap_or(LevelFilter::WARN);
    // These log whole replies, which may hold what a customer wrote.
    let levels =
        levels.with_default(rest).with_target("async_openai", LevelFilter::OFF).with_target("rmcp", LevelFilter::OFF);
    _ = tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(io::stderr))
        .with(levels)
        .try_init();
    Ok(())
}

/// Prints a line. Unlike `println!`, it does not panic on a closed pipe.
fn print(line: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

fn complain(error: &impl ToString) {
    eprintln!("error: {}", printable(&error.to_string()));
}
