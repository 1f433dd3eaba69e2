//! Runs tools and hooks, so that an effect is never forgotten or silently repeated.

use std::any::Any;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use tokio::time::timeout_at;

use super::Error;
use super::oracle::Exhausted;
use super::turn::{Stop, Turn};
use crate::flow::{Arguments, BoxError, Breach, Context, Decision, Method, Node, Output, Reach, Trigger};
use crate::model::ModelError;
use crate::session::{CutShort, Effect, Event, Json, Move, to_json};

impl Turn<'_> {
    /// Runs a method of the current step, and records its new state and what its gates found. The caller records
    /// what follows from the decision, and then calls [`commit_after`](Self::commit_after).
    pub(super) async fn invoke(&mut self, method: &Method, arguments: Arguments) -> Result<Decision, Stop> {
        self.check_time()?;
        let (name, head) = (method.signature.name, &self.session.head);
        let key = head.unsettled(name).map_or_else(|| head.fresh_key(name), |earlier| earlier.key.clone());
        let is_effect = method.signature.reach == Reach::Effect;
        if is_effect {
            let arguments = to_json(&arguments).map_err(|error| self.failed(method, error.into()))?;
            let (step, method, key) = (self.node.name().into(), name.into(), key.clone());
            self.record(Event::Effect(Effect { step, method, key, arguments }));
            self.commit().await?;
            self.effect_started = true;
        }

        let running = AssertUnwindSafe(method.run(arguments, self.context(key))).catch_unwind();
        let returned = timeout_at(self.deadline, running).await;
        self.budget.take_events().into_iter().for_each(|event| self.record(event));
        let returned = returned.map_err(|_| Stop::Cut(CutShort::Time))?.unwrap_or_else(|it| Err(panic_text(&*it)));
        let checked = returned.and_then(|output| Ok(self.check_output(method, &output).map(|()| output)?));
        let Output { state, decision, verdict } = checked.map_err(|error| self.failed(method, error))?;

        if is_effect {
            self.record(Event::Settled { method: name.into() });
        }
        self.set_state(self.node, state);
        verdict.checks.into_iter().for_each(|check| self.record(Event::Check(check)));
        Ok(verdict.breach.map_or(decision, |breach| self.policy(breach)))
    }

    /// What a failed gate puts in place of the move: another try, the fallback step, or the end of the session.
    fn policy(&self, Breach { target, reason, refine, fallback }: Breach) -> Decision {
        let is_spent = self.session.head.failures.get(&target).is_some_and(|&failures| failures > refine);
        let then = is_spent.then(|| fallback.map_or(Event::Halted, |step| Event::Go(Move::to(step))));
        Decision::Rejected { reason, then }
    }

    /// An effect's return and what it led to are one commit, so that a crash cannot leave one without the other.
    pub(super) async fn commit_after(&mut self, method: Option<&Method>) -> Result<(), Error> {
        if method.is_some_and(|method| method.signature.reach == Reach::Effect) { self.commit().await } else { Ok(()) }
    }

    pub(super) fn set_state(&mut self, node: &Node, value: Json) {
        if value.get() != node.state(&self.session.states).get() {
            self.record(Event::State { step: node.name().into(), value });
        }
    }

    /// A structured call's error, passed on with `?`, is still the model's and not the method's.
    fn failed(&self, method: &Method, source: BoxError) -> Stop {
        if let Some(error) = source.downcast_ref::<ModelError>() {
            return error.clone().into();
        }
        if source.is::<Exhausted>() {
            return Stop::Cut(CutShort::ModelCalls);
        }
        let (step, method) = (self.node.name(), method.signature.name);
        tracing::error!(session = self.session.head.id, "`{step}::{method}` failed: {}", crate::causes(&*source));
        Error::Method { step, method, source }.into()
    }

    /// Nothing is stored that could not be read back, or that would leave the session with no way on.
    fn check_output(&self, method: &Method, Output { state, decision, .. }: &Output) -> Result<(), String> {
        let unreadable = |fault| format!("its state could not be read back: {fault}");
        self.node.check(state).map_err(unreadable)?;
        let Decision::Go(step) = decision else {
            let is_stuck = method.signature.trigger == Trigger::Enter && !self.node.can_speak();
            return if is_stuck { Err("a step with no `ask` or `prompt` must `go` on".into()) } else { Ok(()) };
        };
        let target = self.graph.step(&step.to).filter(|_| self.node.edges().any(|edge| edge.to == step.to));
        let target = target.ok_or_else(|| format!("`{}` is not in its step's `next`", step.to))?;
        step.state.as_ref().map_or(Ok(()), |state| target.check(state).map_err(unreadable))
    }

    pub(super) fn context(&self, key: String) -> Context {
        Context {
            flows: self.engine.flows().clone(),
            graph: self.graph.clone(),
            step: self.node.index,
            session: self.session.head.id.clone(),
            states: self.session.states.clone(),
            startup: self.session.context.clone(),
            now: self.now.clone(),
            key,
            rejection: self.session.head.rejection.clone(),
            oracle: self.budget.clone(),
        }
    }
}

fn panic_text(panic: &(dyn Any + Send)) -> BoxError {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    format!("it panicked: {}", text.unwrap_or("with no text")).into()
}
