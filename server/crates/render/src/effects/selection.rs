//! Which ids a silhouette goes round, as `shaders/effect.wgsl` reads that.

use farglobe_draw::{DrawList, MeshDraw, Surface};
use farglobe_protocol::frame::{FeatureKey, Selected};
use glam::DVec4;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::plan::Plan;

const ALL: f64 = -1.0;
const NONE: f64 = 0.0;
/// A float holds them exactly.
const BITS_IN_A_NUMBER: u32 = 16;

#[derive(Default)]
struct Chosen<'a> {
    is_whole: bool,
    entities: FxHashSet<&'a str>,
    /// Each with its content, if it names one.
    ids: FxHashSet<(Option<u64>, u32)>,
}

fn rows(mut numbers: Vec<f64>) -> impl Iterator<Item = DVec4> {
    numbers.resize(numbers.len().next_multiple_of(4), NONE);
    (0..numbers.len()).step_by(4).map(move |first| DVec4::from_slice(&numbers[first..]))
}

fn slot_bits(mesh: &MeshDraw, chosen: &Chosen) -> Vec<f64> {
    let features = mesh.features();
    let has = |id| chosen.ids.contains(&(None, id)) || chosen.ids.contains(&(Some(mesh.content), id));
    let mut bits = vec![NONE; features.slot_count().div_ceil(BITS_IN_A_NUMBER).max(1) as usize];
    for slot in (0..features.slot_count()).filter(|&slot| features.get(slot).id().is_some_and(has)) {
        bits[(slot / BITS_IN_A_NUMBER) as usize] += f64::from(1 << (slot % BITS_IN_A_NUMBER));
    }
    bits
}

/// Gives where it begins among the numbers.
pub(super) fn table(selected: &[Selected], list: &DrawList, surfaces: &[Surface], plan: &mut Plan) -> f64 {
    let mut objects: FxHashMap<&str, Chosen> = FxHashMap::default();
    for Selected { object, features } in selected {
        let chosen = objects.entry(object).or_default();
        chosen.is_whole |= features.is_none();
        for key in features.iter().flatten() {
            match key {
                FeatureKey::Name(name) => chosen.ids.insert((name.content, name.id)),
                FeatureKey::Entity(id) => chosen.entities.insert(id),
            };
        }
    }
    let mut of_meshes = FxHashMap::default();
    let mut entry = |surface: Surface| {
        let owner = list.owner_of(surface)?;
        let chosen = objects.get(&*owner.object)?;
        let is_named = owner.entity.as_deref().is_some_and(|id| chosen.entities.contains(id))
            || owner.instance.is_some_and(|id| chosen.ids.contains(&(None, id)));
        match surface {
            _ if chosen.is_whole || is_named => Some(ALL),
            Surface::Mesh { draw, .. } => Some(
                *of_meshes.entry(draw).or_insert_with(|| plan.add_numbers(rows(slot_bits(&list.meshes[draw], chosen)))),
            ),
            _ => None,
        }
    };
    let entries = [NONE].into_iter().chain(surfaces.iter().map(|&surface| entry(surface).unwrap_or(NONE))).collect();
    plan.add_numbers(rows(entries))
}
