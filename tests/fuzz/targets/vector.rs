//! What the targets for vector data share: whatever reads must give sound shapes.

use farglobe_geo::{Body, EarthTurn};
use farglobe_memory::Ledger;
use farglobe_protocol::object::{FeatureStyle, Kind, Vector, VectorFormat};
use farglobe_vector::Document;
use serde_json::json;

pub fn read(format: VectorFormat, bytes: &[u8]) {
    let claim = Ledger::new(256 << 20).claim();
    let Ok(document) = Document::parse(format, Body::Earth, bytes, &claim) else { return };
    let vector = Vector { clamp_to_ground: bytes.len().is_multiple_of(2), ..Vector::default() };
    let style = json!({"style": {"labelText": "'a'", "extrudedHeight": "${height}"}});
    let style: FeatureStyle = serde_json::from_value(style).unwrap();
    let [start, stop] = document.span().unwrap_or_default();
    let turn =
        EarthTurn { body: Body::Earth, unix_seconds: start.midpoint(stop), ecef_from_stars: glam::DMat3::IDENTITY };
    for entity in document.entities(&vector, &style, &claim).unwrap_or_default() {
        for object in entity.changing.iter().flat_map(|changing| changing.at(&turn)).chain(entity.objects) {
            if let Kind::Shape(shape) = object.kind {
                shape.check().unwrap();
            }
        }
    }
}
