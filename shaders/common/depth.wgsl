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

// From the eye to what was drawn at a pixel.
fn earlier_offset(pixel: vec2f) -> vec3f {
    let depth = earlier_metres(pixel);
    let aside = (frame.lens.xy + pixel * frame.lens.zw) * mix(1.0, depth, frame.perspective);
    return frame.forward * depth + frame.right * aside.x + cross(frame.right, frame.forward) * aside.y;
}
