//! What model calls cost.

use std::fmt;
use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Head, Record};

/// The cost of one model call, or the sum of several.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// How many calls.
    pub calls: u64,
    /// Tokens sent, but for the cached ones.
    pub input_tokens: u64,
    /// Tokens sent that the provider had cached.
    pub cached_tokens: u64,
    /// Tokens received.
    pub output_tokens: u64,
    /// Milliseconds spent waiting, retries included.
    pub latency_ms: u64,
    /// In the currency of the prices. It is unknown if that of any call is.
    pub cost: Option<f64>,
}

impl Default for Usage {
    fn default() -> Self {
        Self { calls: 0, input_tokens: 0, cached_tokens: 0, output_tokens: 0, latency_ms: 0, cost: Some(0.0) }
    }
}

impl Usage {
    /// All tokens, sent and received.
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.cached_tokens).saturating_add(self.output_tokens)
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut sum = Self::default();
        all.for_each(|usage| sum += usage);
        sum
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.latency_ms = self.latency_ms.saturating_add(other.latency_ms);
        self.cost = self.cost.zip(other.cost).map(|(one, other)| one + other);
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { calls, input_tokens, cached_tokens, output_tokens, latency_ms, cost } = self;
        let cost = cost.map_or("unknown".into(), |cost| format!("{cost:.6}"));
        let tokens = format!("{input_tokens} in, {cached_tokens} cached, {output_tokens} out");
        write!(formatter, "calls {calls}; tokens {tokens}; {latency_ms} ms; cost {cost}")
    }
}

/// A whole log's usage for each step, in the order in which they first called the model.
pub fn usage_by_step(log: &[Record]) -> Vec<(String, Usage)> {
    let (mut sums, mut head) = (Vec::<(String, Usage)>::new(), Head::default());
    for event in log.iter().flat_map(|record| &record.events) {
        head.apply(event);
        match sums.iter_mut().find(|(step, _)| *step == head.step) {
            Some((_, sum)) => *sum += event.usage(),
            None => sums.extend((event.usage().calls > 0).then(|| (head.step.clone(), event.usage()))),
        }
    }
    sums
}

/// Stores usage as a list in the order of its fields, since their names would be a fifth of the whole log.
pub(super) mod packed {
    use super::{Deserialize, Deserializer, Serialize, Serializer, Usage};

    pub fn serialize<S: Serializer>(it: &Usage, serializer: S) -> Result<S::Ok, S::Error> {
        (it.calls, it.input_tokens, it.cached_tokens, it.output_tokens, it.latency_ms, it.cost).serialize(serializer)
    }

    /// serde reads a struct from such a list anyway.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Usage, D::Error> {
        Usage::deserialize(deserializer)
    }
}
