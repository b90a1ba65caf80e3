//! A `model` object.

use std::sync::Arc;

use farglobe_content::{Content, Piece, Urgency};
use farglobe_draw::MeshDraw;
use farglobe_geo::{Sphere, Volume};
use farglobe_protocol::object as protocol;
use glam::{DMat4, DVec4};

use super::placement::Placing;
use super::showing::{Showing, Site, open, piece_from_model};
use super::staging::{Item, Staging};
use crate::pass::Pass;
use crate::select::Vantage;

/// glTF's forward, +Z, points east, and its +Y up.
const LOCAL_FROM_GLTF: DMat4 = DMat4::from_cols(DVec4::Y, DVec4::Z, DVec4::X, DVec4::W);

pub(crate) struct OpenModel<'a> {
    enlargement: &'a protocol::Enlargement,
    placing: Placing,
    showing: Showing<'a>,
    content: Arc<Content>,
    /// Before it is scaled and placed.
    sphere: Sphere,
}

impl<'a> OpenModel<'a> {
    pub(super) fn new(
        item: &Item,
        object: &'a protocol::Content,
        enlargement: &'a protocol::Enlargement,
        staging: &mut Staging,
    ) -> Option<Self> {
        let (member, recipe, content) = open(item, object, staging)?;
        let sphere = match &*content {
            Content::Pieces { pieces, .. } if let [Piece { model: Ok(model), instances: None }] = &pieces[..] => {
                Volume::Sphere(model.sphere).transformed(&piece_from_model(model, LOCAL_FROM_GLTF)).sphere()
            }
            _ => return staging.pass.check(&member, Err(recipe.fault("is a tileset or a tile, not a glTF model"))),
        };
        let placing = Placing::of_content(item, object, staging)?;
        let showing = Showing::new(item, object, member, &placing.at(None, 1.0), staging)?;
        Some(Self { enlargement, placing, showing, content, sphere })
    }

    /// At its own scale, or else at `least`.
    fn placement(&self, least: f64) -> DMat4 {
        let scale = self.showing.object.scale.map_or(1.0, |scale| scale.0).max(least);
        self.placing.at(None, self.enlargement.maximum_scale.map_or(scale, |most| scale.min(most.0)))
    }

    pub(super) fn sphere(&self) -> Sphere {
        Volume::Sphere(self.sphere).transformed(&self.placement(0.0)).sphere()
    }

    pub(super) fn select(&self, vantage: &Vantage, pass: &mut Pass, draws: &mut Vec<MeshDraw>) {
        let Content::Pieces { pieces, name } = &*self.content else { unreachable!("checked when opened") };
        let least = self
            .enlargement
            .minimum_pixel_size
            .filter(|_| self.sphere.radius > 0.0 && vantage.ray.is_none())
            .map_or(0.0, |pixels| {
                let (view, unscaled) = (&vantage.view, self.placing.at(None, 1.0));
                let origin = view.projection.project(view.body().place_at(unscaled.w_axis.truncate()));
                let pixel = view.pixel_size((view.depth_of(origin) - self.sphere().radius).max(0.0)) * view.pixel_ratio;
                pixels.0 * pixel / (2.0 * Volume::Sphere(self.sphere).transformed(&unscaled).sphere().radius)
            });
        let site = Site {
            ecef_from_tile: self.placement(least),
            tile_from_gltf: LOCAL_FROM_GLTF,
            spacing: [0.0, 1.0],
            is_tile: false,
            metadata: &[],
            urgency: Urgency::MIN,
        };
        self.showing.draw((pieces, *name), &site, vantage, pass, draws);
    }
}
