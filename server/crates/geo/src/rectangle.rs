//! Spans of longitude and latitude.

use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::hash::{Hash, Hasher};

use crate::Place;

/// `east` is never less than `west`: a rectangle that crosses the antimeridian has `east` beyond π.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rectangle {
    pub west: f64,
    pub south: f64,
    pub east: f64,
    pub north: f64,
}

// Edges come from JSON or from arithmetic on it, so none is NaN.
impl Eq for Rectangle {}

impl Hash for Rectangle {
    fn hash<H: Hasher>(&self, state: &mut H) {
        [self.west, self.south, self.east, self.north].map(|edge| (edge + 0.0).to_bits()).hash(state);
    }
}

impl Rectangle {
    pub const WORLD: Self = Self { west: -PI, south: -FRAC_PI_2, east: PI, north: FRAC_PI_2 };

    pub fn new([west, south, east, north]: [f64; 4]) -> Self {
        Self { west, south, east: if east < west { east + TAU } else { east }, north }
    }

    pub fn from_degrees(edges: [f64; 4]) -> Self {
        Self::new(edges.map(f64::to_radians))
    }

    pub fn width(&self) -> f64 {
        self.east - self.west
    }

    pub fn height(&self) -> f64 {
        self.north - self.south
    }

    /// The place at fractions `u` from the west and `v` from the south.
    pub fn place(&self, u: f64, v: f64, height: f64) -> Place {
        Place::new(self.west + u * self.width(), self.south + v * self.height(), height)
    }

    pub fn latitude_nearest_equator(&self) -> f64 {
        0f64.max(self.south).min(self.north)
    }

    pub fn contains(&self, place: Place) -> bool {
        (self.south..=self.north).contains(&place.latitude)
            && (place.longitude - self.west).rem_euclid(TAU) <= self.width()
    }

    /// Holds all that is within `radius` of a place on the ground, on the globe and on the flat map.
    pub fn around(body: crate::Body, place: Place, radius: f64) -> Self {
        // A chord is shorter than its arc by less than this, and the ground nowhere more curved.
        let angle = 1.6 * radius / body.polar_radius();
        let farthest = place.latitude.abs() + angle;
        let reach = if farthest < TAU / 4.0 { (angle / farthest.cos()).min(TAU / 2.0) } else { TAU / 2.0 };
        Self {
            west: place.longitude - reach,
            south: place.latitude - angle,
            east: place.longitude + reach,
            north: place.latitude + angle,
        }
    }

    /// Longitudes wrap.
    pub fn touches(&self, other: &Self) -> bool {
        self.south <= other.north
            && other.south <= self.north
            && (other.east - self.west).rem_euclid(TAU) <= self.width() + other.width()
    }

    pub fn shifted(&self, longitude: f64) -> Self {
        Self { west: self.west + longitude, east: self.east + longitude, ..*self }
    }

    pub fn moved(&self, [east, north]: [f64; 2]) -> Self {
        Self { south: self.south + north, north: self.north + north, ..self.shifted(east) }
    }

    pub fn to_degrees(&self) -> [f64; 4] {
        let east = if self.east > PI + 1e-9 { self.east - TAU } else { self.east };
        [self.west, self.south, east, self.north].map(f64::to_degrees)
    }

    /// The common part, where longitudes wrap: the larger, if they meet on both sides of the Earth.
    pub fn overlap(&self, other: &Self) -> Option<Self> {
        let [narrow, wide] = if self.width() < other.width() { [self, other] } else { [other, self] };
        if wide.width() > TAU - 1e-9 {
            return narrow.intersection(&Self { west: narrow.west, east: narrow.east, ..*wide });
        }
        let parts = [0.0, -TAU, TAU].into_iter().filter_map(|turn| narrow.intersection(&wide.shifted(turn)));
        let common = parts.max_by(|a, b| a.width().total_cmp(&b.width()))?;
        Some(common.shifted(-TAU * ((common.west + PI + 1e-9) / TAU).floor()))
    }

    /// Longitudes are compared as they are, without wrapping.
    pub fn union(&self, other: &Self) -> Self {
        Self {
            west: self.west.min(other.west),
            south: self.south.min(other.south),
            east: self.east.max(other.east),
            north: self.north.max(other.north),
        }
    }

    /// Each edge moved into `bounds`. The result may have no area.
    pub fn clamp(&self, bounds: &Self) -> Self {
        let [west, east] = [self.west, self.east].map(|edge| edge.max(bounds.west).min(bounds.east));
        let [south, north] = [self.south, self.north].map(|edge| edge.max(bounds.south).min(bounds.north));
        Self { west, south, east, north }
    }

    /// The common part, if it has any area. Longitudes are compared as they are, without wrapping.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let common = Self {
            west: self.west.max(other.west),
            south: self.south.max(other.south),
            east: self.east.min(other.east),
            north: self.north.min(other.north),
        };
        (common.width() > 0.0 && common.height() > 0.0).then_some(common)
    }
}
