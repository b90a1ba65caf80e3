// From a point of the ground to its place in a drape's material. Angles are from the drape's middle, which keeps their digits.
import package::common::frame::numbers;

const TURN = 6.2831853;

// drawables/shapes/ground_uv.rs has the layout.
struct Laying {
    // East, north, away from the axis, and along it.
    axes: mat4x4f,
    // The sine and cosine of the middle's latitude, and the body's e²a and e². On Web Mercator, the middle's northing.
    shape: vec4f,
    // The last of the first is the kind: planar, geographic, Web Mercator or the globe.
    rows: mat2x4f,
}

fn laying_at(at: u32) -> Laying {
    let axes = mat4x4f(numbers[at], numbers[at + 1u], numbers[at + 2u], numbers[at + 3u]);
    return Laying(axes, numbers[at + 4u], mat2x4f(numbers[at + 5u], numbers[at + 6u]));
}

fn angles_on_globe(point: vec4f, shape: vec4f) -> vec2f {
    let from_axis = length(point.xz);
    let bulge = select(from_axis - point.z, point.x * point.x / (from_axis + point.z), point.z > 0.0);
    // The vertical meets the axis this far beyond the centre.
    let sine = normalize(vec2f(from_axis * (1.0 - shape.w), point.w)).y;
    let beyond = shape.z * sine * inverseSqrt(1.0 - shape.w * sine * sine);
    let north = point.y - shape.x * bulge + shape.y * beyond;
    return atan2(vec2f(point.x, north), vec2f(point.z, shape.y * from_axis + shape.x * (point.w + beyond)));
}

fn latitude_on_mercator(northward: f32, northing: f32) -> f32 {
    let half = northward / 2.0;
    let sine = select(sinh(half), half * (1.0 + half * half / 6.0), abs(half) < 0.1);
    return 2.0 * atan(sine / cosh(northing + half));
}

fn uv_on_ground(laying: Laying, offset: vec3f) -> vec2f {
    let point = vec4f(offset, 1.0) * laying.axes;
    let kind = laying.rows[0].w;
    var angles = point.xy;
    if kind == 3.0 {
        angles = angles_on_globe(point, laying.shape);
    } else if kind > 0.0 {
        angles.x -= TURN * round(angles.x / TURN);
        angles.y = select(angles.y, latitude_on_mercator(angles.y, laying.shape.x), kind == 2.0);
    }
    return vec4f(angles, 1.0, 0.0) * laying.rows;
}
