//! Reading ahead. An object is a chain of pointers, and following one chain after another waits for memory at every
//! link. Following many side by side lets the processor wait for them all at once.

use std::hint::black_box;

use farglobe_content::{Prepared, Projected};
use farglobe_geo::Projection;
use farglobe_protocol::Object;
use farglobe_protocol::object::Kind;

/// Few enough to stay in the nearest cache.
pub(super) const AT_ONCE: usize = 24;

/// Touches what listing these objects will read.
pub(super) fn warm<'a>(
    objects: impl Iterator<Item = (&'a Object, Option<&'a Prepared>)> + Clone,
    projection: Projection,
) {
    let shapes = objects.filter_map(|(object, prepared)| match &object.kind {
        Kind::Shape(shape) => Some((shape, prepared?.already_on(projection)?, object.common.show)),
        _ => None,
    });
    let figure = |prepared: &'a Projected| prepared.figures.iter().find_map(|figure| figure.get());
    for (shape, prepared, is_shown) in shapes.clone() {
        let (spot, coat) = (&shape.spot, &shape.coat);
        black_box((is_shown, std::mem::discriminant(&shape.form), spot.position.is_some(), spot.trail.is_some()));
        black_box((coat.color, coat.material.is_some(), shape.faces.flat));
        black_box((prepared.figures[0].get().is_some(), prepared.frame.get().is_some()));
    }
    for (_, prepared, _) in shapes.clone() {
        black_box(prepared.frame.get().map(|frame| [frame.matrix3.x_axis.x, frame.translation.z]));
        black_box(figure(prepared).map(|figure| {
            (
                [figure.origin.x, figure.bounds.center.x, figure.bounds.half_axes.x_axis.x, figure.sag],
                figure.sections.len(),
                figure.dots.len(),
            )
        }));
    }
    for (_, prepared, _) in shapes {
        black_box(figure(prepared).and_then(|figure| figure.sections.first()).map(|section| section.indices.end));
    }
}
