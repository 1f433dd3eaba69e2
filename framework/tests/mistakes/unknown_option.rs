use staygo::prelude::*;

#[step(ask = "Name?", nxt = [End])]
struct Name;

#[tools]
impl Name {
    /// Save it.
    #[tool]
    fn save(&mut self) -> Next<Self> {
        go(End)
    }
}

fn main() {}
