// Voxels. A ray goes from one face of a cell to the next, and never past one: where faces are curved it takes the
// longest step that is sure to fall short, and two or three such steps get there.

import package::common::frame::{frame, numbers, Placement};
import package::common::color::working;
import package::common::depth::{NEAR, own_span};
import package::common::touch::touch;
import package::voxels::shape::{settings, volume, locate};
import package::voxels::cells::{leaf_at, cell_at, slot_of};

const FAR = 1e30;
// More than the longest way through the largest grid.
const MAX_STEPS = 10000;
const NEARLY_OPAQUE = 0.002;

struct Between {
    @builtin(position) clip: vec4f,
    @if(IDS) @location(0) @interpolate(flat) id: u32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, placement: Placement) -> Between {
    let clip = vec4f(vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
    @if(IDS) return Between(clip, u32(placement.c.w));
    @if(!IDS) return Between(clip);
}

// One step along it is one metre of depth.
struct Ray {
    origin: vec3f,
    direction: vec3f,
}

fn ray_through(pixel: vec2f) -> Ray {
    let lens = frame.lens.xy + pixel * frame.lens.zw;
    let aside = frame.right * lens.x + cross(frame.right, frame.forward) * lens.y;
    return Ray(aside * (1.0 - frame.perspective), frame.forward + aside * frame.perspective);
}

fn carried(ray: Ray, matrix: mat3x4f) -> Ray {
    return Ray(vec4f(ray.origin, 1.0) * matrix, vec4f(ray.direction, 0.0) * matrix);
}

fn least(three: vec3f) -> f32 {
    return min(min(three.x, three.y), three.z);
}

fn span_in_bounds(ray: Ray) -> vec2f {
    let inner = carried(ray, volume.bounds_from_offset);
    let pace = 1.0 / select(inner.direction, vec3f(1e-20), abs(inner.direction) < vec3f(1e-20));
    let middle = -inner.origin * pace;
    return vec2f(-least(abs(pace) - middle), least(abs(pace) + middle)) * vec2f(1.0 - 2e-6, 1.0 + 2e-6);
}

// The stretch of a ray that is kept by every plane or, unless any one of them cuts, behind every plane.
struct Stretch {
    span: vec2f,
    // Of the plane at which what is kept begins.
    normal: vec3f,
}

fn stretch_between_planes(ray: Ray) -> Stretch {
    let side = volume.planes.z * 2.0 - 1.0;
    var stretch = Stretch(vec2f(-FAR, FAR), vec3f(0.0));
    for (var i = 0.0; i < volume.planes.y; i += 1.0) {
        let plane = numbers[u32(volume.planes.x + i)] * side;
        let rate = dot(plane.xyz, ray.direction);
        let depth = -dot(plane, vec4f(ray.origin, 1.0)) / select(rate, 1e-18, abs(rate) < 1e-18);
        let is_entry = rate > -1e-18;
        if select(stretch.span.y - depth, depth - stretch.span.x, is_entry) > 0.0 {
            stretch.span = select(vec2f(stretch.span.x, depth), vec2f(depth, stretch.span.y), is_entry);
            stretch.normal = select(stretch.normal, plane.xyz, is_entry == (side > 0.0));
        }
    }
    return stretch;
}

// The least time in which each gap can be closed.
fn times(gaps: vec3f, rates: vec3f, bends: vec3f) -> vec3f {
    @if(CYLINDER || REGION || MERCATOR) return 2.0 * gaps / max(rates + sqrt(rates * rates + 2.0 * bends * gaps), vec3f(1e-25));
    @if(!(CYLINDER || REGION || MERCATOR)) return gaps / max(rates, vec3f(1e-25));
}

// The axis that goes round is brought within one turn.
fn wound(fractions: vec3f) -> vec3f {
    let turns = volume.turn * floor(fractions / volume.turn);
    @if(REGION) return fractions - vec3f(turns.x, 0.0, 0.0);
    @if(CYLINDER && !REGION) return fractions - vec3f(0.0, turns.y, 0.0);
    @if(!CYLINDER && !REGION) return fractions;
}

struct March {
    // Premultiplied.
    color: vec4f,
    // The cell at which it stopped: a solid one or, for ids, the first that shows. The depth is negative if none.
    depth: f32,
    normal: vec3f,
    solid: vec3f,
    slot: u32,
}

fn march(ray: Ray, limits: vec2f) -> March {
    var span = span_in_bounds(ray);
    span = vec2f(max(span.x, limits.x), min(span.y, limits.y));
    var hole = vec2f(FAR);
    // Which face was crossed last: one of the three axes' or, with none of them, this one.
    var face = vec3f(0.0);
    var other_face = ray.direction;
    @if(CLIPPED) {
        let stretch = stretch_between_planes(ray);
        if volume.planes.z == 1.0 {
            other_face = select(other_face, stretch.normal, stretch.span.x > span.x);
            span = vec2f(max(span.x, stretch.span.x), min(span.y, stretch.span.y));
        } else if stretch.span.x < stretch.span.y && stretch.span.y > span.x {
            other_face = stretch.normal;
            hole = stretch.span - span.x;
        }
    }
    // From here on depth counts from where the span begins, which keeps its digits.
    var local = carried(ray, volume.local_from_offset);
    local.origin += local.direction * span.x;
    let end = span.y - span.x;
    let thickness = length(ray.direction) / volume.opacity_distance;

    var found = March(vec4f(0.0), -1.0, vec3f(0.0), vec3f(0.0), 0u);
    var leaf = leaf_at(vec3f(0.0));
    var depth = 0.0;
    var clarity = 1.0;
    for (var i = 0; i < MAX_STEPS; i++) {
        @if(CLIPPED) if depth >= hole.x && depth < hole.y {
            depth = hole.y;
            face = vec3f(0.0);
        }
        if depth >= end || clarity < NEARLY_OPAQUE {
            break;
        }
        let spot = locate(local.origin + local.direction * depth, local.direction);
        let fractions = wound(spot.fractions);
        var window = mat2x3f(volume.window_start, volume.window_size);
        // A window that goes on round takes in the gap between the shape's ends.
        @if(CYLINDER || REGION) if any(fractions > vec3f(1.0)) {
            window = mat2x3f(vec3f(0.0), vec3f(1.0));
        }
        let within = wound(fractions - window[0]);
        let is_before = within < vec3f(0.0);
        let is_past = within > window[1];
        let is_outside = any(is_before | is_past);

        let inner = clamp(fractions, vec3f(0.0), vec3f(0.99999994));
        @if(TILED) if !is_outside && any((inner < leaf.start) | (inner >= leaf.end)) {
            leaf = leaf_at(inner);
        }
        let cell = cell_at(inner, leaf);
        let alpha = select(cell.color.a, 0.0, is_outside);
        @if(IDS) let stops = alpha > 0.0;
        @if(!IDS) let stops = alpha == 1.0;
        if stops {
            found.depth = span.x + depth;
            found.solid = cell.color.rgb;
            @if(IDS) { found.slot = slot_of(cell.index, leaf); }
            break;
        }

        // From outside it must close every gap, and from inside any one.
        var way_on = -within;
        @if(REGION) { way_on.x += volume.turn; }
        @if(CYLINDER && !REGION) { way_on.y += volume.turn; }
        let gap_behind = select(vec3f(1e9), within - window[1], is_past);
        let gap_ahead = select(vec3f(1e9), way_on, way_on >= vec3f(0.0));
        let margin = volume.noise + min(4e-3 / leaf.across, vec3f(5e-5));
        let behind = margin + max(select(min(cell.behind, within), gap_behind, is_outside), vec3f(0.0));
        let ahead = margin + max(select(min(cell.ahead, window[1] - within), gap_ahead, is_outside), vec3f(0.0));
        let rates = local.direction * spot.gradients;
        let each = min(times(behind, -rates, spot.bends), times(ahead, rates, spot.bends));
        let to_face = select(least(each), -least(select(vec3f(0.0), -each, is_before | is_past)), is_outside);
        face = select(vec3f(0.0), vec3f(1.0), each == vec3f(to_face));
        var next = min(depth + max(min(to_face, spot.reach), depth * 3e-7), end);
        @if(CLIPPED) { next = min(next, select(FAR, hole.x, depth < hole.x)); }
        @if(!IDS) {
            let stopped = clarity * (1.0 - exp2(log2(1.0 - alpha) * (next - depth) * thickness));
            found.color += vec4f(working(cell.color.rgb), 1.0) * select(0.0, stopped, alpha > 0.0);
            clarity = 1.0 - found.color.a;
        }
        depth = next;
    }
    let gradients = locate(local.origin + local.direction * depth, local.direction).gradients;
    let crossed = (volume.local_from_offset * (gradients * face)).xyz;
    let normal = select(other_face, crossed / max(-least(-abs(crossed)), 1e-30), any(crossed != vec3f(0.0)));
    found.normal = normalize(normal) * select(1.0, -1.0, dot(normal, ray.direction) > 0.0);
    return found;
}

struct Surface {
    @if(IDS) @location(0) texel: vec4u,
    @if(!IDS) @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

fn solid_color(found: March, ray: Ray) -> vec4f {
    let light = 1.0 - volume.shading * (1.0 + dot(found.normal, normalize(ray.direction)));
    return vec4f(working(found.solid * light), 1.0);
}

// Ids, or with `MASK` the solid cells alone.
@if(IDS || MASK) @fragment
fn fragment(in: Between) -> Surface {
    volume = settings;
    let ray = ray_through(in.clip.xy);
    let found = march(ray, vec2f(NEAR * frame.perspective, FAR));
    if found.depth < 0.0 {
        discard;
    }
    let offset = ray.origin + ray.direction * found.depth;
    let clip = frame.clip_from_offset * vec4f(offset, 1.0);
    @if(!IDS) let texel = solid_color(found, ray);
    @if(IDS && !BARE) let texel = touch(in.id, found.slot, offset, found.normal, vec3f(0.0)).texel;
    // An override material leaves voxels alone.
    @if(IDS && BARE) let texel = vec4u(0u);
    return Surface(texel, saturate(clip.z / clip.w));
}

@if(!IDS && !MASK) @fragment
fn fragment(in: Between) -> @location(0) vec4f {
    volume = settings;
    let ray = ray_through(in.clip.xy);
    let found = march(ray, own_span(in.clip.xy));
    return found.color + select(vec4f(0.0), solid_color(found, ray) * (1.0 - found.color.a), found.depth >= 0.0);
}
