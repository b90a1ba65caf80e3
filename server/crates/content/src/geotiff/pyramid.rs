//! A GeoTIFF at every scale: the overviews that it lacks are made as they are needed, by halving.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

use farglobe_formats::{Raster, Reading, Texel};
use farglobe_geo::Rectangle;
use futures_util::future::try_join_all;
use glam::{DAffine2, DVec2, UVec2};

use super::GeoTiffFile;
use crate::patch::{Patch, angles_of_pixel, corners};
use crate::{Loader, Recipe, Result, Same};

const SMALLEST_SIDE: u32 = 32;
/// Round a patch, for filtering and for slopes.
const MARGIN_IN_PIXELS: f64 = 2.0;

pub(crate) struct Pyramid<T> {
    pub(crate) file: Same<GeoTiffFile>,
    reading: Arc<Reading<T>>,
    /// From the largest.
    levels: Vec<Level>,
}

#[derive(Clone, Copy)]
struct Level {
    size: UVec2,
    /// How many of the full image's pixels one of these spans.
    scale: DVec2,
    cell_size: UVec2,
    /// Which of the file's images it is. Otherwise it is half of the level before.
    stored: Option<usize>,
}

impl<T: Texel> Pyramid<T> {
    pub(crate) fn new(file: Same<GeoTiffFile>, reading: Reading<T>) -> Same<Self> {
        let (stored, full) = (&file.tiff.levels, file.tiff.image().size.as_dvec2());
        let mut levels = Vec::new();
        for (i, image) in stored.iter().map(|level| &level.image).enumerate() {
            let (size, cell_size) = (image.size, image.cell_size());
            let own = Level { size, scale: full / size.as_dvec2(), cell_size, stored: Some(i) };
            let next_side = stored.get(i + 1).map_or(SMALLEST_SIDE / 2, |next| next.image.size.max_element());
            levels.extend(std::iter::successors(Some(own), |last| {
                let half = Level { size: (last.size + 1) / 2, scale: last.scale * 2.0, stored: None, ..*last };
                (last.size.max_element() > 3 * next_side).then_some(half)
            }));
        }
        Same(Arc::new(Self { file, reading: Arc::new(reading), levels }))
    }
}

impl<T: Texel> Same<Pyramid<T>> {
    /// What the file has of `area`, in the largest pixels that span no more than the angle `step`. A file that goes
    /// round the globe may give two.
    pub(crate) async fn patches(&self, loader: &Loader, area: &Rectangle, step: f64) -> Result<Vec<Patch<T>>> {
        let (place, mut patches) = (&self.file.tiff.place, Vec::new());
        for turn in [0.0, TAU, -TAU] {
            let Some(common) = area.shifted(turn).intersection(&place.footprint) else { continue };
            let [low, high] = corners(&common);
            let pixels_in_step = step / angles_of_pixel(|at| place.pixel_at(at), low.midpoint(high)).min_element();
            let fits = |level: &Level| level.scale.max_element() <= pixels_in_step * 1.01;
            let number = self.levels.iter().rposition(fits).unwrap_or(0);
            let Level { size, scale, .. } = self.levels[number];

            let lattice = (0..81).map(|i| low + (high - low) * DVec2::new(f64::from(i % 9), f64::from(i / 9)) / 8.0);
            let pixels = lattice.map(|at| place.pixel_at(at) / scale);
            let (first, last) =
                pixels.fold((DVec2::MAX, DVec2::MIN), |(first, last), at| (first.min(at), last.max(at)));
            let window = (first - MARGIN_IN_PIXELS).as_uvec2()..(last + MARGIN_IN_PIXELS).ceil().as_uvec2().min(size);
            if window.start.cmplt(window.end).all() {
                let to_window = DAffine2::from_scale_angle_translation(scale.recip(), 0.0, -window.start.as_dvec2());
                patches.push(Patch {
                    raster: self.window(loader, number, window).await?,
                    crs: place.crs,
                    pixel_from_map: to_window * place.pixel_from_map,
                    area: place.footprint.shifted(-turn),
                    middle: low.midpoint(high) - DVec2::X * turn,
                    turn,
                });
            }
        }
        Ok(patches)
    }

    async fn window(&self, loader: &Loader, level: usize, window: Range<UVec2>) -> Result<Raster<T>> {
        let (cell_size, size) = (self.levels[level].cell_size, window.end - window.start);
        let (first, last) = (window.start / cell_size, (window.end - 1) / cell_size);
        let (count, this) = (size.as_usizevec2().element_product(), self.clone());
        let places: Vec<_> =
            (first.y..=last.y).flat_map(|y| (first.x..=last.x).map(move |x| UVec2::new(x, y))).collect();
        let cells =
            try_join_all(places.iter().map(|&at| loader.need(Cell { pyramid: self.clone(), level, at }))).await?;
        let claim = loader.claim.clone();
        let join = move || {
            claim.grow(count * size_of::<T>()).map_err(|full| this.file.fault(full))?;
            let mut texels = Vec::with_capacity(count);
            for y in window.start.y..window.end.y {
                let across = (last.x - first.x + 1) as usize;
                let row = &cells[(y / cell_size.y - first.y) as usize * across..][..across];
                for (cell, left) in row.iter().zip((first.x..).map(|column| column * cell_size.x)) {
                    let [from, to] =
                        [window.start.x, window.end.x].map(|x| x.saturating_sub(left).min(cell.size.x) as usize);
                    texels.extend_from_slice(&cell.texels[(y % cell_size.y * cell.size.x) as usize..][from..to]);
                }
            }
            Ok(Raster { size, texels })
        };
        loader.compute(join).await
    }
}

/// The piece of a level that is kept.
struct Cell<T> {
    pyramid: Same<Pyramid<T>>,
    level: usize,
    at: UVec2,
}

impl<T> Clone for Cell<T> {
    fn clone(&self) -> Self {
        Self { pyramid: self.pyramid.clone(), ..*self }
    }
}

impl<T> PartialEq for Cell<T> {
    fn eq(&self, other: &Self) -> bool {
        (&self.pyramid, self.level, self.at) == (&other.pyramid, other.level, other.at)
    }
}

impl<T> Eq for Cell<T> {}

impl<T> std::hash::Hash for Cell<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.pyramid, self.level, self.at).hash(state);
    }
}

impl<T: Texel> Recipe for Cell<T> {
    type Output = Raster<T>;

    async fn load(&self, loader: &Loader) -> Result<Raster<T>> {
        let Pyramid { file, reading, levels } = &*self.pyramid;
        let Level { size, cell_size, stored, .. } = levels[self.level];
        let window = self.at * cell_size..((self.at + 1) * cell_size).min(size);
        if let Some(image) = stored {
            return file.read(loader, image, window, reading.clone()).await;
        }
        let finer = window.start * 2..(window.end * 2).min(levels[self.level - 1].size);
        let finer = self.pyramid.window(loader, self.level - 1, finer).await?;
        loader.compute(move || Ok(finer.halved())).await
    }

    fn byte_size(cell: &Raster<T>) -> usize {
        cell.byte_size()
    }
}
