// A depth that was drawn earlier in the frame: the ground's, or that of the nearest translucent face.

import package::common::frame::frame;

@group(3) @binding(0) var earlier: texture_depth_2d;

// As in geo's view.rs.
const NEAR = 0.05;

// From a stored depth to metres along the line of sight.
fn metres(depth: f32) -> f32 {
    return mix(mix(frame.depths.y, frame.depths.x, depth), NEAR / max(depth, 1e-20), frame.perspective);
}

fn earlier_metres(pixel: vec2f) -> f32 {
    return metres(textureLoad(earlier, vec2i(pixel), 0));
}

// Where the line of sight through `offset`, which is seen at `pixel`, meets what was drawn.
fn earlier_offset(pixel: vec2f, offset: vec3f) -> vec3f {
    let own = dot(offset, frame.forward);
    return offset + mix(frame.forward, offset / own, frame.perspective) * (earlier_metres(pixel) - own);
}
