//! In 2D everything lies in a layer between the eye and the lowered ground, whatever its height.

use farglobe_protocol::Mode;
use glam::{DMat4, DVec3};

use crate::select::Vantage;

pub const MAP_EYE_HEIGHT: f64 = 100_000.0;
pub(crate) const MAP_CEILING: f64 = 90_000.0;
pub(crate) const MAP_FLOOR: f64 = -20_000.0;
pub(crate) const MAP_GROUND_DEPTH: f64 = 50_000.0;

/// What brings the heights from `low` to `high` into it. `None` if they lie there already.
pub(crate) fn squash([low, high]: [f64; 2]) -> Option<f64> {
    let excess = (high / MAP_CEILING).max(low / MAP_FLOOR);
    (excess > 1.0).then(|| excess.recip().max(1e-6))
}

impl Vantage {
    pub(crate) fn onto_map_layer(&self, point: DVec3) -> DVec3 {
        if self.mode == Mode::Map { point.with_z(point.z.clamp(MAP_FLOOR, MAP_CEILING)) } else { point }
    }

    /// To where a body with these least and greatest heights in the world is drawn. It keeps its shape if there is room.
    pub(crate) fn drawn_from_world(&self, heights: impl FnOnce() -> [f64; 2]) -> DMat4 {
        let shift = DMat4::from_translation(self.shift);
        let Some([low, high]) = (self.mode == Mode::Map).then(heights) else { return shift };
        let scale = ((MAP_CEILING - MAP_FLOOR) / (high - low)).min(1.0);
        let lift = (MAP_FLOOR - low * scale).max(0.0).min(MAP_CEILING - high * scale);
        shift * DMat4::from_translation(DVec3::Z * lift) * DMat4::from_scale(DVec3::new(1.0, 1.0, scale))
    }
}
