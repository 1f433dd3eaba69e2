//! Where a conversation stands: its log, folded.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Check, CheckKind, Effect, Event, Move, Usage};

/// Whether a session takes more messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It takes messages.
    Running,
    /// It reached a terminal step.
    Completed,
    /// A gate failed, and its policy ended the session.
    Failed,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A move that is under way. One that is cut off goes on in the next turn, so its tool need not run again.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Moving {
    /// The exit hook has yet to return.
    Leaving(Move),
    /// The entry hook has yet to return.
    Entering(Move),
    /// A gate has ended the session, and the customer has yet to be told.
    Halting,
}

/// The small record that is rewritten at each commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Head {
    /// The session's id.
    pub id: String,
    /// Its flow.
    pub flow: String,
    /// The channel's key that it was opened by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The current step.
    pub step: String,
    /// Whether it takes more messages.
    pub status: Status,
    /// How many turns are complete.
    pub turn: u64,
    /// What all of its model calls have cost.
    #[serde(with = "super::usage::packed")]
    pub usage: Usage,
    /// When it was last written.
    pub updated: Timestamp,
    /// How many records its log has.
    pub version: u64,
    /// The first record that the model still sees.
    pub window: u64,
    /// How many times a step has been entered.
    pub visit: u64,
    /// Whether the customer has had a reply in this visit, and so can be answering its question.
    pub asked: bool,
    /// The move's `with_prompt`, until the step has replied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instruction: Option<String>,
    /// Whether a turn has committed something, and not yet its reply.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_turn: bool,
    /// How often each gate has failed in this visit.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub failures: BTreeMap<String, u32>,
    /// The reason of the latest of those failures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rejection: Option<String>,
    /// The move under way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moving: Option<Moving>,
    /// How often each effect has returned in this visit.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub settled: BTreeMap<String, u64>,
    /// Effects of unknown outcome. They outlive the visit, so that leaving and coming back cannot repeat one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unsettled: Vec<Effect>,
}

impl Head {
    /// The head of an empty log.
    pub(crate) fn new(id: String, flow: String, key: Option<String>, now: Timestamp) -> Self {
        Self {
            id,
            flow,
            key,
            step: String::new(),
            status: Status::Running,
            turn: 0,
            usage: Usage::default(),
            updated: now,
            version: 0,
            window: 0,
            visit: 0,
            asked: false,
            instruction: None,
            in_turn: false,
            failures: BTreeMap::new(),
            rejection: None,
            moving: None,
            settled: BTreeMap::new(),
            unsettled: Vec::new(),
        }
    }

    pub(super) fn apply(&mut self, event: &Event) {
        self.usage += event.usage();
        match event {
            Event::Started { step, .. } => self.enter(Move::to(step)),
            Event::Effect(effect) => {
                self.in_turn = true;
                if self.unsettled(&effect.method).is_none() {
                    self.unsettled.push(effect.clone());
                }
            }
            Event::Check(Check { kind: CheckKind::Validate, passed: false, target, detail }) => {
                *self.failures.entry(target.clone()).or_default() += 1;
                self.rejection = Some(detail.clone());
            }
            Event::Halted => self.moving = Some(Moving::Halting),
            Event::Instructed(text) => {
                self.instruction =
                    Some(self.instruction.take().map_or(text.clone(), |first| format!("{first}\n{text}")));
            }
            Event::Settled { method } => {
                self.unsettled.retain(|effect| effect.step != self.step || effect.method != *method);
                *self.settled.entry(method.clone()).or_default() += 1;
            }
            Event::Go(step) => self.moving = Some(Moving::Leaving(step.clone())),
            Event::Left => {
                if let Some(Moving::Leaving(step)) = self.moving.take() {
                    self.enter(step);
                }
            }
            Event::Entered => self.moving = None,
            Event::Reply(reply) => {
                (self.turn, self.status, self.in_turn) = (reply.turn, reply.status, false);
                self.asked |= !reply.stand_in;
                if reply.cut_short.is_none() && !reply.stand_in {
                    self.instruction = None;
                }
            }
            _ => {}
        }
    }

    fn enter(&mut self, step: Move) {
        self.step.clone_from(&step.to);
        self.instruction.clone_from(&step.prompt);
        self.visit += 1;
        self.asked = false;
        self.settled.clear();
        self.failures.clear();
        self.rejection = None;
        self.moving = Some(Moving::Entering(step));
    }

    /// The try of unknown outcome that this method of the current step must repeat.
    pub(crate) fn unsettled(&self, method: &str) -> Option<&Effect> {
        self.unsettled.iter().find(|effect| effect.step == self.step && effect.method == method)
    }

    /// The idempotency key for a first try of this method of the current step.
    pub(crate) fn fresh_key(&self, method: &str) -> String {
        format!("{}-{}-{method}-{}", self.id, self.visit, self.settled.get(method).unwrap_or(&0))
    }
}
