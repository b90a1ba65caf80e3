//! Where on the Earth a shape lies.

use farglobe_geo::{Place, Rectangle};
use glam::DVec3;

use crate::arc::Node;
use crate::figure::extremes;

const FOOTPRINT_PLACES: usize = 8;
/// A wider span may be of nodes that go all the way round.
const WIDEST: f64 = 340.0;

pub fn spread<T>(all: &[T], place: impl Fn(&T) -> Place) -> Vec<Place> {
    let count = all.len().min(FOOTPRINT_PLACES);
    (0..count).map(|i| place(&all[i * (all.len() - 1) / (count - 1).max(1)])).collect()
}

/// The rectangle round nodes that lie close together along lines.
pub fn area(nodes: impl IntoIterator<Item = Node>) -> Rectangle {
    // z is the longitude from 0 to 360, in which a span across 180° is whole.
    let (min, max) = extremes(nodes.into_iter().map(|node| {
        let at = node.wrapped().at;
        at.extend(if at.x < 0.0 { at.x + 360.0 } else { at.x })
    }));
    let DVec3 { x: width, z: width_across, .. } = max - min;
    let [west, east] = match width.min(width_across) {
        narrowest if narrowest > WIDEST => [-180.0, 180.0],
        _ if width_across < width - 1e-6 && min.z == 180.0 => [-180.0, max.z - 360.0],
        _ if width_across < width - 1e-6 => [min.z, max.z],
        _ => [min.x, max.x],
    };
    Rectangle::from_degrees([west, min.y, east, max.y])
}
