//! `chat`: a conversation in the terminal. Replies go to standard output, and all else to standard error.

use std::io::{self, IsTerminal};

use rustyline::error::ReadlineError;

use super::{Settings, complain, print};
use crate::session::{Event, Status};
use crate::transcript::printable;
use crate::{BoxError, Engine, Error, Flows, model};

#[derive(clap::Args, Default)]
pub(super) struct Options {
    /// The flow to start [default: the application's first]
    flow: Option<String>,
    /// Go on with a stored session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

pub(super) async fn run(flows: Flows, settings: &Settings, options: Options) -> Result<(), BoxError> {
    let flow = match &options.flow {
        Some(name) => flows.get(name)?.name(),
        None => flows.iter().next().ok_or("the application has no flow")?.name(),
    };
    let model = settings.model.as_deref().unwrap_or("offline");
    let engine = Engine::new(flows.clone(), model::named(model)?, settings.open_store()?);
    if model == "offline" {
        eprintln!("This is the `offline` model, which is not an LLM. Choose one with --model PROVIDER:NAME.");
    }
    let (session, reply, mut status) = match options.session {
        Some(session) => {
            let reply = resume(&engine, &session, options.flow.as_deref()).await?;
            (session, reply, Status::Running)
        }
        None => engine.start(flow).await.map(|answer| (answer.session, answer.reply, answer.status))?,
    };
    eprintln!("Session {session}. To go on with it later: chat --session {session}\n");
    print(printable(&reply))?;

    let mut editor = rustyline::DefaultEditor::new()?;
    let interactive = io::stdin().is_terminal();
    while status == Status::Running {
        let line = match editor.readline(if interactive { "> " } else { "" }) {
            Ok(line) => line,
            Err(ReadlineError::Eof | ReadlineError::Interrupted) => break,
            Err(error) => return Err(format!("cannot read the input: {error}").into()),
        };
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            continue;
        }
        editor.add_history_entry(line)?;
        match engine.send(&session, line).await {
            Ok(answer) => {
                print(printable(&answer.reply))?;
                status = answer.status;
            }
            // A person can try again. A pipe would go on to answer a question that was never asked.
            Err(error) if interactive => complain(&error),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// The last reply of a session that can go on.
async fn resume(engine: &Engine, id: &str, flow: Option<&str>) -> Result<String, BoxError> {
    let session = engine.store().load(id).await?.ok_or_else(|| Error::UnknownSession(id.into()))?;
    if session.head.status != Status::Running {
        return Err(Error::Finished(id.into()).into());
    }
    if flow.is_some_and(|flow| flow != session.head.flow) {
        return Err(format!("the session `{id}` belongs to the flow `{}`", session.head.flow).into());
    }
    let last =
        session.events().rev().find_map(|event| if let Event::Reply(reply) = event { Some(reply) } else { None });
    Ok(last.map(|reply| reply.text.clone()).unwrap_or_default())
}
