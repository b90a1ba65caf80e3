// Imagery over a model, by longitude and latitude. All is measured from the ground at the picture's middle, so that
// f32 is enough. Among the numbers:
//   0 to 2: the rows that take an offset from the eye to steps from there: away from the axis, east, and along the axis.
//   3: what steps from and along the axis add to a vertical: northwards, and upwards.
//   4: the picture's extent in a radian east and north; the middle's distance from the axis; its vertical's length.
//   5: where the draw's clipping is.

import package::common::frame::numbers;

@group(2) @binding(1) var overlay_map: texture_2d<f32>;
@group(2) @binding(2) var overlay_sampler: sampler;

fn overlay_uv(at: u32, offset: vec3f) -> vec2f {
    let local = vec4f(offset, 1.0) * mat3x4f(numbers[at], numbers[at + 1u], numbers[at + 2u]);
    let sizes = numbers[at + 4u];
    let ahead = sizes.z + local.x;
    let axial = length(vec2f(ahead, local.y));
    let outward = select(axial - sizes.z, local.x + local.y * local.y / (axial + ahead), ahead > 0.0);
    let turns = numbers[at + 3u];
    let vertical = vec2f(outward, local.z) * mat2x2f(turns.xy, turns.zw);
    return 0.5 + sizes.xy * atan2(vec2f(local.y, vertical.x), vec2f(ahead, sizes.w + vertical.y));
}

fn clipping_beside(at: u32) -> u32 {
    return u32(numbers[at + 5u].x);
}

// Both are gamma-encoded.
fn overlaid(color: vec3f, uv: vec2f) -> vec3f {
    let over = textureSample(overlay_map, overlay_sampler, uv);
    return color * (1.0 - over.a) + over.rgb;
}
