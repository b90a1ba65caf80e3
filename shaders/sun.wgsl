// The sun's disc in a glow with six faint rays. The placement's z points at the sun, and its x and y are one
// solar radius long.

import package::common::frame::{Placement, to_offset, clip_at_infinity};
import package::common::color::working;

const GLOW_RADII = 8.5;

struct Between {
    @builtin(position) clip: vec4f,
    // In solar radii.
    @location(0) within: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, placement: Placement) -> Between {
    let within = (vec2f(f32(index == 1u), f32(index == 2u)) * 4.0 - 1.0) * GLOW_RADII;
    return Between(clip_at_infinity(to_offset(placement, vec4f(within, 1.0, 0.0))), within);
}

@fragment
fn fragment(in: Between) -> @location(0) vec4f {
    let radius = length(in.within);
    let disc = saturate((1.0 - radius) / max(fwidth(radius), 1e-6) + 0.5);
    let glow = 1.0 - smoothstep(0.0, GLOW_RADII, radius);
    let off_ray = abs(sin(3.0 * atan2(in.within.y, in.within.x + 1e-6) + 1.2)) * radius;
    let alpha = max(disc, glow * (0.75 + 0.12 * saturate(1.0 - off_ray)));
    var color = working(vec3f(1.0, 1.0, max(disc, 0.2 + 0.75 * glow)));
    @if(HDR) { color *= 1.0 + 15.0 * disc; }
    return vec4f(color, 1.0) * alpha;
}
