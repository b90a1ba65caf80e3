// Brings points that were drawn apart into the picture, darkened where their neighbours are nearer (Boucheny, 2009).
// A point's alpha says where its strength and radius are among the numbers.

import package::common::frame::{frame, numbers};

@group(1) @binding(0) var colors: texture_2d<f32>;
@group(1) @binding(1) var depths: texture_depth_2d;

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

struct Fragment {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

// Up to a constant.
fn log_distance(depth: vec4f) -> vec4f {
    let orthographic = 1.0 / mix(vec4f(frame.depths.y), vec4f(frame.depths.x), depth);
    return -log2(mix(min(orthographic, vec4f(1e9)), depth, frame.perspective) + 1e-30);
}

@fragment
fn fragment(@builtin(position) position: vec4f) -> Fragment {
    let pixel = vec2i(position.xy);
    let depth = textureLoad(depths, pixel, 0);
    if depth == 0.0 {
        discard;
    }
    let color = textureLoad(colors, pixel, 0);
    let settings = numbers[u32(color.a * 255.0 + 0.5)];
    let reach = vec2i(i32(settings.y), 0);
    let last = vec2i(frame.size) - 1;
    let around = vec4f(
        textureLoad(depths, max(pixel - reach.xy, vec2i(0)), 0),
        textureLoad(depths, max(pixel - reach.yx, vec2i(0)), 0),
        textureLoad(depths, min(pixel + reach.xy, last), 0),
        textureLoad(depths, min(pixel + reach.yx, last), 0),
    );
    let is_point = sign(around);
    let nearer = max(log_distance(vec4f(depth)) - log_distance(around), vec4f(0.0));
    let response = dot(nearer, is_point) / max(dot(is_point, is_point), 1.0);
    return Fragment(vec4f(color.rgb * exp(-300.0 * settings.x * response), 1.0), depth);
}
