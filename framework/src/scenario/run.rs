//! Plays a scenario through the engine.

use std::fmt::Write;
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::Scenario;
use super::cause::Cause;
use super::expect::{Check, Mismatch, Observed};
use super::file::Turn;
use super::witness::Witness;
use crate::model::{Model, Offline, Scripted};
use crate::session::{Act, Hold, Record, audit};
use crate::transcript::{self, printable};
use crate::{Answer, Engine, Error};

/// A scenario ran and did not do what it expects. It shows where, what differed, and the conversation so far.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(String);

/// One run of a scenario.
struct Run<'a> {
    scenario: &'a Scenario,
    engine: Engine,
    model: Arc<Witness>,
    script: Option<Scripted>,
    last: Option<Answer>,
    log: Vec<Record>,
}

impl Scenario {
    /// Runs it on its script, or on `offline` if it has none. The engine's own model is not used.
    pub async fn run(&self, engine: &Engine) -> Result<(), Failure> {
        if self.turns.iter().all(|turn| turn.script.is_none()) {
            return self.play(engine, Arc::new(Offline), None).await;
        }
        let script = Scripted::default();
        self.play(engine, Arc::new(script.clone()), Some(script)).await
    }

    /// Runs it on `model`, in place of its script.
    pub async fn run_live(&self, engine: &Engine, model: Arc<dyn Model>) -> Result<(), Failure> {
        self.play(engine, model, None).await
    }

    async fn play(&self, engine: &Engine, model: Arc<dyn Model>, script: Option<Scripted>) -> Result<(), Failure> {
        let model = Arc::new(Witness::new(model));
        let mut engine = engine.clone().with_model(model.clone());
        if let Some(today) = self.today {
            let noon =
                today.at(12, 0, 0, 0).to_zoned_datetime(TimeZone::UTC).map_err(|error| Failure(error.to_string()))?;
            engine = engine.with_clock(move || noon.clone());
        }
        let mut run = Run { scenario: self, engine, model, script, last: None, log: Vec::new() };
        for (number, turn) in (1..).zip(&self.turns) {
            let (mismatches, unanswered) = match run.turn(turn).await {
                Ok(mismatches) if mismatches.is_empty() => continue,
                Ok(mismatches) => (mismatches, None),
                Err(error) => (vec![(turn.line, failed(&error))], turn.cause.typed()),
            };
            let mut report = String::new();
            for (line, Mismatch { subject, expected, actual }) in mismatches {
                _ = writeln!(report, "{}:{line}: turn {number}: {subject}", self.path.display());
                _ = writeln!(report, "  expected: {}\n    actual: {}", printable(&expected), printable(&actual));
            }
            report += "\nThe conversation so far:\n";
            report += &transcript::render(&run.log);
            report.extend(unanswered.map(|text| transcript::line("customer", text)));
            return Err(Failure(report));
        }
        Ok(())
    }
}

fn failed(error: &Error) -> Mismatch {
    let actual = match error {
        Error::Method { step, method, source } => format!("`{step}::{method}` failed: {}", crate::causes(&**source)),
        other => other.to_string(),
    };
    Mismatch { subject: "the turn failed".into(), expected: "a reply".into(), actual }
}

impl Run<'_> {
    /// Plays one turn, and gives each mismatch with its line.
    async fn turn(&mut self, turn: &Turn) -> Result<Vec<(usize, Mismatch)>, Error> {
        if let Some(script) = &self.script {
            script.push(turn.script.iter().flatten().cloned());
        }
        if turn.restart {
            self.engine = self.engine.restarted();
        }
        let answer = self.begin(&turn.cause).await?;
        let stored = self.engine.session(&answer.session).await?;
        let before = self.log.len();
        self.log.extend(self.engine.store().log(&answer.session, before as u64, usize::MAX).await?);
        let observed = Observed {
            answer: &answer,
            stored: &stored,
            audit: &audit(&self.log[before..]),
            request: self.model.take(),
        };

        let mut checks: Vec<(usize, &Check)> = turn.expectations.iter().map(|it| (it.line, &it.check)).collect();
        // An apology would otherwise pass for a reply.
        if !checks.iter().any(|(_, check)| matches!(check, Check::CutShort(_))) {
            checks.push((turn.line, &Check::CutShort(false)));
        }
        let mut found: Vec<_> =
            checks.iter().filter_map(|(line, check)| Some((*line, check.mismatch(&observed)?))).collect();
        if let Some(left @ 1..) = self.script.as_ref().map(Scripted::left) {
            let (expected, actual) = ("every scripted reply is used".into(), format!("{left} left over"));
            found.push((turn.line, Mismatch { subject: "model".into(), expected, actual }));
        }
        self.last = Some(answer);
        Ok(found)
    }

    async fn begin(&self, cause: &Cause) -> Result<Answer, Error> {
        let (engine, Scenario { flow, context, locale, .. }) = (&self.engine, self.scenario);
        let Some(Answer { session, choices, .. }) = &self.last else {
            return engine.start(flow).message(cause.typed()).context(context.clone()).locale(locale.as_deref()).await;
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
