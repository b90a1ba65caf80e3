// Cascaded shadow maps. Each texel is compared with the receiver's own plane at that texel, which leaves no acne
// however low the light, and needs no bias that would detach a shadow from its caster.
import package::common::frame::frame;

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

// In the light's axes, and how far its shadow has faded. It may be interpolated.
fn in_light(offset: vec3f) -> vec4f {
    return vec4f(offset * frame.light_axes, 5.0 * dot(offset, frame.forward) / frame.shadow_distance - 4.0);
}

// What is left of a surface's colour. `tilt` is its triangle's normal in the light's axes, or zero; `facing` falls
// from 1 to 0 as it turns from the light.
fn shadow_at(at: vec4f, tilt: vec3f, facing: f32) -> f32 {
    var cascade = frame.cascades[3];
    cascade = select(cascade, frame.cascades[2], holds(frame.cascades[2], at.xy));
    cascade = select(cascade, frame.cascades[1], holds(frame.cascades[1], at.xy));
    cascade = select(cascade, frame.cascades[0], holds(frame.cascades[0], at.xy));
    let texel = at.xy * cascade.z + cascade.xy;
    let slope = clamp(-tilt.xy * sign(tilt.z) / max(abs(tilt.z), 1e-30), vec2f(-STEEPEST), vec2f(STEEPEST));
    let slack = select(3.0, 0.5, any(tilt != vec3f(0.0))) + 0.1 * (abs(slope.x) + abs(slope.y));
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
    return mix(max(lit, frame.darkness), 1.0, saturate(at.w));
}

fn shadow(offset: vec3f, face: vec3f, facing: f32) -> f32 {
    return shadow_at(in_light(offset), face * frame.light_axes, facing);
}
