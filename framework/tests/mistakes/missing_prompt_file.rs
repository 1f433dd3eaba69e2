use staygo::prelude::*;

#[step(prompt = "absent.md")]
struct Name;

fn main() {}
