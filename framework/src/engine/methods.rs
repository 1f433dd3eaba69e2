//! Runs tools and hooks, so that an effect is never forgotten or silently repeated.

use std::any::Any;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use tokio::time::timeout_at;

use super::Error;
use super::turn::{Stop, Turn};
use crate::flow::{Arguments, BoxError, Context, Decision, Method, Node, Reach, Trigger};
use crate::session::{CutShort, Effect, Event, Json, Moving, to_json};

impl<'a> Turn<'a> {
    /// Runs a method of the current step and records its new state. The caller records what follows from the
    /// decision, and then calls [`commit_after`](Self::commit_after).
    pub(super) async fn invoke(&mut self, method: &Method, mut arguments: Arguments) -> Result<Decision, Stop> {
        self.check_time()?;
        let (node, name) = (self.node, method.signature.name);
        let session = self.session.head.id.clone();
        let failed = |source: BoxError| {
            tracing::error!(session, "`{}::{name}` failed: {}", node.name(), crate::causes(&*source));
            Error::Method { step: node.name(), method: name, source }
        };
        let mut key = self.session.head.fresh_key(name);
        let is_effect = method.signature.reach == Reach::Effect;
        if is_effect {
            if let Some(earlier) = self.session.head.unsettled(name) {
                key.clone_from(&earlier.key);
                arguments = serde_json::from_str(earlier.arguments.get()).map_err(|error| failed(error.into()))?;
            }
            let arguments = to_json(&arguments).map_err(|error| failed(error.into()))?;
            self.record(Event::Effect(Effect {
                step: node.name().into(),
                method: name.into(),
                key: key.clone(),
                arguments,
            }));
            self.commit().await?;
            self.effect_started = true;
        }

        let running = method.run(node.state(&self.session.states).clone(), arguments, self.context(key));
        let returned = timeout_at(self.deadline, AssertUnwindSafe(running).catch_unwind()).await;
        let returned = returned.map_err(|_| Stop::Cut(CutShort::Time))?;
        let (state, decision) = returned.unwrap_or_else(|panic| Err(panic_text(&*panic))).map_err(failed)?;
        self.check_output(&state, &decision).map_err(|fault| failed(fault.into()))?;

        if is_effect {
            self.record(Event::Settled { method: name.into() });
        }
        self.set_state(node, state);
        Ok(decision)
    }

    /// An effect's return and what it led to are one commit, so that a crash cannot leave one without the other.
    pub(super) async fn commit_after(&mut self, method: &Method) -> Result<(), Error> {
        if method.signature.reach == Reach::Effect { self.commit().await } else { Ok(()) }
    }

    /// Completes the move under way, if there is one, and gives what it has to say.
    pub(super) async fn finish_move(&mut self) -> Result<Option<String>, Stop> {
        if let Some(Moving::Leaving(step)) = self.session.head.moving.clone() {
            let target = self.graph.step(&step.to).ok_or(Error::Aborted)?;
            let hook = self.run_hook(Trigger::Exit).await?;
            self.record(Event::Left);
            if let Some(state) = step.state.or_else(|| target.state_on_entry().cloned()) {
                self.set_state(target, state);
            }
            self.node = target;
            self.moves += 1;
            if let Some(hook) = hook {
                self.commit_after(hook).await?;
            }
        }
        let Some(Moving::Entering(step)) = self.session.head.moving.clone() else { return Ok(None) };
        let hook = self.run_hook(Trigger::Enter).await?;
        self.record(Event::Entered);
        if let Some(hook) = hook {
            self.commit_after(hook).await?;
        }
        if self.moves > self.engine.flows().limits().moves {
            return Err(Stop::Cut(CutShort::Moves));
        }
        Ok(step.say)
    }

    async fn run_hook(&mut self, trigger: Trigger) -> Result<Option<&'a Method>, Stop> {
        let Some(hook) = self.node.hook(trigger) else { return Ok(None) };
        self.invoke(hook, Arguments::new()).await.map(|_| Some(hook))
    }

    fn set_state(&mut self, node: &Node, value: Json) {
        if value.get() != node.state(&self.session.states).get() {
            self.record(Event::State { step: node.name().into(), value });
        }
    }

    /// Nothing is stored that could not be read back, such as a NaN, which JSON turns into `null`.
    fn check_output(&self, state: &Json, decision: &Decision) -> Result<(), String> {
        let unreadable = |fault| format!("its state could not be read back: {fault}");
        self.node.check(state).map_err(unreadable)?;
        let Decision::Go(step) = decision else { return Ok(()) };
        let target = self.graph.step(&step.to).filter(|_| self.node.next().any(|next| next == step.to));
        let target = target.ok_or_else(|| format!("`{}` is not in its step's `next`", step.to))?;
        step.state.as_ref().map_or(Ok(()), |state| target.check(state).map_err(unreadable))
    }

    fn context(&self, key: String) -> Context {
        Context {
            flows: self.engine.flows().clone(),
            graph: self.graph.clone(),
            session: self.session.head.id.clone(),
            states: self.session.states.clone(),
            startup: self.session.context.clone(),
            now: self.now.clone(),
            key,
        }
    }
}

fn panic_text(panic: &(dyn Any + Send)) -> BoxError {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    format!("it panicked: {}", text.unwrap_or("with no text")).into()
}
