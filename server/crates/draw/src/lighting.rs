//! The one light, and its shadows.

use glam::DVec3;

#[derive(Debug, Clone, Copy)]
pub struct Light {
    /// Unit vectors towards it.
    pub ecef: DVec3,
    pub world: DVec3,
    /// Times its intensity.
    pub color: DVec3,
}

#[derive(Debug, Clone, Copy)]
pub struct Shadows {
    /// Of each map, in texels a side.
    pub size: u32,
    pub distance: f64,
    pub darkness: f64,
    pub is_soft: bool,
    /// Nothing that can be seen within `distance` lies farther below the eye.
    pub drop: f64,
}

impl Shadows {
    /// A map is redrawn by cells, of which it has so many a side. Its size is a multiple of this.
    pub const CELLS: u32 = 8;
}
