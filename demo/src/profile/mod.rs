//! Collects a name, a date of birth and a US address. The model words every reply, and code checks every value.

use staygo::prelude::*;

use crate::validators::{Address, Dob, Name, dob};

pub fn flow() -> Flow {
    Flow::new("profile", NameStep).role(prompt!("profile/role.md")).invariant(End, "the profile is complete", |cx| {
        cx.state(NameStep).name.is_some() && cx.state(DobStep).dob.is_some() && cx.state(AddressStep).address.is_some()
    })
}

#[step(prompt = "profile/name.md", ask = "What is your full name?", next = [DobStep])]
pub struct NameStep {
    pub name: Option<Name>,
}

#[tools]
impl NameStep {
    /// Save the customer's full name.
    #[tool]
    fn user_name(
        &mut self,
        /// The name alone, exactly as typed.
        name: Parsed<Name>,
    ) -> Next<Self> {
        self.name = Some(name.0);
        go(DobStep)
    }
}

#[step(prompt = "profile/dob.md", ask = "What is your date of birth?", next = [AddressStep])]
pub struct DobStep {
    pub dob: Option<Dob>,
}

#[tools]
impl DobStep {
    /// Save the customer's date of birth.
    #[tool]
    fn dob(
        &mut self,
        /// The date exactly as typed, not reformatted.
        date: Quoted,
        cx: &Context,
    ) -> Next<Self> {
        match dob::parse(&date, cx.today()) {
            Err(reason) => stay(reason),
            Ok(dob) => {
                self.dob = Some(dob);
                go(AddressStep)
            }
        }
    }
}

#[step(prompt = "profile/address.md", ask = "What is your address, with city, state and ZIP code?", next = [End])]
pub struct AddressStep {
    pub address: Option<Address>,
}

#[tools]
impl AddressStep {
    /// Save the customer's postal address.
    #[tool]
    fn address(
        &mut self,
        /// The complete address, exactly as typed.
        address: Parsed<Address>,
    ) -> Next<Self> {
        self.address = Some(address.0);
        go(End).with_prompt("Tell the customer that their profile has been saved.")
    }
}
