//! The checks at a tool's door. A call that does not pass them runs nothing.

use serde_json::Value;

use super::turn::Turn;
use crate::flow::shape::Shape;
use crate::flow::{Arguments, Method, Reach, Trigger, quoted};
use crate::session::{Event, Outcome};

const UNASKED: &str = "the customer has not been asked yet. Ask, and wait for the answer";

/// Why a call may not run, in words for the model.
pub(super) struct Refusal {
    pub outcome: Outcome,
    pub text: String,
}

/// Most refusals are the model's mistake.
impl From<String> for Refusal {
    fn from(mistake: String) -> Self {
        Self { outcome: Outcome::Refused, text: format!("Not run: {mistake}.") }
    }
}

impl<'a> Turn<'a> {
    /// Gives the tool, and the arguments that it shall get.
    pub(super) fn admit(
        &self,
        tool: &str,
        arguments: Result<Arguments, String>,
    ) -> Result<(&'a Method, Arguments), Refusal> {
        let method = self.node.tool(tool).ok_or_else(|| {
            let offered: Vec<_> = self.node.tools().iter().map(|tool| tool.name).collect();
            let offered = if offered.is_empty() { "none".into() } else { offered.join(", ") };
            format!("there is no tool `{tool}` here. The tools on offer: {offered}")
        })?;
        let (signature, head, mut arguments) = (&method.signature, &self.session.head, arguments?);
        let mut quotes = 0;
        if let Some(earlier) = head.unsettled(tool) {
            arguments = serde_json::from_str(earlier.arguments.get()).map_err(|error| error.to_string())?;
        } else {
            signature.check_names(&arguments)?;
            let mut whole = Value::Object(arguments);
            Shape::new(&method.schema).mend(&mut whole);
            quotes = quoted::respell(&method.schema, &mut whole, &self.typed(signature.latest_only))?;
            method.constraints.as_ref().map_err(String::clone)?.check("", &whole)?;
            arguments = whole.as_object_mut().map(std::mem::take).unwrap_or_default();
            signature.check_choices(&arguments, self.node.state(&self.session.states))?;
        }
        if !(head.asked || quotes > 0 || signature.reach == Reach::Lookup || signature.trigger == Trigger::EagerTool) {
            return Err(UNASKED.to_owned().into());
        }
        // The arguments fit the schema, so a type that still refuses one is judging the value, as a tool would.
        signature.read_all(&arguments).map_err(|reason| Refusal { outcome: Outcome::Stayed, text: reason })?;
        Ok((method, arguments))
    }

    /// What the customer typed within the window, oldest first.
    fn typed(&self, latest_only: bool) -> Vec<&str> {
        let typed = self.events().filter_map(|event| match event {
            Event::Message { text, .. } => Some(text.as_str()),
            _ => None,
        });
        if latest_only { typed.rev().take(1).collect() } else { typed.collect() }
    }
}
