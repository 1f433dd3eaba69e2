use staygo::prelude::*;

#[step(ask = "Name?", next = [End])]
struct Name;

impl Name {
    /// Save it.
    #[tool]
    fn save(
        &mut self,
        /** The name. */
        _name: Quoted,
    ) -> Next<Self> {
        go(End)
    }
}

fn main() {}
