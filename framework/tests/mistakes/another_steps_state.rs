use staygo::prelude::*;

#[step(ask = "Age?")]
struct Age {
    years: u8,
}

#[step(ask = "Name?", next = [End])]
struct Name;

#[tools]
impl Name {
    /// Save it.
    #[tool]
    fn save(&mut self) -> Next<Self> {
        go(End).with_prompt("Bye.").with_state(Age { years: 1 })
    }
}

fn main() {}
