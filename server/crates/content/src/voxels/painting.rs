//! A ramp, applied to one property of some cells. The cells themselves are shared, and are never touched.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Weak};

use farglobe_draw::VoxelPaint;
use farglobe_fetch::{Fault, LoadError};
use farglobe_formats::{Channel, Staged, VoxelCells};
use farglobe_protocol::Color;
use glam::Vec4;

use crate::{Loader, Recipe, Result};

const EMPTY: [u8; 4] = [1, 0, 0, 0];
/// The sides of the empty blocks that a ray may cross in one step.
const BLOCK_SIDES: [usize; 3] = [4, 16, 64];

/// Which values are read from cells.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reading {
    property: Arc<str>,
    /// Its bits.
    no_data: Option<u64>,
}

impl Reading {
    pub fn new(property: &str, no_data: Option<f64>) -> Self {
        Self { property: property.into(), no_data: no_data.map(f64::to_bits) }
    }

    fn numbers(&self, channel: &Channel) -> impl Iterator<Item = Option<f64>> {
        // A caller writes 0.1 for the nearest single-precision float.
        let no_data = self.no_data.map(f64::from_bits).map(|value| [value, f64::from(value as f32)]);
        channel.numbers().map(move |number| number.filter(|number| no_data.is_none_or(|both| !both.contains(number))))
    }
}

/// Colours by value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Brush {
    /// Each with the bits of its value. There is at least one.
    stops: Arc<[(u64, [u8; 4])]>,
    /// A vector that looks like a colour is taken for one.
    takes_colors: bool,
}

impl Brush {
    pub fn new(stops: impl Iterator<Item = (f64, Color)>, takes_colors: bool) -> Self {
        Self { stops: stops.map(|(value, color)| (value.to_bits(), color.0)).collect(), takes_colors }
    }

    fn color(&self, value: f64) -> [u8; 4] {
        let next = self.stops.partition_point(|stop| f64::from_bits(stop.0) <= value);
        let [(from, low), (to, high)] = [next.saturating_sub(1), next.min(self.stops.len() - 1)].map(|i| self.stops[i]);
        if from == to || low == high {
            return low;
        }
        let [from, to] = [from, to].map(f64::from_bits);
        let along = ((value - from) / (to - from)) as f32;
        let [low, high] = [low, high].map(|color| Vec4::from(color.map(f32::from)));
        // As in CSS, a colour counts by its alpha, so that `transparent` darkens nothing.
        let alpha = low.w + (high.w - low.w) * along;
        let color = low.lerp(high, high.w * along / alpha.max(1e-6)).with_w(alpha);
        color.to_array().map(|channel| (channel + 0.5) as u8)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Coloring {
    pub reading: Reading,
    pub brush: Brush,
}

impl Coloring {
    fn paint(&self, cells: &VoxelCells) -> VoxelPaint {
        let (size, name) = (cells.size(), self.reading.property.to_lowercase());
        let mut texels = vec![EMPTY; size.iter().map(|&side| side as usize).product()];
        let mut fill = |colors: &mut dyn Iterator<Item = Option<[u8; 4]>>| {
            for (texel, color) in texels.iter_mut().zip(colors) {
                *texel = color.filter(|color| color[3] > 0).unwrap_or(EMPTY);
            }
        };
        let is_color = |width| width == 4 || width == 3 && (name.contains("color") || name.contains("colour"));
        match cells.channel(&self.reading.property) {
            Some(channel) if self.brush.takes_colors && is_color(channel.width()) => fill(&mut channel.colors()),
            Some(channel) => fill(&mut self.reading.numbers(&channel).map(|value| Some(self.brush.color(value?)))),
            None => {}
        }
        BLOCK_SIDES.into_iter().for_each(|side| mark_empty_blocks(&mut texels, size.map(|side| side as usize), side));
        VoxelPaint { size, texels: Staged::new(texels) }
    }
}

fn mark_empty_blocks(texels: &mut [[u8; 4]], size: [usize; 3], side: usize) {
    let counts = size.map(|cells| cells.div_ceil(side));
    let first_block = |line: usize| (line / size[1] / side * counts[1] + line % size[1] / side) * counts[0];
    let mut are_empty = vec![true; counts.iter().product()];
    for (line, texels) in texels.chunks(size[0]).enumerate() {
        for (is_empty, run) in are_empty[first_block(line)..].iter_mut().zip(texels.chunks(side)) {
            *is_empty = *is_empty && run.iter().all(|texel| texel[3] == 0);
        }
    }
    for (line, texels) in texels.chunks_mut(size[0]).enumerate() {
        let runs = are_empty[first_block(line)..].iter().zip(texels.chunks_mut(side));
        runs.filter(|(is_empty, _)| **is_empty).for_each(|(_, run)| run.fill([side as u8, 0, 0, 0]));
    }
}

/// Weak, so that a cached result keeps no evicted cells alive. It still keeps the address from being reused.
#[derive(Clone)]
struct CellsKey(Weak<VoxelCells>);

impl CellsKey {
    fn cells(&self) -> Result<Arc<VoxelCells>> {
        self.0.upgrade().ok_or_else(|| LoadError::new(Fault::Busy, "its content", "has gone"))
    }
}

impl PartialEq for CellsKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

impl Eq for CellsKey {}

impl Hash for CellsKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ptr().hash(state);
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct VoxelPainting(CellsKey, Coloring);

impl VoxelPainting {
    pub fn new(cells: &Arc<VoxelCells>, coloring: &Coloring) -> Self {
        Self(CellsKey(Arc::downgrade(cells)), coloring.clone())
    }
}

impl Recipe for VoxelPainting {
    type Output = VoxelPaint;

    async fn load(&self, loader: &Loader) -> Result<VoxelPaint> {
        let (cells, coloring) = (self.0.cells()?, self.1.clone());
        // Twice over, since uploading copies them.
        let bytes = cells.size().iter().fold(2 * size_of_val(&EMPTY), |bytes, &side| bytes * side as usize);
        loader.claim.grow(bytes).map_err(|full| LoadError::content("colouring its cells", full))?;
        loader.compute(move || Ok(coloring.paint(&cells))).await
    }

    fn byte_size(paint: &VoxelPaint) -> usize {
        size_of_val(&EMPTY) * paint.cell_count()
    }
}

/// The least and the greatest value, if there is any.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RangeOf(CellsKey, Reading);

impl RangeOf {
    pub fn new(cells: &Arc<VoxelCells>, reading: &Reading) -> Self {
        Self(CellsKey(Arc::downgrade(cells)), reading.clone())
    }
}

impl Recipe for RangeOf {
    type Output = Option<[f64; 2]>;

    async fn load(&self, loader: &Loader) -> Result<Self::Output> {
        let (cells, reading) = (self.0.cells()?, self.1.clone());
        let find = move || {
            let channel = cells.channel(&reading.property)?;
            let numbers = reading.numbers(&channel).flatten();
            numbers.map(|number| [number; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        };
        loader.compute(move || Ok(find())).await
    }

    fn byte_size(range: &Self::Output) -> usize {
        size_of_val(range)
    }
}
