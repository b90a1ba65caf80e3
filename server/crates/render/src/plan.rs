//! The calls of one frame, and the order in which they are drawn.

use std::ops::Range;

use farglobe_draw::{Bare, DrawList, Hidden, Role, Surface, fog_cover};
use farglobe_geo::{OrientedBox, SidePlanes, View, Volume};
use farglobe_protocol::frame::PassName;
use glam::{DMat4, DVec2, DVec3, DVec4, Vec4};

use crate::frame::Placement;
use crate::pipelines::{Bindings, Pass, Program, Shape, Variant};
use crate::shaders::Features;
use crate::shadows::Cast;

/// Also in `shaders/common/air.wgsl`.
pub(crate) const AIR_THICKNESS: f64 = 111e3;
/// The first numbers are kept for these, since an alpha channel has to name them.
const MAX_EYE_DOMES: usize = 255;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Output {
    Color,
    Ids,
    /// Of what casts shadows, as the light sees it.
    Depth,
}

/// All about a draw but where it is. Copies of one call are drawn as instances.
#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) program: &'static Program,
    pub(crate) variant: Variant,
    /// Within its pass, lower is drawn first.
    pub(crate) order: f64,
    pub(crate) bind_group: Option<wgpu::BindGroup>,
    pub(crate) paint: Option<wgpu::BindGroup>,
    /// With the byte at which they begin.
    pub(crate) vertices: Option<(wgpu::Buffer, u64)>,
    pub(crate) indices: Option<wgpu::Buffer>,
    pub(crate) range: Range<u32>,
    pub(crate) stencil_reference: u8,
    /// Left, top, right and bottom.
    pub(crate) scissor: Option<[u32; 4]>,
    /// In a row of rays: the pixel that its whole view is drawn to, and that view's own frame.
    pub(crate) seat: Option<(u32, wgpu::BindGroup)>,
}

impl Call {
    pub(crate) fn new(program: &'static Program, pass: Pass, features: Features, range: Range<u32>) -> Self {
        let (order, bind_group, paint, vertices, indices, stencil_reference, scissor, seat) = Default::default();
        let variant = Variant { pass, features, ..Variant::default() };
        Self { program, variant, order, bind_group, paint, vertices, indices, range, stencil_reference, scissor, seat }
    }

    pub(crate) fn binding(self, bindings: Bindings, group: &wgpu::BindGroup) -> Self {
        Self { variant: Variant { bindings: Some(bindings), ..self.variant }, bind_group: Some(group.clone()), ..self }
    }

    /// About as many as the indices of triangles that cost the same to set up.
    pub(crate) fn weight(&self) -> u64 {
        self.range.len() as u64
            * match self.variant.shape {
                Shape::Triangles | Shape::Lines => 1,
                Shape::Points => 3,
                Shape::Squares => 6,
            }
    }
}

struct Copy {
    call: u32,
    order: f64,
    placement: Placement,
}

/// A call, and a run of placements.
pub(crate) type Draw<'a> = (&'a Call, Range<u32>);

pub(crate) struct Plan {
    pub(crate) view: View,
    /// The view of which that is a part, for what has to run on from one part to the next.
    pub(crate) whole: View,
    pub(crate) sides: SidePlanes,
    /// At the eye.
    pub(crate) up: DVec3,
    pub(crate) output: Output,
    /// `IN_AIR` or nothing, for whatever scatters light.
    pub(crate) in_air: Features,
    /// What surfaces are drawn with when only their shape counts; nothing when their materials do.
    pub(crate) bare: Features,
    /// `WIREFRAME` or nothing, for surfaces.
    pub(crate) wires: Features,
    pub(crate) shadows: Option<Cast>,
    pub(crate) hidden: Hidden,
    pub(crate) is_layered: bool,
    /// `HDR` or nothing. Every call has it.
    pub(crate) range: Features,
    passes: Option<Vec<PassName>>,
    colors_draws: bool,
    pub(crate) samples: u32,
    pub(crate) may_scatter: bool,
    /// `GROUND` if anything is classified.
    pub(crate) ground: Features,
    /// Of opaque things that are not ground.
    pub(crate) objects_pass: Pass,
    pub(crate) calls: Vec<Call>,
    copies: Vec<Copy>,
    /// In the id pass, what each id stands for.
    pub(crate) surfaces: Vec<Surface>,
    /// What shaders read by index: poses, clipping and eye-dome settings.
    pub(crate) numbers: Vec<Vec4>,
    eye_domes: usize,
    /// The nearest and the farthest of what was seen, which an orthographic view's depth has to span.
    depths: [f64; 2],
    /// If it has to be another plan's.
    pub(crate) fixed_depths: Option<[f64; 2]>,
    /// If this is set, it grows to the corners of all that is seen.
    pub(crate) covered: Option<[DVec2; 2]>,
}

impl Plan {
    pub(crate) fn new(list: &DrawList, view: View, output: Output) -> Self {
        let any = |is: fn(Role) -> bool| list.shapes.draws.iter().any(|draw| is(draw.finish.role));
        let classifies = list.shapes.unclassified.is_some() || any(|role| matches!(role, Role::Classifying { .. }));
        let is_color = output == Output::Color;
        let are_late =
            classifies || list.passes.is_some() || any(|role| matches!(role, Role::Custom(state) if state.order < 0));
        let in_air = Features::IN_AIR.when(view.place().height < AIR_THICKNESS);
        let bare = match list.bare {
            _ if !is_color => Features::IDS,
            None => Features::NONE,
            Some(bare) => {
                Features::IDS
                    | Features::BARE
                    | match bare {
                        Bare::Flat(_) => Features::NONE,
                        Bare::Clay(_) => Features::CLAY,
                        Bare::Normals => Features::BY_NORMAL,
                        Bare::TileColors | Bare::DrawColors => Features::CLAY | Features::BY_ID,
                        Bare::DepthColors => Features::CLAY | Features::BY_DEPTH,
                    }
            }
        };
        let (calls, copies, surfaces, eye_domes, shadows, hidden, fixed_depths, covered) = Default::default();
        // The very first is a clipping that cuts nothing.
        let numbers = vec![Vec4::ZERO; 1 + MAX_EYE_DOMES];
        Self {
            in_air,
            bare,
            wires: Features::WIREFRAME.when(is_color && list.is_wireframe),
            shadows,
            hidden,
            is_layered: list.is_layered(),
            range: Features::HDR.when(is_color && list.hdr.is_some()),
            passes: list.passes.clone().filter(|_| output != Output::Depth),
            colors_draws: list.bare == Some(Bare::DrawColors),
            fixed_depths,
            covered,
            samples: 1,
            may_scatter: false,
            ground: Features::GROUND.when(classifies && output != Output::Depth),
            objects_pass: if are_late { Pass::Objects } else { Pass::Tiles },
            view,
            whole: if view == list.view { *list.whole_view() } else { view },
            sides: view.side_planes(),
            up: view.projection.world_from_local(view.place()).z_axis,
            output,
            calls,
            copies,
            surfaces,
            numbers,
            eye_domes,
            depths: [f64::MAX, 0.0],
        }
    }

    /// For steps that work on a finished picture.
    pub(crate) fn of_screen(list: &DrawList) -> Self {
        Self { range: Features::NONE, passes: None, colors_draws: false, ..Self::new(list, list.view, Output::Color) }
    }

    /// Whatever is drawn with a depth asks this first.
    pub(crate) fn sees(&mut self, bounds: &OrientedBox, margin: f64) -> bool {
        let (middle, reach) = (self.view.depth_of(bounds.center), bounds.reach(self.view.forward()));
        let metres = margin * self.view.pixel_size(middle + reach);
        let is_seen = self.sides.may_see_within(&Volume::Box(*bounds), metres);
        if is_seen {
            self.depths = [self.depths[0].min(middle - reach - metres), self.depths[1].max(middle + reach)];
            if let Some([min, max]) = self.covered {
                let [low, high] = self.corners_of(bounds);
                self.covered = Some([min.min(low - margin), max.max(high + margin)]);
            }
        }
        is_seen
    }

    /// In pixels. They are the whole picture's if the box reaches behind the eye.
    pub(crate) fn corners_of(&self, bounds: &OrientedBox) -> [DVec2; 2] {
        let view = &self.view;
        if !view.frustum.orthographic && view.depth_of(bounds.center) <= 1.001 * bounds.reach(view.forward()) {
            return [DVec2::ZERO, view.size.map(f64::from).into()];
        }
        let side = |corner: u32| DVec3::from([0, 1, 2].map(|axis| f64::from(corner >> axis & 1) * 2.0 - 1.0));
        let pixels = (0..8).map(|corner| view.pixel_of(bounds.center + bounds.half_axes * side(corner)));
        pixels.fold([DVec2::MAX, DVec2::MIN], |[min, max], pixel| [min.min(pixel), max.max(pixel)])
    }

    /// Keeps its calls within a scissor.
    pub(crate) fn confine(&mut self, whole @ [left, top, right, bottom]: [u32; 4]) {
        for call in &mut self.calls {
            let [l, t, r, b] = call.scissor.unwrap_or(whole);
            call.scissor =
                Some([l.clamp(left, right), t.clamp(top, bottom), r.clamp(left, right), b.clamp(top, bottom)]);
        }
    }

    pub(crate) fn depths(&self) -> [f64; 2] {
        let (near, far) = (self.depths[0], self.depths[1].min(self.view.far));
        let margin = 1.0 + far * 1e-5;
        self.fixed_depths.unwrap_or([(near.min(far) - margin).max(0.0), far + margin])
    }

    /// For what receives shadows, and comes as near as `depth`.
    pub(crate) fn shade(&self, list: &DrawList, depth: f64) -> Features {
        let shadows = list.shadows.filter(|shadows| self.shadows.is_some() && depth < shadows.distance);
        shadows.map_or(Features::NONE, |shadows| Features::SHADOWED | Features::SOFT.when(shadows.is_soft))
    }

    /// The same, and the cascade of something that needs only one.
    pub(crate) fn shade_within(&self, list: &DrawList, bounds: &OrientedBox) -> (Features, Option<f64>) {
        let depth = self.view.depth_of(bounds.center) - bounds.reach(self.view.forward());
        let shade = self.shade(list, depth);
        let cast = self.shadows.as_ref().filter(|_| shade != Features::NONE && self.bare == Features::NONE);
        let cascade = cast.and_then(|cast| cast.single_cascade(bounds, depth));
        (shade | Features::ONE_CASCADE.when(cascade.is_some()), cascade.map(|index| index as f64))
    }

    /// Where to draw what has depths of its own within a pixel. Ask once translucent faces have been planned.
    pub(crate) fn parts(&self) -> Vec<(Pass, Features)> {
        let beyond = self.has(Pass::Fronts).then_some((Pass::Beyond, Features::PARTED | Features::BEYOND));
        beyond.into_iter().chain([(Pass::Before, Features::PARTED)]).collect()
    }

    /// As in CesiumJS, fog too thin to notice is left out.
    pub(crate) fn fog(&self, list: &DrawList, distance: f64) -> Features {
        (Features::FOG | self.in_air).when(list.fog_density > 0.0 && fog_cover(distance, list.fog_density) > 1e-3)
    }

    /// What there is in the picture of the rectangle between two corners.
    pub(crate) fn scissor(&self, [min, max]: [DVec2; 2]) -> [u32; 4] {
        let within = |corner: DVec2| corner.as_uvec2().min(self.view.size.into());
        let (min, max) = (within(min), within(max.ceil().max(min)));
        [min.x, min.y, max.x, max.y]
    }

    /// Gives where they begin.
    pub(crate) fn add_numbers(&mut self, numbers: impl IntoIterator<Item = DVec4>) -> f64 {
        let first = self.numbers.len();
        self.numbers.extend(numbers.into_iter().map(|row| row.as_vec4()));
        first as f64
    }

    /// Gives the alpha that names these settings.
    pub(crate) fn add_eye_dome(&mut self, strength: f64, radius: f64) -> f64 {
        let settings = DVec4::new(strength, radius, 0.0, 0.0).as_vec4();
        let known = self.numbers[1..=self.eye_domes].iter().position(|other| *other == settings);
        let index = known.map_or((self.eye_domes + 1).min(MAX_EYE_DOMES), |position| position + 1);
        (self.eye_domes, self.numbers[index]) = (self.eye_domes.max(index), settings);
        index as f64 / 255.0
    }

    pub(crate) fn add_call(&mut self, mut call: Call) -> u32 {
        call.variant.features = call.variant.features | self.range;
        self.calls.push(Call { order: f64::MAX, ..call });
        self.calls.len() as u32 - 1
    }

    /// In the id pass, the very last of `extra` becomes the copy's id: that of the next entry of `surfaces`.
    pub(crate) fn add_copy(&mut self, call: u32, order: f64, world_from_local: DMat4, mut extra: [DVec4; 3]) {
        let name = self.calls[call as usize].variant.pass.name();
        if self.passes.as_ref().is_some_and(|shown| !shown.contains(&name)) {
            return;
        }
        match self.output {
            Output::Ids => extra[2].w = self.surfaces.len() as f64,
            _ if self.colors_draws => extra[2].w = call.into(),
            _ => {}
        }
        let first = &mut self.calls[call as usize].order;
        *first = first.min(order);
        self.copies.push(Copy { call, order, placement: Placement::new(&self.view, world_from_local, extra) });
    }

    /// A call with one copy.
    pub(crate) fn push(&mut self, call: Call, world_from_local: DMat4, extra: [DVec4; 3]) {
        let order = call.order;
        let call = self.add_call(call);
        self.add_copy(call, order, world_from_local, extra);
    }

    /// Takes over another plan's calls and their copies.
    pub(crate) fn absorb(&mut self, other: &mut Self) {
        let first = self.calls.len() as u32;
        self.copies.extend(other.copies.drain(..).map(|copy| Copy { call: first + copy.call, ..copy }));
        self.calls.append(&mut other.calls);
    }

    pub(crate) fn has(&self, pass: Pass) -> bool {
        self.calls.iter().any(|call| call.variant.pass == pass)
    }

    /// What is of equal order keeps the order in which it was added.
    pub(crate) fn sorted(&self) -> (Vec<Draw<'_>>, Vec<Placement>) {
        let key = |(copy, index): (&Copy, u32)| {
            let call = &self.calls[copy.call as usize];
            // Blending needs every copy in its place; otherwise a call's copies stay together.
            let order = if call.variant.pass == Pass::Translucent { copy.order } else { call.order };
            (call.variant.pass, order, copy.call, copy.order as f32, index)
        };
        let mut keys: Vec<_> = self.copies.iter().zip(0..).map(key).collect();
        keys.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2)).then(a.3.total_cmp(&b.3)).then(a.4.cmp(&b.4))
        });
        let (mut draws, mut end) = (Vec::new(), 0);
        // Squares are instances already.
        for run in keys.chunk_by(|a, b| a.2 == b.2 && self.calls[a.2 as usize].variant.shape != Shape::Squares) {
            end += run.len() as u32;
            draws.push((&self.calls[run[0].2 as usize], end - run.len() as u32..end));
        }
        (draws, keys.iter().map(|key| self.copies[key.4 as usize].placement).collect())
    }
}
