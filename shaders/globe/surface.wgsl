// What is painted on the ground. Among the numbers, the globe's settings are:
//   0: the exaggeration and its relative height; the square of the equator's radius over the poles'; the eye's height.
//   1: the contours' spacing and width in pixels; how many stops the ramp has. 2: the contours' colour.
//   3, 4: the underside's colour, and its alpha by distance. 5, 6: the alphas of the top and the underside.
//   Then for each stop: its premultiplied colour; its value, and one over how far that is from the last.

import package::common::frame::{frame, numbers, to_eye};
import package::common::color::{working, working_over};

fn by_distance(ends: vec4f, distance: f32) -> f32 {
    return mix(ends.y, ends.w, saturate((distance - ends.x) / (ends.z - ends.x)));
}

fn ramped(color: vec3f, at: u32, value: f32) -> vec3f {
    var paint = numbers[at + 7u];
    for (var i = 1u; i < u32(numbers[at + 1u].z); i++) {
        let stop = numbers[at + 8u + 2u * i];
        paint = mix(paint, numbers[at + 7u + 2u * i], saturate(1.0 + (value - stop.x) * stop.y));
    }
    return color * (1.0 - paint.a) + working_over(paint).rgb;
}

// `level` is whole on each line.
fn contoured(color: vec3f, at: u32, level: f32) -> vec3f {
    let step = length(vec2f(dpdx(level), dpdy(level)));
    let width = numbers[at + 1u].y;
    let cover = min(saturate(0.5 * width + 0.5 - abs(level - round(level)) / max(step, 1e-20)), width);
    let ink = numbers[at + 2u];
    // Level ground has no lines, though rounding gives it a slope.
    return mix(color, working(ink.rgb), select(0.0, cover * ink.a, step > 1e-6 * abs(level) + 1e-12));
}

// Light from the sky and the sun on smooth water, in the amounts that give CesiumJS's look. `sunward` is the cosine
// of the light's angle from `up`.
fn glinting(color: vec3f, water: f32, offset: vec3f, up: vec3f, sunward: f32) -> vec3f {
    var sheen = vec3f(0.3, 0.45, 0.6) * max(sunward, 0.0);
    @if(HAZE || DAY_AND_NIGHT) { sheen *= 1.0 - frame.remoteness; }
    let nearness = pow(max(1.0 - saturate((length(offset) - 7e4) / 9.3e5), 1e-6), 5.0);
    // From afar, the sun has no one place over a map.
    @if(FLAT || ROLLED) let reflectance = 0.5 * nearness;
    @if(!FLAT && !ROLLED) let reflectance = mix(0.4, 0.5, nearness);
    let glint = reflectance * pow(max(dot(reflect(-frame.sun, up), to_eye(offset)), 1e-3), 10.0);
    @if(HDR) return color + water * (sheen + 1.4 * glint) * (0.34 + 5.6 * color);
    @if(!HDR) return color + water * (sheen + glint);
}

fn seen_from_below(color: vec3f, at: u32, distance: f32) -> vec3f {
    let paint = numbers[at + 3u];
    return mix(color, working(paint.rgb), paint.a * by_distance(numbers[at + 4u], distance - numbers[at].w));
}
