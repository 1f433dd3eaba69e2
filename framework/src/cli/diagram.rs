//! `graph`: a flow's steps and edges, for a renderer or a program.

use serde_json::json;

use super::print;
use crate::{BoxError, Edge, Flows, Graph, Kind, Node};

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

/// Every edge with its source. Those of the flow itself have none.
fn edges(graph: &Graph) -> impl Iterator<Item = (Option<&Node>, Edge)> {
    let between = graph.steps().iter().flat_map(|step| step.edges().into_iter().map(move |edge| (Some(step), edge)));
    graph.entries().map(|edge| (None, edge)).chain(between)
}

fn caption(name: &str, traits: &[String], line_break: &str) -> String {
    if traits.is_empty() { name.into() } else { format!("{name}{line_break}{}", traits.join(", ")) }
}

/// Steps get numbers for ids, because a name such as `end` would be a keyword.
fn mermaid(graph: &Graph) -> String {
    let id = |step: Option<&Node>| step.map_or("start".into(), |step| format!("s{}", step.index));
    let mut lines = vec![
        "flowchart TD".to_owned(),
        format!("    start{{{{\"{}\"}}}}", caption(graph.name(), &graph.traits(), "<br>")),
    ];
    lines.extend(graph.steps().iter().map(|step| {
        let (open, close) = match step.kind() {
            Kind::Step => ("[", "]"),
            Kind::Terminal | Kind::Returns => ("([", "])"),
            Kind::Toolset => ("[[", "]]"),
        };
        format!("    {}{open}\"{}\"{close}", id(Some(step)), caption(step.name(), &step.traits(), "<br>"))
    }));
    lines.extend(edges(graph).map(|(from, edge)| {
        let arrow = edge.label.map_or("-->".into(), |label| format!("-. \"{label}\" .->"));
        format!("    {} {arrow} {}", id(from), id(graph.step(edge.to)))
    }));
    lines.join("\n")
}

fn dot(graph: &Graph) -> String {
    let node = |id, shape, label| format!("    \"{id}\" [shape={shape}, label=\"{label}\"];");
    let mut lines = vec![
        format!("digraph \"{}\" {{", graph.name()),
        node("", "hexagon", caption(graph.name(), &graph.traits(), "\\n")),
    ];
    lines.extend(graph.steps().iter().map(|step| {
        let shape = match step.kind() {
            Kind::Step => "box",
            Kind::Terminal | Kind::Returns => "oval",
            Kind::Toolset => "component",
        };
        node(step.name(), shape, caption(step.name(), &step.traits(), "\\n"))
    }));
    lines.extend(edges(graph).map(|(from, edge)| {
        let style = edge.label.map(|label| format!(" [style=dashed, label=\"{label}\"]")).unwrap_or_default();
        format!("    \"{}\" -> \"{}\"{style};", from.map_or("", Node::name), edge.to)
    }));
    lines.join("\n") + "\n}"
}

fn as_json(graph: &Graph) -> serde_json::Value {
    let step = |step: &Node| {
        let (name, kind, traits, tools) = (step.name(), step.kind(), step.traits(), Vec::from_iter(step.tools()));
        json!({ "name": name, "kind": kind, "traits": traits, "edges": step.edges(), "tools": tools, "state": step.schema() })
    };
    let (entries, steps) = (Vec::from_iter(graph.entries()), Vec::from_iter(graph.steps().iter().map(step)));
    json!({ "flow": graph.name(), "traits": graph.traits(), "entries": entries, "steps": steps })
}
