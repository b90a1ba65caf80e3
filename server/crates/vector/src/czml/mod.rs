//! CZML. Packets are merged into drafts, references are linked, and each graphic is then made into an object: once if
//! it is steady, and otherwise for each time that is asked for.

mod datum;
mod geometry;
mod graphics;
mod linking;
mod markers;
mod materials;
mod packets;
mod property;
mod subject;
mod view;

use std::sync::Arc;

use farglobe_geo::Body;

use self::linking::Linker;
use self::packets::Drafts;
use self::subject::Subject;
use crate::meter::Meter;
use crate::{Document, Result, excerpt, json, time};

pub fn read(body: Body, text: &str, meter: &Meter) -> Result<Document> {
    let mut drafts = Drafts::on(body);
    json::each_root(text, |root| match root.get().starts_with('[') {
        true => json::each(root, "the file", |packet| drafts.absorb(packet, meter)),
        false => drafts.absorb(root, meter),
    })?;
    let span = drafts.clock.or_else(|| time::span(drafts.all.iter().flat_map(packets::Draft::times)));
    let (mut linker, mut entities) = (Linker::new(&drafts, meter), Vec::new());
    for (index, draft) in drafts.all.iter().enumerate() {
        let entity =
            Subject::link(index, draft, span, &mut linker).and_then(|subject| Arc::new(subject).entity(body, meter));
        entities.extend(entity.map_err(|cause| blame(draft.number, draft.id.as_deref(), cause))?);
    }
    Ok(Document { entities, span, ..Document::default() })
}

/// Packets count from 1.
fn blame(number: usize, id: Option<&str>, cause: String) -> String {
    format!("packet {number}{}: {cause}", id.map(|id| format!(" (id {})", excerpt(id))).unwrap_or_default())
}
