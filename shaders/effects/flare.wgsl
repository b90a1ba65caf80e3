// Ghosts of the sun, strung along the line from it through the middle of the picture, and a halo.
import package::common::depth::earlier_depth;

// For each: where it is along that line, its radius and its hue.
const GHOSTS = array(vec3f(0.55, 0.035, 0.1), vec3f(0.2, 0.07, 0.55), vec3f(-0.25, 0.05, 0.3), vec3f(-0.55, 0.13, 0.65), vec3f(-1.0, 0.09, 0.05));

fn tint(hue: f32) -> vec3f {
    return 0.55 + 0.45 * cos(6.2831853 * (hue - vec3f(0.0, 1.0, 2.0) / 3.0));
}

// How much of a sun of this radius nothing hides.
fn sun_seen(sun: vec2f, radius: f32) -> f32 {
    let around = vec4f(
        earlier_depth(sun + vec2f(radius, 0.0)), earlier_depth(sun - vec2f(radius, 0.0)),
        earlier_depth(sun + vec2f(0.0, radius)), earlier_depth(sun - vec2f(0.0, radius)),
    );
    return 1.0 - dot(sign(around), vec4f(0.25));
}

// All three are of the whole picture, though only a part of it may be drawn.
fn flare(pixel: vec2f, sun: vec2f, size: vec2f) -> vec3f {
    let at = (pixel - 0.5 * size) / size.y;
    let axis = (sun - 0.5 * size) / size.y;
    let ring = distance(at, 0.4 * axis) / 0.38;
    var light = tint(6.0 * ring) * 0.03 * (1.0 - smoothstep(0.0, 0.06, abs(ring - 1.0)));
    for (var i = 0; i < 5; i++) {
        let within = distance(at, axis * GHOSTS[i].x) / GHOSTS[i].y;
        light += tint(GHOSTS[i].z) * (0.05 + 0.04 * min(within, 1.0)) * (1.0 - smoothstep(0.85, 1.0, within));
    }
    return light;
}
