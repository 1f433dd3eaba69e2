//! Text that must reach no store, model or log: how it is found, and how a tool gets it.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Range, RangeInclusive};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer};

use super::{Step, StepId, cards};

pub(crate) const SECRET: &str = "x-secret";

/// A value that a [`Redactor`] took out of the customer's text. The model passes its placeholder, and the tool gets
/// the value. It can be neither stored nor printed.
#[derive(Clone, Debug)]
pub struct Secret(SecretString);

impl Secret {
    /// The value, as it was typed.
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| Self(text.into()))
    }
}

impl JsonSchema for Secret {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Secret".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let description = "The placeholder that stands for it in the customer's message, such as [name #3].";
        json_schema!({ "type": "string", "description": description, SECRET: true })
    }
}

type Find = dyn Fn(&str) -> Vec<Range<usize>> + Send + Sync;

/// Finds secrets in incoming text, before it is stored or sent to a model. Add it with
/// [`Flow::redact`](crate::Flow::redact).
pub struct Redactor {
    name: &'static str,
    find: Box<Find>,
    /// How many of the last digits its placeholders show.
    shown: usize,
    pub(super) steps: Vec<&'static str>,
}

impl Redactor {
    /// `find` gives the bytes of each secret in a text. `name` begins their placeholders.
    pub fn new(name: &'static str, find: impl Fn(&str) -> Vec<Range<usize>> + Send + Sync + 'static) -> Self {
        Self { name, find: Box::new(find), shown: 0, steps: Vec::new() }
    }

    /// Payment card numbers, also mistyped ones. Their placeholders show the last four digits.
    pub fn cards() -> Self {
        Self { shown: 4, ..Self::new("card", cards::find) }
    }

    /// Numbers with this many digits, such as PINs. The digits may be set apart by spaces or dashes.
    pub fn digits(name: &'static str, count: RangeInclusive<usize>) -> Self {
        Self::new(name, move |text| cards::numbers(text, &count))
    }

    /// Limits it to the messages that arrive in this step, and in any other that is named so.
    pub fn during<S: Step>(mut self, _step: StepId<S>) -> Self {
        self.steps.push(S::NAME);
        self
    }
}

/// A secret, and what stands for it.
pub(crate) struct Hidden {
    /// Such as `card *4242`.
    pub label: String,
    /// The turn, and then its place among that turn's secrets, if it is not the first.
    pub number: String,
    pub value: Secret,
}

impl fmt::Display for Hidden {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "[{} #{}]", self.label, self.number)
    }
}

/// The text with a placeholder for each secret. Where two overlap, both are hidden as one.
pub(crate) fn redact(redactors: &[Redactor], step: &str, turn: u64, text: &str) -> (String, Vec<Hidden>) {
    let active = redactors.iter().filter(|it| it.steps.is_empty() || it.steps.contains(&step));
    let mut found = Vec::from_iter(active.flat_map(|it| (it.find)(text).into_iter().map(move |bytes| (bytes, it))));
    found.sort_by_key(|(bytes, _)| bytes.start);
    found.dedup_by(|(later, _), (earlier, _)| {
        let overlaps = later.start < earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    let (mut redacted, mut secrets, mut end) = (String::new(), Vec::new(), 0);
    for (bytes, Redactor { name, shown, .. }) in found {
        let value = &text[bytes.clone()];
        let digits = Vec::from_iter(value.chars().filter_map(cards::digit).map(|digit| digit.to_string()));
        let last = digits[digits.len().saturating_sub(*shown)..].concat();
        let hidden = Hidden {
            label: if last.is_empty() { (*name).into() } else { format!("{name} *{last}") },
            number: if secrets.is_empty() { turn.to_string() } else { format!("{turn}.{}", secrets.len() + 1) },
            value: Secret(value.into()),
        };
        redacted += &format!("{}{hidden}", &text[end..bytes.start]);
        secrets.push(hidden);
        end = bytes.end;
    }
    (redacted + &text[end..], secrets)
}
