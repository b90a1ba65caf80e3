//! Which things outside a view may cast a shadow into it.

use glam::DVec3;

use crate::{SidePlanes, View, Volume};

/// No shadow is followed farther.
const LONGEST: f64 = 100_000.0;

pub struct Sweep {
    sides: SidePlanes,
    /// The far end of what is shadowed, and the floor. Their normals point inwards, as the sides' do.
    ends: [(DVec3, f64); 2],
    downlight: DVec3,
}

impl Sweep {
    /// Shadows show within `distance` of the eye, and no more than `drop` below it.
    pub fn new(view: &View, toward_light: DVec3, distance: f64, drop: f64) -> Self {
        let up = view.projection.world_from_local(view.place()).z_axis;
        Self { sides: view.side_planes(), ends: [(-view.forward(), distance), (up, drop)], downlight: -toward_light }
    }

    /// Whether moving it away from the light ever brings it within all the planes.
    pub fn may_shade(&self, volume: &Volume) -> bool {
        let (center, mut span) = (volume.center() - self.sides.eye, [0.0, LONGEST]);
        for &(inward, offset) in self.sides.planes.iter().chain(&self.ends) {
            let (inside, rate) = (inward.dot(center) + offset + volume.reach(inward), inward.dot(self.downlight));
            match rate > 0.0 {
                true => span[0] = f64::max(span[0], -inside / rate),
                false => span[1] = f64::min(span[1], inside / (-rate).max(1e-12)),
            }
        }
        span[0] <= span[1]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::tests::looking_down;
    use crate::{Place, Sphere};

    #[test]
    fn only_what_is_up_light_and_high_enough_shades_a_view() {
        // From 100 m the view spans 20 m west to 60 m east, and the light stands 45° up in the east.
        let view = looking_down(Place::new(0.0, 0.0, 100.0));
        let sweep = Sweep::new(&view, DVec3::new(1.0, 1.0, 0.0).normalize(), 5000.0, 100.0);
        let shades = |east: f64, height: f64| {
            let center = view.eye + DVec3::new(height - 100.0, east, 0.0);
            sweep.may_shade(&Volume::Sphere(Sphere { center, radius: 1.0 }))
        };
        assert!(shades(100.0, 50.0) && shades(500.0, 500.0));
        assert!(!shades(100.0, 30.0) && !shades(-100.0, 50.0) && !shades(500.0, 700.0));
    }
}
