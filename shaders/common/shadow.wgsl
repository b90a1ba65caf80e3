// Cascaded shadow maps. Each texel is compared with the receiver's own plane at that texel, which leaves no acne
// however low the light, and needs no bias that would detach a shadow from its caster.
import package::common::frame::{frame, metres_per_pixel};

@group(0) @binding(2) var maps: texture_depth_2d_array;
@group(0) @binding(3) var map_sampler: sampler;

// The tangent of 89°.
const STEEPEST = 57.0;

fn holds(cascade: vec4f, at: vec2f) -> bool {
    let middle = 0.5 * frame.shadow_size;
    return all(abs(at * cascade.z + cascade.xy - middle) < vec2f(middle - 2.0));
}

// How many of the four texels round `corner` are lit, weighed by column and by row. `plane` is the receiver's height
// towards the light at `texel`, after its rise for each texel.
fn lit_around(corner: vec2f, layer: i32, texel: vec2f, plane: vec3f, columns: vec2f, rows: vec2f) -> f32 {
    let depths = textureGather(maps, map_sampler, corner / frame.shadow_size, layer);
    let rises = dot(corner - texel, plane.xy) + vec4f(-0.5, 0.5, 0.5, -0.5) * plane.x + vec4f(0.5, 0.5, -0.5, -0.5) * plane.y;
    let is_lit = depths * frame.shadow_depths.x + frame.shadow_depths.y <= plane.z + max(rises, vec4f(0.0));
    return dot(select(vec4f(0.0), vec4f(1.0), is_lit | (depths == vec4f(0.0))), columns.xyyx * rows.yyxx);
}

// What is left of a surface's colour. `face` is its triangle's normal, or zero; `facing` falls from 1 to 0 as it turns
// from the light.
fn shadow(offset: vec3f, face: vec3f, facing: f32) -> f32 {
    let at = offset * frame.light_axes;
    var cascade = frame.cascades[3];
    cascade = select(cascade, frame.cascades[2], holds(frame.cascades[2], at.xy));
    cascade = select(cascade, frame.cascades[1], holds(frame.cascades[1], at.xy));
    cascade = select(cascade, frame.cascades[0], holds(frame.cascades[0], at.xy));
    let texel = at.xy * cascade.z + cascade.xy;
    let tilt = face * frame.light_axes;
    let slope = clamp(-tilt.xy * sign(tilt.z) / max(abs(tilt.z), 1e-30), vec2f(-STEEPEST), vec2f(STEEPEST));
    let slack = select(3.0, 0.5, any(face != vec3f(0.0))) + 0.1 * (abs(slope.x) + abs(slope.y));
    let plane = vec3f(slope, slack) / cascade.z + vec3f(0.0, 0.0, at.z + 1e-6 * frame.shadow_depths.x);
    let corner = round(texel);
    let part = texel - corner + 0.5;
    let layer = i32(cascade.w);
    @if(!SOFT) var lit = lit_around(corner, layer, texel, plane, vec2f(1.0 - part.x, part.x), vec2f(1.0 - part.y, part.y));
    // Nine such lookups a texel apart read four texels by four.
    @if(SOFT) let columns = vec4f(1.0 - part.x, 1.0, 1.0, part.x) / 3.0;
    @if(SOFT) let rows = vec4f(1.0 - part.y, 1.0, 1.0, part.y) / 3.0;
    @if(SOFT) var lit = lit_around(corner + vec2f(-1.0, -1.0), layer, texel, plane, columns.xy, rows.xy)
        + lit_around(corner + vec2f(1.0, -1.0), layer, texel, plane, columns.zw, rows.xy)
        + lit_around(corner + vec2f(-1.0, 1.0), layer, texel, plane, columns.xy, rows.zw)
        + lit_around(corner + vec2f(1.0, 1.0), layer, texel, plane, columns.zw, rows.zw);
    lit = select(1.0, lit, holds(cascade, at.xy)) * saturate(facing);
    let faded = saturate(5.0 * dot(offset, frame.forward) / frame.shadow_distance - 4.0);
    return mix(max(lit, frame.darkness), 1.0, faded);
}

// In a gully, a triangle's plane passes under its neighbour, which would leave specks along the crease.
fn ground_shadow(offset: vec3f, face: vec3f, facing: f32) -> f32 {
    let lift = frame.ground_lift * abs(metres_per_pixel(offset)) * inverseSqrt(max(dot(face, face), 1e-30));
    return shadow(offset + face * lift, face, facing);
}
