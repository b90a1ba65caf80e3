// The Moon, at its true distance. The placement carries a unit sphere there.
// Its `a` points at the sun in the Moon's own axes, and its w is the number of rings; `c` is the wedge.

import package::common::frame::{frame, Placement, to_offset};
import package::common::color::working;
import package::common::grid::{grid_point, on_sphere, TAU};

@group(1) @binding(0) var albedo: texture_2d<f32>;
@group(1) @binding(1) var albedo_sampler: sampler;

struct Between {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) sunward: f32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, placement: Placement) -> Between {
    let uv = grid_point(index, placement.c.xy).yx / vec2f(1.0, placement.a.w);
    let normal = on_sphere(uv.y * TAU / 2.0, uv.x + 0.5);
    let offset = to_offset(placement, vec4f(normal, 1.0));
    return Between(frame.clip_from_offset * vec4f(offset, 1.0), uv, dot(normal, placement.a.xyz));
}

@fragment
fn fragment(in: Between) -> @location(0) vec4f {
    // The mosaic's contrast is stretched well beyond what the eye sees.
    let grey = textureSample(albedo, albedo_sampler, in.uv).r * 0.6 + 0.24;
    return vec4f(working(vec3f(grey)) * max(in.sunward, 0.0), 1.0);
}
