//! The objects along each of a batch of rays. The first ray finds where every shape is, and the others pass over those
//! that they miss.

use std::sync::Arc;

use farglobe_draw::DrawList;
use farglobe_geo::{Sphere, Volume};
use farglobe_protocol::Entry;
use farglobe_protocol::object::Kind;
use glam::DVec3;

use super::shapes::Gathering;
use super::{Staging, entries_to_list, lineage, list_each, lists_shapes};
use crate::select::Vantage;

/// A round solid's facets, and a shape's sag, may differ from ray to ray.
const GROWTH: f64 = 1.1;
const EVERYWHERE: Sphere = Sphere { center: DVec3::ZERO, radius: f64::INFINITY };

/// Each with a sphere that holds it.
pub(crate) struct AlongRays<'a>(Vec<(Sphere, &'a Arc<Entry>)>);

impl<'a> AlongRays<'a> {
    pub(crate) fn new(
        staging: &mut Staging<'a, '_>,
        first: &Vantage,
        excluded: &[String],
        scratch: &mut DrawList,
    ) -> Self {
        let (scene, mut gathering) = (staging.scene, Gathering::new(staging, first, scratch));
        let mut entries = entries_to_list(staging);
        entries.retain(|entry| !lineage(entry, scene).any(|id| excluded.iter().any(|other| other == id)));
        let placed = |entry: &'a Arc<Entry>| {
            let Kind::Shape(_) = entry.object.kind else { return Some((EVERYWHERE, entry)) };
            list_each(&[entry], staging, &mut gathering, first, true);
            gathering.reach.take().map(|sphere| (Sphere { radius: GROWTH * sphere.radius, ..sphere }, entry))
        };
        Self(entries.into_iter().filter_map(placed).collect())
    }

    pub(crate) fn select(&self, staging: &mut Staging, ray: &Vantage, list: &mut DrawList) {
        let met = self.0.iter().filter(|(sphere, _)| ray.may_see(&Volume::Sphere(*sphere))).map(|(_, entry)| *entry);
        let (mut gathering, lists_shapes) = (Gathering::new(staging, ray, list), lists_shapes(staging));
        list_each(&Vec::from_iter(met), staging, &mut gathering, ray, lists_shapes);
        gathering.finish(staging);
    }
}
