//! Where an object's `position`, `matrix` and `offset` put it.

use farglobe_geo::{POLAR_RADIUS, Place, Projection};
use farglobe_protocol::Within;
use farglobe_protocol::object::{Content, Position};
use glam::{DMat3, DMat4, DVec3};

/// Content that is far below any ground has its own coordinates, not the Earth's.
pub(super) fn is_on_earth(point: DVec3) -> bool {
    point.length() > POLAR_RADIUS / 2.0
}

/// East, north and up at an ECEF point.
pub(super) fn frame_at(point: DVec3) -> DMat4 {
    DMat4::from_mat3_translation(Projection::Globe.world_from_local(Place::from_ecef(point)), point)
}

/// From the content's own coordinates to ECEF. If it has a place on the Earth already, `anchor` is the point of it
/// that goes to `position`, and that it turns about.
pub(super) fn placement(object: &Content, anchor: Option<DVec3>, scale: f64) -> DMat4 {
    let own_frame = anchor.map_or(DMat4::IDENTITY, frame_at);
    let angle = |degrees: Option<Within<-3600, 3600>>| degrees.map_or(0.0, |degrees| degrees.0.to_radians());
    let turn = DMat3::from_rotation_z(-angle(object.turn.heading))
        * DMat3::from_rotation_y(-angle(object.turn.pitch))
        * DMat3::from_rotation_x(angle(object.turn.roll));
    let frame = match (&object.matrix, &object.spot.position) {
        (Some(matrix), _) => DMat4::from_cols_array(&matrix.map(|number| number.0)) * own_frame,
        (None, Some(Position::Fixed(place))) => frame_at(place.on_earth().to_ecef()),
        (None, None) if turn * scale == DMat3::IDENTITY && object.offset.is_none() => return DMat4::IDENTITY,
        (None, _) => own_frame,
    };
    let origin = frame.w_axis.truncate();
    let axes = if is_on_earth(origin) { frame_at(origin) } else { DMat4::IDENTITY };
    let shift =
        object.offset.map_or(DVec3::ZERO, |offset| axes.transform_vector3(offset.map(|metres| metres.0).into()));
    DMat4::from_translation(shift) * frame * DMat4::from_mat3(turn * scale) * own_frame.inverse()
}
