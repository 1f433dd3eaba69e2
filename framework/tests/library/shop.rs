//! A flow with a bit of everything, and a bank that can be told to fail.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use staygo::prelude::*;

#[derive(Clone, Copy)]
pub enum Fate {
    Succeed,
    Decline,
    Fail,
    Panic,
    Hang,
}

#[derive(Clone, Default)]
pub struct Bank {
    /// The key and amount of every request.
    pub requests: Arc<Mutex<Vec<(String, u32)>>>,
    pub fates: Arc<Mutex<VecDeque<Fate>>>,
    pub called: Arc<tokio::sync::Notify>,
}

impl Bank {
    pub fn will(&self, fates: impl IntoIterator<Item = Fate>) {
        self.fates.lock().unwrap().extend(fates);
    }

    pub fn seen(&self) -> Vec<(String, u32)> {
        self.requests.lock().unwrap().clone()
    }

    async fn charge(&self, key: &str, amount: u32) -> Result<bool, BoxError> {
        self.requests.lock().unwrap().push((key.into(), amount));
        self.called.notify_one();
        let fate = self.fates.lock().unwrap().pop_front();
        match fate.unwrap_or(Fate::Succeed) {
            Fate::Succeed => Ok(true),
            Fate::Decline => Ok(false),
            Fate::Fail => Err("password=hunter2".into()),
            Fate::Panic => panic!("password=hunter2"),
            Fate::Hang => std::future::pending().await,
        }
    }
}

pub fn flow() -> Flow {
    Flow::new("shop", Cart).role("You run a shop.").apology("Sorry.")
}

#[step(prompt = "cart.md", ask = "What would you like?", next = [Review, Support, Ping, Receipt, End])]
pub struct Cart {
    pub items: Vec<String>,
    pub refused: u32,
    pub weight: f64,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Card {
    to: Vec<Quoted>,
    from: Option<Quoted>,
}

#[tools]
impl Cart {
    /// Add an item.
    #[tool]
    fn add(
        &mut self,
        /** What to add. */
        item: String,
        count: Option<u8>,
    ) -> Next<Self> {
        if item == "cake" {
            self.refused += 1;
            return stay("Cake is sold out.");
        }
        self.items.extend(vec![item; count.unwrap_or(1).into()]);
        tell(&self.items)
    }

    /// Write a greeting card.
    #[tool]
    fn card(&mut self, card: Card) -> Next<Self> {
        self.items.extend(card.to.into_iter().chain(card.from).map(String::from));
        tell("Written.")
    }

    /// Search the shelves.
    #[tool(lookup)]
    async fn find(&self, bank: &Bank) -> Next<Self> {
        tell(bank.seen().len())
    }

    /// Go to the till.
    #[tool]
    fn checkout(&mut self) -> Next<Self> {
        go(Review)
            .with_prompt("Mention {{ the }} offer.")
            .with_state(Review { total: self.items.len(), ..Review::default() })
    }

    /// Go somewhere.
    #[tool]
    fn to(&mut self, step: String) -> Next<Self> {
        match step.as_str() {
            "review" => go(Review),
            "support" => go(Support),
            "ping" => go(Ping),
            "receipt" => go(Receipt).say("Here is your receipt."),
            _ => go(End),
        }
    }

    /// Change the state, and then go wrong.
    #[tool]
    fn fail(&mut self, how: String) -> Result<Next<Self>, BoxError> {
        self.items.push("junk".into());
        let unchecked = go(Support);
        match how.as_str() {
            "panic" => panic!("password=hunter2"),
            "state" => Ok(unchecked.with_state(Review::default())),
            "nan" => {
                self.weight = f64::NAN;
                Ok(tell(""))
            }
            _ => Err("password=hunter2".into()),
        }
    }

    /// Take a payment.
    #[tool]
    async fn charge(&mut self, amount: u32, bank: &Bank, cx: &Context) -> Result<Next<Self>, BoxError> {
        self.items.push(format!("paid {amount}"));
        Ok(if bank.charge(cx.idempotency_key(), amount).await? { tell("Paid.") } else { stay("Declined.") })
    }

    /// Take a payment and go to the receipt.
    #[tool]
    async fn pay(&self, bank: &Bank, cx: &Context) -> Result<Next<Self>, BoxError> {
        bank.charge(cx.idempotency_key(), 10).await?;
        Ok(go(Receipt))
    }
}

#[step(ask = "{{ total }} items. Confirm?", next = [Cart, End])]
pub struct Review {
    pub total: usize,
    pub trail: Vec<String>,
}

#[tools]
impl Review {
    #[enter]
    fn enter(&mut self, cx: &Context) {
        self.trail.push(format!("enter with {} of {}", self.total, cx.state(Cart).items.len()));
    }

    #[exit]
    fn exit(&mut self) {
        self.trail.push("exit".into());
    }

    /// The customer confirms.
    #[tool]
    fn confirm(&mut self) -> Next<Self> {
        go(End).say("Confirmed.")
    }

    /// Go back.
    #[tool]
    fn back(&mut self) -> Next<Self> {
        go(Cart)
    }
}

#[step(ask = "What is the matter?", fresh, name = "Help", next = [Cart])]
#[derive(Debug, Default)]
pub struct Support {
    pub notes: Vec<String>,
}

#[tools]
impl Support {
    /// Take a note and go back.
    #[tool]
    fn note(&mut self, text: Quoted) -> Next<Self> {
        self.notes.push(text.into());
        go(Cart)
    }
}

/// Both of its hooks are effects.
#[step(ask = "Anything else?", next = [Cart])]
pub struct Receipt;

#[tools]
impl Receipt {
    #[enter]
    async fn print(&mut self, bank: &Bank, cx: &Context) -> Result<(), BoxError> {
        bank.charge(cx.idempotency_key(), 1).await.map(drop)
    }

    #[exit]
    async fn file(&mut self, bank: &Bank, cx: &Context) -> Result<(), BoxError> {
        bank.charge(cx.idempotency_key(), 2).await.map(drop)
    }

    /// Go back.
    #[tool]
    fn back(&mut self) -> Next<Self> {
        go(Cart)
    }
}

#[step(ask = "Ping?", next = [Pong])]
pub struct Ping;

#[tools]
impl Ping {
    /// Hit the ball.
    #[tool(eager)]
    fn hit(&self) -> Next<Self> {
        go(Pong)
    }
}

#[step(ask = "Pong?", next = [Ping])]
pub struct Pong;

#[tools]
impl Pong {
    /// Hit the ball.
    #[tool(eager)]
    fn hit(&self) -> Next<Self> {
        go(Ping)
    }
}
