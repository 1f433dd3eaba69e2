//! `explore`: looks for conversations that break a flow, and writes them as scenarios.

use std::io::Write;
use std::path::PathBuf;

use super::{print, test};
use crate::model::Offline;
use crate::scenario::coverage::shares;
use crate::scenario::explore::{Finding, explore};
use crate::store::SledStore;
use crate::transcript::printable;
use crate::{BoxError, Engine, Flows};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The flow's name
    flow: String,
    /// The folder of the scenarios to take values from, and to write into
    #[arg(long, value_name = "DIR", default_value = "scenarios")]
    scenarios: PathBuf,
    /// How many conversations to play
    #[arg(long, value_name = "N", default_value_t = 300)]
    walks: usize,
    /// The same seed plays the same conversations
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

/// Gives whether it found nothing.
pub(super) async fn run(
    flows: &Flows,
    Options { flow, scenarios: folder, walks, seed }: Options,
) -> Result<bool, BoxError> {
    let graph = flows.get(&flow)?;
    let has_any = crate::scenario::find(&folder).is_ok();
    let scenarios = if has_any { test::read(std::slice::from_ref(&folder), flows)? } else { Vec::new() };
    // The same panic comes again with every try at a shorter conversation, and its text is in the finding.
    std::panic::set_hook(Box::new(|_| {}));
    let engine = Engine::new(flows.clone(), Offline, SledStore::temporary()?)?;
    let found = explore(&engine, &flow, scenarios, seed, walks).await?;
    for (name, Finding { fault, scenario }) in &found.findings {
        std::fs::create_dir_all(folder.join(&flow))?;
        let path = folder.join(&flow).join(format!("found-{name}.yaml"));
        let note = match std::fs::File::create_new(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                " is there already, and was left as it is"
            }
            file => file.and_then(|mut file| file.write_all(scenario.as_bytes())).map(|()| "")?,
        };
        _ = print(format_args!("FOUND   {}\n        {}{note}", printable(fault), path.display()));
    }
    _ = print(format_args!(
        "{walks} conversations, {} turns, {} faults. They reached:",
        found.turns,
        found.findings.len()
    ));
    shares(graph, &found.covered).iter().for_each(|share| _ = print(format_args!("        {share}")));
    Ok(found.findings.is_empty())
}
