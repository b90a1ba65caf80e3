// Points, billboards and labels, whose corners are already in place.

import package::common::frame::frame;
import package::common::depth::{stored, is_in_own_span};
import package::common::touch::{Touch, touch};
import package::common::color::working_over;

@if(TEXTURED) @group(1) @binding(0) var page: texture_2d<f32>;
@if(TEXTURED) @group(1) @binding(1) var page_sampler: sampler;

struct Vertex {
    // In pixels from the top left, and metres along the line of sight.
    @location(0) place: vec3f,
    // A sign: where it is on the page, and -1. A disc: pixels from its middle, and its radius.
    @location(1) uv: vec3f,
    @location(2) rim: vec4f,
    @location(3) color: vec4f,
    // The top bit puts it before everything. The rest is its id, or else the radius within its rim, in 16ths.
    @location(4) word: u32,
}

struct Between {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(linear) uv: vec2f,
    @location(1) @interpolate(flat) color: vec4f,
    @if(DISCS) @location(2) @interpolate(flat) rim: vec4f,
    @if(DISCS) @location(3) @interpolate(flat) radii: vec2f,
    @if(IDS) @location(4) @interpolate(flat) id: u32,
}

@vertex
fn vertex(in: Vertex) -> Between {
    var out: Between;
    let number = in.word & 0x7fffffffu;
    // With exactly one depth all over, sprites that overlap cannot flicker through each other.
    let depth = select(stored(in.place.z), 0.999, in.word != number);
    out.clip = vec4f((in.place.xy / frame.size - 0.5) * vec2f(2.0, -2.0), depth, 1.0);
    out.uv = in.uv.xy;
    out.color = vec4f(in.color.rgb * in.color.a, in.color.a);
    @if(DISCS) {
        out.rim = vec4f(in.rim.rgb * in.rim.a, in.rim.a);
        out.radii = vec2f(f32(number) / 16.0, in.uv.z);
    }
    @if(IDS) {
        out.id = number;
    }
    return out;
}

fn color_of(in: Between) -> vec4f {
    var color = in.color;
    @if(TEXTURED) {
        color *= textureSampleLevel(page, page_sampler, in.uv, 0.0);
    }
    // As in CesiumJS, both edges fade over two pixels.
    @if(DISCS) {
        let inside = smoothstep(vec2f(-0.5), vec2f(1.5), in.radii + 1.0 - length(in.uv));
        @if(IDS) let disc = vec4f(inside.y);
        @if(!IDS) let disc = mix(in.rim, in.color, inside.x) * inside.y;
        color = select(disc, color, in.radii.y < 0.0);
    }
    @if(MASK) let is_kept = color.a > 0.98;
    @if(LAYERED) let is_kept = color.a >= 0.004 && is_in_own_span(in.clip.xyz);
    @if(!MASK && !LAYERED) let is_kept = color.a >= 0.004;
    if !is_kept {
        discard;
    }
    return color;
}

@if(!IDS) @fragment
fn fragment(in: Between) -> @location(0) vec4f {
    return working_over(color_of(in));
}

@if(IDS) @fragment
fn fragment(in: Between) -> Touch {
    _ = color_of(in);
    return touch(in.id, 0u, vec3f(0.0), vec3f(0.0), vec3f(0.0));
}
