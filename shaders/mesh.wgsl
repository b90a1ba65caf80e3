// A part of a model.
// Its placement: `a`, `b` and `c` are the rows of the matrix that carries normals.

import package::common::frame::{frame, Placement, to_offset, touch};
import package::common::color::{to_display, to_linear};
import package::common::air::fog;
import package::common::surface::{Surface, shade};

struct Material {
    // Gamma-encoded, so that it multiplies texels as they are stored.
    tint: vec4f,
    emissive: vec3f,
    cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    // 1 for each of the four further maps that has one channel.
    grey: vec4f,
}

@group(1) @binding(0) var base_map: texture_2d<f32>;
@group(1) @binding(1) var base_sampler: sampler;
@group(1) @binding(2) var<uniform> material: Material;
@group(1) @binding(3) var finish_map: texture_2d<f32>;
@group(1) @binding(4) var finish_sampler: sampler;
@group(1) @binding(5) var normal_map: texture_2d<f32>;
@group(1) @binding(6) var normal_sampler: sampler;
@group(1) @binding(7) var occlusion_map: texture_2d<f32>;
@group(1) @binding(8) var occlusion_sampler: sampler;
@group(1) @binding(9) var emissive_map: texture_2d<f32>;
@group(1) @binding(10) var emissive_sampler: sampler;

struct Vertex {
    @if(IDS) @builtin(instance_index) draw: u32,
    @location(0) position: vec3f,
    @if(TEXTURED || MAPS) @location(1) uv: vec2f,
    @if(LIT) @location(2) normal: vec4f,
    @if(TINTED) @location(3) color: vec4f,
    @if(IDS) @location(4) feature: u32,
}

struct Between {
    @builtin(position) clip: vec4f,
    @if(TEXTURED || MAPS) @location(0) uv: vec2f,
    @if(TINTED) @location(1) tint: vec4f,
    @if(LIT) @location(2) normal: vec3f,
    @if(LIT || IDS) @location(3) offset: vec3f,
    @if(FOG) @location(4) air: vec4f,
    @if(IDS) @location(5) @interpolate(flat) ids: vec2u,
}

@vertex
fn vertex(in: Vertex, placement: Placement) -> Between {
    let offset = to_offset(placement, vec4f(in.position, 1.0));
    var out: Between;
    out.clip = frame.clip_from_offset * vec4f(offset, 1.0);
    @if(TEXTURED || MAPS) {
        out.uv = in.uv;
    }
    @if(TINTED) {
        out.tint = in.color * material.tint;
    }
    @if(TINTED && LIT && !TEXTURED) {
        out.tint = vec4f(to_linear(out.tint.rgb), out.tint.a);
    }
    @if(LIT) {
        out.normal = in.normal * mat3x4f(placement.a, placement.b, placement.c);
    }
    @if(LIT || IDS) {
        out.offset = offset;
    }
    @if(FOG) {
        out.air = fog(offset);
    }
    @if(IDS) {
        out.ids = vec2u(in.draw, in.feature);
    }
    return out;
}

// Gamma-encoded, except for LIT without TEXTURED, which the vertices make linear.
fn base_color(in: Between) -> vec4f {
    var color = vec4f(1.0);
    @if(TEXTURED && !GREY) {
        color = textureSample(base_map, base_sampler, in.uv);
    }
    @if(TEXTURED && GREY) {
        color = vec4f(textureSample(base_map, base_sampler, in.uv).rrr, 1.0);
    }
    @if(TINTED) {
        color *= in.tint;
    }
    return color;
}

fn widened(texel: vec4f, grey: f32) -> vec3f {
    return mix(texel.rgb, texel.rrr, grey);
}

// A tangent frame from screen derivatives (Schüler, "Normal Mapping without Precomputed Tangents", 2013).
fn bumped(normal: vec3f, offset: vec3f, uv: vec2f, bump: vec3f) -> vec3f {
    let across = cross(dpdy(offset), normal);
    let down = cross(normal, dpdx(offset));
    let handedness = sign(dot(across, dpdx(offset)));
    let tangent = across * dpdx(uv.x) + down * dpdy(uv.x);
    let bitangent = across * dpdx(uv.y) + down * dpdy(uv.y);
    let scale = handedness * inverseSqrt(max(max(dot(tangent, tangent), dot(bitangent, bitangent)), 1e-30));
    // glTF's v runs down the picture, and its bumps point up it.
    return normalize((tangent * bump.x - bitangent * bump.y) * scale + normal * bump.z);
}

@if(LIT)
fn lit(in: Between, color: vec3f, is_front: bool) -> vec3f {
    var surface = Surface(color, material.metallic, material.roughness, 1.0, normalize(in.normal));
    var emissive = material.emissive;
    @if(TEXTURED) {
        surface.color = to_linear(color);
    }
    @if(MAPS) {
        let finish = widened(textureSample(finish_map, finish_sampler, in.uv), material.grey.x);
        let bump = widened(textureSample(normal_map, normal_sampler, in.uv), material.grey.y) * 2.0 - 1.0;
        surface.metallic *= finish.b;
        surface.roughness *= finish.g;
        surface.normal = bumped(surface.normal, in.offset, in.uv, vec3f(bump.xy * material.normal_scale, bump.z));
        surface.occlusion = mix(1.0, textureSample(occlusion_map, occlusion_sampler, in.uv).r, material.occlusion_strength);
        emissive *= to_linear(widened(textureSample(emissive_map, emissive_sampler, in.uv), material.grey.w));
    }
    @if(TWO_SIDED) {
        surface.normal *= select(-1.0, 1.0, is_front);
    }
    return to_display(shade(surface, -normalize(mix(frame.forward, in.offset, frame.perspective))) + emissive);
}

@if(!IDS) @fragment
fn fragment(in: Between, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let base = base_color(in);
    @if(LIT) var color = lit(in, base.rgb, is_front);
    @if(!LIT) var color = base.rgb;
    @if(FOG) {
        color = color * in.air.w + in.air.rgb;
    }
    @if(MASK) if base.a < material.cutoff {
        discard;
    }
    @if(BLEND) return vec4f(color * base.a, base.a);
    @if(!BLEND) return vec4f(color, 1.0);
}

@if(IDS) @fragment
fn fragment(in: Between) -> @location(0) vec4u {
    @if(MASK || BLEND) if base_color(in).a < material.cutoff {
        discard;
    }
    return touch(in.ids.x, in.ids.y, dot(in.offset, frame.forward));
}
