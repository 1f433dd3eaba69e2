//! A request that carries an id runs once.

use super::turn::Turn;
use super::{Answer, Engine, Error};
use crate::session::{Event, Record};
use crate::store::Claim;

impl Turn<'_> {
    /// Claims `name` for this turn, unless the request came before: then this gives the answer that it got.
    /// `sent` is its text, or the id of its option.
    pub(super) async fn claim(&mut self, name: String, id: &str, sent: Option<&str>) -> Result<Option<Answer>, Error> {
        let engine = self.engine;
        let Some(place) = engine.store().claimed(&name).await? else {
            self.claims.push(Claim { name, replaces: None });
            return Ok(None);
        };
        let read = || engine.log_until(&place.session, place.record, Record::ends_turn);
        let mut log = read().await?;
        let first = log
            .iter()
            .flat_map(|record| &record.events)
            .take_while(|event| !matches!(event, Event::Reply(_)))
            .find_map(|event| {
                if let Event::Message { text, choice, .. } = event {
                    Some(choice.as_deref().unwrap_or(text))
                } else {
                    None
                }
            });
        if first != sent {
            return Err(Error::IdReused(id.into()));
        }
        if !log.iter().any(Record::ends_turn) {
            engine.close_crashed_turn(&place.session).await?;
            log = read().await?;
        }
        Answer::of(&place.session, log.iter().flat_map(|record| &record.events)).map(Some).ok_or(Error::Aborted)
    }
}

impl Engine {
    /// For a session other than the caller's, whose own crashed turn has been closed by loading it.
    async fn close_crashed_turn(&self, session: &str) -> Result<(), Error> {
        let _ticket = self.0.queues.wait(session).await;
        Turn::next(self, self.load(session).await?).await.map(drop)
    }
}
