//! From a finish to the calls that draw it.

use farglobe_draw::{DrawList, Finish, Pattern, Role};
use farglobe_formats::{Sampler, Wrap};
use farglobe_protocol::object::Winding;
use glam::DVec2;
use wgpu::VertexFormat::Snorm8x4;

use super::stream::Vertex;
use crate::drawables::Resources;
use crate::pipelines::{Bindings, Pass, Program};
use crate::plan::{Call, Output, Plan};
use crate::shaders::Features as F;
use crate::state::State;
use crate::textures::upload;

static SHAPE: Program = Program { shader: "shape", vertex: |_| Vertex::attributes(Snorm8x4) };
static GROUND_LINE: Program = Program::without_vertices("ground_line");

/// In pixels, towards the eye. What shows where it is hidden must not be hidden by itself.
pub(super) fn pull(finish: &Finish) -> f64 {
    f64::from(finish.pull)
        + match finish.role {
            Role::Plain => 0.0,
            Role::Custom(state) => -f64::from(state.depth_bias),
            Role::DepthFail => 1.0,
            Role::Classifying { .. } => return 0.0,
        }
}

fn pattern_features(pattern: Pattern) -> F {
    F::PATTERNED
        | match pattern {
            Pattern::Plain => return F::NONE,
            Pattern::Image => F::TEXTURED,
            Pattern::Grid => F::GRID,
            Pattern::Stripe => F::STRIPES,
            Pattern::Checkerboard => F::CHECKERS,
            Pattern::Dash => F::DASHES,
            Pattern::Arrow => F::ARROW,
            Pattern::Glow => F::GLOW,
            Pattern::Outline => F::BORDERED,
        }
}

/// They lack their geometry and their order. With `faces_eye`, the nearest face of a closed shape is a front.
pub(super) fn calls_of(
    finish: &Finish,
    is_line: bool,
    faces_eye: bool,
    resources: &Resources,
    list: &DrawList,
    plan: &Plan,
) -> Vec<Call> {
    let is_surface = !is_line && matches!(finish.role, Role::Plain | Role::Custom(_));
    let bare = plan.bare.when(is_surface || plan.output != Output::Color);
    let (is_color, is_casting) = (bare == F::NONE, plan.output == Output::Depth);
    let form = bare
        | F::FLAT.when(plan.view.projection.is_flat())
        | F::PULLED.when(pull(finish) != 0.0 && !is_casting)
        | plan.wires.when(is_surface);
    let shade = plan.shade(list, 0.0).when(finish.receives && !is_line);
    let normals = F::NORMALS.when(is_surface && !is_casting && (!is_color || finish.is_lit && shade != F::NONE));
    let pattern = (pattern_features(finish.pattern) | F::RIBBON.when(is_line)).when(is_color);
    let is_patterned = pattern.has(F::PATTERNED);
    let has_gaps = finish.is_translucent || f32::from_bits(finish.numbers[0][3]) < 1.0;
    let masked = (pattern | F::MASK).when(is_patterned && has_gaps);
    let shaded = form
        | pattern
        | masked
        | normals
        | shade.when(is_surface)
        | (F::LIT | F::OPEN.when(!finish.is_closed)).when(finish.is_lit && is_color);
    let picture = finish.texture.as_ref().filter(|_| is_color).map(|texture| {
        let wrap = [0, 1].map(|i| if f32::from_bits(finish.numbers[1][i]) > 1.0 { Wrap::Repeat } else { Wrap::Clamp });
        let view = texture.0.mipmaps.uploaded(|mipmaps| upload(resources.gpu, &mipmaps));
        resources.bind_sampled(view, Sampler { wrap, ..Sampler::CLAMPED_MIPMAPS })
    });
    let call = |program, pass, features: F, (state, stencil_reference): (State, u8)| {
        let mut call = Call { stencil_reference, ..Call::new(program, pass, features, 0..0) };
        call.variant.state = Some(if is_color { state } else { State { blend: None, ..state } });
        match picture.as_ref().filter(|_| features.has(F::TEXTURED)) {
            Some(group) => call.binding(Bindings::Picture, group),
            None => call,
        }
    };
    let shows_its_front = finish.is_closed && faces_eye && masked == F::NONE;
    match if is_casting { Role::Plain } else { finish.role } {
        Role::Plain if finish.is_translucent && is_color && finish.is_on_surface => {
            vec![call(&SHAPE, Pass::Surface, shaded | F::BLEND, (State::BLENDED, 0))]
        }
        Role::Plain if finish.is_translucent && is_color => vec![
            call(
                &SHAPE,
                Pass::Fronts,
                form | masked | F::UNSEEN.when(masked == F::NONE),
                (State::OPAQUE.culling(shows_its_front), 0),
            ),
            call(&SHAPE, Pass::Layers, shaded | F::LAYERED, (State::SUMMED, 0)),
        ],
        Role::Plain => vec![call(
            &SHAPE,
            plan.objects_pass,
            shaded,
            (State::OPAQUE.culling(finish.is_closed && !finish.is_translucent), 0),
        )],
        Role::DepthFail => {
            vec![call(&SHAPE, Pass::Hidden, shaded | F::BLEND, (State::HIDDEN.culling(finish.is_closed), 0))]
        }
        Role::Custom(own) => {
            let (mut state, reference) = State::custom(&own, finish.is_closed, finish.is_translucent);
            let features = shaded
                | F::BLEND.when(state.blend.is_some())
                | F::REWOUND.when(own.front_face == Winding::Cw)
                | (F::COVERAGE | F::SAMPLED.when(plan.samples > 1)).when(own.alpha_to_coverage);
            // A ribbon has no back, and an id is written whole or not at all.
            state.cull = state.cull.filter(|_| !is_line);
            state.colors = if is_color || state.colors.is_empty() { state.colors } else { wgpu::ColorWrites::ALL };
            let scissor = own.scissor.map(|sides| {
                let [left, top, width, height] = sides.map(|side| f64::from(side) * list.view.pixel_ratio);
                let corners = [DVec2::new(left, top), DVec2::new(left + width, top + height)];
                plan.scissor(corners.map(|corner| plan.view.pixel_of(list.whole_view().ray(corner).at(1e3)).round()))
            });
            vec![Call {
                scissor,
                ..call(&SHAPE, if own.order < 0 { Pass::Early } else { Pass::Custom }, features, (state, reference))
            }]
        }
        Role::Classifying { target, .. } if is_line => {
            vec![call(
                &GROUND_LINE,
                Pass::Drapes,
                F::ON_GROUND | pattern | F::IDS.when(!is_color),
                State::probing(target),
            )]
        }
        Role::Classifying { target, is_drape, .. } => {
            let form = form | F::DRAPED.when(is_drape);
            let ground =
                F::ON_GROUND.when(!is_color || is_drape && (is_patterned || shade != F::NONE)) | shade.when(is_drape);
            vec![
                call(&SHAPE, Pass::Drapes, form | F::UNSEEN, State::counting(target)),
                call(&SHAPE, Pass::Drapes, form | pattern | ground | F::BLEND, State::covering()),
            ]
        }
    }
}
