//! The bounds of a globe tile, prepared for culling and for measuring distance.

use std::f64::consts::FRAC_PI_2;

use glam::{DMat4, DVec3};

use crate::{Body, OrientedBox, Place, Projection, Rectangle, Roll, View};

/// An area no wider than a hemisphere, between two heights.
#[derive(Debug, Clone)]
pub struct Region {
    pub body: Body,
    pub area: Rectangle,
    pub heights: [f64; 2],
    ecef: OrientedBox,
    /// Outward normal and offset of the planes to the west, east, south and north.
    walls: [(DVec3, f64); 4],
    /// On the unit sphere that the ellipsoid scales to: the middle, and the angle from it to the farthest corner.
    cap: (DVec3, f64),
}

impl Region {
    pub fn new(body: Body, area: Rectangle, heights: [f64; 2]) -> Self {
        let ground = |u, v| body.point_at(area.place(u, v, 0.0));
        let axes = |u, v| area.place(u, v, 0.0).ecef_from_local();
        let parallel = |v, outward: DVec3| (outward, outward.dot(ground(0.0, v)).max(outward.dot(ground(0.5, v))));
        let middle = ground(0.5, 0.5) / body.radii();
        let angle_to = |v| middle.angle_between(ground(0.0, v) / body.radii());
        Self {
            body,
            area,
            heights,
            ecef: OrientedBox::around(body, &area, heights),
            walls: [
                (-axes(0.0, 0.5).x_axis, 0.0),
                (axes(1.0, 0.5).x_axis, 0.0),
                parallel(0.0, -axes(0.5, 0.0).y_axis),
                parallel(1.0, axes(0.5, 1.0).y_axis),
            ],
            cap: (middle, angle_to(0.0).max(angle_to(1.0))),
        }
    }

    /// What it would be on the body, if a rolled map shrank to that.
    fn shrunk(&self, roll: Roll) -> Self {
        Self::new(self.body, roll.shrunk_area(&self.area), self.heights.map(|height| height * roll.roundness))
    }

    pub fn bounds(&self, projection: Projection) -> OrientedBox {
        match projection {
            Projection::Globe(_) => self.ecef,
            Projection::Rolled(roll) => {
                self.shrunk(roll).ecef.transformed(&DMat4::from_scale(DVec3::splat(1.0 / roll.roundness)))
            }
            Projection::Flat(..) => {
                let corner = |i: usize| projection.project(self.area.place(i as f64, i as f64, self.heights[i]));
                OrientedBox::from_corners(corner(0), corner(1))
            }
        }
    }

    /// A lower bound of the distance from a view's eye, which is at `place`.
    pub fn distance(&self, view: &View, place: Place) -> f64 {
        match view.projection {
            Projection::Globe(_) => self.distance_on_globe(view.eye, place),
            Projection::Flat(..) => self.bounds(view.projection).distance(view.eye),
            Projection::Rolled(roll) => {
                self.shrunk(roll).distance_on_globe(view.eye * roll.roundness, roll.shrunk(place)) / roll.roundness
            }
        }
    }

    fn distance_on_globe(&self, eye: DVec3, place: Place) -> f64 {
        // A large tile's box is mostly empty, so measure to the walls and the top as well.
        let beyond = |i: usize| (self.walls[i].0.dot(eye) - self.walls[i].1).max(0.0);
        let vertical = place.height - place.height.clamp(self.heights[0], self.heights[1]);
        let outside = f64::from(!self.area.contains(place));
        DVec3::new(outside * beyond(0).max(beyond(1)), outside * beyond(2).max(beyond(3)), vertical)
            .length()
            .max(self.ecef.distance(eye))
    }
}

/// What the globe's curve hides from one view.
pub struct Horizon {
    /// Towards the eye, where the ellipsoid is scaled to a unit sphere.
    direction: DVec3,
    /// Infinite for an orthographic view.
    distance: f64,
    roll: Option<Roll>,
}

impl Horizon {
    pub fn of(view: &View) -> Option<Self> {
        let roll = if let Projection::Rolled(roll) = view.projection { Some(roll) } else { None };
        let radii = view.projection.body().radii();
        let eye = view.eye * view.projection.roundness() / radii;
        (!view.projection.is_flat()).then(|| match view.frustum.orthographic {
            true => Self { direction: -view.forward() / radii, distance: f64::INFINITY, roll },
            false => Self { direction: eye, distance: eye.length(), roll },
        })
    }

    pub fn hides(&self, region: &Region) -> bool {
        let shrunk = self.roll.map(|roll| region.shrunk(roll));
        let region = shrunk.as_ref().unwrap_or(region);
        // Ground below the ellipsoid is hidden only by what is at least as low.
        let floor = 1.0 + region.heights[0].min(0.0) / region.body.polar_radius();
        let top = (1.0 + region.heights[1] / region.body.polar_radius()).max(floor);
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
        let at = |west: f64, top| {
            Region::new(Body::Earth, Rectangle::from_degrees([west, 0.0, west + 0.01, 0.01]), [0.0, top])
        };
        assert!(!horizon.hides(&at(0.3, 0.0)) && horizon.hides(&at(0.35, 0.0)));
        assert!(!horizon.hides(&at(2.3, 4000.0)) && horizon.hides(&at(2.4, 4000.0)));
    }

    #[test]
    fn distance_from_above_is_the_height_over_the_top() {
        let place = Place::from_degrees(1.0, 40.0, 9000.0);
        let region = Region::new(Body::Earth, Rectangle::from_degrees([0.0, 0.0, 90.0, 90.0]), [0.0, 4000.0]);
        assert!((region.distance(&looking_down(place), place) - 5000.0).abs() < 1e-6);
    }
}
