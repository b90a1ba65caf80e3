//! A camera in world space.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use glam::{DMat3, DMat4, DVec2, DVec3, DVec4};

use crate::{Body, Place, Projection, Ray, Volume};

/// Nothing nearer than this is drawn in perspective. There is no far plane.
const NEAR: f64 = 0.05;

/// A camera's right, up and back as columns in east, north and up.
pub fn rotation_of(heading: f64, pitch: f64, roll: f64) -> DMat3 {
    DMat3::from_rotation_z(-heading) * DMat3::from_rotation_x(pitch + FRAC_PI_2) * DMat3::from_rotation_z(-roll)
}

/// The inverse of `rotation_of`. Looking straight up or down, the whole turn counts as heading.
pub fn angles_of(rotation: DMat3) -> [f64; 3] {
    let (right, up, forward) = (rotation.x_axis, rotation.y_axis, -rotation.z_axis);
    let level = forward.truncate().length();
    let (heading, roll) = if level < 1e-6 {
        ((-right.y).atan2(right.x), 0.0)
    } else {
        (forward.x.atan2(forward.y), (-right.z).atan2(up.z))
    };
    [heading.rem_euclid(TAU), forward.z.atan2(level), (roll + PI).rem_euclid(TAU) - PI]
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frustum {
    pub orthographic: bool,
    /// The picture's bottom left and top right from the line of sight: in perspective, one metre ahead.
    pub min: DVec2,
    pub max: DVec2,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct View {
    pub projection: Projection,
    pub eye: DVec3,
    /// Columns right, up and back.
    pub orientation: DMat3,
    pub frustum: Frustum,
    /// Of the picture, in its own pixels.
    pub size: [u32; 2],
    pub pixel_ratio: f64,
    /// How far a morph's dolly zoom has drawn the eye back from where it counts as being.
    pub setback: f64,
    /// The depth beyond which an orthographic view sees nothing. Most have none.
    pub far: f64,
}

impl View {
    pub fn forward(&self) -> DVec3 {
        -self.orientation.z_axis
    }

    pub fn body(&self) -> Body {
        self.projection.body()
    }

    pub fn place(&self) -> Place {
        self.projection.unproject(self.eye)
    }

    /// The eye, but for its `setback`.
    pub fn standpoint(&self) -> DVec3 {
        self.eye + self.forward() * self.setback
    }

    /// The height in metres of one of the picture's pixels at a distance.
    pub fn pixel_size(&self, distance: f64) -> f64 {
        let scale = if self.frustum.orthographic { 1.0 } else { distance };
        scale * (self.frustum.max.y - self.frustum.min.y) / f64::from(self.size[1])
    }

    fn on_image_plane(&self, point: DVec2) -> DVec2 {
        let Frustum { min, max, .. } = self.frustum;
        let fraction = point / DVec2::from(self.size.map(f64::from));
        min + (max - min) * DVec2::new(fraction.x, 1.0 - fraction.y)
    }

    /// The ray through a point of the picture. One step along it is one metre of depth.
    pub fn ray(&self, point: DVec2) -> Ray {
        let aside = self.orientation * self.on_image_plane(point).extend(0.0);
        match self.frustum.orthographic {
            true => Ray { origin: self.eye + aside, direction: self.forward() },
            false => Ray { origin: self.eye, direction: self.forward() + aside },
        }
    }

    /// Where a point that is ahead of the eye lies in the picture.
    pub fn pixel_of(&self, point: DVec3) -> DVec2 {
        let (Frustum { orthographic, min, max }, seen) =
            (self.frustum, self.orientation.transpose() * (point - self.eye));
        let fraction = (seen.truncate() / if orthographic { 1.0 } else { -seen.z } - min) / (max - min);
        DVec2::new(fraction.x, 1.0 - fraction.y) * DVec2::from(self.size.map(f64::from))
    }

    /// The same view in fewer pixels.
    pub fn scaled(&self, scale: f64) -> Self {
        let size = self.size.map(|side| (f64::from(side) * scale).round().max(1.0) as u32);
        Self { size, pixel_ratio: self.pixel_ratio * (f64::from(size[1]) / f64::from(self.size[1])), ..*self }
    }

    /// How far a point lies along the line of sight.
    pub fn depth_of(&self, point: DVec3) -> f64 {
        self.forward().dot(point - self.eye)
    }

    /// The orientation in the east, north and up of the eye's own place.
    pub fn local_rotation(&self) -> DMat3 {
        self.projection.world_from_local(self.place()).transpose() * self.orientation
    }

    /// The same lens at another place.
    pub fn placed(&self, place: Place, local_rotation: DMat3) -> Self {
        let orientation = self.projection.world_from_local(place) * local_rotation;
        Self { eye: self.projection.project(place), orientation, ..*self }
    }

    /// The view of just `size` pixels from `corner` on.
    pub fn cropped(&self, corner: [u32; 2], size: [u32; 2]) -> Self {
        let corner = DVec2::from(corner.map(f64::from));
        let (a, b) = (self.on_image_plane(corner), self.on_image_plane(corner + DVec2::from(size.map(f64::from))));
        Self { frustum: Frustum { min: a.min(b), max: a.max(b), ..self.frustum }, size, ..*self }
    }

    /// From world offsets from the eye to clip space with reversed depth. Only an orthographic view uses `depths`.
    pub fn clip_from_offset(&self, depths: [f64; 2]) -> DMat4 {
        let Frustum { orthographic, min, max } = self.frustum;
        let (scale, shift) = (2.0 / (max - min), (max + min) / (max - min));
        let [near, far] = depths;
        let (z, w) = match orthographic {
            true => (DVec4::Z / (far - near), DVec4::new(-shift.x, -shift.y, far / (far - near), 1.0)),
            false => (DVec4::new(shift.x, shift.y, 0.0, -1.0), DVec4::Z * NEAR),
        };
        DMat4::from_cols(DVec4::X * scale.x, DVec4::Y * scale.y, z, w) * DMat4::from_mat3(self.orientation.transpose())
    }

    pub fn side_planes(&self) -> SidePlanes {
        let Frustum { orthographic, min, max } = self.frustum;
        let side = |inward: DVec2, edge: DVec2| match orthographic {
            true => (inward.extend(0.0), -inward.dot(edge)),
            false => (inward.extend(inward.dot(edge)).normalize(), 0.0),
        };
        let planes =
            [side(DVec2::X, min), side(-DVec2::X, max), side(DVec2::Y, min), side(-DVec2::Y, max), (-DVec3::Z, 0.0)];
        SidePlanes {
            eye: self.eye,
            far: self.far,
            planes: planes.map(|(normal, offset)| (self.orientation * normal, offset)),
        }
    }
}

/// The four sides of a frustum, the plane of its eye, and how far it sees.
pub struct SidePlanes {
    pub(crate) eye: DVec3,
    pub(crate) planes: [(DVec3, f64); 5],
    far: f64,
}

impl SidePlanes {
    pub fn may_see(&self, volume: &Volume) -> bool {
        self.may_see_within(volume, 0.0)
    }

    /// Whether it may see what lies within `margin` of the volume.
    pub fn may_see_within(&self, volume: &Volume, margin: f64) -> bool {
        let center = volume.center() - self.eye;
        let [.., (forward, _)] = self.planes;
        self.planes.iter().all(|&(inward, offset)| inward.dot(center) + offset + volume.reach(inward) + margin >= 0.0)
            && (self.far.is_infinite() || forward.dot(center) - volume.reach(forward) <= self.far)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::Sphere;

    pub(crate) fn looking_down(place: Place) -> View {
        View {
            projection: Body::Earth.globe(),
            eye: place.to_ecef(),
            orientation: place.ecef_from_local(),
            frustum: Frustum { orthographic: false, min: DVec2::new(-0.2, -0.3), max: DVec2::new(0.6, 0.1) },
            size: [200, 100],
            pixel_ratio: 1.0,
            setback: 0.0,
            far: f64::INFINITY,
        }
    }

    #[test]
    fn heading_turns_east_and_roll_dips_the_right_side() {
        assert!((-rotation_of(FRAC_PI_2, 0.0, 0.0).z_axis).abs_diff_eq(DVec3::X, 1e-12));
        assert!(rotation_of(0.0, 0.0, 0.1).x_axis.z < 0.0);
        let back = angles_of(rotation_of(4.0, -0.5, 0.3));
        assert!(DVec3::from(back).abs_diff_eq(DVec3::new(4.0, -0.5, 0.3), 1e-12));
        assert!((angles_of(rotation_of(1.0, -FRAC_PI_2, 0.0))[0] - 1.0).abs() < 1e-12);
    }

    #[test]
    fn rays_matrices_and_planes_agree() {
        for orthographic in [false, true] {
            let mut view = looking_down(Place::new(1.0, 0.5, 100.0));
            view.frustum.orthographic = orthographic;
            let point = |x, y| view.ray(DVec2::new(x, y)).at(30.0);
            let clip = view.clip_from_offset([10.0, 90.0]).project_point3(point(150.0, 75.0) - view.eye);
            assert!(clip.abs_diff_eq(DVec3::new(0.5, -0.5, if orthographic { 0.75 } else { NEAR / 30.0 }), 1e-7));
            let sees = |x, y| view.side_planes().may_see(&Volume::Sphere(Sphere { center: point(x, y), radius: 0.0 }));
            assert!(sees(1.0, 1.0) && sees(199.0, 99.0));
            assert!(!(sees(-1.0, 50.0) || sees(201.0, 50.0) || sees(9.0, -1.0) || sees(9.0, 101.0)));
        }
    }
}
