//! The shapes that cells divide. A point of one is named by its fractions along the three axes.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use farglobe_geo::{Body, OrientedBox, Place, Rectangle};
use glam::{DVec2, DVec3};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VoxelForm {
    /// x, y and z.
    Box,
    /// Radius, angle from x towards y, and z.
    Cylinder,
    /// Longitude, latitude and height.
    Region,
}

/// In metres and radians.
#[derive(Debug, Clone, Copy)]
pub struct VoxelShape {
    pub form: VoxelForm,
    pub min: DVec3,
    pub max: DVec3,
    /// That a region lies on. No file says, so it is the Earth until a scene does.
    pub body: Body,
}

impl VoxelShape {
    /// About the origin.
    pub fn cuboid(sides: DVec3) -> Self {
        Self { form: VoxelForm::Box, min: -sides / 2.0, max: sides / 2.0, body: Body::Earth }
    }

    pub fn region(Rectangle { west, south, east, north }: Rectangle, [bottom, top]: [f64; 2]) -> Self {
        Self {
            form: VoxelForm::Region,
            min: DVec3::new(west, south, bottom),
            max: DVec3::new(east, north, top),
            body: Body::Earth,
        }
    }

    pub fn extent(&self) -> DVec3 {
        self.max - self.min
    }

    /// The axis that goes round.
    pub fn turning_axis(&self) -> Option<usize> {
        match self.form {
            VoxelForm::Box => None,
            VoxelForm::Cylinder => Some(1),
            VoxelForm::Region => Some(0),
        }
    }

    pub fn goes_all_round(&self) -> bool {
        self.turning_axis().is_some_and(|axis| self.extent()[axis] > TAU - 1e-6)
    }

    pub fn at(&self, fractions: DVec3) -> DVec3 {
        self.min + self.extent() * fractions
    }

    pub fn part(&self, [from, to]: [DVec3; 2]) -> Self {
        Self { min: self.at(from), max: self.at(to), ..*self }
    }

    /// In its own Cartesian coordinates, which for a region are ECEF.
    pub fn point(&self, fractions: DVec3) -> DVec3 {
        let at = self.at(fractions);
        match self.form {
            VoxelForm::Box => at,
            VoxelForm::Cylinder => (DVec2::from_angle(at.y) * at.x).extend(at.z),
            VoxelForm::Region => self.body.point_at(Place::new(at.x, at.y, at.z)),
        }
    }

    /// Through its middle, how far and which way each axis runs from end to end, if it ran straight.
    pub fn sides(&self) -> [DVec3; 3] {
        const STEP: f64 = 1e-3;
        DVec3::AXES.map(|axis| (self.point(0.5 + axis * STEP) - self.point(0.5 - axis * STEP)) / (2.0 * STEP))
    }

    pub fn bounds(&self) -> OrientedBox {
        let Self { form, min, max, body } = *self;
        match form {
            VoxelForm::Box => OrientedBox::from_corners(min, max),
            VoxelForm::Region => {
                OrientedBox::around(body, &Rectangle::new([min.x, min.y, max.x, max.y]), [min.z, max.z])
            }
            VoxelForm::Cylinder => {
                let half = ((max.y - min.y) / 2.0).min(PI);
                let (back, aside) = ((min.x * half.cos()).min(max.x * half.cos()), max.x * half.min(FRAC_PI_2).sin());
                OrientedBox::from_corners(DVec3::new(back, -aside, min.z), DVec3::new(max.x, aside, max.z))
                    .transformed(&glam::DMat4::from_rotation_z(min.y + half))
            }
        }
    }
}
