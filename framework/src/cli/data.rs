//! The `sessions` commands that move and delete what is stored.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use jiff::{Span, ZonedDateTime};

use super::print;
use crate::session::Head;
use crate::store::{Archive, Store, StoreError};
use crate::{BoxError, Engine, Error};

const PAGE: usize = 1000;
/// Commits that wait together share a sync.
const AT_ONCE: usize = 64;

/// Every session, oldest first.
pub(super) fn heads(store: &dyn Store) -> impl Stream<Item = Result<Head, StoreError>> {
    let pages = stream::try_unfold(None, move |after: Option<String>| async move {
        let page = store.list(after.as_deref(), PAGE).await?;
        Ok(page.last().map(|last| last.id.clone()).map(|last| (stream::iter(page).map(Ok), Some(last))))
    });
    pages.try_flatten()
}

/// A file appears only once it is whole, and only its owner can read it.
pub(super) async fn export(store: &dyn Store, id: Option<String>, path: Option<&Path>) -> Result<(), BoxError> {
    let beside = path.map(|path| std::path::absolute(path).map(|path| path.with_file_name(""))).transpose()?;
    let file = beside.map(tempfile::NamedTempFile::new_in).transpose()?;
    let mut out =
        BufWriter::new(file.as_ref().map_or(Box::new(io::stdout()) as Box<dyn Write>, |it| Box::new(it.as_file())));
    let mut write = |archive: Archive| writeln!(out, "{}", serde_json::to_string(&archive)?);
    match id {
        Some(id) => write(Archive::of(store, &id).await?.ok_or(Error::UnknownSession(id))?)?,
        None => {
            let archives = heads(store).map_ok(async |head| Archive::of(store, &head.id).await).try_buffered(AT_ONCE);
            let mut archives = std::pin::pin!(archives);
            while let Some(archive) = archives.try_next().await? {
                archive.map(&mut write).transpose()?;
            }
        }
    }
    out.flush()?;
    drop(out);
    if let Some((file, path)) = file.zip(path) {
        file.as_file().sync_all()?;
        file.persist(path)?;
    }
    Ok(())
}

pub(super) async fn import(store: &dyn Store, path: &Path) -> Result<(), BoxError> {
    let lines = BufReader::new(File::open(path).map_err(|error| format!("{}: {error}", path.display()))?).lines();
    let restore = async |(number, line): (usize, io::Result<String>)| {
        let restored = async {
            match line?.trim_start_matches('\u{feff}').trim() {
                "" => Ok(None),
                line => Archive::parse(line)?.restore(store).await.map(Some),
            }
        };
        restored.await.map_err(|error| format!("{}:{number}: {error}", path.display()))
    };
    let (mut results, mut counts) = (stream::iter((1..).zip(lines)).map(restore).buffered(AT_ONCE), [0, 0]);
    // To stop at a bad line would leave the sessions under way with half of their logs.
    let mut first_error = None;
    while let Some(result) = results.next().await {
        match result {
            Ok(restored) => _ = restored.inspect(|is_new| counts[usize::from(*is_new)] += 1),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    first_error.map_or(Ok(()), Err)?;
    Ok(print(format_args!("{} imported, {} there already", counts[1], counts[0]))?)
}

pub(super) async fn prune(engine: &Engine, age: Span) -> Result<(), BoxError> {
    if !age.is_positive() {
        return Err("the age must be more than nothing, such as 90d".into());
    }
    let limit = ZonedDateTime::now().checked_sub(age)?.timestamp();
    let old = heads(engine.store()).try_filter(|head| std::future::ready(head.updated < limit)).map_err(Error::from);
    let deleted =
        old.map_ok(async |head| engine.delete_if(&head.id, |head| head.updated < limit).await).try_buffered(AT_ONCE);
    let count = deleted.try_fold(0, async |count, is_deleted| Ok(count + usize::from(is_deleted))).await?;
    Ok(print(format_args!("{count} deleted"))?)
}

/// Names each unfinished session that this build could not go on with, and gives whether there is none.
pub(super) async fn check(engine: &Engine) -> Result<bool, BoxError> {
    let (mut heads, mut stranded) = (std::pin::pin!(heads(engine.store())), 0);
    while let Some(head) = heads.try_next().await? {
        if !head.status.is_finished()
            && let Err(error) = engine.check_session(&head.id).await
        {
            stranded += 1;
            _ = print(crate::transcript::printable(&error.to_string()));
        }
    }
    _ = print(format_args!("{stranded} stored sessions could not go on."));
    Ok(stranded == 0)
}
