//! The log. History, transcript and audit trail are all views of these events.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::usage::packed;
use super::{Json, Status, Usage};

/// The events of one commit. A turn is one record, and two more for each effect in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// When the turn began.
    pub at: Timestamp,
    /// What happened, in order.
    pub events: Vec<Event>,
}

impl Record {
    /// Whether it ends a turn.
    pub fn ends_turn(&self) -> bool {
        matches!(self.events.last(), Some(Event::Reply(_)))
    }
}

/// Something that happened in a session.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The session was created.
    Started {
        /// Its first step.
        step: String,
        /// Its start-up context.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        context: Option<Json>,
    },
    /// The customer wrote.
    Message {
        /// What they typed.
        text: String,
        /// The channel's id for it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<String>,
    },
    /// The model answered. If it made no calls, its words are in the [`Event::Reply`] that follows.
    Model {
        /// What it wrote beside its calls. The customer never sees this.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        text: String,
        /// The tools that it called.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        calls: Vec<Call>,
        /// What the answer cost.
        #[serde(with = "packed")]
        usage: Usage,
        /// What its provider wants back with the calls.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        opaque: Option<Opaque>,
    },
    /// A call got its result.
    Result {
        /// The call's id.
        call: String,
        /// How it went.
        outcome: Outcome,
        /// What the model was told.
        text: String,
    },
    /// An effect is about to run. Until it is settled, its outcome is unknown.
    Effect(Effect),
    /// An effect returned.
    Settled {
        /// Its method, in the current step.
        method: String,
    },
    /// The model answered a structured call.
    Generated {
        /// Its answer.
        text: String,
        /// What the answer cost.
        #[serde(with = "packed")]
        usage: Usage,
    },
    /// A gate, probe or anchor ran.
    Check(Check),
    /// A gate failed, and its policy is to end the session.
    Halted,
    /// A hook added an instruction for the step's next reply.
    Instructed(String),
    /// A step's state changed.
    State {
        /// The step.
        step: String,
        /// All of its new state.
        value: Json,
    },
    /// A tool decided to move. The exit hook runs next.
    Go(Move),
    /// The step was left for the move's target. The entry hook runs next.
    Left,
    /// The move is complete.
    Entered,
    /// The turn ended.
    Reply(Reply),
}

impl Event {
    /// What it cost in tokens.
    pub fn usage(&self) -> Usage {
        match self {
            Self::Model { usage, .. } | Self::Generated { usage, .. } => *usage,
            _ => Usage::default(),
        }
    }
}

/// What a gate, probe or anchor found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    /// Which of them it was.
    pub kind: CheckKind,
    /// What it looked at, such as `RiskStep.score`, or the anchor's name.
    pub target: String,
    /// Whether all was well.
    pub passed: bool,
    /// The broken predicate's description, a warning, or a probe's value.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

/// The kinds of [`Check`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    /// A gate.
    Validate,
    /// A probe.
    Probe,
    /// An anchor.
    Anchor,
}

/// A model's request to run a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// Pairs the call with its result. A model may leave it empty, and the engine makes one.
    pub id: String,
    /// The tool's name.
    pub tool: String,
    /// The arguments as JSON text. In the log this is always an object.
    pub arguments: String,
}

/// A provider's own data about an answer, such as reasoning and signatures. It returns only to where it came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opaque {
    /// Where it came from.
    pub source: String,
    /// The data.
    pub data: Json,
    /// A digest of the request, if the data is only valid after that same prompt and history.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub binding: Option<String>,
}

/// How a call went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The tool returned `stay`, or a parameter's type refused the value.
    Stayed,
    /// The tool returned `go`.
    Went,
    /// The tool returned `tell`.
    Told,
    /// The tool returned `go`, and a gate refused the step's output.
    Rejected,
    /// The call was the model's mistake, and did not run.
    Refused,
    /// The call did not run, or was undone, because of what happened around it.
    Skipped,
    /// The tool is an effect that started and did not return.
    Unknown,
}

/// One try at changing the world.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Effect {
    /// The step that it belongs to.
    pub step: String,
    /// Its tool or hook.
    pub method: String,
    /// Its idempotency key.
    pub key: String,
    /// Its arguments.
    pub arguments: Json,
}

/// A tool's `go`, with all that it carries.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Move {
    /// The target.
    pub to: String,
    /// From `with_state`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<Json>,
    /// From `with_prompt`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// From `say`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub say: Option<String>,
}

impl Move {
    pub(crate) fn to(step: &str) -> Self {
        Self { to: step.into(), state: None, prompt: None, say: None }
    }
}

/// What the customer is told at the end of a turn, and where that leaves the session.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    /// The words.
    pub text: String,
    /// The turn's number, from 1.
    pub turn: u64,
    /// The step that spoke.
    pub step: String,
    /// The session's status from here on.
    pub status: Status,
    /// Why the turn was cut short, if it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cut_short: Option<CutShort>,
    /// Whether these words only stand in for the step's own, so that the customer has not seen its question in them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stand_in: bool,
    /// What the model's provider wants back with these words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opaque: Option<Opaque>,
}

/// Why a turn ended with the apology.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CutShort {
    /// It reached the cap on model calls.
    ModelCalls,
    /// It passed the cap on moves.
    Moves,
    /// It ran out of time.
    Time,
    /// Something failed once an effect had started.
    Error,
    /// The process died once an effect had started.
    Crash,
}

impl fmt::Display for CutShort {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
