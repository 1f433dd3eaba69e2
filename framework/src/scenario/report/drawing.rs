//! A flow's graph, with what is covered in green and the rest in red.

use std::collections::HashMap;

use layout::backends::svg::SVGWriter;
use layout::core::base::Orientation;
use layout::core::color::Color;
use layout::core::geometry::Point;
use layout::core::style::{LineStyleKind, StyleAttr};
use layout::std_shapes::shapes::{Arrow, Element, LineEndKind, ShapeKind};
use layout::topo::layout::VisualGraph;

use crate::Graph;
use crate::scenario::coverage::{Covered, Part, parts};

/// It holds no text but the names of steps, which are plain.
pub(super) fn svg(graph: &Graph, covered: &Covered) -> String {
    let look = |is_covered| {
        let (line, fill) = if is_covered { (0x1a7f37ff, 0xdafbe1ff) } else { (0xcf222eff, 0xffebe9ff) };
        StyleAttr::new(Color::new(line), 2, Some(Color::new(fill)), 6, 14)
    };
    let (mut drawing, mut nodes, [steps, edges, _]) =
        (VisualGraph::new(Orientation::TopToBottom), HashMap::new(), parts(graph));
    let mut node = |drawing: &mut VisualGraph, name: &'static str| {
        *nodes.entry(name).or_insert_with(|| {
            let label = if name.is_empty() { "start" } else { name };
            let is_covered = covered.contains(&Part::Step(name)) || !steps.contains(&Part::Step(name));
            let size = Point::new(24.0 + 8.5 * label.chars().count() as f64, 34.0);
            drawing.add_node(Element::create(
                ShapeKind::new_box(label),
                look(is_covered),
                Orientation::LeftToRight,
                size,
            ))
        })
    };
    node(&mut drawing, graph.steps()[0].name());
    for edge in edges {
        let Part::Edge { from, to, .. } = edge else { continue };
        let (from, to, is_covered) = (node(&mut drawing, from), node(&mut drawing, to), covered.contains(&edge));
        let line = if is_covered { LineStyleKind::Normal } else { LineStyleKind::Dashed };
        let arrow = Arrow::new(LineEndKind::None, LineEndKind::Arrow, line, "", &look(is_covered), &None, &None);
        drawing.add_edge(arrow, from, to);
    }
    let mut writer = SVGWriter::new();
    drawing.do_it(false, false, false, &mut writer);
    let svg = writer.finalize();
    svg[svg.find("<svg").unwrap_or(0)..].into()
}
