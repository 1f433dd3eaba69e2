//! `test`: runs scenario files.

use std::path::PathBuf;
use std::sync::Arc;

use super::{complain, print};
use crate::model::{Model, Offline};
use crate::scenario::{self, Scenario};
use crate::store::SledStore;
use crate::{BoxError, Engine, Flows};

/// Gives whether all passed. No scenario runs unless every file can be read.
pub(super) async fn run(flows: &Flows, live: Option<Arc<dyn Model>>, paths: &[PathBuf]) -> Result<bool, BoxError> {
    let files = paths.iter().map(|path| scenario::find(path)).collect::<Result<Vec<_>, _>>()?.concat();
    let read = files.iter().filter_map(|file| Scenario::read(file, flows).inspect_err(complain).ok());
    let scenarios: Vec<Scenario> = read.collect();
    if scenarios.len() < files.len() {
        return Err(format!("{} of {} files cannot be run", files.len() - scenarios.len(), files.len()).into());
    }

    let engine = Engine::new(flows.clone(), live.clone().unwrap_or(Arc::new(Offline)), SledStore::temporary()?)?;
    let mut failed = 0;
    for scenario in &scenarios {
        let result = match &live {
            Some(model) => scenario.run_live(&engine, model.clone()).await,
            None => scenario.run(&engine).await,
        };
        failed += usize::from(result.is_err());
        // A reader that has gone away must not turn a failure into a pass.
        _ = match result {
            Ok(()) => print(format_args!("ok      {}", scenario.path().display())),
            Err(failure) => print(format_args!("FAILED  {}\n\n{failure}", scenario.path().display())),
        };
    }
    _ = print(format_args!("\n{} passed, {failed} failed", scenarios.len() - failed));
    Ok(failed == 0)
}
