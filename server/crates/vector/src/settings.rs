//! The scene's settings that apply to every format.

use farglobe_protocol::object::*;
use farglobe_protocol::{Place, Within};

#[derive(Debug, Clone, Copy, Default)]
pub struct Settings {
    pub clamp_to_ground: bool,
    classification_type: Option<ClassificationType>,
    z_index: Option<Within<-1_000_000, 1_000_000>>,
    declutter: bool,
}

impl Settings {
    pub fn of(vector: &Vector) -> Self {
        let &Vector { clamp_to_ground, classification_type, z_index, declutter, .. } = vector;
        Self { clamp_to_ground, classification_type, z_index, declutter }
    }

    pub fn apply(self, object: &mut Object) {
        match &mut object.kind {
            Kind::Shape(shape) => self.apply_to_shape(shape),
            Kind::Model(content, _) if self.clamp_to_ground => clamp_spot(&mut content.spot),
            _ => {}
        }
    }

    fn apply_to_shape(self, shape: &mut Shape) {
        if self.clamp_to_ground {
            clamp(shape);
        }
        if let Form::Point(_, marker) | Form::Billboard(.., marker) | Form::Label(.., marker) = &mut shape.form {
            marker.declutter = self.declutter;
        }
        if shape.form.is_draped() {
            if let Form::Polyline(Polyline { arc_type: arc @ Some(ArcType::Straight), .. }) = &mut shape.form {
                *arc = Some(ArcType::Geodesic);
            }
            let coat = &mut shape.coat;
            (coat.depth_fail_material, shape.spot.height_reference) = (None, HeightReference::None);
            coat.classification_type = self.classification_type.or(coat.classification_type);
            // Adding keeps the file's own order.
            if let Some(layer) = self.z_index {
                coat.z_index = Some(crate::shapes::within(layer.0 + coat.z_index.map_or(0.0, |own| own.0)));
            }
        }
    }
}

/// Heights that went through Cartesian coordinates are not exact.
fn is_zero(height: f64) -> bool {
    height.abs() < 0.01
}

pub fn has_heights(places: &[Place]) -> bool {
    places.iter().any(|place| !is_zero(place.height))
}

/// Puts on the ground what has no height of its own.
fn clamp(shape: &mut Shape) {
    let extent = match &mut shape.form {
        Form::Polyline(line) => return line.clamp_to_ground |= !has_heights(&line.positions),
        Form::Polygon(polygon, _) if polygon.per_position_height => return,
        Form::Polygon(_, extent)
        | Form::Rectangle(_, extent)
        | Form::Ellipse(_, extent)
        | Form::Corridor(_, extent) => extent,
        _ => return clamp_spot(&mut shape.spot),
    };
    if extent.height.is_none_or(|height| is_zero(height.0)) {
        match extent.extruded_height {
            Some(_) => shape.spot.height_reference = HeightReference::RelativeToGround,
            None => extent.height = None,
        }
    }
}

fn clamp_spot(spot: &mut Spot) {
    let is_low = |leg: &farglobe_geo::Leg| {
        leg.samples.values.iter().all(|&point| is_zero(leg.placed_on.unwrap_or_default().place_at(point.into()).height))
    };
    let is_at_zero = match &spot.position {
        Some(Position::Fixed(place)) => is_zero(place.height),
        Some(Position::Moving(track)) => track.0.iter().all(is_low),
        None => false,
    };
    if is_at_zero {
        spot.height_reference = HeightReference::ClampToGround;
    }
}
