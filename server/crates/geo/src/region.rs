//! The bounds of a globe tile, prepared for culling and for measuring distance.

use std::f64::consts::FRAC_PI_2;

use glam::DVec3;

use crate::ellipsoid::RADII;
use crate::{OrientedBox, POLAR_RADIUS, Place, Projection, Rectangle, View};

/// An area no wider than a hemisphere, between two heights.
#[derive(Debug, Clone)]
pub struct Region {
    pub area: Rectangle,
    pub heights: [f64; 2],
    ecef: OrientedBox,
    /// Outward normal and offset of the planes to the west, east, south and north.
    walls: [(DVec3, f64); 4],
    /// On the unit sphere that the ellipsoid scales to: the middle, and the angle from it to the farthest corner.
    cap: (DVec3, f64),
}

impl Region {
    pub fn new(area: Rectangle, heights: [f64; 2]) -> Self {
        let ground = |u, v| area.place(u, v, 0.0).to_ecef();
        let axes = |u, v| area.place(u, v, 0.0).ecef_from_local();
        let parallel = |v, outward: DVec3| (outward, outward.dot(ground(0.0, v)).max(outward.dot(ground(0.5, v))));
        let middle = ground(0.5, 0.5) / RADII;
        let angle_to = |v| middle.angle_between(ground(0.0, v) / RADII);
        Self {
            area,
            heights,
            ecef: OrientedBox::around(&area, heights),
            walls: [
                (-axes(0.0, 0.5).x_axis, 0.0),
                (axes(1.0, 0.5).x_axis, 0.0),
                parallel(0.0, -axes(0.5, 0.0).y_axis),
                parallel(1.0, axes(0.5, 1.0).y_axis),
            ],
            cap: (middle, angle_to(0.0).max(angle_to(1.0))),
        }
    }

    pub fn bounds(&self, projection: Projection) -> OrientedBox {
        match projection {
            Projection::Globe => self.ecef,
            Projection::Flat => {
                let corner = |i: usize| projection.project(self.area.place(i as f64, i as f64, self.heights[i]));
                OrientedBox::from_corners(corner(0), corner(1))
            }
        }
    }

    /// A lower bound of the distance from a view's eye, which is at `place`.
    pub fn distance(&self, view: &View, place: Place) -> f64 {
        let to_box = self.bounds(view.projection).distance(view.eye);
        if view.projection == Projection::Flat {
            return to_box;
        }
        // A large tile's box is mostly empty, so measure to the walls and the top as well.
        let beyond = |i: usize| (self.walls[i].0.dot(view.eye) - self.walls[i].1).max(0.0);
        let vertical = place.height - place.height.clamp(self.heights[0], self.heights[1]);
        let outside = f64::from(!self.area.contains(place));
        DVec3::new(outside * beyond(0).max(beyond(1)), outside * beyond(2).max(beyond(3)), vertical)
            .length()
            .max(to_box)
    }
}

/// What the Earth's curve hides from one view.
pub struct Horizon {
    /// Towards the eye, where the ellipsoid is scaled to a unit sphere.
    direction: DVec3,
    /// Infinite for an orthographic view.
    distance: f64,
}

impl Horizon {
    pub fn of(view: &View) -> Option<Self> {
        (view.projection == Projection::Globe).then(|| match view.frustum.orthographic {
            true => Self { direction: -view.forward() / RADII, distance: f64::INFINITY },
            false => Self { direction: view.eye / RADII, distance: (view.eye / RADII).length() },
        })
    }

    pub fn hides(&self, region: &Region) -> bool {
        // Ground below the ellipsoid is hidden only by what is at least as low.
        let floor = 1.0 + region.heights[0].min(0.0) / POLAR_RADIUS;
        let top = (1.0 + region.heights[1] / POLAR_RADIUS).max(floor);
        let seen = (floor / self.distance).acos().min(FRAC_PI_2) + (floor / top).acos();
        self.distance > floor && self.direction.angle_between(region.cap.0) - region.cap.1 > seen
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::tests::looking_down;

    #[test]
    fn a_peak_shows_from_beyond_the_horizon() {
        // From 100 m the horizon is 0.32° away, and a 4000 m peak sees another 2.03°.
        let horizon = Horizon::of(&looking_down(Place::new(0.0, 0.0, 100.0))).unwrap();
        let at = |west: f64, top| Region::new(Rectangle::from_degrees([west, 0.0, west + 0.01, 0.01]), [0.0, top]);
        assert!(!horizon.hides(&at(0.3, 0.0)) && horizon.hides(&at(0.35, 0.0)));
        assert!(!horizon.hides(&at(2.3, 4000.0)) && horizon.hides(&at(2.4, 4000.0)));
    }

    #[test]
    fn distance_from_above_is_the_height_over_the_top() {
        let place = Place::from_degrees(1.0, 40.0, 9000.0);
        let region = Region::new(Rectangle::from_degrees([0.0, 0.0, 90.0, 90.0]), [0.0, 4000.0]);
        assert!((region.distance(&looking_down(place), place) - 5000.0).abs() < 1e-6);
    }
}
