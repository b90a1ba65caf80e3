//! Resampling and blending pictures into a skin.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use farglobe_formats::{Bitmap, Channels};
use farglobe_geo::{Rectangle, Tiling};
use glam::Vec4;

use super::tone::Tone;

/// One picture to be laid over the canvas.
pub(super) struct Stroke {
    /// Premultiplied RGBA.
    pub(super) picture: Arc<Bitmap>,
    pub(super) tiling: Tiling,
    pub(super) extent: Rectangle,
    /// The part of the picture that may be read; beyond it, its edge repeats.
    pub(super) valid: Rectangle,
    pub(super) painted: Rectangle,
    pub(super) alpha: f32,
    pub(super) tone: Option<Tone>,
}

impl Stroke {
    fn column(&self, longitude: f64) -> f64 {
        (longitude.clamp(self.valid.west, self.valid.east) - self.extent.west) / self.extent.width()
            * f64::from(self.picture.width)
    }

    fn row(&self, latitude: f64) -> f64 {
        let [at, top, bottom] =
            [latitude.clamp(self.valid.south, self.valid.north), self.extent.north, self.extent.south]
                .map(|latitude| self.tiling.down(latitude));
        (at - top) / (bottom - top) * f64::from(self.picture.height)
    }

    /// The size at which a canvas over `area` would keep this picture's detail.
    pub(super) fn pixels_across(&self, area: &Rectangle) -> [f64; 2] {
        let Rectangle { west, south, east, north } = self.painted;
        [
            (self.column(east) - self.column(west)) * area.width() / self.painted.width(),
            (self.row(south) - self.row(north)) * area.height() / self.painted.height(),
        ]
    }
}

/// A premultiplied, equirectangular picture of `area`.
pub(super) struct Canvas {
    area: Rectangle,
    size: [u32; 2],
    pixels: Vec<[u8; 4]>,
}

impl Canvas {
    pub(super) fn new(area: Rectangle, size: [u32; 2], [r, g, b]: [u8; 3]) -> Self {
        Self { area, size, pixels: vec![[r, g, b, u8::MAX]; (size[0] * size[1]) as usize] }
    }

    pub(super) fn clear(area: Rectangle, size: [u32; 2]) -> Self {
        Self { area, size, pixels: vec![[0; 4]; (size[0] * size[1]) as usize] }
    }

    pub(super) fn into_bitmap(self) -> Bitmap {
        Bitmap {
            width: self.size[0],
            height: self.size[1],
            channels: Channels::Rgba,
            pixels: self.pixels.into_flattened(),
        }
    }

    /// Both tilings keep meridians and parallels straight, so rows and columns are filtered apart.
    pub(super) fn paint(&mut self, stroke: &Stroke) {
        let Self { area, size: [width, height], .. } = *self;
        let (step_x, step_y) = (area.width() / f64::from(width), area.height() / f64::from(height));
        let Stroke { painted, valid, .. } = stroke;
        let columns = centres_between((painted.west - area.west) / step_x, (painted.east - area.west) / step_x, width);
        let rows =
            centres_between((area.north - painted.north) / step_y, (area.north - painted.south) / step_y, height);
        let readable_x = readable(stroke.column(valid.west), stroke.column(valid.east), stroke.picture.width);
        let readable_y = readable(stroke.row(valid.north), stroke.row(valid.south), stroke.picture.height);
        let across: Vec<_> =
            columns.clone().map(|x| Taps::new(|x| stroke.column(area.west + x * step_x), x, &readable_x)).collect();
        let Some(read) = across.iter().map(Taps::span).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) else {
            return;
        };

        let (source, _) = stroke.picture.pixels.as_chunks::<4>();
        let plain_row = |row: usize| &source[row * stroke.picture.width as usize..][read.clone()];
        let is_plain_copy =
            across.iter().enumerate().all(|(i, taps)| taps.span() == (read.start + i..read.start + i + 1));
        let mut blended = vec![Vec4::ZERO; read.len()];
        let (toner, mut toned) = (stroke.tone.map(Tone::toner), BTreeMap::<usize, Vec<_>>::new());
        for y in rows {
            let down = Taps::new(|y| stroke.row(area.north - y * step_y), y, &readable_y);
            if let Some(toner) = &toner {
                // Before filtering, which would leave a fringe around a colour that is made transparent.
                toned.retain(|&row, _| row >= down.first);
                for row in down.span() {
                    toned.entry(row).or_insert_with(|| plain_row(row).iter().map(|&pixel| toner(pixel)).collect());
                }
            }
            let source_row = |row: usize| toned.get(&row).map_or(plain_row(row), Vec::as_slice);
            let target = &mut self.pixels[y * width as usize..][columns.clone()];
            let nearest = source_row(down.first);
            if is_plain_copy
                && down.weights.len() == 1
                && stroke.alpha == 1.0
                && nearest.iter().all(|p| p[3] == u8::MAX)
            {
                target.copy_from_slice(nearest);
                continue;
            }
            blended.fill(Vec4::ZERO);
            for (row, weight) in down.span().zip(&down.weights) {
                blended
                    .iter_mut()
                    .zip(source_row(row))
                    .for_each(|(sum, &pixel)| *sum += widen(pixel) * (weight * stroke.alpha));
            }
            if is_plain_copy {
                target.iter_mut().zip(&blended).for_each(|(pixel, &color)| lay_over(pixel, color));
                continue;
            }
            for (pixel, taps) in target.iter_mut().zip(&across) {
                lay_over(
                    pixel,
                    blended[taps.first - read.start..].iter().zip(&taps.weights).map(|(c, &w)| *c * w).sum(),
                );
            }
        }
    }
}

fn widen(pixel: [u8; 4]) -> Vec4 {
    Vec4::from(pixel.map(f32::from))
}

fn lay_over(pixel: &mut [u8; 4], color: Vec4) {
    // Adding 2²³ leaves the rounded value in a float's low bits, which is several times quicker than a cast.
    const ROUNDER: f32 = 8_388_608.0;
    let over = (color + widen(*pixel) * (1.0 - color.w * (1.0 / 255.0))).clamp(Vec4::ZERO, Vec4::splat(255.0));
    *pixel = (over + ROUNDER).to_array().map(|channel| channel.to_bits() as u8);
}

/// The pixels whose centres lie in a span. Spans that meet share no pixel and skip none.
fn centres_between(from: f64, to: f64, count: u32) -> Range<usize> {
    let index = |edge: f64| ((edge - 0.5 + 1e-4).ceil() as usize).min(count as usize);
    index(from)..index(to).max(index(from))
}

/// The pixels that a span touches; at least one.
fn readable(from: f64, to: f64, count: u32) -> Range<usize> {
    let first = ((from + 1e-4) as usize).min(count as usize - 1);
    first..((to - 1e-4).ceil() as usize).clamp(first + 1, count as usize)
}

/// The source pixels that make one canvas pixel along one axis.
struct Taps {
    first: usize,
    weights: Vec<f32>,
}

impl Taps {
    fn new(to_source: impl Fn(f64) -> f64, pixel: usize, readable: &Range<usize>) -> Self {
        let [start, center, end] = [0.0, 0.5, 1.0].map(|within| to_source(pixel as f64 + within));
        // Enlarging is linear, to match what the GPU does to the skins around; else Catmull-Rom, which stays sharp.
        let (enlarging, scale) = (end - start < 0.75, (end - start).max(1.0));
        let kernel = |x: f64| match x.abs() {
            x if enlarging => (1.0 - x).max(0.0),
            x @ ..1.0 => 1.0 + x * x * (1.5 * x - 2.5),
            x @ ..2.0 => 2.0 + x * (x * (2.5 - 0.5 * x) - 4.0),
            _ => 0.0,
        };
        let mut taps = Self { first: 0, weights: Vec::new() };
        for i in (center - 2.0 * scale).floor() as isize..=(center + 2.0 * scale) as isize {
            let weight = kernel((i as f64 + 0.5 - center) / scale);
            if weight.abs() > 1e-4 {
                let index = (i.max(0) as usize).clamp(readable.start, readable.end - 1);
                if taps.weights.is_empty() {
                    taps.first = index;
                }
                taps.weights.resize(index - taps.first + 1, 0.0);
                taps.weights[index - taps.first] += weight as f32;
            }
        }
        let total: f32 = taps.weights.iter().sum();
        taps.weights.iter_mut().for_each(|weight| *weight /= total);
        taps
    }

    fn span(&self) -> Range<usize> {
        self.first..self.first + self.weights.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stroke(tiling: Tiling, extent: Rectangle, alpha: f32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Stroke {
        let pixels = (0..256 * 256).flat_map(|i| pixel(i % 256, i / 256)).collect();
        let picture = Arc::new(Bitmap { width: 256, height: 256, channels: Channels::Rgba, pixels });
        Stroke { picture, tiling, extent, valid: extent, painted: extent, alpha, tone: None }
    }

    #[test]
    fn an_aligned_picture_is_copied_exactly() {
        let area = Rectangle::from_degrees([10.0, 20.0, 11.0, 21.0]);
        let noise = stroke(Tiling::Geographic, area, 1.0, |x, y| [(x * 97 + y * y) as u8, y as u8, x as u8, 255]);
        let mut canvas = Canvas::new(area, [256; 2], [0; 3]);
        canvas.paint(&noise);
        assert_eq!(canvas.into_bitmap(), *noise.picture);
    }

    #[test]
    fn mercator_rows_land_on_their_latitudes() {
        let mut canvas = Canvas::new(Rectangle::WORLD, [360, 180], [0; 3]);
        canvas.paint(&stroke(Tiling::WebMercator, Tiling::WebMercator.extent(), 1.0, |_, y| [y as u8, 0, 0, 255]));
        for latitude in [-60.5f64, 0.5, 45.5, 75.5] {
            let row = 128.0 * (1.0 - (45.0 + latitude / 2.0).to_radians().tan().ln() / std::f64::consts::PI) - 0.5;
            assert!((f64::from(canvas.pixels[(89.5 - latitude) as usize * 360][0]) - row).abs() <= 0.6);
        }
    }

    #[test]
    fn layer_and_pixel_alpha_multiply() {
        let mut canvas = Canvas::new(Rectangle::WORLD, [4, 2], [0, 0, 200]);
        let east = Rectangle::from_degrees([0.0, -90.0, 180.0, 90.0]);
        canvas.paint(&stroke(Tiling::Geographic, east, 0.5, |_, _| [128, 0, 0, 128]));
        assert_eq!(canvas.pixels[1..3], [[0, 0, 200, 255], [64, 0, 150, 255]]);
    }
}
