// Fast approximate antialiasing, from the description in Lottes's white paper (NVIDIA, 2009): find an edge, walk
// to its ends, and sample across it by how near the closer end is.

import package::common::frame::frame;

@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var picture_sampler: sampler;

struct Between {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) size: vec2f,
}

// Of the picture. A CPU adapter reads it far faster from a vertex than from a buffer.
var<private> size: vec2f;

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Between {
    return Between(vec4f(vec2f(f32(index == 1u), f32(index == 2u)) * 4.0 - 1.0, 0.0, 1.0), frame.size);
}

fn color_at(point: vec2f) -> vec4f {
    return textureSampleLevel(picture, picture_sampler, point / size, 0.0);
}

// Alpha counts, so that dark things get smooth outlines on a transparent background.
fn luma(color: vec4f) -> f32 {
    return dot(color, vec4f(0.299, 0.587, 0.114, 0.25));
}

fn texel(point: vec2f) -> vec4f {
    return textureLoad(picture, vec2i(clamp(point, vec2f(0.0), size - 1.0)), 0);
}

// How far an edge runs from `start`, and how the luma there differs from the edge's.
fn edge_end(start: vec2f, along: vec2f, edge: f32, tolerance: f32) -> vec2f {
    var end = vec2f(0.0);
    for (var stride = 1.0; stride < 6.0 && abs(end.y) < tolerance; stride *= 1.5) {
        end.x += stride;
        end.y = luma(color_at(start + along * end.x)) - edge;
    }
    return end;
}

@fragment
fn fragment(in: Between) -> @location(0) vec4f {
    size = in.size;
    let point = in.clip.xy;
    var color = texel(point);
    let middle = luma(color);
    let before = vec2f(luma(texel(point - vec2f(1.0, 0.0))), luma(texel(point - vec2f(0.0, 1.0))));
    let after = vec2f(luma(texel(point + vec2f(1.0, 0.0))), luma(texel(point + vec2f(0.0, 1.0))));
    let highs = max(max(before, after), vec2f(middle));
    let lows = min(min(before, after), vec2f(middle));
    let high = max(highs.x, highs.y);
    let contrast = high - min(lows.x, lows.y);

    // A loop, because a CPU adapter skips the body of a loop but not that of an `if`.
    for (var is_edge = contrast > max(0.0625, 0.1 * high); is_edge; is_edge = false) {
        let curvature = abs(before + after - 2.0 * middle);
        let axis = select(vec2f(1.0, 0.0), vec2f(0.0, 1.0), curvature.y >= curvature.x);
        let sides = vec2f(dot(before, axis), dot(after, axis)) - middle;
        let is_after = abs(sides.y) > abs(sides.x);
        let across = select(-axis, axis, is_after);
        let rise = select(sides.x, sides.y, is_after);
        let back = edge_end(point + across * 0.5, -axis.yx, middle + rise * 0.5, abs(rise) * 0.25);
        let ahead = edge_end(point + across * 0.5, axis.yx, middle + rise * 0.5, abs(rise) * 0.25);
        let nearer = select(ahead, back, back.x < ahead.x);
        let by_edge = select(0.0, 0.5 - nearer.x / (back.x + ahead.x), nearer.y * rise > 0.0);
        let lonely = smoothstep(0.0, 1.0, abs(dot(before + after, vec2f(0.25)) - middle) / contrast);
        color = color_at(point + across * max(by_edge, 0.5 * lonely * lonely));
    }
    return color;
}
