//! Shapes. Those with equal finishes are drawn together: small ones and lines from one stream of triangles, and the
//! rest as instances of figures that stay on the GPU.

mod atlas;
mod calls;
mod ground_lines;
mod ground_uv;
mod ribbons;
mod sprites;
mod stream;
mod volumes;

use std::sync::{Arc, OnceLock, Weak};

use farglobe_draw::{DrawList, FigureRef, Finish, Pattern, Role, ShapeDraw, Surface};
use farglobe_geo::{OrientedBox, View};
use farglobe_memory::Claim;
use farglobe_tessellate::{Figure, Section};
use glam::{DMat3, DMat4, DVec2, DVec4};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use calls::{calls_of, pull};
use ribbons::{NEAREST, Ribbons, strands_of};
pub(super) use sprites::Sprites;
use stream::{Stream, Vertex};
use volumes::Volumes;

use super::screen::wash;
use super::{Drawable, Geometry, Resources, fractions};
use crate::frame::Placement;
use crate::pipelines::Pass;
use crate::plan::{Call, Output, Plan};
use crate::shaders::Features;

/// Of vertices. A larger figure is not worth copying in every frame.
const LARGEST_STREAMED: usize = 3000;
/// Of indices. Lavapipe can draw one batch while it sets up the next.
const FULL_BATCH: usize = 30_000;
/// With more, drapes of one `zIndex` are drawn colour by colour, not in the scene's order.
const MOST_DRAPES_IN_ORDER: usize = 400;
/// On a map, after so many changes of finish the remaining shapes are drawn finish by finish.
const MOST_STRATA: usize = 400;

/// With its figure, unless that lasts for ever.
type Kept = (Geometry, Option<Weak<(Figure, Claim)>>);

#[derive(Default)]
pub(super) struct Shapes {
    /// By the figure's address.
    kept: Mutex<FxHashMap<usize, Kept>>,
    cube: OnceLock<wgpu::Buffer>,
}

fn section_of(draw: &ShapeDraw) -> Option<&Section> {
    draw.section.filter(|_| draw.has_faces()).map(|index| &draw.figure.sections[index as usize])
}

fn is_streamed(draw: &ShapeDraw) -> bool {
    let (figure, is_own) = (&*draw.figure, matches!(draw.figure, FigureRef::Own(_)));
    is_own && !draw.is_instance && figure.vertices.len() * figure.sections.len() <= LARGEST_STREAMED
}

/// At most what a frame makes of a list's shapes and markers, on this side and on the GPU's.
pub(crate) fn bytes_to_draw(list: &DrawList) -> usize {
    const RIB: usize = 3 * (2 * size_of::<Vertex>() + 6 * size_of::<u32>());
    let bytes = |draw: &ShapeDraw| match section_of(draw) {
        Some(section) if is_streamed(draw) => {
            3 * (draw.figure.vertices.len() * size_of::<Vertex>() + 4 * section.indices.len())
        }
        Some(_) => 8 * size_of::<Placement>(),
        None => {
            // Points within a pixel of each other are merged, and few lines scribble.
            let pixels = draw.bounds.radius
                / list.view.pixel_size((list.view.depth_of(draw.bounds.center) - draw.bounds.radius).max(1e-3));
            strands_of(draw).1.map(|points| points.len().min(2 + (50.0 * pixels.min(1e9)) as usize) * RIB).sum()
        }
    };
    list.shapes.draws.iter().map(bytes).sum::<usize>() + list.shapes.sprites.len() * 2 * RIB + sprites::sign_bytes(list)
}

impl Drawable for Shapes {
    fn plan(&self, resources: &Resources, list: &DrawList, plan: &mut Plan) {
        if let Some(color) = list.shapes.unclassified.filter(|_| plan.output == Output::Color) {
            plan.push(wash(), DMat4::IDENTITY, [fractions(color), DVec4::ZERO, DVec4::ZERO]);
        }
        self.tidy();
        let (open, stream, strata, volumes) = Default::default();
        let mut planner = Planner {
            shapes: self,
            resources,
            list,
            ribbons: Ribbons::new(plan.whole),
            is_eye_outside: true,
            plan,
            stream,
            open,
            run: 0,
            strata,
            volumes,
        };
        let draws = planner.in_order();
        let streamed = draws.iter().filter(|draw| is_streamed(draw)).map(|draw| draw.figure.vertices.len() + 8);
        planner.stream.vertices.reserve(streamed.sum());
        for (rank, pair) in (0..draws.len()).map(|i| (i, &draws[i.saturating_sub(1)..=i])) {
            planner.add(pair[pair.len() - 1], pair[0], rank as f64);
        }
        planner.stream.finish(resources, planner.plan);
    }

    fn tidy(&self) {
        self.kept.lock().retain(|_, (_, figure)| figure.as_ref().is_none_or(|figure| figure.strong_count() > 0));
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Stream,
    Ribbon,
    /// A figure's address, its section, and whether it is mirrored.
    Kept(usize, Option<u32>, bool),
}

/// Where more of one finish and source can go.
#[derive(Clone, Copy)]
struct Open {
    /// A batch of the stream, or the first of the plan's calls and their number.
    first: usize,
    call_count: usize,
    settings: DVec4,
    index_count: usize,
}

struct Planner<'a> {
    shapes: &'a Shapes,
    resources: &'a Resources<'a>,
    list: &'a DrawList,
    plan: &'a mut Plan,
    stream: Stream,
    ribbons: Ribbons,
    /// Of all the translucent shapes.
    is_eye_outside: bool,
    /// The number is that of a run of draws whose order matters, or 0.
    open: FxHashMap<(&'a Finish, Source, usize), Open>,
    run: usize,
    /// For each pull: what was last drawn with it on a map, and in which run.
    strata: FxHashMap<i16, (&'a Finish, Source, usize)>,
    volumes: Volumes,
}

fn is_map(view: &View) -> bool {
    view.frustum.orthographic && view.projection.is_flat()
}

fn source_of(draw: &ShapeDraw) -> Source {
    match section_of(draw) {
        None => Source::Ribbon,
        Some(_) if is_streamed(draw) => Source::Stream,
        Some(_) => Source::Kept(
            std::ptr::from_ref(&*draw.figure).addr(),
            draw.section,
            draw.world_from_figure.matrix3.determinant() < 0.0,
        ),
    }
}

impl<'a> Planner<'a> {
    /// Those that can be seen.
    fn in_order(&mut self) -> Vec<&'a ShapeDraw> {
        let (all, view) = (&self.list.shapes.draws, self.plan.view);
        let are_many = all.iter().filter(|draw| matches!(draw.finish.role, Role::Classifying { .. })).count()
            > MOST_DRAPES_IN_ORDER;
        let mut keyed = Vec::with_capacity(all.len());
        for draw in all {
            let is_left_out = match self.plan.output {
                Output::Color => false,
                Output::Ids => self.plan.hidden.has(&self.list.shapes.owners[draw.owner as usize]),
                Output::Depth => !draw.casts,
            };
            if is_left_out {
                continue;
            }
            let [low, high] = draw.heights.map(f64::from);
            let center = draw.bounds.center
                + if high > low {
                    ground_lines::up_at(&view, draw.bounds.center) * low.midpoint(high)
                } else {
                    Default::default()
                };
            let radius = draw.bounds.radius * (1.0 + high.max(-low) / view.body().polar_radius()) + (high - low) / 2.0;
            let margin = f64::from(draw.width) * view.pixel_ratio + pull(&draw.finish).abs();
            if !self.plan.sees(&OrientedBox { center, half_axes: DMat3::IDENTITY * radius }, margin) {
                continue;
            }
            self.is_eye_outside &= !draw.finish.is_translucent || view.depth_of(center) > radius + NEAREST;
            let depth = (view.depth_of(center).max(0.0) as f32).to_bits();
            let key = match draw.finish.role {
                // What lies in one plane shows in the scene's order, which on a map is most things.
                Role::Plain => (
                    0,
                    (draw.finish.is_on_surface && !is_map(&view)).into(),
                    if view.frustum.orthographic || draw.finish.is_on_surface { 0 } else { depth.into() },
                ),
                Role::DepthFail => (1, 0, u64::from(!depth)),
                Role::Custom(state) => {
                    (2, state.order.into(), if draw.finish.is_translucent { u64::from(!depth) } else { 0 })
                }
                Role::Classifying { z_index, .. } => {
                    let color = u64::from(section_of(draw).is_none()) << 32 | u64::from(u32::from_le_bytes(draw.color));
                    (3, z_index, if are_many { color } else { 0 })
                }
            };
            keyed.push((key, draw));
        }
        keyed.sort_unstable_by_key(|&(key, draw)| (key, std::ptr::from_ref(draw)));
        keyed.into_iter().map(|(_, draw)| draw).collect()
    }

    fn add(&mut self, draw: &'a ShapeDraw, previous: &ShapeDraw, rank: f64) {
        let (source, finish, is_pick) = (source_of(draw), &draw.finish, self.plan.output == Output::Ids);
        let is_classifying = matches!(finish.role, Role::Classifying { .. });

        let is_volume = is_classifying && source != Source::Ribbon;
        let is_alone = is_volume && (is_pick || finish.pattern != Pattern::Plain || draw.color != previous.color);
        if !matches!(finish.role, Role::Plain)
            && (is_alone || *finish != previous.finish || source != source_of(previous))
        {
            self.run += 1;
            self.volumes.close_all();
        }
        let run = match finish.role {
            Role::Plain => self.stratum(draw, source),
            _ if is_volume => self.volumes.run_for(draw, &mut self.run),
            _ => self.run,
        };
        let key = (finish, source, run);
        let order = match finish.role {
            Role::Plain if !self.plan.view.frustum.orthographic && !finish.is_on_surface => {
                self.plan.view.depth_of(draw.bounds.center)
            }
            _ => rank,
        };
        let mut open = match self.open.get(&key) {
            Some(open) if open.index_count < FULL_BATCH => *open,
            _ => self.begin(draw, source, order),
        };
        let id = if is_pick { self.plan.surfaces.len() as u32 } else { u32::MAX };
        let calls = (open.first..open.first + open.call_count).map(|call| call as u32);
        match (source, section_of(draw)) {
            (Source::Stream, Some(section)) => self.stream.figure(open.first, draw, section, self.plan.view.eye, id),
            (Source::Kept(..), Some(section)) => {
                let settings = open.settings.with_z(draw.heights[0].into()).with_w(draw.heights[1].into());
                let extra = [fractions(draw.color), settings, DVec4::ZERO];
                calls.clone().for_each(|call| self.plan.add_copy(call, order, draw.world_from_figure.into(), extra));
                open.index_count += section.indices.len();
            }
            _ if is_classifying => {
                let pattern = (finish.pattern != Pattern::Plain).then_some(open.settings.x);
                ground_lines::add(self.plan, open.first as u32, order, draw, pattern);
            }
            _ => self.ribbons.add(&mut self.stream, open.first, draw, id),
        }
        if open.call_count == 0 {
            open.index_count = self.stream.batches[open.first].indices.len();
        }
        if finish.is_layered()
            && (self.plan.bare == Features::NONE || source == Source::Ribbon && self.plan.output == Output::Color)
        {
            let [left, top, right, bottom] = self.rectangle_of(draw);
            let own = if open.call_count == 0 {
                &mut self.stream.batches[open.first].calls[1]
            } else {
                &mut self.plan.calls[open.first + 1]
            };
            own.scissor = Some(own.scissor.map_or([left, top, right, bottom], |[l, t, r, b]| {
                [l.min(left), t.min(top), r.max(right), b.max(bottom)]
            }));
        }
        self.plan.surfaces.extend(is_pick.then_some(Surface::Shape { owner: draw.owner }));
        self.open.insert(key, open);
    }

    /// The run of a plain shape. On a map, one may not join an earlier batch and so slip under what came between.
    fn stratum(&mut self, draw: &'a ShapeDraw, source: Source) -> usize {
        let (view, finish) = (&self.plan.view, &draw.finish);
        if !is_map(view) || finish.is_translucent && !finish.is_on_surface {
            return 0;
        }
        let last = self.strata.entry(finish.pull).or_insert((finish, source, 0));
        if (last.0, last.1) != (finish, source) && self.run < MOST_STRATA {
            self.run += 1;
            *last = (finish, source, self.run);
        }
        last.2
    }

    fn begin(&mut self, draw: &ShapeDraw, source: Source, order: f64) -> Open {
        let (resources, finish) = (self.resources, &draw.finish);
        // A caller's own mesh may be inside out.
        let faces_eye = self.is_eye_outside && matches!(draw.figure, FigureRef::Shared(_));
        let mut calls = calls_of(finish, source == Source::Ribbon, faces_eye, resources, self.list, self.plan);
        calls.iter_mut().for_each(|call| call.order = order);
        let pattern = if finish.pattern == Pattern::Plain { 0.0 } else { self.add_pattern(draw) };
        let settings = DVec4::new(pattern, pull(finish), 0.0, 0.0);
        match (source, section_of(draw)) {
            (Source::Kept(address, _, is_mirrored), Some(section)) => {
                let mut kept = self.shapes.kept.lock();
                let (Geometry(vertices, indices), _) = kept.entry(address).or_insert_with(|| {
                    let vertices = Vec::from_iter(draw.figure.vertices.iter().map(Vertex::of));
                    let owner = if let FigureRef::Own(own) = &draw.figure { Some(Arc::downgrade(own)) } else { None };
                    (Geometry::new(resources.gpu, &vertices, &draw.figure.indices), owner)
                });
                for call in &mut calls {
                    (call.vertices, call.indices, call.range) =
                        (Some((vertices.clone(), 0)), Some(indices.clone()), section.indices.clone());
                    call.variant.features = call.variant.features | Features::MIRRORED.when(is_mirrored);
                }
            }
            (Source::Ribbon, _) if calls[0].variant.pass == Pass::Drapes => {
                let cube = self
                    .shapes
                    .cube
                    .get_or_init(|| resources.gpu.buffer(wgpu::BufferUsages::INDEX, &ground_lines::CUBE));
                (calls[0].indices, calls[0].range) = (Some(cube.clone()), 0..ground_lines::CUBE.len() as u32);
            }
            _ => return Open { first: self.stream.begin(calls, settings), call_count: 0, settings, index_count: 0 },
        }
        let open = Open { first: self.plan.calls.len(), call_count: calls.len(), settings, index_count: 0 };
        calls.into_iter().for_each(|call: Call| _ = self.plan.add_call(call));
        open
    }

    /// Its numbers, and for a drape those that take an offset from the eye to its uv.
    fn add_pattern(&mut self, draw: &ShapeDraw) -> f64 {
        let own = draw.finish.numbers.map(|bits| DVec4::from(bits.map(|number| f32::from_bits(number).into())));
        let on_ground =
            matches!(draw.finish.role, Role::Classifying { .. }).then(|| ground_uv::numbers(draw, &self.plan.view));
        self.plan.add_numbers(own.into_iter().chain(on_ground.into_iter().flatten()))
    }

    /// The part of the picture that it may touch.
    fn rectangle_of(&self, draw: &ShapeDraw) -> [u32; 4] {
        let (view, sphere) = (&self.plan.view, draw.bounds);
        if !view.frustum.orthographic && view.depth_of(sphere.center) < 1.01 * sphere.radius {
            return self.plan.scissor([DVec2::MIN, DVec2::MAX]);
        }
        let corner = |x: f64, z: f64| {
            view.pixel_of(sphere.center + view.orientation * glam::DVec3::new(x, -x, z) * sphere.radius)
        };
        let margin = f64::from(draw.width) * view.pixel_ratio + 2.0;
        self.plan.scissor([
            corner(-1.0, -1.0).min(corner(-1.0, 1.0)) - margin,
            corner(1.0, -1.0).max(corner(1.0, 1.0)) + margin,
        ])
    }
}
