//! What is done to a stored session without running a turn.

use std::sync::Arc;

use super::{Engine, Error};
use crate::flow::{Graph, Node};
use crate::session::{Head, Json, Moving, Session};

impl Engine {
    /// Deletes a session with its log, message ids and outgoing replies, after any turn that is under way.
    pub async fn delete(&self, id: &str) -> Result<(), Error> {
        self.delete_if(id, |_| true).await?.then_some(()).ok_or_else(|| Error::UnknownSession(id.into()))
    }

    pub(crate) async fn delete_if(&self, id: &str, is_due: impl FnOnce(&Head) -> bool + Send) -> Result<bool, Error> {
        let _ticket = self.wait(id).await?;
        let delete = async {
            let is_due = self.store().load(id).await?.is_some_and(|session| is_due(&session.head));
            if is_due {
                self.store().delete(id).await?;
            }
            Ok(is_due)
        };
        self.locked(id, delete).await
    }

    /// It is an error if this build could not go on with the session.
    pub async fn check_session(&self, id: &str) -> Result<(), Error> {
        fit(self, &self.load(id).await?).map(drop)
    }
}

pub(super) fn fit<'a>(engine: &'a Engine, session: &Session) -> Result<(&'a Arc<Graph>, &'a Node), Error> {
    find_step(engine, session).map_err(|reason| Error::Stranded { session: session.head.id.clone(), reason })
}

/// Checks that this build's flow can read all of a stored session, and finds its current step.
fn find_step<'a>(engine: &'a Engine, session: &Session) -> Result<(&'a Arc<Graph>, &'a Node), String> {
    let graph = engine.flows().get(&session.head.flow).map_err(|error| error.to_string())?;
    let check = |step: &str, state: Option<&Json>| {
        let node = graph.step(step).ok_or_else(|| format!("the flow no longer has the step `{step}`"))?;
        let checked = state.map_or(Ok(()), |state| node.check(state));
        checked.map(|()| node).map_err(|fault| format!("`{step}` cannot read its stored state: {fault}"))
    };
    for (step, state) in session.states.iter() {
        check(step, Some(state))?;
    }
    for visit in session.head.path.visits() {
        check(&visit.step, visit.entry.as_ref())?;
    }
    if let Some(Moving::Leaving(step)) = &session.head.moving {
        check(&step.to, step.state.as_ref())?;
    }
    Ok((graph, check(&session.head.step, None)?))
}
