// A primitive of a model. Its placement:
//   a: the tint.
//   b: how much of a colour is mixed in; the size in pixels of a silhouette, or of a point at most; the size of a
//      point one metre away; where its eye-dome settings are among the numbers, in 255ths, or with SKIPPING
//      where the slots to pass through are.
//   c: its first slot; where its pose is among the numbers; where its clipping is, or with OVERLAID its imagery; its id,
//      or with ONE_CASCADE its cascade.

import package::common::frame::{frame, numbers, Placement, to_offset, face_of, hidden, sight_of, to_eye, metres_per_pixel, shifted, carry_normal};
import package::common::color::{to_gamma, to_linear, working};
import package::common::layers::{Layers, layers_of};
import package::common::shadow::{in_light, map_settings, cascade_at, shadow_at};
import package::common::touch::{Touch, touch};
import package::common::air::fog;
import package::common::clipping::{clip, edged};
import package::mesh::deform::{Shape, morphed, skinned};
import package::mesh::material::{material, base_texel, slot_texel, constants, lit};
import package::mesh::overlay::{overlay_uv, clipping_beside, overlaid};
import package::mesh::paint::{paint_of, is_in_pass};
import package::mesh::scatter::{batches, words, scatter};

struct Vertex {
    @location(0) position: vec3f,
    @if(UV) @location(1) uv: vec2f,
    @if(UV && REMAPPED) @location(2) second_uv: vec2f,
    @if(NORMALS) @location(3) normal: vec4f,
    @if(TANGENTS) @location(4) tangent: vec4f,
    @if(COLORED) @location(5) color: vec4f,
    @if(SLOTTED) @location(6) slot: u32,
    @if(SKINNED) @location(7) joints: vec4u,
    @if(SKINNED) @location(8) weights: vec4f,
}

struct Between {
    @builtin(position) clip: vec4f,
    @if(UV && !REMAPPED) @location(0) uv: vec2f,
    @if(UV && REMAPPED) @location(0) uv: vec4f,
    @if(TINTED) @location(1) tint: vec4f,
    @if(LIT || (IDS && NORMALS)) @location(2) normal: vec3f,
    @if(IDS || CLIPPED || (LIT && (NORMAL_MAP || COAT_NORMAL_MAP || GRAIN))) @location(3) offset: vec3f,
    @if(FOG) @location(4) air: vec4f,
    @if(LIT && TANGENTS) @location(5) tangent: vec4f,
    // The slot, the clipping and the id.
    @if(IDS || CLIPPED || PAINTED_LATE) @location(6) @interpolate(flat) numbers: vec3u,
    @if(PAINTED) @location(7) @interpolate(flat) paint: vec4f,
    @if(WASHED) @location(8) @interpolate(flat) wash: vec4f,
    @if(MIXED || DOMED || SKIPPING) @location(9) @interpolate(flat) amounts: vec2f,
    @if(OVERLAID) @location(10) overlay_uv: vec2f,
    @if(SHADOWED && !IDS) @location(11) in_light: vec4f,
    @if(SHADOWED && !IDS) @location(12) @interpolate(flat) map_settings: vec4f,
    @if(SHADOWED && !IDS && ONE_CASCADE) @location(13) @interpolate(flat) cascade: vec4f,
    @if(SHADOWED && !IDS && LIT_EARLY) @location(14) @interpolate(flat) sunward: f32,
    @if(LIT) @location(15) sight: vec3f,
    @if(LIT) @location(16) @interpolate(flat) given_0: vec4f,
    @if(LIT) @location(17) @interpolate(flat) given_1: vec4f,
    @if(LIT) @location(18) @interpolate(flat) given_2: vec4f,
}

// Also gives a point's size in pixels.
fn place(in: Vertex, placement: Placement, index: u32, size: ptr<function, f32>) -> Between {
    var shape = Shape(in.position, in.position, vec3f(0.0));
    @if(NORMALS) {
        shape.normal = in.normal.xyz;
    }
    @if(TANGENTS) {
        shape.tangent = in.tangent.xyz;
    }
    @if(MORPHED) {
        shape = morphed(shape, u32(placement.c.y), index);
    }
    @if(SKINNED) {
        shape = skinned(shape, u32(placement.c.y), in.joints, in.weights);
    }
    var offset = to_offset(placement, vec4f(shape.position, 1.0));
    @if(OUTLINE) {
        // Or the faces that it lies on would hide it.
        offset += to_eye(offset) * (3.0 * metres_per_pixel(offset));
    }
    @if(LIT || LIT_EARLY || INFLATED || BACKLESS || (IDS && NORMALS)) let normal = carry_normal(placement, shape.normal);

    var out: Between;
    out.clip = frame.clip_from_offset * vec4f(offset, 1.0);
    var slot = u32(placement.c.x);
    @if(SLOTTED) {
        slot = in.slot;
    }
    @if(SLOT_EACH) {
        slot += index;
    }
    @if(UV && !REMAPPED) {
        out.uv = in.uv;
    }
    @if(UV && REMAPPED) {
        out.uv = vec4f(in.uv, in.second_uv);
    }
    @if(TINTED) {
        out.tint = material.tint;
    }
    @if(TINTED && COLORED) {
        out.tint *= in.color;
    }
    *size = min(placement.b.y, placement.b.z / mix(1.0, out.clip.w, frame.perspective));
    var is_shown = true;
    @if(PAINTED) {
        let paint = paint_of(slot);
        is_shown = is_in_pass(paint.color.a);
        out.paint = select(paint.color, vec4f(1.0), paint.covers);
        @if(TINTED) {
            out.tint = select(out.tint, paint.color, paint.covers);
        }
        *size = select(*size, paint.size * frame.pixel_ratio, paint.size > 0.0);
    }
    *size = max(*size, 1.0);
    @if(BACKLESS) {
        is_shown = is_shown && dot(normal, to_eye(offset)) >= 0.0;
    }
    @if(INFLATED) {
        let across = vec2f(dot(normal, frame.right), dot(normal, cross(frame.right, frame.forward)));
        out.clip = shifted(out.clip, across * placement.b.y);
    }
    out.clip = select(hidden(), out.clip, is_shown);

    @if(TINTED && LIT && !TEXTURED) {
        out.tint = vec4f(to_linear(out.tint.rgb), out.tint.a);
    }
    @if(LIT || (IDS && NORMALS)) {
        out.normal = normal;
    }
    @if(LIT && TANGENTS) {
        out.tangent = vec4f(to_offset(placement, vec4f(shape.tangent, 0.0)), in.tangent.w);
    }
    @if(LIT) {
        let given = constants();
        out.sight = sight_of(offset);
        out.given_0 = given[0];
        out.given_1 = given[1];
        out.given_2 = given[2];
    }
    @if(LIT_EARLY && TINTED) {
        let light = lit(to_linear(out.tint.rgb), normal, vec4f(0.0), offset, sight_of(offset), vec4f(0.0), true, constants());
        out.tint = vec4f(light, out.tint.a);
    }
    @if(IDS || CLIPPED || (LIT && (NORMAL_MAP || COAT_NORMAL_MAP || GRAIN))) {
        out.offset = offset;
    }
    @if(SHADOWED && !IDS) {
        out.in_light = in_light(offset);
        out.map_settings = map_settings();
        @if(ONE_CASCADE) { out.cascade = frame.cascades[u32(placement.c.w)]; }
        @if(LIT_EARLY) { out.sunward = dot(normal, frame.sun); }
    }
    @if(FOG) {
        out.air = fog(offset);
    }
    @if(IDS || CLIPPED || PAINTED_LATE) {
        out.numbers = vec3u(slot, vec2u(placement.c.zw));
    }
    @if(OVERLAID) {
        out.overlay_uv = overlay_uv(u32(placement.c.z), offset);
    }
    @if(OVERLAID && CLIPPED) {
        out.numbers.y = clipping_beside(u32(placement.c.z));
    }
    @if(WASHED) {
        out.wash = placement.a;
    }
    @if(MIXED || DOMED || SKIPPING) {
        out.amounts = placement.b.xw;
    }
    return out;
}

@if(!SCATTERED) @vertex
fn vertex(
    in: Vertex,
    placement: Placement,
    @if(WIDE || MORPHED || SLOT_EACH) @builtin(vertex_index) index: u32,
    @if(WIDE) @builtin(instance_index) point: u32,
) -> Between {
    var size = 1.0;
    @if(!WIDE && (MORPHED || SLOT_EACH)) return place(in, placement, index, &size);
    @if(!WIDE && !MORPHED && !SLOT_EACH) return place(in, placement, 0u, &size);
    // A wide point is an instance of a square.
    @if(WIDE) var out = place(in, placement, point, &size);
    @if(WIDE) {
        out.clip = shifted(out.clip, (vec2f(vec2u(index & 1u, index >> 1u)) - 0.5) * size);
    }
    @if(WIDE) return out;
}

fn uvs_of(in: Between) -> vec4f {
    @if(UV && REMAPPED) return in.uv;
    @if(UV && !REMAPPED) return in.uv.xyxy;
    @if(!UV) return vec4f(0.0);
}

@if(IDS || PAINTED_LATE)
fn slot_of(in: Between) -> u32 {
    @if(SLOT_MAP) return slot_texel(uvs_of(in));
    @if(!SLOT_MAP) return in.numbers.x;
}

// Gamma-encoded, except for LIT without TEXTURED, which the vertices make linear.
fn base_color(in: Between) -> vec4f {
    var color = vec4f(1.0);
    @if(TEXTURED) {
        color = base_texel(uvs_of(in));
    }
    @if(TINTED) {
        color *= in.tint;
    }
    return color;
}

// The style's colour. It also discards what is cut away or hidden.
fn sieve(in: Between, alpha: f32) -> vec4f {
    var paint = vec4f(1.0);
    @if(PAINTED) {
        paint = in.paint;
    }
    @if(PAINTED_LATE) {
        paint = paint_of(slot_of(in)).color;
        if !is_in_pass(paint.a) {
            discard;
        }
    }
    @if(MASK) if alpha < material.cutoff {
        discard;
    }
    @if(CLIPPED && !SCATTERED) if clip(in.numbers.y, in.offset) <= 0.0 {
        discard;
    }
    return paint;
}

fn face(place: vec3f) -> vec3f {
    @if(FACELESS || SCATTERED) return vec3f(0.0);
    @if(!FACELESS && !SCATTERED) return face_of(place);
}

// With straight alpha.
fn color_of(in: Between, is_front: bool) -> vec4f {
    let base = base_color(in);
    var color = base.rgb;
    @if(OVERLAID && (!LIT || TEXTURED)) {
        color = overlaid(color, in.overlay_uv);
    }
    @if(OVERLAID && LIT && !TEXTURED) {
        color = to_linear(overlaid(to_gamma(color), in.overlay_uv));
    }
    let paint = sieve(in, base.a);
    @if((LIT && TEXTURED) || (!LIT && MIXED && (PAINTED || PAINTED_LATE))) {
        color = to_linear(color);
    }
    // As in CesiumJS, white stands for no colour, and the rest is mixed in as if it were linear.
    @if(MIXED && (PAINTED || PAINTED_LATE)) {
        color = mix(color, paint.rgb, select(in.amounts.x, 0.0, all(paint.rgb == vec3f(1.0))));
        @if(!LIT) {
            color = to_gamma(color);
        }
    }
    @if(LIT) {
        @if(TANGENTS) let tangent = in.tangent;
        @if(!TANGENTS) let tangent = vec4f(0.0);
        @if(NORMAL_MAP || COAT_NORMAL_MAP || GRAIN) let offset = in.offset;
        @if(!NORMAL_MAP && !COAT_NORMAL_MAP && !GRAIN) let offset = vec3f(0.0);
        color = lit(color, in.normal, tangent, offset, in.sight, uvs_of(in), is_front, mat3x4f(in.given_0, in.given_1, in.given_2));
    }
    @if(!LIT && !LIT_EARLY) { color = working(color); }
    @if(!MIXED) { color *= working(paint.rgb); }
    var alpha = paint.a;
    @if(SEE_THROUGH) {
        alpha *= base.a;
    }
    @if(WASHED) {
        @if(MIXED) {
            color = mix(color, working(in.wash.rgb), in.amounts.x);
        }
        @if(!MIXED) {
            color *= working(in.wash.rgb);
        }
        alpha *= in.wash.a;
    }
    @if(SHADOWED && !IDS) {
        var facing = 1.0;
        @if(LIT) { facing = dot(normalize(in.normal), in.given_0.xyz) / 0.05; }
        @if(LIT_EARLY) { facing = in.sunward / 0.05; }
        @if(LIT && TWO_SIDED) { facing *= select(-1.0, 1.0, is_front); }
        @if(ONE_CASCADE) let cascade = in.cascade;
        @if(!ONE_CASCADE) let cascade = cascade_at(in.in_light, in.map_settings);
        color *= shadow_at(in.in_light, face(in.in_light.xyz), facing, cascade, in.map_settings);
    }
    @if(CLIPPED && EDGED) {
        color = edged(color, in.numbers.y, in.offset);
    }
    @if(FOG) {
        color = color * in.air.w + in.air.rgb;
    }
    // Points that are drawn apart have a byte a channel.
    @if(HDR && (DOMED || SCATTERED)) { color = to_gamma(color); }
    @if(BLEND) return vec4f(color, alpha);
    @if(!BLEND && DOMED) return vec4f(color, in.amounts.y);
    @if(!BLEND && !DOMED && SCATTERED) return vec4f(color, 0.0);
    @if(!BLEND && !DOMED && !SCATTERED) return vec4f(color, 1.0);
}

@if(!IDS && !SCATTERED && !LAYERED)
@fragment
fn fragment(in: Between, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let color = color_of(in, is_front);
    @if(BLEND) return vec4f(color.rgb * color.a, color.a);
    @if(!BLEND) return color;
}

@if(!IDS && !SCATTERED && LAYERED)
@fragment
fn fragment(in: Between, @builtin(front_facing) is_front: bool) -> Layers {
    return layers_of(color_of(in, is_front), in.clip);
}

// For points with no more than a normal and a colour.
@if(SCATTERED) @compute @workgroup_size(256)
fn points(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u) {
    let batch = batches[group.y];
    let index = min(id.x, batch.count - 1u);
    let at = batch.first_word + index * batch.stride;
    var in: Vertex;
    in.position = bitcast<vec3f>(vec3u(words[at], words[at + 1u], words[at + 2u]));
    @if(NORMALS) {
        in.normal = vec4f(unpack2x16snorm(words[at + 3u]), unpack2x16snorm(words[at + 4u]));
    }
    @if(COLORED) {
        in.color = unpack4x8unorm(words[at + batch.stride - 1u]);
    }
    let rows = batch.placement;
    var size = 1.0;
    let out = place(in, Placement(rows[0], rows[1], rows[2], rows[3], rows[4], rows[5]), batch.first_point + index, &size);
    @if(CLIPPED) if clip(out.numbers.y, out.offset) <= 0.0 {
        return;
    }
    scatter(out.clip, size, color_of(out, true));
}

@if(IDS && !SCATTERED) @fragment
fn fragment(in: Between) -> Touch {
    let slot = slot_of(in);
    @if(NORMALS) var found = touch(in.numbers.z, slot, in.offset, face(in.offset), in.normal);
    @if(!NORMALS) var found = touch(in.numbers.z, slot, in.offset, face(in.offset), vec3f(0.0));
    @if(COORDINATES && !BARE) { found.texel = bitcast<vec4u>(uvs_of(in)); }
    _ = sieve(in, base_color(in).a);
    @if(SKIPPING) for (var at = u32(in.amounts.y); numbers[at].x >= 0.0; at++) {
        if u32(numbers[at].x) == slot { discard; }
    }
    return found;
}
