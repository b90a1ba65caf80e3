//! Rectangles of a large picture, and copying between them.

use farglobe_encode::Pixels;
use glam::{DVec2, UVec2, Vec4};

/// A corner and a size.
pub(super) type Rect = [[u32; 2]; 2];

/// Row by row.
pub(super) fn blocks_of([corner, size]: Rect, most: [u32; 2]) -> Vec<Rect> {
    let spans = |axis: usize| {
        (0..size[axis]).step_by(most[axis] as usize).map(move |at| (corner[axis] + at, most[axis].min(size[axis] - at)))
    };
    spans(1).flat_map(|(y, height)| spans(0).map(move |(x, width)| [[x, y], [width, height]])).collect()
}

/// Row by row.
pub(super) fn pixels_of([[left, top], [width, height]]: Rect) -> impl Iterator<Item = UVec2> {
    (top..top + height).flat_map(move |y| (left..left + width).map(move |x| UVec2::new(x, y)))
}

/// Bilinear. Pixels' centres are at halves.
pub(super) fn sample(picture: &Pixels, point: DVec2) -> [u8; 4] {
    let last = UVec2::from(picture.size) - 1;
    let point = (point - 0.5).clamp(DVec2::ZERO, last.as_dvec2());
    let first = point.as_uvec2();
    let (next, along) = ((first + 1).min(last), (point - first.as_dvec2()).as_vec2());
    let at = |x: u32, y: u32| {
        let row = picture.bytes[y as usize * picture.stride..].as_chunks::<4>().0;
        Vec4::from(row[x as usize].map(f32::from))
    };
    let across = |y| at(first.x, y).lerp(at(next.x, y), along.x);
    (across(first.y).lerp(across(next.y), along.y) + 0.5).to_array().map(|channel| channel as u8)
}

/// Each pixel is premultiplied RGBA, or a float.
pub(super) struct Canvas {
    pub(super) rect: Rect,
    pub(super) pixels: Vec<[u8; 4]>,
}

impl Canvas {
    pub(super) fn new(rect: Rect) -> Self {
        Self { rect, pixels: vec![[0; 4]; rect[1][0] as usize * rect[1][1] as usize] }
    }

    /// `picture` lies at `corner`, and covers `rect`.
    pub(super) fn cut_from(picture: &Pixels, corner: [u32; 2], rect: Rect) -> Self {
        let ([left, top], [width, height]) =
            ([0, 1].map(|axis| (rect[0][axis] - corner[axis]) as usize), rect[1].map(|side| side as usize));
        let rows = picture.bytes.chunks(picture.stride).skip(top).take(height);
        Self { rect, pixels: Vec::from_iter(rows.map(|row| &row.as_chunks::<4>().0[left..left + width])).concat() }
    }

    /// `other` lies within it.
    pub(super) fn paste(&mut self, other: &Self) {
        let [left, top] = [0, 1].map(|axis| (other.rect[0][axis] - self.rect[0][axis]) as usize);
        let rows = self.pixels.chunks_mut(self.rect[1][0] as usize).skip(top);
        for (own, row) in rows.zip(other.pixels.chunks(other.rect[1][0] as usize)) {
            own[left..left + row.len()].copy_from_slice(row);
        }
    }

    /// `top` is of the same rectangle.
    pub(super) fn blend(&mut self, top: &Self) {
        for (own, top) in self.pixels.iter_mut().zip(&top.pixels).filter(|(_, top)| top[3] > 0) {
            let left = u16::from(u8::MAX - top[3]);
            *own = std::array::from_fn(|i| top[i].saturating_add(((u16::from(own[i]) * left + 127) / 255) as u8));
        }
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.pixels.into_flattened()
    }
}
