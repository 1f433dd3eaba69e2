//! A sub-flow for any flow that needs to reach a customer. The phone number stays out of the shared history.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use staygo::prelude::*;

use crate::validators::{Name, Phone};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Contact {
    pub name: Name,
    pub phone: Phone,
}

/// Its state is the sub-flow's input.
#[step(ask = "In whose name is the {{ purpose }}?", next = [PhoneStep])]
pub struct GuestStep {
    pub purpose: String,
    pub name: Option<Name>,
}

#[tools]
impl GuestStep {
    pub fn of(purpose: &str) -> Self {
        Self { purpose: purpose.into(), name: None }
    }

    /// Save the customer's full name.
    #[tool(early, correctable)]
    fn guest_name(&mut self, name: Parsed<Name>) -> Next<Self> {
        self.name = Some(name.0);
        go(PhoneStep)
    }
}

#[step(private, window = 6, ask = "What is your phone number?", next = [Reached])]
pub struct PhoneStep;

#[tools]
impl PhoneStep {
    /// Save the customer's phone number.
    #[tool]
    fn phone(&self, phone: Parsed<Phone>, cx: &Context) -> Next<Self> {
        let contact = cx.state(GuestStep).name.map(|name| Contact { name, phone: phone.0 });
        go(Reached).with_state(Reached { contact })
    }
}

/// Its state is the sub-flow's result.
#[step(returns)]
pub struct Reached {
    pub contact: Option<Contact>,
}
