//! What a tool decides: stay, go, or just hand data back.

use std::fmt::Display;
use std::marker::PhantomData;

use serde::Serialize;
use serde_json::Value;

use super::step::to_state;
use super::{Calls, GoesTo, Step, StepId};
use crate::session::{Move, MoveKind};

/// The decision of a tool of the step `S`, made by [`stay`], [`go`] or [`tell`].
#[must_use = "a decision only counts when the tool returns it"]
pub struct Next<S> {
    /// An `Err` is a programming error, which fails the turn as a tool's own `Err` does.
    pub(super) decision: Result<Decision, String>,
    step: PhantomData<fn() -> S>,
}

pub(crate) enum Decision {
    Stay {
        reason: String,
        say: Option<String>,
    },
    Tell {
        data: String,
        say: Option<String>,
    },
    Go(Move),
    HandOver {
        reason: String,
        say: Option<String>,
    },
    /// A hook let things take their course.
    None,
}

impl Decision {
    /// All of its words.
    pub(crate) fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let texts = match self {
            Self::Stay { reason: text, say }
            | Self::Tell { data: text, say }
            | Self::HandOver { reason: text, say } => [Some(text), say.as_mut()],
            Self::Go(Move { prompt, say, .. }) => [prompt.as_mut(), say.as_mut()],
            Self::None => [None, None],
        };
        texts.into_iter().flatten()
    }
}

/// Rejects the call and stays in this step. The model gets `reason` and asks the customer again.
pub fn stay<S>(reason: impl Display) -> Next<S> {
    Next::new(Ok(Decision::Stay { reason: reason.to_string(), say: None }))
}

/// Moves to a step listed in `next`, which speaks in the same turn.
pub fn go<S: GoesTo<T>, T: Step>(_target: StepId<T>) -> Next<S> {
    Next::new(Ok(Decision::Go(Move::to(T::NAME))))
}

/// Runs the sub-flow that begins with a step listed in `calls`, and comes back when that reaches a `returns` step.
/// [`with_state`](Next::with_state) is its input.
pub fn call<S: Calls<T>, T: Step>(_first: StepId<T>) -> Next<S> {
    Next::new(Ok(Decision::Go(Move { kind: MoveKind::Call, ..Move::to(T::NAME) })))
}

/// Silences the flow until an operator resumes it. `reason` is for the operator.
pub fn hand_over<S>(reason: impl Display) -> Next<S> {
    Next::new(Ok(Decision::HandOver { reason: reason.to_string(), say: None }))
}

/// Hands data to the model, text as it is and anything else as JSON. It is no rejection: later calls still run.
pub fn tell<S>(data: impl Serialize) -> Next<S> {
    Next::new(match serde_json::to_value(data) {
        Ok(Value::String(data)) => Ok(Decision::Tell { data, say: None }),
        Ok(value) => Ok(Decision::Tell { data: value.to_string(), say: None }),
        Err(error) => Err(format!("the data for `tell` cannot be written as JSON: {error}")),
    })
}

impl<S> Next<S> {
    pub(super) fn new(decision: Result<Decision, String>) -> Self {
        Self { decision, step: PhantomData }
    }

    /// Replaces the target's state before it is entered.
    pub fn with_state<T: Step>(self, state: T) -> Self {
        self.on_move("with_state", |step| {
            if step.to != T::NAME {
                return Err(format!("`with_state` got the state of `{}`, but the move is to `{}`", T::NAME, step.to));
            }
            step.state = Some(to_state(&state)?);
            Ok(())
        })
    }

    /// Adds an instruction for the target's first reply. It is text, not a template.
    pub fn with_prompt(self, instruction: impl Into<String>) -> Self {
        self.on_move("with_prompt", |step| {
            step.prompt = Some(instruction.into());
            Ok(())
        })
    }

    /// Ends the turn with exactly this reply, which saves a model call.
    pub fn say(mut self, text: impl Into<String>) -> Self {
        if let Ok(
            Decision::Stay { say, .. }
            | Decision::Tell { say, .. }
            | Decision::HandOver { say, .. }
            | Decision::Go(Move { say, .. }),
        ) = &mut self.decision
        {
            *say = Some(text.into());
        }
        self
    }

    fn on_move(self, name: &str, change: impl FnOnce(&mut Move) -> Result<(), String>) -> Self {
        Self::new(self.decision.and_then(|decision| match decision {
            Decision::Go(mut step) => change(&mut step).map(|()| Decision::Go(step)),
            _ => Err(format!("`{name}` only follows `go` or `call`")),
        }))
    }
}

/// `#[tools]` wraps the argument of `go(Target).with_state(..)` in this, so that another step's state does not compile.
#[doc(hidden)]
pub fn state_of<T>(_target: StepId<T>, state: T) -> T {
    state
}
