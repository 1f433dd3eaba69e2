use staygo::prelude::*;

struct Age {}

#[step(ask = "Name?", next = [Age])]
struct Name;

fn main() {}
