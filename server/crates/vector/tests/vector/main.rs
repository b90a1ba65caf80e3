//! Files in, objects out. Expected values come from each format's specification.

mod czml;
mod damaged;
mod geojson;
mod kml;
mod styling;

use farglobe_geo::{Body, EarthTurn};
use farglobe_memory::Claim;
use farglobe_protocol::object::*;
use farglobe_vector::{Document, Entity};
use serde_json::{Value, json};

fn turn(unix_seconds: f64) -> EarthTurn {
    EarthTurn { body: Body::Earth, unix_seconds, ecef_from_stars: glam::DMat3::IDENTITY }
}

/// `settings` are members of the scene's object. Every shape that comes out is checked.
fn load_within(kind: &str, bytes: &[u8], mut settings: Value, claim: &Claim) -> Result<Vec<Entity>, String> {
    (settings["type"], settings["url"]) = (kind.into(), "file".into());
    let object: Object = serde_json::from_value(settings).map_err(|error| error.to_string())?;
    let Kind::Vector(format, vector, style) = object.kind else { unreachable!() };
    let document = Document::parse(format, Body::Earth, bytes, claim)?;
    let entities = document.entities(&vector, &style, claim)?;
    let [start, stop] = document.span().unwrap_or_default();
    for entity in &entities {
        let later = entity
            .changing
            .iter()
            .flat_map(|changing| [start, start.midpoint(stop)].map(|time| changing.at(&turn(time))));
        for object in later.flatten().chain(entity.objects.clone()) {
            if let Kind::Shape(shape) = object.kind {
                assert_eq!(shape.check(), Ok(()), "{shape:?}");
            }
        }
    }
    Ok(entities)
}

fn load(kind: &str, file: impl ToString, settings: Value) -> Result<Vec<Entity>, String> {
    load_within(kind, file.to_string().as_bytes(), settings, &Claim::unlimited())
}

fn shape(object: &Object) -> &Shape {
    let Kind::Shape(shape) = &object.kind else { panic!("{object:?}") };
    shape
}

fn shapes(kind: &str, file: impl ToString, settings: Value) -> Vec<Shape> {
    load(kind, file, settings).unwrap().iter().flat_map(|entity| &entity.objects).map(shape).cloned().collect()
}

fn coordinates(shape: &Shape) -> Vec<[f64; 3]> {
    let places = match (&shape.form, &shape.spot.position) {
        (Form::Polygon(Polygon { positions, .. }, _) | Form::Polyline(Polyline { positions, .. }), _) => positions,
        (_, Some(Position::Fixed(place))) => std::slice::from_ref(place),
        _ => panic!("{shape:?}"),
    };
    let round = |number: f64| (number * 1e6).round() / 1e6;
    places.iter().map(|place| [place.longitude, place.latitude, place.height].map(round)).collect()
}

#[track_caller]
fn assert_refused(kind: &str, file: impl ToString, words: &[&str]) {
    let error = load(kind, file, json!({})).unwrap_err();
    assert!(words.iter().all(|word| error.contains(word)), "{error}");
}
