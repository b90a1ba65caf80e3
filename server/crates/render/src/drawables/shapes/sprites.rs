//! Points, billboards and labels, from the farthest to the nearest.

use std::sync::Arc;

use farglobe_draw::{DrawList, Face, Sprite, Surface};
use farglobe_geo::OrientedBox;
use glam::{DVec2, DVec4, Vec2};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wgpu::VertexFormat::Unorm8x4;

use super::atlas::Atlas;
use super::stream::{Stream, Vertex};
use crate::drawables::{Drawable, Resources};
use crate::pipelines::{Bindings, Pass, Program, Variant};
use crate::plan::{Call, Output, Plan};
use crate::shaders::Features;
use crate::state::State;

static PROGRAM: Program = Program { shader: "sprite", vertex: |_| Vertex::attributes(Unorm8x4) };

/// As `shaders/sprite.wgsl` reads it.
const IN_FRONT: u32 = 1 << 31;
const CORNERS: [DVec2; 4] = [DVec2::ZERO, DVec2::Y, DVec2::X, DVec2::ONE];

#[derive(Default)]
pub(in crate::drawables) struct Sprites(Mutex<Atlas>);

/// For the signs of a list, and their room in the atlas.
pub(super) fn sign_bytes(list: &DrawList) -> usize {
    let signs = list
        .shapes
        .sprites
        .iter()
        .filter_map(|sprite| if let Face::Sign(sign) = &sprite.face { Some(sign) } else { None });
    FxHashMap::from_iter(signs.map(|sign| (Arc::as_ptr(sign), 3 * sign.bitmap.pixels.len()))).values().sum()
}

impl Drawable for Sprites {
    fn plan(&self, resources: &Resources, list: &DrawList, plan: &mut Plan) {
        if plan.output == Output::Depth {
            return;
        }
        let (view, is_pick) = (&list.view, plan.output == Output::Ids);
        let mut seen: Vec<(&Sprite, usize)> = list.shapes.sprites.iter().zip(0..).collect();
        seen.retain(|(sprite, _)| {
            let center = view.ray(sprite.pivot).at(depth_of(sprite, list));
            let is_blank = matches!(&sprite.face, Face::Sign(sign) if sign.bitmap.pixels.is_empty());
            let is_hidden = is_pick && plan.hidden.has(&list.shapes.owners[sprite.owner as usize]);
            !is_blank
                && !is_hidden
                && plan.sees(&OrientedBox::from_corners(center, center), sprite.corner.length() + sprite.size.length())
        });
        seen.sort_by_key(|(sprite, _)| !(sprite.depth as f32).to_bits());
        let has_discs = seen.iter().any(|(sprite, _)| matches!(sprite.face, Face::Disc(..)));
        let is_among_layers = !is_pick && has_only_faces_for_layers(list);
        let mut atlas = self.0.lock();
        atlas.trim();
        let (mut stream, mut open) = (Stream::default(), None::<(usize, Option<usize>)>);
        for (sprite, index) in seen {
            let spot = if let Face::Sign(sign) = &sprite.face { Some(atlas.spot(resources, sign)) } else { None };
            let page = spot.map(|spot| spot.page);
            let (batch, _) = *match open.filter(|(_, own)| page.is_none() || page == *own) {
                Some(same) => open.insert(same),
                None => {
                    let features = Features::IDS.when(is_pick)
                        | Features::DISCS.when(has_discs)
                        | Features::TEXTURED.when(page.is_some());
                    let mut call = Call {
                        order: stream.batches.len() as f64,
                        ..Call::new(&PROGRAM, Pass::Sprites, features, 0..0)
                    };
                    call.variant.state =
                        Some(if is_pick { State::OPAQUE } else { State { writes_depth: true, ..State::BLENDED } });
                    let call = page
                        .into_iter()
                        .fold(call, |call, page| call.binding(Bindings::Picture, &atlas.pages[page].group));
                    let calls = if is_among_layers { round_the_nearest_face(call) } else { vec![call] };
                    open.insert((stream.begin(calls, DVec4::ZERO), page))
                }
            };
            let (rim, within) =
                if let Face::Disc(rim, within) = sprite.face { (rim, within) } else { Default::default() };
            let radius = (sprite.size.x - Face::DISC_MARGIN) as f32 / 2.0;
            let number = if is_pick { plan.surfaces.len() as u32 } else { (16.0 * within * radius) as u32 };
            let (turn, depth, first) =
                (DVec2::from_angle(-sprite.rotation), depth_of(sprite, list), stream.vertices.len() as u32);
            let pivot = plan.view.pixel_of(view.ray(sprite.pivot).at(depth));
            stream.vertices.extend(CORNERS.map(|corner| {
                let pixel = sprite.corner + corner * sprite.size;
                let uv = spot.map_or(pixel.as_vec2().extend(radius), |spot| {
                    (spot.corners[0] * (Vec2::ONE - corner.as_vec2()) + spot.corners[1] * corner.as_vec2()).extend(-1.0)
                });
                let position = (pivot + turn.rotate(pixel)).extend(depth).as_vec3();
                Vertex {
                    position,
                    uv,
                    normal: rim,
                    color: sprite.color,
                    id: number | if sprite.depth == 0.0 { IN_FRONT } else { 0 },
                }
            }));
            stream.quad(batch, first, first + 2);
            plan.surfaces.extend(is_pick.then_some(Surface::Sprite { index }));
        }
        stream.finish(resources, plan);
    }

    fn tidy(&self) {
        self.0.lock().trim();
    }
}

/// Splats and voxels are drawn in the same two parts, in no order with markers, so beside those a marker needs its depth.
fn has_only_faces_for_layers(list: &DrawList) -> bool {
    list.voxels.is_empty()
        && list.meshes.iter().all(|mesh| mesh.model.splats.is_empty())
        && list.passes.as_ref().is_none_or(|passes| passes.contains(&Pass::Before.name()))
        && list.is_layered()
}

/// The depth of a soft edge would cut a hole in a translucent face behind it, so only what is opaque leaves one.
fn round_the_nearest_face(whole: Call) -> Vec<Call> {
    let unseen = State { colors: wgpu::ColorWrites::empty(), ..State::OPAQUE };
    let part = |(pass, features, state)| {
        let variant = Variant { pass, features: whole.variant.features | features, state, ..whole.variant };
        Call { variant, ..whole.clone() }
    };
    [
        (Pass::Sprites, Features::MASK, Some(unseen)),
        (Pass::Beyond, Features::LAYERED | Features::BEYOND, Some(State::BLENDED)),
        (Pass::Before, Features::LAYERED, Some(State::BLENDED)),
    ]
    .map(part)
    .into()
}

fn depth_of(sprite: &Sprite, list: &DrawList) -> f64 {
    if sprite.depth > 0.0 { sprite.depth } else { list.view.depth_of(sprite.anchor).max(1.0) }
}
