//! The checks at a tool's door. A call that does not pass them runs nothing.

use serde_json::Value;

use super::offers::{Offer, Origin};
use super::turn::Turn;
use crate::flow::secret::{Hidden, SECRET};
use crate::flow::shape::Shape;
use crate::flow::{Arguments, Reach, quoted};
use crate::session::{Event, Message, Outcome};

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
    pub(super) fn find_offer(&self, tool: &str) -> Result<Offer<'a>, Refusal> {
        let offers = self.offers();
        offers.iter().copied().find(|offer| offer.method.signature.name == tool).ok_or_else(|| {
            let names: Vec<_> = offers.iter().map(|offer| offer.method.signature.name).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            format!("there is no tool `{tool}` here. The tools on offer: {names}").into()
        })
    }

    /// The offer for a call whose result is recorded next.
    pub(super) fn take_offer(&mut self, tool: &str) -> Result<Offer<'a>, Refusal> {
        let offer = self.find_offer(tool)?;
        if offer.origin != Origin::Own {
            self.record(Event::Aside);
        }
        Ok(offer)
    }

    /// For a call that the model made. Gives the arguments that the tool shall get.
    pub(super) fn admit(&self, offer: Offer, mut arguments: Arguments) -> Result<Arguments, Refusal> {
        let (method, head) = (offer.method, &self.session.head);
        let (signature, mut quotes) = (&method.signature, 0);
        if head.unsettled(offer.owner.name(), signature.name).is_none() {
            method.check_names(&arguments)?;
            let mut whole = Value::Object(arguments);
            Shape::new(&method.schema).mend(&mut whole);
            if method.has_marks {
                quotes = quoted::respell(&method.schema, &mut whole, &self.typed(signature.options.latest))?;
                quotes += quoted::marked(&method.schema, &mut whole, SECRET)?.len();
            }
            method.constraints.as_ref().map_err(String::clone)?.check("", &whole)?;
            arguments = whole.as_object_mut().map(std::mem::take).unwrap_or_default();
        }
        // A step still to come has asked nothing, and even its lookups decide something.
        // A correction answers a question of an earlier turn.
        let has_answered = !head.is_outside && (head.asked || (offer.origin == Origin::Behind && head.turn > 0));
        let may_answer = offer.origin != Origin::Ahead && (has_answered || signature.reach == Reach::Lookup);
        if !(may_answer || quotes > 0 || signature.options.eager) {
            return Err(UNASKED.to_owned().into());
        }
        self.admit_known(offer, arguments)
    }

    /// For arguments that are known to come from the customer and to fit the schema.
    pub(super) fn admit_known(&self, offer: Offer, arguments: Arguments) -> Result<Arguments, Refusal> {
        let signature = &offer.method.signature;
        let arguments = match self.session.head.unsettled(offer.owner.name(), signature.name) {
            Some(earlier) => {
                let kept = serde_json::from_str(earlier.arguments.get()).map_err(|error| error.to_string())?;
                self.renew_secrets(offer.method, kept, arguments)?
            }
            // A step still to come does not hold its choices yet. They are checked when it is reached.
            None if offer.origin == Origin::Ahead => arguments,
            None => signature.check_choices(&arguments, offer.owner.state(&self.session.states)).map(|()| arguments)?,
        };
        let arguments = self.with_secrets(offer.method, arguments, Hidden::to_string)?;
        // A type that refuses what fits its schema is judging the value, as a tool would.
        signature.read_all(&arguments).map_err(|reason| Refusal { outcome: Outcome::Stayed, text: reason })?;
        Ok(arguments)
    }

    /// What the customer typed, as far as this step can see it, oldest first.
    fn typed(&self, latest_only: bool) -> Vec<&str> {
        let typed =
            self.history().into_iter().filter_map(|it| if let Message::User(text) = it { Some(text) } else { None });
        if latest_only { typed.rev().take(1).collect() } else { typed.collect() }
    }
}
