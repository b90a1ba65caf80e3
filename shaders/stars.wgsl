// One small triangle for each star. The placement turns the catalogue's frame into ECEF.

import package::common::frame::{frame, Placement, to_offset, clip_at_infinity};
import package::common::color::working;

struct Between {
    @builtin(position) clip: vec4f,
    // A unit disc fits the triangle.
    @location(0) within: vec2f,
    @location(1) color: vec4f,
}

@vertex
fn vertex(
    @builtin(vertex_index) index: u32,
    placement: Placement,
    @location(0) direction: vec3f,
    @location(1) magnitude_and_redness: vec2f,
) -> Between {
    let corner = index % 3u;
    let within = select(vec2f(f32(corner) * 3.4641 - 1.73205, -1.0), vec2f(0.0, 2.0), corner == 2u);
    let faintness = saturate(magnitude_and_redness.x / 6.0);
    let radius = mix(2.2, 1.2, faintness) * max(frame.pixel_ratio, 1.0);
    var clip = clip_at_infinity(to_offset(placement, vec4f(direction, 0.0)));
    clip += vec4f(within * radius * 2.0 / frame.size * clip.w, 0.0, 0.0);
    let brightness = mix(1.0, 0.25, faintness);
    let hue = mix(vec3f(0.75, 0.85, 1.0), vec3f(1.0, 0.82, 0.62), saturate(magnitude_and_redness.y / 1.5 + 0.1));
    return Between(clip, within, vec4f(working(hue * brightness), brightness));
}

@fragment
fn fragment(in: Between) -> @location(0) vec4f {
    let falloff = saturate(1.0 - dot(in.within, in.within));
    return in.color * (falloff * falloff);
}
