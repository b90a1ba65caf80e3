// glTF's materials. Maps are numbered as `Role` in the formats crate.

import package::common::frame::frame;
import package::common::color::{exposed, to_linear};
import package::common::surface::{Surface, Surroundings, shade, coated};

// From both sets of texture coordinates to those of one map.
struct Mapping {
    rows: mat2x4f,
    shift: vec4f,
}

struct Material {
    // Gamma-encoded, so that it multiplies texels as they are stored.
    tint: vec4f,
    emissive: vec3f,
    cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    // A colour, with the glossiness if GLOSSY and the weight if SPECULAR.
    specular: vec4f,
    // The weight, the roughness and the normal scale.
    coat: vec4f,
    // The direction and the strength.
    grain: vec4f,
    mappings: array<Mapping, 12>,
}

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(2) var base_map: texture_2d<f32>;
@group(1) @binding(3) var base_sampler: sampler;
@group(1) @binding(4) var finish_map: texture_2d<f32>;
@group(1) @binding(5) var finish_sampler: sampler;
@group(1) @binding(6) var normal_map: texture_2d<f32>;
@group(1) @binding(7) var normal_sampler: sampler;
@group(1) @binding(8) var occlusion_map: texture_2d<f32>;
@group(1) @binding(9) var occlusion_sampler: sampler;
@group(1) @binding(10) var emissive_map: texture_2d<f32>;
@group(1) @binding(11) var emissive_sampler: sampler;
@group(1) @binding(12) var specular_weight_map: texture_2d<f32>;
@group(1) @binding(13) var specular_weight_sampler: sampler;
@group(1) @binding(14) var specular_color_map: texture_2d<f32>;
@group(1) @binding(15) var specular_color_sampler: sampler;
@group(1) @binding(16) var coat_map: texture_2d<f32>;
@group(1) @binding(17) var coat_sampler: sampler;
@group(1) @binding(18) var coat_roughness_map: texture_2d<f32>;
@group(1) @binding(19) var coat_roughness_sampler: sampler;
@group(1) @binding(20) var coat_normal_map: texture_2d<f32>;
@group(1) @binding(21) var coat_normal_sampler: sampler;
@group(1) @binding(22) var grain_map: texture_2d<f32>;
@group(1) @binding(23) var grain_sampler: sampler;
@group(1) @binding(24) var slot_map: texture_2d<f32>;
@group(1) @binding(25) var slot_sampler: sampler;

fn uv_of(role: u32, uvs: vec4f) -> vec2f {
    @if(REMAPPED) return uvs * material.mappings[role].rows + material.mappings[role].shift.xy;
    @if(!REMAPPED) return uvs.xy;
}

fn base_texel(uvs: vec4f) -> vec4f {
    let texel = textureSample(base_map, base_sampler, uv_of(0u, uvs));
    @if(GREY) return vec4f(texel.rrr, 1.0);
    @if(!GREY) return texel;
}

fn slot_texel(uvs: vec4f) -> u32 {
    return pack4x8unorm(textureSampleLevel(slot_map, slot_sampler, uv_of(11u, uvs), 0.0));
}

// A map's right, up and outward.
@if(TANGENTS)
fn axes(normal: vec3f, tangent: vec4f, offset: vec3f, uv: vec2f) -> mat3x3f {
    // Where texture coordinates collapse, exporters write tangents that span nothing.
    let level = tangent.xyz - normal * dot(normal, tangent.xyz);
    let right = level * inverseSqrt(max(dot(level, level), 1e-8));
    @if((MIRRORED && !REWOUND) || (REWOUND && !MIRRORED)) return mat3x3f(right, cross(right, normal) * tangent.w, normal);
    @if((MIRRORED && REWOUND) || (!MIRRORED && !REWOUND)) return mat3x3f(right, cross(normal, right) * tangent.w, normal);
}

// From screen derivatives (Schüler, "Normal Mapping without Precomputed Tangents", 2013).
@if(!TANGENTS)
fn axes(normal: vec3f, tangent: vec4f, offset: vec3f, uv: vec2f) -> mat3x3f {
    let across = cross(dpdy(offset), normal);
    let down = cross(normal, dpdx(offset));
    let along_u = across * dpdx(uv.x) + down * dpdy(uv.x);
    let along_v = across * dpdx(uv.y) + down * dpdy(uv.y);
    let longest = max(max(dot(along_u, along_u), dot(along_v, along_v)), 1e-30);
    let scale = sign(dot(across, dpdx(offset))) * inverseSqrt(longest);
    // glTF's v runs down the picture.
    return mat3x3f(along_u * scale, -along_v * scale, normal);
}

fn bumped(frame: mat3x3f, texel: vec4f, scale: f32) -> vec3f {
    return normalize(frame * ((texel.xyz * 2.0 - 1.0) * vec3f(scale, scale, 1.0)));
}

// What is the same for every pixel. A CPU adapter reads it several times faster from a vertex than from a buffer.
fn constants() -> mat3x4f {
    return mat3x4f(vec4f(frame.sun, material.roughness), vec4f(frame.light_color, material.metallic), vec4f(frame.up, 0.0));
}

// From a linear base colour to what is blended. `given` are the constants.
fn lit(color: vec3f, smooth_normal: vec3f, tangent: vec4f, offset: vec3f, sight: vec3f, uvs: vec4f, is_front: bool, given: mat3x4f) -> vec3f {
    let around = Surroundings(given[0].xyz, given[1].xyz, given[2].xyz);
    let to_eye = -normalize(sight);
    let normal = normalize(smooth_normal);
    @if(TWO_SIDED) let side = select(-1.0, 1.0, is_front);
    @if(!TWO_SIDED) let side = 1.0;
    var surface = Surface(color, vec3f(0.04), 1.0, given[0].w, 1.0, normal * side, vec4f(0.0));
    @if(FINISH_MAP) let finish = textureSample(finish_map, finish_sampler, uv_of(1u, uvs));
    @if(!FINISH_MAP) let finish = vec4f(1.0);
    @if(GLOSSY) {
        surface.head_on = material.specular.rgb * to_linear(finish.rgb);
        surface.roughness = 1.0 - material.specular.a * finish.a;
        surface.matt *= 1.0 - max(max(surface.head_on.r, surface.head_on.g), surface.head_on.b);
    }
    @if(!GLOSSY) {
        let metallic = given[1].w * finish.b;
        @if(SPECULAR) {
            var specular = material.specular;
            @if(SPECULAR_COLOR_MAP) {
                let texel = textureSample(specular_color_map, specular_color_sampler, uv_of(6u, uvs));
                specular *= vec4f(to_linear(texel.rgb), 1.0);
            }
            @if(SPECULAR_WEIGHT_MAP) {
                specular.a *= textureSample(specular_weight_map, specular_weight_sampler, uv_of(5u, uvs)).a;
            }
            surface.head_on = min(surface.head_on * specular.rgb, vec3f(1.0));
            surface.weight = mix(specular.a, 1.0, metallic);
        }
        surface.head_on = mix(surface.head_on, color, metallic);
        surface.roughness *= finish.g;
        surface.matt *= 1.0 - metallic;
    }
    @if(NORMAL_MAP) {
        let uv = uv_of(2u, uvs);
        let texel = textureSample(normal_map, normal_sampler, uv);
        surface.normal = bumped(axes(normal, tangent, offset, uv), texel, material.normal_scale) * side;
    }
    @if(OCCLUSION_MAP) {
        let open = textureSample(occlusion_map, occlusion_sampler, uv_of(3u, uvs)).r;
        surface.occlusion = mix(1.0, open, material.occlusion_strength);
    }
    @if(GRAIN) {
        let uv = uv_of(10u, uvs);
        var grain = material.grain.xyz;
        @if(GRAIN_MAP) {
            let texel = textureSample(grain_map, grain_sampler, uv);
            grain = vec3f(mat2x2f(grain.xy, vec2f(-grain.y, grain.x)) * (texel.xy * 2.0 - 1.0), grain.z * texel.b);
        }
        let along = axes(normal, tangent, offset, uv) * vec3f(grain.xy, 0.0);
        surface.grain = vec4f(along * inverseSqrt(max(dot(along, along), 1e-30)), grain.z);
    }
    var light = vec3f(0.0);
    @if(EMISSIVE) { light = material.emissive; }
    @if(EMISSIVE_MAP) {
        light *= to_linear(textureSample(emissive_map, emissive_sampler, uv_of(4u, uvs)).rgb);
    }
    light += shade(surface, around, to_eye);
    @if(COAT) {
        let layer = material.coat;
        var coat = Surface(vec3f(0.0), vec3f(0.04), layer.x, layer.y, surface.occlusion, normal * side, vec4f(0.0));
        @if(COAT_MAP) {
            coat.weight *= textureSample(coat_map, coat_sampler, uv_of(7u, uvs)).r;
        }
        @if(COAT_ROUGHNESS_MAP) {
            coat.roughness *= textureSample(coat_roughness_map, coat_roughness_sampler, uv_of(8u, uvs)).g;
        }
        @if(COAT_NORMAL_MAP) {
            let uv = uv_of(9u, uvs);
            let texel = textureSample(coat_normal_map, coat_normal_sampler, uv);
            coat.normal = bumped(axes(normal, tangent, offset, uv), texel, layer.z) * side;
        }
        light = coated(light, coat, around, to_eye);
    }
    return exposed(light);
}
