//! `sessions`: what is in the store.

use std::path::PathBuf;

use futures_util::TryStreamExt;

use super::{Settings, data, operate, print};
use crate::model::Offline;
use crate::session::{self, AuditRow};
use crate::transcript::{self, printable};
use crate::{BoxError, Engine, Flows};

const PAGE: usize = 1000;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// List sessions, oldest first
    List,
    /// Show a session's state and conversation
    Show {
        /// The session's id
        id: String,
        /// Print only JSON
        #[arg(long)]
        json: bool,
        /// Print the audit trail instead
        #[arg(long)]
        audit: bool,
    },
    /// Print all sessions, or one, as JSON Lines
    Export {
        /// The session's id
        id: Option<String>,
        /// Print it as a scenario that replays it, with its secrets masked
        #[arg(long, requires = "id", conflicts_with = "out")]
        scenario: bool,
        /// Write to a file that only you can read
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Add the sessions of an export
    Import {
        /// The export
        file: PathBuf,
    },
    /// Delete a session
    Delete {
        /// The session's id
        id: String,
    },
    /// Delete every session that has been idle for long, finished or not
    Prune {
        /// Such as 90d or "6 months"
        #[arg(long, value_name = "AGE")]
        older_than: jiff::Span,
    },
    /// Print the replies that no customer's message caused, as JSON Lines
    Outgoing {
        /// The cursor of the last one that you have dealt with
        #[arg(long, default_value_t = 0)]
        after: u64,
    },
    #[command(flatten)]
    Operate(operate::Command),
}

pub(super) async fn run(flows: &Flows, settings: &Settings, command: Command) -> Result<(), BoxError> {
    if let Some(absent) = settings.missing_store().filter(|_| !matches!(command, Command::Import { .. })) {
        let Command::List = command else { return Err(absent.into()) };
        eprintln!("No sessions: {absent}.");
        return Ok(());
    }
    let engine = Engine::new(flows.clone(), Offline, settings.open_store().await?)?;
    match command {
        Command::List => list(&engine).await,
        Command::Import { file } => data::import(engine.store(), &file).await,
        Command::Delete { id } => Ok(engine.delete(&id).await?),
        Command::Prune { older_than } => data::prune(&engine, older_than).await,
        Command::Export { id: Some(id), scenario: true, .. } => {
            let (text, problem) = crate::scenario::export::scenario(&engine, &id).await?;
            print(text.trim_end())?;
            problem.map_or(Ok(()), |problem| Err(format!("the scenario does not pass as it is:\n{problem}").into()))
        }
        Command::Export { id, out, .. } => data::export(engine.store(), id, out.as_deref()).await,
        Command::Operate(command) => operate::run(engine, settings, command).await,
        Command::Outgoing { mut after } => loop {
            let page = engine.outgoing(after, PAGE).await?;
            let Some(last) = page.last() else { return Ok(()) };
            after = last.cursor;
            for reply in &page {
                print(printable(&serde_json::to_string(reply)?))?;
            }
        },
        Command::Show { id, json, audit: true } => {
            let rows = session::audit(&engine.log(&id).await?);
            let line =
                |row: &AuditRow| format!("{:.0}  {}  {}", row.at, row.name, row.detail).trim_end().replace('\n', "\\n");
            let text = if json {
                serde_json::to_string_pretty(&rows)?
            } else {
                rows.iter().map(line).collect::<Vec<_>>().join("\n")
            };
            Ok(print(printable(&text))?)
        }
        Command::Show { id, json, .. } => {
            print(printable(&serde_json::to_string_pretty(&engine.session(&id).await?)?))?;
            if !json {
                let log = engine.log(&id).await?;
                print(format_args!("\n{}", transcript::render(&log)))?;
                session::usage_by_step(&log)
                    .iter()
                    .try_for_each(|(step, usage)| print(format_args!("{step}: {usage}")))?;
            }
            Ok(())
        }
    }
}

async fn list(engine: &Engine) -> Result<(), BoxError> {
    let row = |[id, flow, step, status, turns, updated]: [&str; 6]| {
        format!("{id:<26}  {flow:<12}  {step:<16}  {status:<9}  {turns:>5}  {updated}")
    };
    print(row(["SESSION", "FLOW", "STEP", "STATUS", "TURNS", "UPDATED"]))?;
    let mut heads = std::pin::pin!(data::heads(engine.store()));
    while let Some(head) = heads.try_next().await? {
        let (status, turns, updated) = (head.status.to_string(), head.turn.to_string(), format!("{:.0}", head.updated));
        print(printable(&row([&head.id, &head.flow, &head.step, &status, &turns, &updated])))?;
    }
    Ok(())
}
