//! The Maki icons, by their old names and their new ones.

use resvg::tiny_skia::FillRule;
use resvg::usvg::{self, Group, Node, Options, Resolvers, Tree};

use crate::canvas::Outline;

const ICONS: &str = include_str!("../../../assets/maki.tsv");

/// An unknown name has no outlines.
pub fn icon(name: &str) -> Vec<Outline> {
    let Some(shapes) = ICONS.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('\t')) else {
        return Vec::new();
    };
    let svg = format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24">{shapes}</svg>"#);
    outlines(Tree::from_str(&svg, &Options::default(), &Resolvers::default()).expect("built-in icons are valid").root())
}

fn outlines(group: &Group) -> Vec<Outline> {
    let of_node = |node: &Node| match node {
        Node::Group(group) => outlines(group),
        Node::Path(shape) => {
            let is_even_odd = shape.fill().is_some_and(|fill| fill.rule() == usvg::FillRule::EvenOdd);
            let rule = if is_even_odd { FillRule::EvenOdd } else { FillRule::Winding };
            let path = shape.data().clone().transform(shape.abs_transform());
            Vec::from_iter(path.map(|path| Outline { path, rule, thickening: 0.0 }))
        }
        Node::Image(_) | Node::Text(_) => Vec::new(),
    };
    group.children().iter().flat_map(of_node).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_icon_has_a_shape_that_fits_its_grid() {
        for name in ICONS.lines().map(|line| line.split_once('\t').unwrap().0) {
            let bounds = crate::canvas::ink_bounds(&icon(name)).expect(name);
            assert!((5.0..=25.0).contains(&bounds.width().max(bounds.height())), "{name}: {bounds:?}");
        }
    }
}
