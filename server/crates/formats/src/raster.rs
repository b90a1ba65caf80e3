//! Rectangles of colours or of heights, some of which may be missing.

use glam::{DVec2, UVec2, Vec4};

pub trait Texel: Copy + Send + Sync + 'static {
    /// Where there is no data.
    const NONE: Self;

    /// The weights sum to 1.
    fn blend(four: [Self; 4], weights: Vec4) -> Self;
}

/// Premultiplied RGBA.
impl Texel for [u8; 4] {
    const NONE: Self = [0; 4];

    fn blend(four: [Self; 4], weights: Vec4) -> Self {
        let part = |i: usize| Vec4::from(four[i].map(f32::from)) * weights[i];
        (part(0) + part(1) + part(2) + part(3) + 0.5).to_array().map(|channel| channel as u8)
    }
}

/// A height. Missing ones do not drag their neighbours down, and the data ends half way to them.
impl Texel for f32 {
    const NONE: Self = f32::NAN;

    fn blend(four: [Self; 4], weights: Vec4) -> Self {
        let four = Vec4::from(four);
        let [heights, weights] = [four, weights].map(|all| Vec4::select(four.is_nan_mask(), Vec4::ZERO, all));
        let known = weights.element_sum();
        if known < 0.5 { Self::NONE } else { heights.dot(weights) / known }
    }
}

/// Top row first.
#[derive(Debug, Clone)]
pub struct Raster<T> {
    pub size: UVec2,
    pub texels: Vec<T>,
}

impl<T: Copy> Raster<T> {
    pub fn from_fn(size: UVec2, mut texel: impl FnMut(UVec2) -> T) -> Self {
        let mut texels = Vec::with_capacity(size.as_usizevec2().element_product());
        (0..size.y).for_each(|y| texels.extend((0..size.x).map(|x| texel(UVec2::new(x, y)))));
        Self { size, texels }
    }

    /// Past the right or the bottom, the edge repeats.
    pub fn at(&self, position: UVec2) -> T {
        let position = position.min(self.size - 1);
        self.texels[position.y as usize * self.size.x as usize + position.x as usize]
    }

    pub fn byte_size(&self) -> usize {
        size_of_val(&self.texels[..])
    }
}

impl<T: Texel> Raster<T> {
    /// Bilinear. The first texel's centre is at a half.
    pub fn sample(&self, point: DVec2) -> T {
        let point = (point - 0.5).max(DVec2::ZERO);
        let corner = point.as_uvec2().min(self.size - 1);
        let [x, y] = (point - corner.as_dvec2()).min(DVec2::ONE).as_vec2().to_array();
        T::blend(self.four_from(corner), Vec4::new((1.0 - x) * (1.0 - y), x * (1.0 - y), (1.0 - x) * y, x * y))
    }

    pub fn halved(&self) -> Self {
        Self::from_fn((self.size + 1) / 2, |position| T::blend(self.four_from(position * 2), Vec4::splat(0.25)))
    }

    fn four_from(&self, corner: UVec2) -> [T; 4] {
        [self.at(corner), self.at(corner + UVec2::X), self.at(corner + UVec2::Y), self.at(corner + 1)]
    }
}
