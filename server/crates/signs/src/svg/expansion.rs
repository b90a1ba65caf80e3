//! How large a document becomes when `use`, markers, patterns, masks and the like are copied to where they apply.

use std::cell::Cell;
use std::collections::HashMap;

use roxmltree::{Document, Node};
use simplecss::{AttributeOperator, PseudoClass, StyleSheet};

use super::MAX_DEPTH;

const MAX_EXPANDED_BYTES: f64 = (64 << 20) as f64;
const MAX_SELECTOR_STEPS: u32 = 20_000_000;
// Roughly what each takes in the converted tree.
const ELEMENT_BYTES: usize = 600;
const CHARACTER_BYTES: usize = 2000;
const ATTRIBUTE_CHARACTER_BYTES: usize = 4;

pub fn bytes_when_expanded(document: &Document) -> Result<usize, String> {
    let (mut by_id, mut sheet) = (HashMap::<_, Vec<_>>::new(), StyleSheet::new());
    for node in document.descendants() {
        if let Some(id) = node.attribute("id") {
            by_id.entry(id).or_default().push(node);
        }
        if node.tag_name().name() == "style" {
            sheet.parse_more(node.text().unwrap_or_default());
        }
    }
    let expansion = Expansion { by_id, sheet, bytes: Cell::new(0.0), selector_steps: Cell::new(0) };
    expansion.visit(document.root_element(), 1.0, 0, false)?;
    Ok(expansion.bytes.get() as usize)
}

struct Expansion<'a> {
    by_id: HashMap<&'a str, Vec<Node<'a, 'a>>>,
    sheet: StyleSheet<'a>,
    bytes: Cell<f64>,
    selector_steps: Cell<u32>,
}

/// What an inherited pattern or marker is copied for.
struct Shapes {
    count: f64,
    vertices: f64,
}

impl<'a> Expansion<'a> {
    fn visit(&self, node: Node<'a, 'a>, copies: f64, depth: usize, is_in_text: bool) -> Result<Shapes, String> {
        if depth > MAX_DEPTH {
            return Err(format!("the SVG's references are circular, or nested over {MAX_DEPTH} deep"));
        }
        let name = node.tag_name().name();
        let is_in_text = is_in_text || name == "text";
        let styles = self.styles(node)?;
        let characters = node.children().filter(|child| is_in_text && child.is_text()).filter_map(|child| child.text());
        let characters: usize = characters.map(|text| text.chars().count()).sum();
        let attributes: usize = styles.iter().map(|value| 1 + value.len()).sum();
        let bytes = ELEMENT_BYTES + CHARACTER_BYTES * characters + ATTRIBUTE_CHARACTER_BYTES * attributes;
        self.bytes.set(self.bytes.get() + copies * bytes as f64);
        if self.bytes.get() > MAX_EXPANDED_BYTES {
            let most = MAX_EXPANDED_BYTES as usize >> 20;
            return Err(format!("the SVG expands to over {most} MiB, counting each `use`, marker, pattern and mask"));
        }

        let geometry = node.attribute("d").or(node.attribute("points")).unwrap_or_default();
        let mut shapes = Shapes { count: 1.0, vertices: (4 + geometry.len() / 2) as f64 };
        let links = node.attributes().filter(|attribute| attribute.name() == "href" && name != "a");
        let linked = links.flat_map(|link| self.with_id(link.value().trim().trim_start_matches('#')));
        for part in node.children().filter(Node::is_element).chain(linked) {
            let inner = self.visit(part, copies, depth + 1, is_in_text)?;
            shapes = Shapes { count: shapes.count + inner.count, vertices: shapes.vertices + inner.vertices };
        }

        let mut targets = self.targets(&styles);
        // These inherit from where they are defined, and not from where they are used.
        if matches!(name, "marker" | "pattern" | "mask" | "clipPath") {
            for ancestor in node.ancestors().skip(1).filter(Node::is_element) {
                let inherited = self.targets(&self.styles(ancestor)?).into_iter();
                targets.extend(inherited.filter(|target| matches!(target.tag_name().name(), "marker" | "pattern")));
            }
        }
        for target in targets {
            let each = match target.tag_name().name() {
                "marker" => shapes.vertices,
                "pattern" => shapes.count,
                _ => 1.0,
            };
            self.visit(target, copies * each, depth + 1, false)?;
        }
        Ok(shapes)
    }

    /// The values of its attributes, and of the style sheet's rules that match it.
    fn styles(&self, node: Node<'a, 'a>) -> Result<Vec<&'a str>, String> {
        let element = Element { node, steps: &self.selector_steps };
        let rules = self.sheet.rules.iter().filter(|rule| element.step().is_some() && rule.selector.matches(&element));
        let declared = rules.flat_map(|rule| &rule.declarations).map(|declaration| declaration.value);
        let values = node.attributes().map(|attribute| attribute.value()).chain(declared).collect();
        let too_many = || format!("the SVG's style sheet takes over {MAX_SELECTOR_STEPS} steps to apply");
        element.step().map(|()| values).ok_or_else(too_many)
    }

    fn targets(&self, values: &[&'a str]) -> Vec<Node<'a, 'a>> {
        let urls = values.iter().flat_map(|value| value.split("url(").skip(1));
        let ids = urls.filter_map(|url| url.split_once('#')?.1.split([')', ' ', '"', '\'']).next());
        // Each one costs an element, so this many are refused already.
        ids.flat_map(|id| self.with_id(id)).take(MAX_EXPANDED_BYTES as usize / ELEMENT_BYTES + 1).collect()
    }

    fn with_id(&self, id: &str) -> Vec<Node<'a, 'a>> {
        // Of elements that share an id, a lookup finds the first or the last.
        match self.by_id.get(id).map_or(&[][..], Vec::as_slice) {
            [first, .., last] => vec![*first, *last],
            few => few.to_vec(),
        }
    }
}

/// Counts the steps of matching, since selectors can backtrack exponentially.
struct Element<'a, 'b> {
    node: Node<'a, 'a>,
    steps: &'b Cell<u32>,
}

impl Element<'_, '_> {
    fn step(&self) -> Option<()> {
        (self.steps.get() < MAX_SELECTOR_STEPS).then(|| self.steps.set(self.steps.get() + 1))
    }
}

impl simplecss::Element for Element<'_, '_> {
    fn parent_element(&self) -> Option<Self> {
        self.step().and(self.node.parent_element()).map(|node| Self { node, ..*self })
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.step().and(self.node.prev_sibling_element()).map(|node| Self { node, ..*self })
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.node.tag_name().name() == name
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator) -> bool {
        self.node.attribute(name).is_some_and(|value| operator.matches(value))
    }

    fn pseudo_class_matches(&self, class: PseudoClass) -> bool {
        class == PseudoClass::FirstChild && self.node.prev_sibling_element().is_none()
    }
}
