use staygo::prelude::*;

struct Person;

#[step(ask = "Name?", next = [End])]
struct Name;

#[tools]
impl Name {
    /// Save it.
    #[tool]
    fn save(&mut self, _person: Person) -> Next<Self> {
        go(End)
    }
}

fn main() {}
