//! A GeoTIFF, warped into tiles of the globe's own tiling.

use std::sync::Arc;

use farglobe_fetch::{LoadError, Location};
use farglobe_formats::{Bitmap, Channels, Raster, Reading, Texel};
use farglobe_geo::{Grid, Rectangle, TileId, Tiling};
use farglobe_protocol::imagery::GeoTiff;
use futures_util::{StreamExt, TryStreamExt, stream};
use glam::{DVec2, UVec2};

use crate::geotiff::Pyramid;
use crate::imagery::source::{Coming, ImagerySource, Picture, Pictures};
use crate::patch::{Patch, corners};
use crate::{GeoTiffFile, Loader, OpenGeoTiff, Result, Same};

const SIDE: usize = 256;
/// The last level's pixels are at least this much finer than the file's, so that resampling does not blur them.
const OVERSAMPLING: f64 = 1.4;
/// Between these, a row is taken to be straight in the file.
const COLUMNS_BETWEEN_KNOTS: usize = 16;
/// Of each window that is looked at to find the range of the values.
const SAMPLED_PIXELS: u32 = 512 * 512;
/// A few windows can miss a flood or a plume, so an image up to this size has one in each of its cells.
const SAMPLED_ALL_OVER: u64 = 4096 * 4096;
const SAMPLED_AT_ONCE: usize = 8;

pub(super) async fn open(loader: &Loader, location: Location, members: &GeoTiff) -> Result<ImagerySource> {
    let file = Same(loader.need(OpenGeoTiff(location.clone())).await?);
    let bands = members.bands.as_ref().map(|bands| Vec::from_iter(bands.iter().map(|&band| usize::from(band) - 1)));
    let values = || {
        let values = file.tiff.color_values(bands.as_deref(), members.no_data.map(|value| value.0));
        values.map_err(|error| LoadError::content(&location, error))
    };
    let range = match members.range {
        Some(range) => Some(range.map(|end| end.0 as f32)),
        None if file.tiff.own_range().is_some() => None,
        None => usual_range(loader, &file, values()?).await?,
    };
    let colors = file.tiff.colors(values()?, range);
    Ok(ImagerySource {
        grid: Grid::quadtree(Tiling::Geographic, SIDE as u32),
        area: file.area(),
        levels: file.levels((SIDE as f64 / OVERSAMPLING) as u32),
        credit: String::new(),
        pictures: Box::new(Pyramid::new(file, colors)),
    })
}

/// In the smallest image, or nine parts of it. Colours leave out 2% at each end, which clouds and glints would fill.
async fn usual_range(
    loader: &Loader,
    file: &Same<GeoTiffFile>,
    reading: Reading<Option<[f32; 4]>>,
) -> Result<Option<[f32; 2]>> {
    let (level, reading, mut values) = (file.tiff.levels.len() - 1, Arc::new(reading), Vec::new());
    let image = &file.tiff.levels[level].image;
    let mut cells =
        Vec::from_iter((0..9).map(|i| image.size * UVec2::new(i % 3 * 2 + 1, i / 3 * 2 + 1) / 6 / image.cell_size()));
    if image.size.as_u64vec2().element_product() <= SAMPLED_ALL_OVER {
        let last = (image.size - 1) / image.cell_size();
        cells = Vec::from_iter((0..=last.y).flat_map(|y| (0..=last.x).map(move |x| UVec2::new(x, y))));
    }
    cells.sort_by_key(UVec2::to_array);
    cells.dedup();
    let read = |cell: UVec2| {
        let start = cell * image.cell_size();
        let whole = image.cell_size().min(image.size - start);
        let size = whole.with_y((SAMPLED_PIXELS / whole.x).clamp(1, whole.y));
        let start = start + (whole - size) / 2;
        file.read(loader, level, start..start + size, reading.clone())
    };
    let mut windows = stream::iter(cells).map(read).buffer_unordered(SAMPLED_AT_ONCE);
    while let Some(Raster { texels: pixels, .. }) = windows.try_next().await? {
        let step = (pixels.len() / 10_000) | 1;
        values.extend(pixels.into_iter().step_by(step).flatten().flat_map(|[r, g, b, _]| [r, g, b]));
    }
    values.retain(|value| value.is_finite());
    values.sort_unstable_by(f32::total_cmp);
    let ends = |left_out: usize| Some([*values.get(left_out)?, values[values.len() - 1 - left_out]]);
    let is_grey = reading.bands[0] == reading.bands[1];
    Ok([if is_grey { 0 } else { values.len() / 50 }, 0].into_iter().filter_map(ends).find(|[low, high]| low < high))
}

impl Pictures for Same<Pyramid<[u8; 4]>> {
    fn picture<'a>(&'a self, loader: &'a Loader, _: TileId, extent: Rectangle) -> Coming<'a> {
        Box::pin(async move {
            let patches = self.patches(loader, &extent, extent.width() / SIDE as f64).await?;
            let warp = move || {
                let mut pixels = vec![Texel::NONE; SIDE * SIDE];
                patches.iter().for_each(|patch| paint(patch, &extent, &mut pixels));
                let side = SIDE as u32;
                Ok(Bitmap { width: side, height: side, channels: Channels::Rgba, pixels: pixels.into_flattened() })
            };
            Ok(Some(Picture::Decoded(Arc::new(loader.compute(warp).await?))))
        })
    }

    fn may_be_stretched(&self) -> bool {
        false
    }
}

/// A pixel that only touches the file's area takes the colour at its edge, since the layer is cut off exactly there.
fn paint(patch: &Patch<[u8; 4]>, extent: &Rectangle, pixels: &mut [[u8; 4]]) {
    let ([low, high], step) = (corners(&patch.area), extent.width() / SIDE as f64);
    let longitude = |column: usize| extent.west + (column as f64 + 0.5) * step;
    for (row, pixels) in pixels.chunks_exact_mut(SIDE).enumerate() {
        let own_latitude = extent.north - (row as f64 + 0.5) * step;
        let latitude = own_latitude.clamp(low.y, high.y);
        if (latitude - own_latitude).abs() > step {
            continue;
        }
        let in_file = |longitude| patch.pixel_at(DVec2::new(longitude, latitude));
        let mut end = in_file(longitude(0));
        for (first, pixels) in (0..).step_by(COLUMNS_BETWEEN_KNOTS).zip(pixels.chunks_exact_mut(COLUMNS_BETWEEN_KNOTS))
        {
            let start = std::mem::replace(&mut end, in_file(longitude(first + COLUMNS_BETWEEN_KNOTS)));
            for (i, pixel) in pixels.iter_mut().enumerate().filter(|(_, pixel)| pixel[3] == 0) {
                let (own, within) = (longitude(first + i), longitude(first + i).clamp(low.x, high.x));
                if own == within {
                    *pixel = patch.at_pixel(start.lerp(end, i as f64 / COLUMNS_BETWEEN_KNOTS as f64));
                } else if (own - within).abs() < step {
                    *pixel = patch.at_pixel(in_file(within));
                }
            }
        }
    }
}
