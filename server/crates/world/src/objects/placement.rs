//! Where `position`, `matrix` and `offset` put a tileset, a model or a group.

use farglobe_geo::{Body, Place};
use farglobe_protocol::object::{Content, Degrees, Group, Metres, Spot, Turn};
use glam::{DMat3, DMat4, DVec3};

use super::staging::{Item, Staging};

/// Content that is far below any ground has its own coordinates, not the body's.
pub(super) fn is_on(body: Body, point: DVec3) -> bool {
    point.length() > body.polar_radius() / 2.0
}

/// East, north and up at an ECEF point.
pub(super) fn frame_at(body: Body, point: DVec3) -> DMat4 {
    DMat4::from_mat3_translation(body.globe().world_from_local(body.place_at(point)), point)
}

/// From heading, pitch and roll.
pub(super) fn rotation(angles: [Option<Degrees>; 3]) -> DMat3 {
    if angles == [None; 3] {
        return DMat3::IDENTITY;
    }
    let [heading, pitch, roll] = angles.map(|degrees| degrees.map_or(0.0, |degrees| degrees.0.to_radians()));
    DMat3::from_rotation_z(-heading) * DMat3::from_rotation_y(-pitch) * DMat3::from_rotation_x(roll)
}

pub(super) struct Placing {
    body: Body,
    matrix: Option<DMat4>,
    position: Option<Place>,
    turn: DMat3,
    offset: Option<[Metres; 3]>,
    /// What its groups do afterwards.
    outer: DMat4,
}

impl Placing {
    pub(super) fn of_group(body: Body, group: &Group) -> Self {
        let (position, turn) =
            (group.position.map(|place| place.on_earth()), rotation([group.heading, group.pitch, group.roll]));
        Self { body, matrix: None, position, turn, offset: group.offset, outer: DMat4::IDENTITY }
    }

    /// `None` at a time when it has no position.
    pub(super) fn of_content(item: &Item, content: &Content, staging: &mut Staging) -> Option<Self> {
        Self::new(item, (&content.spot, &content.turn), content.matrix.as_deref(), content.offset, staging)
    }

    pub(super) fn new(
        item: &Item,
        (spot, turn): (&Spot, &Turn),
        matrix: Option<&[Metres; 16]>,
        offset: Option<[Metres; 3]>,
        staging: &mut Staging,
    ) -> Option<Self> {
        let position = if spot.position.is_some() { Some(staging.position(spot)?) } else { None };
        let position = position.map(|place| staging.grounded(place, spot.height_reference));
        Some(Self {
            body: staging.scene.body,
            matrix: matrix.map(|numbers| DMat4::from_cols_array(&numbers.map(|number| number.0))),
            position,
            turn: position
                .map_or(rotation([turn.heading, turn.pitch, turn.roll]), |place| staging.attitude(spot, turn, place)),
            offset,
            outer: item.family.moved(staging.scene.body.globe()).copied().unwrap_or(DMat4::IDENTITY),
        })
    }

    /// From its own coordinates to ECEF. If it has a place on the body already, `anchor` is the point of it that
    /// goes to `position`, and that it turns about.
    pub(super) fn at(&self, anchor: Option<DVec3>, scale: f64) -> DMat4 {
        let body = self.body;
        let own_frame = anchor.map_or(DMat4::IDENTITY, |point| frame_at(body, point));
        let frame = match (self.matrix, self.position) {
            (Some(matrix), _) => matrix * own_frame,
            (None, Some(place)) => {
                DMat4::from_mat3_translation(body.globe().world_from_local(place), body.point_at(place))
            }
            (None, None) if self.turn * scale == DMat3::IDENTITY && self.offset.is_none() => return self.outer,
            (None, None) => own_frame,
        };
        let shift = self.offset.map_or(DVec3::ZERO, |offset| {
            let origin = frame.w_axis.truncate();
            let axes = if is_on(body, origin) { frame_at(body, origin) } else { DMat4::IDENTITY };
            axes.transform_vector3(offset.map(|metres| metres.0).into())
        });
        self.outer * DMat4::from_translation(shift) * frame * DMat4::from_mat3(self.turn * scale) * own_frame.inverse()
    }
}
