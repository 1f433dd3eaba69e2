//! `graph`: a flow's steps and edges, for a renderer or a program.

use serde_json::json;

use super::print;
use crate::{BoxError, Edge, Flows, Graph, Node};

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

/// Every edge with its source. The ways into the flow have none.
fn edges(graph: &Graph) -> impl Iterator<Item = (Option<&Node>, Edge)> {
    let between = graph.steps().iter().flat_map(|step| step.edges().map(move |edge| (Some(step), edge)));
    graph.entries().map(|edge| (None, edge)).chain(between)
}

/// Steps get numbers for ids, because a name such as `end` would be a keyword.
fn mermaid(graph: &Graph) -> String {
    let id = |step: Option<&Node>| step.map_or("start".into(), |step| format!("s{}", step.index));
    let mut lines = vec!["flowchart TD".to_owned(), "    start((\" \"))".into()];
    lines.extend(graph.steps().iter().map(|step| match step.is_terminal() {
        true => format!("    {}([\"{}\"])", id(Some(step)), step.name()),
        false => format!("    {}[\"{}\"]", id(Some(step)), step.name()),
    }));
    lines.extend(edges(graph).map(|(from, edge)| {
        let arrow = edge.when.map_or("-->".into(), |when| format!("-. \"{when}\" .->"));
        format!("    {} {arrow} {}", id(from), id(graph.step(edge.to)))
    }));
    lines.join("\n")
}

fn dot(graph: &Graph) -> String {
    let shape = |step: &Node| if step.is_terminal() { "oval" } else { "box" };
    let mut lines = vec![format!("digraph \"{}\" {{", graph.name()), "    \"\" [shape=point];".into()];
    lines.extend(graph.steps().iter().map(|step| format!("    \"{}\" [shape={}];", step.name(), shape(step))));
    lines.extend(edges(graph).map(|(from, edge)| {
        let style = edge.when.map(|when| format!(" [style=dashed, label=\"{when}\"]")).unwrap_or_default();
        format!("    \"{}\" -> \"{}\"{style};", from.map_or("", Node::name), edge.to)
    }));
    lines.join("\n") + "\n}"
}

fn as_json(graph: &Graph) -> serde_json::Value {
    let step = |step: &Node| {
        let (name, edges) = (step.name(), Vec::from_iter(step.edges()));
        json!({ "name": name, "terminal": step.is_terminal(), "edges": edges, "tools": step.tools(), "state": step.schema() })
    };
    let steps = Vec::from_iter(graph.steps().iter().map(step));
    json!({ "flow": graph.name(), "entries": Vec::from_iter(graph.entries()), "steps": steps })
}
