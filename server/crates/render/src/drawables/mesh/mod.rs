//! The parts of models. Copies of a part are culled one by one, and those that are left are drawn as instances,
//! whether they come from one tile or from many objects.

mod early_light;
mod layers;
mod overlay;
mod posed;
mod upload;

use std::ops::Range;
use std::sync::Arc;

use farglobe_draw::{DrawList, MeshDraw, Surface};
use farglobe_formats::{Attribute, Cluster, Part, Run};
use farglobe_geo::{OrientedBox, Volume};
use glam::{DMat4, DVec3, DVec4};
use rustc_hash::FxHashMap;
use wgpu::VertexFormat::{Float32x2, Float32x3, Snorm8x4, Snorm16x4, Uint16x4, Uint32, Unorm8x4, Unorm16x4};

use layers::{Layer, Layers};
pub(crate) use posed::posed_sphere;
use posed::{ALONE, Posed};

use super::clipping::Clippings;
use super::{Drawable, Resources, hue_number};
use crate::pipelines::{Pass, Program, Shape};
use crate::plan::{Call, Output, Plan};
use crate::shaders::Features;

static PROGRAM: Program = Program {
    shader: "mesh",
    vertex: |layout| {
        let formats = [Float32x2, Float32x2, Snorm16x4, Snorm8x4, Unorm8x4, Uint32, Uint16x4, Unorm16x4];
        let held = (1..).zip(formats).zip(Attribute::ALL).filter(|(_, attribute)| layout.has(*attribute));
        [(0, Float32x3)].into_iter().chain(held.map(|(entry, _)| entry)).collect()
    },
};

/// In pixels across. What is smaller is drawn whole, and its copies as instances.
const LEAST_CLUSTERED: f64 = 300.0;

#[derive(Default)]
pub(super) struct Meshes(upload::PlainMaterials);

impl Drawable for Meshes {
    fn plan(&self, resources: &Resources, list: &DrawList, plan: &mut Plan) {
        let mut planner =
            Planner { plain: &self.0, resources, list, plan, calls: FxHashMap::default(), silhouettes: 0 };
        let mut clippings = Clippings::default();
        for (index, draw) in list.meshes.iter().enumerate() {
            if planner.plan.output == Output::Depth && !draw.look.casts || planner.plan.hidden.has(&draw.look.owner) {
                continue;
            }
            let is_new_object = index == 0 || !Arc::ptr_eq(&draw.look, &list.meshes[index - 1].look);
            planner.silhouettes += u32::from(is_new_object && draw.look.silhouette.is_some());
            let clipping = clippings.add(draw, planner.plan);
            let overlay = draw
                .overlay
                .as_ref()
                .map_or(0.0, |(_, area)| overlay::add_numbers(planner.plan, draw, area, clipping.0));
            draw.model.parts.iter().for_each(|part| planner.part(index, part, clipping, overlay));
        }
    }
}

/// The addresses of a primitive, its paint and its imagery; its indices, pass and features; and its object's number if it
/// has a silhouette.
type CallKey = ([usize; 3], Range<u32>, Pass, Features, u32);

/// One copy of a part.
struct Placed<'a> {
    draw: usize,
    part: &'a Part,
    shape: Shape,
    matrix: DMat4,
    /// The first three of its placement's `c`.
    numbers: DVec3,
}

struct Planner<'a> {
    plain: &'a upload::PlainMaterials,
    resources: &'a Resources<'a>,
    list: &'a DrawList,
    plan: &'a mut Plan,
    calls: FxHashMap<CallKey, u32>,
    /// How many objects so far have one.
    silhouettes: u32,
}

impl Planner<'_> {
    fn part(&mut self, index: usize, part: &Part, (clipping, clipped): (f64, Features), overlay: f64) {
        let draw = &self.list.meshes[index];
        let posed = Posed::new(draw, part);
        let mut layers = Layers::new(draw, part, posed.features | clipped, self.plan);
        let skipped = Vec::from_iter(
            self.plan.hidden.features.iter().filter(|(of, _)| *of == index).map(|&(_, slot)| DVec4::splat(slot.into())),
        );
        for layer in layers.list.iter_mut().filter(|_| !skipped.is_empty()) {
            layer.extra[1].w = self.plan.add_numbers(skipped.iter().copied().chain([DVec4::NEG_ONE]));
            layer.features = layer.features | Features::SKIPPING;
        }
        let primitive = &draw.model.primitives[part.primitive];
        let run = primitive.run.filter(|_| !part.has_instance_features);
        let facets = primitive.clusters.iter().map(|cluster| cluster.facet);
        let facet = facets.reduce(f64::max).filter(|_| primitive.is_rigid()).unwrap_or(f64::INFINITY);

        // A GPU would spend more on the draws than it saved.
        let may_split = self.resources.gpu.is_cpu()
            && primitive.is_rigid()
            && primitive.clusters.len() > usize::from(self.plan.output != Output::Ids);
        let mut pose = None;
        for (world_from_model, outer_slot) in draw.copies() {
            let world_from_node = world_from_model * posed.model_from_node;
            for copy in part.instances.as_deref().unwrap_or(ALONE) {
                let world_from_vertices = world_from_node * copy.transform * posed.node_from_vertices;
                let matrix = DMat4::from(world_from_vertices);
                let bounds = posed.bounds.transformed(&matrix);
                if !self.plan.sees(&bounds, layers.margin) {
                    continue;
                }
                let slot = outer_slot.or(run.map(|run| draw.model.features.first_slot(run))).unwrap_or(copy.slot);
                let pose = *pose.get_or_insert_with(|| self.plan.add_numbers(posed.numbers.iter().copied()));
                let mut own = Features::MIRRORED.when(world_from_vertices.matrix3.determinant() < 0.0);
                if self.plan.bare == Features::NONE {
                    own = own | self.plan.fog(self.list, bounds.center.distance(self.plan.view.eye));
                }
                let depth = self.plan.view.depth_of(bounds.center);
                let is_split = may_split
                    && 2.0 * Volume::Box(bounds).sphere().radius > LEAST_CLUSTERED * self.plan.view.pixel_size(depth);
                for layer in &layers.list {
                    let record = if layer.features.has(Features::OVERLAID) { overlay } else { clipping };
                    let copy = Placed {
                        draw: index,
                        part,
                        shape: layers.shape,
                        matrix,
                        numbers: DVec3::new(slot.into(), pose, record),
                    };
                    let layer = Layer { features: layer.features | own, ..*layer };
                    if !is_split || layer.pass == Pass::Silhouettes {
                        self.add(&copy, layer, primitive.indices.clone(), facet, &bounds);
                        continue;
                    }
                    for cluster in &primitive.clusters {
                        let bounds = cluster.bounds.transformed(&matrix);
                        if let Some(indices) = self.seen_of(cluster, &bounds) {
                            self.add(&copy, layer, indices, cluster.facet, &bounds);
                        }
                    }
                }
            }
        }
    }

    /// `bounds` are the cluster's, in the world.
    fn seen_of(&self, cluster: &Cluster, bounds: &OrientedBox) -> Option<Range<u32>> {
        let may_see = |bounds| self.plan.sides.may_see(&Volume::Box(bounds));
        if !may_see(*bounds) {
            return None;
        }
        let is_seen = |run: &Run| may_see(run.bounds(bounds));
        let (first, last) = (cluster.runs.iter().position(is_seen)?, cluster.runs.iter().rfind(|run| is_seen(run))?);
        Some(cluster.runs[..first].last().map_or(cluster.indices.start, |before| before.end)..last.end)
    }

    /// `facet` is as a cluster's, and `bounds` are in the world.
    fn add(&mut self, copy: &Placed, mut layer: Layer, indices: Range<u32>, facet: f64, bounds: &OrientedBox) {
        let (draw, primitive) = (&self.list.meshes[copy.draw], copy.part.primitive);
        let is_shaded = draw.look.receives
            && !matches!(layer.pass, Pass::Fronts | Pass::Silhouettes)
            && !layer.features.has(Features::OUTLINE);
        let (shade, cascade) =
            if is_shaded { self.plan.shade_within(self.list, bounds) } else { (Features::NONE, None) };
        layer.features = layer.features | shade;
        if self.resources.gpu.is_cpu() && facet.is_finite() && early_light::is_possible(layer.features) {
            let material = &draw.model.materials[draw.model.primitives[primitive].material];
            let scale = (0..3).map(|axis| copy.matrix.col(axis).length()).fold(0.0, f64::max);
            if early_light::looks_the_same(material, facet * scale, bounds, self.plan) {
                layer.features = layer.features.without(Features::LIT) | Features::LIT_EARLY | Features::TINTED;
            }
        }
        let (call, depth) = (self.call(draw, copy, indices, layer), self.plan.view.depth_of(bounds.center));
        let order = match layer.pass {
            // Outlines go over the faces that they belong to.
            Pass::Translucent if layer.features.has(Features::OUTLINE) => f64::MAX,
            Pass::Translucent => -depth,
            // Each object marks the stencil, and then draws its rim round the marks.
            Pass::Silhouettes => f64::from(2 * self.silhouettes + u32::from(layer.features.has(Features::INFLATED))),
            _ => depth,
        };
        let ([a, b], last) = (layer.extra, cascade.unwrap_or(hue_number(draw.content)));
        self.plan.add_copy(call, order, copy.matrix, [a, b, copy.numbers.extend(last)]);
        if self.plan.output == Output::Ids {
            self.plan.surfaces.push(Surface::Mesh { draw: copy.draw, primitive, slot: 0, uvs: [[0.0; 2]; 2] });
        }
    }

    fn call(&mut self, draw: &MeshDraw, copy: &Placed, indices: Range<u32>, layer: Layer) -> u32 {
        let (&Placed { part, shape, .. }, Layer { pass, features, .. }) = (copy, layer);
        let primitive = &draw.model.primitives[part.primitive];
        let paint = draw.paint.as_ref().filter(|_| features.has(Features::PAINTED | Features::PAINTED_LATE));
        let silhouette = if pass == Pass::Silhouettes { self.silhouettes } else { 0 };
        let picture = draw.overlay.as_ref().map(|(picture, _)| picture).filter(|_| features.has(Features::OVERLAID));
        let addresses = [
            std::ptr::from_ref(primitive).addr(),
            paint.map_or(0, |paint| Arc::as_ptr(paint).addr()),
            picture.map_or(0, |picture| Arc::as_ptr(picture).addr()),
        ];
        *self.calls.entry((addresses, indices.clone(), pass, features, silhouette)).or_insert_with(|| {
            let model = upload::model(self.resources, self.plain, &draw.model);
            let material = &model.materials[primitive.material];
            let features = features | Features::GREY.when(material.is_grey && features.has(Features::TEXTURED));
            let is_indexed = matches!(shape, Shape::Triangles | Shape::Lines);
            let range = if is_indexed { indices } else { 0..primitive.vertex_count };
            let mut call = Call {
                vertices: Some((model.geometry.0.clone(), 4 * u64::from(primitive.first_word))),
                indices: is_indexed.then(|| model.geometry.1.clone()),
                paint: match picture {
                    Some(picture) => Some(upload::overlay(self.resources, picture, paint.map(|paint| &**paint))),
                    None => paint.map(|paint| upload::paint(self.resources, paint).1.clone()),
                },
                stencil_reference: if pass == Pass::Silhouettes {
                    (silhouette % 255) as u8 + 1
                } else {
                    crate::state::TILES
                },
                ..Call::new(&PROGRAM, pass, features, range).binding(material.bindings, &material.group)
            };
            (call.variant.shape, call.variant.layout) = (shape, primitive.layout);
            self.plan.add_call(call)
        })
    }
}
