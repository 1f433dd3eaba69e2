//! Parameters that hold only what the customer typed.

use std::any::TypeId;
use std::borrow::Cow;
use std::fmt;
use std::num::{ParseFloatError, ParseIntError};
use std::ops::Deref;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::grounding::Typed;
use super::secret::SECRET;
use super::shape::Shape;

/// Marks quoted text in a schema, so that it is found inside lists, options and structs too.
const MARK: &str = "x-quoted";
/// Each quote may cost a pass over the whole window.
const MOST_QUOTES: usize = 100;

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

/// A value parsed from text that the customer typed.
///
/// The model sees one plain string, which is grounded as a [`Quoted`] is. If `FromStr` refuses it, the tool does not
/// run, and the error is the reason of a `stay`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parsed<T>(pub T);

impl<'de, T: FromStr<Err: fmt::Display + 'static>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The reason may go to the customer as it is, and the standard library's are worded for programmers.
        let reason = |error: T::Err| match TypeId::of::<T::Err>() {
            id if id == TypeId::of::<ParseIntError>() => "Please give a whole number in digits, within reason.".into(),
            id if id == TypeId::of::<ParseFloatError>() => "Please give a number in digits.".into(),
            _ => error.to_string(),
        };
        Quoted::deserialize(deserializer)?.parse().map(Self).map_err(|error| de::Error::custom(reason(error)))
    }
}

impl<T> JsonSchema for Parsed<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        Quoted::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Quoted::json_schema(generator)
    }
}

/// Replaces each quoted text in `arguments` with the customer's spelling of it, and counts them.
/// The error is the model's mistake.
pub(crate) fn respell(schema: &Value, arguments: &mut Value, typed: &[&str]) -> Result<usize, String> {
    let mut quotes = marked(schema, arguments, MARK)?;
    if quotes.len() > MOST_QUOTES {
        return Err(format!("a call can quote at most {MOST_QUOTES} texts"));
    }
    let typed = Typed::new(typed);
    for quote in &mut quotes {
        let invented =
            || format!("the customer never typed {quote:?}. Pass their exact words, or ask them for the value");
        **quote = typed.find(quote).ok_or_else(invented)?;
    }
    Ok(quotes.len())
}

/// The texts in `arguments` whose schema has a mark.
pub(crate) fn marked<'v>(schema: &Value, arguments: &'v mut Value, mark: &str) -> Result<Vec<&'v mut String>, String> {
    let mut found = Vec::new();
    collect(&Shape::new(schema), arguments, mark, &mut found).map(|()| found)
}

fn collect<'v>(
    shape: &Shape,
    value: &'v mut Value,
    mark: &str,
    quotes: &mut Vec<&'v mut String>,
) -> Result<(), String> {
    match value {
        Value::String(text) if shape.keyword(mark).is_some() => quotes.push(text),
        // A list that the schema does not expect is refused by the schema.
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                shape.item(index).map_or(Ok(()), |shape| collect(&shape, item, mark, quotes))?;
            }
        }
        // An unknown field could be serde's alias for a quoted one.
        Value::Object(fields) if shape.names_type("object") => {
            for (name, field) in fields {
                collect(&shape.field(name).ok_or_else(|| format!("there is no field `{name}`"))?, field, mark, quotes)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// The schema as providers accept it.
pub(super) fn without_marks(schema: Value) -> Value {
    match schema {
        Value::Array(items) => items.into_iter().map(without_marks).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(key, _)| key != MARK && key != SECRET)
            .map(|(key, value)| (key, without_marks(value)))
            .collect(),
        other => other,
    }
}
