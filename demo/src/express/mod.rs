//! The profile again, in fixed wording. The model is called only where code cannot answer.

use staygo::prelude::*;

use crate::validators::{Address, Dob, Name, dob};

pub fn flow() -> Flow {
    Flow::new("express", NameStep).role(prompt!("profile/role.md"))
}

/// Code cannot tell a name from any other two words, so here the model reads the answer.
#[step(fixed, prompt = "profile/name.md", ask = "What is your full name?", next = [DobStep])]
pub struct NameStep {
    pub name: Option<Name>,
}

#[tools]
impl NameStep {
    /// Save the customer's full name.
    #[tool]
    fn user_name(&mut self, name: Parsed<Name>) -> Next<Self> {
        self.name = Some(name.0);
        go(DobStep)
    }
}

#[step(fixed, prompt = "profile/dob.md", ask = "What is your date of birth?", next = [AddressStep])]
pub struct DobStep {
    pub dob: Option<Dob>,
}

#[tools]
impl DobStep {
    /// Save the customer's date of birth, exactly as typed.
    #[tool(early)]
    fn dob(&mut self, date: Quoted, cx: &Context) -> Next<Self> {
        dob::parse(&date, cx.today()).map_or_else(stay, |dob| {
            self.dob = Some(dob);
            go(AddressStep)
        })
    }

    #[hear]
    fn plain_date(&mut self, text: Quoted, cx: &Context) -> Option<Next<Self>> {
        let is_date = !text.contains('?') && dob::parse(&text, cx.today()) != Err(dob::UNREADABLE.into());
        is_date.then(|| self.dob(text, cx))
    }
}

#[step(fixed, prompt = "profile/address.md", ask = "What is your address, with city, state and ZIP code?", next = [End])]
pub struct AddressStep {
    pub address: Option<Address>,
}

#[tools]
impl AddressStep {
    /// Save the customer's complete postal address, exactly as typed.
    #[tool(early)]
    fn address(&mut self, address: Parsed<Address>) -> Next<Self> {
        self.address = Some(address.0);
        go(End).say("Your profile is saved. Thank you!")
    }

    /// Any text that is not a whole address goes to the model.
    #[hear]
    fn plain_address(&mut self, address: Parsed<Address>) -> Next<Self> {
        self.address(address)
    }
}
