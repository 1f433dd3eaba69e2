use staygo::prelude::*;

#[step(ask = "Age?")]
struct Age;

#[step(ask = "Name?", next = [End])]
struct Name;

#[tools]
impl Name {
    /// Save it.
    #[tool]
    fn save(&mut self) -> Next<Self> {
        go(Age)
    }
}

fn main() {}
