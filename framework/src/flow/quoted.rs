//! A parameter that holds only what the customer typed.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;

use super::grounding;
use super::shape::Shape;

/// Marks quoted text in a schema, so that it is found inside lists, options and structs too.
const MARK: &str = "x-quoted";

/// Text that the customer typed, in the customer's own spelling.
///
/// The model only points at it. A value that the model invented or altered is refused before the tool runs.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Quoted(String);

impl Deref for Quoted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Quoted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl From<Quoted> for String {
    fn from(quoted: Quoted) -> Self {
        quoted.0
    }
}

impl JsonSchema for Quoted {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Quoted".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", MARK: true })
    }
}

/// Replaces each quoted text in `value` with the customer's spelling of it, and counts them.
/// The error is the first text that is not in `typed`.
pub(crate) fn respell(shape: &Shape, value: &mut Value, typed: &[&str]) -> Result<usize, String> {
    let inside = |shape: Option<Shape>, value| shape.map_or(Ok(0), |shape| respell(&shape, value, typed));
    match value {
        Value::String(text) if shape.keyword(MARK).is_some() => {
            *text = grounding::find(text, typed).ok_or_else(|| text.clone())?;
            Ok(1)
        }
        Value::Array(items) => items.iter_mut().enumerate().map(|(at, item)| inside(shape.item(at), item)).sum(),
        Value::Object(fields) => fields.iter_mut().map(|(name, field)| inside(shape.field(name), field)).sum(),
        _ => Ok(0),
    }
}

/// The schema as providers accept it.
pub(super) fn without_marks(schema: Value) -> Value {
    match schema {
        Value::Array(items) => items.into_iter().map(without_marks).collect(),
        Value::Object(fields) => {
            fields.into_iter().filter(|(key, _)| key != MARK).map(|(key, value)| (key, without_marks(value))).collect()
        }
        other => other,
    }
}
