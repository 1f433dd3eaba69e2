//! The one turn loop. Chat, HTTP and scenarios all go through it.

mod acts;
mod anchors;
mod by_code;
mod calls;
mod consent;
mod converse;
mod corrections;
mod decisions;
mod door;
mod error;
mod input;
mod methods;
mod moves;
mod offers;
mod open;
mod oracle;
mod outgoing;
mod queue;
mod rehearsal;
mod repeats;
mod reply;
mod send;
mod start;
mod stored;
mod stream;
mod turn;
mod vault;
mod view;

use std::sync::Arc;

use futures_util::FutureExt;
use jiff::ZonedDateTime;
use tokio::sync::Semaphore;

pub use self::error::Error;
pub use self::open::Opening;
pub use self::outgoing::Outgoing;
use self::queue::Queues;
pub(crate) use self::rehearsal::Rehearsal;
pub use self::send::Sending;
pub use self::start::Starting;
pub use self::stream::{Update, Updates};
#[cfg(feature = "cli")]
pub(crate) use self::vault::GONE as SECRET_GONE;
use self::vault::Vault;
pub use self::view::{Answer, Choice, Snapshot};
use crate::flow::{BuildError, Flows};
use crate::model::Model;
use crate::store::{Store, StoreError};

/// Runs conversations. It is cheap to clone, and clones share their flows, model and store.
///
/// It needs a tokio runtime with timers.
#[derive(Clone)]
pub struct Engine(Arc<Parts>);

#[derive(Clone)]
struct Parts {
    flows: Flows,
    model: Arc<dyn Model>,
    store: Arc<dyn Store>,
    clock: Arc<dyn Fn() -> ZonedDateTime + Send + Sync>,
    ids: Arc<dyn Fn() -> String + Send + Sync>,
    queues: Queues,
    /// A permit for each turn that may run.
    running: Arc<Semaphore>,
    vault: Vault,
    rehearsal: Option<Arc<dyn Rehearsal>>,
}

impl Engine {
    /// An engine on the system's clock and time zone, whose session ids are ULIDs.
    ///
    /// It is an error if the model cannot be offered one of the flows' tools.
    pub fn new(flows: Flows, model: impl Model, store: impl Store) -> Result<Self, BuildError> {
        flows.check_tools(|tool, alias| model.accepts(tool, alias))?;
        Ok(Self(Arc::new(Parts {
            running: Arc::new(Semaphore::new(flows.limits().turns as usize)),
            flows,
            model: Arc::new(model),
            store: Arc::new(store),
            clock: Arc::new(ZonedDateTime::now),
            ids: Arc::new(|| ulid::Ulid::generate().to_string()),
            queues: Queues::default(),
            vault: Vault::default(),
            rehearsal: None,
        })))
    }

    /// The same engine with another model. A tool that this one cannot be offered fails the turns of its step.
    pub fn with_model(mut self, model: impl Model) -> Self {
        Arc::make_mut(&mut self.0).model = Arc::new(model);
        self
    }

    /// The same engine with another clock.
    pub fn with_clock(mut self, clock: impl Fn() -> ZonedDateTime + Send + Sync + 'static) -> Self {
        Arc::make_mut(&mut self.0).clock = Arc::new(clock);
        self
    }

    /// The same engine with another source of session ids, which must be unique and at most 64 bytes long.
    pub fn with_ids(mut self, ids: impl Fn() -> String + Send + Sync + 'static) -> Self {
        Arc::make_mut(&mut self.0).ids = Arc::new(ids);
        self
    }

    /// Waits until no turn is running, those whose callers have gone away included. New ones are refused meanwhile.
    pub async fn drain(&self) {
        _ = self.0.running.acquire_many(self.flows().limits().turns).await;
    }

    async fn wait(&self, name: &str) -> Result<queue::Ticket, Error> {
        self.0.queues.wait(name, self.flows().limits().queue).await
    }

    /// Does `work` while no other process runs the session.
    async fn locked<T>(&self, id: &str, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        // A caller that is dropped halfway must not leave the lock held for ever.
        struct Held(Option<(Arc<dyn Store>, String)>);
        impl Drop for Held {
            fn drop(&mut self) {
                if let Some(((store, id), runtime)) = self.0.take().zip(tokio::runtime::Handle::try_current().ok()) {
                    runtime.spawn(async move { store.unlock(&id).await });
                }
            }
        }
        let lock = tokio::time::timeout(self.flows().limits().turn_time, self.store().lock(id));
        lock.await.unwrap_or(Err(StoreError::Conflict))?;
        let mut held = Held(Some((self.0.store.clone(), id.into())));
        let result = work.await;
        held.0 = None;
        self.store().unlock(id).await;
        result
    }

    /// Runs a turn as a task of its own, so that a caller who goes away cannot cut it in half.
    async fn detached(
        self,
        turn: impl Future<Output = Result<Answer, Error>> + Send + 'static,
    ) -> Result<Answer, Error> {
        let permit =
            self.0.running.clone().try_acquire_owned().map_err(|_| Error::Busy(self.flows().limits().turns))?;
        tokio::spawn(turn.inspect(move |_| drop(permit))).await.unwrap_or(Err(Error::Aborted))
    }

    /// Its flows.
    pub fn flows(&self) -> &Flows {
        &self.0.flows
    }

    /// Its store, for listing sessions and reading their logs.
    pub fn store(&self) -> &dyn Store {
        &*self.0.store
    }
}
