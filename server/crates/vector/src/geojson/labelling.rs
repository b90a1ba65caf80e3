//! Where the label of a line or an area goes.

use farglobe_protocol::Place;

use super::geometry::Part;
use crate::places::wrapped;

pub fn between(from: Place, to: Place, share: f64) -> Place {
    let mix = |from: f64, to: f64| from + (to - from) * share;
    Place {
        longitude: mix(from.longitude, to.longitude),
        latitude: mix(from.latitude, to.latitude),
        height: mix(from.height, to.height),
    }
}

/// Inside the roomiest area, or else halfway along the longest line.
pub fn label_place(parts: &[Part]) -> Option<Place> {
    let candidate = |part: &Part| match part {
        Part::Point(_) => None,
        Part::Line(line) => halfway(line).map(|found| (false, found)),
        Part::Area(rings) => inside(rings).map(|found| (true, found)),
    };
    let (_, (_, place)) =
        parts.iter().filter_map(candidate).max_by(|a, b| a.0.cmp(&b.0).then(a.1.0.total_cmp(&b.1.0)))?;
    Some(Place { longitude: wrapped(place.longitude), ..place })
}

/// Its edges, with longitudes that start near `start` and run on across the antimeridian.
fn edges<'a>(path: impl Iterator<Item = &'a Place>, start: f64) -> impl Iterator<Item = [Place; 2]> {
    let mut last: Option<Place> = None;
    path.filter_map(move |&place| {
        let before = last.map_or(start, |last| last.longitude);
        let next = Place { longitude: before + wrapped(place.longitude - before), ..place };
        Some([last.replace(next)?, next])
    })
}

/// With the line's length.
fn halfway(line: &[Place]) -> Option<(f64, Place)> {
    let length = |[a, b]: [Place; 2]| {
        ((b.longitude - a.longitude) * f64::midpoint(a.latitude, b.latitude).to_radians().cos())
            .hypot(b.latitude - a.latitude)
    };
    let whole: f64 = edges(line.iter(), 0.0).map(length).sum();
    let mut left = whole / 2.0;
    for edge in edges(line.iter(), 0.0) {
        if left < length(edge) {
            return Some((whole, between(edge[0], edge[1], left / length(edge))));
        }
        left -= length(edge);
    }
    Some((0.0, *line.first()?))
}

/// The middle of the widest stretch on a few parallels, favouring the central ones. With a measure of its room.
fn inside(rings: &[Vec<Place>]) -> Option<(f64, Place)> {
    let outer = rings.first()?;
    let [south, north] = crate::time::hull(outer.iter().map(|place| place.latitude))?;
    let [west, east] = crate::time::hull(edges(outer.iter(), 0.0).flatten().map(|place| place.longitude))?;
    let mut best = (0.0, *outer.first()?);
    for (share, favour) in [(0.5, 1.0), (0.35, 0.8), (0.65, 0.8), (0.2, 0.5), (0.8, 0.5)] {
        let latitude = south + (north - south) * share;
        let all = rings.iter().enumerate().flat_map(|(index, ring)| {
            edges(ring.iter().chain(ring.first()), if index == 0 { 0.0 } else { f64::midpoint(west, east) })
        });
        let crossing = |[a, b]: [Place; 2]| between(a, b, (latitude - a.latitude) / (b.latitude - a.latitude));
        let mut crossings =
            Vec::from_iter(all.filter(|[a, b]| (a.latitude > latitude) != (b.latitude > latitude)).map(crossing));
        crossings.sort_by(|a, b| a.longitude.total_cmp(&b.longitude));
        for &[a, b] in crossings.as_chunks().0 {
            let room = (b.longitude - a.longitude) * latitude.to_radians().cos() * (north - south) * favour;
            if room > best.0 {
                best = (room, between(a, b, 0.5));
            }
        }
    }
    Some(best)
}
