//! A session's objects as the store holds them: all of them once, and then what each save changed.
//!
//! Each piece is a JSON object from ids to whole objects, or to null for those removed. When the later pieces outweigh
//! the first, they are all replaced by one, so that on average a save costs in proportion to its change.

use farglobe_protocol::Objects;
use serde::Serializer;
use serde_json::{Map, Value};

/// What a piece weighs beside its text, which keeps their number down.
const PIECE_BYTES: usize = 1024;

/// What the store is thought to have.
#[derive(Clone)]
pub(super) struct Journal {
    objects: Objects,
    /// Names these objects. The store takes a further piece only if it has the same mark.
    mark: String,
    /// The bytes that further pieces may take.
    room: usize,
}

/// What a save asks of the store.
pub(super) struct Addition {
    /// The mark that `piece` follows; empty if it replaces all.
    pub(super) base: String,
    pub(super) mark: String,
    pub(super) piece: Vec<u8>,
}

impl Journal {
    /// The addition that changes nothing, if these are the objects that it has.
    pub(super) fn unchanged(&self, objects: &Objects) -> Option<(Self, Addition)> {
        let addition = || Addition { base: self.mark.clone(), mark: self.mark.clone(), piece: Vec::new() };
        (self.objects == *objects).then(|| (self.clone(), addition()))
    }

    /// The journal that has `objects`, and what makes the store's the same.
    pub(super) fn extended(old: Option<Self>, objects: Objects) -> (Self, Addition) {
        let appended = old.and_then(|old| {
            let piece = changes(&old.objects, &objects);
            Some((old.mark, old.room.checked_sub(piece.len() + PIECE_BYTES)?, piece))
        });
        let (base, room, piece) = appended.unwrap_or_else(|| {
            let piece = changes(&Objects::default(), &objects);
            (String::new(), piece.len(), piece)
        });
        let mark = uuid::Uuid::new_v4().simple().to_string();
        (Self { objects, mark: mark.clone(), room }, Addition { base, mark, piece })
    }
}

fn changes(old: &Objects, new: &Objects) -> Vec<u8> {
    let mut piece = Vec::new();
    let members = new.differences_from(old).filter_map(|[old, new]| Some((&old.or(new)?.id, new)));
    serde_json::Serializer::new(&mut piece).collect_map(members).expect("plain data serialises");
    piece
}

/// The objects that these pieces leave.
pub(super) fn replay<'a>(pieces: impl Iterator<Item = &'a str>) -> serde_json::Result<Map<String, Value>> {
    let mut objects = Map::new();
    for piece in pieces {
        objects.extend(serde_json::from_str::<Map<String, Value>>(piece)?);
    }
    objects.retain(|_, object| !object.is_null());
    Ok(objects)
}
