// What a surface gives when only its shape counts: a texel of the id pass or, with BARE, an override material.
import package::common::frame::{frame, to_eye};
import package::common::color::working;
import package::common::shadow::shadow;

struct Touch {
    // The id, the slot, the depth along the line of sight, and the normal.
    @if(!BARE) @location(0) texel: vec4u,
    @if(BARE) @location(0) color: vec4f,
}

// Also in readback.rs.
const NO_NORMAL = 0x80008000u;

fn octahedral(normal: vec3f) -> u32 {
    let folded = normal.xy / dot(abs(normal), vec3f(1.0));
    let signs = select(vec2f(-1.0), vec2f(1.0), folded >= vec2f(0.0));
    return pack2x16snorm(select((1.0 - abs(folded.yx)) * signs, folded, normal.z >= 0.0));
}

// Neighbouring numbers get hues that are far apart.
fn hue_of(number: u32) -> vec3f {
    let hue = f32(((number + 1u) * 2654435769u) >> 16u) / 65536.0;
    return 0.25 + 0.75 * saturate(abs(fract(hue + vec3f(0.0, 2.0, 1.0) / 3.0) * 6.0 - 3.0) - 1.0);
}

// `face` is the triangle's normal, and `own` the surface's. Either may be zero.
fn touch(id: u32, slot: u32, offset: vec3f, face: vec3f, own: vec3f) -> Touch {
    let rough = select(face, own * select(1.0, -1.0, dot(own, face) < 0.0), any(own != vec3f(0.0)));
    let longest = max(max(abs(rough.x), abs(rough.y)), abs(rough.z));
    let normal = select(to_eye(offset), normalize(rough / longest), longest > 0.0);
    let depth = dot(offset, frame.forward);
    @if(!BARE) return Touch(vec4u(id + 1u, slot, bitcast<u32>(depth), select(NO_NORMAL, octahedral(normal), longest > 0.0)));
    @if(BARE) {
        var color = frame.bare_color;
        var light = 1.0;
        @if(BY_ID) { color = hue_of(id); }
        @if(BY_DEPTH) { color = hue_of(u32(log2(max(depth, 0.1)) / log2(10.0) + 1.0)); }
        @if(BY_NORMAL) {
            color = 0.5 + 0.5 * normal * mat3x3f(frame.right, cross(frame.right, frame.forward), -frame.forward);
        }
        // The eye lights it too, so that its form shows at night.
        @if(CLAY) { light = 0.3 + 0.3 * dot(normal, to_eye(offset)) + 0.4 * saturate(dot(normal, frame.sun)); }
        @if(CLAY && SHADOWED) { light *= shadow(offset, face, dot(normal, frame.sun) / 0.05); }
        return Touch(vec4f(working(color) * light, 1.0));
    }
}
