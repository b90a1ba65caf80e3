// Cascaded shadow maps. Each texel is compared with the receiver's own plane at that texel, which leaves no acne
// however low the light, and needs no bias that would detach a shadow from its caster.
import package::common::frame::frame;

@group(0) @binding(2) var maps: texture_depth_2d_array;
@group(0) @binding(3) var map_sampler: sampler;

// The tangent of 89°.
const STEEPEST = 57.0;
// As in `Shadows`.
const CELLS = 8.0;

// A CPU adapter reads these several times faster from a vertex than from a buffer.
fn map_settings() -> vec4f {
    return vec4f(frame.shadow_depths, frame.shadow_size, frame.darkness);
}

fn holds(cascade: vec4f, at: vec2f, settings: vec4f) -> bool {
    let middle = 0.5 * settings.z;
    return all(abs(at * cascade.z + cascade.xy - middle) < vec2f(middle - 2.0));
}

// How many of the four texels round `corner` are lit, weighed by column and by row. `plane` is the receiver's height
// towards the light at `texel`, after its rise for each texel.
fn lit_around(settings: vec4f, corner: vec2f, place: vec3f, texel: vec2f, plane: vec3f, columns: vec2f, rows: vec2f) -> f32 {
    let depths = textureGather(maps, map_sampler, corner / settings.z + place.xy, i32(place.z));
    let rises = dot(corner - texel, plane.xy) + vec4f(-0.5, 0.5, 0.5, -0.5) * plane.x + vec4f(0.5, 0.5, -0.5, -0.5) * plane.y;
    let is_lit = depths * settings.x + settings.y <= plane.z + max(rises, vec4f(0.0));
    return dot(select(vec4f(0.0), vec4f(1.0), is_lit | (depths == vec4f(0.0))), columns.xyyx * rows.yyxx);
}

// In the light's axes, and how far its shadow has faded. It may be interpolated.
fn in_light(offset: vec3f) -> vec4f {
    return vec4f(offset * frame.light_axes, 5.0 * dot(offset, frame.forward) / frame.shadow_distance - 4.0);
}

// The finest that has a place.
fn cascade_at(at: vec4f, settings: vec4f) -> vec4f {
    var cascade = frame.cascades[3];
    cascade = select(cascade, frame.cascades[2], holds(frame.cascades[2], at.xy, settings));
    cascade = select(cascade, frame.cascades[1], holds(frame.cascades[1], at.xy, settings));
    cascade = select(cascade, frame.cascades[0], holds(frame.cascades[0], at.xy, settings));
    return cascade;
}

// What is left of a surface's colour. `tilt` is its triangle's normal in the light's axes, or zero; `facing` falls
// from 1 to 0 as it turns from the light.
fn shadow_at(at: vec4f, tilt: vec3f, facing: f32, cascade: vec4f, settings: vec4f) -> f32 {
    let texel = at.xy * cascade.z + cascade.xy;
    let slope = clamp(-tilt.xy * sign(tilt.z) / max(abs(tilt.z), 1e-30), vec2f(-STEEPEST), vec2f(STEEPEST));
    let slack = select(3.0, 0.5, any(tilt != vec3f(0.0))) + 0.1 * (abs(slope.x) + abs(slope.y));
    let plane = vec3f(slope, slack) / cascade.z + vec3f(0.0, 0.0, at.z + 1e-6 * settings.x);
    let corner = round(texel);
    let part = texel - corner + 0.5;
    // Where the window begins in the map, which wraps round, and its layer.
    let place = vec3f(fract(floor(cascade.w * vec2f(1.0, 1.0 / CELLS)) / CELLS), cascade.w / (CELLS * CELLS));
    @if(!SOFT) var lit = lit_around(settings, corner, place, texel, plane, vec2f(1.0 - part.x, part.x), vec2f(1.0 - part.y, part.y));
    // Nine such lookups a texel apart read four texels by four.
    @if(SOFT) let columns = vec4f(1.0 - part.x, 1.0, 1.0, part.x) / 3.0;
    @if(SOFT) let rows = vec4f(1.0 - part.y, 1.0, 1.0, part.y) / 3.0;
    @if(SOFT) var lit = lit_around(settings, corner + vec2f(-1.0, -1.0), place, texel, plane, columns.xy, rows.xy)
        + lit_around(settings, corner + vec2f(1.0, -1.0), place, texel, plane, columns.zw, rows.xy)
        + lit_around(settings, corner + vec2f(-1.0, 1.0), place, texel, plane, columns.xy, rows.zw)
        + lit_around(settings, corner + vec2f(1.0, 1.0), place, texel, plane, columns.zw, rows.zw);
    lit = select(1.0, lit, holds(cascade, at.xy, settings)) * saturate(facing);
    return mix(max(lit, settings.w), 1.0, saturate(at.w));
}

fn shadow(offset: vec3f, face: vec3f, facing: f32) -> f32 {
    let at = in_light(offset);
    let settings = map_settings();
    return shadow_at(at, face * frame.light_axes, facing, cascade_at(at, settings), settings);
}
