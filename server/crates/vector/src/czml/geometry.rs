//! Lines, areas and solids. Each is `None` while it lacks something that it needs.

use std::sync::Arc;

use farglobe_protocol::Color;
use farglobe_protocol::Within;
use farglobe_protocol::object::*;

use super::view::View;
use crate::places;
use crate::shapes::{self, within};

pub fn polyline(view: View) -> Option<Shape> {
    let is_draped = view.flag("clampToGround") == Some(true);
    let arc_type = view
        .choice("arcType", &[("NONE", ArcType::Straight), ("RHUMB", ArcType::Rhumb), ("GEODESIC", ArcType::Geodesic)]);
    let is_straight = view.flag("followSurface") == Some(false);
    let arc_type = arc_type.or(is_straight.then_some(ArcType::Straight));
    let width = view.numbers("width").map_or(1.0, |[width]| width);
    let mut shape = coated(
        view,
        shapes::polyline(places::line(view.positions()?)?, width, arc_type.unwrap_or(ArcType::Geodesic), is_draped),
    );
    shape.coat.depth_fail_material = view.material("depthFailMaterial").filter(|_| !is_draped).map(Arc::new);
    Some(shape)
}

pub fn polygon(view: View) -> Option<Shape> {
    let rings = places::area([view.positions()?].into_iter().chain(view.place_lists("holes").unwrap_or_default()))?;
    let keeps_heights = view.flag("perPositionHeight") == Some(true);
    let arc_type = view.choice("arcType", &[("RHUMB", ArcType::Rhumb)]).unwrap_or(ArcType::Geodesic);
    area(view, |extent| {
        shapes::polygon(
            rings,
            keeps_heights,
            arc_type,
            Extent { height: extent.height.filter(|_| !keeps_heights), ..extent },
        )
    })
}

pub fn rectangle(view: View) -> Option<Shape> {
    let coordinates = places::bounds(view.numbers("coordinates")?)?;
    area(view, |extent| Form::Rectangle(Rectangle { coordinates, rotation: view.angle("rotation") }, extent))
}

pub fn ellipse(view: View) -> Option<Shape> {
    let ellipse = Ellipse {
        position: view.subject.position.place(view.turn)?,
        semi_major_axis: view.number("semiMajorAxis")?,
        semi_minor_axis: view.number("semiMinorAxis")?,
        rotation: view.angle("rotation"),
    };
    area(view, |extent| Form::Ellipse(ellipse, extent))
}

pub fn corridor(view: View) -> Option<Shape> {
    let (positions, width) = (places::line(view.positions()?)?, view.number("width")?);
    area(view, |extent| Form::Corridor(Corridor { positions, width, corner_type: corner_type(view) }, extent))
}

pub fn wall(view: View) -> Option<Shape> {
    let positions = view.positions().filter(|positions| positions.len() >= 2)?;
    let heights = |name| view.list(name).map(|heights| heights.iter().copied().map(within).collect());
    let wall =
        Wall { positions, minimum_heights: heights("minimumHeights"), maximum_heights: heights("maximumHeights") };
    Some(faced(view, Form::Wall(wall)))
}

pub fn polyline_volume(view: View) -> Option<Shape> {
    let shape = view.list("shape")?.as_chunks().0.iter().map(|point| point.map(within)).collect();
    let volume = PolylineVolume { positions: places::line(view.positions()?)?, shape, corner_type: corner_type(view) };
    Some(faced(view, Form::PolylineVolume(volume)))
}

pub fn cuboid(view: View) -> Option<Shape> {
    solid(view, Form::Box(Cuboid { dimensions: view.numbers("dimensions")?.map(within) }))
}

pub fn ellipsoid(view: View) -> Option<Shape> {
    solid(view, Form::Ellipsoid(Ellipsoid { radii: view.numbers("radii")?.map(within) }))
}

pub fn cylinder(view: View) -> Option<Shape> {
    let [length, top, bottom] = ["length", "topRadius", "bottomRadius"].map(|name| view.number(name));
    solid(view, Form::Cylinder(Cylinder { length: length?, top_radius: top?, bottom_radius: bottom? }))
}

fn corner_type(view: View) -> Option<CornerType> {
    let corners = [("MITERED", CornerType::Mitered), ("BEVELED", CornerType::Beveled)];
    view.choice("cornerType", &corners).or(Some(CornerType::Rounded))
}

fn coated(view: View, form: Form) -> Shape {
    let mut shape = Shape::new(form);
    (shape.coat.color, shape.coat.material) = view.paint();
    if shape.form.is_draped() {
        let kinds = [("TERRAIN", ClassificationType::Terrain), ("CESIUM_3D_TILE", ClassificationType::Tiles)];
        shape.coat.classification_type = view.choice("classificationType", &kinds).or(Some(ClassificationType::Both));
        shape.coat.z_index = view.number("zIndex");
    }
    shape
}

fn faced(view: View, form: Form) -> Shape {
    let faces = Faces {
        fill: view.flag("fill"),
        flat: false,
        outline: view.flag("outline") == Some(true) && !form.is_draped(),
        outline_color: view.color("outlineColor").or(Some(Color::BLACK)),
        outline_width: view.number("outlineWidth").or(Some(Within(1.0))),
    };
    Shape { faces, ..coated(view, form) }
}

fn solid(view: View, form: Form) -> Option<Shape> {
    Some(Shape { spot: view.spot()?, turn: view.subject.turn(view.turn), ..faced(view, form) })
}

fn area(view: View, form: impl FnOnce(Extent) -> Form) -> Option<Shape> {
    let read = |name: &str| {
        let (height, from) = (view.number(name), view.height_reference(&format!("{name}Reference")));
        let height = height.map(|height| if from == HeightReference::ClampToGround { Within(0.0) } else { height });
        (height, height.is_some() && from != HeightReference::None)
    };
    let ((height, is_relative), (extruded_height, is_top_relative)) = (read("height"), read("extrudedHeight"));
    // As in CesiumJS, only what is filled is draped.
    let height = height.or((view.flag("fill") == Some(false)).then_some(Within(0.0)));
    let mut shape = faced(view, form(Extent { height, extruded_height, st_rotation: view.angle("stRotation") }));
    if (is_relative || is_top_relative) && !shape.form.is_draped() {
        shape.spot.height_reference = HeightReference::RelativeToGround;
    }
    Some(shape)
}
