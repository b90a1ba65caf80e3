//! Paints outlines, with halos, on a premultiplied bitmap.

use farglobe_formats::{Bitmap, Channels};
use farglobe_protocol::Color;
use resvg::tiny_skia::{
    FillRule, LineCap, LineJoin, Mask, Paint, Path, PathBuilder, PathSegment, Pixmap, Point, Rect, Stroke, Transform,
};

use crate::MAX_SIDE;

/// A glyph, or a part of an icon.
pub struct Outline {
    pub path: Path,
    pub rule: FillRule,
    /// How far it is grown on each side, for a bold that its font lacks.
    pub thickening: f32,
}

pub fn ink_bounds(outlines: &[Outline]) -> Option<Rect> {
    let each = outlines.iter().filter_map(|it| it.path.compute_tight_bounds()?.outset(it.thickening, it.thickening));
    each.reduce(|all, next| all.join(&next).unwrap_or(all))
}

#[derive(Clone, Copy)]
pub struct Halo {
    pub color: Color,
    /// Outside the outlines, in their canvas's pixels.
    pub width: f32,
}

/// The ratio, lowered if a sign of this many CSS pixels would be too large at it.
pub fn fitting_ratio(ratio: f64, longest_side: f32, spare_pixels: u32) -> Result<f32, String> {
    if !(ratio.is_finite() && ratio >= 1e-6) {
        return Err(format!("cannot be drawn at a pixel ratio of {ratio}"));
    }
    Ok((ratio as f32).min((MAX_SIDE - spare_pixels) as f32 / longest_side))
}

pub fn paint(Color([red, green, blue, alpha]): Color) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

pub struct Canvas(pub Pixmap);

impl Canvas {
    pub fn new(pixels: [u32; 2]) -> Self {
        let [width, height] = pixels.map(|side| side.clamp(1, MAX_SIDE));
        Self(Pixmap::new(width, height).expect("the size is in range"))
    }

    /// The halo is not painted under the fill, where it would show through a translucent one.
    pub fn stamp(&mut self, outlines: &[Outline], placing: Transform, fill: Color, halo: Option<Halo>) {
        let inner = self.coverage(outlines, placing, 0.0);
        let outer = halo.map(|halo| self.coverage(outlines, placing, halo.width));
        let premultiplied =
            |Color([r, g, b, a]): Color| [r, g, b, u8::MAX].map(|c| f32::from(c) * f32::from(a) / 255.0);
        let (fill, halo) = (premultiplied(fill), halo.map_or([0.0; 4], |halo| premultiplied(halo.color)));
        let coverages = inner.data().iter().zip(outer.as_ref().unwrap_or(&inner).data());
        for (pixel, (&inner, &outer)) in self.0.data_mut().as_chunks_mut::<4>().0.iter_mut().zip(coverages) {
            let [of_fill, of_halo] = [inner, outer.saturating_sub(inner)].map(|share| f32::from(share) / 255.0);
            let ink = |channel: usize| fill[channel] * of_fill + halo[channel] * of_halo;
            let showing = 1.0 - ink(3) / 255.0;
            *pixel = std::array::from_fn(|channel| (ink(channel) + f32::from(pixel[channel]) * showing + 0.5) as u8);
        }
    }

    fn coverage(&self, outlines: &[Outline], placing: Transform, growth: f32) -> Mask {
        let mut mask = Mask::new(self.0.width(), self.0.height()).expect("the size is in range");
        for outline in outlines {
            let Some(path) = outline.path.clone().transform(placing) else { continue };
            mask.fill_path(&path, outline.rule, true, Transform::identity());
            let width = 2.0 * (growth + outline.thickening * placing.sx);
            let stroke = Stroke { width, line_join: LineJoin::Round, line_cap: LineCap::Round, ..Stroke::default() };
            if width > 0.0
                && let Some(rim) = flattened(&path).and_then(|path| path.stroke(&stroke, 1.0))
            {
                mask.fill_path(&rim, FillRule::Winding, true, Transform::identity());
            }
        }
        mask
    }

    pub fn into_bitmap(self) -> Bitmap {
        Bitmap { width: self.0.width(), height: self.0.height(), channels: Channels::Rgba, pixels: self.0.take() }
    }
}

/// A stroke that is wider than a curve is tight has holes, as around the dot of an i. One of straight lines has none.
fn flattened(path: &Path) -> Option<Path> {
    fn curve(lines: &mut PathBuilder, rest: &[Point]) {
        let controls = [lines.last_point().as_slice(), rest].concat();
        let length: f32 = controls.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        let steps = (1.5 * length.sqrt()).ceil().clamp(1.0, 64.0);
        for step in 1..=steps as u32 {
            let (mut points, t) = (controls.clone(), step as f32 / steps);
            for count in (1..points.len()).rev() {
                for i in 0..count {
                    let span = points[i + 1] - points[i];
                    points[i] += Point::from_xy(span.x * t, span.y * t);
                }
            }
            lines.line_to(points[0].x, points[0].y);
        }
    }
    let mut lines = PathBuilder::new();
    for segment in path.segments() {
        match segment {
            PathSegment::MoveTo(to) => lines.move_to(to.x, to.y),
            PathSegment::LineTo(to) => lines.line_to(to.x, to.y),
            PathSegment::QuadTo(control, to) => curve(&mut lines, &[control, to]),
            PathSegment::CubicTo(first, second, to) => curve(&mut lines, &[first, second, to]),
            PathSegment::Close => lines.close(),
        }
    }
    lines.finish()
}
