//! The one thread that touches sled.
//!
//! All commits that are waiting go into one batch with one sync. Reads run only between syncs, so they never see
//! data that a crash could take away.

use std::sync::mpsc::Receiver;

use tokio::sync::oneshot;

use super::layout::{self, Staged, Write};
use super::{Disk, Shared};
use crate::session::Session;
use crate::store::StoreError;

type Read = Box<dyn FnOnce(&sled::Tree, &Shared) + Send>;

pub(super) enum Job {
    Read(Read),
    Commit(Box<Write>, oneshot::Sender<Result<(), StoreError>>),
    Delete(String, oneshot::Sender<Result<(), StoreError>>),
}

/// What a job in the batch will have done.
enum Change {
    Stored(Box<Session>),
    Deleted(String),
}

pub(super) fn run(mut disk: Disk, shared: &Shared, inbox: &Receiver<Job>) {
    while let Ok(first) = inbox.recv() {
        let jobs: Vec<Job> = std::iter::once(first).chain(inbox.try_iter()).collect();
        let (mut batch, mut staged) = (Staged::default(), Vec::new());
        for job in jobs {
            let (change, answer) = match job {
                Job::Read(read) => {
                    read(&disk.db, shared);
                    continue;
                }
                Job::Commit(write, answer) => {
                    (write.stage(&disk.db, &mut batch).map(|it| it.map(|it| Change::Stored(it.into()))), answer)
                }
                Job::Delete(id, answer) => (
                    layout::delete(&disk.db, &id, &mut batch).map(|is_staged| is_staged.then_some(Change::Deleted(id))),
                    answer,
                ),
            };
            match shared.healthy().and(change.map_err(|error| shared.broken(error))) {
                Ok(Some(change)) => staged.push((change, answer)),
                Ok(None) => _ = answer.send(Err(StoreError::Conflict)),
                Err(error) => _ = answer.send(Err(error)),
            }
        }
        if staged.is_empty() {
            continue;
        }
        if let Err(error) = disk.write(batch.batch) {
            _ = shared.failure.set(shared.broken(format!("a write failed ({error}); mend the cause and reopen it")));
        }
        for (change, answer) in staged {
            _ = answer.send(shared.healthy().map(|()| match change {
                Change::Stored(session) => shared.cache.put(*session),
                Change::Deleted(id) => shared.cache.remove(&id),
            }));
        }
    }
}
