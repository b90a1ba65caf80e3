//! The imagery that is draped over a tileset or a model.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

use farglobe_content::{Layer, OverlayOf, Slot, Urgency};
use farglobe_draw::MeshDraw;
use farglobe_geo::{Body, Rectangle, Sphere, Volume};
use farglobe_protocol::Scene;
use farglobe_protocol::imagery::Imagery;
use glam::DAffine3;

use crate::globe::open_layers;
use crate::pass::{Member, Pass};
use crate::select::Vantage;

/// Texels across the picture that stands in for any other.
const ROUGHEST: f64 = 64.0;

pub(super) struct Draping {
    layers: Arc<[Layer]>,
    member: Member,
}

impl Draping {
    /// `None` if there is no layer to show, or not yet all that a still needs.
    pub(super) fn new(scene: &Scene, field: &str, imagery: &[Imagery], pass: &mut Pass) -> Option<Self> {
        let pending = pass.report.pending;
        let (layers, member) = open_layers(scene, field, imagery, false, pass);
        let is_ready = !layers.is_empty() && (pass.aim.stand_ins || pass.report.pending == pending);
        is_ready.then(|| Self { layers: layers.into_iter().map(|(layer, _)| layer).collect(), member })
    }

    /// False while there is nothing to drape it with.
    pub(super) fn drape(&self, draw: &mut MeshDraw, vantage: &Vantage, urgency: Urgency, pass: &mut Pass) -> bool {
        let Some(sphere) = sphere_of(draw).filter(|_| !draw.model.parts.is_empty()) else { return true };
        let (view, body) = (&vantage.view, vantage.view.body());
        let in_world = Sphere { center: sphere.center - vantage.shift, ..sphere };
        if !vantage.may_see(&Volume::Sphere(in_world)) {
            return true;
        }
        let area = area_under(body, Sphere { center: draw.ecef_from_world.transform_point3(sphere.center), ..sphere });
        let pixel = vantage.allowed_error(1.0, (in_world.center.distance(view.eye) - sphere.radius).max(0.0));
        let at = |level| OverlayOf::new(self.layers.clone(), &area, level);
        let mut recipe = at(OverlayOf::level_for(&area, pixel / body.equatorial_radius()));
        let urgency = urgency.max(0.0);
        let mut slot = pass.need(&self.member, &recipe, urgency);
        if pass.aim.stand_ins {
            if let Slot::Failed(_) = slot {
                recipe.tolerant = true;
                slot = pass.need(&self.member, &recipe, urgency);
            }
            let roughest = at(OverlayOf::level_for(&area, area.height() / ROUGHEST).min(recipe.level));
            // It is kept at hand, so that a change of level never bares the surface.
            pass.hint(&roughest, urgency - 0.5);
            for coarser in [at(recipe.level.saturating_sub(1)), roughest] {
                if matches!(slot, Slot::Pending) {
                    (slot, recipe) = (pass.hint(&coarser, urgency), coarser);
                }
            }
        }
        let is_settled = !matches!(slot, Slot::Pending);
        draw.overlay = slot.ready().and_then(|overlay| Some((overlay.picture.clone()?, recipe.area)));
        is_settled
    }
}

/// Round all its copies, in world space.
fn sphere_of(draw: &MeshDraw) -> Option<Sphere> {
    let placed =
        |(transform, _): (DAffine3, _)| Volume::Sphere(draw.model.sphere).transformed(&transform.into()).sphere();
    let corners = draw.copies().map(placed).map(|own| [own.center - own.radius, own.center + own.radius]);
    let [min, max] = corners.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
    let center = min.midpoint(max);
    let radius = draw.copies().map(placed).map(|own| own.center.distance(center) + own.radius).fold(0.0, f64::max);
    (radius > 0.0 && (center + radius).is_finite()).then_some(Sphere { center, radius })
}

/// Holds the longitudes and latitudes of all that is in an ECEF sphere.
fn area_under(body: Body, Sphere { center, radius }: Sphere) -> Rectangle {
    let middle = body.place_at(center);
    let seen_from = |distance: f64| if radius < distance { (radius / distance).asin() } else { PI };
    // Verticals turn faster than directions from the centre do, by no more than this.
    let along = seen_from(center.length()) / body.axis_ratio().powi(2);
    let across = seen_from(center.truncate().length());
    let longitude = if across < PI { middle.longitude } else { 0.0 };
    Rectangle {
        west: longitude - across,
        south: (middle.latitude - along).max(-FRAC_PI_2),
        east: longitude + across,
        north: (middle.latitude + along).min(FRAC_PI_2),
    }
}
