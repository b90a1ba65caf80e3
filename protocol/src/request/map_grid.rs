//! Where the pixels of a map lie on the ground.

use std::f64::consts::{PI, TAU};

use farglobe_geo::{Body, Crs, MERCATOR_EDGE, Place, Rectangle};
use glam::{DVec2, UVec2};

use crate::{Bounds, MapProjection, Problem};

const GEOGRAPHIC: u16 = 4326;
const WEB_MERCATOR: u16 = 3857;
/// Less the zone.
const UTM_NORTH: u16 = 32600;
const UTM_SOUTH: u16 = 32700;
/// In degrees from a zone's meridian, and from the equator.
const UTM_REACH: [f64; 2] = [20.0, 84.0];
/// In metres. Finer than this, a place's own rounding shows.
const FINEST_PIXEL: f64 = 0.001;

#[derive(Debug, Clone, Copy)]
pub struct MapGrid {
    pub epsg: u16,
    crs: Crs,
    /// In the system's units: the top left corner of the first pixel, and the size of each.
    pub corner: DVec2,
    pub step: DVec2,
}

/// How many pixels a map is to have.
#[derive(Clone, Copy)]
pub(super) enum Fineness {
    Metres(f64),
    /// A side that is left out makes the pixels square on the ground.
    Sides([Option<u32>; 2]),
}

fn system_named(name: &str, area: &Rectangle) -> Result<(u16, Crs), Problem> {
    let middle = area.place(0.5, 0.5, 0.0);
    let own_zone = || {
        let zone = ((middle.longitude + PI).rem_euclid(TAU).to_degrees() / 6.0) as u16 % 60 + 1;
        zone + if middle.latitude < 0.0 { UTM_SOUTH } else { UTM_NORTH }
    };
    let name = name.to_ascii_uppercase();
    let code =
        if name == "UTM" { Some(own_zone()) } else { name.strip_prefix("EPSG:").and_then(|code| code.parse().ok()) };
    let farthest = area.north.max(-area.south);
    match code {
        Some(GEOGRAPHIC) => Ok((GEOGRAPHIC, Crs::Geographic)),
        Some(WEB_MERCATOR) if farthest <= MERCATOR_EDGE + 1e-5 => Ok((WEB_MERCATOR, Crs::WebMercator)),
        Some(WEB_MERCATOR) => Err(Problem::invalid("map.bounds", "Web Mercator ends at 85.0511° of latitude")),
        Some(code @ (32601..=32660 | 32701..=32760)) => {
            let meridian = (f64::from(code % 100) * 6.0 - 183.0).to_radians();
            let aside = ((middle.longitude - meridian + PI).rem_euclid(TAU) - PI).abs() + area.width() / 2.0;
            let [across, up] = UTM_REACH;
            if aside.to_degrees() > across || farthest.to_degrees() > up + 1e-9 {
                let cause = format!("EPSG:{code} reaches {across}° from its meridian, and {up}° from the equator");
                return Err(Problem::invalid("map.bounds", cause));
            }
            Ok((code, Crs::utm(code % 100, code > UTM_SOUTH)))
        }
        _ => Err(Problem::invalid(
            "map.crs",
            "must be EPSG:4326, EPSG:3857, utm, or a WGS 84 UTM zone such as EPSG:32645",
        )),
    }
}

impl MapGrid {
    /// The least that holds `bounds`, with its size in pixels.
    pub(super) fn over(bounds: Bounds, system: &str, fineness: Fineness) -> Result<(Self, [u32; 2]), Problem> {
        let area = Rectangle::from_degrees(bounds.0);
        let (epsg, crs) = system_named(system, &area)?;
        let at = |u: f64, v: f64| {
            let place = area.place(u, v, 0.0);
            crs.project(DVec2::new(place.longitude, place.latitude))
        };
        let points =
            (0..=32).map(|i| f64::from(i) / 32.0).flat_map(|t| [at(t, 0.0), at(t, 1.0), at(0.0, t), at(1.0, t)]);
        let [mut min, mut max] =
            points.fold([DVec2::MAX, DVec2::MIN], |[min, max], point| [min.min(point), max.max(point)]);
        let middle = Self { epsg, crs, corner: min.midpoint(max), step: (max - min) * 1e-4 };
        let metres = |way: DVec2| middle.place(way).to_ecef().distance(middle.place(-way).to_ecef()) * 5e3;
        let ground = DVec2::new(metres(DVec2::X), metres(DVec2::Y));
        let size = match fineness {
            // In a system of metres, maps of one resolution share one lattice.
            Fineness::Metres(each) if epsg > UTM_NORTH => {
                (min, max) = ((min / each).floor() * each, (max / each).ceil() * each);
                (max - min) / each
            }
            Fineness::Metres(each) => ground / each,
            Fineness::Sides([Some(width), Some(height)]) => UVec2::new(width, height).as_dvec2(),
            Fineness::Sides([Some(width), None]) => ground / ground.x * f64::from(width),
            Fineness::Sides([None, Some(height)]) => ground / ground.y * f64::from(height),
            Fineness::Sides([None, None]) => {
                return Err(Problem::invalid("map.resolution", "is required, or else a width or a height"));
            }
        };
        let size = size.round().max(DVec2::ONE);
        if !(ground / size).cmpge(DVec2::splat(FINEST_PIXEL * 0.99)).all() {
            return Err(Problem::invalid(
                "map.bounds",
                format!("is too small: a pixel would be under {FINEST_PIXEL} m"),
            ));
        }
        Ok((Self { epsg, crs, corner: DVec2::new(min.x, max.y), step: (max - min) / size }, size.as_uvec2().into()))
    }

    /// Of a Web Mercator tile, counted from the north-west.
    pub fn of_tile([zoom, x, y]: [u32; 3], pixels: u32) -> Self {
        let side = Body::Earth.map_width() / f64::from(zoom).exp2();
        let corner = (UVec2::new(x, y).as_dvec2() * side - Body::Earth.map_width() / 2.0) * DVec2::new(1.0, -1.0);
        Self { epsg: WEB_MERCATOR, crs: Crs::WebMercator, corner, step: DVec2::splat(side / f64::from(pixels)) }
    }

    pub fn is_geographic(&self) -> bool {
        self.epsg == GEOGRAPHIC
    }

    /// The flat map whose rows and columns it has, if there is one.
    pub fn projection(&self) -> Option<MapProjection> {
        match self.epsg {
            GEOGRAPHIC => Some(MapProjection::Geographic),
            WEB_MERCATOR => Some(MapProjection::WebMercator),
            _ => None,
        }
    }

    /// At height 0, of a point in pixels from the top left.
    pub fn place(&self, point: DVec2) -> Place {
        let angles = self.crs.unproject(self.corner + point * self.step * DVec2::new(1.0, -1.0));
        Place::new(angles.x, angles.y, 0.0)
    }
}
