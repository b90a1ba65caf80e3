//! The pixels of a raster that one tile needs, to be read by longitude and latitude.

use farglobe_formats::{Raster, Texel};
use farglobe_geo::{Crs, Rectangle};
use glam::{DAffine2, DVec2};

pub(crate) struct Patch<T> {
    pub(crate) raster: Raster<T>,
    pub(crate) crs: Crs,
    pub(crate) pixel_from_map: DAffine2,
    /// There is nothing outside it.
    pub(crate) area: Rectangle,
    /// Of the part that was asked for.
    pub(crate) middle: DVec2,
    /// Added to a longitude, it gives the raster's own.
    pub(crate) turn: f64,
}

/// South-west and north-east.
pub(crate) fn corners(area: &Rectangle) -> [DVec2; 2] {
    [DVec2::new(area.west, area.south), DVec2::new(area.east, area.north)]
}

impl<T: Texel> Patch<T> {
    pub(crate) fn pixel_at(&self, place: DVec2) -> DVec2 {
        self.pixel_from_map.transform_point2(self.crs.project(place + DVec2::X * self.turn))
    }

    pub(crate) fn at_pixel(&self, pixel: DVec2) -> T {
        const ROUNDING: f64 = 1e-4;
        let is_inside =
            pixel.min_element() > -ROUNDING && (pixel - self.raster.size.as_dvec2()).max_element() < ROUNDING;
        if is_inside { self.raster.sample(pixel) } else { T::NONE }
    }

    pub(crate) fn at(&self, place: DVec2) -> T {
        let [low, high] = corners(&self.area);
        let is_inside = place.clamp(low, high).abs_diff_eq(place, 1e-12);
        if is_inside { self.at_pixel(self.pixel_at(place)) } else { T::NONE }
    }

    /// The longitude and the latitude that a pixel spans, in the middle.
    pub(crate) fn pixel_angles(&self) -> DVec2 {
        angles_of_pixel(|place| self.pixel_at(place), self.middle)
    }
}

pub(crate) fn angles_of_pixel(pixel_at: impl Fn(DVec2) -> DVec2, place: DVec2) -> DVec2 {
    const STEP: f64 = 1e-7;
    DVec2::from(DVec2::AXES.map(|axis| STEP / pixel_at(place + axis * STEP).distance(pixel_at(place))))
}
