//! Reckons the time and memory that drawing would take. It counts rather than times, so every machine refuses alike.

use resvg::tiny_skia::{Rect, Transform};
use resvg::usvg::filtra_types::Primitive;
use resvg::usvg::{Group, Node, Paint, Path, Tree};

use super::resolvers::check_glyphs;

/// A step is about the work of filling one pixel with a plain colour.
const MAX_STEPS: f64 = 2e9;
/// In the layers, filter results and pattern tiles that exist at one time.
const MAX_LIVE_PIXELS: f64 = 64e6;
const MAX_FILTER_PRIMITIVES: usize = 64;
const MAX_DASHES: f64 = 100_000.0;
/// A filtered layer is cut off at five times the picture's width and height.
const FILTER_REACH: f64 = 5.0;

pub fn check(tree: &Tree, transform: Transform, pixels: [u32; 2]) -> Result<(), String> {
    let mut effort = Effort { pixels, steps: 0.0 };
    effort.group(tree.root(), Surface { transform, size: pixels.map(f64::from), live_pixels: 0.0 })
}

#[derive(Clone, Copy)]
struct Surface {
    transform: Transform,
    size: [f64; 2],
    live_pixels: f64,
}

impl Surface {
    fn under(self, transform: Transform) -> Self {
        Self { transform: self.transform.pre_concat(transform), ..self }
    }

    fn scale(self) -> f64 {
        let (x, y) = self.transform.get_scale();
        x.max(y).into()
    }

    fn extent(self, bounds: Option<Rect>, most: [f64; 2]) -> [f64; 2] {
        let bounds = bounds.and_then(|bounds| bounds.transform(self.transform));
        bounds.map_or(most, |it| [most[0].min(f64::from(it.width()) + 4.0), most[1].min(f64::from(it.height()) + 4.0)])
    }

    fn with_layers(self, size: [f64; 2], count: usize) -> Result<Self, String> {
        let live_pixels = self.live_pixels + count as f64 * area(size);
        if live_pixels > MAX_LIVE_PIXELS {
            return Err(format!("the SVG's layers, filters and patterns need over {MAX_LIVE_PIXELS} pixels at once"));
        }
        Ok(Self { size, live_pixels, ..self })
    }
}

fn area([width, height]: [f64; 2]) -> f64 {
    width * height
}

struct Effort {
    pixels: [u32; 2],
    steps: f64,
}

impl Effort {
    fn spend(&mut self, steps: f64, on: &str) -> Result<(), String> {
        self.steps += steps;
        if self.steps <= MAX_STEPS {
            return Ok(());
        }
        let [width, height] = self.pixels;
        Err(format!("the SVG's {on} would take too long to draw at {width} by {height} pixels"))
    }

    fn group(&mut self, group: &Group, surface: Surface) -> Result<(), String> {
        let mut surface = surface.under(group.transform());
        if group.should_isolate() {
            surface = self.layer(group, surface)?;
        }
        for node in group.children() {
            self.spend(1000.0, "shapes")?;
            match node {
                Node::Group(group) => self.group(group, surface)?,
                Node::Path(path) => self.path(path, surface)?,
                Node::Text(text) => check_glyphs(text).and_then(|()| self.group(text.flattened(), surface))?,
                Node::Image(image) => {
                    let decoded = f64::from(image.size().width() * image.size().height());
                    let covered = area(surface.extent(Some(image.bounding_box()), surface.size));
                    self.spend(20.0 * decoded + 50.0 * covered, "images")?;
                }
            }
        }
        Ok(())
    }

    fn layer(&mut self, group: &Group, under: Surface) -> Result<Surface, String> {
        let primitives = Vec::from_iter(group.filters().iter().flat_map(|it| it.nodes()).map(|node| &node.primitive));
        if primitives.len() > MAX_FILTER_PRIMITIVES {
            return Err(format!("the SVG has a filter of over {MAX_FILTER_PRIMITIVES} primitives"));
        }
        let reach = [0, 1].map(|axis| under.size[axis].max(FILTER_REACH * f64::from(self.pixels[axis])));
        let most = if group.filters().is_empty() { under.size } else { reach };
        let size = under.extent(group.layer_bounding_box().map(|bounds| bounds.to_rect()), most);
        let layer = under.with_layers(size, 1)?;
        self.spend(10.0 * area(size), "layers")?;

        let filtering = layer.with_layers(size, primitives.len())?;
        for primitive in primitives {
            let each_pixel = match primitive {
                Primitive::ConvolveMatrix(matrix) => 5.0 * matrix.kernel.len() as f64,
                Primitive::Turbulence(noise) => 60.0 * f64::from(noise.num_octaves.max(1)),
                Primitive::Morphology(it) => {
                    area([it.radius_x, it.radius_y].map(|radius| 2.0 * f64::from(radius.abs()) * layer.scale() + 1.0))
                }
                Primitive::Image(root) => self.group(root, filtering).map(|()| 0.0)?,
                _ => 0.0,
            };
            self.spend((30.0 + each_pixel) * area(size), "filters")?;
        }

        let mut masking = layer;
        let clips = std::iter::successors(group.clip_path(), |clip| clip.clip_path());
        let masks = std::iter::successors(group.mask(), |mask| mask.mask());
        let clips = clips.map(|clip| (clip.root(), clip.transform()));
        for (root, transform) in clips.chain(masks.map(|mask| (mask.root(), Transform::identity()))) {
            masking = masking.with_layers(size, 1)?;
            self.spend(10.0 * area(size), "masks and clips")?;
            self.group(root, masking.under(transform))?;
        }
        Ok(layer)
    }

    fn path(&mut self, path: &Path, surface: Surface) -> Result<(), String> {
        let size = surface.extent(path.stroke_bounding_box(), surface.size);
        let spans = path.data().points().windows(2).map(|pair| f64::from(pair[0].distance(pair[1])));
        let dashes = path.stroke().and_then(|stroke| stroke.dasharray()).map_or(0.0, |lengths| {
            spans.clone().sum::<f64>() * (lengths.len() / 2) as f64 / f64::from(lengths.iter().sum::<f32>())
        });
        if dashes > MAX_DASHES {
            return Err(format!("the SVG has a line of over {MAX_DASHES} dashes"));
        }
        let rows_crossed: f64 = spans.map(|span| (span * surface.scale()).min(size[1])).sum();
        let pieces = path.data().points().len() as f64 + dashes;
        let pen = path.stroke().map_or(0.0, |stroke| (f64::from(stroke.width().get()) * surface.scale()).min(size[1]));
        // Long edges cross one another, and each crossing is a step of sorting.
        let crossings = ((rows_crossed + pieces * pen) / size[1]).powi(2);
        self.spend(200.0 * pieces + 100.0 * (rows_crossed + pieces * pen) + crossings, "shapes")?;

        for paint in path.fill().map(|fill| fill.paint()).into_iter().chain(path.stroke().map(|stroke| stroke.paint()))
        {
            let each_pixel = match paint {
                Paint::Color(_) => 1.0,
                Paint::LinearGradient(gradient) => 8.0 + gradient.stops().len() as f64,
                Paint::RadialGradient(gradient) => 8.0 + gradient.stops().len() as f64,
                Paint::Pattern(pattern) => {
                    let (x, y) = surface.under(pattern.transform()).transform.get_scale();
                    let tile = [pattern.rect().width() * x, pattern.rect().height() * y].map(f64::from);
                    let scaled = Surface { transform: Transform::from_scale(x, y), ..surface }.with_layers(tile, 1)?;
                    self.spend(area(tile), "patterns")?;
                    self.group(pattern.root(), scaled)?;
                    50.0
                }
            };
            self.spend(each_pixel * area(size), "shapes")?;
        }
        Ok(())
    }
}
