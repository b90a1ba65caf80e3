//! From loaded content to draws: the part that tilesets and models share.

use std::sync::Arc;

use farglobe_content::{Content, ContentAt, LoadError, Painting, Piece, Slot, Styling, Urgency};
use farglobe_draw::{Attenuation, Look, MeshDraw, product};
use farglobe_formats::{Entity, Model, Pose};
use farglobe_geo::{Body, Volume};
use farglobe_protocol::object::{self as protocol, AnimationName, ColorBlendMode};
use farglobe_protocol::{Color, Exaggeration, Time};
use glam::{DAffine3, DMat4, DVec3};

use super::clipping::clipping;
use super::draping::Draping;
use super::placement::is_on;
use super::staging::{Item, Staging};
use super::stretching::stretch;
use crate::pass::{Member, Pass};
use crate::select::Vantage;

const RED: [u8; 4] = [255, 0, 0, 255];
const YELLOW: [u8; 4] = [255, 255, 0, 255];
const BLACK: [u8; 4] = [0, 0, 0, 255];

pub(super) struct Showing<'a> {
    pub(super) object: &'a protocol::Content,
    pub(super) member: Member,
    pub(super) look: Arc<Look>,
    pub(super) exaggeration: Exaggeration,
    time: Time,
    draping: Option<Draping>,
}

/// Where one content stands, and what its tile says of it.
pub(super) struct Site<'a> {
    pub(super) ecef_from_tile: DMat4,
    pub(super) tile_from_gltf: DMat4,
    /// The geometric error, and the size that attenuated points reach by default.
    pub(super) spacing: [f64; 2],
    /// As in CesiumJS, a tile shows its first keyframes, and a model its rest pose.
    pub(super) is_tile: bool,
    pub(super) metadata: &'a [(&'static str, Entity)],
    pub(super) urgency: Urgency,
}

/// Starts loading an object's own file.
pub(super) fn open(
    item: &Item,
    object: &protocol::Content,
    staging: &mut Staging,
) -> Option<(Member, ContentAt, Arc<Content>)> {
    let (member, pass) = (item.member("url", &object.url), &mut *staging.pass);
    let recipe = ContentAt::new(&item.base_of(&object.url, &object.headers, &staging.base), object.url.as_str());
    let content = pass.need(&member, &recipe, Urgency::MIN).ready()?;
    Some((member, recipe, content))
}

fn seconds_played(object: &protocol::Content, time: Time) -> f64 {
    let (start, speed) = object.animation.as_ref().map_or((Time::default(), 1.0), |a| (a.start, a.speed.0));
    (time.unix_seconds - start.unix_seconds) * speed
}

/// The point by which content is carried onto the flat map: its origin, unless that is nowhere near it. Scaling
/// content whose origin is the Earth's middle can put that on the ground, half a world away.
pub(super) fn pivot(body: Body, ecef_from_local: &DMat4, middle: DVec3) -> DVec3 {
    let origin = ecef_from_local.w_axis.truncate();
    if is_on(body, origin) && origin.distance(middle) < body.polar_radius() / 2.0 { origin } else { middle }
}

pub(super) fn piece_from_model(model: &Model, tile_from_gltf: DMat4) -> DMat4 {
    DMat4::from_translation(model.offset) * if model.is_z_up { DMat4::IDENTITY } else { tile_from_gltf }
}

impl<'a> Showing<'a> {
    /// Clipping planes are in the coordinates that `clipping_frame` places.
    pub(super) fn new(
        item: &Item,
        object: &'a protocol::Content,
        member: Member,
        clipping_frame: &DMat4,
        staging: &mut Staging,
    ) -> Option<Self> {
        let (time, pass) = (staging.scene.time, &mut *staging.pass);
        let mut variables = object.style.iter().flat_map(|style| style.0.variables());
        if object.animation.is_some() || variables.any(|name| name == "tiles3d_tileset_time") {
            pass.report.changes_in(0.0);
        }
        let or = |color: Option<Color>, usual| color.map_or(usual, |color| color.0);
        let points = &object.point_cloud_shading;
        let clipping = clipping(
            staging.scene.body,
            object.clipping_planes.as_ref(),
            object.clipping_polygons.as_ref(),
            clipping_frame,
        )
        .map_err(|cause| LoadError::content("polygons", cause));
        let look = Look {
            owner: item.owner(),
            is_tileset: matches!(item.object.kind, protocol::Kind::Tileset(..)),
            meta: object
                .style
                .clone()
                .filter(|style| style.0.has_meta())
                .map(|style| (style, seconds_played(object, time))),
            blend: match object.color_blend_mode {
                ColorBlendMode::Highlight => 0.0,
                ColorBlendMode::Replace => 1.0,
                ColorBlendMode::Mix => object.color_blend_amount.map_or(0.5, |amount| amount.0.max(1e-4)),
            },
            silhouette: object
                .silhouette_size
                .filter(|size| size.0 > 0.0)
                .map(|size| (or(object.silhouette_color, RED), size.0)),
            outline: object.show_outline.then(|| or(object.outline_color, BLACK)),
            casts: item.shadows().casts(),
            receives: item.shadows().receives(),
            culls_back_faces: object.back_face_culling,
            culls_back_points: points.back_face_culling,
            shades_points: points.normal_shading,
            eye_dome: points
                .eye_dome_lighting
                .unwrap_or(points.attenuation)
                .then_some([points.eye_dome_lighting_strength.0, points.eye_dome_lighting_radius.0]),
            clipping: match clipping {
                Ok(clipping) => clipping,
                failed => pass.check(&member.sibling("clippingPolygons"), failed)?,
            },
        };
        // What stands on the ground has risen with it already.
        let is_stretched = look.is_tileset && object.spot.height_reference == protocol::HeightReference::None;
        let exaggeration = if is_stretched { staging.scene.exaggeration() } else { Exaggeration::default() };
        let draping = (!object.imagery.is_empty())
            .then(|| Draping::new(staging.scene, &member.sibling("imagery").field, &object.imagery, pass));
        Some(Self { draping: draping.flatten(), object, member, look: Arc::new(look), exaggeration, time })
    }

    /// True if all of it is drawn.
    pub(super) fn draw(
        &self,
        (pieces, name): (&[Piece], u64),
        site: &Site,
        vantage: &Vantage,
        pass: &mut Pass,
        draws: &mut Vec<MeshDraw>,
    ) -> bool {
        let mut is_whole = true;
        for (piece, name) in pieces.iter().zip((0..).map(|index| name.wrapping_add(index))) {
            let mut draw = self.piece(piece, name, site, vantage, pass);
            if let Some((draping, draw)) = self.draping.as_ref().zip(draw.as_mut()) {
                is_whole &= draping.drape(draw, vantage, site.urgency, pass);
            }
            is_whole &= draw.is_some();
            draws.extend(
                draw.filter(|draw| draw.paint.as_ref().and_then(|paint| paint.whole).is_none_or(|color| color[3] > 0)),
            );
        }
        is_whole
    }

    fn piece(&self, piece: &Piece, content: u64, site: &Site, vantage: &Vantage, pass: &mut Pass) -> Option<MeshDraw> {
        let model = match &piece.model {
            Ok(model) => model.clone(),
            Err(linked) => match &*pass.need(&self.member, linked, site.urgency).ready()? {
                Content::Pieces { pieces, .. } if let [Piece { model: Ok(model), instances: None }] = &pieces[..] => {
                    model.clone()
                }
                _ => return pass.check(&self.member, Err(linked.fault("is not glTF"))),
            },
        };
        let piece_from_model = piece_from_model(&model, site.tile_from_gltf);
        let first = piece.instances.as_ref().and_then(|instances| instances.copies.first());
        let ecef_from_model =
            site.ecef_from_tile * first.map_or(DMat4::IDENTITY, |copy| copy.transform.into()) * piece_from_model;
        let carry = vantage.view.projection.world_from_ecef(pivot(
            vantage.view.body(),
            &ecef_from_model,
            ecef_from_model.transform_point3(model.sphere.center),
        ));
        let sphere = || Volume::Sphere(model.sphere).transformed(&ecef_from_model).sphere();
        // A tile is mostly far wider than it is tall.
        let tallness = if site.is_tile { 0.0 } else { 1.0 };
        let heights =
            || [-tallness, tallness].map(|way| carry.transform_point3(sphere().center).z + way * sphere().radius);
        let world_from_ecef = DAffine3::from_mat4(vantage.drawn_from_world(heights) * carry);
        let stretch = stretch(self.exaggeration, sphere);
        let (points, [error, largest]) = (&self.object.point_cloud_shading, site.spacing);
        let mut draw = MeshDraw {
            pose: self.pose(&model, site.is_tile, pass)?,
            model,
            instances: piece.instances.clone(),
            world_from_piece: world_from_ecef * DAffine3::from_mat4(stretch * site.ecef_from_tile),
            piece_from_model: DAffine3::from_mat4(piece_from_model),
            ecef_from_world: world_from_ecef.inverse(),
            look: self.look.clone(),
            paint: None,
            overlay: None,
            tint: self.object.color.map(|color| color.0),
            attenuation: points.attenuation.then(|| Attenuation {
                spacing: (error > 0.0).then_some(error).or(points.base_resolution.map(|metres| metres.0)),
                scale: points.geometric_error_scale.0,
                largest: points.maximum_attenuation.map_or(largest.min(256.0), |size| size.0),
            }),
            content,
            metadata: site.metadata.to_vec(),
        };
        self.paint(&mut draw, DAffine3::from_mat4(ecef_from_model), site.urgency, pass)?;
        draw.model.copyright.split(';').for_each(|credit| pass.credit(credit));
        pass.may_draw(|| self.member.clone(), draw.counts()).then_some(draw)
    }

    fn pose(&self, model: &Model, is_tile: bool, pass: &mut Pass) -> Option<Arc<Pose>> {
        let all = &model.rig.animations;
        let Some(settings) = &self.object.animation else {
            let is_at_rest = all.is_empty() || !is_tile;
            return Some(if is_at_rest {
                model.rest.clone()
            } else {
                Arc::new(model.rig.pose(all.iter().map(|one| (one, 0.0))))
            });
        };
        let find = |name: &AnimationName| match name {
            AnimationName::Number(number) => all.get(usize::from(*number)),
            AnimationName::Name(name) => all.iter().find(|animation| animation.name.as_ref() == Some(name)),
        };
        // Tiles differ, so none of them has to have every animation that is named.
        if let Some(missing) = settings.play.iter().flatten().position(|name| !is_tile && find(name).is_none()) {
            let names = Vec::from_iter(all.iter().map(|animation| animation.name.as_deref().unwrap_or_default()));
            let error = LoadError::content(format!("play[{missing}]"), format!("is not among the model's, {names:?}"));
            return pass.check(&self.member.sibling("animation"), Err(error));
        }
        let playing =
            settings.play.as_ref().map_or_else(|| Vec::from_iter(all), |names| names.iter().filter_map(find).collect());
        let seconds = seconds_played(self.object, self.time);
        let within =
            |duration: f64| if settings.r#loop && duration > 0.0 { seconds.rem_euclid(duration) } else { seconds };
        Some(Arc::new(model.rig.pose(playing.into_iter().map(|animation| (animation, within(animation.duration))))))
    }

    /// `None` until the style has been applied.
    fn paint(&self, draw: &mut MeshDraw, ecef_from_model: DAffine3, urgency: Urgency, pass: &mut Pass) -> Option<()> {
        let protocol::Content { style, highlight, .. } = self.object;
        let highlight =
            highlight.as_ref().map(|all| (all.ids_in(draw.content), all.color.map_or(YELLOW, |color| color.0)));
        let highlight = highlight.filter(|(ids, _)| !ids.is_empty());
        if style.is_none() && highlight.is_none() {
            return Some(());
        }
        let (metadata, seconds) =
            (draw.metadata.iter().map(|(_, entity)| entity), seconds_played(self.object, self.time));
        let painting = Painting {
            features: Arc::downgrade(draw.features()),
            styling: style.as_ref().map(|style| Styling::new(&style.0, metadata, seconds, ecef_from_model)),
            highlight: highlight.unwrap_or_default(),
        };
        // Its content is in memory already, so it goes before any that is not.
        let paint = pass.need(&self.member.sibling("style"), &painting, urgency.max(0.0) - 1e6);
        pass.report.is_styling |= matches!(paint, Slot::Pending);
        let paint = paint.ready();
        if let Some(color) = paint.as_ref()?.whole.filter(|&color| color != [u8::MAX; 4]) {
            draw.tint = Some(draw.tint.map_or(color, |tint| product(tint, color)));
        }
        draw.paint = paint;
        Some(())
    }
}
