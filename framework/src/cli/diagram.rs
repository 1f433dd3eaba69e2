//! `graph`: a flow's steps and edges, for a renderer or a program.

use std::collections::HashMap;

use serde_json::json;

use super::print;
use crate::{BoxError, Flows, Graph, Node};

#[derive(clap::Args)]
pub(super) struct Options {
    /// The flow's name
    flow: String,
    /// The notation
    #[arg(long, value_enum, default_value = "mermaid")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Mermaid,
    Dot,
    Json,
}

pub(super) fn run(flows: &Flows, options: &Options) -> Result<(), BoxError> {
    let graph = flows.get(&options.flow)?;
    Ok(print(match options.format {
        Format::Mermaid => mermaid(graph),
        Format::Dot => dot(graph),
        Format::Json => format!("{:#}", as_json(graph)),
    })?)
}

fn edges(graph: &Graph) -> impl Iterator<Item = (&str, &str)> {
    graph.steps().iter().flat_map(|step| step.next().map(|next| (step.name(), next)))
}

/// Steps get numbers for ids, because a name such as `end` would be a keyword.
fn mermaid(graph: &Graph) -> String {
    let ids: HashMap<&str, usize> = graph.steps().iter().map(Node::name).zip(0..).collect();
    let mut lines = vec!["flowchart TD".to_owned()];
    lines.extend(graph.steps().iter().enumerate().map(|(id, step)| match step.is_terminal() {
        true => format!("    s{id}([\"{}\"])", step.name()),
        false => format!("    s{id}[\"{}\"]", step.name()),
    }));
    lines.extend(edges(graph).map(|(from, to)| format!("    s{} --> s{}", ids[from], ids[to])));
    lines.join("\n")
}

fn dot(graph: &Graph) -> String {
    let shape = |step: &Node| if step.is_terminal() { "oval" } else { "box" };
    let mut lines = vec![format!("digraph \"{}\" {{", graph.name())];
    lines.extend(graph.steps().iter().map(|step| format!("    \"{}\" [shape={}];", step.name(), shape(step))));
    lines.extend(edges(graph).map(|(from, to)| format!("    \"{from}\" -> \"{to}\";")));
    lines.join("\n") + "\n}"
}

fn as_json(graph: &Graph) -> serde_json::Value {
    let step = |step: &Node| {
        let next: Vec<&str> = step.next().collect();
        json!({ "name": step.name(), "terminal": step.is_terminal(), "next": next, "tools": step.tools(), "state": step.schema() })
    };
    json!({ "flow": graph.name(), "steps": graph.steps().iter().map(step).collect::<Vec<_>>() })
}
