// Small jobs over the whole picture. With LAYERED it lays the translucent shapes over it. With WASHED it gives its
// placement's `a`. With UNSEEN it has only its depth. Otherwise it copies a depth, or with SAMPLED its first sample.

import package::common::frame::Placement;
import package::common::color::working;

@if(LAYERED) @group(1) @binding(0) var front: texture_2d<f32>;
@if(LAYERED) @group(1) @binding(1) var behind: texture_2d<f32>;
@if(!LAYERED && !SAMPLED) @group(1) @binding(0) var depths: texture_depth_2d;
@if(!LAYERED && SAMPLED) @group(1) @binding(0) var depths: texture_depth_multisampled_2d;

struct Between {
    @builtin(position) clip: vec4f,
    @if(WASHED) @location(0) @interpolate(flat) color: vec4f,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, placement: Placement) -> Between {
    var out: Between;
    out.clip = vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
    @if(WASHED) {
        out.color = vec4f(working(placement.a.rgb), placement.a.a);
    }
    return out;
}

// From colours weighed by optical depth, and the sum of that, to premultiplied alpha.
fn settled(sum: vec4f) -> vec4f {
    return vec4f(sum.rgb / max(sum.a, 1e-6), 1.0) * (1.0 - exp(-sum.a));
}

@if(LAYERED) @fragment
fn fragment(in: Between) -> @location(0) vec4f {
    let pixel = vec2i(in.clip.xy);
    let nearest = settled(textureLoad(front, pixel, 0));
    return nearest + settled(textureLoad(behind, pixel, 0)) * (1.0 - nearest.a);
}

@if(!LAYERED && WASHED) @fragment
fn fragment(in: Between) -> @location(0) vec4f {
    return in.color;
}

@if(!LAYERED && !WASHED) @fragment
fn fragment(in: Between) -> @builtin(frag_depth) f32 {
    return textureLoad(depths, vec2i(in.clip.xy), 0);
}
