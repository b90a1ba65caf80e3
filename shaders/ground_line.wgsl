// One stretch of a line on the ground: a box round it, which colours what was drawn within the line's width.
// Its placement takes the cube from -1 to 1 to that box, with x along the line and z up.
//   a: the colour.
//   b: half its length, and half its width in pixels; how its start and its end slant.
//   c: where its pattern is among the numbers; where `uv.x` and `uv.z` at either end are; the Earth's curvature.

import package::common::frame::{frame, numbers, Placement, to_offset, metres_per_pixel};
import package::common::touch::touch;
import package::common::color::working;
import package::common::depth::{earlier_offset, earlier_face};
import package::common::pattern::pattern;

struct Between {
    @builtin(position) clip: vec4f,
    // Planes: the distances along, across and up from its middle.
    @location(1) @interpolate(flat) along: vec4f,
    @location(2) @interpolate(flat) across: vec4f,
    @location(3) @interpolate(flat) up: vec4f,
    @location(4) @interpolate(flat) color: vec4f,
    @location(5) @interpolate(flat) size: vec4f,
    @location(6) @interpolate(flat) more: vec4f,
}

fn plane(placement: Placement, axis: vec4f) -> vec4f {
    let normal = normalize(to_offset(placement, axis));
    return vec4f(normal, -dot(normal, to_offset(placement, vec4f(0.0, 0.0, 0.0, 1.0))));
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, placement: Placement) -> Between {
    let corner = vec3f(vec3u(index, index >> 1u, index >> 2u) & vec3u(1u)) * 2.0 - 1.0;
    let offset = to_offset(placement, vec4f(corner, 1.0));
    return Between(
        frame.clip_from_offset * vec4f(offset, 1.0),
        plane(placement, vec4f(1.0, 0.0, 0.0, 0.0)),
        plane(placement, vec4f(0.0, 1.0, 0.0, 0.0)),
        plane(placement, vec4f(0.0, 0.0, 1.0, 0.0)),
        placement.a,
        placement.b,
        placement.c,
    );
}

struct Fragment {
    @if(IDS) @location(0) touch: vec4u,
    @if(!IDS) @location(0) color: vec4f,
}

@fragment
fn fragment(in: Between) -> Fragment {
    let ground = vec4f(earlier_offset(in.clip.xy), 1.0);
    let at = ground * mat3x4f(in.along, in.across, in.up);
    let pixel = metres_per_pixel(ground.xyz);
    let half = in.size.x * (1.0 + at.z * in.more.z) + 0.01 * pixel;
    let aside = at.y / (pixel * in.size.y);
    var color = in.color;
    @if(PATTERNED) {
        let ends = numbers[u32(in.more.y)];
        let along = mix(ends.xy, ends.zw, 0.5 + 0.5 * at.x / half);
        let uv = vec3f(along.x, 0.5 + 0.5 * aside, along.y);
        color = pattern(color, numbers[u32(in.more.x)], numbers[u32(in.more.x) + 1u], uv, vec4f(0.5 / in.size.y));
    }
    if abs(aside) > 1.0 || at.x < at.y * in.size.z - half || at.x > at.y * in.size.w + half {
        discard;
    }
    @if(IDS) return Fragment(touch(u32(in.more.w), 0u, ground.xyz, earlier_face(in.clip.xy), vec3f(0.0)).texel);
    @if(!IDS) return Fragment(vec4f(working(color.rgb) * color.a, color.a));
}
