//! Callers' SVG. Drawing cannot be interrupted, so each stage's cost is reckoned before it starts.

mod effort;
mod expansion;
mod markup;
mod resolvers;

use farglobe_formats::Bitmap;
use farglobe_memory::Claim;
use resvg::tiny_skia::Transform;
use resvg::usvg::{Options, Tree};

use crate::canvas::Canvas;
use crate::picture::with_longest_side;

const MAX_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 64;
const MAX_XML_NODES: u32 = 200_000;
const MAX_SIZE: f32 = 1_000_000.0;
/// What cannot be drawn even this small is refused at once.
const TRIAL_SIDE: f64 = 256.0;

pub struct Svg {
    tree: Tree,
    /// An estimate.
    pub byte_size: usize,
}

impl Svg {
    pub fn parse(bytes: &[u8], claim: &Claim) -> Result<Self, String> {
        if bytes.len() > MAX_BYTES {
            return Err(format!("the SVG is over {} MiB", MAX_BYTES >> 20));
        }
        let grow = |bytes| claim.grow(bytes).map_err(|full| full.to_string());
        grow(16 * bytes.len())?;
        // Other encodings matter mostly in editors' comments.
        let text = String::from_utf8_lossy(bytes);
        markup::check(&text)?;
        let options = roxmltree::ParsingOptions { allow_dtd: true, nodes_limit: MAX_XML_NODES, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(&text, options).map_err(|error| match error {
            roxmltree::Error::NodesLimitReached => format!("the SVG has over {MAX_XML_NODES} XML nodes"),
            _ => format!("bad SVG: {error}"),
        })?;
        if document.root_element().tag_name().name() != "svg" {
            return Err("is XML or HTML, and not an SVG image".into());
        }
        let byte_size = bytes.len() + expansion::bytes_when_expanded(&document)?;
        grow(byte_size)?;
        let options = Options { font_family: "sans-serif".into(), font_size: 16.0, ..Options::default() };
        let svg = Self { tree: resolvers::convert(&document, &options, claim)?, byte_size };
        if svg.tree.size().width().max(svg.tree.size().height()) > MAX_SIZE {
            return Err(format!("the SVG is over {MAX_SIZE} pixels a side"));
        }
        svg.affordable_scaling(with_longest_side(svg.size(), TRIAL_SIDE))?;
        Ok(svg)
    }

    pub fn size(&self) -> [f64; 2] {
        [self.tree.size().width(), self.tree.size().height()].map(f64::from)
    }

    pub fn draw(&self, pixels: [u32; 2]) -> Result<Bitmap, String> {
        let (scaling, mut canvas) = (self.affordable_scaling(pixels)?, Canvas::new(pixels));
        resvg::render(&self.tree, scaling, &mut canvas.0.as_mut());
        Ok(canvas.into_bitmap())
    }

    fn affordable_scaling(&self, [width, height]: [u32; 2]) -> Result<Transform, String> {
        let size = self.tree.size();
        let scaling = Transform::from_scale(width as f32 / size.width(), height as f32 / size.height());
        effort::check(&self.tree, scaling, [width, height]).map(|()| scaling)
    }
}
