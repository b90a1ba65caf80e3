//! The tiles that lie over one place.

use std::f64::consts::{PI, TAU};

use farglobe_geo::{Place, Rectangle, TileId, Tiling};

use super::walk::DEEPEST_LEVEL;

/// The place on the map's middle copy, and its tile at each level from the root down.
pub(super) fn column_at(place: Place) -> (Place, impl Iterator<Item = TileId>) {
    let place = Place { longitude: (place.longitude + PI).rem_euclid(TAU) - PI, ..place };
    let spot = Rectangle::new([place.longitude, place.latitude, place.longitude, place.latitude]);
    (place, (0..=DEEPEST_LEVEL).flat_map(move |level| Tiling::Geographic.covering(&spot, level).next()))
}
