//! The shapes that the world takes: the globe, a flat map, and all that lies between them.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DMat3, DMat4, DVec2, DVec3};

use crate::{Body, Place, Ray, Rectangle};

/// The latitude at which Web Mercator is square, and ends.
pub const MERCATOR_EDGE: f64 = 1.484_422_229_745_332_4;
/// A flatter map cannot be told from a plane, and its centre would be too far away for f64.
const LEAST_ROUNDNESS: f64 = 1e-4;
/// Nearer a pole than this cosine, things are stretched no further.
const NARROWEST: f64 = 0.01;

/// Both are true to scale at the equator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Map {
    Geographic,
    WebMercator,
}

impl Map {
    /// In equatorial radii. Latitudes beyond ±90° stand for what is off the map, where a camera may be.
    pub fn northing(self, latitude: f64) -> f64 {
        match (self, latitude.abs()) {
            (Self::Geographic, _) => latitude,
            (_, angle) if angle < MERCATOR_EDGE => latitude.tan().asinh(),
            (_, angle) => (PI + (angle - FRAC_PI_2).max(0.0)).copysign(latitude),
        }
    }

    /// The inverse of `northing`.
    pub fn latitude(self, northing: f64) -> f64 {
        match self {
            Self::Geographic => northing,
            Self::WebMercator if northing.abs() <= PI + 1e-12 => northing.sinh().atan(),
            Self::WebMercator => (northing.abs() - FRAC_PI_2).copysign(northing),
        }
    }

    /// Of `northing`.
    fn slope(self, latitude: f64) -> f64 {
        if self == Self::Geographic { 1.0 } else { 1.0 / latitude.abs().min(MERCATOR_EDGE).cos() }
    }
}

/// A map that lies on an ellipsoid larger than the body's, with the same centre and axes, and covers only part of it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Roll {
    pub body: Body,
    pub map: Map,
    /// The body's size over that ellipsoid's: towards 0 the map is flat, and at 1 it has closed into the globe.
    pub roundness: f64,
}

impl Roll {
    /// How much a place's northing and its latitude each add to its latitude on the larger ellipsoid.
    pub fn shares(self) -> [f64; 2] {
        let flatness = 1.0 - self.roundness;
        // At the equator a degree of latitude is shorter than one of longitude, but on the flat map it is not.
        let whole = self.roundness / (1.0 - self.body.eccentricity_squared() * flatness * flatness);
        [whole * flatness, whole * self.roundness]
    }

    /// Where a place would be on the body, if the larger ellipsoid shrank to that.
    pub fn shrunk(self, place: Place) -> Place {
        let [of_map, of_globe] = self.shares();
        let latitude = of_map * self.map.northing(place.latitude) + of_globe * place.latitude;
        Place::new(place.longitude * self.roundness, latitude, place.height * self.roundness)
    }

    pub(crate) fn shrunk_area(self, area: &Rectangle) -> Rectangle {
        let [a, b] = [0.0, 1.0].map(|corner| self.shrunk(area.place(corner, corner, 0.0)));
        Rectangle { west: a.longitude, south: a.latitude, east: b.longitude, north: b.latitude }
    }

    /// The inverse of `shrunk`.
    fn grown(self, place: Place) -> Place {
        let ([of_map, of_globe], angle) = (self.shares(), place.latitude.abs());
        let past_edge = (angle - of_map * PI) / of_globe;
        let latitude = match self.map {
            Map::Geographic => angle / (of_map + of_globe),
            Map::WebMercator if past_edge > FRAC_PI_2 => (angle - of_map * FRAC_PI_2) / (of_map + of_globe),
            Map::WebMercator if past_edge > MERCATOR_EDGE => past_edge,
            // Newton's method, from above.
            Map::WebMercator => (0..10).fold((angle / (of_map + of_globe)).min(MERCATOR_EDGE), |guess, _| {
                let excess = of_map * self.map.northing(guess) + of_globe * guess - angle;
                guess - excess / (of_map * self.map.slope(guess) + of_globe)
            }),
        };
        Place::new(place.longitude / self.roundness, latitude.copysign(place.latitude), place.height / self.roundness)
    }
}

/// World space is ECEF on the globe, like it on a rolled map, and (east, north, up) on a flat one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Projection {
    Globe(Body),
    Flat(Body, Map),
    Rolled(Roll),
}

impl Projection {
    pub fn new(body: Body, map: Map, roundness: f64) -> Self {
        match roundness {
            1.0.. => Self::Globe(body),
            LEAST_ROUNDNESS.. => Self::Rolled(Roll { body, map, roundness }),
            _ => Self::Flat(body, map),
        }
    }

    pub fn body(self) -> Body {
        let (Self::Globe(body) | Self::Flat(body, _) | Self::Rolled(Roll { body, .. })) = self;
        body
    }

    /// The globe of the same body.
    pub fn globe(self) -> Self {
        self.body().globe()
    }

    /// The geographic map of the same body.
    pub fn geographic(self) -> Self {
        Self::Flat(self.body(), Map::Geographic)
    }

    pub fn is_globe(self) -> bool {
        matches!(self, Self::Globe(_))
    }

    pub fn is_flat(self) -> bool {
        matches!(self, Self::Flat(..))
    }

    /// How curved the ground is, from 0 on a flat map to 1 on the globe.
    pub fn roundness(self) -> f64 {
        match self {
            Self::Globe(_) => 1.0,
            Self::Flat(..) => 0.0,
            Self::Rolled(roll) => roll.roundness,
        }
    }

    #[inline]
    pub fn project(self, place: Place) -> DVec3 {
        match self {
            Self::Globe(body) => body.point_at(place),
            Self::Flat(body, map) => (DVec2::new(place.longitude, map.northing(place.latitude))
                * body.equatorial_radius())
            .extend(place.height),
            Self::Rolled(roll) => roll.body.point_at(roll.shrunk(place)) / roll.roundness,
        }
    }

    /// Off a map, the result lies beyond ±180° or ±90°.
    pub fn unproject(self, point: DVec3) -> Place {
        match self {
            Self::Globe(body) => body.place_at(point),
            Self::Flat(body, map) => {
                let radius = body.equatorial_radius();
                Place::new(point.x / radius, map.latitude(point.y / radius), point.z)
            }
            Self::Rolled(roll) => roll.grown(roll.body.place_at(point * roll.roundness)),
        }
    }

    /// The east, north and up that a camera's angles are measured in. As in CesiumJS, up is square to the scaled
    /// ellipsoid through the place: true at the ground, and at most 0.2° nearer the pole from far away.
    pub fn world_from_local(self, place: Place) -> DMat3 {
        match self {
            // Near the centre only the place's own latitude says which way is up.
            Self::Globe(body) if place.height < -body.equatorial_radius() / 2.0 => place.ecef_from_local(),
            Self::Globe(body) => {
                let up = body.point_at(place) / (body.radii() * body.radii());
                let latitude = up.z.atan2(up.truncate().length());
                Place { latitude, ..place }.ecef_from_local()
            }
            Self::Flat(..) => DMat3::IDENTITY,
            Self::Rolled(roll) => self.globe().world_from_local(roll.shrunk(place)),
        }
    }

    /// The same, at a point of world space.
    pub fn axes_at(self, point: DVec3) -> DMat3 {
        let radii = self.body().radii();
        match DVec3::Z.cross(point).try_normalize().filter(|_| self.is_globe() && point.length() > 0.6 * radii.x) {
            Some(east) => {
                let up = (point / (radii * radii)).normalize();
                DMat3::from_cols(east, up.cross(east), up)
            }
            None => self.world_from_local(self.unproject(point)),
        }
    }

    /// How many times longer than on the globe the ground is drawn at a place: to the east, north and up.
    pub fn stretch(self, place: Place) -> DVec3 {
        let width = |latitude: f64| latitude.cos().max(NARROWEST);
        match self {
            Self::Globe(_) => DVec3::ONE,
            Self::Flat(_, map) => DVec3::new(1.0 / width(place.latitude), map.slope(place.latitude), 1.0),
            Self::Rolled(roll @ Roll { map, roundness, .. }) => DVec3::new(
                width(roll.shrunk(place).latitude) / width(place.latitude),
                (1.0 - roundness) * map.slope(place.latitude) + roundness,
                1.0,
            ),
        }
    }

    /// How many times longer than on the globe an area is drawn from south to north.
    pub fn lengthening(self, area: &Rectangle) -> f64 {
        let (Self::Flat(_, map) | Self::Rolled(Roll { map, .. })) = self else { return 1.0 };
        let on_map = (map.northing(area.north) - map.northing(area.south)) / area.height();
        (1.0 - self.roundness()) * on_map + self.roundness()
    }

    /// Carries things near `pivot` (ECEF) into world space without stretching them.
    pub fn world_from_ecef(self, pivot: DVec3) -> DMat4 {
        if self.is_globe() {
            return DMat4::IDENTITY;
        }
        let place = self.body().place_at(pivot);
        let level = self.world_from_local(Place { height: 0.0, ..place });
        DMat4::from_mat3_translation(level * place.ecef_from_local().transpose(), self.project(place))
            * DMat4::from_translation(-pivot)
    }

    /// Where a ray comes down to `height`, on a map or beside it, in multiples of its direction.
    pub fn descends_to(self, ray: &Ray, height: f64) -> Option<f64> {
        match self {
            Self::Globe(body) => ray.enters_ellipsoid(body, height),
            Self::Flat(..) => {
                Some((height - ray.origin.z) / ray.direction.z).filter(|&t| t >= 0.0 && ray.direction.z < 0.0)
            }
            Self::Rolled(Roll { body, roundness, .. }) => {
                Ray { origin: ray.origin * roundness, direction: ray.direction * roundness }
                    .enters_ellipsoid(body, height * roundness)
            }
        }
    }

    /// Whether a point is over the ground, and not beyond a map's edge.
    pub fn covers(self, point: DVec3) -> bool {
        self.is_globe() || {
            let place = self.unproject(point);
            place.longitude.abs() <= PI && place.latitude.abs() <= FRAC_PI_2
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BODIES: [Body; 3] = [Body::Earth, Body::Moon, Body::Mars];
    const MAPS: [Map; 2] = [Map::Geographic, Map::WebMercator];

    fn any_place(random: &mut fastrand::Rng, most_latitude: f64) -> Place {
        let mut within = |most: f64| (2.0 * random.f64() - 1.0) * most;
        Place::from_degrees(within(180.0), within(most_latitude), within(9000.0))
    }

    #[test]
    fn web_mercator_matches_the_worked_example_of_iogp_guidance_note_7_2() {
        let place = Place::from_degrees(-(100.0 + 20.0 / 60.0), 24.0 + 22.0 / 60.0 + 54.433 / 3600.0, 0.0);
        let point = Projection::Flat(Body::Earth, Map::WebMercator).project(place);
        assert!(point.distance(DVec3::new(-11_169_055.58, 2_800_000.0, 0.0)) < 0.02, "{point}");
        assert!((MERCATOR_EDGE.tan().asinh() - PI).abs() < 1e-14);
    }

    #[test]
    fn points_survive_a_round_trip_on_and_off_every_map() {
        let mut random = fastrand::Rng::with_seed(5);
        for i in 0..4000 {
            let projection = Projection::new(BODIES[i % 3], MAPS[i % 2], [0.0, 2e-4, 0.3, 0.9, 0.9999][i % 5]);
            let place = any_place(&mut random, if projection.roundness() < 0.5 { 150.0 } else { 90.0 });
            let point = projection.project(place);
            let back = projection.project(projection.unproject(point));
            assert!(back.distance(point) < 1e-3, "{projection:?}, {place:?}");
            assert_eq!(projection.covers(point), place.latitude.abs() <= FRAC_PI_2, "{projection:?}, {place:?}");
        }
    }

    #[test]
    fn a_rolled_map_ends_as_the_flat_one_and_as_the_globe() {
        let mut random = fastrand::Rng::with_seed(6);
        for i in 0..500 {
            let (map, a) = (MAPS[i % 2], any_place(&mut random, 84.0));
            let b = Place::new(a.longitude * 0.999, a.latitude + 1e-3, 0.0);
            let seen_from_a = |roundness| {
                let projection = Projection::new(BODIES[i % 3], map, roundness);
                projection.world_from_local(a).transpose() * (projection.project(b) - projection.project(a))
            };
            for (near, end) in [(LEAST_ROUNDNESS, 0.0), (1.0 - 1e-5, 1.0)] {
                assert!(seen_from_a(near).distance(seen_from_a(end)) < 3e-4 * seen_from_a(end).length(), "{a:?}");
            }
        }
    }

    #[test]
    fn stretch_is_what_becomes_of_a_short_step() {
        let place = Place::from_degrees(40.0, -60.0, 0.0);
        for projection in
            MAPS.into_iter().flat_map(|map| [0.0, 0.5].map(|round| Projection::new(Body::Earth, map, round)))
        {
            for axis in 0..3 {
                let step = Place::from_ecef(place.to_ecef() + place.ecef_from_local().col(axis));
                let drawn = projection.project(step) - projection.project(place);
                let expected = projection.world_from_local(place).col(axis) * projection.stretch(place)[axis];
                assert!(drawn.distance(expected) < 0.01, "{projection:?}: {drawn}, {expected}");
            }
        }
    }
}
