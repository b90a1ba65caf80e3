//! The graphics that an entity may have, and those that are not plain shapes.

use farglobe_protocol::object::*;
use farglobe_protocol::{Color, Within};

use super::view::View;
use super::{geometry, markers};
use crate::shapes;

/// What a graphic reads of its entity, beyond a position that its object can follow unaided.
#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    Nothing,
    Place,
    Orientation,
}

/// A name, what it reads, and what makes it.
pub struct Graphic(pub &'static str, pub Reads, pub fn(View) -> Option<Kind>);

/// The path is last, so that it finds an object to ride on.
pub static GRAPHICS: [Graphic; 16] = [
    Graphic("billboard", Reads::Nothing, |view| markers::billboard(view).map(boxed)),
    Graphic("point", Reads::Nothing, |view| markers::point(view).map(boxed)),
    Graphic("model", Reads::Orientation, model),
    Graphic("label", Reads::Nothing, |view| markers::label(view).map(boxed)),
    Graphic("box", Reads::Orientation, |view| geometry::cuboid(view).map(boxed)),
    Graphic("ellipsoid", Reads::Orientation, |view| geometry::ellipsoid(view).map(boxed)),
    Graphic("cylinder", Reads::Orientation, |view| geometry::cylinder(view).map(boxed)),
    Graphic("polyline", Reads::Nothing, |view| geometry::polyline(view).map(boxed)),
    Graphic("polygon", Reads::Nothing, |view| geometry::polygon(view).map(boxed)),
    Graphic("rectangle", Reads::Nothing, |view| geometry::rectangle(view).map(boxed)),
    Graphic("ellipse", Reads::Place, |view| geometry::ellipse(view).map(boxed)),
    Graphic("corridor", Reads::Nothing, |view| geometry::corridor(view).map(boxed)),
    Graphic("wall", Reads::Nothing, |view| geometry::wall(view).map(boxed)),
    Graphic("polylineVolume", Reads::Nothing, |view| geometry::polyline_volume(view).map(boxed)),
    Graphic("tileset", Reads::Orientation, tileset),
    Graphic("path", Reads::Nothing, |view| path(view).map(boxed)),
];

fn boxed(shape: Shape) -> Kind {
    Kind::Shape(Box::new(shape))
}

fn model(view: View) -> Option<Kind> {
    let modes = [("REPLACE", ColorBlendMode::Replace), ("MIX", ColorBlendMode::Mix)];
    let silhouette_size = view.number("silhouetteSize");
    let animation = || Animation { start: view.subject.start, ..Animation::default() };
    let content = Content {
        spot: view.spot()?,
        turn: view.subject.turn(view.turn),
        scale: view.number("scale"),
        color: view.color("color"),
        color_blend_mode: view.choice("colorBlendMode", &modes).unwrap_or_default(),
        color_blend_amount: view.number("colorBlendAmount"),
        silhouette_size,
        silhouette_color: view.color("silhouetteColor").or(silhouette_size.map(|_| Color([255, 0, 0, 255]))),
        animation: (view.flag("runAnimations") != Some(false)).then(animation),
        ..Content::new(view.text("gltf")?)
    };
    let enlargement =
        Enlargement { minimum_pixel_size: view.number("minimumPixelSize"), maximum_scale: view.number("maximumScale") };
    Some(Kind::Model(Box::new(content), enlargement))
}

fn tileset(view: View) -> Option<Kind> {
    let mut content = Box::new(Content::new(view.text("uri")?));
    if let Some(spot) = view.spot() {
        (content.spot, content.turn) = (spot, view.subject.turn(view.turn));
    }
    Some(Kind::Tileset(content, Detail { maximum_screen_space_error: view.number("maximumScreenSpaceError") }))
}

fn path(view: View) -> Option<Shape> {
    let spot = view.spot().filter(|spot| matches!(spot.position, Some(Position::Moving(_))))?;
    let (color, material) = view.paint();
    let trail = Trail {
        lead_time: view.number("leadTime"),
        trail_time: view.number("trailTime"),
        resolution: view.number("resolution").or(Some(Within(60.0))),
        width: view.number("width").or(Some(Within(1.0))),
        color,
        material,
    };
    Some(shapes::hidden_point(&Spot { trail: Some(Box::new(trail)), ..spot }))
}

/// Moves the trail of `path` to one of `objects` that shows when and where it does. It stays if there is none.
pub fn hand_over(mut path: Object, objects: &mut Vec<Object>) {
    let reach = path.common.distance_display_condition;
    let mut spots =
        objects.iter_mut().filter(|object| object.common.distance_display_condition == reach).filter_map(spot_of);
    let host = spots.find(|spot| spot.position.is_some() && spot.height_reference == HeightReference::None);
    match host.zip(spot_of(&mut path)) {
        Some((host, own)) => host.trail = own.trail.take(),
        None => objects.push(path),
    }
}

fn spot_of(object: &mut Object) -> Option<&mut Spot> {
    match &mut object.kind {
        Kind::Shape(shape) => Some(&mut shape.spot),
        Kind::Model(content, _) => Some(&mut content.spot),
        _ => None,
    }
}
