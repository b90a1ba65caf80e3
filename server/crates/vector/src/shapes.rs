//! Short ways to make the protocol's values.

use std::sync::Arc;

use farglobe_protocol::object::*;
use farglobe_protocol::{Color, Place, Time, Within};

use crate::time::Interval;

pub const CLEAR: Color = Color([0; 4]);

/// The nearest number in range. NaN counts as 0.
pub fn within<const MIN: i64, const MAX: i64>(number: f64) -> Within<MIN, MAX> {
    Within(if number.is_nan() { 0.0 } else { number }.clamp(MIN as f64, MAX as f64))
}

pub fn color_of(fractions: [f64; 4]) -> Color {
    Color(fractions.map(|fraction| (fraction * 255.0).round() as u8))
}

/// As much as a label may hold. `None` if it would show nothing.
pub fn label_text(text: &str) -> Option<Arc<str>> {
    Some(String::from_iter(text.chars().take(1000))).filter(|text| !text.trim().is_empty()).map(Arc::from)
}

pub fn availability(intervals: impl IntoIterator<Item = Interval>) -> Arc<[[Time; 2]]> {
    intervals.into_iter().map(|interval| interval.map(|unix_seconds| Time { unix_seconds })).collect()
}

pub fn anchor(horizontal: HorizontalOrigin, vertical: VerticalOrigin) -> Anchor {
    Anchor { horizontal_origin: Some(horizontal), vertical_origin: Some(vertical) }
}

pub fn spot(position: Position, height_reference: HeightReference) -> Spot {
    Spot { position: Some(position), height_reference, trail: None }
}

pub fn placed(form: Form, spot: &Spot) -> Shape {
    Shape { spot: spot.clone(), ..Shape::new(form) }
}

pub fn colored(form: Form, color: Color) -> Shape {
    Shape { coat: Coat { color: Some(color), ..Coat::default() }, ..Shape::new(form) }
}

pub fn polyline(positions: Vec<Place>, width: f64, arc_type: ArcType, clamp_to_ground: bool) -> Form {
    Form::Polyline(Polyline { positions, width: Some(within(width)), arc_type: Some(arc_type), clamp_to_ground })
}

/// The first ring is the outer one.
pub fn polygon(rings: Vec<Vec<Place>>, per_position_height: bool, arc_type: ArcType, extent: Extent) -> Form {
    let mut rings = rings.into_iter();
    let positions = rings.next().unwrap_or_default();
    let holes = rings.collect();
    Form::Polygon(Polygon { positions, holes, per_position_height, arc_type: Some(arc_type) }, extent)
}

/// It shows nothing, and is there to carry a trail.
pub fn hidden_point(spot: &Spot) -> Shape {
    let point = Point { pixel_size: Some(Within(0.0)), color: Some(CLEAR), ..Point::default() };
    placed(Form::Point(point, Marker::default()), spot)
}

pub fn object(shape: Shape, common: &Common) -> Object {
    Object { common: common.clone(), kind: Kind::Shape(Box::new(shape)) }
}
