// Gaussian splats, which arrive projected and sorted. Each is an instance of a square.

import package::common::frame::{frame, hidden, shifted};
import package::common::color::working;
import package::common::clipping::clip;
import package::common::depth::{metres, own_span};

struct Splat {
    @location(0) offset: vec3f,
    // In pixels, from its middle to two of its sides.
    @location(1) axes: vec4f,
    @location(2) color: vec4f,
    @if(CLIPPED) @location(3) clipping: u32,
}

struct Between {
    @builtin(position) clip: vec4f,
    @location(0) corner: vec2f,
    @location(1) @interpolate(flat) color: vec4f,
}

@vertex
fn vertex(in: Splat, @builtin(vertex_index) index: u32) -> Between {
    let corner = vec2f(vec2u(index & 1u, index >> 1u)) * 2.0 - 1.0;
    var position = shifted(frame.clip_from_offset * vec4f(in.offset, 1.0), in.axes.xy * corner.x + in.axes.zw * corner.y);
    @if(CLIPPED) if clip(in.clipping, in.offset) <= 0.0 {
        position = hidden();
    }
    return Between(position, corner, vec4f(working(in.color.rgb) * in.color.a, in.color.a));
}

@fragment
fn fragment(in: Between) -> @location(0) vec4f {
    @if(PARTED) {
        let span = own_span(in.clip.xy);
        if metres(in.clip.z) <= span.x || metres(in.clip.z) > span.y { discard; }
    }
    // A side is √8 standard deviations from the middle.
    return in.color * exp(-4.0 * dot(in.corner, in.corner));
}
