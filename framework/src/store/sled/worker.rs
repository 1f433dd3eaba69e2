//! The one thread that touches sled.
//!
//! All commits that are waiting go into one batch with one sync. Reads run only between syncs, so they never see
//! data that a crash could take away.

use std::sync::mpsc::Receiver;

use tokio::sync::oneshot;

use super::layout::{Staged, Write};
use super::{Disk, Shared};
use crate::store::StoreError;

type Read = Box<dyn FnOnce(&sled::Tree, &Shared) + Send>;

pub(super) enum Job {
    Read(Read),
    Commit(Box<Write>, oneshot::Sender<Result<(), StoreError>>),
}

pub(super) fn run(mut disk: Disk, shared: &Shared, inbox: &Receiver<Job>) {
    while let Ok(first) = inbox.recv() {
        let jobs: Vec<Job> = std::iter::once(first).chain(inbox.try_iter()).collect();
        let (mut batch, mut staged) = (Staged::default(), Vec::new());
        for job in jobs {
            match job {
                Job::Read(read) => read(&disk.db, shared),
                Job::Commit(write, answer) => {
                    let stage = |()| write.stage(&disk.db, &mut batch).map_err(|error| shared.broken(error));
                    match shared.healthy().and_then(stage) {
                        Ok(Some(session)) => staged.push((session, answer)),
                        Ok(None) => _ = answer.send(Err(StoreError::Conflict)),
                        Err(error) => _ = answer.send(Err(error)),
                    }
                }
            }
        }
        if staged.is_empty() {
            continue;
        }
        if let Err(error) = disk.write(batch.batch) {
            _ = shared.failure.set(shared.broken(format!("a write failed ({error}); mend the cause and reopen it")));
        }
        for (session, answer) in staged {
            _ = answer.send(shared.healthy().map(|()| shared.cache.put(session)));
        }
    }
}
