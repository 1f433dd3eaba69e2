//! A deposit for a large table: a secret, a confirmation, an effect and an outside event.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use staygo::prelude::*;

use super::help::Cancelled;

/// A payment provider.
#[staygo::async_trait]
pub trait Payments: Send + Sync {
    /// Charges a card, once for each key. Gives whether it was accepted.
    async fn charge(&self, key: &str, card: &str, dollars: u32) -> Result<bool, BoxError>;
}

/// The service that the flow asks for.
pub struct Till(pub Box<dyn Payments>);

/// Moves no money, and accepts the cards that end in 4242.
pub struct PlayMoney;

#[staygo::async_trait]
impl Payments for PlayMoney {
    async fn charge(&self, _key: &str, card: &str, _dollars: u32) -> Result<bool, BoxError> {
        Ok(card.ends_with("4242"))
    }
}

/// The booking system has let the table go.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HoldExpired {}

#[step(fixed, ask = "To keep the table we need a deposit of ${{ dollars }}. What is your card number?", next = [End, Cancelled])]
pub struct DepositStep {
    pub dollars: u32,
    pub paid: bool,
}

#[tools]
impl DepositStep {
    /// Charge the deposit to the customer's card.
    #[tool(confirm = "Charge ${{ dollars }} to the card ending in {{ card[-4:] }}?")]
    async fn pay(&mut self, card: Secret, till: &Till, cx: &Context) -> Result<Next<Self>, BoxError> {
        self.paid = till.0.charge(cx.idempotency_key(), card.expose(), self.dollars).await?;
        Ok(if self.paid { go(End).say(super::BOOKED) } else { stay("That card was declined. Do you have another?") })
    }

    #[event]
    fn expired(&self, _event: HoldExpired) -> Next<Self> {
        go(Cancelled).say("We could not hold the table any longer, so nothing is booked.")
    }
}
