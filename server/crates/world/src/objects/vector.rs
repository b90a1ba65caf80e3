//! The objects of a vector file.

use std::sync::Arc;

use farglobe_content::{LayerOf, Prepared, Settings, Slot, Urgency, VectorLayer};

use farglobe_protocol::Object;
use farglobe_protocol::object::Kind;

use super::staging::{Item, Staging, Visitor};

fn settings<'a>(object: &Object, prepared: &'a Prepared) -> Option<&'a Settings> {
    let Kind::Vector(format, vector, style) = &object.kind else { return None };
    Some(prepared.layer.get_or_init(|| Settings::new(*format, vector, style)))
}

fn open(staging: &mut Staging, item: &Item) -> Option<Arc<VectorLayer>> {
    let Kind::Vector(_, vector, _) = &item.object.kind else { return None };
    let base = vector
        .url
        .as_ref()
        .map_or_else(|| staging.base.clone(), |url| item.base_of(url, &vector.headers, &staging.base));
    let recipe = LayerOf { base, settings: settings(item.object, item.prepared)?.clone(), body: staging.scene.body };
    let member = vector.url.as_ref().map_or_else(|| item.member("data", "its data"), |url| item.member("url", url));
    let layer = staging.pass.need(&member, &recipe, Urgency::MIN);
    // A new style or new data makes a new layer, and a live view should not blink meanwhile.
    staging.pass.report.is_styling |= matches!(layer, Slot::Pending);
    layer.ready()
}

pub(super) fn visit(staging: &mut Staging, file: &Item, visitor: Visitor) {
    let (Some(layer), Kind::Vector(_, vector, _)) = (open(staging, file), &file.object.kind) else { return };
    let family = &file.family.within(file.id, &file.object.common, &vector.cluster);
    layer.span.into_iter().for_each(|span| staging.note_span(span));
    for sheet in &layer.sheets {
        let mut all_prepared = sheet.prepared.iter();
        for entity in &sheet.entities {
            let mut visit = |staging: &mut Staging, object: &Object, prepared: &Prepared| {
                if staging.is_there(&object.common) {
                    let (entity, base) = (entity.id.as_ref(), Some(&sheet.base));
                    visitor(staging, &Item { object, id: file.id, entity, base, prepared, family });
                }
            };
            entity
                .objects
                .iter()
                .zip(all_prepared.by_ref())
                .for_each(|(object, prepared)| visit(staging, object, prepared));
            if let Some(changing) = &entity.changing {
                let (objects, now) = (changing.at(&staging.turn), staging.turn.unix_seconds);
                let is_over = layer.span.is_some_and(|[start, stop]| !(start..=stop).contains(&now));
                if !is_over || objects.iter().any(|object| object.common.is_available(staging.scene.time)) {
                    staging.pass.report.changes_in(0.0);
                }
                objects.iter().for_each(|object| visit(staging, object, &Prepared::default()));
            }
        }
    }
}
