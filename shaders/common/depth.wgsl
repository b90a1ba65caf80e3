// Depths that were drawn earlier in the frame.
import package::common::frame::frame;

// The ground's, or that of the nearest translucent face.
@group(3) @binding(0) var earlier: texture_depth_2d;
@group(3) @binding(1) var opaque: texture_depth_2d;

// As in geo's view.rs.
const NEAR = 0.05;

// From a stored depth to metres along the line of sight.
fn metres(depth: f32) -> f32 {
    return mix(mix(frame.depths.y, frame.depths.x, depth), NEAR / max(depth, 1e-20), frame.perspective);
}

// And back.
fn stored(depth: f32) -> f32 {
    return select((frame.depths.y - depth) / (frame.depths.y - frame.depths.x), NEAR / depth, frame.perspective > 0.0);
}

// As stored. Beyond the picture, its edge repeats.
fn earlier_depth(pixel: vec2f) -> f32 {
    return textureLoad(earlier, vec2i(clamp(pixel, vec2f(0.0), frame.size - 1.0)), 0);
}

fn earlier_metres(pixel: vec2f) -> f32 {
    return metres(textureLoad(earlier, vec2i(pixel), 0));
}

// From the eye to a depth along the ray through a pixel.
fn offset_at(pixel: vec2f, depth: f32) -> vec3f {
    let aside = (frame.lens.xy + pixel * frame.lens.zw) * mix(1.0, depth, frame.perspective);
    return frame.forward * depth + frame.right * aside.x + cross(frame.right, frame.forward) * aside.y;
}

// From the eye to what was drawn at a pixel.
fn earlier_offset(pixel: vec2f) -> vec3f {
    return offset_at(pixel, earlier_metres(pixel));
}

// Along the surface that was drawn at a pixel, by the neighbour that is more surely on it.
fn earlier_step(pixel: vec2f, step: vec2f) -> vec3f {
    let own = earlier_depth(pixel);
    let sides = vec2f(earlier_depth(pixel - step), earlier_depth(pixel + step));
    let is_outside = vec2(any(pixel - step < vec2f(0.0)), any(pixel + step > frame.size));
    let gaps = select(abs(sides - own), vec2f(2.0), is_outside);
    let way = select(-1.0, 1.0, gaps.y <= gaps.x);
    return (offset_at(pixel + step * way, metres(select(sides.x, sides.y, way > 0.0))) - offset_at(pixel, metres(own))) * way;
}

// As `face_of`, for what was drawn at a pixel.
fn earlier_face(pixel: vec2f) -> vec3f {
    return cross(earlier_step(pixel, vec2f(0.0, 1.0)), earlier_step(pixel, vec2f(1.0, 0.0)));
}

// The metres within which a call of `Pass::Beyond` or `Pass::Before` may draw.
fn own_span(pixel: vec2f) -> vec2f {
    let solid = metres(textureLoad(opaque, vec2i(pixel), 0));
    let face = min(earlier_metres(pixel), solid);
    @if(BEYOND) return vec2f(face, solid);
    @if(!BEYOND) return vec2f(0.0, face);
}

// The same for a fragment, which may have left its own depth among the opaque ones.
fn is_in_own_span(fragment: vec3f) -> bool {
    let is_unhidden = fragment.z >= textureLoad(opaque, vec2i(fragment.xy), 0);
    let is_before = fragment.z >= textureLoad(earlier, vec2i(fragment.xy), 0);
    @if(BEYOND) return is_unhidden && !is_before;
    @if(!BEYOND) return is_unhidden && is_before;
}
