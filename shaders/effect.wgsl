// One step of post-processing. Colours are premultiplied. The renderer's effects module says what `a` and `b` of its
// placement hold for each.
import package::common::frame::{frame, numbers, Placement};
import package::common::depth::{earlier_depth, metres};
import package::effects::flare::{flare, sun_seen};
import package::effects::occlusion::openness;
import package::effects::tone::tone_mapped;

@if(!MARKING) @group(1) @binding(0) var source: texture_2d<f32>;
@if(MARKING) @group(1) @binding(0) var ids: texture_2d<u32>;
@group(1) @binding(1) var smooth_sampler: sampler;
// What earlier steps of the same effect made.
@group(1) @binding(2) var made: texture_2d<f32>;

const LUMINANCE = vec3f(0.2125, 0.7154, 0.0721);

struct Between {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) a: vec4f,
    @location(1) @interpolate(flat) b: vec4f,
    // From this step's pixels to the texture coordinates of what it samples.
    @location(2) @interpolate(flat) scale: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32, placement: Placement) -> Between {
    let clip = vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
    return Between(clip, placement.a, placement.b, placement.c.xy);
}

fn made_at(in: Between, step: vec2f) -> vec4f {
    return textureSampleLevel(made, smooth_sampler, (in.clip.xy + step) * in.scale, 0.0);
}

// The most of the mark at eight points of a ring.
fn marked_around(in: Between, radius: f32) -> f32 {
    let slant = radius * 0.7071068;
    let straight = vec4f(made_at(in, vec2f(radius, 0.0)).r, made_at(in, vec2f(-radius, 0.0)).r, made_at(in, vec2f(0.0, radius)).r, made_at(in, vec2f(0.0, -radius)).r);
    let slanted = vec4f(made_at(in, vec2f(slant)).r, made_at(in, vec2f(-slant)).r, made_at(in, vec2f(slant, -slant)).r, made_at(in, vec2f(-slant, slant)).r);
    let most = max(straight, slanted);
    return max(max(most.x, most.y), max(most.z, most.w));
}

// Stored depth is linear across a plane, so its second difference finds only steps and creases.
fn is_edge(pixel: vec2f, step: vec2f, threshold: f32) -> bool {
    let own = earlier_depth(pixel);
    let mean = 0.5 * (earlier_depth(pixel - step) + earlier_depth(pixel + step));
    let is_inside = all(pixel > step) && all(pixel + step < frame.size);
    return is_inside && own > mean && metres(mean) - metres(own) > 0.5 * threshold * metres(own);
}

fn painted(color: vec4f, paint: vec4f, amount: f32) -> vec4f {
    return mix(color, vec4f(paint.rgb, 1.0), paint.a * amount);
}

// Light that is added over a clear background has to cover it too.
fn glowing(color: vec4f, light: vec3f) -> vec4f {
    let sum = min(color.rgb + light, vec3f(1.0));
    return vec4f(sum, max(color.a, max(sum.r, max(sum.g, sum.b))));
}

// For each id the numbers hold 0 if it is not selected, -1 if all of it is, or else where the bits of its slots are.
@if(MARKING)
@fragment
fn fragment(in: Between) -> @location(0) vec4f {
    let texel = textureLoad(ids, vec2i(in.clip.xy), 0);
    let entry = numbers[u32(in.a.x) + texel.x / 4u][texel.x % 4u];
    let bits = u32(numbers[u32(max(entry, 0.0)) + select(0u, texel.y / 64u, entry > 0.0)][texel.y / 16u % 4u]);
    return vec4f(f32(entry < 0.0 || (entry > 0.0 && ((bits >> (texel.y % 16u)) & 1u) == 1u)));
}

@if(!MARKING)
@fragment
fn fragment(in: Between) -> @location(0) vec4f {
    let pixel = in.clip.xy;
    // These make something for a later step, and have no source.
    @if(RESAMPLING) var color = made_at(in, vec2f(0.0));
    @if(!RESAMPLING && (BLURRING || OCCLUDING || SPREADING)) var color = vec4f(0.0);
    @if(!RESAMPLING && !BLURRING && !OCCLUDING && !SPREADING) var color = textureLoad(source, vec2i(pixel), 0);
    @if(BLURRING) {
        color = made_at(in, vec2f(0.0)) * in.b.z + (made_at(in, in.a.xy) + made_at(in, -in.a.xy)) * in.b.x
            + (made_at(in, in.a.zw) + made_at(in, -in.a.zw)) * in.b.y;
    }
    @if(OCCLUDING) { color = vec4f(openness(min(floor(pixel) * 2.0, frame.size - 1.0) + 0.5, pixel + 0.5 * in.b.xy, in.a, in.b.z)); }
    @if(SPREADING) {
        let marks = made_at(in, vec2f(0.0));
        color = vec4f(max(marks.r, marked_around(in, in.a.x)), marks.gba);
    }
    @if(TONE_MAPPING) { color = vec4f(tone_mapped(color.rgb / max(color.a, 1e-6) * in.a.x), 1.0) * min(color.a, 1.0); }
    @if(BRIGHT_PARTS) {
        let peak = max(max(color.r, color.g), max(color.b, 1e-6));
        color = vec4f((color.rgb * (1.0 + in.a.y / peak) - 0.5) * in.a.x + 0.5, 1.0);
    }
    @if(GLOWING) { color = glowing(vec4f(color.rgb * in.a.x, color.a), made_at(in, vec2f(0.0)).rgb); }
    @if(DARKENING) { color = vec4f(mix(color.rgb, color.aaa, in.a.x) * made_at(in, vec2f(0.0)).r, color.a); }
    @if(FOCUSING) { color = mix(color, made_at(in, vec2f(0.0)), saturate(abs(1.0 - in.a.x / metres(earlier_depth(pixel))))); }
    @if(BRIGHTENING) { color = vec4f(min(color.rgb * in.a.x, color.aaa), color.a); }
    @if(GREYING) {
        let level = floor(dot(color.rgb, LUMINANCE) / max(color.a, 1e-6) * in.a.x + 1e-4) / in.a.x;
        color = vec4f(vec3f(level * color.a), color.a);
    }
    @if(NIGHT_VISION) {
        var grain = (u32(pixel.x + in.a.x) * 1597334677u) ^ (u32(pixel.y + in.a.y) * 3812015801u);
        grain = (grain ^ (grain >> 15u)) * 1597334677u;
        color = vec4f(0.0, min(color.g + 0.1 * f32(grain >> 16u) / 65536.0 * color.a, color.a), 0.0, color.a);
    }
    @if(FLARING) { color = glowing(color, flare(pixel + in.b.xy, in.a.xy, in.b.zw) * in.a.w * select(1.0, sun_seen(in.a.xy, in.a.z), in.a.z > 0.0)); }
    @if(EDGING) {
        color = painted(color, in.a, f32(is_edge(pixel, vec2f(in.b.y, 0.0), in.b.x) || is_edge(pixel, vec2f(0.0, in.b.y), in.b.x)));
    }
    @if(RIMMING) {
        // Red is the mark once it has spread, and green the mark itself.
        let marks = textureLoad(made, vec2i(pixel), 0);
        color = painted(color, in.a, saturate(2.0 * marks.r) * (1.0 - marks.g));
    }
    return color;
}
