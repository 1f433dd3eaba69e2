use staygo::prelude::*;

struct Pool;

#[step(ask = "Name?", next = [End])]
struct Name;

#[tools]
impl Name {
    /// Save it.
    #[tool]
    fn save(&mut self, _pool: &Pool) -> Next<Self> {
        go(End)
    }
}

fn main() {}
