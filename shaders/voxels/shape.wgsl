// From a point to its fractions of a box, a cylinder or a region. All is measured from the shape's middle, by formulas
// that keep their digits however small the shape is.

import package::common::frame::numbers;

// drawables/voxels/settings.rs has the layout.
struct Volume {
    // Round shapes have x away from their axis, and z along it.
    local_from_offset: mat3x4f,
    // Into a cube from -1 to 1 that holds all that is drawn.
    bounds_from_offset: mat3x4f,
    // Fractions for each metre or radian.
    scale: vec3f,
    // The fractions in a whole turn.
    turn: f32,
    // The fractions that clipping keeps.
    window_start: vec3f,
    opacity_distance: f32,
    window_size: vec3f,
    // How dark a solid face is when it is seen edge on.
    shading: f32,
    // How far rounding may move a fraction.
    noise: vec3f,
    // The middle's distance from the axis.
    radius: f32,
    tile_size: vec3f,
    // Where the tree's nodes are among the numbers.
    nodes: f32,
    // Of a region's middle: the sine and cosine of its latitude, the radius of its prime vertical, and that with its height.
    middle: vec4f,
    // Where the planes are among the numbers, how many, and 1 if any one of them cuts.
    planes: vec3f,
    // 1 if the third axis is halved with the others.
    is_octree: f32,
    // Where the table of rows is among the numbers, its count of spans, and the most that it curves.
    rows: vec3f,
    // How far the root tile's cells are turned, in turns.
    twist: f32,
    // Tiles along each of the atlas's axes.
    atlas: vec3f,
    eccentricity_squared: f32,
}

@group(1) @binding(0) var<uniform> settings: Volume;
// A copy, made first of all: a CPU adapter would read the buffer again at every step.
var<private> volume: Volume;

// A step covers at most this share of the way to the axis, within which no bend grows by more than `GROWTH`.
const STRIDE = 0.25;
const GROWTH = 2.4;

struct Spot {
    fractions: vec3f,
    // Of each fraction, in local coordinates.
    gradients: mat3x3f,
    // The most that the second derivative of each can be along the ray, and for how far that holds.
    bends: vec3f,
    reach: f32,
}

struct Meridian {
    // From the middle's.
    latitude_and_height: vec2f,
    sine_and_cosine: vec2f,
    radius: f32,
}

// `offset` is away from the axis and along it. Each round finds where the vertical meets the axis some hundred times better.
fn on_meridian(offset: vec2f) -> Meridian {
    let start = volume.middle.xy;
    let level = vec2f(offset.y * start.y - offset.x * start.x, dot(offset.yx, start));
    let first_root = sqrt(1.0 - volume.eccentricity_squared * start.x * start.x);
    var moved = level;
    var longer = 0.0;
    for (var i = 0; i < 2; i++) {
        let way = normalize(vec2f(moved.x, moved.y + volume.middle.w));
        let versine = select(1.0 - way.y, way.x * way.x / (1.0 + way.y), way.y > 0.0);
        let rise = start.y * way.x - start.x * versine;
        let sine = start.x + rise;
        let root = sqrt(1.0 - volume.eccentricity_squared * sine * sine);
        longer = volume.middle.z * volume.eccentricity_squared * rise * (sine + start.x) / (root * (root + first_root));
        moved = level + start.yx * volume.eccentricity_squared * (volume.middle.z * rise + longer * sine);
    }
    let vertical = vec2f(moved.x, moved.y + volume.middle.w);
    let distance = max(length(vertical), 1.0);
    let height = (dot(moved, moved) + 2.0 * moved.y * volume.middle.w) / (distance + volume.middle.w) - longer;
    let end = vec2f(dot(vertical.yx, start), vertical.y * start.y - vertical.x * start.x) / distance;
    let flatter = (volume.middle.z + longer) * volume.eccentricity_squared * end.y * end.y;
    let radius = distance - flatter / (1.0 - volume.eccentricity_squared * end.x * end.x);
    return Meridian(vec2f(atan2(vertical.x, vertical.y), height), end, max(radius, 1e4));
}

// In metres and radians from the middle.
fn coordinates(point: vec3f, direction: vec3f) -> Spot {
    @if(!CYLINDER && !REGION) return Spot(point, mat3x3f(1, 0, 0, 0, 1, 0, 0, 0, 1), vec3f(0.0), 1e30);
    @if(CYLINDER || REGION) {
        let from_axis = vec2f(volume.radius + point.x, point.y);
        let distance = length(from_axis);
        let outward = (dot(point.xy, point.xy) + 2.0 * point.x * volume.radius) / (distance + volume.radius);
        // Else a ray through the axis would never get there.
        let radius = max(distance, volume.radius * 1e-4);
        let out = vec3f(from_axis / max(distance, 1e-20), 0.0);
        let round = vec3f(-out.y, out.x, 0.0);
        let angle = atan2(from_axis.y, from_axis.x);
        let sideways = abs(dot(direction, round));
        let level = length(direction.xy);
        let outward_bend = GROWTH * sideways * sideways / radius;
        let angle_bend = GROWTH * 2.0 * sideways * level / (radius * radius);
        let reach = STRIDE * radius / max(level, 1e-20);
        let along = vec3f(0.0, 0.0, 1.0);
        @if(!REGION) return Spot(vec3f(outward, angle, point.z), mat3x3f(out, round / radius, along), vec3f(outward_bend, angle_bend, 0.0), reach);
        @if(REGION) {
            let meridian = on_meridian(vec2f(outward, point.z));
            let up = out * meridian.sine_and_cosine.y + along * meridian.sine_and_cosine.x;
            let north = along * meridian.sine_and_cosine.y - out * meridian.sine_and_cosine.x;
            let speed = length(direction);
            let over_ground = length(vec2f(sideways, dot(direction, north)));
            let curve = GROWTH * over_ground / meridian.radius;
            return Spot(
                vec3f(angle, meridian.latitude_and_height),
                mat3x3f(round / radius, north / meridian.radius, up),
                vec3f(angle_bend, (2.0 * speed * curve + outward_bend) / meridian.radius, curve * over_ground),
                min(reach, STRIDE * meridian.radius / speed),
            );
        }
    }
}

fn locate(point: vec3f, direction: vec3f) -> Spot {
    var spot = coordinates(point, direction);
    let scale = volume.scale;
    spot.fractions = 0.5 + spot.fractions * scale;
    spot.gradients = mat3x3f(spot.gradients[0] * scale.x, spot.gradients[1] * scale.y, spot.gradients[2] * scale.z);
    spot.bends *= scale;
    // On this map the rows of cells are unevenly spaced. Each span of the table has its first fraction and its slope.
    @if(MERCATOR) {
        let span = clamp(floor(spot.fractions.y * volume.rows.y), 0.0, volume.rows.y - 1.0);
        let row = numbers[u32(volume.rows.x + span)];
        let rate = dot(direction, spot.gradients[1]);
        spot.fractions.y = row.x + row.y * (spot.fractions.y - span / volume.rows.y);
        spot.gradients[1] *= row.y;
        spot.bends.y = spot.bends.y * row.y + volume.rows.z * rate * rate;
    }
    return spot;
}
