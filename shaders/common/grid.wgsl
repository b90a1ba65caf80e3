// Round things are drawn as wedges of one grid of indices, with no vertex buffer. sky.rs has the same count.

const SECTORS = 8u;
const TAU = 6.28318531;

// A vertex's ring, and its fraction of a turn. `wedge` is the number of its wedge, and how many make a turn.
fn grid_point(index: u32, wedge: vec2f) -> vec2f {
    let across = f32(index % (SECTORS + 1u)) / f32(SECTORS);
    return vec2f(f32(index / (SECTORS + 1u)), (wedge.x + across) / wedge.y);
}

// The direction at `angle` from +z, `turn` of the way round.
fn on_sphere(angle: f32, turn: f32) -> vec3f {
    return vec3f(sin(angle) * vec2f(cos(TAU * fract(turn)), sin(TAU * fract(turn))), cos(angle));
}
