//! What a careless model and its customer have to choose from.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::flow::shape::Shape;
use crate::scenario::Scenario;
use crate::scenario::stubs::Stubs;

const ODD_TEXTS: [&str; 9] = ["", "x", "0", "-1", "99999999999999999999", "Zoë 😀", "a b", "2026-02-30", "{{ x }}"];
const MOST_DEPTH: usize = 4;

/// The values in a flow's scenarios.
#[derive(Default)]
pub(super) struct Known {
    pub texts: Vec<String>,
    /// Each tool's arguments.
    pub calls: BTreeMap<String, Vec<Value>>,
    pub values: Vec<String>,
    pub stubs: Stubs,
}

impl Known {
    pub fn of(scenarios: &[Scenario]) -> Self {
        let mut known = Self { texts: ODD_TEXTS[1..].iter().map(|it| (*it).into()).collect(), ..Self::default() };
        for scenario in scenarios {
            for (name, stubs) in
                scenario.turns.iter().map(|turn| &turn.stubs).chain([&scenario.stubs]).flat_map(|it| &it.0)
            {
                known
                    .stubs
                    .0
                    .entry(name.clone())
                    .or_default()
                    .extend(stubs.iter().filter(|it| it.error.is_none()).cloned());
            }
            known.texts.extend(scenario.turns.iter().filter_map(|turn| Some(turn.cause.typed()?.to_owned())));
            for reply in scenario.turns.iter().flat_map(|turn| turn.script.iter().flatten()) {
                known.values.extend(reply.text.starts_with('{').then(|| reply.text.clone()));
                for call in &reply.calls {
                    known.calls.entry(call.tool.clone()).or_default().extend(serde_json::from_str(&call.arguments));
                }
            }
        }
        known
    }

    /// A value that fits its schema, or is just past one of its bounds. `held` are the texts in the session's state.
    pub fn make_up(&self, shape: &Shape, held: &[Value], rng: &mut Rng, depth: usize) -> Value {
        let listed = shape.keyword("enum").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let kinds = ["null", "boolean", "integer", "number", "string", "array", "object"];
        let kind = rng.choice(Vec::from_iter(kinds.into_iter().filter(|kind| shape.names_type(kind))));
        let inner = |shape: Option<Shape>, rng: &mut Rng| {
            self.make_up(&shape.unwrap_or_else(Shape::anything), held, rng, depth + 1)
        };
        match (rng.choice(listed).or(shape.keyword("const")), kind.filter(|_| depth < MOST_DEPTH)) {
            (Some(listed), _) => listed.clone(),
            (_, Some("boolean")) => rng.bool().into(),
            (_, Some("integer" | "number" | "string")) if !held.is_empty() && rng.u8(..4) == 0 => {
                held[rng.usize(..held.len())].clone()
            }
            (_, Some(kind @ ("integer" | "number"))) => {
                let bound = |key, default| shape.keyword(key).and_then(Value::as_f64).unwrap_or(default);
                let (low, high) = (bound("minimum", -1000.0), bound("maximum", 1e6));
                let numbers = [low, high, low - 1.0, high + 1.0, 0.0, 1.0, 2.0, low + (high - low) * rng.f64()];
                let number = numbers[rng.usize(..numbers.len())];
                if kind == "integer" { (number as i64).into() } else { number.into() }
            }
            (_, Some("string")) if rng.u8(..4) == 0 => ODD_TEXTS[rng.usize(..ODD_TEXTS.len())].into(),
            (_, Some("string")) => self.texts[rng.usize(..self.texts.len())].as_str().into(),
            (_, Some("array")) => (0..rng.usize(..3)).map(|index| inner(shape.item(index), rng)).collect(),
            (_, Some("object")) => shape.field_names().map(|name| (name, inner(shape.field(name), rng))).collect(),
            _ => json!(null),
        }
    }
}

/// The texts and numbers in a value.
pub(super) fn scalars(value: &Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(scalars).collect(),
        Value::Object(fields) => fields.values().flat_map(scalars).collect(),
        Value::String(_) | Value::Number(_) => vec![value.clone()],
        _ => Vec::new(),
    }
}
