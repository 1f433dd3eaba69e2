//! Takes a session from step to step: exit hook, entry hook, and on at once if the entry hook says so.

use super::turn::{Stop, Turn};
use super::{Error, Update};
use crate::flow::{Arguments, Decision, Method, Trigger, join};
use crate::session::{CutShort, Event, Move, Moving};

impl<'a> Turn<'a> {
    /// Completes the move under way, if there is one. Gives the reply, if code has already decided on one.
    pub(super) async fn finish_move(&mut self) -> Result<Option<String>, Stop> {
        let mut said = None;
        loop {
            match self.session.head.moving.clone() {
                Some(Moving::Halting) => return Ok(Some(self.words().last_resort(&self.graph.failure))),
                None | Some(Moving::Leaving(_)) if self.moves > self.engine.flows().limits().moves => {
                    return Err(Stop::Cut(CutShort::Moves));
                }
                None => return Ok(said),
                Some(Moving::Leaving(step)) => self.leave(step).await?,
                Some(Moving::Entering(step)) => said = self.enter(step).await?,
            }
        }
    }

    async fn leave(&mut self, step: Move) -> Result<(), Stop> {
        let target = self.graph.step(&step.to).ok_or(Error::Aborted)?;
        let (hook, _) = self.run_hook(Trigger::Exit).await?;
        self.record(Event::Left);
        if let Some(state) = step.state.or_else(|| target.state_on_entry().cloned()) {
            self.set_state(target, state);
        }
        self.node = target;
        self.moves += 1;
        self.announce(|| Update::Move(step.to));
        Ok(self.commit_after(hook).await?)
    }

    async fn enter(&mut self, step: Move) -> Result<Option<String>, Stop> {
        let (hook, decision) = self.run_hook(Trigger::Enter).await?;
        let mut said = step.say.clone();
        match decision {
            Decision::None => self.record(Event::Entered),
            Decision::Stay { reason: text, say } | Decision::Tell { data: text, say } => {
                self.record(Event::Instructed(text));
                self.record(Event::Entered);
                said = both(said, say);
            }
            // What the earlier move had to say is still to be said.
            Decision::Go(next) => {
                let (say, prompt) = (both(step.say, next.say), both(step.prompt, next.prompt));
                self.record(Event::Go(Move { say, prompt, ..next }));
            }
            // With no event the step is still being entered, and so its hook runs again.
            Decision::Rejected { then, .. } => then.into_iter().for_each(|event| self.record(event)),
        }
        self.commit_after(hook).await?;
        Ok(said)
    }

    async fn run_hook(&mut self, trigger: Trigger) -> Result<(Option<&'a Method>, Decision), Stop> {
        let Some(hook) = self.node.hook(trigger) else { return Ok((None, Decision::None)) };
        Ok((Some(hook), self.invoke(hook, Arguments::new()).await?))
    }
}

fn both(first: Option<String>, second: Option<String>) -> Option<String> {
    (first.is_some() || second.is_some()).then(|| join(first.iter().chain(&second).map(String::as_str), " "))
}
