// Clipping planes and polygons. Among the numbers, a clipping is:
//   0: how many planes; 1 if any one of them cuts; the edge's width in pixels; where the polygons are, or 0.
//   1: the edge's colour. 2 to 4: the rows that project onto the polygons. Then the planes.
// The polygons are their count of strips and 1 if inverse; where each strip's edges begin and end; and the edges.

import package::common::frame::{numbers, metres_per_pixel};
import package::common::color::working;

const FAR = 1e30;

// In metres, and positive where the planes keep a point.
fn clearance(at: u32, offset: vec3f) -> f32 {
    let header = numbers[at];
    var least = FAR;
    var most = select(-FAR, FAR, header.x == 0.0);
    for (var i = 0u; i < u32(header.x); i++) {
        let distance = dot(numbers[at + 5u + i], vec4f(offset, 1.0));
        least = min(least, distance);
        most = max(most, distance);
    }
    return select(most, least, header.y == 1.0);
}

fn is_cut_out(at: u32, offset: vec3f) -> bool {
    let table = u32(numbers[at].w);
    let header = numbers[table];
    let projected = vec4f(offset, 1.0) * mat3x4f(numbers[at + 2u], numbers[at + 3u], numbers[at + 4u]);
    let point = projected.xy / projected.z;
    var winding = 0;
    if projected.z > 0.0 && all(point >= vec2f(0.0)) && all(point < vec2f(1.0)) {
        let strip = vec2u(numbers[table + 1u + u32(min(point.y * header.x, header.x - 1.0))].xy);
        for (var i = strip.x; i < strip.y; i++) {
            let ends = numbers[i] - point.xyxy;
            let rises = i32(ends.w > 0.0) - i32(ends.y > 0.0);
            winding += select(0, rises, f32(rises) * (ends.x * ends.w - ends.z * ends.y) > 0.0);
        }
    }
    return (winding != 0) != (header.y == 1.0);
}

// Positive where a point is kept.
fn clip(at: u32, offset: vec3f) -> f32 {
    @if(CUTOUT) if numbers[at].w > 0.0 && is_cut_out(at, offset) {
        return -FAR;
    }
    return clearance(at, offset);
}

fn edged(color: vec3f, at: u32, offset: vec3f) -> vec3f {
    return edged_at(color, at, offset, metres_per_pixel(offset));
}

// `pixel` is in metres.
fn edged_at(color: vec3f, at: u32, offset: vec3f, pixel: f32) -> vec3f {
    let edge = numbers[at + 1u];
    return mix(color, working(edge.rgb), select(0.0, edge.a, clearance(at, offset) < numbers[at].z * pixel));
}
