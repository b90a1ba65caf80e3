//! The commonest patch of all, a move, without reading its object again.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::object::{Kind, Position};
use crate::{Object, Place};

#[derive(Deserialize)]
struct Written<'a> {
    #[serde(borrow)]
    position: Option<&'a RawValue>,
    #[serde(borrow)]
    heading: Option<&'a RawValue>,
    #[serde(borrow)]
    pitch: Option<&'a RawValue>,
    #[serde(borrow)]
    roll: Option<&'a RawValue>,
}

/// The object and its text, if the patch only gives good new values to a fixed position and to angles that it has.
/// No other rule of an object depends on those values.
pub(super) fn moved(object: &Object, text: &str, patch: &Value) -> Option<(Object, String)> {
    let is_of_a_move = |name: &String| matches!(name.as_str(), "position" | "heading" | "pitch" | "roll");
    let patch = patch.as_object().filter(|patch| patch.keys().all(is_of_a_move))?;
    let mut object = object.clone();
    let (spot, turn) = match &mut object.kind {
        Kind::Tileset(content, _) | Kind::Model(content, _) => (&mut content.spot, &mut content.turn),
        Kind::Voxels(voxels) => (&mut voxels.spot, &mut voxels.turn),
        Kind::Shape(shape) => (&mut shape.spot, &mut shape.turn),
        Kind::Group(_) | Kind::Vector(..) => return None,
    };
    let written: Written = serde_json::from_str(text).ok()?;
    let mut edits: Vec<(Range<usize>, &Value)> = Vec::with_capacity(patch.len());
    for (name, value) in patch {
        let (angle, old) = match name.as_str() {
            "heading" => (Some(&mut turn.heading), written.heading),
            "pitch" => (Some(&mut turn.pitch), written.pitch),
            "roll" => (Some(&mut turn.roll), written.roll),
            _ => (None, written.position),
        };
        match (angle, &mut spot.position) {
            (Some(Some(angle)), _) => *angle = Deserialize::deserialize(value).ok()?,
            (None, Some(Position::Fixed(place))) => *place = Place::deserialize(value).ok()?,
            _ => return None,
        }
        let old = old?.get();
        let start = old.as_ptr().addr() - text.as_ptr().addr();
        edits.push((start..start + old.len(), value));
    }
    edits.sort_unstable_by_key(|(range, _)| range.start);
    let (mut edited, mut copied) = (Vec::with_capacity(text.len() + 64), 0);
    for (range, value) in edits {
        edited.extend_from_slice(&text.as_bytes()[copied..range.start]);
        serde_json::to_writer(&mut edited, value).ok()?;
        copied = range.end;
    }
    edited.extend_from_slice(&text.as_bytes()[copied..]);
    Some((object, String::from_utf8(edited).ok()?))
}
