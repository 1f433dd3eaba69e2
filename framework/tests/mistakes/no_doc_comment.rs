use staygo::prelude::*;

#[step(ask = "Name?", next = [End])]
struct Name;

#[tools]
impl Name {
    #[tool]
    fn save(&mut self) -> Next<Self> {
        go(End)
    }
}

fn main() {}
