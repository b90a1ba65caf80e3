//! Markers that make room for each other: clustering, then decluttering.

use std::sync::Arc;

use farglobe_content::LoadError;
use farglobe_draw::{Owner, Sprite};
use farglobe_protocol::Color;
use farglobe_protocol::object::{Anchor, Cluster, Marker};
use glam::{DVec2, IVec2};
use rustc_hash::FxHashMap;

use super::Gathering;
use super::markers::signed;
use crate::objects::staging::{Item, Staging};
use crate::pass::Member;

/// As in CesiumJS.
const PIXEL_RANGE: f64 = 80.0;
const ROYAL_BLUE: Color = Color([65, 105, 225, 255]);
/// Of the grid in which overlaps are looked for, in pixels.
const CELL: f64 = 64.0;

pub(super) struct Candidate {
    sprite: Sprite,
    priority: f64,
    declutters: bool,
    cluster: Option<(Arc<str>, Cluster)>,
}

impl Candidate {
    pub(super) fn new(sprite: Sprite, item: &Item, marker: &Marker) -> Self {
        let priority = marker.priority.map_or(0.0, |priority| priority.0);
        Self { sprite, priority, declutters: marker.declutter, cluster: item.family.cluster.clone() }
    }
}

/// Markers at one place, such as a pin and its label, count as one and stand or fall together.
type Party = Vec<Candidate>;

impl Gathering<'_> {
    pub(super) fn settle_crowd(&mut self, staging: &mut Staging) {
        let mut parties: Vec<Party> = Vec::new();
        for candidate in std::mem::take(&mut self.candidates) {
            let kind = |candidate: &Candidate| std::mem::discriminant(&candidate.sprite.face);
            let joins = |party: &&mut Party| {
                let last = &party[party.len() - 1];
                last.sprite.anchor == candidate.sprite.anchor
                    && party.len() < 3
                    && (kind(last) != kind(&candidate) || last.sprite.corner != candidate.sprite.corner)
            };
            match parties.last_mut().filter(joins) {
                Some(party) => party.push(candidate),
                None => parties.push(vec![candidate]),
            }
        }
        let priority = |party: &Party| party.iter().map(|candidate| candidate.priority).fold(f64::MIN, f64::max);
        parties.sort_by(|a, b| priority(b).total_cmp(&priority(a)));
        let alone = self.cluster(parties, staging);
        self.declutter(alone);
    }

    /// Each party joins the nearest earlier seed within range, or becomes one. Gives those that stay alone.
    fn cluster(&mut self, parties: Vec<Party>, staging: &mut Staging) -> Vec<Party> {
        let vantage = self.vantage;
        let mut seeds: Vec<(DVec2, Vec<usize>)> = Vec::new();
        let mut grid: FxHashMap<(&str, IVec2), Vec<usize>> = FxHashMap::default();
        let place = |party: &Party| vantage.view.pixel_of(party[0].sprite.anchor - vantage.shift);
        for (index, party) in parties.iter().enumerate() {
            let Some((id, settings)) = &party[0].cluster else { continue };
            let (at, range) =
                (place(party), settings.pixel_range.map_or(PIXEL_RANGE, |pixels| pixels.0) * vantage.view.pixel_ratio);
            let cell = (at / range).floor().as_ivec2();
            let near = (0..9).filter_map(|i| grid.get(&(&**id, cell + IVec2::new(i % 3 - 1, i / 3 - 1)))).flatten();
            let nearest = near.map(|&seed| (seeds[seed].0.distance(at), seed)).min_by(|a, b| a.0.total_cmp(&b.0));
            match nearest.filter(|(distance, _)| *distance <= range) {
                Some((_, seed)) => seeds[seed].1.push(index),
                None => {
                    grid.entry((id, cell)).or_default().push(seeds.len());
                    seeds.push((at, vec![index]));
                }
            }
        }
        let mut is_merged = vec![false; parties.len()];
        for (_, members) in &seeds {
            let first = &parties[members[0]][0];
            let Some((id, settings)) = first.cluster.as_ref() else { continue };
            if (members.len() as f64) < settings.minimum_cluster_size.map_or(2.0, |size| size.0) {
                continue;
            }
            members.iter().for_each(|&index| is_merged[index] = true);
            let badge =
                farglobe_signs::badge(members.len(), settings.color.unwrap_or(ROYAL_BLUE), vantage.full_pixel_ratio);
            let member = Member { field: format!("objects.{id}.cluster"), url: String::new() };
            let Some(badge) =
                staging.pass.check(&member, badge.map_err(|cause| LoadError::content("its count", cause)))
            else {
                continue;
            };
            let pivot = members.iter().map(|&index| place(&parties[index])).sum::<DVec2>() / members.len() as f64;
            let properties = Some(Arc::new([("count".into(), members.len().into())].into_iter().collect()));
            let owner = self.own(|| Owner { object: id.clone(), entity: None, instance: None, properties });
            let look = signed(badge, &Anchor::default(), DVec2::splat(vantage.view.pixel_ratio));
            // Its members are this side of the horizon, and it stands for them all.
            self.list.shapes.sprites.push(look.at(first.sprite.anchor, pivot, 0.0, owner));
        }
        parties.into_iter().zip(is_merged).filter_map(|(party, is_merged)| (!is_merged).then_some(party)).collect()
    }

    fn declutter(&mut self, parties: Vec<Party>) {
        let size = DVec2::from(self.vantage.view.size.map(f64::from));
        let span = |Sprite { pivot, corner, size, .. }: &Sprite| [pivot + corner, pivot + corner + size];
        let cells = |[min, max]: [DVec2; 2]| {
            let [first, last] = [min, max].map(|corner| (corner.clamp(DVec2::ZERO, size) / CELL).as_ivec2());
            (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| IVec2::new(x, y)))
        };
        let mut taken: FxHashMap<IVec2, Vec<[DVec2; 2]>> = FxHashMap::default();
        for party in parties {
            let spans =
                || party.iter().filter(|candidate| candidate.declutters).map(|candidate| span(&candidate.sprite));
            let overlaps = |own: [DVec2; 2]| {
                let mut others = cells(own).filter_map(|cell| taken.get(&cell)).flatten();
                others.any(|other| own[0].cmplt(other[1]).all() && other[0].cmplt(own[1]).all())
            };
            let has_room = !spans().any(overlaps);
            for own in spans().filter(|_| has_room) {
                cells(own).for_each(|cell| taken.entry(cell).or_default().push(own));
            }
            let shown = party.into_iter().filter(|candidate| has_room || !candidate.declutters);
            self.list.shapes.sprites.extend(shown.map(|candidate| candidate.sprite));
        }
    }
}
