//! One session, played turn by turn on a clock of its own, and read back from the store after each.

use std::sync::Arc;

use jiff::ZonedDateTime;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::cause::Cause;
use super::setting::Setting;
use super::trace::Trace;
use super::witness::Witness;
use crate::engine::Rehearsal;
use crate::session::{Act, Hold, Record};
use crate::{Answer, Engine, Error, Snapshot};

pub(super) struct Stage<'a> {
    setting: &'a Setting,
    engine: Engine,
    pub now: ZonedDateTime,
    /// The latest answer that had words.
    pub last: Option<Answer>,
    pub log: Vec<Record>,
    pub trace: Trace,
}

/// What one turn did.
pub(super) struct Played {
    pub result: Result<Answer, Error>,
    pub stored: Option<Snapshot>,
    /// Where its records begin in the log.
    pub first_record: usize,
    /// The steps that it entered.
    pub path: Vec<&'static str>,
    /// The tools that ran, with their arguments.
    pub ran: Vec<(String, Value)>,
    pub broken_invariant: Option<&'static str>,
}

impl Played {
    /// The turn's error, with the cause that only a developer may see.
    pub fn failure(&self) -> Option<String> {
        Some(match self.result.as_ref().err()? {
            Error::Method { step, method, source } => {
                format!("`{step}::{method}` failed: {}", crate::causes(&**source))
            }
            other => other.to_string(),
        })
    }
}

pub(super) fn noon(day: Date) -> Option<ZonedDateTime> {
    day.at(12, 0, 0, 0).to_zoned_datetime(TimeZone::UTC).ok()
}

impl<'a> Stage<'a> {
    pub fn new(engine: &Engine, setting: &'a Setting, model: Arc<Witness>, rehearsal: Arc<dyn Rehearsal>) -> Self {
        let engine = engine.rehearsing(setting.flows.clone(), rehearsal).with_model(model);
        let now = setting.today.and_then(noon).unwrap_or_else(ZonedDateTime::now);
        Self { setting, engine, now, last: None, log: Vec::new(), trace: Trace::default() }
    }

    pub fn restart(&mut self) {
        self.engine = self.engine.restarted();
    }

    /// An `Err` is the store's. The turn's own is in what it gives.
    pub async fn play(&mut self, cause: &Cause) -> Result<Played, Error> {
        let (now, first_record) = (self.now.clone(), self.log.len());
        let engine = self.engine.clone().with_clock(move || now.clone());
        let result = self.begin(&engine, cause).await;
        if let Some(answer) = result.as_ref().ok().filter(|answer| !answer.reply.is_empty() || self.last.is_none()) {
            self.last = Some(answer.clone());
        }
        let (graph, mut stored, mut broken_invariant) = (engine.flows().get(&self.setting.flow)?, None, None);
        if let Some(Answer { session, .. }) = &self.last {
            let (snapshot, log) = tokio::try_join!(engine.session(session), async {
                Ok(engine.store().log(session, first_record as u64, usize::MAX).await?)
            })?;
            log.iter().flat_map(|record| &record.events).for_each(|event| self.trace.follow(event, graph));
            if graph.invariants.iter().any(|invariant| invariant.step == snapshot.step) {
                broken_invariant = engine.broken_invariant(session).await?;
            }
            self.log.extend(log);
            stored = Some(snapshot);
        }
        let (path, ran) = (std::mem::take(&mut self.trace.path), std::mem::take(&mut self.trace.ran));
        Ok(Played { result, stored, first_record, path, ran, broken_invariant })
    }

    async fn begin(&self, engine: &Engine, cause: &Cause) -> Result<Answer, Error> {
        let Setting { flow, context, locale, step, states, .. } = self.setting;
        let Some(Answer { session, choices, .. }) = &self.last else {
            let start = engine.start(flow).message(cause.typed()).context(context.clone()).locale(locale.as_deref());
            return start.within(step.clone(), states.clone()).await;
        };
        let held = async || {
            Ok::<_, Error>(engine.session(session).await?.hold.as_ref().and_then(Hold::call).map_or(0, |it| it.id))
        };
        match cause {
            Cause::Opening | Cause::User(_) => engine.send(session, cause.typed().unwrap_or_default()),
            Cause::Choose(label) => {
                let choice = choices.iter().find(|choice| choice.label == *label);
                engine.choose(session, &choice.ok_or_else(|| Error::StaleChoice(label.clone()))?.id)
            }
            Cause::Approve => engine.act(session, Act::Approve { call: held().await? }),
            Cause::Deny(reason) => engine.act(session, Act::Deny { call: held().await?, reason: reason.clone() }),
            Cause::Act(act) => engine.act(session, act.clone()),
        }
        .await
    }
}
