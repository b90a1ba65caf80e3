// Morph targets and skins. A pose begins with its counts of joints and of targets; then come three rows for each
// joint, and for each target its weight and where its shifts begin.

import package::common::frame::numbers;

@group(1) @binding(1) var<storage> morphs: array<vec4f>;

struct Shape {
    position: vec3f,
    normal: vec3f,
    tangent: vec3f,
}

fn morphed(rest: Shape, pose: u32, vertex: u32) -> Shape {
    let counts = vec2u(numbers[pose].xy);
    var shape = rest;
    for (var i = 0u; i < counts.y; i++) {
        let morph = numbers[pose + 1u + 3u * counts.x + i];
        let at = u32(morph.y) + 2u * vertex;
        shape.position += morphs[at].xyz * morph.x;
        shape.normal += morphs[at + 1u].xyz * morph.x;
    }
    return shape;
}

fn joint(pose: u32, index: u32) -> mat3x4f {
    let at = pose + 1u + 3u * index;
    return mat3x4f(numbers[at], numbers[at + 1u], numbers[at + 2u]);
}

fn skinned(rest: Shape, pose: u32, joints: vec4u, weights: vec4f) -> Shape {
    let known = min(joints, vec4u(u32(numbers[pose].x) - 1u));
    let share = weights / max(dot(weights, vec4f(1.0)), 1e-9);
    let rows = joint(pose, known.x) * share.x + joint(pose, known.y) * share.y + joint(pose, known.z) * share.z
        + joint(pose, known.w) * share.w;
    return Shape(vec4f(rest.position, 1.0) * rows, vec4f(rest.normal, 0.0) * rows, vec4f(rest.tangent, 0.0) * rows);
}
