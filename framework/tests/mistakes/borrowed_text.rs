use staygo::prelude::*;

#[step(ask = "Name?", next = [End])]
struct Name;

#[tools]
impl Name {
    /// Save it.
    #[tool]
    fn save(&mut self, _name: &str) -> Next<Self> {
        go(End)
    }
}

fn main() {}
