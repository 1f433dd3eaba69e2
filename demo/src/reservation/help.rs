//! What a customer may want at any point.

use staygo::prelude::*;

use super::Restaurant;

#[toolset(next = [Cancelled], calls = [AllergyStep])]
pub struct Help;

#[tools]
impl Help {
    /// Look up the opening hours and where to park.
    #[tool(lookup)]
    async fn about(&self, restaurant: &Restaurant) -> Next<Self> {
        tell(restaurant.about().await)
    }

    /// The customer wants to know whether an allergy can be catered for.
    #[tool]
    fn allergies(&self, cx: &Context) -> Next<Self> {
        call(AllergyStep).with_state(cx.state(AllergyStep))
    }

    /// The customer wants to talk to a person.
    #[tool(eager)]
    fn person(&self) -> Next<Self> {
        hand_over("The customer asked for a person.")
    }

    /// The customer no longer wants a table.
    #[tool]
    fn cancel(&self) -> Next<Self> {
        go(Cancelled)
    }
}

/// A detour, which goes back to whichever step it came from.
#[step(ask = "What are you allergic to?", next = [Back], way_out(turns = 2, to = Back))]
pub struct AllergyStep {
    pub allergies: Vec<String>,
}

#[tools]
impl AllergyStep {
    /// Save the allergy, for the kitchen.
    #[tool]
    fn allergy(&mut self, to: Quoted) -> Next<Self> {
        self.allergies.push(to.into());
        go(Back).with_prompt("Say that the kitchen has been told of the allergy, and then go on.")
    }
}

#[step(terminal, fixed, ask = "All right, nothing is booked.")]
pub struct Cancelled;
