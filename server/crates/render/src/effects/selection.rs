//! Which ids a silhouette goes round, as `shaders/effect.wgsl` reads that.

use farglobe_draw::{DrawList, MeshDraw, Owner, Shapes, Surface};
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

pub(super) struct Choice<'a>(FxHashMap<&'a str, Chosen<'a>>);

impl<'a> Choice<'a> {
    pub(super) fn of(selected: impl IntoIterator<Item = &'a Selected>) -> Self {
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
        Self(objects)
    }

    pub(super) fn has_all_of(&self, owner: &Owner) -> bool {
        self.0.get(&*owner.object).is_some_and(|chosen| {
            chosen.is_whole
                || owner.entity.as_deref().is_some_and(|id| chosen.entities.contains(id))
                || owner.instance.is_some_and(|id| chosen.ids.contains(&(None, id)))
        })
    }

    /// `None` if it has none of its features.
    fn bits_of(&self, mesh: &MeshDraw) -> Option<Vec<f64>> {
        let bits = slot_bits(mesh, self.0.get(&*mesh.look.owner.object)?);
        bits.iter().any(|own| *own != NONE).then_some(bits)
    }

    /// The meshes, shapes and sprites of a list in which anything is chosen.
    pub(super) fn among(&self, list: &DrawList) -> DrawList {
        fn kept<T: Clone>(all: &[T], is_kept: impl Fn(&T) -> bool) -> Vec<T> {
            all.iter().filter(|own| is_kept(own)).cloned().collect()
        }
        let (mut part, Shapes { owners, draws, sprites, .. }) =
            (DrawList::empty(list.view, list.ephemeris), &list.shapes);
        part.meshes = kept(&list.meshes, |mesh| self.has_all_of(&mesh.look.owner) || self.bits_of(mesh).is_some());

        part.shapes.draws = kept(draws, |draw| self.has_all_of(&owners[draw.owner as usize]));
        part.shapes.sprites = kept(sprites, |sprite| self.has_all_of(&owners[sprite.owner as usize]));
        let numbers = part.shapes.draws.iter_mut().map(|draw| &mut draw.owner);
        for number in numbers.chain(part.shapes.sprites.iter_mut().map(|sprite| &mut sprite.owner)) {
            part.shapes.owners.push(owners[*number as usize].clone());
            *number = part.shapes.owners.len() as u32 - 1;
        }
        part
    }

    /// Gives where it begins among the numbers.
    pub(super) fn table(&self, list: &DrawList, surfaces: &[Surface], plan: &mut Plan) -> f64 {
        let mut of_meshes = FxHashMap::default();
        let mut entry = |surface: Surface| match surface {
            _ if self.has_all_of(list.owner_of(surface)?) => Some(ALL),
            Surface::Mesh { draw, .. } => *of_meshes
                .entry(draw)
                .or_insert_with(|| self.bits_of(&list.meshes[draw]).map(|bits| plan.add_numbers(rows(bits)))),
            _ => None,
        };
        let entries =
            [NONE].into_iter().chain(surfaces.iter().map(|&surface| entry(surface).unwrap_or(NONE))).collect();
        plan.add_numbers(rows(entries))
    }
}
