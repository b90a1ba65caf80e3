// What every drawable reads. Positions are offsets from the eye, so that f32 is enough; frame.rs has the layouts.

struct Frame {
    clip_from_offset: mat4x4f,
    eye: vec3f,
    fog_density: f32,
    // Towards the light in ECEF, and in the axes of the view's world.
    ecef_sun: vec3f,
    // 0 near the ground, rising to 1 in space, where night and the ground's haze show.
    remoteness: f32,
    sun: vec3f,
    // How much of the ground shows through the haze at night.
    night_clarity: f32,
    up: vec3f,
    pixel_ratio: f32,
    forward: vec3f,
    perspective: f32,
    globe_color: vec3f,
    size: vec2f,
    // What an orthographic view spans, near and far.
    depths: vec2f,
    right: vec3f,
    // In metres, one metre away.
    pixel_size: f32,
    // The picture's top left corner from the line of sight, and the step to the next pixel right and down.
    lens: vec4f,
    // Times its intensity.
    light_color: vec3f,
    // The square of the body's equatorial radius over that of its polar one.
    oblateness: f32,
    // The colour of an override material.
    bare_color: vec3f,
    // 1 on a face of a panorama.
    all_round: f32,
    // Across the shadow maps, down them, and towards the light.
    light_axes: mat3x3f,
    // For each cascade, finest first: where the eye is on it in texels, its texels in a metre, and its layer,
    // first row and first column of cells as one number.
    cascades: array<vec4f, 4>,
    // From a map's depth to metres towards the light from the eye.
    shadow_depths: vec2f,
    shadow_size: f32,
    shadow_distance: f32,
    darkness: f32,
    // In pixels.
    ground_lift: f32,
}

// One for each draw. As instance attributes they cost a CPU adapter far less than reads from a storage buffer.
struct Placement {
    @location(10) row_x: vec4f,
    @location(11) row_y: vec4f,
    @location(12) row_z: vec4f,
    // Each drawable says what it keeps in these. In the id pass, the very last is its id.
    @location(13) a: vec4f,
    @location(14) b: vec4f,
    @location(15) c: vec4f,
}

@group(0) @binding(0) var<uniform> frame: Frame;
// Lists of any length, which a draw finds through its placement.
@group(0) @binding(1) var<storage> numbers: array<vec4f>;

// From a point (w = 1) or a direction (w = 0) in the drawable's own coordinates.
fn to_offset(placement: Placement, local: vec4f) -> vec3f {
    return local * mat3x4f(placement.row_x, placement.row_y, placement.row_z);
}

// From the eye, of any length. It may be interpolated.
fn sight_of(offset: vec3f) -> vec3f {
    return mix(frame.forward, offset, frame.perspective);
}

fn to_eye(offset: vec3f) -> vec3f {
    return -normalize(sight_of(offset));
}

fn metres_per_pixel(offset: vec3f) -> f32 {
    return frame.pixel_size * mix(1.0, dot(offset, frame.forward), frame.perspective);
}

// So many pixels to the right and up.
fn shifted(clip: vec4f, pixels: vec2f) -> vec4f {
    return vec4f(clip.xy + pixels * (2.0 * clip.w) / frame.size, clip.zw);
}

// A vertex here leaves its whole triangle with no area.
fn hidden() -> vec4f {
    return vec4f(0.0, 0.0, -1.0, 0.0);
}

// Behind everything that has a depth.
fn clip_at_infinity(direction: vec3f) -> vec4f {
    let clip = frame.clip_from_offset * vec4f(direction, 0.0);
    return vec4f(clip.xy, 0.0, clip.w);
}

// The light's colour with no part above 1, for what is shaded without tone mapping.
fn light_tint() -> vec3f {
    return frame.light_color / max(max(frame.light_color.r, frame.light_color.g), max(frame.light_color.b, 1.0));
}

// A normal of the triangle that a pixel lies on, of any length, on the eye's side.
fn face_of(offset: vec3f) -> vec3f {
    return cross(dpdy(offset), dpdx(offset));
}

// Cofactors carry normals as the inverse transpose does, and exist for a flattened model too.
fn carry_normal(placement: Placement, normal: vec3f) -> vec3f {
    let x = placement.row_x.xyz;
    let y = placement.row_y.xyz;
    let z = placement.row_z.xyz;
    let carried = normal * mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    let unit = carried * inverseSqrt(max(dot(carried, carried), 1e-36));
    @if(MIRRORED) return -unit;
    @if(!MIRRORED) return unit;
}
