use staygo::prelude::*;

#[step(ask = "Name?", next = [End])]
struct Name;

#[tools]
impl Name {
    /// Save it.
    #[tool]
    fn save(&mut self) -> bool {
        true
    }
}

fn main() {}
