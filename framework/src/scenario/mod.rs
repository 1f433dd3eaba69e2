//! Scenario files: whole conversations, checked turn by turn against stored state.

mod cause;
mod expect;
mod file;
mod run;
mod value;
mod witness;
mod yaml;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Trial};

pub use self::file::Scenario;
pub use self::run::Failure;
use crate::model::Offline;
use crate::store::SledStore;
use crate::{App, BoxError, Engine};

/// A scenario cannot be run at all.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {message}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct BadScenario {
    path: PathBuf,
    line: Option<usize>,
    message: String,
}

impl BadScenario {
    fn new(path: &Path, message: impl ToString) -> Self {
        Self { path: path.into(), line: None, message: message.to_string() }
    }
}

/// The file `path`, or the YAML and JSON files below the folder `path`, in order. To find none is an error.
pub fn find(path: &Path) -> Result<Vec<PathBuf>, BadScenario> {
    let is_scenario = |file: &PathBuf| {
        let extension = file.extension().unwrap_or_default();
        file == path || ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    };
    if !path.exists() {
        return Err(BadScenario::new(path, "there is no such file or folder"));
    }
    let mut files = files_below(path).map_err(|error| BadScenario::new(path, error))?;
    files.retain(is_scenario);
    if files.is_empty() {
        return Err(BadScenario::new(path, "there is no scenario file (.yaml, .yml or .json) here"));
    }
    Ok(files)
}

/// Every file at or below `path`, in order, except the hidden ones that editors and macOS leave.
pub(crate) fn files_below(path: &Path) -> walkdir::Result<Vec<PathBuf>> {
    let entries = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let visible =
        entries.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.'));
    let files = visible.filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()));
    files.map(|entry| entry.map(walkdir::DirEntry::into_path)).collect()
}

/// The `main` of a test target with `harness = false`. Each file below `folder` becomes a test, named by its path.
pub fn harness(app: App, folder: impl AsRef<Path>) -> ExitCode {
    match trials(app, folder.as_ref()) {
        Ok(trials) => libtest_mimic::run(&Arguments::from_args(), trials).exit_code(),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn trials(app: App, folder: &Path) -> Result<Vec<Trial>, BoxError> {
    let engine = Engine::new(app.build()?, Offline, SledStore::temporary()?)?;
    let runtime = Arc::new(tokio::runtime::Runtime::new()?);
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().replace('\\', "/");
        let (engine, runtime) = (engine.clone(), runtime.clone());
        Trial::test(name, move || Ok(runtime.block_on(Scenario::read(&path, engine.flows())?.run(&engine))?))
    };
    Ok(find(folder)?.into_iter().map(trial).collect())
}
