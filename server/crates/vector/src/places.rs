//! Coordinates as files give them, made into places that shapes accept.

use farglobe_geo::{Body, EQUATORIAL_RADIUS};
use farglobe_protocol::{Bounds, Place};

use crate::Result;

pub const REPROJECT: &str = "convert it to WGS84 longitude and latitude, as with `ogr2ogr -t_srs EPSG:4326`";
pub const FARTHEST_METRES: f64 = 1e10;

pub fn place([longitude, latitude, height]: [f64; 3]) -> Result<Place> {
    /// Rounding and quantizing overshoot the poles.
    const MOST_LATITUDE: f64 = 90.01;
    let fault = if !(longitude.is_finite() && latitude.is_finite()) {
        "is not a pair of numbers".into()
    } else if latitude.abs() > MOST_LATITUDE && latitude.abs() <= 180.0 && longitude.abs() <= 90.0 {
        "seems to have latitude and longitude swapped: put longitude first".into()
    } else if latitude.abs() > MOST_LATITUDE || longitude.abs() > 360.0 {
        format!("is not in degrees, so the file seems to be in a projected CRS: {REPROJECT}")
    } else if !(-EQUATORIAL_RADIUS..=FARTHEST_METRES).contains(&height) {
        format!("has a height of {height:?} m, which is out of range")
    } else {
        return Ok(Place { longitude, latitude: latitude.clamp(-90.0, 90.0), height });
    };
    Err(format!("[{longitude:?}, {latitude:?}] {fault}"))
}

pub fn from_ecef(body: Body, point: [f64; 3]) -> Result<Place> {
    if !point.iter().all(|metres| metres.abs() <= FARTHEST_METRES) {
        return Err(format!("{point:?} is too far from the Earth"));
    }
    place(body.place_at(point.into()).to_degrees())
}

pub fn at_height(place: Place, height: f64) -> Place {
    Place { height, ..place }
}

/// Into -180 to 180.
pub fn wrapped(degrees: f64) -> f64 {
    if degrees.abs() <= 180.0 { degrees } else { (degrees + 180.0).rem_euclid(360.0) - 180.0 }
}

/// `None` if it has no area.
pub fn bounds([west, south, east, north]: [f64; 4]) -> Option<Bounds> {
    let [west, east] = if east - west >= 360.0 { [-180.0, 180.0] } else { [west, east].map(wrapped) };
    let edges = [west, south.max(-90.0), east, north.min(90.0)];
    Bounds::try_from(edges).ok().filter(|_| edges.iter().all(|edge| edge.is_finite()))
}

/// Without repeated points. `None` if no line is left.
pub fn line(mut places: Vec<Place>) -> Option<Vec<Place>> {
    places.dedup();
    places.shrink_to_fit();
    (places.len() >= 2).then_some(places)
}

/// The outer ring and then the holes, without repeated or closing points. `None` if no area is left.
pub fn area(rings: impl IntoIterator<Item = Vec<Place>>) -> Option<Vec<Vec<Place>>> {
    let mut rings = rings.into_iter().map(|mut ring| {
        while ring.len() > 1 && ring.first() == ring.last() {
            ring.pop();
        }
        line(ring).filter(|ring| ring.len() >= 3)
    });
    let mut kept = vec![rings.next()??];
    kept.extend(rings.flatten());
    Some(kept)
}
