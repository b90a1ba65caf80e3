// Shapes, and lines as ribbons. Its placement:
//   a: multiplies the colour.
//   b: where its pattern is among the numbers; by how many pixels it is drawn towards the eye; for a drape, the
//      heights of its bottom and top.

import package::common::frame::{frame, numbers, Placement, to_offset, to_eye, metres_per_pixel, carry_normal, face_of, light_tint};
import package::common::color::working;
import package::common::layers::{Layers, layers_of};
import package::common::shadow::shadow;
import package::common::touch::{Touch, touch};
import package::common::depth::{earlier_offset, earlier_face};
import package::common::ground_uv::{Laying, laying_at, uv_on_ground};
import package::common::pattern::pattern;

struct Vertex {
    @location(0) position: vec3f,
    // For a drape, the third is a height.
    @if(PATTERNED || DRAPED) @location(1) uv: vec3f,
    @if(LIT || DRAPED || NORMALS) @location(2) normal: vec4f,
    @location(3) color: vec4f,
    // All ones where the placement's counts.
    @if(IDS) @location(4) id: u32,
}

struct Between {
    @builtin(position) clip: vec4f,
    @if(!IDS && !UNSEEN) @location(0) color: vec4f,
    @if(LIT && PATTERNED) @location(1) light: vec3f,
    @if(PATTERNED && !RIBBON) @location(2) uv: vec3f,
    @if(PATTERNED && RIBBON) @location(2) @interpolate(linear) uv: vec3f,
    @if(PATTERNED) @location(3) @interpolate(flat) second: vec4f,
    @if(PATTERNED) @location(4) @interpolate(flat) settings: vec4f,
    @if(PATTERNED && ON_GROUND) @location(5) @interpolate(flat) rows_at: u32,
    @if(IDS || SHADOWED) @location(6) offset: vec3f,
    @if(IDS) @location(7) @interpolate(flat) id: u32,
    @if(NORMALS) @location(8) normal: vec3f,
}

@vertex
fn vertex(in: Vertex, placement: Placement) -> Between {
    var offset = to_offset(placement, vec4f(in.position, 1.0));
    @if(DRAPED) {
        @if(FLAT) let up = vec3f(0.0, 0.0, 1.0);
        @if(!FLAT) let up = normalize((frame.eye + offset) * vec3f(1.0, 1.0, frame.oblateness));
        offset += up * (in.uv.z + select(placement.b.z, placement.b.w, in.normal.w > 0.0));
    }
    var out: Between;
    @if(IDS || SHADOWED) { out.offset = offset; }
    @if(NORMALS) { out.normal = carry_normal(placement, in.normal.xyz); }
    @if(PULLED) {
        let depth = abs(dot(offset, frame.forward));
        offset += to_eye(offset) * min(placement.b.y * abs(metres_per_pixel(offset)), depth / 2.0);
    }
    out.clip = frame.clip_from_offset * vec4f(offset, 1.0);
    @if(!IDS && !UNSEEN) {
        out.color = in.color * placement.a;
    }
    @if(!IDS && !UNSEEN && !PATTERNED) { out.color = vec4f(working(out.color.rgb), out.color.a); }
    // As in CesiumJS the light comes from the camera, and on the globe also from above it.
    @if(LIT) {
        let normal = carry_normal(placement, in.normal.xyz);
        var facing = vec2f(-dot(normal, frame.forward), dot(normal, cross(frame.right, frame.forward)));
        facing = select(facing, vec2f(-dot(normal, normalize(offset)), dot(normal, frame.up)), frame.all_round > 0.0);
        @if(FLAT) {
            facing.y = 0.0;
        }
        @if(OPEN) {
            facing *= select(1.0, -1.0, facing.x < 0.0);
        }
        @if(GRID) let share = 0.25;
        @if(!GRID) let share = 0.5;
        let light = 1.0 - share + light_tint() * share * dot(max(facing, vec2f(0.0)), vec2f(1.0));
        @if(PATTERNED) {
            out.light = light;
        }
        @if(!PATTERNED && !IDS && !UNSEEN) {
            out.color = vec4f(out.color.rgb * light, out.color.a);
        }
    }
    @if(PATTERNED) {
        let at = u32(placement.b.x);
        out.uv = in.uv;
        out.second = numbers[at];
        out.settings = numbers[at + 1u];
        @if(ON_GROUND) {
            out.rows_at = at + 2u;
        }
    }
    @if(IDS) {
        out.id = min(in.id, u32(placement.c.w));
    }
    return out;
}

// At the pixel that is `step` away, or at the picture's edge the one on the other side.
@if(PATTERNED && ON_GROUND)
fn ground_uv(in: Between, laying: Laying, step: vec2f) -> vec2f {
    let pixel = in.clip.xy + select(step, -step, in.clip.xy + step > frame.size);
    return uv_on_ground(laying, earlier_offset(pixel));
}

// With straight alpha.
fn color_of(in: Between) -> vec4f {
    @if(IDS || UNSEEN) var color = vec4f(1.0);
    @if(!IDS && !UNSEEN) var color = in.color;
    @if(PATTERNED) {
        @if(!ON_GROUND) let uv = in.uv;
        @if(!ON_GROUND) let steps = vec4f(dpdx(uv.xy), dpdy(uv.xy));
        // Beyond a triangle's edge a texture may not be read, so derivatives would leave seams.
        @if(ON_GROUND) let laying = laying_at(in.rows_at);
        @if(ON_GROUND) let uv = vec3f(ground_uv(in, laying, vec2f(0.0)), 0.0);
        @if(ON_GROUND) let steps = vec4f(ground_uv(in, laying, vec2f(1.0, 0.0)), ground_uv(in, laying, vec2f(0.0, 1.0))) - uv.xyxy;
        color = pattern(color, in.second, in.settings, uv, steps);
        color = vec4f(working(color.rgb), color.a);
    }
    @if(MASK) if color.a < 0.004 {
        discard;
    }
    @if(LIT && PATTERNED) {
        color = vec4f(color.rgb * in.light, color.a);
    }
    @if((BLEND || LAYERED) && !HDR) { color = min(color, vec4f(1.0)); }
    @if(SHADOWED) {
        let triangle = face(in);
        @if(NORMALS) let facing = dot(normalize(in.normal), frame.sun) * sign(dot(in.normal, triangle)) / 0.05;
        @if(!NORMALS) let facing = 1.0;
        color = vec4f(color.rgb * shadow(offset_of(in), triangle, facing), color.a);
    }
    return color;
}

// A drape lies where the ground does.
@if(IDS || SHADOWED)
fn offset_of(in: Between) -> vec3f {
    @if(ON_GROUND) return earlier_offset(in.clip.xy);
    @if(!ON_GROUND) return in.offset;
}

@if(IDS || SHADOWED)
fn face(in: Between) -> vec3f {
    @if(ON_GROUND) return earlier_face(in.clip.xy);
    @if(!ON_GROUND) return face_of(in.offset);
}

@if(IDS)
@fragment
fn fragment(in: Between) -> Touch {
    @if(NORMALS) return touch(in.id, 0u, offset_of(in), face(in), in.normal);
    @if(!NORMALS) return touch(in.id, 0u, offset_of(in), face(in), vec3f(0.0));
}

@if(!IDS && LAYERED)
@fragment
fn fragment(in: Between) -> Layers {
    return layers_of(color_of(in), in.clip);
}

struct Fragment {
    @location(0) color: vec4f,
    @if(COVERAGE && SAMPLED) @builtin(sample_mask) samples: u32,
}

@if(!IDS && !LAYERED)
@fragment
fn fragment(in: Between) -> Fragment {
    var out: Fragment;
    let color = color_of(in);
    @if(BLEND) let alpha = color.a;
    @if(!BLEND) let alpha = 1.0;
    out.color = vec4f(color.rgb * alpha, alpha);
    @if(COVERAGE && SAMPLED) { out.samples = (1u << u32(color.a * 4.0 + 0.5)) - 1u; }
    @if(COVERAGE && !SAMPLED) if color.a < 0.5 { discard; }
    return out;
}
