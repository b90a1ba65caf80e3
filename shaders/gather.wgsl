// Brings points that were drawn apart into the picture. With DOMED they are darkened where their neighbours are
// nearer (Boucheny, 2009), and a point's alpha says where its strength and radius are among the numbers.

import package::common::frame::{frame, numbers};
import package::common::color::working;

// Colour and depth, as `mesh/scatter.wgsl` leaves them.
@if(SCATTERED) @group(1) @binding(0) var<storage> heap: array<vec2u>;
@if(!SCATTERED) @group(1) @binding(0) var colors: texture_2d<f32>;
@if(!SCATTERED) @group(1) @binding(1) var depths: texture_depth_2d;

struct Between {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) size: vec2i,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> Between {
    return Between(vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0), vec2i(frame.size));
}

struct Fragment {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
    @if(SCATTERED && SAMPLED) @builtin(sample_mask) samples: u32,
}

fn place_of(pixel: vec2i, size: vec2i) -> i32 {
    return pixel.y * size.x + pixel.x;
}

fn depth_at(pixel: vec2i, size: vec2i) -> f32 {
    @if(SCATTERED) return bitcast<f32>(heap[place_of(pixel, size)].y);
    @if(!SCATTERED) return textureLoad(depths, pixel, 0);
}

// Up to a constant.
fn log_distance(depth: vec4f) -> vec4f {
    let orthographic = 1.0 / mix(vec4f(frame.depths.y), vec4f(frame.depths.x), depth);
    return -log2(mix(min(orthographic, vec4f(1e9)), depth, frame.perspective) + 1e-30);
}

fn eye_dome(pixel: vec2i, size: vec2i, depth: f32, settings: vec4f) -> f32 {
    let reach = vec2i(i32(settings.y), 0);
    let last = size - 1;
    let around = vec4f(
        depth_at(max(pixel - reach.xy, vec2i(0)), size),
        depth_at(max(pixel - reach.yx, vec2i(0)), size),
        depth_at(min(pixel + reach.xy, last), size),
        depth_at(min(pixel + reach.yx, last), size),
    );
    let is_point = sign(around);
    let nearer = max(log_distance(vec4f(depth)) - log_distance(around), vec4f(0.0));
    return exp(-300.0 * settings.x * dot(nearer, is_point) / max(dot(is_point, is_point), 1.0));
}

@if(!(SCATTERED && SAMPLED)) @fragment
fn fragment(in: Between) -> Fragment {
    let pixel = vec2i(in.clip.xy);
    @if(SCATTERED) let word = heap[place_of(pixel, in.size)];
    @if(SCATTERED) let depth = bitcast<f32>(word.y);
    @if(!SCATTERED) let depth = depth_at(pixel, in.size);
    if depth == 0.0 {
        discard;
    }
    @if(SCATTERED) let color = unpack4x8unorm(word.x);
    @if(!SCATTERED) let color = textureLoad(colors, pixel, 0);
    @if(DOMED) let light = eye_dome(pixel, in.size, depth, numbers[u32(color.a * 255.0 + 0.5)]);
    @if(!DOMED) let light = 1.0;
    return Fragment(vec4f(working(color.rgb) * light, 1.0), depth);
}

// The mean of the samples that points cover, in just those samples, resolves as they would one by one.
@if(SCATTERED && SAMPLED) @fragment
fn fragment(in: Between) -> Fragment {
    let at = 4 * place_of(vec2i(in.clip.xy), in.size);
    let a = heap[at];
    let b = heap[at + 1];
    let c = heap[at + 2];
    let d = heap[at + 3];
    let is_covered = min(vec4u(a.y, b.y, c.y, d.y), vec4u(1u));
    let sum = unpack4x8unorm(a.x) + unpack4x8unorm(b.x) + unpack4x8unorm(c.x) + unpack4x8unorm(d.x);
    let color = sum.rgb / f32(max(dot(is_covered, vec4u(1u)), 1u));
    return Fragment(vec4f(working(color), 1.0), bitcast<f32>(max(max(a.y, b.y), max(c.y, d.y))), dot(is_covered, vec4u(1u, 2u, 4u, 8u)));
}
